package security_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

// stalled is a service that answers only once it is released.
func stalled(t *testing.T) (s *service, release func()) {
	released := make(chan struct{})
	return serve(t, func(_ http.ResponseWriter, r *http.Request, body string) string {
		select {
		case <-released:
		case <-r.Context().Done():
		}
		return body
	}), func() { close(released) }
}

func TestRateLimitsAndBreaker(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)

	run(t, g, "a tool's rate", func(t *testing.T, admin harness.Client) {
		sms := serve(t, mirror)
		admin.Register(webhook("sms", sms.URL, `"rateLimit":"2/h"`))
		admin.Register(`{"name":"sms_bound","tool":"sms"}`)
		admin.Invoke("sms", `[]`).Want(tool.InvalidInput)
		first := admin.Invoke("sms", nil).Want(tool.Success)
		equal(t, "a turn", outcomes(admin.Agent("other", "*").Post(turns, turn("sms", `{}`, "sms", `{}`))), "success unavailable")

		admin.Register(webhook("sms", sms.URL+"/v2", `"rateLimit":"2/h"`))
		admin.Invoke("sms", nil).Want(tool.Unavailable, "rate limit of 2/h")
		admin.Invoke("sms_bound", nil).Want(tool.Unavailable)
		async(admin).Invoke("sms", nil).Want(tool.Unavailable)
		admin.InvokeID(first.ToolUseID, "sms", nil).Want(tool.Success)
		sms.want(t, `{}`, `{}`)
	})

	run(t, g, "a key's rate", func(t *testing.T, admin harness.Client) {
		mail := serve(t, mirror)
		admin.Register(webhook("mail", mail.URL))
		agent, _ := admin.NewKey(`{"caller":"limited","toolsets":["*"],"rateLimit":"3/h"}`)
		mails := func(n int) *harness.Response {
			return agent.Post(turns, turn(strings.Fields(strings.Repeat("mail {} ", n))...))
		}
		mails(4).Problem(http.StatusRequestEntityTooLarge, "rateLimit")
		mails(2).Want(http.StatusOK)
		mails(2).Problem(http.StatusTooManyRequests, "rateLimit")
		agent.Invoke("mail", nil).Want(tool.Success)

		admin.Agent("unlimited", "*").Invoke("get_current_time", nil).Want(tool.Success) // and a change of keys refills no other
		refusal := agent.Post("/v1/invoke", agent.Use("a", "mail", nil)).Want(http.StatusTooManyRequests)
		if seconds, _ := strconv.Atoi(refusal.Header.Get("Retry-After")); seconds < 1000 || seconds > 1200 {
			t.Errorf("Retry-After is %d, want about a third of an hour", seconds)
		}
		rpc(agent, "/mcp", "tools/call", `{"name":"mail"}`).Want(http.StatusTooManyRequests)
		agent.Get("/v1/tools").Want(http.StatusOK)
		equal(t, "runs", len(mail.received()), 3)
	})

	run(t, g, "the breaker", func(t *testing.T, admin harness.Client) {
		var healthy atomic.Bool
		flaky, steady := serve(t, func(http.ResponseWriter, *http.Request, string) string {
			if !healthy.Load() {
				panic(http.ErrAbortHandler)
			}
			return "ok"
		}), serve(t, mirror)
		admin.Register(webhook("flaky", flaky.URL))
		admin.Register(webhook("flaky_too", flaky.URL+"/other"))
		admin.Register(webhook("steady", steady.URL))
		for range 10 {
			admin.Invoke("flaky", nil).Want(tool.Interrupted)
		}
		var refused harness.Result
		// On a busy machine the breaker may already be letting a trial call through.
		harness.Eventually(t, "the breaker to open", func() bool {
			sent := len(flaky.received())
			refused = admin.Invoke("flaky_too", nil)
			return refused.Outcome == tool.Unavailable && len(flaky.received()) == sent
		})
		refused.Want(tool.Unavailable, "circuit breaker")
		admin.Invoke("steady", nil).Want(tool.Success)
		healthy.Store(true)
		harness.Eventually(t, "the breaker to close", func() bool { return admin.InvokeID(refused.ToolUseID, "flaky_too", nil).Outcome == tool.Success })
	})
}

func TestNobodyIsStarved(t *testing.T) {
	t.Parallel()
	slow, release := stalled(t)
	g := harness.Start(t, harness.Flags("--max-in-flight", "16"))
	g.Register(webhook("slow", slow.URL))
	g.Register(webhook("slow_too", slow.URL))
	busy, other := g.Agent("busy", "*"), g.Agent("other", "*")
	var requests sync.WaitGroup
	occupy := func(name string, calls, total int, limit string) {
		t.Helper()
		for range calls {
			requests.Go(func() { busy.Invoke(name, nil).Want(tool.Success) })
		}
		slow.await(t, total)
		busy.Post("/v1/invoke", busy.Use("a", name, nil)).Problem(http.StatusTooManyRequests, limit)
	}
	occupy("slow", 12, 12, "for one caller of one tool")
	busy.Invoke("get_current_time", nil).Want(tool.Success)
	occupy("slow_too", 2, 14, "for one caller")
	other.Invoke("get_current_time", nil).Want(tool.Success)
	release()
	requests.Wait()
}

func TestABacklogHoldsUpNoOtherTool(t *testing.T) {
	t.Parallel()
	slow, release := stalled(t)
	gate := t.TempDir() + "/open"
	g := harness.Start(t, harness.Flags("--max-commands", "4"), harness.Tools(fmt.Sprintf(`
tools:
  - {name: narrow, description: Wait., maxConcurrency: 1, webhook: {url: %q}}
  - {name: wait, description: Wait., timeout: 2m, command: [sh, -c, 'until [ -e "$0" ]; do sleep 0.2; done', %q]}
  - {name: quick, description: Answer., command: [echo, done]}`, slow.URL, gate)))
	busy := g.Agent("busy", "*")
	async(busy).Post(turns+"&parallel=true", turn(strings.Fields(strings.Repeat("narrow {} ", 70)+strings.Repeat("wait {} ", 6))...)).Want(http.StatusAccepted)
	harness.Eventually(t, "the commands to start", func() bool { return len(g.Calls("outcome=running&tool=wait")) == 3 })
	slow.await(t, 1)

	equal(t, "a call queued behind them", finished(busy, submit(busy, "quick", `{}`)).Outcome, tool.Success)
	busy.Invoke("quick", nil).Want(tool.Success)
	equal(t, "calls of the narrow tool so far", len(slow.received()), 1)
	release()
	slow.await(t, 70)
}
