package harness

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

var banner = regexp.MustCompile(`Tool Gateway is listening on (https?://\S+)\n`)

// Process is a program running in the background. It needs no test, so the benchmark uses it too.
type Process struct {
	cmd            *exec.Cmd
	stdout, stderr transcript
	exited         chan struct{}
}

// Command prepares a program with this process's environment, less any settings meant for
// another gateway. Each of env is NAME=value, and NAME= leaves that variable unset.
func Command(program string, args []string, env ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.SysProcAttr = noOrphan()
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GATEWAY_") || strings.HasPrefix(variable, "OTEL_")
	})
	// By default the race detector idles for a second at exit.
	for _, variable := range append([]string{"GORACE=atexit_sleep_ms=0"}, env...) {
		name, value, _ := strings.Cut(variable, "=")
		cmd.Env = slices.DeleteFunc(cmd.Env, func(earlier string) bool { return strings.HasPrefix(earlier, name+"=") })
		if value != "" {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	return cmd
}

// Launch starts cmd and collects its output.
func Launch(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	p.stdout.grew = make(chan struct{}, 1)
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	cmd.WaitDelay = time.Second // a grandchild may hold the pipes
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = noOrphan()
	}
	started := make(chan error)
	go func() {
		defer close(p.exited)
		runtime.LockOSThread() // for noOrphan
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // Wait reports the exit code
		}
	}()
	return p, <-started
}

// AwaitURL waits for a gateway's banner and returns the address in it.
func (p *Process) AwaitURL() (string, error) {
	timeout := time.After(patience)
	for {
		if match := banner.FindStringSubmatch(p.Stdout()); match != nil {
			return match[1], nil
		}
		select {
		case <-p.stdout.grew:
		case <-p.exited:
			return "", fmt.Errorf("the gateway ended before it was ready: %v\n%s", p.cmd.ProcessState, tail(p.Stderr()))
		case <-timeout:
			return "", fmt.Errorf("the gateway was not ready after %v\n%s", patience, tail(p.Stderr()))
		}
	}
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stdout is the standard output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr is the standard error so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Signal does nothing once the process has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Running reports whether the process has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Wait returns the exit code, which is -1 after death by a signal. A process that takes a minute is killed.
func (p *Process) Wait() int {
	timer := time.AfterFunc(patience, func() { p.Signal(os.Kill) })
	defer timer.Stop()
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

// Stop sends SIGTERM, even to a paused process, and waits.
func (p *Process) Stop() int {
	p.Signal(syscall.SIGTERM)
	p.Signal(syscall.SIGCONT)
	return p.Wait()
}

// transcript is output that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
	grew chan struct{} // nil if nobody waits
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case t.grew <- struct{}{}:
	default:
	}
	return t.text.Write(data)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

func tail(log string) string {
	const size = 16 << 10
	if len(log) > size {
		return "…" + log[len(log)-size:]
	}
	return log
}
