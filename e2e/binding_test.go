package e2e_test

import (
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

const deployParameters = `"parameters":{"target":{"enum":["staging","live"]},"note":{"type":"string","required":false},"retries":{"type":"integer","required":false,"default":3}}`

func TestBoundValuesAreHiddenAndFixed(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Register(s.tool("deploy", deployParameters))
	g.Register(`{"name":"staging","tool":"deploy","bind":{"target":"staging"}}`)
	g.Register(`{"name":"mine","tool":"staging","bind":{"note":"by {{context.user}}"}}`)
	g.MustPut("/v1/toolsets/safe", `{"tools":["staging","mine"]}`)
	agent := g.Agent("bot", "safe")

	omits(t, "the listing", string(agent.Get("/v1/tools?format=openai").Want(200).Body), "target", "deploy")
	agent.Invoke("staging", `{"note":"x"}`).Want(tool.Success, `"target":"staging"`, `"note":"x"`, `"retries":3`)
	agent.With("Gateway-Context", `{"user":"u1"}`).Invoke("mine", nil).Want(tool.Success, `"target":"staging"`, `"note":"by u1"`)
	agent.Invoke("mine", nil).Want(tool.Denied, "user")
	agent.Invoke("staging", `{"target":"live"}`).Want(tool.InvalidInput, "/target")
	agent.Invoke("deploy", `{"target":"live"}`).Want(tool.UnknownTool)
	g.Register(`{"name":"theirs","tool":"deploy","bind":{"target":"{{context.stage}}"}}`)
	equal(t, "a late value that fails the schema", g.With("Gateway-Context", `{"stage":"moon"}`).Invoke("theirs", nil).Status, "error")
	equal(t, "the runs", s.count(), 2)

	g.Register(s.puppet("open", ""))
	g.Register(`{"name":"fixed","tool":"open","bind":{"say":"1"}}`)
	g.Invoke("fixed", say("2")).Want(tool.InvalidInput, "say")
	g.Register(`{"name":"answer","tool":"calc","bind":{"expression":"6*7"}}`)
	g.Invoke("answer", nil).Want(tool.Success, "42")
}

func TestBindingMistakes(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Register(s.tool("deploy", deployParameters))
	g.Register(`{"name":"a","tool":"deploy","bind":{"target":"live"}}`)
	g.Register(`{"name":"b","tool":"a"}`)
	for definition, field := range map[string]string{
		`{"tool":"deploy","bind":{"target":"moon"}}`: "bind.target",
		`{"tool":"deploy","bind":{"tagret":"live"}}`: "bind.tagret",
		`{"tool":"a"}`: "tool",
		`{"tool":"b"}`: "tool",
	} {
		equal(t, definition, g.Put("/v1/tools/a", definition).Problem(422).Field, field)
	}
	g.Delete("/v1/tools/deploy").Problem(409, "the tool a")
	g.Put("/v1/tools/deploy", s.tool("deploy", `"parameters":{"target":{"enum":["staging"]}}`)).Problem(409, `"a"`, "target")
	g.Invoke("b", nil).Want(tool.Success, "live")
	for _, name := range []string{"b", "a", "deploy"} {
		g.Delete("/v1/tools/" + name).Want(204)
	}
}

func TestBoundToolInheritsSettings(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Register(s.puppet("base", `"readOnly":true,"timeout":"50ms"`))
	g.Register(`{"name":"bound","tool":"base"}`)
	g.Register(`{"name":"own","tool":"base","select":".b","description":"Its own."}`)
	equal(t, "readOnly", g.Agent("bot", "*").Get("/v1/tools/bound").Get("readOnly").Bool(), true)
	g.Invoke("bound", `{"hold":"never"}`).Want(tool.Timeout, "50ms")

	g.Register(s.puppet("base", `"errorWhen":".bad","select":".a"`))
	equal(t, "the base's selection", g.Invoke("bound", `{"a":1,"b":2}`).Text(), "1")
	equal(t, "its own selection", g.Invoke("own", `{"a":1,"b":2}`).Text(), "2")
	g.Invoke("own", `{"bad":true}`).Want(tool.ToolError)

	g.Register(s.puppet("base", `"approval":true`))
	equal(t, "the outcome", g.With("Prefer", "respond-async").Post("/v1/invoke", g.Use("t", "bound", nil)).Call().Outcome, tool.PendingApproval)
}
