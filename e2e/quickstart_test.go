package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
)

// The page's sh blocks are run as they stand. Its `gateway serve` comes after the first of them.
func TestQuickStart(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(harness.Root(t), "docs", "quickstart.md"))
	must(t, err)
	var blocks []string
	for _, match := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(page, -1) {
		blocks = append(blocks, string(match[1]))
	}
	dir, programs := t.TempDir(), t.TempDir()
	must(t, os.Symlink(harness.Binary(t), filepath.Join(programs, "gateway")))
	shell := func(script string, env ...string) string {
		cmd := harness.Command("sh", []string{"-ec", script}, append(env, "PATH="+programs+":"+os.Getenv("PATH"))...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return string(output)
	}

	shell(blocks[0])
	mentions(t, "the page", string(page), "\ngateway serve --tools tools.yaml\n")
	g := harness.Start(t, harness.PrivatePostgres(), harness.WorkDir(dir), harness.Flags("--tools", "tools.yaml"), harness.Env("GATEWAY_ADMIN_KEY="))
	output := shell(strings.Join(blocks[1:], "\n"), "GATEWAY_DATA_DIR="+g.DataDir(), "GATEWAY_URL="+g.URL)

	mentions(t, "the output", output, `"input_schema"`, `"tool_result"`, `"replayed":true`, "notes-bot", `"text":"ready\n"`,
		`gateway_tool_calls_total{outcome="success",tool="add_note"} 2`, `gateway_tool_calls_total{outcome="success",tool="probe"} 1`)
	notes, err := os.ReadFile(filepath.Join(dir, "notes.txt"))
	must(t, err)
	equal(t, "the notes", string(notes), "Order more coffee\nShip on Friday\n")
}
