//go:build linux

package faults

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"
)

const (
	// changingTool is the one that faults replace and delete.
	changingTool   = "changing"
	readOnlyTool   = "lookup"
	idempotentTool = "upsert"
	commandTool    = "command"
)

// methodTools have side effects, and are named for their HTTP method.
func methodTools() []string {
	return []string{"get_bare", "delete_bare", "post_bare", "put_bare", "post", "put", "patch"}
}

func webhookTools() []string {
	return append(methodTools(), changingTool, readOnlyTool, idempotentTool)
}

func repeatable(tool string) bool { return tool == readOnlyTool || tool == idempotentTool }

// upstream has one effect for each request that it reads, and gives each a result of its own.
type upstream struct {
	*httptest.Server
	journal *journal

	mu sync.Mutex
	// drops is the number of each tool's coming requests that get no answer.
	drops map[string]int
	// running is the number of each tool's requests that await their answer.
	running map[string]int
}

func newUpstream(t *testing.T, journal *journal) *upstream {
	u := &upstream{journal: journal, drops: map[string]int{}, running: map[string]int{}}
	mux := http.NewServeMux()
	mux.HandleFunc("/{tool}/{call}/{ms}", u.act)
	u.Server = httptest.NewServer(mux)
	t.Cleanup(u.Close)
	return u
}

func (u *upstream) act(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	tool := r.PathValue("tool")
	call, _ := strconv.Atoi(r.PathValue("call"))
	ms, _ := strconv.Atoi(r.PathValue("ms"))
	result := fmt.Sprintf("effect of %d at %d", call, time.Now().UnixNano())
	u.journal.acted(call, result)

	if u.takeDrop(tool) {
		u.journal.count("upstream connections dropped")
		panic(http.ErrAbortHandler)
	}
	u.add(u.running, tool, 1)
	defer u.add(u.running, tool, -1)
	time.Sleep(time.Duration(ms) * time.Millisecond)
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, result)
}

func (u *upstream) takeDrop(tool string) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	due := u.drops[tool] > 0
	if due {
		u.drops[tool]--
	}
	return due
}

// add changes a tool's entry in drops or running, and returns it.
func (u *upstream) add(counts map[string]int, tool string, n int) int {
	u.mu.Lock()
	defer u.mu.Unlock()
	counts[tool] += n
	return counts[tool]
}
