// Package mcp drives the gateway's MCP endpoint and stdio bridge with the official clients and conformance suite.
package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tool-gateway/gateway/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	oldest = "2024-11-05"
	older  = "2025-11-25"
	newest = "2026-07-28"

	bigNumber = "1234567890123456789"
	pixel     = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
	silence   = "UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAAB9AAACABAAZGF0YQIAAAAAAA=="
)

// service is what the tests' webhook tools call.
type service struct {
	*httptest.Server
	// effects counts the calls of /act and /hold. Those of /hold end after release.
	effects atomic.Int64
	release func()
}

func startService(t *testing.T) *service {
	released := make(chan struct{})
	s := &service{release: sync.OnceFunc(func() { close(released) })}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/echo":
			_, _ = w.Write(body)
		case "/act":
			_, _ = fmt.Fprintf(w, `{"effect":%d}`, s.effects.Add(1))
		case "/hold":
			effect := s.effects.Add(1)
			select {
			case <-released:
			case <-r.Context().Done():
			}
			_, _ = fmt.Fprintf(w, `{"effect":%d}`, effect)
		case "/large":
			_, _ = io.WriteString(w, largeResult())
		}
	}))
	t.Cleanup(s.Close)
	t.Cleanup(s.release)
	return s
}

// largeResult is 3 MB on one line.
func largeResult() string { return `{"text":"` + strings.Repeat("日本語", 333_334) + `"}` }

// add registers a tool that takes any object. settings are further members of its spec.
func (s *service) add(g *harness.Gateway, name, path string, settings ...string) {
	g.Register(fmt.Sprintf(`{"name":%q,"description":"For a test.","inputSchema":{"type":"object"},"webhook":{"url":%q}%s}`,
		name, s.URL+path, strings.Join(append([]string{""}, settings...), ",")))
}

// addFixed registers a tool that always gives one result.
func addFixed(t *testing.T, g *harness.Gateway, name, status, content string, settings ...string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"status":%q,"content":[%s]}`, status, content)
	}))
	t.Cleanup(server.Close)
	(&service{Server: server}).add(g, name, "/", append(settings, `"protocol":"toolUse"`)...)
}

// route is one way for a client to reach the gateway.
type route struct {
	revision string
	stdio    bool
}

// eachRoute runs a test on a gateway of its own for each generation of the protocol, over HTTP and through the bridge.
func eachRoute(t *testing.T, test func(*testing.T, *harness.Gateway, route)) {
	t.Parallel()
	for name, r := range map[string]route{
		"older": {older, false}, "newest": {newest, false}, "older-stdio": {older, true}, "newest-stdio": {newest, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, harness.Start(t), r)
		})
	}
}

// client is a session of the Go SDK, with the notifications that it got.
type client struct {
	*sdk.ClientSession
	t        *testing.T
	changes  chan struct{}
	progress chan *sdk.ProgressNotificationParams
}

func (r route) connect(t *testing.T, as harness.Client, toolset string) *client {
	t.Helper()
	c := &client{t: t, changes: make(chan struct{}, 100), progress: make(chan *sdk.ProgressNotificationParams, 100)}
	var transport sdk.Transport = &sdk.StreamableClientTransport{Endpoint: strings.TrimSuffix(as.URL+"/mcp/"+toolset, "/"), HTTPClient: as.HTTP()}
	if r.stdio {
		transport = &sdk.CommandTransport{
			Command: harness.Command(harness.Binary(t), []string{"mcp", "--toolset=" + toolset}, "GATEWAY_URL="+as.URL, "GATEWAY_KEY="+as.Key),
		}
	}
	var err error
	c.ClientSession, err = sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, &sdk.ClientOptions{
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { c.changes <- struct{}{} },
		ProgressNotificationHandler: func(_ context.Context, n *sdk.ProgressNotificationClientRequest) { c.progress <- n.Params },
	}).Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: r.revision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	if agreed := c.InitializeResult().ProtocolVersion; agreed != r.revision {
		t.Fatalf("agreed on %s, want %s", agreed, r.revision)
	}
	return c
}

func (c *client) call(name, arguments string) *sdk.CallToolResult {
	c.t.Helper()
	return c.send(&sdk.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
}

func (c *client) send(params *sdk.CallToolParams) *sdk.CallToolResult {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), params)
	if err != nil {
		c.t.Fatalf("call %s: %v", params.Name, err)
	}
	return result
}

func (c *client) names() (names []string) {
	c.t.Helper()
	listing, err := c.ListTools(c.t.Context(), nil)
	if err != nil {
		c.t.Fatal(err)
	}
	for _, listed := range listing.Tools {
		names = append(names, listed.Name)
	}
	return names
}

func textOf(result *sdk.CallToolResult) (text string) {
	for _, content := range result.Content {
		if block, ok := content.(*sdk.TextContent); ok {
			text += block.Text
		}
	}
	return text
}

func encoded(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func receive[T any](t *testing.T, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		t.Fatalf("gave up waiting for %s", what)
	}
	return value
}

// raw sends JSON-RPC without a client library.
func raw(as harness.Client) harness.Client {
	return as.With("Content-Type", "application/json").With("Accept", "application/json, text/event-stream")
}

func callMessage(name, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, name, arguments)
}

const listMessage = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
