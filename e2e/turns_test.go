package e2e_test

import (
	"bufio"
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func TestTurnsInEveryFormat(t *testing.T) {
	t.Parallel()
	gateway := harness.Start(t)
	for _, format := range turnFormats {
		t.Run(format, func(t *testing.T) {
			g, s, route := gateway.For(t), newService(t), "/v1/turns?format="+format
			g.Register(s.tool("act", `"parameters":{"n":{"type":"integer"}}`))

			calls := []modelCall{use("calc", `{"expression":"6*7"}`), use("act", `{"n":1}`), use("act", `{"n":1,"n":2}`), use("invented", `{}`), use("calc", `{"expression":"1/0"}`)}
			turn := newModelTurn(format, calls...)
			whole := g.Post(route, turn.response).Want(200)
			equalLists(t, "the outcomes", whole.Strings("calls.#.outcome"), "success", "success", "invalid_input", "unknown_tool", "tool_error")
			for i, result := range judge(t, format, whole.Get("messages").Raw, calls...) {
				mentions(t, "a result", result.Text, []string{"42", `{"n":1}`, "duplicate", "invented", "zero"}[i])
				equal(t, "it failed", result.Failed, i > 1)
				equal(t, "its record", g.Call(whole.Strings("calls.#.callId")[i]).ToolUseID, calls[i].id)
			}
			equal(t, "the answer to the message alone", g.Post(route, turn.message).Want(200).Get("messages").Raw, whole.Get("messages").Raw)

			calls = []modelCall{use("act", `{"n":2}`), use("act", `{"n":3}`)}
			for _, result := range judge(t, format, g.Post(route, newModelTurn(format, calls...).cutOff).Want(200).Get("messages").Raw, calls...) {
				mentions(t, "a result of a cut-off turn", result.Text, "cut off")
				equal(t, "it failed", result.Failed, true)
			}

			ours := use("echo", `{"message":"hi"}`)
			skipped := postTurn(g, format, "&skip=browse,act", calls[0], ours).Want(200)
			judge(t, format, skipped.Get("messages").Raw, ours)
			equal(t, "the unhandled calls", skipped.Get("unhandled").Raw, `[{"toolUseId":"`+calls[0].id+`","name":"act","input":{"n":2}}]`)

			equal(t, "a turn without calls", string(postTurn(g, format, "").Want(200).Body), `{"messages":[],"calls":[]}`+"\n")
			for _, other := range added([]string{format}, turnFormats) {
				g.Post("/v1/turns?format="+other, newModelTurn(format, calls...).response).Problem(400, "format="+format)
			}
			equal(t, "the calls that ran", s.count(), 1)
		})
	}
}

func TestOddTurns(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	results := runTurn(t, g.Client, "openai", "", use("echo", `{"message":`), use("get_current_time", ``))
	equalLists(t, "which failed", []bool{results[0].Failed, results[1].Failed}, true, false)

	served := g.Post("/v1/turns?format=anthropic", `{"role":"assistant","content":[{"type":"text","text":"Looking."},
		{"type":"server_tool_use","id":"srvtoolu_1","name":"web_search","input":{}},{"type":"tool_use","id":"a","name":"echo","input":{"message":"x"}}]}`)
	equalLists(t, "the calls beside the provider's own", served.Want(200).Strings("calls.#.id"), "a")

	nameless := g.Post("/v1/turns?format=gemini", `{"role":"model","parts":[{"functionCall":{"name":"echo","args":{"message":"a"}}},{"functionCall":{"name":"echo","args":{"message":"b"}}}]}`)
	equalLists(t, "the results of calls without ids", nameless.Want(200).Strings("messages.0.parts.#.functionResponse.response.output"), "a", "b")

	g.Post("/v1/turns?format=openai", `{"object":"chat.completion.chunk","choices":[{"delta":{}}]}`).Problem(400, "stream")
	g.Post("/v1/turns?format=anthropic", "event: ping\ndata: {}\n\n").Problem(400, "stream")
	g.Post("/v1/turns?format=openai", `{"model":"m","messages":[]}`).Problem(400, "request")
	for _, query := range []string{"", "format=mcp", "format=claude"} {
		g.Post("/v1/turns?"+query, `{}`).Problem(400, "format", "anthropic")
	}
	g.Post("/v1/turns?format=openai&parallel=maybe", `{}`).Problem(400, "parallel")
}

func TestSideEffectsWaitForEarlierCalls(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Register(s.puppet("read", `"readOnly":true`))
	g.Register(s.puppet("write", ""))
	calls := []modelCall{use("read", `{"hold":"a"}`), use("read", `{"hold":"b"}`), use("write", `{"hold":"c"}`), use("write", `{"hold":"d"}`), use("read", `{}`)}
	stream := later(t, func() *bufio.Scanner {
		body := g.With("Accept", "application/x-ndjson").Stream(http.MethodPost, "/v1/turns?format=anthropic", newModelTurn("anthropic", calls...).response)
		t.Cleanup(func() { _ = body.Close() })
		return bufio.NewScanner(body)
	})
	next := func() gjson.Result {
		stream().Scan()
		return gjson.Parse(stream().Text())
	}
	for _, step := range []struct {
		started int
		gate    string
		index   int64
	}{{2, "b", 1}, {2, "a", 0}, {3, "c", 2}, {4, "d", 3}} {
		s.await(step.started)
		g.Invoke("echo", `{"message":"a round trip, in which a call could start too early"}`)
		equal(t, "the calls started", s.count(), step.started)
		s.release(step.gate)
		equal(t, "the result that arrives", next().Get("index").Int(), step.index)
	}
	equal(t, "the last result", next().Get("result.toolUseId").String(), calls[4].id)
	judge(t, "anthropic", next().Get("messages").Raw, calls...)
	equal(t, "the stream goes on", stream().Scan(), false)
}

func TestParallelRunsAllTogether(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Register(s.puppet("write", ""))
	calls := []modelCall{use("write", `{"hold":"a","say":"1"}`), use("write", `{"hold":"a","say":"2"}`), use("write", `{"say":"3"}`)}
	turn := later(t, func() *harness.Response { return postTurn(g.Client, "openai", "&parallel=true", calls...) })
	s.await(3)
	s.release("a")
	equalLists(t, "the results", turn().Want(200).Strings("messages.#.content"), "1", "2", "3")
}

func TestTurnIsAdmittedAsAWhole(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Register(s.puppet("write", ""))
	earlier := use("write", say("1"))
	g.InvokeID(earlier.id, earlier.name, earlier.input).Want(tool.Success)
	earlier.input = say("2")
	many := make([]modelCall, 129)
	for i := range many {
		many[i] = use("write", `{}`)
	}
	for _, c := range []harness.Client{g.Client, g.With("Accept", "application/x-ndjson"), g.With("Prefer", "respond-async")} {
		postTurn(c, "bedrock", "", use("write", `{}`), earlier).Problem(409)
		postTurn(c, "bedrock", "", use("write", `{}`), modelCall{"", "write", `{}`}).Problem(400, "call 2")
		postTurn(c, "bedrock", "", many...).Problem(413, "128", "--max-turn-calls")
	}
	equalLists(t, "the runs and records", []int{s.count(), len(g.Calls(""))}, 1, 1)
	equal(t, "the results at the limit", len(runTurn(t, g.Client, "bedrock", "&parallel=true", many[:128]...)), 128)
}

func TestIdempotencyKeyCoversATurn(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Register(s.puppet("write", ""))
	keyed, calls := g.With("Idempotency-Key", "turn-1"), []modelCall{{"call_0", "write", `{}`}, {"call_1", "write", `{}`}}
	keyed.Post("/v1/turns?format=openai", newModelTurn("openai", calls...).cutOff).Want(200)
	first := postTurn(keyed, "openai", "", calls...).Want(200)
	again := postTurn(keyed, "openai", "", calls...).Want(200)
	equalLists(t, "the calls", again.Strings("calls.#.callId"), first.Strings("calls.#.callId")...)
	equalLists(t, "which were replayed", again.Strings("calls.#.replayed"), "true", "true")
	equal(t, "the runs", s.count(), 2)
}
