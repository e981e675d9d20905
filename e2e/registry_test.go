package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func TestToolLifecycle(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Invoke("order", nil).Want(tool.UnknownTool, `"order"`)

	created := g.Post("/v1/tools", s.puppetAt("order", "first", "")).Want(201)
	equal(t, "Location", created.Header.Get("Location"), "/v1/tools/order")
	equal(t, "ETag", created.Header.Get("ETag"), `"1"`)
	g.Post("/v1/tools", s.puppetAt("order", "other", "")).Problem(409, "order")
	first := g.Invoke("order", nil).Want(tool.Success)
	equal(t, "the path", s.last().URI, "/first")

	fetched := g.Get("/v1/tools/order").Want(200).Body
	equal(t, "the version after storing what was read", g.Put("/v1/tools/order", fetched).Want(200).Get("version").Int(), 1)
	g.Put("/v1/tools/order", strings.Replace(string(fetched), "/first", "/second", 1)).Want(200)
	second := g.Invoke("order", nil).Want(tool.Success)
	equal(t, "the path", s.last().URI, "/second")

	equal(t, "the version after a rollback", g.Post("/v1/tools/order/rollback", `{"version":1}`).Want(200).Get("version").Int(), 3)
	third := g.Invoke("order", nil).Want(tool.Success)
	equal(t, "the path", s.last().URI, "/first")
	for i, result := range []harness.Result{first, second, third} {
		equal(t, "the recorded version", g.Call(result.CallID).Version, i+1)
	}

	g.Delete("/v1/tools/order").Want(204)
	g.Delete("/v1/tools/order").Problem(404, "order")
	g.Get("/v1/tools/order").Problem(404, "order")
	g.Invoke("order", nil).Want(tool.UnknownTool)
	versions := g.Get("/v1/tools/order/versions").Want(200)
	equalLists(t, "the versions", versions.Strings("versions.#.version"), "4", "3", "2", "1")
	equal(t, "the last is a deletion", versions.Get("versions.0.deleted").Bool(), true)

	for _, version := range []string{"4", "99", "4294967297"} {
		g.Post("/v1/tools/order/rollback", `{"version":`+version+`}`).Problem(404, "version "+version)
	}
	g.Post("/v1/tools/order/rollback", `{}`).Problem(422, "version")
	g.Get("/v1/tools/never/versions").Problem(404, "never")
	g.Post("/v1/tools/order/rollback", `{"version":2}`).Want(200)
	g.Invoke("order", nil).Want(tool.Success)
	equal(t, "the path of the restored tool", s.last().URI, "/second")
}

func TestIfMatchLetsOneEditorWin(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	define := func(n int) string { return fmt.Sprintf(`{"builtin":"echo","description":"Edit %d."}`, n) }
	g.With("If-Match", "*").Put("/v1/tools/note", define(0)).Problem(412, "does not exist")
	editor := g.With("If-Match", g.Put("/v1/tools/note", define(0)).Want(201).Header.Get("ETag"))
	var winners atomic.Int32
	var editors sync.WaitGroup
	for n := range 8 {
		editors.Go(func() {
			if editor.Put("/v1/tools/note", define(n+1)).Want(200, 412).Status == http.StatusOK {
				winners.Add(1)
			}
		})
	}
	editors.Wait()
	equal(t, "the winners", winners.Load(), 1)
	editor.Delete("/v1/tools/note").Problem(412, `"2"`)
	g.With("If-Match", `"2"`).Delete("/v1/tools/note").Want(204)
}

func TestCallInFlightKeepsItsVersion(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Register(s.puppet("slow", `"select":".old"`))
	running := later(t, func() harness.Result { return g.Invoke("slow", `{"hold":"a","old":"first","new":"second"}`) })
	s.await(1)
	g.Register(s.puppet("slow", `"select":".new"`))
	g.Invoke("slow", `{"old":"first","new":"second"}`).Want(tool.Success, "second")
	g.Delete("/v1/tools/slow").Want(204)
	s.release("a")
	equal(t, "the version", g.Call(running().Want(tool.Success, "first").CallID).Version, 1)
}

func TestStartersAreOrdinaryTools(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	equalLists(t, "the first tools", toolNames(g.Client, ""), "calc", "echo", "get_current_time", "read_result")
	equal(t, "an exact product", g.Invoke("calc", `{"expression":"99999999999*99999999999"}`).Text(), "9999999999800000000001")
	for _, expression := range []string{"1/0", "9**9**9", `env("HOME")`, "1 +"} {
		g.Invoke("calc", map[string]string{"expression": expression}).Want(tool.ToolError)
	}
	g.Invoke("get_current_time", `{"timezone":"Asia/Kolkata"}`).Want(tool.Success, "+05:30")

	g.Delete("/v1/tools/calc").Want(204)
	g.Put("/v1/tools/echo", `{"builtin":"echo","description":"Mine."}`).Want(200)
	g.Restart()
	equalLists(t, "the tools after a restart", toolNames(g.Client, ""), "echo", "get_current_time", "read_result")
	equal(t, "the description", g.Get("/v1/tools/echo").Get("description").String(), "Mine.")
	g.Register(`{"name":"calc","builtin":"calc"}`)
	g.Invoke("calc", `{"expression":"6*7"}`).Want(tool.Success, "42")
}

func TestBedrockSpecIsAcceptedAsItIs(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	const schema = `{"type":"object","properties":{"zone":{"type":"string"},"at":{"maximum":1234567890123456789}},"required":["zone"]}`
	g.Register(s.tool("tides", `"inputSchema":{"json":`+schema+`}`))
	g.Invoke("tides", `{}`).Want(tool.InvalidInput, "/zone")
	g.Invoke("tides", `{"zone":"north"}`).Want(tool.Success)
	equal(t, "the schema", g.Agent("bot", "*").Get("/v1/tools/tides").Get("inputSchema").Raw, schema)
}

func TestBadSpecsNameTheFieldAndChangeNothing(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t, harness.Flags("--allow-command", "/bin/sh")), newService(t)
	g.Register(s.tool("get-user", ""))
	g.Register(s.tool("kept", ""))
	before := g.Get("/v1/audit").Want(200).Body
	webhook := `"webhook":{"url":"` + s.URL + `"}`
	for keys, field := range map[string]string{
		webhook + `,"timeuot":"1s"`:                                     "timeuot",
		webhook + `,"timeout":30`:                                       "timeout",
		webhook + `,"timeout":"-1s"`:                                    "timeout",
		webhook + `,"readOnly":"yes"`:                                   "readOnly",
		webhook + `,"rateLimit":"fast"`:                                 "rateLimit",
		webhook + `,"maxConcurrency":-1`:                                "maxConcurrency",
		webhook + `,"errorWhen":".ok =="`:                               "errorWhen",
		webhook + `,"select":"nosuchfunction"`:                          "select",
		webhook + `,"builtin":"echo"`:                                   "builtin",
		webhook + `,"name":"other"`:                                     "name",
		webhook + `,"stdin":"x"`:                                        "stdin",
		webhook + `,"parameters":{"a":"string"}`:                        "parameters.a",
		webhook + `,"parameters":{"a":{"type":"text"}}`:                 "parameters",
		webhook + `,"parameters":{"a":{"type":"string","pattern":"("}}`: "parameters",
		webhook + `,"inputSchema":{"type":"array"}`:                     "inputSchema.type",
		webhook + `,"inputSchema":{"$ref":"` + s.URL + `/schema"}`:      "inputSchema",
		webhook + `,"outputSchema":{"minLength":-1}`:                    "outputSchema",
		`"webhook":{"url":"ftp://localhost"}`:                           "webhook.url",
		`"webhook":{"url":"` + s.URL + `/{{typo}}"}`:                    "webhook.url",
		`"webhook":{"url":"` + s.URL + `","verb":"GET"}`:                "webhook.verb",
		`"parameters":{"h":{}},"webhook":{"url":"http://{{h}}/"}`:       "webhook.url",
		`"parameters":{"x":{}},"command":["/bin/sh","-c","echo {{x}}"]`: "command.2",
		`"parameters":{"x":{}},"command":["{{x}}"]`:                     "command.0",
		`"command":[]`:                     "command",
		`"command":["/bin/sh",null]`:       "command.1",
		`"builtin":"nope"`:                 "builtin",
		`"tool":"nope"`:                    "tool",
		`"mcp":{"source":"a","tool":"b"}`:  "mcp.source",
		`"description":"It runs nothing."`: "",
	} {
		response := g.Put("/v1/tools/kept", "{"+keys+"}")
		if got := response.Get("field").String(); response.Status != http.StatusUnprocessableEntity || got != field {
			t.Errorf("%s: want 422 in %q, got %v", keys, field, response)
		}
	}
	for _, name := range []string{"", "1st", "a.b", "größe", strings.Repeat("n", 65)} {
		equal(t, "the field", g.Post("/v1/tools", s.tool(name, "")).Problem(422).Field, "name")
	}
	g.Post("/v1/tools", s.tool("get_user", "")).Problem(409, "get-user")
	g.Put("/v1/tools/kept", `{"command":["/bin/echo"]}`).Problem(403, "--allow-command")
	g.Put("/v1/tools/kept", `{"builtin":"echo",`).Problem(400, "malformed JSON")
	g.Put("/v1/tools/kept", `{"builtin":"echo","builtin":"calc"}`).Problem(400, "duplicate")
	g.Put("/v1/tools/kept", `[]`).Problem(400, "object")
	g.Put("/v1/tools/kept", ``).Problem(400, "no body")
	equal(t, "the audit trail", string(g.Get("/v1/audit").Body), string(before))
	equal(t, "the requests sent", s.count(), 0)
}

func TestNullMeansUnset(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	for _, key := range []string{"parameters", "inputSchema", "outputSchema", "webhook", "command", "timeout", "readOnly", "bind"} {
		g.Register(`{"name":"sum","builtin":"calc","` + key + `":null}`)
		g.Invoke("sum", `{"expression":"6*7"}`).Want(tool.Success, "42")
	}
}

func TestToolRateLimit(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	g.Register(`{"name":"rare","builtin":"get_current_time","rateLimit":"1/h"}`)
	g.Register(`{"name":"alias","tool":"rare"}`)
	g.Invoke("rare", `{"timezone":1}`).Want(tool.InvalidInput)
	g.Invoke("rare", nil).Want(tool.Success)
	g.Invoke("alias", nil).Want(tool.Unavailable, "1/h")
}
