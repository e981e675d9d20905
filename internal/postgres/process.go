package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	stopTimeout     = 30 * time.Second
	invalidPassword = "28P01"
)

// Process is one run of a Postgres program.
type Process struct {
	cmd    *exec.Cmd
	output *output
	exited chan struct{}
	err    error // set before exited is closed
}

// Launch starts a server with further "name=value" settings and returns once it accepts connections.
func (c *Cluster) Launch(ctx context.Context, port int, settings ...string) (*Process, error) {
	all := append(c.baseSettings(), "port="+strconv.Itoa(port), "unix_socket_directories="+seenByChild(c.socketDir))
	p, err := c.spawn(ctx, c.dir, "", "postgres", asOptions(append(all, settings...))...)
	if err != nil {
		return nil, fmt.Errorf("private Postgres: %w", err)
	}
	if err := c.awaitReady(ctx, p, port); err != nil {
		_ = p.Stop() // err says more
		return nil, fmt.Errorf("private Postgres in %s: %w", c.dir, err)
	}
	return p, nil
}

// baseSettings go on the command line, where no configuration file overrides them.
func (c *Cluster) baseSettings() []string {
	return []string{
		"fsync=" + strconv.FormatBool(!c.disposable),
		"synchronous_commit=on",
		"full_page_writes=on",
		"unix_socket_permissions=0700",
		// Shared memory in /dev/shm would be outside the data directory's protection.
		"dynamic_shared_memory_type=mmap",
		"max_parallel_workers_per_gather=0",
		"jit=off",
		// Statements and error details can quote a call's input.
		"log_min_error_statement=panic",
		"log_error_verbosity=terse",
		"log_checkpoints=off",
		"log_line_prefix=",
		"logging_collector=off",
	}
}

func asOptions(settings []string) []string {
	options := make([]string, 0, 2*len(settings))
	for _, setting := range settings {
		options = append(options, "-c", setting)
	}
	return options
}

// awaitReady has no time limit, since recovery after a crash takes as long as it takes.
func (c *Cluster) awaitReady(ctx context.Context, p *Process, port int) error {
	pid := strconv.Itoa(p.cmd.Process.Pid)
	for {
		text, _ := os.ReadFile(filepath.Join(c.dir, "postmaster.pid")) // missing at first
		lines := strings.Split(string(text), "\n")
		if len(lines) > statusLine && lines[pidLine] == pid && strings.TrimSpace(lines[statusLine]) == "ready" {
			return c.checkLogin(ctx, port)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-p.exited:
			return p.failure()
		case <-time.After(pollInterval):
		}
	}
}

func (c *Cluster) checkLogin(ctx context.Context, port int) error {
	conn, err := pgconn.Connect(ctx, c.socketURL(port))
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == invalidPassword {
		return fmt.Errorf("the password in %s is not this cluster's: remove that file and a new one is made", c.passwordFile())
	}
	if err != nil {
		return err
	}
	return conn.Close(ctx)
}

// run runs a program on the cluster in dir to its end.
func (c *Cluster) run(ctx context.Context, dir, input, program string, args ...string) error {
	p, err := c.spawn(ctx, dir, input, program, args...)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		_ = p.Stop() // it is being interrupted, so it fails
		return ctx.Err()
	case <-p.exited:
	}
	if p.err != nil {
		return p.failure()
	}
	return nil
}

// spawn starts a program on the cluster in dir, once no earlier one is left there.
func (c *Cluster) spawn(ctx context.Context, dir, input, program string, args ...string) (*Process, error) {
	lock, err := c.awaitIdle(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }() // the child's copy keeps it locked
	if err := clearStaleLocks(dir); err != nil {
		return nil, err
	}
	cmd := exec.Command(filepath.Join(c.binDir, program), args...)
	p := &Process{cmd: cmd, output: &output{log: c.log}, exited: make(chan struct{})}
	cmd.Dir, cmd.Env = "/", append(environment(), "PGDATA="+seenByChild(dir))
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), p.output
	cmd.ExtraFiles = []*os.File{lock}
	// In its own session it is out of reach of the terminal's Ctrl-C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: c.account}
	// The children of a killed server may hold its output open.
	cmd.WaitDelay = time.Second

	started := make(chan error)
	go func() {
		// Linux ties a child to the thread that started it, which must therefore live as long.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		untie, err := startTied(cmd)
		started <- err
		if err != nil {
			return
		}
		p.err = cmd.Wait()
		untie()
		close(p.exited)
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// environment leaves out the gateway's keys, and PG variables meant for other servers.
func environment() []string {
	return []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}
}

// Stop ends sessions, writes a checkpoint and waits for the server to end.
func (p *Process) Stop() error {
	p.signal(syscall.SIGINT)
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
		p.signal(syscall.SIGKILL)
		<-p.exited
	}
	if p.err != nil {
		return p.failure()
	}
	return nil
}

// Crash ends the server at once, without a checkpoint, so that the next start has to recover.
func (p *Process) Crash() {
	p.signal(syscall.SIGQUIT)
	<-p.exited
}

func (p *Process) signal(signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal) // fails only if it has ended
}

func (p *Process) failure() error {
	return fmt.Errorf("%s ended with %s:\n%s", filepath.Base(p.cmd.Path), p.cmd.ProcessState, strings.Join(p.output.recent, "\n"))
}
