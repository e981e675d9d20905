package e2e_test

import (
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func startOffice(t *testing.T) (*harness.Gateway, *service) {
	g, s := harness.Start(t), newService(t)
	webhook := `,"webhook":{"url":"` + s.URL + `"}}`
	g.Register(`{"name":"crm_find_customer","description":"Look a customer up.","parameters":{"postcode":{"type":"string"}}` + webhook)
	g.Register(`{"name":"crm_add_note","description":"Attach text to a customer's file.","parameters":{"id":{"type":"integer"}}` + webhook)
	g.Register(`{"name":"pay_refund","description":"Give a customer money back."` + webhook)
	g.MustPut("/v1/toolsets/crm", `{"tools":["crm_*"]}`)
	return g, s
}

func TestToolsets(t *testing.T) {
	t.Parallel()
	g, _ := startOffice(t)
	equalLists(t, "the toolset", toolNames(g.Client, "toolset=crm&format=anthropic"), "crm_add_note", "crm_find_customer")
	g.Register(`{"name":"crm_sum","builtin":"calc"}`)
	equalLists(t, "the toolset with a later tool", toolNames(g.Client, "toolset=crm"), "crm_add_note", "crm_find_customer", "crm_sum")
	g.Put("/v1/toolsets/crm", `{"tools":[]}`).Want(200)
	for _, format := range turnFormats {
		equal(t, "an empty listing", g.Get("/v1/tools?toolset=crm&format="+format).Want(200).Get("tools").Raw, "[]")
	}
	equal(t, "the field", g.Put("/v1/toolsets/crm", `{"tools":["a","["]}`).Problem(422).Field, "tools.1")
	g.Put("/v1/sources/crm", `{"builtin":"search"}`).Problem(409, "toolset")
	equalLists(t, "the toolsets", g.Get("/v1/toolsets").Strings("toolsets.#.name"), "crm")
	g.Delete("/v1/toolsets/crm").Want(204)
	g.Get("/v1/tools?toolset=crm").Problem(404, "crm")
}

func TestQueryRanksTools(t *testing.T) {
	t.Parallel()
	g, _ := startOffice(t)
	for query, want := range map[string]string{"q=customer": "crm_find_customer", "q=money+back": "pay_refund", "q=postcode": "crm_find_customer", "q=notes": "crm_add_note"} {
		equalLists(t, query, toolNames(g.Client, query+"&limit=1&format=anthropic"), want)
	}
	equalLists(t, "a search within a toolset", toolNames(g.Client, "q=refund&toolset=crm"))
	equalLists(t, "a search for nothing known", toolNames(g.Client, "q=%00%ff(zzzz"))
}

func TestTwoToolsReachAllOthers(t *testing.T) {
	t.Parallel()
	g, s := startOffice(t)
	g.MustPut("/v1/sources/search", `{"builtin":"search","prefix":""}`)
	agent := g.Agent("bot", "search", "crm")
	equalLists(t, "what the model is given", toolNames(agent, "toolset=search"), "call_tool", "search_tools")
	found := agent.Invoke("search_tools", `{"query":"customer"}`).Want(tool.Success, "crm_find_customer", "postcode")
	omits(t, "the matches", found.Text(), "pay_refund", s.URL)

	id, input := harness.NewID(), `{"name":"crm_add_note","input":{"id":"1234567890123456789"}}`
	record := g.Call(agent.InvokeID(id, "call_tool", input).Want(tool.Success, `{"id":1234567890123456789}`).CallID)
	equalLists(t, "the record", []string{record.Tool, record.Via, record.Caller}, "crm_add_note", "call_tool", "bot")
	equal(t, "a retry is replayed", agent.InvokeID(id, "call_tool", input).Replayed, true)
	agent.Invoke("call_tool", `{"name":"crm_add_note"}`).Want(tool.InvalidInput, "/id")
	agent.Invoke("call_tool", `{"name":"pay_refund"}`).Want(tool.UnknownTool, "pay_refund")
	agent.Invoke("call_tool", `{"name":"call_tool","input":`+input+`}`).Want(tool.InvalidInput)
	equal(t, "the runs", s.count(), 1)

	answered := postTurn(agent, "gemini", "", use("call_tool", input)).Want(200)
	equal(t, "the name that Gemini matches", answered.Get("messages.0.parts.0.functionResponse.name").String(), "call_tool")
}
