package security_test

import (
	"bufio"
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

// held registers a tool that needs approval, and returns its service and an agent of the same name.
func held(t *testing.T, admin harness.Client, name string, keys ...string) (*service, harness.Client) {
	t.Helper()
	s := serve(t, mirror)
	admin.Register(webhook(name, s.URL, append(keys, anyInput, `"approval":true`)...))
	return s, admin.Agent(name, "*")
}

func awaitPending(c harness.Client, name string) string {
	return "/v1/calls/" + c.AwaitCall("outcome=pending_approval&tool="+name).ID
}

func TestApprovals(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	replica := g.Replica()
	approverKey := keyFor(g.Client, "ops", "approver").Key

	run(t, g, "a blocked call and its retries share one run", func(t *testing.T, admin harness.Client) {
		bank, agent := held(t, admin, "blocked")
		approver, id := admin.As(approverKey), harness.NewID()
		const input = `{"amount":1234567890123456789,"note":"é\u0000"}`
		var requests sync.WaitGroup
		for _, c := range []harness.Client{agent, agent, agent.On(replica)} {
			requests.Go(func() { equal(t, "the result", c.InvokeID(id, "blocked", input).Want(tool.Success).Text(), input) })
		}
		path := awaitPending(approver, "blocked")
		equal(t, "what the approver sees", string(approver.Get(path).Call().Input), input)
		bank.want(t)

		var accepted atomic.Int64
		for _, c := range []harness.Client{approver, approver, approver.On(replica), approver.On(replica)} {
			requests.Go(func() {
				if c.Post(path+"/approve", `{"reason":"checked"}`).Want(http.StatusOK, http.StatusConflict).Status == http.StatusOK {
					accepted.Add(1)
				}
			})
		}
		requests.Wait()
		equal(t, "approvals accepted", accepted.Load(), 1)
		bank.want(t, input)
		record := agent.Get(path).Call()
		equal(t, "the decision", record.Approval.Decision+" by "+record.Approval.DecidedBy+": "+record.Approval.Note, "approved by ops: checked")
		equal(t, "it was decided while it waited", record.Approval.DecidedAt.After(record.CreatedAt) && record.Approval.DecidedAt.Before(record.FinishedAt), true)
	})

	run(t, g, "denial and cancellation are final", func(t *testing.T, admin harness.Client) {
		bank, agent := held(t, admin, "stopped")
		approver := admin.As(approverKey)
		for _, c := range []struct {
			by             harness.Client
			action, reason string
			outcome        tool.Outcome
		}{{approver.On(replica), "/deny", "ask the customer first", tool.Denied}, {agent, "/cancel", "", tool.Canceled}} {
			id := harness.NewID()
			var request sync.WaitGroup
			request.Go(func() { agent.InvokeID(id, "stopped", nil).Want(c.outcome, c.reason) })
			path := awaitPending(approver, "stopped")
			c.by.Post(path+c.action, map[string]string{"reason": c.reason}).Want(http.StatusOK)
			request.Wait()
			approver.Post(path+"/approve", nil).Problem(http.StatusConflict)
			equal(t, "a retry is replayed", agent.InvokeID(id, "stopped", nil).Want(c.outcome).Replayed, true)
		}
		bank.want(t)
	})

	run(t, g, "nobody decides their own call", func(t *testing.T, admin harness.Client) {
		bank, agent := held(t, admin, "own")
		for _, c := range []struct{ caller, decider harness.Client }{{agent, agent}, {agent, keyFor(admin, "own", "approver")}, {admin, admin}} {
			path := submit(c.caller, "own", `{}`)
			c.decider.Post(path+"/approve", nil).Problem(http.StatusForbidden)
			equal(t, "the outcome", admin.Get(path).Call().Outcome, tool.PendingApproval)
		}
		admin.Register(`{"name":"own_bound","tool":"own"}`)
		equal(t, "through a bound tool", admin.Get(submit(agent, "own_bound", `{}`)).Call().Outcome, tool.PendingApproval)
		agent.Invoke("own", `[]`).Want(tool.InvalidInput)
		bank.want(t)
	})

	run(t, g, "what runs is what the approver saw", func(t *testing.T, admin harness.Client) {
		old, changed := serve(t, mirror), serve(t, mirror)
		admin.Register(webhook("pinned", old.URL, amountParameters, `"approval":true`))
		admin.Register(`{"name":"pinned_bound","tool":"pinned","bind":{"note":"old"}}`)
		agent, id := async(admin.Agent("pinned", "*")), harness.NewID()
		plain := agent.Post("/v1/invoke", agent.Use(id, "pinned", `{"amount":1}`)).Want(http.StatusAccepted).Header.Get("Location")
		bound := submit(agent, "pinned_bound", `{"amount":2}`)
		agent.Post("/v1/invoke", agent.Use(id, "pinned", `{"amount":1000}`)).Problem(http.StatusConflict)

		admin.Register(webhook("pinned", changed.URL, strings.Replace(amountParameters, "none", "new", 1)))
		admin.Delete("/v1/tools/pinned_bound").Want(http.StatusNoContent)
		for _, path := range []string{plain, bound} {
			admin.On(replica).Post(path+"/approve", nil).Want(http.StatusOK)
			equal(t, "the version", finished(agent, path).Version, 1)
		}
		old.want(t, `{"amount":1,"note":"none"}`, `{"amount":2,"note":"old"}`)
		changed.want(t)
	})

	run(t, g, "the timeout starts with the run", func(t *testing.T, admin harness.Client) {
		_, agent := held(t, admin, "patient", `"timeout":"2s"`)
		path := agent.With("Prefer", "respond-async, wait=3").Post("/v1/invoke", agent.Use("a", "patient", nil)).Want(http.StatusAccepted).Header.Get("Location")
		admin.Post(path+"/approve", nil).Want(http.StatusOK)
		equal(t, "the outcome", finished(agent, path).Outcome, tool.Success)
	})

	run(t, g, "a running call cannot be canceled", func(t *testing.T, admin harness.Client) {
		s, release := stalled(t)
		admin.Register(webhook("running", s.URL))
		path := submit(admin, "running", `{}`)
		s.await(t, 1)
		admin.Post(path+"/cancel", nil).Problem(http.StatusConflict, "started")
		release()
		equal(t, "the outcome", finished(admin, path).Outcome, tool.Success)
	})

	run(t, g, "a turn keeps its order", func(t *testing.T, admin harness.Client) {
		bank, agent := held(t, admin, "step_held")
		admin.Register(webhook("step", bank.URL, anyInput))
		steps := func() string { return turn("step", `{"n":1}`, "step_held", `{"n":2}`, "step", `{"n":3}`) }

		location := async(agent).Post(turns, steps()).Want(http.StatusAccepted).Header.Get("Location")
		harness.Eventually(t, "the first call", func() bool { return outcomes(agent.Get(location)) == "success pending_approval queued" })
		equal(t, "messages so far", agent.Get(location).Want(http.StatusAccepted).Get("messages").Raw, "[]")
		admin.On(replica).Post(awaitPending(admin, "step_held")+"/approve", nil).Want(http.StatusOK)
		done := agent.On(replica).Get(location + "&wait=50").Want(http.StatusOK)
		equal(t, "the outcomes", outcomes(done), "success success success")
		equal(t, "results", done.Get("messages.0.content.#").Int(), 3)

		var request sync.WaitGroup
		request.Go(func() {
			blocked := agent.Post(turns, steps()).Want(http.StatusOK)
			equal(t, "the outcomes", outcomes(blocked), "success denied success")
			equal(t, "the model reads the reason", strings.Contains(blocked.Get("messages.0.content.1").Raw, "too much"), true)
		})
		admin.Post(awaitPending(admin, "step_held")+"/deny", `{"reason":"too much"}`).Want(http.StatusOK)
		request.Wait()
		bank.want(t, `{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":1}`, `{"n":3}`)
	})

	run(t, g, "an MCP client hears of progress", func(t *testing.T, admin harness.Client) {
		bank, agent := held(t, admin, "watched")
		stream := agent.With("Accept", "application/json, text/event-stream").Stream(http.MethodPost, "/mcp",
			`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"watched","_meta":{"progressToken":"p"}}}`)
		defer stream.Close()
		lines := bufio.NewScanner(stream)
		await := func(text string) {
			t.Helper()
			for !strings.Contains(lines.Text(), text) {
				if !lines.Scan() {
					t.Fatalf("the stream ended without %q", text)
				}
			}
		}
		await("needs approval")
		admin.Post(awaitPending(admin, "watched")+"/approve", nil).Want(http.StatusOK)
		await(`"result"`)
		bank.want(t, `{}`)
	})
}

func TestWaitingCallsOutliveTheirGateway(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	bank, agent := held(t, g.Client, "pay")
	message := turn("pay", `{"n":1}`)
	ctx, hangUp := context.WithCancel(t.Context())
	var request sync.WaitGroup
	request.Go(func() { _, _ = agent.WithContext(ctx).Try(http.MethodPost, turns, message) })
	first := awaitPending(g.Client, "pay")
	hangUp()
	request.Wait()
	second := submit(agent, "pay", `{"n":2}`)

	g.Kill()
	g.Restart()
	g.Post(first+"/approve", nil).Want(http.StatusOK)
	equal(t, "the turn, sent again", outcomes(agent.Post(turns, message)), "success")

	replica := g.Replica()
	g.Stop()
	replica.Post(second+"/approve", nil).Want(http.StatusOK)
	equal(t, "on another replica", finished(agent.On(replica), second).Outcome, tool.Success)
	bank.want(t, `{"n":1}`, `{"n":2}`)
}

func TestExpiryAndNotifier(t *testing.T) {
	t.Parallel()
	// A notifier that never answers holds nothing up.
	notifier, _ := stalled(t)
	g := harness.Start(t, harness.Flags("--approval-timeout", "1s", "--approval-notifier", "notify"))
	bank, agent := held(t, g.Client, "pay")
	submit(agent, "pay", `{"n":0}`)
	g.AwaitLog("could not notify approvers")

	g.Register(webhook("notify", notifier.URL))
	made := agent.Invoke("pay", `{"n":1}`).Want(tool.Denied, "approv")
	record := g.Call(made.CallID)
	equal(t, "who decided", record.Approval.DecidedBy, "")
	g.Post("/v1/calls/"+made.CallID+"/approve", nil).Problem(http.StatusConflict)
	equal(t, "a retry is replayed", agent.InvokeID(made.ToolUseID, "pay", `{"n":1}`).Want(tool.Denied).Replayed, true)
	bank.want(t)

	notices := notifier.await(t, 1)
	equal(t, "notices", len(notices), 1)
	equal(t, "the notice", gjson.Get(notices[0], "[when,tool,caller,callId,input]").Raw, `["approvalRequested","pay","pay","`+made.CallID+`",{"n":1}]`)
	equal(t, "it says when the call expires", gjson.Get(notices[0], "expiresAt").Time().Sub(record.Approval.ExpiresAt).Abs() < time.Minute, true)
	equal(t, "its record", g.AwaitCall("parent="+made.CallID).Tool, "notify")

	g.Register(`{"name":"notify","description":"Post.","inputSchema":{"type":"object","properties":{"tool":{"type":"string"}}},
		"webhook":{"url":"` + notifier.URL + `","body":{"text":"{{tool}} awaits approval"}}}`)
	submit(agent, "pay", `{"n":2}`)
	equal(t, "a notice from a template", notifier.await(t, 2)[1], `{"text":"pay awaits approval"}`)
}
