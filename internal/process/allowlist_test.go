package process

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/tool-gateway/gateway/internal/spec"
)

func TestAllowlist(t *testing.T) {
	root := t.TempDir()
	for _, program := range []string{"tools/ok", "tools/sub/deep", "tools-old/ok", "other/ok", "other/sub/x", "bin/box"} {
		path := filepath.Join(root, program)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{
		"tools/out": "../other/ok", "tools/door": "../other/sub", "tools/alias": "ok",
		"current": "tools", "bin/echo": "box", "bin/sh": "box",
	} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(root)
	t.Setenv("PATH", root+"/bin")
	allow, err := NewAllowlist([]string{"tools", "bin/echo"})
	if err != nil {
		t.Fatal(err)
	}
	env := func(name string) Program { return Program{Name: "tools/ok", Env: map[string]string{name: "x"}} }

	for _, program := range []Program{
		{Name: root + "/tools/ok"}, {Name: "./tools/sub/deep"}, {Name: "./ok", Dir: "tools"}, {Name: "tools/alias"},
		{Name: "current/ok"}, {Name: "echo"}, env("API_TOKEN"), env("DB_PATH"), env("NODE_ENV"), env("LANG"),
	} {
		if err := allow.Check(program); err != nil {
			t.Errorf("%+v: %v", program, err)
		}
	}
	for _, program := range []Program{
		{Name: "other/ok"}, {Name: "tools-old/ok"}, {Name: "tools/../other/ok"}, {Name: "tools/out"}, {Name: "tools/door/../ok"},
		{Name: "./ok", Dir: "other"}, {Name: "../ok", Dir: "tools/door"}, {Name: "ok", Dir: "tools"}, {Name: "sh"}, {Name: "box"},
		{Name: "other/missing"}, {Name: ""},
		env("PATH"), env("LD_PRELOAD"), env("BASH_ENV"), env("BASH_FUNC_ls%%"), env("ENV"), env("HOME"), env("PYTHONPATH"),
		env("NODE_OPTIONS"), env("PERL5OPT"), env("GIT_SSH_COMMAND"), env("npm_config_script_shell"), env("DYLD_INSERT_LIBRARIES"),
	} {
		if err := allow.Check(program); !errors.Is(err, spec.ErrCommandNotAllowed) {
			t.Errorf("%+v: got %v, want a refusal", program, err)
		}
	}
	if err := allow.Check(Program{Name: "tools/missing"}); err == nil || errors.Is(err, spec.ErrCommandNotAllowed) {
		t.Errorf("a missing program in an allowed place gave %v", err)
	}
	if err := (Allowlist{}).Check(Program{Name: "tools/ok"}); !errors.Is(err, spec.ErrCommandNotAllowed) {
		t.Errorf("an empty list gave %v", err)
	}
	for _, path := range []string{"missing", ""} {
		if _, err := NewAllowlist([]string{path}); err == nil {
			t.Errorf("%q was allowed", path)
		}
	}
}
