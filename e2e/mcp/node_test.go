//go:build full

package mcp

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tool-gateway/gateway/e2e/harness"
)

// node22 finds a Node that can run the conformance suite.
func node22(t *testing.T) string {
	node := cmp.Or(os.Getenv("NODE22"), "node")
	output, err := exec.CommandContext(t.Context(), node, "--version").Output()
	var major int
	if _, _ = fmt.Sscanf(string(output), "v%d", &major); major < 22 {
		t.Fatalf("the MCP conformance suite needs Node 22 or later: set NODE22 to its node program (%s --version: %q, %v)", node, output, err)
	}
	return node
}

func TestTypeScriptClient(t *testing.T) {
	t.Parallel()
	dir := harness.InstallPackages(t, "examples/mcp")
	g, s := harness.Start(t), startService(t)
	const typed = `"outputSchema":{"type":"object","required":["text"]}`
	s.add(g, "large", "/large", typed)
	s.add(g, "redacted", "/echo", typed)
	s.add(g, "refund", "/act", `"approval":true`)
	addFixed(t, g, "redact", "success", `{"json":{"decision":"allow","result":{"status":"success","content":[{"text":"(withheld)"}]}}}`)
	addFixed(t, g, "broken", "error", `{"json":{"problem":"no"}}`, typed)
	addFixed(t, g, "media", "success", `{"image":{"format":"png","source":{"bytes":"`+pixel+`"}}},{"resource":{"uri":"https://example.com/b"}},
		{"document":{"format":"pdf","source":{"bytes":"JVBERg=="}}},{"audio":{"format":"wav","source":{"bytes":"`+silence+`"}}}`)
	g.MustPut("/v1/hooks/redact", `{"when":"postToolCall","matcher":"redacted","tool":"redact"}`)
	agent := g.Agent("bot", "*")
	example := func(script string, args ...string) *exec.Cmd {
		return harness.Command("node", append([]string{filepath.Join(dir, script)}, args...), "GATEWAY_URL="+g.URL, "GATEWAY_KEY="+agent.Key)
	}

	var approver sync.WaitGroup
	defer approver.Wait()
	approver.Go(func() { g.Post("/v1/calls/"+g.AwaitCall("outcome=pending_approval").ID+"/approve", `{}`).Want(200) })
	for _, c := range []struct{ tool, input, path, want, logged string }{
		{"refund", `{}`, "structuredContent.effect", "1", "needs approval"},
		{"calc", `{"expression":"6*7"}`, "content.0.text", "42", "calc, "},
		{"large", `{}`, "structuredContent", largeResult(), ""},
		{"redacted", `{"text":"secret"}`, "[isError,content.1.text]", `[true,"(withheld)"]`, ""},
		{"broken", `{}`, "isError", "true", ""},
		{"media", `{}`, "content.#.type", `["image","resource_link","resource","audio"]`, ""},
	} {
		var stderr strings.Builder
		command := example("client.js", c.tool, c.input)
		command.Stderr = &stderr
		output, err := command.Output()
		if err != nil || gjson.GetBytes(output, c.path).String() != c.want || !strings.Contains(stderr.String(), c.logged) {
			t.Errorf("%s: %v\n%.500s\n%.1000s", c.tool, err, output, &stderr)
		}
	}

	watch, err := harness.Launch(example("watch.js"))
	if err != nil {
		t.Fatal(err)
	}
	defer watch.Stop()
	harness.Eventually(t, "the first listing", func() bool { return strings.Contains(watch.Stdout(), "calc") })
	added := 0
	harness.Eventually(t, "a listing after a change", func() bool {
		added++
		s.add(g, fmt.Sprint("added", added), "/echo")
		return strings.Contains(watch.Stdout(), "added")
	})
}

func TestDocsShowTheTestedExample(t *testing.T) {
	page, _ := os.ReadFile(filepath.Join(harness.Root(t), "docs", "mcp.md"))
	example, _ := os.ReadFile(filepath.Join(harness.Root(t), "examples", "mcp", "client.js"))
	_, snippet, _ := strings.Cut(string(page), "```js\n")
	if snippet, _, _ = strings.Cut(snippet, "```"); snippet == "" || !strings.Contains(string(example), snippet) {
		t.Errorf("this is not in client.js:\n%s", snippet)
	}
}
