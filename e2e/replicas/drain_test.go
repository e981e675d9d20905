package replicas

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func wantCleanExit(t *testing.T, g *harness.Gateway) {
	t.Helper()
	if code := g.Process().Wait(); code != 0 {
		t.Errorf("the gateway exited with code %d", code)
	}
}

func TestADrainLetsRunningCallsFinish(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	release := p.hold("j")
	running := begin(t, p.a.Client, harness.NewID(), "act", job("j"))
	p.awaitEffect("j")
	p.a.Signal(syscall.SIGTERM)
	awaitReadiness(t, p.a, http.StatusServiceUnavailable)
	harness.Eventually(t, "new calls to be refused", func() bool {
		return p.a.Post("/v1/invoke", p.a.Use("", "lookup", job("probe"))).Status == http.StatusServiceUnavailable
	})
	p.a.Post("/v1/invoke", p.a.Use(harness.NewID(), "act", job("late"))).Problem(http.StatusServiceUnavailable, "shutting down")
	release()
	wantFresh(t, running.wait().Result(), "j done 1")
	wantCleanExit(t, p.a)
	p.wantEffects("late", 0)
}

func TestADrainThatRunsOutRecordsTheRestAsInterrupted(t *testing.T) {
	t.Parallel()
	p, id := newPair(t, harness.Flags("--drain", "100ms")), harness.NewID()
	p.change(p.spec("single", `"maxConcurrency":1,`))
	p.hold("j")
	p.hold("mcp")
	running := begin(t, p.a.Client, id, "single", job("j"))
	p.awaitEffect("j")
	var mcp sync.WaitGroup
	defer mcp.Wait()
	mcp.Go(func() {
		if got := callOverMCP(p.a.Client, "1", "act", job("mcp")); got.Header.Get("Gateway-Outcome") != "interrupted" || !got.Get("result.isError").Bool() {
			t.Errorf("over MCP, got %v", got)
		}
	})
	p.awaitEffect("mcp")
	waitingID := harness.NewID()
	waiting := begin(t, p.a.Client, waitingID, "single", job("waiting"))
	awaitInFlight(t, p.a, 3)

	p.a.Signal(syscall.SIGTERM)
	interrupted := running.wait().Result().Want(tool.Interrupted, "may have taken effect")
	waiting.wait().Result().Want(tool.Unavailable)
	wantCleanExit(t, p.a)
	wantReplay(t, p.b.InvokeID(id, "single", job("j")), interrupted)
	p.wantEffects("j", 1)
	wantFresh(t, p.b.InvokeID(waitingID, "single", job("waiting")), "waiting done 1")
}

func TestAPrivatePostgresOutlastsTheDrainAndACrash(t *testing.T) {
	t.Parallel()
	u := newUpstream(t)
	g := harness.Start(t, harness.PrivatePostgres(), harness.Flags("--drain", "100ms"))
	g.Register(u.spec("act", ""))
	for name, end := range map[string]func(){"drained": g.Stop, "killed": g.Kill} {
		id := harness.NewID()
		u.hold(name)
		running := begin(t, g.Client, id, "act", job(name))
		u.awaitEffect(name)
		if end(); name == "drained" {
			running.wait().Result().Want(tool.Interrupted)
		}
		g.Restart()
		if !g.InvokeID(id, "act", job(name)).Want(tool.Interrupted).Replayed {
			t.Errorf("%s: the answer is no replay", name)
		}
		u.wantEffects(name, 1)
	}
}

func TestARollingRestartUnderLoadFailsNoCall(t *testing.T) {
	t.Parallel()
	checkRollingRestart(t, newPair(t))
}

// checkRollingRestart has clients that never retry, behind a balancer that follows /readyz.
func checkRollingRestart(t *testing.T, p *pair) {
	var calls, through atomic.Int64
	var inRotation [2]atomic.Pointer[harness.Gateway]
	for i, g := range []*harness.Gateway{p.a, p.b} {
		g.Stop()
		g.Restart(harness.Flags("--drain-delay", "2s"))
		inRotation[i].Store(g)
	}
	var stop atomic.Bool
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop.Store(true)
	for range 4 {
		clients.Go(func() {
			for !stop.Load() {
				n := calls.Add(1)
				name := fmt.Sprint("rolling ", n)
				wantFresh(t, inRotation[n%2].Load().Invoke("act", job(name)), name+" done 1")
				through.Add(1)
			}
		})
	}
	awaitTraffic := func() {
		before := through.Load()
		harness.Eventually(t, "traffic", func() bool { return t.Failed() || through.Load() > before+20 })
	}
	for i := range inRotation {
		awaitTraffic()
		g := inRotation[i].Load()
		g.Signal(syscall.SIGTERM)
		awaitReadiness(t, g, http.StatusServiceUnavailable)
		inRotation[i].Store(inRotation[1-i].Load())
		wantCleanExit(t, g)
		g.Restart()
		inRotation[i].Store(g)
	}
	awaitTraffic()
}
