//go:build full

package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
)

func TestTabCompletesInEachShell(t *testing.T) {
	t.Parallel()
	g, home := harness.Start(t), t.TempDir()
	if err := os.Symlink(harness.Binary(t), filepath.Join(home, "gateway")); err != nil {
		t.Fatal(err)
	}
	env := append(as(t, g.Client).env, "HOME="+home, "XDG_CONFIG_HOME="+home, "XDG_DATA_HOME="+home, "PATH="+home+":"+os.Getenv("PATH"))
	for shell, c := range map[string]struct{ flag, setup string }{
		"bash": {"--norc", `eval "$(gateway completion bash)"`},
		"zsh":  {"-f", `eval "$(gateway completion zsh)"`},
		"fish": {"--no-config", `gateway completion fish | source`},
	} {
		t.Run(shell, func(t *testing.T) {
			s := onTerminal(t, harness.Command(shell, []string{c.flag, "-i"}, env...))
			s.answer("", c.setup+"; echo set''up\r")
			s.answer("setup", "gateway call cal\t")
			s.answer("calc", "expression=1234000+321\r")
			awaitText(t, s.text, "1234321")
		})
	}
}
