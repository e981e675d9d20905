package replicas

import (
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

const settleLimit = 15 * time.Second

func TestADeadGatewaysCallsSettle(t *testing.T) {
	t.Parallel()
	checkDeath(t, newPair(t))
}

// checkDeath leaves a dead.
func checkDeath(t *testing.T, p *pair) {
	ids := map[string]string{}
	for name, toolName := range map[string]string{"awaited": "act", "forgotten": "act", "harmless": "upsert"} {
		ids[name] = harness.NewID()
		p.hold(name)
		begin(t, p.a.Client, ids[name], toolName, job(name))
		p.awaitEffect(name)
	}
	// This one outlasts a lease on a gateway that is well.
	release := p.hold("long")
	long := begin(t, p.b.Client, harness.NewID(), "act", job("long"))
	p.awaitEffect("long")

	awaited := begin(t, p.b.Client, ids["awaited"], "act", job("awaited"))
	harmless := begin(t, p.b.Client, ids["harmless"], "upsert", job("harmless"))
	p.a.Kill()
	within(t, settleLimit, func() {
		p.b.AwaitCall("outcome=interrupted&toolUseId=" + ids["forgotten"])
		awaited.wait()
	})
	interrupted := awaited.wait().Result().Want(tool.Interrupted, "may have taken effect")
	wantReplay(t, p.b.InvokeID(ids["awaited"], "act", job("awaited")), interrupted)
	p.wantEffects("awaited", 1)
	wantFresh(t, harmless.wait().Result(), "harmless done 2")

	if running := p.b.Calls("outcome=running"); len(running) != 1 {
		t.Errorf("want only the long call to be running, got %+v", running)
	}
	release()
	wantFresh(t, long.wait().Result(), "long done 1")
}

func TestALateResultReplacesInterrupted(t *testing.T) {
	t.Parallel()
	p, id := newPair(t), harness.NewID()
	release := p.hold("j")
	first := begin(t, p.a.Client, id, "act", job("j"))
	p.awaitEffect("j")
	p.a.Signal(syscall.SIGSTOP)
	interrupted := p.b.InvokeID(id, "act", job("j")).Want(tool.Interrupted)
	release()
	p.a.Signal(syscall.SIGCONT)

	late := wantFresh(t, first.wait().Result(), "j done 1")
	if late.CallID != interrupted.CallID {
		t.Errorf("the late result is call %s's, not %s's", late.CallID, interrupted.CallID)
	}
	wantReplay(t, p.b.InvokeID(id, "act", job("j")), late)
	p.wantEffects("j", 1)
	wantFresh(t, p.a.Invoke("act", job("afterwards")), "afterwards done 1")
}

func TestQueuedWorkIsPickedUpByAnotherReplica(t *testing.T) {
	t.Parallel()
	checkQueueSurvives(t, newPair(t))
}

// checkQueueSurvives restarts both replicas.
func checkQueueSurvives(t *testing.T, p *pair) {
	// With b away and the tool's one slot taken, what a accepts has to stay in the queue.
	p.change(p.spec("single", `"maxConcurrency":1,`))
	p.change(p.spec("guarded", `"approval":true,`))
	p.b.Stop()
	p.hold("blocker")
	begin(t, p.a.Client, harness.NewID(), "single", job("blocker"))
	p.awaitEffect("blocker")
	async := p.a.Agent("bot", "*").With("Prefer", "respond-async")
	queued := async.Post("/v1/invoke", async.Use(harness.NewID(), "single", job("queued"))).Want(http.StatusAccepted).Call()
	guarded := async.Post("/v1/invoke", async.Use(harness.NewID(), "guarded", job("approved"))).Want(http.StatusAccepted).Call()
	p.a.Kill()
	p.wantEffects("queued", 0)

	p.b.Restart()
	p.b.Post("/v1/calls/"+guarded.ID+"/approve", nil).Want(http.StatusOK)
	for name, id := range map[string]string{"queued": queued.ID, "approved": guarded.ID} {
		if call := p.b.Get("/v1/calls/" + id + "?wait=30").Call(); call.Outcome != tool.Success || call.Result.Text() != name+" done 1" {
			t.Errorf("%s: got %+v", name, call)
		}
		p.wantEffects(name, 1)
	}
	p.a.Restart()
}
