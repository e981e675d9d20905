// Package examples runs the programs under examples/ against the real gateway.
package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func TestMain(m *testing.M) { harness.Main(m) }

func example(t *testing.T, name string) string {
	return filepath.Join(harness.Root(t), "examples", name)
}

// serve is `gateway serve --tools tools.yaml` in dir.
func serve(t *testing.T, dir string, options ...harness.Option) *harness.Gateway {
	return harness.Start(t, append(options, harness.WorkDir(dir), harness.Flags("--tools", "tools.yaml"))...)
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, &stderr)
	}
	return string(output)
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, result harness.Result, want string) {
	t.Helper()
	if got := result.Want(tool.Success).Text(); strings.TrimSuffix(got, "\n") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
