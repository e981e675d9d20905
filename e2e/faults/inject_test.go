//go:build linux

package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"syscall"
	"time"

	"github.com/tool-gateway/gateway/e2e/harness"
)

const (
	// pastLease lets a lease run out and its calls be swept.
	pastLease = 10 * time.Second
	// revocationLimit is the promise. Probing goes on a little past it.
	revocationLimit = 5 * time.Second
	probeFor        = revocationLimit + time.Second
)

type fault struct {
	name string
	// slowness is 1 if the fault or its aftermath outlasts a lease.
	slowness int
	inject   func(*world, *rand.Rand)
}

func faultKinds() []fault {
	return []fault{
		{"kill -9", 1, (*world).kill},
		{"SIGSTOP past the lease", 1, (*world).freeze},
		{"replica cut off", 1, (*world).cutOff},
		{"SIGTERM", 0, (*world).terminate},
		{"Postgres crash", 0, func(w *world, _ *rand.Rand) { w.crashPostgres("on") }},
		{"Postgres crash with synchronous_commit=off", 0, func(w *world, _ *rand.Rand) { w.crashPostgres("off") }},
		{"reply to a claim lost", 0, func(w *world, random *rand.Rand) { w.loseReply(random, `{"call":`) }},
		{"reply to a result lost", 0, func(w *world, random *rand.Rand) { w.loseReply(random, "effect of") }},
		{"upstream drops connections", 0, (*world).dropConnections},
		{"tool replaced", 0, (*world).replaceTool},
		{"tool deleted", 0, (*world).deleteTool},
		{"key revoked", 0, func(w *world, _ *rand.Rand) { w.revokeKey() }},
	}
}

func (w *world) kill(random *rand.Rand) {
	r, release := w.seize(random)
	defer release()
	r.gateway.Load().Kill()
	w.replace(r)
}

func (w *world) terminate(random *rand.Rand) {
	r, release := w.seize(random)
	defer release()
	r.gateway.Load().Stop()
	w.replace(r)
}

func (w *world) freeze(random *rand.Rand) {
	r, release := w.seize(random)
	defer release()
	r.gateway.Load().Signal(syscall.SIGSTOP)
	time.Sleep(pastLease)
	r.gateway.Load().Signal(syscall.SIGCONT)
}

// cutOff also revokes a key, which the replica has no way to hear of. Sometimes the gateway
// dies before the network heals, so that its last commits arrive with nobody behind them.
func (w *world) cutOff(random *rand.Rand) {
	r, release := w.seize(random)
	defer release()
	if random.IntN(3) == 0 {
		r.network.Refuse()
	} else {
		r.network.Stall()
	}
	var revoking sync.WaitGroup
	defer revoking.Wait()
	revoking.Go(w.revokeKey)
	time.Sleep(pastLease)
	if random.IntN(3) == 0 {
		r.gateway.Load().Kill()
		defer w.replace(r)
	}
	r.network.Heal()
}

// crashPostgres stops it at once, in mid-traffic, while the database has the given default.
func (w *world) crashPostgres(synchronousCommit string) {
	w.postgresUp.Lock()
	defer w.postgresUp.Unlock()
	// A default reaches only new sessions.
	w.execute(fmt.Sprintf(`ALTER DATABASE %s SET synchronous_commit = %s`, w.db.Config().ConnConfig.Database, synchronousCommit))
	w.execute(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`)
	w.db.Reset()
	var walWriter int
	// Just after a restart it may have yet to appear.
	if !await(patience, func() bool {
		return w.db.QueryRow(context.Background(), `SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'`).Scan(&walWriter) == nil
	}) {
		w.t.Fatal("Postgres has no WAL writer")
	}
	// With the WAL writer paused the crash loses every asynchronous commit, and not just the last few.
	_ = syscall.Kill(walWriter, syscall.SIGSTOP)
	const effectsInFullFlow = 50
	before := w.journal.counted(effectsCounter)
	await(5*time.Second, func() bool { return w.journal.counted(effectsCounter) > before+effectsInFullFlow })
	_ = syscall.Kill(walWriter, syscall.SIGKILL)
	if err := w.postgres.Restart(); err != nil {
		w.t.Fatal(err)
	}
	w.db.Reset()
}

// loseReply strikes each replica's next commit that carries marker. On one of them the network
// then stays down for longer than a request waits, which leaves the commit in doubt.
func (w *world) loseReply(random *rand.Rand, marker string) {
	const outage = 4 * time.Second
	victim, release := w.seize(random)
	defer release()
	struck := make(chan struct{})
	for _, r := range w.replicas {
		r.network.LoseReply(marker, func() {
			if w.journal.count("commit replies lost"); r == victim {
				r.network.Refuse()
				close(struck)
			}
		})
	}
	select {
	case <-struck:
		time.Sleep(outage)
		victim.network.Heal()
	case <-time.After(patience):
		w.t.Errorf("no commit carried %s", marker)
	}
}

func (w *world) dropConnections(*rand.Rand) {
	for _, tool := range webhookTools() {
		w.upstream.add(w.upstream.drops, tool, 2)
	}
	for _, tool := range webhookTools() {
		if !await(patience, func() bool { return w.upstream.add(w.upstream.drops, tool, 0) == 0 }) {
			w.t.Errorf("no request of %s came to be dropped", tool)
		}
	}
}

// inMidCall changes a tool while a call of it is running.
func (w *world) inMidCall(change func(path string)) {
	w.editing.Lock()
	defer w.editing.Unlock()
	if !await(patience, func() bool { return w.upstream.add(w.upstream.running, changingTool, 0) > 0 }) {
		w.t.Errorf("no call of %s ran", changingTool)
	}
	change("/v1/tools/" + changingTool)
}

func (w *world) replaceTool(random *rand.Rand) {
	w.inMidCall(func(path string) {
		w.admin(http.MethodPut, path, w.webhook(changingTool, fmt.Sprint(random.Uint32())), http.StatusOK)
	})
}

func (w *world) deleteTool(*rand.Rand) {
	w.inMidCall(func(path string) {
		// A repeated request may find its work done.
		w.admin(http.MethodDelete, path, nil, http.StatusNoContent, http.StatusNotFound)
		time.Sleep(time.Second)
		w.admin(http.MethodPut, path, w.webhook(changingTool, "restored"), http.StatusCreated, http.StatusOK)
	})
}

// revokeKey takes the clients' key from under their calls, and watches how long each replica still
// takes it. The probe is a listing, which a replica could answer without the database.
func (w *world) revokeKey() {
	old := w.key.Swap(w.newKey())
	old.revoked.Store(true)
	w.admin(http.MethodDelete, "/v1/keys/"+old.id, nil, http.StatusNoContent, http.StatusNotFound)
	revoked := time.Now()
	var probes sync.WaitGroup
	defer probes.Wait()
	for ; time.Since(revoked) < probeFor; time.Sleep(200 * time.Millisecond) {
		for _, r := range w.replicas {
			probes.Go(func() {
				age := time.Since(revoked)
				response, err := r.try(pastLease, func(c harness.Client) (*harness.Response, error) {
					return c.As(old.secret).Try(http.MethodGet, "/v1/tools", nil)
				})
				if err == nil && response.Status != http.StatusUnauthorized && response.Status != http.StatusServiceUnavailable {
					w.journal.keyAccepted(age)
				}
			})
		}
	}
}
