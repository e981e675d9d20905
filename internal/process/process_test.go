package process

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func TestMain(m *testing.M) {
	Init()
	os.Exit(m.Run())
}

func newLauncher(t testing.TB, hidden ...string) *Launcher {
	t.Helper()
	l, err := NewLauncher(Config{Hidden: hidden})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	return l
}

func startProgram(t testing.TB, l *Launcher, program Program, args ...string) *Process {
	t.Helper()
	cmd, err := l.Prepare(program)
	if err != nil {
		t.Fatal(err)
	}
	cmd.Args, cmd.Stdin = append(cmd.Args, args...), true
	p, err := l.Start(t.Context(), cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func startScript(t testing.TB, l *Launcher, script string, args ...string) *Process {
	t.Helper()
	return startProgram(t, l, Program{Name: "sh"}, append([]string{"-c", script, "sh"}, args...)...)
}

// finish returns all that a child with little to say printed.
func finish(t testing.TB, p *Process) (string, Exit) {
	t.Helper()
	exit, err := p.Wait()
	if err != nil {
		t.Fatal(err)
	}
	output, err := io.ReadAll(io.MultiReader(p.Stdout, p.Stderr))
	if err != nil {
		t.Fatal(err)
	}
	return string(output), exit
}

func readPIDs(t *testing.T, r io.Reader, count int) []int {
	t.Helper()
	pids, lines := make([]int, count), bufio.NewReader(r)
	for i := range pids {
		if _, err := fmt.Fscanln(lines, &pids[i]); err != nil {
			t.Fatal(err)
		}
	}
	return pids
}

// exists is true of a zombie too.
func exists(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }

func TestExit(t *testing.T) {
	l := newLauncher(t)
	for script, want := range map[string]string{
		`echo out; echo err >&2; exit 3`: "out\nerr\nexit code 3",
		`kill -TERM $$`:                  "signal 15 (terminated)",
		`echo a >/dev/stdout`:            "a\nexit code 0",
	} {
		if output, exit := finish(t, startScript(t, l, script)); output+exit.String() != want {
			t.Errorf("%s: got %q and %v, want %q", script, output, exit, want)
		}
	}
}

func TestConcurrentChildrenKeepTheirOwnOutput(t *testing.T) {
	l := newLauncher(t)
	var group sync.WaitGroup
	for i := range 64 {
		group.Go(func() {
			if output, exit := finish(t, startScript(t, l, `echo $1; exit $1`, fmt.Sprint(i))); output != fmt.Sprintln(i) || exit.Code != i {
				t.Errorf("child %d: got %q and %v", i, output, exit)
			}
		})
	}
	group.Wait()
}

func TestCloseEndsChildren(t *testing.T) {
	l := newLauncher(t)
	p := startScript(t, l, `echo $$; exec sleep 60`)
	pid := readPIDs(t, p.Stdout, 1)[0]
	if l.Close(); exists(pid) {
		t.Error("the child outlived its launcher")
	}
	if _, err := l.Start(t.Context(), Command{Path: "/bin/sh"}); err == nil {
		t.Error("a closed launcher started a child")
	}
}

func TestOtherChildrenOfTheGatewayAreLeftAlone(t *testing.T) {
	other := exec.CommandContext(t.Context(), "sh", "-c", "read line; exit 7")
	stdin, _ := other.StdinPipe()
	if err := other.Start(); err != nil {
		t.Fatal(err)
	}
	l := newLauncher(t)
	finish(t, startScript(t, l, `sleep 60 &`))
	l.Close()
	stdin.Close()
	if err := other.Wait(); err == nil || !strings.Contains(err.Error(), "exit status 7") {
		t.Errorf("got %v, want its own exit status", err)
	}
}

// BenchmarkEcho compares a confined child with a plain fork and exec.
func BenchmarkEcho(b *testing.B) {
	l := newLauncher(b, b.TempDir())
	cmd, err := l.Prepare(Program{Name: "/bin/echo"})
	if err != nil {
		b.Fatal(err)
	}
	cmd.Args = append(cmd.Args, "hello")
	measure := func(name string, run func() ([]byte, error)) {
		b.Run(name, func(b *testing.B) {
			b.SetParallelism(8)
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if output, err := run(); err != nil || string(output) != "hello\n" {
						b.Errorf("got %q, %v", output, err)
					}
				}
			})
		})
	}
	measure("plain", func() ([]byte, error) {
		plain := exec.CommandContext(b.Context(), cmd.Path, cmd.Args[1:]...)
		plain.Env = cmd.Env
		return plain.Output()
	})
	measure("confined", func() ([]byte, error) {
		p, err := l.Start(b.Context(), cmd)
		if err != nil {
			return nil, err
		}
		defer p.Close()
		if _, err := p.Wait(); err != nil {
			return nil, err
		}
		return io.ReadAll(p.Stdout)
	})
}
