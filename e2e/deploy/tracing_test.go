package deploy_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

const (
	callersSpan = "00-0123456789abcdef0123456789abcdef-fedcba9876543210-01"
	callID      = "gateway.call.id"
)

// addMirrors registers tools that answer with the trace context they were sent, between < and >.
func addMirrors(t *testing.T, g *harness.Gateway) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprintf(w, "<%s%s>", r.Header.Get("Traceparent"), r.Header.Get("Tracestate"))
	})
	for name, keys := range map[string]string{"write": "", "read": `,"readOnly":true`, "guarded": `,"approval":true`} {
		g.Register(fmt.Sprintf(`{"name":%q,"description":"A mirror.","parameters":{},"webhook":{"url":%q}%s}`, name, url, keys))
	}

	server := mcp.NewServer(&mcp.Implementation{Name: "mirror"}, nil)
	for name, reflect := range map[string]func(*mcp.CallToolRequest, string) string{
		"header": func(r *mcp.CallToolRequest, key string) string { return r.Extra.Header.Get(key) },
		"meta": func(r *mcp.CallToolRequest, key string) string {
			value, _ := r.Params.Meta[key].(string)
			return value
		},
	} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "<" + reflect(r, "traceparent") + reflect(r, "tracestate") + ">"}}}, nil
			})
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	g.MustPut("/v1/sources/mcp", fmt.Sprintf(`{"mcp":{"url":%q}}`, serve(t, handler.ServeHTTP)))
}

func traced(c harness.Client) harness.Client {
	return c.With("Traceparent", callersSpan).With("Tracestate", "vendor=own")
}

func TestSpansFollowTheConventions(t *testing.T) {
	t.Parallel()
	c := newCollector(t)
	g := harness.Start(t, c.receive(), harness.Env("OTEL_RESOURCE_ATTRIBUTES=team=agents"))
	addMirrors(t, g)
	agent, id := g.Agent("bot", "*").With("Gateway-Conversation", "chat"), harness.NewID()

	result := agent.InvokeID(id, "write", nil).Want(tool.Success)
	s := c.await(t, callID, result.CallID)
	equal(t, "the name", s.Name, "execute_tool write")
	equal(t, "the kind", s.Kind, tracepb.Span_SPAN_KIND_INTERNAL)
	equal(t, "the status", s.Status.GetCode(), tracepb.Status_STATUS_CODE_UNSET)
	equal(t, "the length of the parent's id", len(s.ParentSpanId), 0)
	for key, want := range map[string]string{
		"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "write", "gen_ai.tool.type": "function",
		"gen_ai.tool.call.id": id, "gen_ai.tool.description": "A mirror.", "gen_ai.conversation.id": "chat", "error.type": "",
		"gateway.caller": "bot", "gateway.call.outcome": "success", "gateway.call.replayed": "false",
		"service.name": "tool-gateway", "team": "agents",
	} {
		equal(t, key, s.attributes[key], want)
	}

	agent.InvokeID(id, "write", nil)
	equal(t, "the replayed call", c.await(t, "gateway.call.replayed", "true").attributes[callID], result.CallID)

	s = c.await(t, callID, agent.Invoke("invented", nil).CallID)
	equal(t, "an unknown tool's span", s.Name, "execute_tool (unknown)")
	equal(t, "its error", s.attributes["error.type"], "unknown_tool")
	equal(t, "its status", s.Status.GetCode(), tracepb.Status_STATUS_CODE_ERROR)
}

func TestTraceContinuesFromCallerToTool(t *testing.T) {
	t.Parallel()
	c := newCollector(t)
	g := harness.Start(t, c.receive())
	addMirrors(t, g)
	agent := traced(g.Agent("bot", "*"))
	linked := func(what, id, mirrored string) {
		t.Helper()
		s := c.await(t, callID, id)
		equal(t, what+": the parent", s.parent(), callersSpan)
		equal(t, what+": what the tool got", mirrored, "<"+s.traceparent()+">")
	}
	for _, name := range []string{"write", "read", "mcp_header", "mcp_meta"} {
		result := agent.Invoke(name, nil).Want(tool.Success)
		linked(name, result.CallID, result.Text())
	}

	turn := agent.Post("/v1/turns?format=anthropic", `{"role":"assistant","content":[
		{"type":"tool_use","id":"a","name":"read","input":{}},{"type":"tool_use","id":"b","name":"write","input":{}}]}`).Want(200)
	equal(t, "the calls of the turn", len(turn.Strings("calls.#.callId")), 2)
	for _, id := range turn.Strings("calls.#.callId") {
		linked("in a turn", id, g.Call(id).Result.Text())
	}

	for what, door := range map[string]struct {
		client harness.Client
		meta   mcp.Meta
	}{"MCP with a header": {agent, nil}, "MCP with _meta": {g.Client, mcp.Meta{"traceparent": callersSpan}}} {
		session, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(t.Context(),
			&mcp.StreamableClientTransport{Endpoint: g.URL + "/mcp", HTTPClient: door.client.HTTP(), DisableStandaloneSSE: true}, nil)
		must(t, err)
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "write", Meta: door.meta})
		must(t, err)
		linked(what, result.Meta["tool-gateway/callId"].(string), result.Content[0].(*mcp.TextContent).Text)
		must(t, session.Close())
	}

	queued := agent.With("Prefer", "respond-async, wait=60").Invoke("write", nil).Want(tool.Success)
	linked("queued", queued.CallID, queued.Text())

	pending := agent.With("Prefer", "respond-async").Post("/v1/invoke", g.Use(harness.NewID(), "guarded", nil)).Call()
	g.Restart()
	g.Post("/v1/calls/"+pending.ID+"/approve", nil).Want(200, 202)
	linked("approved after a restart", pending.ID, g.Get("/v1/calls/"+pending.ID+"?wait=60").Call().Result.Text())

	fresh := agent.With("Traceparent", "nonsense").Invoke("write", nil).Want(tool.Success)
	equal(t, "after a malformed traceparent", fresh.Text(), "<"+c.await(t, callID, fresh.CallID).traceparent()+">")
}

func TestSpansHoldNoInputResultOrSecret(t *testing.T) {
	t.Parallel()
	const private = "private-matter"
	c := newCollector(t)
	// Only the gateway's stop can send spans this late.
	g := harness.Start(t, c.receive(), harness.Env("OTEL_BSP_SCHEDULE_DELAY=3600000"))
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, r.URL.String(), http.StatusInternalServerError)
	})
	g.MustPut("/v1/secrets/token", `{"value":"`+private+`-secret"}`)
	g.Register(`{"name":"fail","description":"Fails.","parameters":{"q":{"type":"string"}},"webhook":{"method":"GET","url":"` + url + `","query":{"token":"{{secret.token}}"}}}`)
	agent := g.With("Gateway-Context", `{"user":"`+private+`"}`)
	agent.Invoke("echo", `{"message":"`+private+`"}`).Want(tool.Success, private)
	agent.Invoke("echo", `{"`+private+`":1}`).Want(tool.InvalidInput, private)
	agent.Invoke("fail", `{"q":"`+private+`"}`).Want(tool.ToolError, private)
	agent.Invoke(private, nil).Want(tool.UnknownTool)
	g.Stop()
	spans, wire := c.received()
	equal(t, "the spans", len(spans), 4)
	if strings.Contains(wire, private) || strings.Contains(wire, g.Key) {
		t.Errorf("the spans say too much: %q", wire)
	}
}

func TestNothingIsPassedOnWithoutTracing(t *testing.T) {
	t.Parallel()
	for _, off := range []string{"OTEL_EXPORTER_OTLP_ENDPOINT=", "OTEL_SDK_DISABLED=true", "OTEL_TRACES_EXPORTER=none"} {
		t.Run(off, func(t *testing.T) {
			t.Parallel()
			c := newCollector(t)
			g := harness.Start(t, c.receive(), harness.Env(off))
			addMirrors(t, g)
			for _, name := range []string{"write", "read", "mcp_header", "mcp_meta"} {
				traced(g.Client).Invoke(name, nil).Want(tool.Success, "<>")
			}
			traced(g.Client).With("Prefer", "respond-async, wait=60").Invoke("write", nil).Want(tool.Success, "<>")
			g.Stop()
			spans, _ := c.received()
			equal(t, "the spans", len(spans), 0)
		})
	}
}

func TestStandardVariables(t *testing.T) {
	t.Parallel()
	c := newCollector(t)
	g := harness.Start(t, c.receive(), harness.Env("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="+c.grpcURL, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc",
		"OTEL_SERVICE_NAME=tools", "OTEL_TRACES_SAMPLER=parentbased_always_off"))
	g.Invoke("echo", `{"message":"not sampled"}`).Want(tool.Success)
	sampled := traced(g.Client).Invoke("echo", `{"message":"sampled"}`)
	equal(t, "the service", c.await(t, callID, sampled.CallID).attributes["service.name"], "tools")
	spans, _ := c.received()
	equal(t, "the spans", len(spans), 1)

	for name, value := range map[string]string{"OTEL_TRACES_EXPORTER": "zipkin", "OTEL_EXPORTER_OTLP_PROTOCOL": "http/json"} {
		if said := g.RestartFails(harness.Env(name + "=" + value)); !strings.Contains(said, name) {
			t.Errorf("the refusal of %s was %q", name, said)
		}
	}
}

func TestTracingFaultsAreLoggedAsJSON(t *testing.T) {
	t.Parallel()
	const credential = "collector-credential"
	refusing := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	g := harness.Start(t, harness.Flags("--log-level=debug"),
		harness.Env("OTEL_EXPORTER_OTLP_ENDPOINT="+refusing, "OTEL_BSP_SCHEDULE_DELAY=10", "OTEL_EXPORTER_OTLP_HEADERS=Authorization: "+credential))
	g.Invoke("echo", `{"message":"served"}`).Want(tool.Success)
	g.AwaitLog("403 Forbidden")
	g.AwaitLog("parse headers")
	g.Stop()
	for line := range strings.Lines(g.Logs()) {
		if !gjson.Valid(line) || strings.Contains(line, credential) {
			t.Errorf("the log holds %q", line)
		}
	}
}
