// Package cli_test uses the command line as a person or a script would.
package cli_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tool-gateway/gateway/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// user runs commands against one gateway, with one key.
type user struct {
	t     *testing.T
	env   []string
	stdin string
}

func as(t *testing.T, c harness.Client) user {
	// The race detector would otherwise sleep for a second at each exit.
	return user{t: t, env: []string{"GATEWAY_URL=" + c.URL, "GATEWAY_KEY=" + c.Key, "GATEWAY_DATA_DIR=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}}
}

func (u user) piping(stdin string) user {
	u.stdin = stdin
	return u
}

type output struct {
	harness.Output
	t *testing.T
}

func (u user) exits(code int, args ...string) output {
	u.t.Helper()
	out := harness.Run(u.t, u.stdin, u.env, args...)
	if out.ExitCode != code {
		u.t.Fatalf("gateway %q exited with %d, want %d\n%s%s", args, out.ExitCode, code, out.Stdout, out.Stderr)
	}
	return output{out, u.t}
}

func (u user) run(args ...string) output {
	u.t.Helper()
	return u.exits(0, args...)
}

func (u user) command(args ...string) *exec.Cmd {
	return harness.Command(harness.Binary(u.t), args, u.env...)
}

func (u user) start(args ...string) *harness.Process {
	u.t.Helper()
	process, err := harness.Launch(u.command(args...))
	if err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { process.Stop() })
	return process
}

// contains disregards the padding of columns.
func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func (o output) prints(parts ...string) output {
	o.t.Helper()
	contains(o.t, o.Stdout, parts...)
	return o
}

func (o output) says(parts ...string) output {
	o.t.Helper()
	contains(o.t, o.Stderr, parts...)
	return o
}

func (o output) is(want string) output {
	o.t.Helper()
	if o.Stdout != want {
		o.t.Errorf("printed %q, want %q", o.Stdout, want)
	}
	return o
}

// has compares the JSON text at a gjson path.
func (o output) has(path, want string) output {
	o.t.Helper()
	if got := gjson.Get(o.Stdout, path+"|@ugly").Raw; got != want || !gjson.Valid(o.Stdout) {
		o.t.Errorf("%s is %s, want %s, in:\n%s", path, got, want, o.Stdout)
	}
	return o
}

func (o output) line() string { return strings.TrimSpace(o.Stdout) }

func awaitText(t *testing.T, stream func() string, text string) {
	t.Helper()
	harness.Eventually(t, text, func() bool { return strings.Contains(stream(), text) })
}
