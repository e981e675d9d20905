package mcpclient

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tool-gateway/gateway/internal/process"
	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
	"github.com/tool-gateway/gateway/tool"
)

const (
	serveArgument = "serve-mcp"
	resultLimit   = 4 << 20
	echoSchema    = `{"type":"object","x-order":1,"properties":{"z":{"maximum":1234567890123456789},"a":{}}}`
)

func TestMain(m *testing.M) {
	process.Init()
	if len(os.Args) == 3 && os.Args[1] == serveArgument {
		fmt.Println("a banner that is not JSON")
		_ = newServer(os.Args[2], func() { os.Exit(1) }).Run(context.Background(), &mcp.StdioTransport{})
		return
	}
	os.Exit(m.Run())
}

// newServer returns a real server. Its "die" tool adds a line to the file at effects.
func newServer(effects string, die func()) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{PageSize: 3})
	type handler func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult
	add := func(def mcp.Tool, handle handler) {
		if def.InputSchema == nil {
			def.InputSchema = json.RawMessage(`{"type":"object"}`)
		}
		server.AddTool(&def, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if result := handle(ctx, req); result != nil {
				return result, nil
			}
			return nil, &jsonrpc.Error{Code: -32602, Message: "no such order", Data: []byte(`{"id":7}`)}
		})
	}
	text := func(text string) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
	}
	act := func() {
		file, _ := os.OpenFile(effects, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		fmt.Fprintln(file, "acted")
		file.Close()
	}
	add(mcp.Tool{Name: "echo.all", InputSchema: json.RawMessage(echoSchema), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(_ context.Context, req *mcp.CallToolRequest) *mcp.CallToolResult {
			result := text(string(req.Params.Arguments))
			result.StructuredContent = req.Params.Arguments
			return result
		})
	add(mcp.Tool{Name: "routed", InputSchema: json.RawMessage(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)},
		func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult { return text("routed") })
	add(mcp.Tool{Name: "big"}, func(_ context.Context, req *mcp.CallToolRequest) *mcp.CallToolResult {
		var input struct{ Size int }
		_ = json.Unmarshal(req.Params.Arguments, &input)
		return text(strings.Repeat("x", input.Size))
	})
	add(mcp.Tool{Name: "kinds"}, func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult {
		return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{
			&mcp.TextContent{},
			&mcp.ImageContent{MIMEType: "image/png", Data: []byte{1}},
			&mcp.AudioContent{MIMEType: "audio/wav", Data: []byte{2}},
			&mcp.ResourceLink{URI: "file:///a", Name: "a"},
			&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "file:///b", MIMEType: "text/plain", Text: "b"}},
			&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "file:///c", Blob: []byte{3}}},
		}}
	})
	add(mcp.Tool{Name: "refuse"}, func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult { return nil })
	add(mcp.Tool{Name: "token"}, func(_ context.Context, req *mcp.CallToolRequest) *mcp.CallToolResult {
		if req.Extra != nil && req.Extra.Header != nil {
			return text(req.Extra.Header.Get("Token"))
		}
		return text(os.Getenv("Token"))
	})
	add(mcp.Tool{Name: "pid"}, func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult { return text(fmt.Sprint(os.Getpid())) })
	add(mcp.Tool{Name: "trace"}, func(_ context.Context, req *mcp.CallToolRequest) *mcp.CallToolResult {
		return text(fmt.Sprint(req.Params.Meta["traceparent"]))
	})
	add(mcp.Tool{Name: "grow"}, func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult {
		add(mcp.Tool{Name: "grown"}, nil)
		return text("grew")
	})
	add(mcp.Tool{Name: "die"}, func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult {
		act()
		die()
		return text("too late")
	})
	// It returns once the named pipe that it is given has been opened and closed.
	add(mcp.Tool{Name: "wait"}, func(_ context.Context, req *mcp.CallToolRequest) *mcp.CallToolResult {
		var input struct{ Pipe string }
		_ = json.Unmarshal(req.Params.Arguments, &input)
		_, _ = os.ReadFile(input.Pipe)
		return text("waited")
	})
	return server
}

type fixture struct {
	*testing.T
	pool    *Pool
	source  atomic.Pointer[spec.Source]
	changed chan string
	effects string
	// restart makes an HTTP server forget its sessions.
	restart func()
}

const stdio = "stdio"

func eachTransport(t *testing.T, test func(f *fixture)) {
	for _, kind := range []string{stdio, "events", "json", "stateless"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(setUp(t, kind))
		})
	}
}

func setUp(t *testing.T, kind string) *fixture {
	f := &fixture{T: t, changed: make(chan string, 100), effects: t.TempDir() + "/effects"}
	src := spec.Source{Name: "src", MCP: &spec.MCPServer{}}
	if kind == stdio {
		self, _ := os.Executable()
		src.MCP.Command = []string{self, serveArgument, f.effects}
		src.Env = map[string]string{"Token": "{{secret.token}}", "GORACE": "atexit_sleep_ms=0"}
	} else {
		src.MCP.URL = f.serveHTTP(&mcp.StreamableHTTPOptions{JSONResponse: kind == "json", Stateless: kind == "stateless"})
		src.Headers = map[string]string{"Token": "{{secret.token}}"}
	}
	f.source.Store(&src)
	launcher, err := process.NewLauncher(process.Config{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(launcher.Close)
	f.pool = NewPool(Config{
		Launcher: launcher, MaxResultBytes: resultLimit,
		Source:  func(name string) (spec.Source, bool) { return *f.source.Load(), name == "src" },
		Changed: func(name string) { f.changed <- name },
	})
	t.Cleanup(f.pool.Close)
	return f
}

func (f *fixture) serveHTTP(options *mcp.StreamableHTTPOptions) string {
	var handler atomic.Pointer[mcp.StreamableHTTPHandler]
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.Load().ServeHTTP(w, r) }))
	f.Cleanup(web.Close)
	f.restart = func() {
		server := newServer(f.effects, func() {
			f.restart()
			web.CloseClientConnections()
		})
		handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options))
	}
	f.restart()
	return web.URL
}

type token string

func (s token) Secret(string) (string, error) { return string(s), nil }
func (token) Conceal(string)                  {}

// as is the context of an end user whose secret has the given value.
func (f *fixture) as(user, secret string) context.Context {
	call := tool.Call{Context: map[string]json.RawMessage{"user": rawjson.String(user)}}
	return template.WithSecrets(tool.WithCall(f.Context(), call), token(secret))
}

func (f *fixture) ctx() context.Context { return template.WithSecrets(f.Context(), token("shared")) }

func (f *fixture) invoke(ctx context.Context, name, input string) tool.Result {
	remote, err := f.pool.Tool(spec.Tool{MCP: &spec.MCPTool{Source: "src", Tool: name}}, tool.Spec{})
	if err != nil {
		f.Error(err)
	}
	return remote.Invoke(ctx, tool.Use{Input: []byte(input)})
}

// text calls a tool that must succeed with one text.
func (f *fixture) text(ctx context.Context, name, input string) string {
	f.Helper()
	result := f.invoke(ctx, name, input)
	if result.Failed() || len(result.Content) != 1 {
		f.Errorf("%s: got %.300v", name, result)
		return ""
	}
	return result.Content[0].Text
}

func (f *fixture) expect(outcome tool.Outcome, fragment string, result tool.Result) {
	f.Helper()
	if result.Outcome != outcome || !strings.Contains(result.Content[0].Text, fragment) {
		f.Errorf("got %.300v, want %s with %q", result, outcome, fragment)
	}
}
