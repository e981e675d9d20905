package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/api"
	"github.com/tool-gateway/gateway/e2e/harness"
)

const toolsFile = `
defaults: { timeout: 20s }
hooks:
  - { name: guard, when: preToolCall, matcher: "ws_write*", tool: allow }
toolsets:
  - { name: maths, tools: [answer, sum] }
tools:
  - { name: answer, tool: sum, bind: { expression: 6*7 }, approval: false }
  - { name: sum, builtin: calc, approval: true }
  - { name: notes, tool: ws_ls }
  - { name: allow, command: [/bin/echo, '{"decision":"allow"}'], inputSchema: { type: object } }
  - name: choose
    description: Pick one.
    inputSchema:
      type: object
      properties: { a: { type: integer, maximum: 12345678901234567890123, description: The first. } }
      oneOf: [{ required: [a] }, { required: [b] }]
    command: [/bin/echo]
sources:
  - { name: ws, builtin: workspace }
`

func TestApplyAndRollBack(t *testing.T) {
	t.Parallel()
	g := harness.Start(t, harness.Flags("--allow-command", "/bin/echo"))
	admin, path := as(t, g.Client), harness.WriteFile(t, "tools.yaml", toolsFile)
	admin.run("tools", "apply", path).prints("tool answer created (version 1)", "source ws created", "hook guard created").says("warning: choose:", "oneOf")
	admin.run("call", "answer").is("42\n")
	admin.run("tools", "list").prints("answer 1 bound read-only", "choose 1 command side effects Pick one.")
	admin.run("tools", "--toolset", "maths", "--json").has("tools.#.name", `["answer","sum"]`)
	admin.run("tools", "--search", "pick", "--format", "openai").has("0.function.name", `"choose"`)
	admin.run("tools", "show", "sum").prints("timeout: 20s", "expression string yes")
	admin.run("tools", "show", "choose", "--json").has("inputSchema.properties.a.maximum", "12345678901234567890123")

	edited := "\uFEFF" + strings.ReplaceAll(strings.Replace(toolsFile, "6*7", "6*8", 1), "\n", "\r\n")
	admin.piping(edited).run("tools", "apply", "-", "--json").
		has(`applied.#(name=="answer").change`, `"replaced"`).has(`applied.#(name=="sum").change`, `"unchanged"`)
	admin.run("tools", "versions", "answer").prints("admin bind", "admin created")
	admin.run("tools", "rollback", "answer", "1").prints("as version 3")
	admin.run("call", "answer").is("42\n")

	admin.exits(1, "tools", "delete", "sum").says("answer uses it")
	admin.run("tools", "delete", "answer", "--json").is("")
	admin.run("audit", "--kind", "tool", "--name", "answer", "--json").has("changes.#.action", `["delete","put","put","put"]`)
	admin.run("audit", "-n", "1").prints("delete tool answer 4 admin").says("--limit")
}

func TestApplySaysWhereAndHowFar(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	admin := as(t, g.Client)
	const first = "tools:\n- {name: a, builtin: calc}\n"
	admin.piping(first+"- {name: b, builtin: calc, timout: 1s}").exits(1, "tools", "apply", "-").says("standard input:3", "timout")
	g.Get("/v1/tools/a").Problem(404)
	admin.piping(first+"- name: b\n  tool: a\n  bind:\n    nothing: 1").exits(1, "tools", "apply", "-").
		prints("tool a created").says(`gateway: standard input:6: tool "b": bind.nothing: `, "Applied 1 of 2 entries.")
	admin.piping("tools: [{name: c, command: [/bin/echo]}]").exits(5, "tools", "apply", "-").says("--allow-command")
}

func TestSourcesToolsetsAndHooks(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	admin := as(t, g.Client)
	document := harness.WriteFile(t, "api.yaml", "openapi: 3.1.0\npaths: {/a: {get: {operationId: a}}, /b: {get: {operationId: b}}}\n")
	admin.run("sources", "set", "shop", "--openapi", document, "--base-url", g.URL, "--exclude", "b,c", "--header", "Accept=a, b;q=1").
		prints("source shop created (1 tool)").says(`"c" matches no tool`)
	admin.run("sources", "set", "self", "--mcp", g.URL+"/mcp", "--header", "Authorization=Bearer "+g.Agent("self", "shop").Key)
	admin.run("sources").prints("shop 1 1 api openapi document", "mcp "+g.URL)
	admin.run("sources", "show", "shop").prints("shop_a", `{"Accept":"a, b;q=1"}`)
	admin.run("sources", "refresh", "self", "--json").has("tools", `["self_shop_a"]`)
	admin.exits(2, "sources", "set", "none").says("--mcp")
	admin.exits(5, "sources", "set", "local", "--", "/bin/echo", "--stdio").says("--allow-command")
	admin.run("sources", "delete", "shop")
	g.Get("/v1/tools/shop_a").Problem(404)

	admin.run("toolsets", "set", "basics", "calc", "e*")
	admin.run("toolsets").prints("basics api calc, e*")
	admin.run("toolsets", "delete", "basics")
	admin.run("toolsets", "--json").has("toolsets", "[]")

	admin.run("hooks", "set", "guard", "--when", "preToolCall", "--matcher", "c*", "--tool", "echo")
	admin.run("hooks").prints("guard preToolCall c* echo api")
	admin.run("hooks", "delete", "guard")
	admin.run("hooks").is("").says("No hooks.")
}

func TestCheckNeedsNothingAndLeavesNothing(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	offline := user{t: t, env: []string{"HOME=" + home, "XDG_DATA_HOME=" + home, "GATEWAY_DATA_DIR=" + home + "/data", "GORACE=atexit_sleep_ms=0"}}
	check := func(code int, text string, flags ...string) output {
		t.Helper()
		return offline.exits(code, append([]string{"check", harness.WriteFile(t, "tools.yaml", text)}, flags...)...)
	}
	check(0, toolsFile).prints("No mistakes", "1 source, 1 toolset and 1 hook").says("warning: choose: the root's oneOf", "anthropic")
	check(0, toolsFile, "--json").has("valid", "true").has("unchecked", "[]").has(`tools.#(name=="notes").readOnly`, "true")
	check(0, "tools: [{name: a, tool: typo}]\nsources: [{name: s, mcp: {command: [absent]}}]").says(`not checked: source "s"`, `not checked: tool "a": "typo"`)
	check(1, "tools:\n- name: a\n  tool: calc\n  bind: {expression: 1}").says(`tools.yaml:4: tool "a": bind.expression`)
	check(1, "sources: [{name: s, builtin: files}]").says("search, workspace")
	check(1, "tools:\n- {name: a, builtin: calc, x: 1}\n- {name: 1b, builtin: calc}", "--json").has("valid", "false").has("mistakes.#", "2")
	offline.exits(1, "check", home+"/absent.yaml").says("absent.yaml")

	offline.run("schema").is(string(api.ToolsFileSchema()))
	version := strings.TrimPrefix(offline.run("version").line(), "gateway ")
	offline.run("version", "--json").has("version", `"`+version+`"`)
	if left, err := os.ReadDir(home); err != nil || len(left) > 0 {
		t.Errorf("left %v behind: %v", left, err)
	}
}
