package command_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/tool-gateway/gateway/internal/exec/command"
	"github.com/tool-gateway/gateway/internal/process"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
	"github.com/tool-gateway/gateway/tool"
)

func TestMain(m *testing.M) {
	process.Init()
	os.Exit(m.Run())
}

const (
	limit  = 4 << 20
	schema = `{"type":"object","properties":{"a":{},"b":{},"on":{},"mode":{"enum":["-l","-s"]}}}`
)

type fixture struct {
	*testing.T
	runner *command.Runner
}

func setUp(t *testing.T) fixture {
	launcher, err := process.NewLauncher(process.Config{Hidden: []string{t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(launcher.Close)
	return fixture{t, command.NewRunner(command.Config{Launcher: launcher, MaxResultBytes: limit})}
}

// define reads the members of a tool's JSON.
func (f fixture) define(members string) (def spec.Tool) {
	f.Helper()
	if err := jsonv2.Unmarshal([]byte("{"+members+"}"), &def); err != nil {
		f.Fatal(err)
	}
	return def
}

func (f fixture) build(members string) (tool.Tool, error) {
	return f.runner.Tool(f.define(members), tool.Spec{Name: "t", InputSchema: json.RawMessage(schema)})
}

func (f fixture) tool(members string) tool.Tool {
	f.Helper()
	built, err := f.build(members)
	if err != nil {
		f.Fatalf("%s: %v", members, err)
	}
	return built
}

type secrets map[string]string

func (s secrets) Secret(name string) (string, error) { return s[name], nil }
func (secrets) Conceal(string)                       {}

// invoke returns the outcome and the blocks, joined with "|".
func invoke(ctx context.Context, t tool.Tool, input string) string {
	ctx = tool.WithCall(ctx, tool.Call{Context: map[string]json.RawMessage{"user": []byte(`"-ann"`)}})
	result := t.Invoke(template.WithSecrets(ctx, secrets{"key": "s3cret"}), tool.Use{ID: "u1", Name: "t", Input: []byte(input)})
	parts := []string{string(result.Outcome)}
	for _, block := range result.Content {
		if block.Image != nil {
			block.Text = block.Image.Format
		}
		parts = append(parts, block.Text+string(block.JSON))
	}
	return strings.Join(parts, "|")
}

func TestResults(t *testing.T) {
	f := setUp(t)
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	if err := os.WriteFile(dir+"/run.sh", []byte("#!/bin/sh\npwd"), 0o755); err != nil {
		t.Fatal(err)
	}
	big := strings.Repeat("x", 3<<20)
	for _, c := range []struct{ def, input, want string }{
		{`"command":["true"]`, `{}`, "success"},
		{`"command":["printf"," a\\0b\\r\\n\\n"]`, `{}`, "success| a\x00b\r\n\n"},
		{`"command":["printf","caf\\351!"]`, `{}`, "success|caf\uFFFD!"},
		{`"command":["printf","\\211PNG\\r\\n\\032\\n"]`, `{}`, "success|png"},
		{`"command":["sh","-c","echo out; echo err >&2"]`, `{}`, "success|out\n|stderr:\nerr\n"},
		{`"command":["sh","-c","echo out; echo err >&2; exit 3"]`, `{}`, "tool_error|the command failed with exit code 3\nstdout:\nout\n\nstderr:\nerr\n"},
		{`"command":["false"],"okExitCodes":[0,1]`, `{}`, "success"},
		{`"command":["true"],"okExitCodes":[1]`, `{}`, "tool_error|the command failed with exit code 0"},
		{`"command":["sh","-c","kill -KILL $$"]`, `{}`, "tool_error|the command failed with signal 9 (killed)"},
		{`"command":["./run.sh"],"dir":` + strconv.Quote(dir), `{}`, "success|" + dir + "\n"},
		{`"command":["cat"]`, `{}`, "success"},
		{`"command":["cat"],"stdin":"{{a}}/{{b}}/{{secret.key}}"`, `{"a":"x\u0000{{b}}"}`, "success|x\x00{{b}}//s3cret"},
		{`"command":["cat"],"stdin":"{{a}}"`, `{"a":"` + big + `"}`, "success|" + big},
		{`"command":["true"],"stdin":"{{a}}"`, `{"a":"` + big + `"}`, "success"},
		{`"command":["true","{{a}}"]`, `{"a":"` + big + `"}`, "invalid_input|the values are too long…"},
		{`"command":["true"],"env":{"A":"{{a}}"}`, `{"a":"\u0000"}`, "invalid_input|…"},
		{`"command":["true"],"env":{"A":"{{context.team}}"}`, `{}`, "denied|…"},
		{`"command":["yes"]`, `{}`, "tool_error|the tool ran, but its result is larger than the limit of 4194304…"},
		{`"command":["sh","-c","yes >&2"]`, `{}`, "tool_error|the tool ran, but its result is larger…"},
		{`"command":["head","-c",4194304,"/dev/zero"]`, `{}`, "success|\x00…"},
		{
			`"protocol":"toolUse","command":["sh","-c","read use; echo log >&2; printf '{\"status\":\"success\",\"content\":[{\"json\":%s}]}' \"$use\""]`,
			`{"a":1234567890123456789}`, `success|{"toolUseId":"u1","name":"t","input":{"a":1234567890123456789}}`,
		},
		{`"protocol":"toolUse","command":["echo","hello"]`, `{}`, "tool_error|the tool ran, but its answer is not a ToolResult…"},
	} {
		got := invoke(t.Context(), f.tool(c.def), c.input)
		if prefix, open := strings.CutSuffix(c.want, "…"); got != c.want && (!open || !strings.HasPrefix(got, prefix)) {
			t.Errorf("%s: got %.200q, want %.200q", c.def, got, c.want)
		}
	}

	vanishing := f.tool(`"command":["./run.sh"],"dir":` + strconv.Quote(dir))
	_ = os.Remove(dir + "/run.sh")
	if got := invoke(t.Context(), vanishing, `{}`); !strings.HasPrefix(got, "unavailable|") {
		t.Errorf("a program that has gone gave %q", got)
	}
}

func TestEnvironment(t *testing.T) {
	for name, value := range map[string]string{"GATEWAY_ADMIN_KEY": "k", "PATH": ".:/usr/bin::/bin", "HOME": "/h", "TMPDIR": "/tmp", "LANG": "C", "TZ": "UTC"} {
		t.Setenv(name, value)
	}
	env := setUp(t).tool(`"command":["env"],"env":{"TZ":"Asia/Tokyo","A":"{{a}}","B":"{{b}}","KEY":"{{secret.key}}:{{context.user}}"}`)
	const want = "success|PATH=/usr/bin:/bin\nHOME=/h\nTMPDIR=/tmp\nLANG=C\nA=-1\nKEY=s3cret:-ann\nTZ=Asia/Tokyo\n"
	if got := invoke(t.Context(), env, `{"a":-1}`); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestStoppedCallsKeepTheirOutputAndLeaveNothing(t *testing.T) {
	f := setUp(t)
	script := f.tool(`"command":["sh","-c","sleep 60 & echo $!; echo >\"$0\"; wait","{{a}}"]`)
	var calls sync.WaitGroup
	for i := range 30 {
		running := filepath.Join(t.TempDir(), fmt.Sprint(i))
		if err := syscall.Mkfifo(running, 0o600); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			_, _ = os.ReadFile(running)
			cancel()
		}()
		calls.Go(func() {
			got := invoke(ctx, script, fmt.Sprintf(`{"a":%q}`, running))
			var pid int
			if _, err := fmt.Sscanf(got, "interrupted|the command was stopped before it finished\nstdout:\n%d", &pid); err != nil {
				t.Errorf("got %q", got)
			} else if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
				t.Errorf("process %d is left", pid)
			}
		})
	}
	calls.Wait()
}

func TestMistakes(t *testing.T) {
	f := setUp(t)
	for def, field := range map[string]string{
		`"command":[]`:                                           "command",
		`"command":["no-such-program"]`:                          "command.0",
		`"command":["/etc"]`:                                     "command.0",
		`"command":["/bin/{{a}}"]`:                               "command.0",
		`"command":[["echo"]]`:                                   "command.0",
		`"command":["echo","x","{{c}}"]`:                         "command.2",
		`"command":["echo","\u0000"]`:                            "command.1",
		`"command":["echo",["-n","{{c}}"]]`:                      "command.1.1",
		`"command":["echo",{"if":"c","args":["x"]}]`:             "command.1.if",
		`"command":["echo",{"if":"a","args":["{{"]}]`:            "command.1.args.0",
		`"command":["echo"],"dir":"/no/such"`:                    "dir",
		`"command":["echo"],"env":{"A=B":""}`:                    "env",
		`"command":["echo"],"env":{"A":"{{c}}"}`:                 "env.A",
		`"command":["echo"],"stdin":"{{c}}"`:                     "stdin",
		`"command":["echo"],"stdin":"x","protocol":"toolUse"`:    "stdin",
		`"command":["echo"],"okExitCodes":[0,-1]`:                "okExitCodes.1",
		`"command":["echo"],"sandbox":{"read":["/","/no/such"]}`: "sandbox.read.1",
	} {
		if _, err := f.build(def); fieldOf(err) != field {
			t.Errorf("%s: got %v, want a mistake in %s", def, err, field)
		}
	}
}

func fieldOf(err error) string {
	if mistake, ok := errors.AsType[*spec.FieldError](err); ok {
		return mistake.Field
	}
	return ""
}

func TestAllowed(t *testing.T) {
	f := fixture{T: t}
	allow, err := process.NewAllowlist([]string{"/bin/echo"})
	if err != nil {
		t.Fatal(err)
	}
	allowed := []string{`"command":["/bin/echo","{{a}}"]`, `"builtin":"calc"`}
	for _, def := range append(allowed, `"command":["/bin/cat"]`, `"command":["/bin/echo"],"env":{"LD_PRELOAD":"x"}`) {
		err := command.Allowed(f.define(def), allow)
		if want := slices.Contains(allowed, def); (err == nil) != want || !want && !errors.Is(err, spec.ErrCommandNotAllowed) {
			t.Errorf("%s: got %v", def, err)
		}
	}
}
