package security_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

const amountParameters = `"parameters":{"amount":{"type":"integer"},"note":{"type":"string","required":false,"default":"none"}}`

// asked answers with the verdict that the call's input holds.
func asked(event string) string { return gjson.Get(event, "input.verdict").Raw }

func TestHooks(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	g.MustPut("/v1/sources/search", `{"builtin":"search","prefix":""}`)

	run(t, g, "events and records", func(t *testing.T, admin harness.Client) {
		bank := serve(t, mirror)
		admin.Register(webhook("a_pay", bank.URL, amountParameters))
		// The matcher takes in the hooks' own tools, whose calls have no hooks.
		before := addHook(t, admin, "a_before", "preToolCall", "a_*", always(`{"decision":"allow"}`))
		after := addHook(t, admin, "a_after", "postToolCall", "a_*", always(`{"decision":"allow"}`))
		admin.MustPut("/v1/toolsets/a", `{"tools":["a_pay"]}`)
		agent := admin.Agent("a", "a").With("Gateway-Conversation", "c1").With("Gateway-Context", `{"user":"ann"}`)

		agent.Invoke("a_pay", `{}`).Want(tool.InvalidInput)
		made := agent.Invoke("a_pay", `{"amount":"1234567890123456789"}`).Want(tool.Success)
		equal(t, "a retry is replayed", agent.InvokeID(made.ToolUseID, "a_pay", `{"amount":"1234567890123456789"}`).Replayed, true)
		const input = `{"amount":1234567890123456789,"note":"none"}`
		event := `"tool":"a_pay","callId":"` + made.CallID + `","toolUseId":"` + made.ToolUseID + `","caller":"a","conversation":"c1","context":{"user":"ann"},"input":` + input
		before.want(t, `{"when":"preToolCall",`+event+`}`)
		after.want(t, `{"when":"postToolCall",`+event+`,"result":{"toolUseId":"`+made.ToolUseID+`","status":"success","content":[{"json":`+input+`}]}}`)

		children := admin.Calls("parent=" + made.CallID)
		equal(t, "child records", len(children), 2)
		equal(t, "those that the agent lists", len(agent.Calls("parent="+made.CallID))+len(agent.Calls("tool=a_after")), 0)
		for _, child := range children {
			agent.Get("/v1/calls/" + child.ID).Problem(http.StatusNotFound)
			agent.Invoke("read_result", `{"callId":"`+child.ID+`"}`).Want(tool.ToolError, "no stored result")
		}
	})

	run(t, g, "verdicts before a call", func(t *testing.T, admin harness.Client) {
		bank := serve(t, mirror)
		admin.Register(webhook("b_pay", bank.URL, `"inputSchema":{"type":"object","properties":{"amount":{"type":"integer"}}}`))
		addHook(t, admin, "check_b", "preToolCall", "b_*", asked)
		agent := admin.Agent("b", "*")
		for verdict, reason := range map[string]string{
			`{"decision":"deny","reason":"not on Sundays"}`: "not on Sundays",
			`{"decision":"deny"}`:                           "check_b",
			`{"decision":"allow","input":{"amount":"all"}}`: "/amount",
			`{"decision":"Allow"}`:                          "failed",
			`{"allow":true}`:                                "failed",
			`"allow"`:                                       "failed",
		} {
			agent.Invoke("b_pay", `{"verdict":`+verdict+`}`).Want(tool.Denied, reason)
		}
		const denied = `{"verdict":{"decision":"deny"}}`
		agent.Invoke("call_tool", `{"name":"b_pay","input":`+denied+`}`).Want(tool.Denied)
		async(agent).Invoke("b_pay", denied).Want(tool.Denied)
		equal(t, "in a turn", outcomes(agent.Post(turns, turn("b_pay", denied, "get_current_time", `{}`))), "denied success")
		equal(t, "over MCP", rpc(agent, "/mcp", "tools/call", `{"name":"b_pay","arguments":`+denied+`}`).Header.Get("Gateway-Outcome"), "denied")
		bank.want(t)

		replaced := agent.Invoke("b_pay", `{"verdict":{"decision":"allow","input":{"amount":5}}}`).Want(tool.Success)
		equal(t, "the record", string(agent.Call(replaced.CallID).EffectiveInput), `{"amount":5}`)

		path := submit(agent, "b_pay", `{"verdict":{"decision":"ask","reason":"a large amount","input":{"amount":900}}}`)
		waiting := admin.Get(path).Call()
		equal(t, "what the approver sees", waiting.Approval.Reason+string(waiting.EffectiveInput), `a large amount{"amount":900}`)
		admin.Post(path+"/approve", nil).Want(http.StatusOK)
		equal(t, "the outcome", finished(agent, path).Outcome, tool.Success)
		bank.want(t, `{"amount":5}`, `{"amount":900}`)

		admin.Register(`{"name":"other_name","tool":"b_pay"}`)
		agent.Invoke("other_name", denied).Want(tool.Success)
	})

	run(t, g, "verdicts after a call", func(t *testing.T, admin harness.Client) {
		crm := serve(t, func(http.ResponseWriter, *http.Request, string) string { return "ann@mail.example" })
		admin.Register(webhook("c_find", crm.URL, anyInput))
		addHook(t, admin, "check_c", "postToolCall", "c_*", asked)
		agent := admin.Agent("c", "*")
		const redacting = `{"verdict":{"decision":"allow","result":{"content":[{"text":"hidden"}]}}}`
		equal(t, "the result", agent.Invoke("c_find", redacting).Want(tool.Success).Text(), "hidden")
		equal(t, "from the queue", finished(agent, submit(agent, "c_find", redacting)).Result.Text(), "hidden")
		for _, verdict := range []string{`{"decision":"deny"}`, `{"decision":"ask"}`, `{"decision":"allow","result":"text"}`, `[]`} {
			made := agent.Invoke("c_find", `{"verdict":`+verdict+`}`).Want(tool.Denied, "The tool ran")
			equal(t, "a retry is replayed", agent.InvokeID(made.ToolUseID, "c_find", `{"verdict":`+verdict+`}`).Replayed, true)
		}
		equal(t, "runs", len(crm.received()), 6)
		omits(t, "the agent's records", string(agent.Get("/v1/calls").Body), "ann@mail.example")
	})

	run(t, g, "a hook that fails denies", func(t *testing.T, admin harness.Client) {
		bank := serve(t, mirror)
		admin.Register(webhook("d_pay", bank.URL))
		judge := serve(t, func(w http.ResponseWriter, r *http.Request, _ string) string {
			switch r.URL.Path {
			case "/fail":
				w.WriteHeader(http.StatusInternalServerError)
			case "/hang":
				<-r.Context().Done()
			}
			return `{"decision":"allow","reason":"inner detail"}`
		})
		for _, spec := range []string{
			webhook("check_d", judge.URL+"/fail"),
			webhook("check_d", judge.URL+"/hang", `"timeout":"50ms"`),
			webhook("check_d", "http://"+deadEnd(t)),
			webhook("check_d", judge.URL, `"approval":true`),
			webhook("check_d", judge.URL, amountParameters),
		} {
			admin.Register(spec)
			admin.MustPut("/v1/hooks/check_d", `{"when":"preToolCall","matcher":"d_*","tool":"check_d"}`)
			omits(t, "the denial", admin.Invoke("d_pay", nil).Want(tool.Denied, "check_d failed").Text(), "inner detail")
		}
		admin.Delete("/v1/tools/check_d").Problem(http.StatusConflict, "hook")
		bank.want(t)
	})

	run(t, g, "hooks run in order of name, and share no secret", func(t *testing.T, admin harness.Client) {
		putSecret(admin, "e", "the-value-of-e")
		api := serve(t, func(_ http.ResponseWriter, r *http.Request, body string) string { return body + r.Header.Get("X-Key") })
		admin.Register(`{"name":"e_get","description":"Get.",` + anyInput + `,"webhook":{"url":"` + api.URL + `","headers":{"X-Key":"{{secret.e}}"}}}`)
		for _, step := range []string{"2", "1"} {
			addHook(t, admin, "check_e"+step, "preToolCall", "e_*", func(event string) string {
				return `{"decision":"allow","input":{"steps":"` + gjson.Get(event, "input.steps").String() + step + `"}}`
			})
		}
		after := addHook(t, admin, "check_e3", "postToolCall", "e_*", always(`{"decision":"allow"}`))
		admin.Invoke("e_get", nil).Want(tool.Success, `{"steps":"12"}[redacted]`)
		omits(t, "the event", strings.Join(after.await(t, 1), ""), "the-value-of-e")
	})
}
