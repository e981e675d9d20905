package e2e_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func TestMetrics(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Register(s.puppet("work", ""))
	running := later(t, func() harness.Result { return g.Invoke("work", `{"hold":"a"}`) })
	s.await(1)
	equal(t, "the calls in flight", g.Metric("gateway_tool_calls_in_flight"), 1)
	s.release("a")
	running().Want(tool.Success)
	g.Invoke("work", `{"status":500}`)
	g.Invoke("work", `{"say":1}`)
	for _, outcome := range []string{"success", "tool_error", "invalid_input"} {
		equal(t, outcome, g.Metric("gateway_tool_calls_total", "tool=work", "outcome="+outcome), 1)
	}
	equal(t, "the durations", g.Metric("gateway_tool_call_duration_seconds", "tool=work"), 3)
	equal(t, "the calls in flight", g.Metric("gateway_tool_calls_in_flight"), 0)
	for _, name := range []string{"gateway_ledger_commit_duration_seconds", "gateway_ledger_commit_batch_size", "gateway_db_pool_max_connections", "gateway_http_requests_total"} {
		equal(t, name+" is positive", g.Metric(name) > 0, true)
	}

	g.MustPut("/v1/sources/find", `{"builtin":"search"}`)
	id := harness.NewID()
	g.InvokeID(id, "invented", nil).Want(tool.UnknownTool)
	g.InvokeID(id, "invented", nil).Want(tool.UnknownTool)
	g.With("Prefer", "respond-async").Invoke("invented", nil).Want(tool.UnknownTool)
	g.Invoke("find_call_tool", `{"name":"invented"}`).Want(tool.UnknownTool)
	g.Post("/v1/turns?format=openai", newModelTurn("openai", use("invented", `{}`)).cutOff).Want(200)
	g.Get("/v1/tools/invented").Want(404)
	g.Do("invented", "/invented", nil).Want(404, 405)
	omits(t, "the metrics", string(g.Get("/metrics").Body), "invented")
	equal(t, "the unknown tools", g.Metric("gateway_tool_calls_total", "outcome=unknown_tool"), 4)
}

func TestLogsHoldNoInputOrResult(t *testing.T) {
	t.Parallel()
	const private = "private-matter"
	s := newService(t)
	g := script(t, `echo "$1"; echo "$1" >&2; exit 1`, `,"{{say}}"`, `"parameters":{"say":{"type":"string"}}`, harness.Flags("--log-level=debug"))
	g.Register(s.puppet("speak", `"select":".a.b"`))
	g.Register(s.puppet("hasty", `"timeout":"10ms"`))
	g.Invoke("echo", `{"message":"`+private+`"}`).Want(tool.Success)
	g.Invoke("echo", `{"`+private+`":1}`).Want(tool.InvalidInput)
	g.Invoke("run", say(private)).Want(tool.ToolError)
	g.Invoke("speak", say(quote(private))).Want(tool.ToolError)
	g.Invoke("hasty", `{"hold":"`+private+`"}`).Want(tool.Timeout)
	g.Invoke(private, nil).Want(tool.UnknownTool)
	g.Post("/v1/invoke", private).Want(400)
	g.Stop()
	omits(t, "the output", g.Logs()+g.Process().Stdout(), private, g.Key)
	equal(t, "the calls logged", strings.Count(g.Logs(), `"call finished"`), 6)
	for line := range strings.Lines(g.Logs()) {
		equal(t, "a line is JSON: "+line, gjson.Valid(line), true)
	}
}
