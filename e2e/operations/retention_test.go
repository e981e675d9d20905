package operations

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

const sum = `{"expression":"6*7"}`

func TestRetentionSparesUnfinishedCallsAndIdentities(t *testing.T) {
	t.Parallel()
	g := harness.Start(t, harness.Tools(`
tools:
  - { name: guarded, builtin: calc, approval: true }
  - { name: endless, description: Never ends., command: [sleep, "600"], timeout: 10m }
`), harness.Flags("--retention", "1s", "--drain-delay", "0s"))
	agent := g.Agent("bot", "*")
	async := agent.With("Prefer", "respond-async")
	pending := async.With("Gateway-Conversation", "waiting").Post("/v1/invoke", g.Use(harness.NewID(), "guarded", sum)).Call().ID
	running := async.Post("/v1/invoke", g.Use(harness.NewID(), "endless", nil)).Call().ID
	agent.MustPut("/v1/conversations/waiting/files/a.txt", "kept")
	agent.MustPut("/v1/conversations/idle/files/a.txt", "removed")
	toolUseID := harness.NewID()
	identified := agent.InvokeID(toolUseID, "calc", sum).Want(tool.Success).CallID
	anonymous := agent.InvokeID("call_0", "calc", sum).Want(tool.Success).CallID

	// A backlog of several batches, with live calls all the while.
	sql(t, g.DatabaseURL(), `
		INSERT INTO calls (id, fingerprint, created_at, finished_at, tool_use_key, tool_use_id, version, repeatable, tool, caller, outcome, input)
		SELECT ('0100' || lpad(n::text, 28, '0'))::uuid, gen_random_uuid(), '2005-01-01', '2005-01-01', n, '', 1, true, 'old', 'bot', 'success', '{}'
		FROM generate_series(1, 2000) n`)
	var done atomic.Bool
	var load sync.WaitGroup
	defer load.Wait()
	defer done.Store(true)
	for range 2 {
		load.Go(func() {
			for !done.Load() {
				agent.Invoke("calc", sum).Want(tool.Success, "42")
			}
		})
	}
	gone := func(path string) func() bool {
		return func() bool { return agent.Get(path).Status == http.StatusNotFound }
	}
	harness.Eventually(t, "the backlog to go", func() bool { return g.Get("/v1/calls?tool=old&limit=1").Get("calls.#").Int() == 0 })
	harness.Eventually(t, "a call without an identity to go", gone("/v1/calls/"+anonymous))
	harness.Eventually(t, "a call with an identity to be emptied", func() bool { return agent.Call(identified).Purged })
	harness.Eventually(t, "an idle workspace to go", gone("/v1/conversations/idle/files/a.txt"))
	done.Store(true)

	if record := agent.Call(identified); !record.Purged || record.Input != nil || record.Result.Content != nil || record.Outcome != tool.Success {
		t.Errorf("want an emptied record, got %+v", record)
	}
	if problem := agent.Post("/v1/invoke", g.Use(toolUseID, "calc", sum)).Problem(http.StatusGone); problem.CallID != identified {
		t.Errorf("the refusal names call %q, not %s", problem.CallID, identified)
	}
	for _, id := range []string{pending, running} {
		if record := agent.Call(id); record.Purged || record.Outcome.Final() {
			t.Errorf("an unfinished call was touched: %+v", record)
		}
	}
	agent.Get("/v1/conversations/waiting/files/a.txt").Want(http.StatusOK)

	// An hour short of seven days the identity is still known. An hour past them it is not.
	later := agent.Invoke("calc", sum).CallID
	sql(t, g.DatabaseURL(), `UPDATE calls SET finished_at = now() - interval '167 hours' WHERE id = '`+identified+`';
		UPDATE calls SET finished_at = now() - interval '169 hours' WHERE id = '`+later+`'`)
	harness.Eventually(t, "an identity of over a week to go", gone("/v1/calls/"+later))
	agent.Post("/v1/invoke", g.Use(toolUseID, "calc", sum)).Problem(http.StatusGone)
}
