package security_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func TestAgentScope(t *testing.T) {
	t.Parallel()
	payroll, shop := serve(t, mirror), serve(t, mirror)
	g := harness.Start(t, harness.Tools(fmt.Sprintf(`
tools:
  - {name: pay_hidden, description: Pay an invoice., parameters: {to: {type: string}}, webhook: {url: %q}}
  - {name: shop_pay, description: Pay an invoice., maxResultBytes: 1000, parameters: {note: {type: string}}, webhook: {url: %q, headers: {X-Inner: one}}}
  - {name: shop_run, description: Run a program., command: [printf, inner-argument], env: {INNER: one}}
  - {name: shop_tip, description: Tip the courier., tool: pay_hidden, bind: {to: inner-courier}}
toolsets: [{name: shop, tools: ["shop_*"]}, {name: set_hidden, tools: [pay_hidden]}]
sources: [{name: search, builtin: search, prefix: ""}, {name: files, builtin: workspace, prefix: ""}]`, payroll.URL, shop.URL)))

	run(t, g, "a hidden tool looks like a missing one", func(t *testing.T, admin harness.Client) {
		agent := admin.Agent("bot", "shop", "search")
		varying := regexp.MustCompile(`hidden|absent|toolu_\w+|[0-9a-f-]{36}|"(createdAt|finishedAt|durationMs)":[^,}]+`)
		for door, knock := range map[string]func(suffix string) *harness.Response{
			"invoke": func(s string) *harness.Response {
				return agent.Invoke("pay_"+s, `{"to":"x"}`).Want(tool.UnknownTool).Response
			},
			"bad input": func(s string) *harness.Response { return agent.Invoke("pay_"+s, `{"to":[]}`).Response },
			"async":     func(s string) *harness.Response { return async(agent).Invoke("pay_"+s, `{"to":"x"}`).Response },
			"turn":      func(s string) *harness.Response { return agent.Post(turns, turn("pay_"+s, `{"to":"x"}`)).Want(200) },
			"call_tool": func(s string) *harness.Response {
				return agent.Invoke("call_tool", `{"name":"pay_`+s+`","input":{"to":"x"}}`).Want(tool.UnknownTool).Response
			},
			"record": func(s string) *harness.Response { return agent.Get("/v1/calls/" + agent.Invoke("pay_"+s, nil).CallID) },
			"mcp": func(s string) *harness.Response {
				return rpc(agent, "/mcp", "tools/call", `{"name":"pay_`+s+`","arguments":{"to":"x"}}`)
			},
			"read":        func(s string) *harness.Response { return agent.Get("/v1/tools/pay_" + s).Want(404) },
			"toolset":     func(s string) *harness.Response { return agent.Get("/v1/tools?toolset=set_" + s).Want(404) },
			"mcp toolset": func(s string) *harness.Response { return rpc(agent, "/mcp/set_"+s, "tools/list", `{}`).Want(404) },
		} {
			seen := func(r *harness.Response) string {
				r.Header.Del("Date")
				r.Header.Del("Content-Length")
				return varying.ReplaceAllString(fmt.Sprint(r.Status, r.Header, string(r.Body)), "_")
			}
			equal(t, door, seen(knock("hidden")), seen(knock("absent")))
		}
		// Access is checked on a bound tool's own name.
		agent.Invoke("shop_tip", nil).Want(tool.Success)
		payroll.want(t, `{"to":"inner-courier"}`)
	})

	run(t, g, "listings show only its tools and no executors", func(t *testing.T, admin harness.Client) {
		agent := admin.Agent("lister", "shop", "search")
		admin.Get("/v1/tools").Want(http.StatusOK) // so that there is a wider listing to be handed by mistake
		rpc(admin, "/mcp", "tools/list", `{}`).Want(http.StatusOK)
		listings := []*harness.Response{
			agent.Get("/v1/tools"), agent.Get("/v1/tools?q=invoice"), agent.Get("/v1/tools?toolset=shop"), agent.Get("/v1/tools/shop_pay"),
			agent.Invoke("search_tools", `{"query":"pay an invoice"}`).Response, rpc(agent, "/mcp", "tools/list", `{}`), rpc(agent, "/mcp/shop", "tools/list", `{}`),
		}
		for _, format := range strings.Fields("bedrock anthropic openai openai-responses gemini strands mcp") {
			listings = append(listings, agent.Get("/v1/tools?format="+format))
		}
		for _, listing := range listings {
			if !strings.Contains(string(listing.Body), "shop_pay") {
				t.Errorf("its own tool is missing from %v", listing)
			}
			omits(t, "a listing", strings.ToLower(string(listing.Body)), "pay_hidden", "calc", "read_result", "127.0.0.1", "inner", "printf", "tools.yaml")
		}
		nothing := admin.Agent("nothing")
		equal(t, "the tools of a key without toolsets", nothing.Get("/v1/tools").Get("tools").Raw, "[]")
		nothing.Invoke("calc", `{"expression":"1"}`).Want(tool.UnknownTool)
	})

	run(t, g, "a change of toolset applies to existing keys", func(_ *testing.T, admin harness.Client) {
		agent := admin.Agent("later", "later")
		admin.MustPut("/v1/toolsets/later", `{"tools":["get_*"]}`)
		agent.Invoke("get_current_time", nil).Want(tool.Success)
		admin.Delete("/v1/toolsets/later").Want(http.StatusNoContent)
		agent.Invoke("get_current_time", nil).Want(tool.UnknownTool)
	})

	run(t, g, "records are private to their caller", func(t *testing.T, admin harness.Client) {
		ann, bob := admin.Agent("ann", "shop"), admin.Agent("bob", "shop")
		input := `{"note":"` + strings.Repeat("a", 2000) + `private"}`
		made := ann.Invoke("shop_pay", input).Want(tool.Success, "read_result")
		page := fmt.Sprintf(`{"callId":%q,"offset":1500}`, made.CallID)
		ann.Invoke("read_result", page).Want(tool.Success, "private")
		bob.Invoke("read_result", page).Want(tool.ToolError, "no stored result")

		bob.Get("/v1/calls/" + made.CallID).Problem(http.StatusNotFound)
		bob.Get(turns + "&call=" + made.CallID).Problem(http.StatusNotFound)
		bob.Post("/v1/calls/"+made.CallID+"/cancel", nil).Problem(http.StatusNotFound)
		for _, query := range []string{"caller=ann", "tool=shop_pay", "toolUseId=" + made.ToolUseID} {
			equal(t, "another's calls with "+query, len(bob.Calls(query)), 0)
			equal(t, "its own are listed with "+query, len(ann.Calls(query)) > 0, true)
		}
		equal(t, "another caller's id is replayed", bob.InvokeID(made.ToolUseID, "shop_pay", input).Replayed, false)
	})

	run(t, g, "workspaces are private to their caller", func(t *testing.T, admin harness.Client) {
		const file = "/v1/conversations/c1/files/plan.txt"
		cy, di := admin.Agent("cy", "files").With("Gateway-Conversation", "c1"), admin.Agent("di", "files").With("Gateway-Conversation", "c1")
		cy.MustPut(file, "the plan")
		di.Get(file).Problem(http.StatusNotFound)
		di.Invoke("read_file", `{"path":"plan.txt"}`).Want(tool.ToolError)
		for _, method := range []string{http.MethodGet, http.MethodPut, http.MethodDelete} {
			di.Do(method, file+"?caller=cy", nil).Problem(http.StatusForbidden)
		}
		di.Get("/v1/conversations/c1/files?caller=cy").Problem(http.StatusForbidden)
		di.MustPut(file, "another plan")
		cy.Invoke("read_file", `{"path":"plan.txt"}`).Want(tool.Success, "the plan")
		equal(t, "what the admin reads", string(admin.Get(file+"?caller=cy").Body), "the plan")
	})
}

func TestContext(t *testing.T) {
	t.Parallel()
	shop := serve(t, func(_ http.ResponseWriter, r *http.Request, body string) string {
		return r.RequestURI + " " + r.Header.Get("X-Org") + r.Header.Get("Gateway-Context") + r.Header.Get("Authorization") + " " + body
	})
	g := harness.Start(t, harness.Tools(fmt.Sprintf(`
tools:
  - name: orders
    description: List orders.
    parameters: {note: {type: string, required: false}}
    webhook: {url: "%s/users/{{context.user}}", headers: {X-Org: "{{context.org}}"}}
  - {name: greet, description: Greet., command: [printf, "%%s", "hello {{context.user}}"]}
  - {name: who, tool: echo, bind: {message: "{{context.user}}"}}`, shop.URL)))
	putSecret(g.Client, "shop", "not-for-the-model")
	program := g.Agent("program", "*")
	with := func(c harness.Client, context string) harness.Client { return c.With("Gateway-Context", context) }

	for _, name := range []string{"orders", "greet", "who"} {
		program.Invoke(name, nil).Want(tool.Denied, "Gateway-Context")
		with(program, `{"user":null,"org":1}`).Invoke(name, nil).Want(tool.Denied, `"user"`)
	}
	for _, bad := range []string{`[]`, `null`, `{"user":`, `{"user":"a","user":"b"}`, `{"user":"` + strings.Repeat("a", 16<<10) + `"}`} {
		with(program, bad).Post("/v1/invoke", program.Use("a", "orders", nil)).Problem(http.StatusBadRequest, "Gateway-Context")
	}
	shop.want(t)

	ann := with(program, `{"user":"a/n n","org":1234567890123456789}`)
	made := ann.Invoke("orders", `{"note":"{{secret.shop}} {{context.user}}"}`).Want(tool.Success)
	equal(t, "the request", made.Text(), `/users/a%2Fn%20n 1234567890123456789 {"note":"{{secret.shop}} {{context.user}}"}`)
	equal(t, "the record", string(g.Call(made.CallID).Context), `{"org":1234567890123456789,"user":"a/n n"}`)
	ann.Invoke("greet", nil).Want(tool.Success, "hello a/n n")
	with(program, `{"user":"{{secret.shop}}"}`).Invoke("who", nil).Want(tool.Success, "{{secret.shop}}")
	ann.Invoke("who", `{"message":"bob"}`).Want(tool.InvalidInput)
	ann.Invoke("orders", `{"context":{"user":"bob"}}`).Want(tool.InvalidInput)

	// Another end user is not handed this one's answer.
	first := ann.Invoke("greet", nil)
	with(program, `{"user":"bob"}`).Post("/v1/invoke", program.Use(first.ToolUseID, "greet", nil)).Problem(http.StatusConflict)

	pinned, _ := g.NewKey(`{"caller":"cy","toolsets":["*"],"context":{"user":"cy"}}`)
	claiming := with(pinned, `{"user":"bob","org":"acme"}`)
	claiming.Invoke("orders", nil).Want(tool.Success, "/users/cy acme")
	equal(t, "in a turn", claiming.Post(turns, turn("who", `{}`)).Get("messages.0.content.0.content.0.text").String(), "cy")
	equal(t, "over MCP", rpc(claiming, "/mcp", "tools/call", `{"name":"who"}`).Get("result.content.0.text").String(), "cy")
	equal(t, "from the queue", finished(pinned, submit(claiming, "who", `{}`)).Result.Text(), "cy")
	pinned.Invoke("orders", nil).Want(tool.Denied, `"org"`) // the header of one request does not stick to the key
}
