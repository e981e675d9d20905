package mcpclient

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/otel/trace"

	"github.com/tool-gateway/gateway/internal/process"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/tool"
)

func TestDiscover(t *testing.T) {
	eachTransport(t, func(f *fixture) {
		for _, trust := range []bool{false, true} {
			src := *f.source.Load()
			src.MCP = &spec.MCPServer{URL: src.MCP.URL, Command: src.MCP.Command, TrustHints: trust}
			tools, err := f.pool.Discover(f.ctx(), src)
			if err != nil || len(tools) != 11 {
				f.Fatalf("got %d tools, %v", len(tools), err)
			}
			echo := tools[slices.IndexFunc(tools, func(t spec.Tool) bool { return t.Name == "echo.all" })]
			if string(echo.InputSchema) != echoSchema || *echo.MCP != (spec.MCPTool{Source: "src", Tool: "echo.all"}) || (echo.ReadOnly != nil) != trust {
				f.Errorf("with trust %v: got %+v, %s", trust, echo, echo.InputSchema)
			}
		}
		f.text(f.ctx(), "grow", `{}`)
		<-f.changed
		if tools, err := f.pool.Discover(f.ctx(), *f.source.Load()); len(tools) != 12 {
			f.Errorf("after a change: got %d tools, %v", len(tools), err)
		}
	})
}

func encode(result tool.Result) string {
	content, _ := jsonv2.Marshal(result.Content)
	return fmt.Sprintf("%s %s", result.Outcome, content)
}

func TestResults(t *testing.T) {
	eachTransport(t, func(f *fixture) {
		const values = `{"z":1234567890123456789,"a":["\u0000é",1.50]}`
		for _, c := range []struct{ name, input, want string }{
			{"routed", `{"region":"eu"}`, `success [{"text":"routed"}]`},
			{"echo.all", values, `success [{"json":` + values + `}]`},
			{"refuse", ``, `tool_error [{"text":"the MCP server answered with error -32602: no such order\n{\"id\":7}"}]`},
			{"kinds", `{}`, `tool_error [{"image":{"format":"png","source":{"bytes":"AQ=="}}},{"audio":{"format":"wav","source":{"bytes":"Ag=="}}},` +
				`{"resource":{"uri":"file:///a","name":"a"}},{"resource":{"uri":"file:///b","mimeType":"text/plain","text":"b"}},` +
				`{"resource":{"uri":"file:///c","blob":"Aw=="}}]`},
		} {
			if got := encode(f.invoke(f.ctx(), c.name, c.input)); got != c.want {
				f.Errorf("%s: got %s, want %s", c.name, got, c.want)
			}
		}
		f.expect(tool.ToolError, "nothing", f.invoke(f.ctx(), "nothing", `{}`))

		span := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{15: 1}, SpanID: trace.SpanID{7: 2}})
		if got := f.text(trace.ContextWithSpanContext(f.ctx(), span), "trace", `{}`); got != "00-00000000000000000000000000000001-0000000000000002-00" {
			f.Errorf("traceparent is %q", got)
		}
	})
}

func TestLargeResults(t *testing.T) {
	eachTransport(t, func(f *fixture) {
		if got := f.text(f.ctx(), "big", `{"Size":3000000}`); len(got) != 3_000_000 {
			f.Errorf("got %d bytes", len(got))
		}
		f.expect(tool.ToolError, "larger than the limit", f.invoke(f.ctx(), "big", fmt.Sprintf(`{"Size":%d}`, resultLimit)))
		if got := f.text(f.ctx(), "big", `{"Size":1}`); got != "x" || len(f.changed) > 0 {
			f.Errorf("the next call got %q, after %d reconnections", got, len(f.changed))
		}
	})
}

func TestEachUserHasTheirOwnCredentials(t *testing.T) {
	eachTransport(t, func(f *fixture) {
		for _, generation := range []string{"old", "new"} {
			var calls sync.WaitGroup
			for i := range 12 {
				user := fmt.Sprint("user", i%3)
				calls.Go(func() {
					if got := f.text(f.as(user, generation+user), "token", `{}`); got != generation+user {
						f.Errorf("%s was served with %q", user, got)
					}
				})
			}
			calls.Wait()
		}
		u := f.pool.adopt(*f.source.Load(), nil)
		f.pool.mu.Lock()
		defer f.pool.mu.Unlock()
		if len(u.slots) != 3 {
			f.Errorf("3 users have %d connections", len(u.slots))
		}
	})
}

func TestContextIsNeededToCallButNotToList(t *testing.T) {
	f := setUp(t, "events")
	f.source.Load().Headers["Token"] = "user {{context.user}}"
	if _, err := f.pool.Discover(f.ctx(), *f.source.Load()); err != nil {
		t.Error(err)
	}
	f.expect(tool.Denied, "Gateway-Context", f.invoke(f.ctx(), "token", `{}`))
	f.expect(tool.Success, "user ann", f.invoke(f.as("ann", ""), "token", `{}`))
}

func TestMistakes(t *testing.T) {
	f := setUp(t, stdio)
	for definition, field := range map[string]string{
		`{"mcp":{}}`: "mcp",
		`{"mcp":{"url":"http://127.0.0.1","command":["sh"]}}`:     "mcp",
		`{"mcp":{"url":"ftp://127.0.0.1"}}`:                       "mcp.url",
		`{"mcp":{"url":"http://127.0.0.1/{{secret.a}}"}}`:         "mcp.url",
		`{"mcp":{"url":"http://127.0.0.1"},"sandbox":{}}`:         "mcp.url",
		`{"mcp":{"url":"http://127.0.0.1"},"headers":{"A":"{{"}}`: "headers.A",
		`{"mcp":{"command":["no-such-program"]}}`:                 "mcp.command.0",
		`{"mcp":{"command":["sh","{{secret.a}}"]}}`:               "mcp.command.1",
		`{"mcp":{"command":["sh"]},"env":{"A":"{{parameter}}"}}`:  "env.A",
	} {
		var src spec.Source
		if err := jsonv2.Unmarshal([]byte(definition), &src); err != nil {
			t.Fatal(err)
		}
		_, err := f.pool.Discover(f.ctx(), src)
		if mistake, ok := errors.AsType[*spec.FieldError](err); !ok || mistake.Field != field {
			t.Errorf("%s: got %v, want a mistake in %s", definition, err, field)
		}
	}
	if err := Allowed(*f.source.Load(), process.Allowlist{}); !errors.Is(err, spec.ErrCommandNotAllowed) {
		t.Errorf("a command gave %v", err)
	}
	if err := Allowed(spec.Source{MCP: &spec.MCPServer{URL: "http://127.0.0.1"}}, process.Allowlist{}); err != nil {
		t.Errorf("a URL gave %v", err)
	}
}

func TestUnusualResults(t *testing.T) {
	for raw, want := range map[string]string{
		`{"content":[{"type":"text","text":"{ \"b\": 1,\n\"a\": \"\\u00e9\" }"}],"structuredContent":{"a":"é","b":1}}`: `success [{"json":{"a":"é","b":1}}]`,
		`{"content":[{"type":"text","text":"9007199254740992"}],"structuredContent":9007199254740993}`:                 `success [{"text":"9007199254740992"},{"json":9007199254740993}]`,
		`{"content":[{"type":"text","text":"cut \ud83d"}],"structuredContent":["\ud83d"]}`:                             "success [{\"text\":\"cut \uFFFD\"},{\"json\":[\"\uFFFD\"]}]",
		`{"content":[{"type":"video","url":"u"}],"structuredContent":null}`:                                            `success [{"json":{"type":"video","url":"u"}}]`,
		`{"resultType":"input_required"}`: `tool_error `,
		`{"content":7}`:                   `tool_error `,
	} {
		if got := encode(decodeResult([]byte(raw))); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", raw, got, want)
		}
	}
}

func TestOverlongLineNamesItsCall(t *testing.T) {
	result := `"result":{"id":9,"text":"` + strings.Repeat("x", 20_000) + `"}`
	for _, reply := range []string{`{"jsonrpc":"2.0","id":12,` + result + `}`, `{` + result + `,"jsonrpc":"2.0","id":12}`} {
		ctx, abort := context.WithCancelCause(t.Context())
		conn := &stdioConn{
			lines:   bufio.NewReader(strings.NewReader(reply + "\r\n" + `{"jsonrpc":"2.0","id":13,"result":{}}`)),
			maxLine: 1000, pending: map[string]*exchange{"12": {abort: abort}},
		}
		if _, err := conn.Read(ctx); err != nil || !errors.Is(context.Cause(ctx), errTooLarge) {
			t.Errorf("the next line gave %v, and the call %v", err, context.Cause(ctx))
		}
	}
}

// FuzzEventStream checks that whatever a server streams ends as a result that can be stored.
func FuzzEventStream(f *testing.F) {
	f.Add([]byte(": hello\r\n\r\nid: 1\r\ndata: {\"id\":1,\r\ndata: \"result\":{\"structuredContent\":[1]}}\r\n\r\n"))
	f.Add([]byte(`data:{"id":1,"result":{"content":[{"type":"x","a":1,"a":"\ud83d"}]}}`))
	f.Fuzz(func(t *testing.T, stream []byte) {
		x := &exchange{method: methodCall, limit: 1000, abort: func(error) {}}
		passed, _ := io.ReadAll(&eventStream{lines: bufio.NewReader(bytes.NewReader(stream)), exchange: x})
		if len(passed) > 0 && !bytes.HasSuffix(passed, []byte("\n\n")) {
			t.Errorf("half an event was passed on: %q", passed)
		}
		if x.reply == nil {
			return
		}
		for _, block := range decodeResult(x.reply.Result).Content {
			if block.JSON != nil && !jsontext.Value(block.JSON).IsValid() {
				t.Errorf("invalid JSON: %s", block.JSON)
			}
		}
	})
}
