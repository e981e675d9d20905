package process

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// family leaves three processes, each of which prints its id once in place: a background
// job, a double-forked daemon in its own session, and that daemon's child in yet another.
const family = `sleep 60 & echo $!
( setsid sh -c 'setsid sh -c "echo \$\$; exec sleep 60" & echo $$; wait' & )
read line`

func TestTreeEnds(t *testing.T) {
	l := newLauncher(t)
	for name, end := range map[string]func(*Process){
		"when the child exits": func(p *Process) { p.Stdin.Close() },
		"when killed":          (*Process).Kill,
	} {
		t.Run(name, func(t *testing.T) {
			p := startScript(t, l, family)
			pids := readPIDs(t, p.Stdout, 3)
			end(p)
			if finish(t, p); slices.ContainsFunc(pids, exists) {
				t.Errorf("some of %v are left", pids)
			}
		})
	}
}

func TestDaemonOutlivesOtherCalls(t *testing.T) {
	l := newLauncher(t)
	pids := readPIDs(t, startScript(t, l, family).Stdout, 3)
	other := startScript(t, l, family)
	readPIDs(t, other.Stdout, 3)
	other.Kill()
	finish(t, other)
	for _, pid := range pids {
		if !exists(pid) {
			t.Errorf("%d ended with another call", pid)
		}
	}
}

func TestOutputFilterFinishes(t *testing.T) {
	p := startProgram(t, newLauncher(t), Program{Name: "bash"}, "-c", `exec > >(tr a-z A-Z); echo last`)
	if output, _ := finish(t, p); output != "LAST\n" {
		t.Errorf("got %q", output)
	}
}

func TestSpawnerIsReplaced(t *testing.T) {
	l := newLauncher(t)
	p := startScript(t, l, `echo $PPID; exec sleep 60`)
	if err := syscall.Kill(readPIDs(t, p.Stdout, 1)[0], syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if _, err := p.Wait(); !errors.Is(err, ErrLost) {
		t.Errorf("got %v, want ErrLost", err)
	}
	if output, _ := finish(t, startScript(t, l, `echo again`)); output != "again\n" {
		t.Errorf("got %q", output)
	}
}

const roleVariable = "PROCESS_TEST_ROLE"

// rerun returns a command that runs the calling test again, in which inRole is true.
func rerun(t *testing.T, attr *syscall.SysProcAttr) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), roleVariable+"=1", "GORACE=atexit_sleep_ms=0")
	cmd.SysProcAttr, cmd.Dir = attr, "/"
	return cmd
}

func inRole() bool { return os.Getenv(roleVariable) != "" }

func TestTreeEndsWhenTheGatewayIsKilled(t *testing.T) {
	if inRole() {
		_, _ = io.Copy(os.Stdout, startScript(t, newLauncher(t), family).Stdout)
		return
	}
	gateway := rerun(t, nil)
	stdout, _ := gateway.StdoutPipe()
	// The spawner shares the gateway's standard error, so that ends when both have gone.
	stderr, _ := gateway.StderrPipe()
	if err := gateway.Start(); err != nil {
		t.Fatal(err)
	}
	pids := readPIDs(t, stdout, 3)
	_ = gateway.Process.Kill()
	_, _ = io.Copy(io.Discard, stderr)
	if _ = gateway.Wait(); slices.ContainsFunc(pids, exists) {
		t.Errorf("some of %v are left", pids)
	}
}

// rerunContained runs the calling test again as root of a new user namespace, with the other namespaces in flags.
func rerunContained(t *testing.T, flags uintptr) {
	output, err := rerun(t, &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | flags,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestNoZombiesAsProcessOne(t *testing.T) {
	if !inRole() {
		rerunContained(t, unix.CLONE_NEWPID|unix.CLONE_NEWNS)
		return
	}
	if err := unix.Mount("proc", "/proc", "proc", 0, ""); err != nil {
		t.Fatal(err)
	}
	p := startScript(t, newLauncher(t), family)
	readPIDs(t, p.Stdout, 3)
	p.Kill()
	finish(t, p)
	if left, _ := filepath.Glob("/proc/[0-9]*"); len(left) != 2 {
		t.Errorf("got %s, want only the gateway and its spawner", left)
	}
}
