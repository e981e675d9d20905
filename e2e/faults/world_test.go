//go:build linux

package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/internal/postgres/pgtest"
)

const (
	replicaCount = 3
	// patience bounds a wait that only a broken gateway would use up.
	patience = 90 * time.Second
)

// world is everything that a run starts.
type world struct {
	t        *testing.T
	journal  *journal
	upstream *upstream
	// dir is where gateways and commands run, by which their processes are known.
	dir string

	postgres *pgtest.Server
	db       *pgxpool.Pool
	// postgresUp is held to crash Postgres, and shared to start a gateway, which needs it.
	postgresUp sync.RWMutex

	replicas [replicaCount]*replica
	// victims bounds the replicas with a lasting fault, so that one is always left.
	victims chan struct{}

	// key is the one that clients use now.
	key atomic.Pointer[key]
	// editing keeps one fault from undoing another's change to a tool.
	editing sync.Mutex
}

// replica is a place for a gateway, with its own network to Postgres.
type replica struct {
	network *pgtest.Proxy
	gateway atomic.Pointer[harness.Gateway]
	victim  sync.Mutex
	// failedAt is when it last failed a client, in Unix milliseconds.
	failedAt atomic.Int64
}

// try sends nothing once the gateway has ended, since its port may have gone to another program.
func (r *replica) try(timeout time.Duration, send func(harness.Client) (*harness.Response, error)) (*harness.Response, error) {
	g := r.gateway.Load()
	if !g.Process().Running() {
		return nil, os.ErrProcessDone
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return send(g.WithContext(ctx))
}

// balance prefers a replica that has not failed lately, but leaves every replica some traffic.
func (w *world) balance(random *rand.Rand) (r *replica) {
	const draws, shunFor = 4, 500 * time.Millisecond
	for range draws {
		if r = pick(random, w.replicas[:]...); time.Since(time.UnixMilli(r.failedAt.Load())) > shunFor {
			break
		}
	}
	return r
}

type key struct {
	id, secret string
	revoked    atomic.Bool
}

// commandScript has an effect, and leaves behind a child that the gateway must end.
const commandScript = `#!/bin/sh
sleep 600 >/dev/null 2>&1 &
echo "$1" >>effects
sleep "$2"e-3
printf 'effect of %s' "$1"
`

func newWorld(t *testing.T) *world {
	w := &world{t: t, journal: newJournal(), dir: t.TempDir(), postgres: harness.NewPostgres(t), victims: make(chan struct{}, replicaCount-1)}
	w.upstream = newUpstream(t, w.journal)
	url := w.postgres.NewDatabase(t)
	var err error
	if w.db, err = pgxpool.New(context.Background(), url); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.db.Close)
	if err := os.WriteFile(filepath.Join(w.dir, "act"), []byte(commandScript), 0o755); err != nil {
		t.Fatal(err)
	}

	var first *harness.Gateway
	for i := range w.replicas {
		r := &replica{network: pgtest.NewProxy(t, url)}
		if w.replicas[i] = r; i == 0 {
			first = harness.Start(t, harness.Database(r.network.URL), harness.WorkDir(w.dir),
				harness.Flags("--drain", "200ms", "--drain-delay", "100ms", "--allow-command", w.dir))
			r.gateway.Store(first)
		} else {
			r.gateway.Store(first.Replica(harness.Database(r.network.URL)))
		}
	}
	for _, name := range webhookTools() {
		first.Register(w.webhook(name, "first"))
	}
	first.Register(fmt.Sprintf(`{"name":%q,"description":"Acts.",%s,"command":[%q,"{{call}}","{{ms}}"]}`,
		commandTool, parameters, filepath.Join(w.dir, "act")))
	w.key.Store(w.newKey())
	return w
}

const parameters = `"parameters":{"call":{"type":"integer","minimum":0},"ms":{"type":"integer","minimum":0}}`

// webhook is the spec of one of webhookTools. Those named bare have no body, which Go's transport treats differently.
func (w *world) webhook(name, edition string) string {
	method, rest := http.MethodPost, ""
	if prefix, _, _ := strings.Cut(name, "_"); slices.Contains(methodTools(), name) {
		method = strings.ToUpper(prefix)
	}
	if !strings.HasSuffix(name, "_bare") {
		rest = `,"body":{"call":"{{call}}"}`
	}
	return fmt.Sprintf(`{"name":%q,"description":"Acts.",%s,"readOnly":%t,"idempotent":%t,
		"webhook":{"method":%q,"url":"%s/%s/{{call}}/{{ms}}?edition=%s"%s}}`,
		name, parameters, name == readOnlyTool, name == idempotentTool, method, w.upstream.URL, name, edition, rest)
}

// admin repeats a request, on one replica after another, until it gets one of the wanted statuses.
func (w *world) admin(method, path string, body any, wanted ...int) *harness.Response {
	for n, started := 0, time.Now(); ; n++ {
		response, err := w.replicas[n%replicaCount].try(min(2*time.Second+time.Since(started)/2, lastTimeout), func(c harness.Client) (*harness.Response, error) {
			return c.Try(method, path, body)
		})
		if err == nil && response.Status != http.StatusServiceUnavailable {
			return response.Want(wanted...)
		}
		if time.Since(started) > patience {
			w.t.Fatalf("no replica took %s %s: %v %v", method, path, response, err)
		}
		time.Sleep(retryPause)
	}
}

func (w *world) execute(statement string) {
	if _, err := w.db.Exec(context.Background(), statement); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) newKey() *key {
	response := w.admin(http.MethodPost, "/v1/keys", `{"caller":"agent","toolsets":["*"]}`, http.StatusCreated)
	return &key{id: response.Get("id").String(), secret: response.Get("key").String()}
}

// seize picks a replica that no other fault is using.
func (w *world) seize(random *rand.Rand) (r *replica, release func()) {
	w.victims <- struct{}{}
	for i := random.IntN(replicaCount); ; i++ {
		if r := w.replicas[i%replicaCount]; r.victim.TryLock() {
			return r, func() {
				r.victim.Unlock()
				<-w.victims
			}
		}
	}
}

// replace starts a new gateway in the place of one that has ended.
func (w *world) replace(r *replica) {
	w.postgresUp.RLock()
	defer w.postgresUp.RUnlock()
	r.gateway.Store(r.gateway.Load().Replica())
}

// await polls, and reports whether holds came true within limit.
func await(limit time.Duration, holds func() bool) bool {
	for started := time.Now(); !holds(); time.Sleep(retryPause) {
		if time.Since(started) > limit {
			return false
		}
	}
	return true
}
