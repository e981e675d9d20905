package replicas

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/internal/postgres/pgtest"
	"github.com/tool-gateway/gateway/tool"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for leases, so far more can run at once than there are cores.
	_ = flag.Set("test.parallel", "10")
	harness.Main(m)
}

// pair is two replicas with an upstream. Its tools are act, which has side effects, upsert, which
// is idempotent, and lookup, which is readOnly. Each takes {"job":NAME}.
type pair struct {
	*upstream
	t    *testing.T
	a, b *harness.Gateway
	// network lies between a and the database.
	network *pgtest.Proxy
}

func newPair(t *testing.T, options ...harness.Option) *pair {
	t.Helper()
	return newPairOn(t, harness.Postgres(t).NewDatabase(t), options...)
}

func newPairOn(t *testing.T, databaseURL string, options ...harness.Option) *pair {
	t.Helper()
	p := &pair{t: t, upstream: newUpstream(t), network: pgtest.NewProxy(t, databaseURL)}
	p.b = harness.Start(t, append([]harness.Option{harness.Database(databaseURL), harness.Flags("--drain-delay", "0s")}, options...)...)
	p.b.Register(p.spec("act", ""))
	p.b.Register(p.spec("upsert", `"idempotent":true,`))
	p.b.Register(p.spec("lookup", `"readOnly":true,`))
	p.a = p.b.Replica(harness.Database(p.network.URL))
	return p
}

func job(name string) string { return fmt.Sprintf(`{"job":%q}`, name) }

// upstream answers "JOB done N" to the Nth request for a job.
type upstream struct {
	*httptest.Server
	t *testing.T

	mu sync.Mutex
	// keys are the Idempotency-Key headers of each job's requests.
	keys  map[string][]string
	gates map[string]chan struct{}
}

func newUpstream(t *testing.T) *upstream {
	u := &upstream{t: t, keys: map[string][]string{}, gates: map[string]chan struct{}{}}
	u.Server = httptest.NewServer(http.HandlerFunc(u.serve))
	t.Cleanup(u.Close)
	return u
}

func (u *upstream) serve(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	name := r.URL.Query().Get("job")
	u.mu.Lock()
	u.keys[name] = append(u.keys[name], r.Header.Get("Idempotency-Key"))
	n, gate := len(u.keys[name]), u.gates[name]
	u.mu.Unlock()
	if n == 1 && gate != nil {
		select {
		case <-gate:
		case <-r.Context().Done():
		}
	}
	w.Header().Set("Content-Type", "text/plain")
	_, _ = fmt.Fprintf(w, "%s done %d", name, n)
}

// spec describes a tool that calls the upstream. Each of settings ends with a comma.
func (u *upstream) spec(name, settings string) string { return webhookSpec(name, settings, u.URL) }

func webhookSpec(name, settings, url string) string {
	return fmt.Sprintf(`{"name":%q,"description":"Does a job.",%s
		"parameters":{"job":{"type":"string"},"note":{"type":"string","required":false}},
		"webhook":{"url":%q,"query":{"job":"{{job}}"}}}`, name, settings, url)
}

// deadURL refuses connections. Its port is bound, so that no other server can take it, but nothing listens.
func deadURL(t *testing.T) string {
	t.Helper()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	syscall.CloseOnExec(socket)
	t.Cleanup(func() { _ = syscall.Close(socket) })
	if err := syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		t.Fatal(err)
	}
	address, err := syscall.Getsockname(socket)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint("http://127.0.0.1:", address.(*syscall.SockaddrInet4).Port)
}

// hold keeps back the answer to a job's first request.
func (u *upstream) hold(name string) (release func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	gate := make(chan struct{})
	u.gates[name] = gate
	return func() { close(gate) }
}

func (u *upstream) requests(name string) []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.keys[name]
}

func (u *upstream) awaitEffect(name string) {
	u.t.Helper()
	harness.Eventually(u.t, "an effect of "+name, func() bool { return len(u.requests(name)) > 0 })
}

func (u *upstream) wantEffects(name string, want int) {
	u.t.Helper()
	if got := len(u.requests(name)); got != want {
		u.t.Errorf("%s had %d effects, want %d", name, got, want)
	}
}

// pending is a request to /v1/invoke that is under way.
type pending struct {
	t        *testing.T
	cancel   context.CancelFunc
	done     chan struct{}
	response *harness.Response
	err      error
}

func begin(t *testing.T, client harness.Client, id, name, input string) *pending {
	ctx, cancel := context.WithCancel(context.Background())
	p := &pending{t: t, cancel: cancel, done: make(chan struct{})}
	t.Cleanup(p.hangUp)
	go func() {
		defer close(p.done)
		p.response, p.err = client.WithContext(ctx).Try(http.MethodPost, "/v1/invoke", client.Use(id, name, input))
	}()
	return p
}

func (p *pending) hangUp() {
	p.cancel()
	<-p.done
}

func (p *pending) wait() *harness.Response {
	p.t.Helper()
	if <-p.done; p.err != nil {
		p.t.Fatal(p.err)
	}
	return p.response
}

// awaitInFlight waits until a replica has admitted exactly n calls that it has yet to answer.
func awaitInFlight(t *testing.T, g *harness.Gateway, n float64) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint(n, " calls in flight"), func() bool { return g.Metric("gateway_tool_calls_in_flight") == n })
}

func awaitReadiness(t *testing.T, g *harness.Gateway, status int) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint("/readyz to answer ", status), func() bool { return g.Get("/readyz").Status == status })
}

// change stores a tool, and waits until both replicas have that version.
func (p *pair) change(spec string) {
	p.t.Helper()
	stored := p.b.Register(spec)
	name, version := stored.Get("name").String(), stored.Get("version").Int()
	harness.Eventually(p.t, "the change to spread", func() bool { return p.a.Get("/v1/tools/"+name).Get("version").Int() == version })
}

func wantFresh(t *testing.T, got harness.Result, text string) harness.Result {
	t.Helper()
	if got.Want(tool.Success); got.Replayed || got.Text() != text {
		t.Fatalf("want %q, not replayed; got replayed=%t and %v", text, got.Replayed, got.Response)
	}
	return got
}

func wantReplay(t *testing.T, got, first harness.Result) {
	t.Helper()
	if !got.Replayed || got.CallID != first.CallID || got.Outcome != first.Outcome || got.Text() != first.Text() {
		t.Fatalf("want a replay of call %s, %v; got call %s, replayed=%t, %v", first.CallID, first.Response, got.CallID, got.Replayed, got.Response)
	}
}

// within fails the test if wait takes longer than a time that the gateway promises.
func within(t *testing.T, promised time.Duration, wait func()) {
	t.Helper()
	started := time.Now()
	if wait(); time.Since(started) > promised {
		t.Errorf("it took %v, and the promise is %v", time.Since(started), promised)
	}
}
