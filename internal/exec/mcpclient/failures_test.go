package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/tool"
)

func TestDeathDuringACall(t *testing.T) {
	eachTransport(t, func(f *fixture) {
		for range 2 {
			f.text(f.ctx(), "token", `{}`)
			f.expect(tool.Interrupted, "may have taken effect", f.invoke(f.ctx(), "die", `{}`))
			f.text(f.ctx(), "token", `{}`)
		}
		if effects, _ := os.ReadFile(f.effects); string(effects) != "acted\nacted\n" {
			f.Errorf("two calls left %q", effects)
		}
		// Only a call reconnects, and a stateless server's loss may be noticed after the last one.
		for len(f.changed) == 0 && !f.Failed() {
			f.text(f.ctx(), "token", `{}`)
		}
	})
}

func TestRestartBetweenCallsCostsNoCall(t *testing.T) {
	f := setUp(t, "events")
	f.text(f.ctx(), "token", `{}`)
	f.restart()
	f.text(f.ctx(), "token", `{}`)
	<-f.changed
}

func (f *fixture) pid() int {
	pid, err := strconv.Atoi(f.text(f.ctx(), "pid", `{}`))
	if err != nil {
		f.FailNow()
	}
	return pid
}

// awaitGone polls, since a process that is not our child gives no signal.
func awaitGone(pid int) {
	for !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		time.Sleep(5 * time.Millisecond)
	}
}

// hold starts a call and returns once the server is running it. The function lets it finish.
func (f *fixture) hold(ctx context.Context) (finish func(), result chan tool.Result) {
	path := f.TempDir() + "/pipe"
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		f.Fatal(err)
	}
	result = make(chan tool.Result, 1)
	go func() { result <- f.invoke(ctx, "wait", fmt.Sprintf(`{"Pipe":%q}`, path)) }()
	pipe, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		f.Fatal(err)
	}
	return func() { pipe.Close() }, result
}

func TestAbandonedCallCostsNoOther(t *testing.T) {
	eachTransport(t, func(f *fixture) {
		ctx, cancel := context.WithCancel(f.ctx())
		finishAbandoned, abandoned := f.hold(ctx)
		defer finishAbandoned()
		finish, other := f.hold(f.ctx())
		cancel()
		f.expect(tool.Interrupted, "", <-abandoned)
		f.text(f.ctx(), "token", `{}`)
		finish()
		f.expect(tool.Success, "waited", <-other)
	})
}

func TestHungServerIsReplaced(t *testing.T) {
	t.Parallel()
	f := setUp(t, stdio)
	f.pool.probeLimit = 10 * time.Millisecond
	hung := f.pid()
	if err := syscall.Kill(hung, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(f.ctx(), 200*time.Millisecond)
	defer cancel()
	// The input is more than the pipe holds.
	if result := f.invoke(ctx, "echo.all", `{"a":"`+strings.Repeat("x", 100_000)+`"}`); !result.Failed() {
		t.Errorf("got %.100v", result)
	}
	awaitGone(hung)
	f.pid()
}

func TestChangedDefinition(t *testing.T) {
	f := setUp(t, stdio)
	old := f.pid()
	broken := spec.Source{Name: "src", MCP: &spec.MCPServer{Command: []string{"sh", "-c", "echo no such module >&2; exit 3"}}}
	if _, err := f.pool.Discover(f.ctx(), broken); err == nil || !strings.Contains(err.Error(), "exit code 3 before it answered, having printed: no such module") {
		t.Errorf("got %v", err)
	}
	filtered := *f.source.Load()
	filtered.Include = []string{"pid"}
	if f.pool.Retain([]spec.Source{filtered}); f.pid() != old {
		t.Error("the stored definition lost its connection")
	}

	finish, inFlight := f.hold(f.ctx())
	filtered.Env = map[string]string{"Token": "changed", "GORACE": "atexit_sleep_ms=0"}
	f.source.Store(&filtered)
	f.pool.Retain([]spec.Source{filtered})
	f.expect(tool.Success, "changed", f.invoke(f.ctx(), "token", `{}`))
	finish()
	f.expect(tool.Success, "waited", <-inFlight)
	awaitGone(old)

	last := f.pid()
	if f.pool.Close(); !errors.Is(syscall.Kill(last, 0), syscall.ESRCH) {
		t.Error("a server outlived the pool")
	}
	f.expect(tool.Unavailable, "stopping", f.invoke(f.ctx(), "pid", `{}`))
}

func TestIdleConnectionsCloseButOne(t *testing.T) {
	f := setUp(t, stdio)
	idle, _ := strconv.Atoi(f.text(f.as("ann", "hers"), "pid", `{}`))
	latest := f.pid()
	f.pool.tidy(time.Now().Add(idleLimit))
	if awaitGone(idle); f.pid() != latest {
		t.Error("the last connection was closed")
	}
}

func TestBackoff(t *testing.T) {
	f := setUp(t, stdio)
	f.source.Load().MCP.Command = []string{"sh", "-c", `echo >>"$0"`, f.effects}
	const attempts = 6
	for range attempts {
		if _, err := f.pool.Discover(f.ctx(), *f.source.Load()); err == nil {
			t.Fatal("a server that exits was listed")
		}
	}
	f.expect(tool.Unavailable, "the next attempt to connect is in", f.invoke(f.ctx(), "pid", `{}`))
	if starts, _ := os.ReadFile(f.effects); len(starts) != attempts {
		t.Errorf("it was started %d times, want %d", len(starts), attempts)
	}
}

func TestHTTPFailures(t *testing.T) {
	f := setUp(t, "json")
	behind, _ := url.Parse(f.source.Load().MCP.URL)
	proxy := httputil.NewSingleHostReverseProxy(behind)
	var status, refusals atomic.Int32
	var forget atomic.Bool
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && forget.Swap(false) {
			http.Error(w, `{"jsonrpc":"2.0","error":{"code":-32000,"message":"no valid session"}}`, http.StatusBadRequest)
			return
		}
		if code := status.Load(); code != 0 && r.Header.Get("Token") == "shared" && r.Method == http.MethodPost {
			refusals.Add(1)
			http.Error(w, "from the proxy", int(code))
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	defer front.Close()
	defer f.pool.Close()
	f.source.Load().MCP.URL = front.URL
	f.text(f.ctx(), "token", `{}`)
	for code, outcome := range map[int32]tool.Outcome{401: tool.Unavailable, 429: tool.Unavailable, 502: tool.Interrupted} {
		status.Store(code)
		f.expect(outcome, "from the proxy", f.invoke(f.ctx(), "token", `{}`))
	}
	if got := refusals.Load(); got != 3 {
		t.Errorf("3 calls made %d requests", got)
	}
	status.Store(0)
	f.text(f.ctx(), "token", `{}`)
	forget.Store(true)
	f.text(f.ctx(), "token", `{}`)
	<-f.changed

	gone := httptest.NewServer(nil)
	gone.Close()
	f.source.Store(&spec.Source{Name: "src", MCP: &spec.MCPServer{URL: gone.URL + "?key=hunter2"}})
	result := f.invoke(f.ctx(), "token", `{}`)
	if f.expect(tool.Unavailable, "connection refused", result); strings.Contains(result.Content[0].Text, "hunter2") {
		t.Errorf("the URL is quoted: %v", result)
	}
}
