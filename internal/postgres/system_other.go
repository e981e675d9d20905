//go:build !linux

package postgres

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// inheritedDir is empty: no path leads through an open directory here.
const inheritedDir = ""

// seenByChild is the path by which a program reaches the directory that it was handed.
func seenByChild(dir string) string { return dir }

// shortAlias is a short path that leads to dir.
func shortAlias(dir string) (alias string, release func() error, err error) {
	parent, err := os.MkdirTemp("/tmp", "tool-gateway-")
	if err != nil {
		return "", nil, err
	}
	alias = filepath.Join(parent, "postgres")
	release = func() error { return errors.Join(os.Remove(alias), os.Remove(parent)) }
	// Postgres may run as another user. The cluster's own mode keeps the rest out.
	if err := errors.Join(os.Chmod(parent, 0o711), os.Symlink(dir, alias)); err != nil {
		return "", nil, errors.Join(err, release())
	}
	return alias, release, nil
}

// startTied starts a program that is interrupted if this process dies. A
// shell watches a pipe for that, since the kernel offers no signal.
func startTied(cmd *exec.Cmd) (untie func(), err error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	watcher := exec.Command("/bin/sh", "-c", `read -r line; kill -INT "$0"`, strconv.Itoa(cmd.Process.Pid))
	watcher.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if _, err = watcher.StdinPipe(); err == nil {
		err = watcher.Start()
	}
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	return func() {
		_ = watcher.Process.Kill()
		_ = watcher.Wait()
	}, nil
}
