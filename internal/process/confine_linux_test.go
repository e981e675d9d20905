package process

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tool-gateway/gateway/internal/spec"
)

const adminKey = "the-admin-key"

// eachIsolation runs a test under every isolation that this user has, and as root once more as another user.
func eachIsolation(t *testing.T, test func(t *testing.T, l *Launcher, home, data string)) {
	for _, mode := range isolations() {
		t.Run(string(mode), func(t *testing.T) {
			home := t.TempDir()
			data := filepath.Join(home, "data")
			write(t, filepath.Join(data, "admin.key"), adminKey)
			l := newLauncher(t, data)
			l.isolations = []isolation{mode}
			test(t, l, home, data)
		})
	}
	if os.Geteuid() == 0 {
		cmd := rerun(t, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}})
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("as an ordinary user: %v\n%s", err, output)
		}
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
}

func TestHiddenPathsStayHidden(t *testing.T) {
	eachIsolation(t, func(t *testing.T, l *Launcher, home, data string) {
		key := filepath.Join(data, "admin.key")
		// It stands for Postgres, or the shell that started the gateway.
		neighbour := exec.CommandContext(t.Context(), "sleep", "60")
		neighbour.Dir, neighbour.Env = data, []string{"KEY=" + adminKey}
		if err := errors.Join(neighbour.Start(), os.Symlink(key, home+"/link")); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = neighbour.Wait() })
		sibling := readPIDs(t, startScript(t, l, `echo $$; read line`).Stdout, 1)[0]

		paths := []string{key, home + "/link", home + "/data/../data/admin.key", "/proc/self/root" + key}
		for _, pid := range []int{os.Getpid(), neighbour.Process.Pid} {
			paths = append(paths, fmt.Sprintf("/proc/%d/root%s", pid, key), fmt.Sprintf("/proc/%d/environ", pid), fmt.Sprintf("/proc/%d/mem", pid))
		}
		paths = append(paths, fmt.Sprintf("/proc/%d/cwd/admin.key", neighbour.Process.Pid), fmt.Sprintf("/proc/%d/environ", sibling))
		for _, path := range paths {
			if _, exit := finish(t, startScript(t, l, `exec <"$1"`, path)); exit.Code == 0 {
				t.Errorf("%s can be opened", path)
			}
		}
		for _, script := range []string{`exec </proc/$PPID/environ`, `echo other >"$1/admin.key"`, `rm "$1/admin.key"`, `mv "$1" "$1.moved"`} {
			if _, exit := finish(t, startScript(t, l, script, data)); exit.Code == 0 {
				t.Errorf("%s succeeded", script)
			}
		}
		if content, _ := os.ReadFile(key); string(content) != adminKey {
			t.Errorf("the key is now %q", content)
		}
		if _, err := l.Prepare(Program{Name: key}); err == nil || !strings.Contains(err.Error(), "hidden") {
			t.Errorf("a hidden program gave %v", err)
		}
	})
}

func TestCommandsWorkAsByHand(t *testing.T) {
	eachIsolation(t, func(t *testing.T, l *Launcher, home, _ string) {
		if output, _ := finish(t, startScript(t, l, `id -u`)); output != fmt.Sprintln(os.Geteuid()) {
			t.Errorf("the user is %q", output)
		}
		write(t, home+"/later/file", "made later")
		scripts := []string{`cat later/file`, `mkdir later/sub && ln later/file later/sub/ && cat later/sub/file`}
		if l.isolations[0] != landlockOnly {
			scripts = append(scripts, `cp later/file new && cat new`)
		}
		for _, script := range scripts {
			if output, _ := finish(t, startProgram(t, l, Program{Name: "sh", Dir: home}, "-c", script)); output != "made later" {
				t.Errorf("%s: got %q", script, output)
			}
		}
	})
}

func TestSandbox(t *testing.T) {
	eachIsolation(t, func(t *testing.T, l *Launcher, home, data string) {
		for _, dir := range []string{"in", "out", "other"} {
			write(t, filepath.Join(home, dir, "file"), "text")
		}
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		address := strings.Replace(listener.Addr().String(), ":", "/", 1)
		narrow := &spec.Sandbox{Read: []string{"in"}, Write: []string{"out"}}
		wide := &spec.Sandbox{Write: []string{home}, Network: true}
		for _, c := range []struct {
			sandbox *spec.Sandbox
			script  string
			works   bool
		}{
			{narrow, "cat in/file out/file >/dev/null", true},
			{narrow, "cp in/file out/copy && rm out/copy", true},
			{narrow, "cat other/file", false},
			{narrow, "ls other", false},
			{narrow, "echo >>in/file", false},
			{narrow, "touch other/new", false},
			{narrow, "exec 3<>/dev/tcp/" + address, false},
			{narrow, "exec 3<>/dev/udp/" + address, false},
			{wide, "exec 3<>/dev/tcp/" + address, true},
			{wide, "cat " + data + "/admin.key", false},
			{nil, "cat other/file && exec 3<>/dev/tcp/" + address, true},
		} {
			output, exit := finish(t, startProgram(t, l, Program{Name: "bash", Dir: home, Sandbox: c.sandbox}, "-c", c.script))
			if (exit.Code == 0) != c.works {
				t.Errorf("%s in %+v: %v: %s", c.script, c.sandbox, exit, output)
			}
		}
	})
}

func TestSandboxPathReplacedByALinkGrantsNothing(t *testing.T) {
	home, l := t.TempDir(), newLauncher(t)
	write(t, home+"/in/file", "public")
	write(t, home+"/other/file", "private")
	cmd, err := l.Prepare(Program{Name: "cat", Dir: home, Sandbox: &spec.Sandbox{Read: []string{"in"}}})
	if err = errors.Join(err, os.RemoveAll(home+"/in"), os.Symlink("other", home+"/in")); err != nil {
		t.Fatal(err)
	}
	cmd.Args = append(cmd.Args, "in/file")
	p, err := l.Start(t.Context(), cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if output, exit := finish(t, p); exit.Code == 0 {
		t.Errorf("got %q", output)
	}
}

func TestLandlockStandsInWhereNamespacesAreForbidden(t *testing.T) {
	if !inRole() {
		rerunContained(t, 0)
		return
	}
	// These limits belong to the test's own user namespace.
	write(t, "/proc/sys/user/max_user_namespaces", "0")
	write(t, "/proc/sys/user/max_mnt_namespaces", "0")
	data := t.TempDir()
	write(t, data+"/admin.key", adminKey)
	l := newLauncher(t, data)
	if output, _ := finish(t, startScript(t, l, `cat "$1/admin.key"`, data)); !strings.Contains(output, "admin.key") || l.spawner.setup.Isolation != landlockOnly {
		t.Errorf("got %q under %s", output, l.spawner.setup.Isolation)
	}
}

func TestWithoutAnyIsolationCommandsAreRefused(t *testing.T) {
	l := newLauncher(t, t.TempDir())
	l.isolations = nil
	if _, err := l.Prepare(Program{Name: "sh"}); err == nil || !strings.Contains(err.Error(), "cannot be confined") {
		t.Errorf("got %v", err)
	}
}

func TestUnconfined(t *testing.T) {
	data := t.TempDir()
	write(t, data+"/admin.key", adminKey)
	l, err := NewLauncher(Config{Hidden: []string{data}, Unconfined: true})
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	if output, _ := finish(t, startScript(t, l, `cat "$1/admin.key"`, data)); output != adminKey {
		t.Errorf("got %q", output)
	}
}
