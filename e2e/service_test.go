package e2e_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
)

// service stands behind webhook tools, and keeps what it receives. It answers with the request's
// body, unless the query says otherwise:
//
//	hold=NAME            wait for release(NAME) first
//	status=, type=, say= the status, content type and body
type service struct {
	URL string

	t        testing.TB
	mu       sync.Mutex
	received []delivery
	gates    map[string]chan struct{}
}

type delivery struct {
	Method, URI, Body string
	Header            http.Header
}

func newService(t testing.TB) *service {
	s := &service{t: t, gates: map[string]chan struct{}{}}
	s.URL = serveHTTP(t, s)
	return s
}

func serveHTTP(t testing.TB, handler http.Handler) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	s.received = append(s.received, delivery{r.Method, r.RequestURI, string(body), r.Header})
	s.mu.Unlock()
	query := r.URL.Query()
	if name := query.Get("hold"); name != "" {
		select {
		case <-s.gate(name):
		case <-r.Context().Done():
			return
		}
	}
	if query.Has("say") {
		body = []byte(query.Get("say"))
	}
	status, _ := strconv.Atoi(query.Get("status"))
	w.Header().Set("Content-Type", cmp.Or(query.Get("type"), "application/json"))
	w.WriteHeader(cmp.Or(status, http.StatusOK))
	_, _ = w.Write(body)
}

func (s *service) gate(name string) chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gates[name] == nil {
		s.gates[name] = make(chan struct{})
	}
	return s.gates[name]
}

func (s *service) release(name string) { close(s.gate(name)) }

func (s *service) deliveries() []delivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.received)
}

func (s *service) count() int { return len(s.deliveries()) }

func (s *service) last() delivery {
	s.t.Helper()
	all := s.deliveries()
	if len(all) == 0 {
		s.t.Fatal("the service has received nothing")
	}
	return all[len(all)-1]
}

func (s *service) await(n int) {
	s.t.Helper()
	harness.Eventually(s.t, fmt.Sprintf("request %d at the service", n), func() bool { return s.count() >= n })
}

// tool defines a tool that posts its arguments here. keys are more members of its JSON, if any.
func (s *service) tool(name, keys string) string {
	if keys != "" {
		keys = "," + keys
	}
	return fmt.Sprintf(`{"name":%q,"description":"A test tool.","webhook":{"url":"%s/%[1]s"}%[3]s}`, name, s.URL, keys)
}

// puppet defines a tool whose arguments hold, status, type and say steer the service.
func (s *service) puppet(name, keys string) string {
	return s.puppetAt(name, name, keys)
}

func (s *service) puppetAt(name, path, keys string) string {
	if keys != "" {
		keys = "," + keys
	}
	return fmt.Sprintf(`{"name":%q,"description":"A test tool.",
		"inputSchema":{"type":"object","properties":{"hold":{"type":"string"},"status":{"type":"integer"},"type":{"type":"string"},"say":{"type":"string"}}},
		"webhook":{"url":"%s/%s","query":{"hold":"{{hold}}","status":"{{status}}","type":"{{type}}","say":"{{say}}"}}%s}`, name, s.URL, path, keys)
}

func say(body string) string { return `{"say":` + quote(body) + `}` }

// later runs work in the background. The function that it returns waits for the value.
func later[T any](t testing.TB, work func() T) func() T {
	var value T
	var done sync.WaitGroup
	finished := false
	done.Go(func() { value, finished = work(), true })
	return func() T {
		if done.Wait(); !finished {
			t.FailNow()
		}
		return value
	}
}
