// Package security_test checks, through the built gateway, what makes it safe to hand to a model.
package security_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == serveMCPArgument {
		serveMCP()
		return
	}
	harness.Main(m)
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %.600v\nwant %.600v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func omits(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("%s holds %q: …%.400s", what, part, text[max(0, at-200):])
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run starts a parallel subtest with the admin's client of a shared gateway.
func run(t *testing.T, g *harness.Gateway, name string, test func(t *testing.T, admin harness.Client)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t, g.For(t))
	})
}

// service is an upstream that remembers the bodies it was sent.
type service struct {
	URL string

	mu     sync.Mutex
	bodies []string
}

// serve answers each request with the JSON or text that answer returns.
func serve(t testing.TB, answer func(w http.ResponseWriter, r *http.Request, body string) string) *service {
	s := &service{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.bodies = append(s.bodies, string(body))
		s.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, answer(w, r, string(body)))
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

func mirror(_ http.ResponseWriter, _ *http.Request, body string) string { return body }

func (s *service) received() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.bodies)
}

func (s *service) want(t testing.TB, bodies ...string) {
	t.Helper()
	if got := s.received(); !slices.Equal(got, bodies) {
		t.Errorf("the service received %q, want %q", got, bodies)
	}
}

func (s *service) await(t testing.TB, requests int) []string {
	t.Helper()
	harness.Eventually(t, "requests to the service", func() bool { return len(s.received()) >= requests })
	return s.received()
}

const anyInput = `"inputSchema":{"type":"object"}`

// webhook is the spec of a tool that posts its input to url. Each of keys is a further member.
func webhook(name, url string, keys ...string) string {
	return fmt.Sprintf(`{"name":%q,"description":"A tool for tests.","webhook":{"url":%q}%s}`, name, url, strings.Join(append([]string{""}, keys...), ","))
}

// addHook has answer judge the calls of the tools that matcher names, and returns the service that gets the events.
func addHook(t testing.TB, admin harness.Client, name, when, matcher string, answer func(event string) string) *service {
	t.Helper()
	s := serve(t, func(_ http.ResponseWriter, _ *http.Request, event string) string { return answer(event) })
	admin.Register(webhook(name, s.URL, `"readOnly":true`))
	admin.MustPut("/v1/hooks/"+name, map[string]string{"when": when, "matcher": matcher, "tool": name})
	return s
}

func always(verdict string) func(string) string { return func(string) string { return verdict } }

func keyFor(admin harness.Client, caller, role string) harness.Client {
	holder, _ := admin.NewKey(map[string]string{"caller": caller, "role": role})
	return holder
}

func putSecret(admin harness.Client, name, value string) {
	admin.MustPut("/v1/secrets/"+name, map[string]string{"value": value})
}

func async(c harness.Client) harness.Client { return c.With("Prefer", "respond-async") }

// submit makes a call that has to wait, and returns its record's path.
func submit(c harness.Client, name, input string) string {
	return async(c).Post("/v1/invoke", c.Use(harness.NewID(), name, input)).Want(http.StatusAccepted).Header.Get("Location")
}

func finished(c harness.Client, path string) harness.Call { return c.Get(path + "?wait=50").Call() }

const turns = "/v1/turns?format=anthropic"

// turn is a model's message with a call for each name and input.
func turn(namesAndInputs ...string) string {
	var blocks []string
	for pair := range slices.Chunk(namesAndInputs, 2) {
		blocks = append(blocks, fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, harness.NewID(), pair[0], pair[1]))
	}
	return `{"role":"assistant","content":[` + strings.Join(blocks, ",") + `]}`
}

func outcomes(turn *harness.Response) string {
	return strings.Join(turn.Strings("calls.#.outcome"), " ")
}

func rpc(c harness.Client, path, method, params string) *harness.Response {
	return c.With("Accept", "application/json, text/event-stream").Post(path, fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params))
}

// dump is all that a backup of the gateway's database holds, with bytea written as text.
func dump(t testing.TB, g *harness.Gateway) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), filepath.Join(harness.Postgres(t).BinDir(), "pg_dump"), "--data-only", g.DatabaseURL())
	cmd.Env = append(os.Environ(), "PGOPTIONS=-c bytea_output=escape")
	output, err := cmd.Output()
	must(t, err)
	if !strings.Contains(string(output), `"builtin":"calc"`) {
		t.Fatalf("stored values cannot be read in this dump: %.2000s", output)
	}
	return string(output)
}
