package replicas

import (
	"net/http"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func TestAFinishedCallIsReplayedWhateverBecameOfItsTool(t *testing.T) {
	t.Parallel()
	p, id := newPair(t), harness.NewID()
	first := wantFresh(t, p.a.InvokeID(id, "act", job("j")), "j done 1")
	for _, changed := range []string{
		p.spec("act", `"approval":true,`),
		p.spec("act", `"rateLimit":"1/h",`),
		webhookSpec("act", `"readOnly":true,`, deadURL(t)),
		`{"name":"act","description":"Takes another input.","parameters":{"n":{"type":"integer"}},"webhook":{"url":"` + p.URL + `"}}`,
	} {
		p.b.Register(changed)
		wantReplay(t, p.b.InvokeID(id, "act", job("j")), first)
		wantReplay(t, p.b.InvokeID(id, "act", job("j")), first)
	}
	p.b.Delete("/v1/tools/act").Want(http.StatusNoContent)
	wantReplay(t, p.b.InvokeID(id, "act", job("j")), first)
	p.wantEffects("j", 1)
}

func TestTheFirstResultOfAReadOnlyCallIsItsAnswer(t *testing.T) {
	t.Parallel()
	p, id := newPair(t), harness.NewID()
	first := wantFresh(t, p.a.InvokeID(id, "lookup", job("j")), "j done 1")
	wantReplay(t, p.b.InvokeID(id, "lookup", job("j")), first)
	p.b.Register(webhookSpec("lookup", `"readOnly":true,`, deadURL(t)))
	wantReplay(t, p.b.InvokeID(id, "lookup", job("j")), first)
}

func TestARetryWaitsForAnUnfinishedCall(t *testing.T) {
	t.Parallel()
	checkRetriesWait(t, newPair(t))
}

func checkRetriesWait(t *testing.T, p *pair) {
	id, release := harness.NewID(), p.hold("shared")
	first := begin(t, p.a.Client, id, "act", job("shared"))
	p.awaitEffect("shared")
	here, there := begin(t, p.a.Client, id, "act", job("shared")), begin(t, p.b.Client, id, "act", job("shared"))
	awaitInFlight(t, p.a, 2)
	awaitInFlight(t, p.b, 1)
	// A running call finishes on the version that it started with.
	p.change(webhookSpec("act", "", deadURL(t)))
	release()
	result := wantFresh(t, first.wait().Result(), "shared done 1")
	wantReplay(t, here.wait().Result(), result)
	wantReplay(t, there.wait().Result(), result)
	p.wantEffects("shared", 1)
	if version := p.b.Call(result.CallID).Version; version != 1 {
		t.Errorf("the record has version %d", version)
	}
	p.change(p.spec("act", ""))
}

func TestACallThatDidNotRunRunsOnRetry(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	for outcome, obstacle := range map[tool.Outcome]string{
		tool.UnknownTool:  "",
		tool.InvalidInput: `{"name":"invalid_input","description":"Takes another input.","parameters":{"n":{"type":"integer"}},"webhook":{"url":"` + p.URL + `"}}`,
		tool.Unavailable:  webhookSpec("unavailable", "", deadURL(t)),
	} {
		id, name := harness.NewID(), string(outcome)
		if obstacle != "" {
			p.a.Register(obstacle)
		}
		p.a.InvokeID(id, name, job(name)).Want(outcome)
		p.b.Register(p.spec(name, ""))
		ran := wantFresh(t, p.b.InvokeID(id, name, job(name)), name+" done 1")
		wantReplay(t, p.a.InvokeID(id, name, job(name)), ran)
	}
}

func TestPreHooksAreAskedUntilACallHasRun(t *testing.T) {
	t.Parallel()
	p, id := newPair(t), harness.NewID()
	// The upstream's answer is no verdict, so the hook denies.
	p.a.Register(`{"name":"guard","description":"Guards.","readOnly":true,"webhook":{"url":"` + p.URL + `?job=guard"}}`)
	hook := `{"when":"preToolCall","matcher":"act","tool":"guard"}`
	p.a.MustPut("/v1/hooks/guard", hook)
	p.a.InvokeID(id, "act", job("j")).Want(tool.Denied)
	p.a.InvokeID(id, "act", job("j")).Want(tool.Denied)
	p.a.Delete("/v1/hooks/guard").Want(http.StatusNoContent)
	ran := wantFresh(t, p.a.InvokeID(id, "act", job("j")), "j done 1")
	p.a.MustPut("/v1/hooks/guard", hook)
	wantReplay(t, p.a.InvokeID(id, "act", job("j")), ran)
	p.wantEffects("guard", 2)
}

func TestATimedOutCallRunsAgainOnlyIfThatIsHarmless(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	for name, settings := range map[string]string{"act": "", "upsert": `"idempotent":true,`, "lookup": `"readOnly":true,`} {
		id := harness.NewID()
		p.hold(name)
		p.a.Register(p.spec(name, settings+`"timeout":"2s",`))
		first := p.a.InvokeID(id, name, job(name)).Want(tool.Timeout)
		p.awaitEffect(name)
		p.b.Register(p.spec(name, settings))
		again := p.b.InvokeID(id, name, job(name))
		if name == "act" {
			wantReplay(t, again.Want(tool.Timeout, "may have taken effect"), first)
			p.wantEffects(name, 1)
			continue
		}
		wantReplay(t, p.a.InvokeID(id, name, job(name)), wantFresh(t, again, name+" done 2"))
		if keys := p.requests(name); keys[0] == "" || keys[0] != keys[1] {
			t.Errorf("%s: the two requests had the keys %q", name, keys)
		}
	}
}

func TestACallerThatHangsUpAndResendsHasOneEffect(t *testing.T) {
	t.Parallel()
	p, id := newPair(t), harness.NewID()
	release := p.hold("j")
	first := begin(t, p.a.Client, id, "act", job("j"))
	p.awaitEffect("j")
	first.hangUp()
	retries := []*pending{begin(t, p.a.Client, id, "act", job("j")), begin(t, p.a.Client, id, "act", job("j")), begin(t, p.b.Client, id, "act", job("j"))}
	awaitInFlight(t, p.a, 3)
	release()
	stored := retries[0].wait().Result().Want(tool.Success, "j done 1")
	for _, retry := range retries {
		wantReplay(t, retry.wait().Result(), stored)
	}
	p.a.Kill()
	p.a.Restart()
	wantReplay(t, p.a.InvokeID(id, "act", job("j")), stored)
	p.wantEffects("j", 1)
}

func TestAnIdenticalCallJoinsAnAbandonedOne(t *testing.T) {
	t.Parallel()
	checkJoining(t, newPair(t))
}

func checkJoining(t *testing.T, p *pair) {
	release := p.hold("left")
	first := begin(t, p.a.Client, "call_0", "act", job("left"))
	p.awaitEffect("left")
	// While its caller waits, a twin is a call of its own.
	wantFresh(t, p.b.InvokeID("call_0", "act", job("left")), "left done 2")

	first.hangUp()
	harness.Eventually(t, "the hang-up to be noticed", func() bool { return count(t, p.b.DatabaseURL(), "abandoned_calls") == 1 })
	wantFresh(t, p.b.With("Gateway-Conversation", "other").InvokeID("call_0", "act", job("left")), "left done 3")
	wantFresh(t, p.b.Agent("other", "*").InvokeID("call_0", "act", job("left")), "left done 4")

	// A call that asks not to wait shows which call it has joined.
	abandoned := p.b.AwaitCall("outcome=running").ID
	for _, g := range []*harness.Gateway{p.a, p.b} {
		if joined := g.With("Prefer", "respond-async").Post("/v1/invoke", g.Use("call_1", "act", job("left"))).Call(); joined.ID != abandoned {
			t.Fatalf("it became call %s, and did not join %s", joined.ID, abandoned)
		}
	}
	var joiners []*pending
	for _, g := range []*harness.Gateway{p.a, p.b} {
		const commits = "gateway_ledger_commit_batch_size"
		before := g.Metric(commits)
		joiners = append(joiners, begin(t, g.Client, "call_2", "act", job("left")))
		harness.Eventually(t, "its claim to be turned down", func() bool { return g.Metric(commits) > before })
	}
	release()
	for _, joiner := range joiners {
		if got := joiner.wait().Result().Want(tool.Success, "left done 1"); got.CallID != abandoned || got.ToolUseID != "call_2" {
			t.Errorf("got call %s, %v", got.CallID, got.Response)
		}
	}
	wantFresh(t, p.b.InvokeID("call_0", "act", job("left")), "left done 5")
}
