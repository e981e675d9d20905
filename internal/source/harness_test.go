package source

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tool-gateway/gateway/internal/exec/builtin"
	"github.com/tool-gateway/gateway/internal/exec/mcpclient"
	"github.com/tool-gateway/gateway/internal/exec/webhook"
	"github.com/tool-gateway/gateway/internal/postgres/pgtest"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/tool"
)

const patience = 30 * time.Second

var postgres *pgtest.Server

func TestMain(m *testing.M) {
	var err error
	if postgres, err = pgtest.Start(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	if err := postgres.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(code)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func newBuilder(t testing.TB) *registry.Builder {
	webhooks := webhook.NewClient(webhook.Config{})
	t.Cleanup(webhooks.Close)
	return &registry.Builder{Builtins: map[string]tool.Tool{"echo": builtin.Echo(), "calc": builtin.Calc()}, Webhook: webhooks.Tool}
}

// gateway is one replica's manager, with the real parts beneath it.
type gateway struct {
	*Manager
	t        testing.TB
	registry *registry.Registry
	failed   chan bool
}

func newGateway(t testing.TB, database string, files ...string) *gateway {
	db, err := store.Open(t.Context(), database)
	must(t, err)
	t.Cleanup(db.Close)
	builder := newBuilder(t)
	g := &gateway{t: t, failed: make(chan bool, 1000)}
	pool := mcpclient.NewPool(mcpclient.Config{
		MaxResultBytes: 1 << 20,
		Changed:        func(name string) { g.Changed(name) },
		Source: func(name string) (spec.Source, bool) {
			if item := g.registry.Latest().Sources[name]; item != nil {
				return item.Value.Source, true
			}
			return spec.Source{}, false
		},
	})
	t.Cleanup(pool.Close)
	builder.MCP = pool.Tool
	g.registry, err = registry.Open(t.Context(), db, builder, slog.New(slog.DiscardHandler))
	must(t, err)
	g.Manager = NewManager(Config{
		Registry: g.registry, Builder: builder, MCP: pool, HTTP: &http.Client{}, Files: files,
		Builtin:      map[string][]string{"basics": {"echo", "calc"}},
		ReloadFailed: func(failed bool) { g.failed <- failed },
		WithSecrets: func(ctx context.Context) (context.Context, func(string) string) {
			return ctx, strings.NewReplacer("hunter2", "[secret]").Replace
		},
	})
	g.pace = pace{refresh: time.Hour, rest: time.Millisecond, poll: 10 * time.Millisecond, shrunk: 20 * time.Millisecond, retry: 20 * time.Millisecond}
	g.background(g.registry.Run)
	return g
}

func (g *gateway) background(run func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { run(g.t.Context()) })
	g.t.Cleanup(running.Wait)
}

func (g *gateway) tools() string {
	return strings.Join(slices.Sorted(maps.Keys(g.registry.Latest().Tools)), " ")
}

func (g *gateway) wantTools(want string) {
	g.t.Helper()
	if got := g.tools(); got != want {
		g.t.Fatalf("the tools are %q, want %q", got, want)
	}
}

func (g *gateway) awaitTools(want string) {
	g.t.Helper()
	for snapshot := g.registry.Latest(); g.tools() != want; snapshot = g.registry.Latest() {
		select {
		case <-snapshot.Superseded():
		case <-time.After(patience):
			g.wantTools(want)
		}
	}
}

func (g *gateway) awaitReload(failed bool) {
	g.t.Helper()
	for deadline := time.After(patience); ; {
		select {
		case got := <-g.failed:
			if got == failed {
				return
			}
		case <-deadline:
			g.t.Fatalf("no reload with failed=%v", failed)
		}
	}
}

func (g *gateway) put(src spec.Source) (warnings string) {
	g.t.Helper()
	snapshot, err := g.Put(g.t.Context(), "admin", src)
	must(g.t, err)
	return strings.Join(snapshot.Sources[src.Name].Value.Warnings, "\n")
}

func (g *gateway) refresh(name string) (warnings string) {
	g.t.Helper()
	snapshot, err := g.Refresh(g.t.Context(), "admin", name)
	must(g.t, err)
	return strings.Join(snapshot.Sources[name].Value.Warnings, "\n")
}

func (g *gateway) register(t spec.Tool) {
	g.t.Helper()
	_, err := g.registry.Edit(g.t.Context(), "admin", func(d *registry.Draft) error { return d.PutTool(registry.OriginAPI, t) })
	must(g.t, err)
}

func (g *gateway) wantAnswer(name, want string) {
	g.t.Helper()
	ready, err := g.registry.Latest().Tools[name].Ready()
	must(g.t, err)
	got, err := spec.Encode(ready.Tool.Invoke(g.t.Context(), tool.Use{Name: name, Input: json.RawMessage(`{}`)}))
	if err != nil || !strings.Contains(string(got), `"`+want+`"`) {
		g.t.Fatalf("%s answered %s, %v; want %s", name, got, err, want)
	}
}

// server is an MCP server whose tools answer with its name and theirs.
type server struct {
	*mcp.Server
	name, url string
	// listing runs before each listing, and can fail it.
	listing atomic.Pointer[func() error]
}

func newServer(t testing.TB, name string, tools ...string) *server {
	s := &server{Server: mcp.NewServer(&mcp.Implementation{Name: name}, nil), name: name}
	s.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if before := s.listing.Load(); before != nil && method == "tools/list" {
				if err := (*before)(); err != nil {
					return nil, err
				}
			}
			return next(ctx, method, req)
		}
	})
	for _, name := range tools {
		s.add(name, `{"type":"object"}`)
	}
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.Server }, nil))
	t.Cleanup(func() { listener.CloseClientConnections(); listener.Close() })
	s.url = listener.URL
	return s
}

func (s *server) add(name, schema string) {
	s.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(schema)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: s.name + " " + name}}}, nil
	})
}

func (s *server) source() spec.Source {
	return spec.Source{Name: s.name, MCP: &spec.MCPServer{URL: s.url}}
}

func (s *server) failWith(err error) { s.listing.Store(new(func() error { return err })) }
