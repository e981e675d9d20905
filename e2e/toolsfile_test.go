package e2e_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

const greetings = `defaults: { timeout: 45s }
tools:
  - name: greet
    description: Greet someone.
    parameters:
      who:   { type: string }
      word:  { type: string, enum: [hello, no], required: false, default: hello }
    command: [/bin/echo, "{{word}}", "{{who}}"]

  - name: greet_world
    tool: greet
    bind: { who: world }
toolsets:
  - { name: polite, tools: ["greet*"] }
sources:
  - { name: find, builtin: search }
`

func TestToolsFileLoads(t *testing.T) {
	t.Parallel()
	g := harness.Start(t, harness.Tools("\uFEFF\r\n"+strings.ReplaceAll(greetings, "\n", "\r\n")),
		harness.Flags("--tools", harness.WriteFile(t, "more.yaml", "tools: [{name: refuse, tool: greet, bind: {word: no}}]")))
	mentions(t, "the banner", g.Process().Stdout(), "greet_world")
	equal(t, "the result", g.Invoke("greet_world", nil).Text(), "hello world\n")
	equal(t, "a tool that binds another file's", g.Invoke("refuse", `{"who":"thanks"}`).Text(), "no thanks\n")
	equal(t, "the file's default", g.Get("/v1/tools/greet").Get("timeout").String(), "45s")
	equalLists(t, "the toolset", toolNames(g.Client, "toolset=polite"), "greet", "greet_world")
	g.Invoke("find_search_tools", `{"query":"greet"}`).Want(tool.Success, "greet_world")

	g.Put("/v1/tools/greet_world", `{"builtin":"echo"}`).Problem(409, g.ToolsPath())
	g.Post("/v1/tools/greet_world/rollback", `{"version":1}`).Problem(409, g.ToolsPath())
	g.Put("/v1/sources/find", `{"builtin":"workspace"}`).Problem(409, g.ToolsPath())
	for _, path := range []string{"tools/greet_world", "toolsets/polite", "sources/find"} {
		g.Delete("/v1/"+path).Problem(409, g.ToolsPath())
	}

	before := g.Get("/v1/audit").Body
	g.Restart()
	equal(t, "the audit trail after a restart", string(g.Get("/v1/audit").Body), string(before))
}

func TestMistakeInToolsFileStopsAStart(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	for _, c := range []struct {
		old, new string
		want     []string
	}{
		{"description:", "summary:", []string{"tools.yaml:4", "greet", "summary"}},
		{`"{{who}}"`, `"{{whom}}"`, []string{"tools.yaml:8", "greet", "command.2", "whom"}},
		{"who: world", "who: 7", []string{"tools.yaml:12", "greet_world", "bind.who"}},
		{"name: greet_world", "name: greet", []string{"tools.yaml:10", "already"}},
		{"45s", "45", []string{"tools.yaml:1", "timeout"}},
		{"builtin: search", "builtin: serch", []string{"tools.yaml:16", "find", "serch"}},
		{"    tool: greet", "\ttool: greet", []string{"tools.yaml:11"}},
	} {
		stderr := harness.StartFails(t, harness.Database(g.DatabaseURL()), harness.Tools(strings.Replace(greetings, c.old, c.new, 1)))
		mentions(t, "the refusal", stderr, c.want...)
	}
	g.Get("/v1/tools/greet").Problem(404)
}

func TestToolsFileReloads(t *testing.T) {
	t.Parallel()
	g := harness.Start(t, harness.Tools(greetings))
	failing := func(want float64) {
		harness.Eventually(t, "the reload", func() bool { return g.Metric("gateway_tools_file_reload_failed") == want })
	}
	changed := strings.Replace(greetings, "who: world", "who: everyone", 1)
	g.WriteTools(changed + "hooks: [{name: h, when: preToolCall, matcher: x, tool: absent}]\n")
	failing(1)
	g.AwaitLog("tools.yaml:17")
	equal(t, "the result after a mistake", g.Invoke("greet_world", nil).Text(), "hello world\n")

	g.WriteTools(changed)
	failing(0)
	result := g.Invoke("greet_world", nil).Want(tool.Success, "everyone")
	equal(t, "the changed tool's version", g.Call(result.CallID).Version, 2)
	equal(t, "the other's version", g.Get("/v1/tools/greet").Get("version").Int(), 1)

	must(t, os.Remove(g.ToolsPath()))
	failing(1)
	g.Invoke("greet_world", nil).Want(tool.Success)

	g.WriteTools("tools: [{name: sum, builtin: calc}]")
	harness.Eventually(t, "only the new tool", func() bool {
		return slices.Equal(toolNames(g.Client, ""), []string{"calc", "echo", "get_current_time", "read_result", "sum"})
	})
}
