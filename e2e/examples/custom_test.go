package examples

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

// buildCustom builds a copy outside the repository, whose requirements it brings up to date as `go mod tidy` would.
func buildCustom(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "custom")
	must(t, os.CopyFS(dir, os.DirFS(example(t, "custom-build"))))
	must(t, os.WriteFile(filepath.Join(dir, "go.sum"), []byte(readFile(t, harness.Root(t), "go.sum")), 0o600))
	run(t, dir, "go", "mod", "edit", "-replace", "github.com/tool-gateway/gateway="+harness.Root(t))
	run(t, dir, "go", "list", "-mod=mod", "-deps", ".")
	return harness.Build(t, dir)
}

func TestCustomBuild(t *testing.T) {
	t.Parallel()
	g := serve(t, example(t, "custom-build"), harness.Program(buildCustom(t)))
	agent := g.Agent("bot", "*")
	chat := agent.With("Gateway-Conversation", "chat")

	wantText(t, agent.Invoke("calc", `{"expression":"6*7"}`), "42")
	agent.Invoke("log_event", `{"message":"lost"}`).Want(tool.ToolError, "Gateway-Conversation")

	chat.Invoke("write_file", `{"path":"/src/a.go","content":"// A.\npackage a\n\nvar A int\n"}`).Want(tool.Success)
	if got := chat.Invoke("code_stats", `{"path":"src/a.go"}`).Want(tool.Success).Content[0].JSON; string(got) != `{"code":2,"comments":1,"blank":1}` {
		t.Errorf("got %s", got)
	}
	chat.Invoke("code_stats", `{"path":"b.go"}`).Want(tool.ToolError, "b.go", "no such file")
	listed := agent.Get("/v1/tools?format=mcp").Want(http.StatusOK)
	if got := listed.Get(`tools.#(name=="code_stats").outputSchema.required`).Raw; got != `["code","comments","blank"]` {
		t.Errorf("the output schema requires %s", got)
	}
	if got := listed.Get(`tools.#(name=="log_error").inputSchema.properties.@keys`).Raw; got != `["message"]` {
		t.Errorf("log_error takes %s", got)
	}

	replicas := []harness.Client{chat, chat.On(g.Replica())}
	var group sync.WaitGroup
	for i := range 10 {
		group.Go(func() { replicas[i%2].Invoke("log_event", fmt.Sprintf(`{"message":"step %d"}`, i)).Want(tool.Success) })
	}
	group.Wait()
	chat.Invoke("log_error", `{"message":"x","level":"info"}`).Want(tool.InvalidInput, "level")
	chat.Invoke("log_error", `{"message":"broke"}`).Want(tool.Success)
	log := chat.Invoke("read_file", `{"path":"events.log"}`).Want(tool.Success, ` error bot "broke"`).Text()
	if strings.Count(log, ` info bot "step `) != 10 {
		t.Errorf("the log is:\n%s", log)
	}

	// A build without the tools opens the same database, and keeps the files.
	g.Restart(harness.Program(harness.Binary(t)))
	if names := agent.Get("/v1/tools?format=mcp").Strings("tools.#.name"); slices.Contains(names, "log_event") {
		t.Errorf("the plain build offers %v", names)
	}
	wantText(t, chat.Invoke("glob", `{"pattern":"**"}`), "events.log\nsrc/a.go")
}

// Each block of Go in the manual follows a link to the file that it is cut from.
func TestTheManualShowsTheCustomBuild(t *testing.T) {
	docs := filepath.Join(harness.Root(t), "docs")
	withLF := func(path string) string { return strings.ReplaceAll(readFile(t, docs, path), "\r\n", "\n") }
	page := withLF("go-tools.md")
	snippets := regexp.MustCompile("(?s)\\(([^()]+\\.go)\\):\n\n```go\n(.*?)```").FindAllStringSubmatch(page, -1)
	if len(snippets) == 0 || len(snippets) != strings.Count(page, "```go") {
		t.Fatalf("only %d blocks name their file", len(snippets))
	}
	for _, snippet := range snippets {
		if !strings.Contains(withLF(snippet[1]), snippet[2]) {
			t.Errorf("this is not in %s:\n%s", snippet[1], snippet[2])
		}
	}
}
