package e2e_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func TestRecordsAreFilteredAndPaged(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	ann, bob := g.Agent("ann", "*"), g.Agent("bob", "*")
	ann.With("Gateway-Conversation", "trip").With("Gateway-Context", `{"user":"u1"}`).InvokeID("1", "echo", `{"message":"hi"}`)
	ann.InvokeID("2", "calc", `{"expression":"1/0"}`)
	bob.With("Gateway-Conversation", "trip").InvokeID("3", "calc", `{}`)
	bob.InvokeID("4", "invented", `{"a":1}`)
	bob.InvokeID("5", "echo", `{"message":"hi"}`)
	ids := func(calls []harness.Call) (joined string) {
		for _, call := range calls {
			joined += call.ToolUseID
		}
		return joined
	}
	for query, want := range map[string]string{
		"": "54321", "limit=2": "54321", "tool=calc": "32", "tool=invented": "4", "caller=ann": "21", "conversation=trip": "31", "toolUseId=3": "3",
		"outcome=success&limit=1": "51", "outcome=invalid_input": "3", "outcome=unknown_tool": "4", "tool=echo&caller=bob": "5", "tool=none": "",
	} {
		equal(t, "the calls for "+query, ids(g.Calls(query)), want)
	}
	equal(t, "an agent's own calls", ids(ann.Calls("")), "21")

	first := g.Calls("toolUseId=1")[0]
	equalLists(t, "a record", []string{first.Tool, first.Caller, first.Conversation, string(first.Context), string(first.Input), first.Result.Text()},
		"echo", "ann", "trip", `{"user":"u1"}`, `{"message":"hi"}`, "hi")
	equal(t, "it finished after it began", first.FinishedAt.Before(first.CreatedAt), false)
	mentions(t, "a refusal's record", g.Calls("toolUseId=3")[0].Result.Text(), "/expression")

	page := g.Get("/v1/calls?limit=2").Want(200)
	bob.InvokeID("6", "echo", `{"message":"between two pages"}`)
	equalLists(t, "the next page", g.Get("/v1/calls?limit=2&cursor="+page.Get("next").String()).Strings("calls.#.toolUseId"), "3", "2")
	equal(t, "a full last page has a next", g.Get("/v1/calls?limit=6").Get("next").String(), "")

	for parameter, value := range map[string]string{"limit": "0", "cursor": "x", "outcome": "ok", "tool": "%00", "caller": "%ff", "tools": "calc"} {
		g.Get("/v1/calls?"+parameter+"="+value).Problem(400, parameter)
	}
	g.Get("/v1/calls/"+first.ID+"?wait=-1").Problem(400, "wait")
	g.Get("/v1/calls/nonsense").Problem(404)
	bob.Get("/v1/calls/" + first.ID).Problem(404)
}

func TestRetryIsReplayedOrRefused(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Register(s.tool("pay", `"inputSchema":{"type":"object"}`))
	id := harness.NewID()
	first := g.InvokeID(id, "pay", `{"to":"a","sum":5}`).Want(tool.Success)
	equal(t, "Idempotent-Replayed", first.Response.Header.Get("Idempotent-Replayed"), "false")
	again := g.InvokeID(id, "pay", `{ "sum":5, "to":"a" }`)
	equalLists(t, "the retry", []string{again.CallID, again.Text(), fmt.Sprint(again.Replayed)}, first.CallID, first.Text(), "true")
	equal(t, "the call in the conflict", g.Post("/v1/invoke", g.Use(id, "pay", `{"to":"b","sum":5}`)).Problem(409).CallID, first.CallID)
	equal(t, "the runs", s.count(), 1)

	for _, city := range []string{"Oslo", "Lima", "Oslo"} {
		result := g.InvokeID("c0", "pay", map[string]string{"city": city}).Want(tool.Success, city)
		equalLists(t, "Idempotent-Replayed without an identity", result.Response.Header.Values("Idempotent-Replayed"))
	}
	equal(t, "the runs", s.count(), 4)
	equal(t, "the replays counted", g.Metric("gateway_tool_call_replays_total", "tool=pay"), 1)
	equal(t, "the calls counted", g.Metric("gateway_tool_calls_total", "tool=pay"), 4)
	var keys []string
	for _, sent := range s.deliveries() {
		keys = append(keys, sent.Header.Get("Idempotency-Key"))
	}
	slices.Sort(keys)
	equal(t, "the distinct keys sent on", len(slices.Compact(keys)), 4)
}
