package replicas

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func TestACommitWhoseReplyIsLostCountsOnce(t *testing.T) {
	t.Parallel()
	checkLostReplies(t, newPair(t))
}

func checkLostReplies(t *testing.T, p *pair) {
	for _, name := range []string{"act", "lookup"} {
		for _, id := range []string{harness.NewID(), "without_identity_" + name} {
			var lost atomic.Int32
			if name == "act" {
				p.network.LoseReply(job(id), func() { lost.Add(1) })
			} else {
				lost.Add(1) // it makes no claim
			}
			p.network.LoseReply(id+" done", func() { lost.Add(1) })
			wantFresh(t, p.a.InvokeID(id, name, job(id)), id+" done 1")
			if calls := p.b.Calls("toolUseId=" + id); lost.Load() != 2 || len(calls) != 1 || calls[0].Result.Text() != id+" done 1" {
				t.Errorf("%s: after %d lost replies the records are %+v", name, lost.Load(), calls)
			}
			p.wantEffects(id, 1)
		}
	}
}

func TestAClaimInDoubtDoesNotRunAndIsWithdrawn(t *testing.T) {
	t.Parallel()
	p, id := newPair(t), harness.NewID()
	p.network.LoseReply(id, p.network.Refuse)
	if named := p.a.Post("/v1/invoke", p.a.Use(id, "act", job("j"))).Problem(http.StatusServiceUnavailable).CallID; named != "" {
		t.Errorf("nothing ran, yet the refusal names call %s", named)
	}
	p.wantEffects("j", 0)
	p.network.Heal()
	p.b.AwaitCall("outcome=unavailable&toolUseId=" + id)
	wantFresh(t, p.b.InvokeID(id, "act", job("j")), "j done 1")
}

func TestAResultIsHeldWhilePostgresIsDown(t *testing.T) {
	t.Parallel()
	postgres := harness.NewPostgres(t)
	p, id := newPairOn(t, postgres.NewDatabase(t)), harness.NewID()
	release := p.hold("j")
	first := begin(t, p.a.Client, id, "act", job("j"))
	p.awaitEffect("j")
	postgres.Crash()
	release()
	unrecorded := begin(t, p.b.Client, harness.NewID(), "act", job("unrecorded"))

	refusal := first.wait()
	callID := refusal.Problem(http.StatusServiceUnavailable, "database").CallID
	if callID == "" || refusal.Header.Get("Gateway-Call-Id") != callID || refusal.Header.Get("Retry-After") == "" {
		t.Fatalf("want the call's id and Retry-After, got %v with %v", refusal, refusal.Header)
	}
	unrecorded.wait().Problem(http.StatusServiceUnavailable)
	if held := p.a.Metric("gateway_ledger_held_results"); held != 1 {
		t.Errorf("%v results are held", held)
	}

	if err := postgres.Restart(); err != nil {
		t.Fatal(err)
	}
	awaitReadiness(t, p.b, http.StatusOK)
	if got := p.b.InvokeID(id, "act", job("j")).Want(tool.Success, "j done 1"); !got.Replayed || got.CallID != callID {
		t.Errorf("want a replay of %s, got %s", callID, got.CallID)
	}
	p.wantEffects("j", 1)
	p.wantEffects("unrecorded", 0)
}

func TestCommitsSurviveACrashWhateverTheDatabasesDefault(t *testing.T) {
	t.Parallel()
	postgres := harness.NewPostgres(t)
	url := postgres.NewDatabase(t)
	// The WAL writer would otherwise soon write an asynchronous commit too.
	execute(t, url, `ALTER SYSTEM SET wal_writer_delay = '10s'`)
	execute(t, url, `ALTER ROLE CURRENT_USER SET synchronous_commit = off`)
	if err := postgres.Restart(); err != nil {
		t.Fatal(err)
	}
	p, id := newPairOn(t, url), harness.NewID()
	first := wantFresh(t, p.b.InvokeID(id, "act", job("j")), "j done 1")
	if err := postgres.Restart(); err != nil {
		t.Fatal(err)
	}
	awaitReadiness(t, p.b, http.StatusOK)
	wantReplay(t, p.b.InvokeID(id, "act", job("j")), first)
}

func TestACutOffReplicaAnswers503(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	agent, keyID := p.a.NewKey(`{"caller":"bot","toolsets":["*"]}`)
	kept := p.a.Agent("other", "*")
	p.network.Stall()
	// These are admitted while the replica still trusts its snapshot. They must not hang.
	claimed := begin(t, kept, harness.NewID(), "act", job("j"))
	invalid := begin(t, kept, harness.NewID(), "act", `{}`)

	p.b.Delete("/v1/keys/" + keyID).Want(http.StatusNoContent)
	wantRefusedInTime(t, agent, http.StatusServiceUnavailable)
	p.a.Get("/readyz").Problem(http.StatusServiceUnavailable)
	p.a.Get("/healthz").Want(http.StatusOK)
	claimed.wait().Problem(http.StatusServiceUnavailable)
	invalid.wait().Problem(http.StatusServiceUnavailable)

	p.network.Heal()
	awaitReadiness(t, p.a, http.StatusOK)
	agent.Get("/v1/tools").Problem(http.StatusUnauthorized)
	wantFresh(t, kept.Invoke("act", job("healed")), "healed done 1")
	p.wantEffects("j", 0)
}
