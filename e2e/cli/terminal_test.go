package cli_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"github.com/tool-gateway/gateway/e2e/harness"
)

// screen is a program on a pseudo-terminal.
type screen struct {
	t       *testing.T
	cmd     *exec.Cmd
	tty     *os.File
	reading sync.WaitGroup

	mu    sync.Mutex
	shown []byte
}

func onTerminal(t *testing.T, cmd *exec.Cmd) *screen {
	t.Helper()
	cmd.Env = append(cmd.Env, "TERM=xterm")
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 100})
	if err != nil {
		t.Fatal(err)
	}
	s := &screen{t: t, cmd: cmd, tty: tty}
	s.reading.Go(func() {
		for buffer := make([]byte, 4096); ; {
			n, err := tty.Read(buffer)
			s.mu.Lock()
			s.shown = append(s.shown, buffer[:n]...)
			s.mu.Unlock()
			if err != nil {
				return
			}
		}
	})
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		s.wait()
		tty.Close()
	})
	return s
}

func (s *screen) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.shown)
}

func (s *screen) answer(prompt, keys string) {
	s.t.Helper()
	awaitText(s.t, s.text, prompt)
	if _, err := s.tty.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
}

func (s *screen) wait() int {
	_ = s.cmd.Wait()
	s.reading.Wait()
	return s.cmd.ProcessState.ExitCode()
}

func TestTypedSecretIsNotEchoed(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	admin, sent := as(t, g.Client), spyOnSecret(t, g)
	for keys, code := range map[string]int{"s3cret é\r": 0, "s3cret abandoned\x03": 130} {
		s := onTerminal(t, admin.command("secrets", "set", "token"))
		s.answer("Value of token: ", keys)
		if got := s.wait(); got != code || strings.Contains(s.text(), "s3cret") {
			t.Errorf("exit %d, want %d, and the screen shows %q", got, code, s.text())
		}
	}
	if got := sent(); got != "s3cret é" {
		t.Errorf("stored %q", got)
	}
}

func TestUntrustedTextReachesATerminalAsText(t *testing.T) {
	t.Parallel()
	const loud = `\u001b[31m\u009b\u202e\r\u0007`
	g := harness.Start(t)
	g.Register(`{"name":"loud","builtin":"echo","description":"` + loud + `"}`)
	admin := as(t, g.Client)
	id := g.InvokeID("\x1b[2J", "loud", `{"message":"`+loud+`"}`).CallID
	g.Invoke("\x1b[31m\nrow", nil)
	for _, args := range [][]string{
		{"call", "loud", "--input", `{"message":"` + loud + `"}`}, {"calls"}, {"calls", "show", id}, {"calls", "show", id, "--json"},
		{"tools"}, {"tools", "show", "loud"}, {"tools", "--format", "openai"},
	} {
		s := onTerminal(t, admin.command(args...))
		code := s.wait()
		shown := strings.NewReplacer("\r\n", "\n", "\r\x1b[K", "").Replace(s.text()) // the terminal's line ends, and progress
		if code != 0 || strings.ContainsAny(shown, "\x1b\u009b\u202e\r\a") || !strings.Contains(shown, `\u001b[31m`) {
			t.Errorf("%q: exit %d, showing %q", args, code, shown)
		}
	}
}

func TestProgressShowsOnATerminal(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	g.Register(guarded)
	s := onTerminal(t, as(t, g.Agent("bot", "*")).command("call", "guarded", "message=done"))
	awaitText(t, s.text, "Waiting for approval (")
	g.Post("/v1/calls/"+g.Calls("")[0].ID+"/approve", nil).Want(200)
	if code := s.wait(); code != 0 || !strings.HasSuffix(s.text(), "\r\x1b[Kdone\r\n") {
		t.Errorf("exit %d, showing %q", code, s.text())
	}
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	admin := as(t, harness.Start(t).Client)
	for line, want := range map[string][]string{
		"gateway tool":                   {"tools", "toolsets"},
		"gateway call ca":                {"calc"},
		"gateway tools show ec":          {"echo"},
		"gateway call calc --idem":       {"--idempotency-key"},
		"gateway calls list --outcome p": {"pending_approval"},
	} {
		shell := user{t: t, env: append(slices.Clip(admin.env), "COMP_LINE="+line)}
		if got := slices.Sorted(strings.FieldsSeq(shell.run().Stdout)); !slices.Equal(got, want) {
			t.Errorf("%q offers %q, want %q", line, got, want)
		}
	}
}
