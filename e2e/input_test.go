package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func TestValidation(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)

	g.Register(s.tool("publish", `"parameters":{"slug":{"type":"string","pattern":"^(?!tmp)[a-z]+$"}}`))
	g.Invoke("publish", `{"slug":"report"}`).Want(tool.Success)
	g.Invoke("publish", `{"slug":"tmpfile"}`).Want(tool.InvalidInput, "/slug", "(?!tmp)")

	g.Register(s.tool("slow", `"parameters":{"text":{"type":"string","pattern":"^(?!x)(a+)+$"}}`))
	g.Invoke("slow", `{"text":"`+strings.Repeat("a", 80)+`!"}`).Want(tool.InvalidInput)

	const labels = `{"anyOf":[{"type":"array","items":{"type":"string"}},{"type":"null"}]}`
	g.Register(s.tool("label", `"parameters":{"labels":`+labels+`}`))
	for _, input := range []string{`{"labels":["a"]}`, `{"labels":null}`} {
		equal(t, "what the tool got", g.Invoke("label", input).Want(tool.Success).Text(), input)
	}
	equal(t, "the listed schema", g.Get("/v1/tools?format=anthropic").Get(`tools.#(name=="label").input_schema.properties.labels`).Raw, labels)

	g.Register(s.tool("book", `"parameters":{"city":{"type":"string"},"nights":{"type":"integer","minimum":1},"room":{"enum":["single","double"]}}`))
	g.Invoke("book", `{"nights":0,"room":"suite","pets":2}`).
		Want(tool.InvalidInput, "/city: is required", "/nights: must be at least 1", `"single", "double"`, "/pets: is an unknown property")
	equal(t, "the calls that ran", s.count(), 3)
}

func TestRepairAndDefaults(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Register(s.tool("reserve", `"parameters":{"seats":{"type":"array","items":{"type":"integer"}},"note":{"type":"string","required":false},
		"meal":{"type":"boolean","required":false,"default":false}}`))
	for _, c := range []struct {
		sent, got string
		repairs   []string
	}{
		{`{"seats":"[4,5]","note":"[4,5]"}`, `{"seats":[4,5],"note":"[4,5]","meal":false}`, []string{"/seats"}},
		{`{"meal":"true","seats":["3"],"note":null}`, `{"meal":true,"seats":[3]}`, []string{"/meal", "/seats/0", "/note"}},
		{`{"seats":[]}`, `{"seats":[],"meal":false}`, nil},
	} {
		record := g.Call(g.Invoke("reserve", c.sent).Want(tool.Success).CallID)
		equal(t, "what the tool got", s.last().Body, c.got)
		equal(t, "the recorded input", string(record.Input), c.sent)
		equal(t, "the effective input", string(record.EffectiveInput), c.got)
		equal(t, "the number of repairs", len(record.Repairs), len(c.repairs))
		mentions(t, "the repairs", strings.Join(record.Repairs, "\n"), c.repairs...)
	}
	equal(t, "the repairs counted", g.Metric("gateway_tool_call_repairs_total", "tool=reserve"), 2)
}

func TestToolWithoutParameters(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Register(s.tool("ping", ""))
	for _, input := range []any{`""`, `null`, nil} {
		equal(t, "what the tool got", g.Invoke("ping", input).Want(tool.Success).Text(), `{}`)
	}
	g.Invoke("ping", quote(`{"a":`)).Want(tool.InvalidInput)
	g.Invoke("ping", `{"a":1}`).Want(tool.InvalidInput, "/a")
	equal(t, "the calls that ran", s.count(), 3)
}

func TestFaultsInsideInputAreResults(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Register(s.tool("any", `"inputSchema":{"type":"object"}`))
	for input, cause := range map[string]string{
		`{"a":1,"a":2}`:                 "duplicate",
		"{\"a\":\"\xff\"}":              "UTF-8",
		`{"a":"\ud800"}`:                "",
		`[1]`:                           "object",
		`7`:                             "object",
		`{"a":1e999999999}`:             "",
		`{"a":` + nested(64) + `}`:      "64",
		`{"a":` + nested(100_000) + `}`: "64",
	} {
		result := g.Invoke("any", input).Want(tool.InvalidInput, cause)
		record := g.Call(result.CallID)
		equal(t, "the recorded outcome", record.Outcome, tool.InvalidInput)
	}
	equal(t, "the records that a page shows", len(g.Calls("tool=any")), 8)
	g.Invoke("any", `{"a":`+nested(63)+`}`).Want(tool.Success)
	equal(t, "the calls that ran", s.count(), 1)
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestValuesArriveAsSent(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t, harness.Flags("--allow-command", "/bin/echo", "--allow-command", "/bin/cat")), newService(t)
	const digits, input = "1234567890123456789", `{"order":1234567890123456789}`
	const order = `"parameters":{"order":{"type":"integer"}}`
	g.Register(fmt.Sprintf(`{"name":"post",%s,"webhook":{"url":"%s/orders/{{order}}","query":{"o":"{{order}}"},"body":{"order":"{{order}}"}}}`, order, s.URL))
	g.Register(`{"name":"print",` + order + `,"command":["/bin/echo","{{order}}"]}`)
	g.Register(s.tool("pick", order+`,"select":"{order}","outputSchema":{"properties":{"order":{"const":`+digits+`}}}`))
	for name, want := range map[string]string{"post": input, "print": digits + "\n", "pick": input} {
		result := g.Invoke(name, input).Want(tool.Success)
		record := g.Call(result.CallID)
		equalLists(t, name, []string{result.Text(), record.Result.Text(), string(record.Input)}, want, want, input)
	}
	g.Invoke("post", `{"order":"`+digits+`"}`).Want(tool.Success)
	equal(t, "the path and query", s.last().URI, "/orders/"+digits+"?o="+digits)

	const text = "nul\x00 <b>&amp; {{text}} {{secret.x}} $(id) 日本語 עברית 🙂 \u2028\r\n"
	g.Register(`{"name":"cat","parameters":{"text":{"type":"string"}},"command":["/bin/cat"],"stdin":"{{text}}"}`)
	for name, key := range map[string]string{"cat": "text", "echo": "message"} {
		sent := `{"` + key + `":` + quote(text) + `}`
		result := g.InvokeID("id\x00é", name, sent).Want(tool.Success)
		record := g.Call(result.CallID)
		equalLists(t, name, []string{result.Text(), record.Result.Text(), string(record.Input), result.ToolUseID, record.ToolUseID}, text, text, sent, "id\x00é", "id\x00é")
	}
	equal(t, "the calls with that id", len(g.Calls("toolUseId=id%00%C3%A9")), 2)
}
