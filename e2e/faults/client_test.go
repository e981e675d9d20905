//go:build linux

package faults

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

const (
	retryPause = 50 * time.Millisecond
	// firstTimeout is how long a client waits before it tries elsewhere. It doubles up to lastTimeout.
	firstTimeout = time.Second
	lastTimeout  = 16 * time.Second
)

type door string

const (
	invokeByID  door = "invoke, by id"
	invokeByKey door = "invoke, by key"
	invokeAsync door = "invoke, queued"
	turnByID    door = "turn, by id"
	turnByKey   door = "turn, by key"
	mcpByKey    door = "MCP, by key"
)

// call is one thing that a client wants done once. Its number is in its input and its identity.
type call struct {
	number int
	tool   string
	// ms is how long the tool takes.
	ms int
}

func (c call) input() string { return fmt.Sprintf(`{"call":%d,"ms":%d}`, c.number, c.ms) }

// request is what a client sends, unchanged, as often as it likes.
type request struct {
	door  door
	calls []call
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func newRequest(random *rand.Rand, firstNumber int) request {
	r := request{door: pick(random, invokeByID, invokeByID, invokeByKey, invokeAsync, turnByID, turnByKey, mcpByKey, mcpByKey), calls: make([]call, 1)}
	if r.door == turnByID || r.door == turnByKey {
		r.calls = make([]call, 1+random.IntN(3))
	}
	for i := range r.calls {
		c := call{number: firstNumber + i, tool: pick(random, webhookTools()...), ms: pick(random, 0, 0, 0, 5, 20, 100, 400)}
		if random.IntN(50) == 0 {
			c.tool, c.ms = commandTool, 400
		}
		r.calls[i] = c
	}
	return r
}

// play acts as one client with one request.
func (w *world) play(r request, random *rand.Rand) {
	w.journal.planned(r)
	switch habit := random.IntN(20); {
	case habit == 0: // it never retries, so nobody waits on a call that it leaves behind
		w.journal.count("requests sent once, come what may")
		w.send(r, random, firstTimeout, true)
	case habit < 3: // it hangs up early, and resends at once
		w.send(r, random, time.Duration(1+random.IntN(30))*time.Millisecond, true)
		w.insist(r, random)
	case habit < 6: // it sends twins at the same moment
		var twin sync.WaitGroup
		twinRandom := rand.New(rand.NewPCG(random.Uint64(), 0))
		twin.Go(func() { w.insist(r, twinRandom) })
		w.insist(r, random)
		twin.Wait()
	case habit < 10: // it asks again after it has its answer
		w.insist(r, random)
		time.Sleep(time.Duration(random.IntN(1500)) * time.Millisecond)
		w.insist(r, random)
	default:
		w.insist(r, random)
	}
}

// insist sends a request until it is answered.
func (w *world) insist(r request, random *rand.Rand) {
	started := time.Now()
	for timeout, tries := firstTimeout, 1; ; tries++ {
		sent := time.Now()
		if w.send(r, random, timeout, tries == 1) {
			return
		}
		if time.Since(started) > patience {
			w.journal.violated(everyCallSettles, "call %d (%s) had no answer after %v", r.calls[0].number, r.door, patience)
			return
		}
		if time.Since(sent) >= timeout {
			timeout = min(2*timeout, lastTimeout)
		}
		time.Sleep(time.Duration(min(tries, 10)) * retryPause)
	}
}

// send makes one try on any replica, and reports whether there is no need for another.
func (w *world) send(r request, random *rand.Rand, timeout time.Duration, first bool) bool {
	key, replica := w.key.Load(), w.balance(random)
	w.journal.count("requests")
	response, err := replica.try(timeout, func(client harness.Client) (*harness.Response, error) {
		if r.door == invokeAsync && first {
			client = client.With("Prefer", "respond-async")
		}
		return r.post(client.As(key.secret))
	})
	if err != nil && timeout >= firstTimeout || err == nil && response.Status == http.StatusServiceUnavailable {
		replica.failedAt.Store(time.Now().UnixMilli())
	}
	if err != nil {
		w.journal.count("requests with no answer")
		return false
	}
	switch status := response.Status; {
	case status == http.StatusOK:
		for i, c := range r.calls {
			w.journal.answered(c.number, r.answer(response, i))
		}
		return true
	case status == http.StatusAccepted:
		w.journal.answered(r.calls[0].number, answer{recordID: response.Get("id").String(), outcome: tool.Queued})
	case status == http.StatusServiceUnavailable, status == http.StatusUnauthorized && key.revoked.Load():
		w.journal.count(fmt.Sprint("requests refused with ", status))
	default:
		w.journal.violated(noOtherRefusal, "call %d (%s): %v", r.calls[0].number, r.door, response)
		return true
	}
	return false
}

func (r request) post(client harness.Client) (*harness.Response, error) {
	first := r.calls[0]
	id := func(c call) string { return fmt.Sprintf("toolu_%024d", c.number) }
	if r.door == invokeByKey || r.door == turnByKey || r.door == mcpByKey {
		client = client.With("Idempotency-Key", fmt.Sprint("key-", first.number))
		id = func(c call) string { return fmt.Sprint("call_", c.number-first.number) }
	}
	switch r.door {
	case turnByID, turnByKey:
		var blocks []string
		for _, c := range r.calls {
			blocks = append(blocks, fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, id(c), c.tool, c.input()))
		}
		return client.Try(http.MethodPost, "/v1/turns?format=anthropic", `{"role":"assistant","content":[`+strings.Join(blocks, ",")+`]}`)
	case mcpByKey:
		return client.With("Accept", "application/json, text/event-stream").With("MCP-Protocol-Version", "2025-11-25").Try(http.MethodPost, "/mcp",
			fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, first.tool, first.input()))
	default:
		return client.Try(http.MethodPost, "/v1/invoke", client.Use(id(first), first.tool, first.input()))
	}
}

// answer reads what a 200 says of the call at a position.
func (r request) answer(response *harness.Response, position int) answer {
	if r.door == turnByID || r.door == turnByKey {
		summary := response.Get(fmt.Sprint("calls.", position))
		text := response.Get(fmt.Sprintf("messages.0.content.%d.content.0.text", position)).String()
		return answer{summary.Get("callId").String(), tool.Outcome(summary.Get("outcome").String()), text, summary.Get("replayed").Bool()}
	}
	header, text := response.Header, response.Get("content.0.text").String()
	if r.door == mcpByKey {
		text = response.Get("result.content.0.text").String() + response.Get("error.message").String()
	}
	return answer{header.Get("Gateway-Call-Id"), tool.Outcome(header.Get("Gateway-Outcome")), text, header.Get("Idempotent-Replayed") == "true"}
}
