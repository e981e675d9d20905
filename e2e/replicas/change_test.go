package replicas

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

const spreadLimit = 5 * time.Second

// wantRefusedInTime follows a key that has just been revoked until it gets status.
func wantRefusedInTime(t *testing.T, holder harness.Client, status int) {
	t.Helper()
	revoked := time.Now()
	harness.Eventually(t, "the key to be refused", func() bool {
		age := time.Since(revoked)
		got := holder.Get("/v1/tools").Want(http.StatusOK, status).Status
		if got == http.StatusOK && age > spreadLimit {
			t.Fatalf("the key was accepted %v after it was revoked", age)
		}
		return got == status
	})
}

func TestChangesSpread(t *testing.T) {
	t.Parallel()
	checkChangesSpread(t, newPair(t))
}

func checkChangesSpread(t *testing.T, p *pair) {
	// What is new is found by the very next request.
	for i := range 10 {
		name := fmt.Sprint("new_", i)
		p.b.Register(p.spec(name, ""))
		wantFresh(t, p.a.Invoke(name, job(name)), name+" done 1")
		wantFresh(t, p.a.Agent(name, "*").On(p.b).Invoke(name, job(name)), name+" done 2")
	}

	p.b.Register(webhookSpec("new_0", "", deadURL(t)))
	within(t, spreadLimit, func() {
		harness.Eventually(t, "the new version", func() bool { return p.a.Invoke("new_0", job("replaced")).Outcome == tool.Unavailable })
	})
	p.b.Delete("/v1/tools/new_1").Want(http.StatusNoContent)
	within(t, spreadLimit, func() {
		harness.Eventually(t, "the deletion", func() bool { return p.a.Invoke("new_1", job("deleted")).Outcome == tool.UnknownTool })
	})
	agent, keyID := p.a.NewKey(`{"caller":"bot","toolsets":["*"]}`)
	p.b.Delete("/v1/keys/" + keyID).Want(http.StatusNoContent)
	wantRefusedInTime(t, agent, http.StatusUnauthorized)
}

func TestReplicasThatStartTogetherMigrateOnce(t *testing.T) {
	t.Parallel()
	checkStartingTogether(t, harness.Postgres(t).NewDatabase(t))
}

func checkStartingTogether(t *testing.T, emptyDatabaseURL string) {
	var starting sync.WaitGroup
	for range 4 {
		starting.Go(func() {
			g := harness.Start(t, harness.Database(emptyDatabaseURL), harness.Flags("--drain-delay", "0s"))
			result := g.Invoke("calc", `{"expression":"6*7"}`).Want(tool.Success, "42")
			if version := g.Call(result.CallID).Version; version != 1 {
				t.Errorf("calc is at version %d, so it was registered more than once", version)
			}
			g.Stop()
		})
	}
	starting.Wait()
	if twice := count(t, emptyDatabaseURL, "(SELECT FROM gateway_migrations GROUP BY version_id HAVING count(*) > 1) twice"); twice > 0 {
		t.Errorf("%d migrations were applied more than once", twice)
	}
}
