// Package deploy_test checks what an operator relies on: traces, TLS, packages, and the files in deploy/.
package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// shipped is the path of a file under deploy/.
func shipped(t *testing.T, name string) string {
	t.Helper()
	return filepath.Join(harness.Root(t), "deploy", name)
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// output runs a program that must succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	return output(t, harness.Command(program, args))
}

// refuses runs a program that must fail, and say why.
func refuses(t *testing.T, mention, program string, args ...string) {
	t.Helper()
	said, err := harness.Command(program, args).CombinedOutput()
	if err == nil || !strings.Contains(string(said), mention) {
		t.Errorf("%s %v: want a failure that mentions %q, got %v: %s", program, args, mention, err, said)
	}
}
