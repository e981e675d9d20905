package postgres

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// inheritedDir is the directory that a program was handed open. The path is
// short, and it leads there without permission to cross the directories
// above, which under /root the account that runs Postgres lacks.
const inheritedDir = "/proc/self/fd/3"

// seenByChild is the path by which a program reaches the directory that it was handed.
func seenByChild(string) string { return inheritedDir }

// shortAlias is a short path by which this process reaches dir.
func shortAlias(dir string) (alias string, release func() error, err error) {
	file, err := os.Open(dir)
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprintf("/proc/self/fd/%d", file.Fd()), file.Close, nil
}

// startTied starts a program that is interrupted if this process dies.
func startTied(cmd *exec.Cmd) (untie func(), err error) {
	cmd.SysProcAttr.Pdeathsig = syscall.SIGINT
	return func() {}, cmd.Start()
}
