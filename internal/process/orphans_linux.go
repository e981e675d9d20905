package process

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// orphanage makes the spawner the parent of every descendant whose own parent has gone.
type orphanage struct {
	// children lists those of the main thread, to which Linux gives orphans.
	children *os.File
	buffer   bytes.Buffer
}

func newOrphanage() (*orphanage, error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("adopt orphans: %w", err)
	}
	children, err := os.Open(fmt.Sprintf("/proc/self/task/%d/children", os.Getpid()))
	return &orphanage{children: children}, err
}

// markChildren labels the processes forked from now on, and all their descendants.
//
// The label is the limit on file locks: Linux has not enforced it since 2.4, it
// survives fork, exec and setsid, and setting it takes no privilege, unlike a cgroup.
// A PID namespace would hide the machine's processes from commands such as ps.
// An orphan that has changed its label belongs to no tree, and is killed.
func markChildren(mark uint64) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_LOCKS, &limit); err != nil {
		return err
	}
	limit.Cur = mark
	return os.NewSyscallError("set the file lock limit", unix.Setrlimit(unix.RLIMIT_LOCKS, &limit))
}

func markOf(pid int) (mark uint64) {
	limits, _ := os.ReadFile(fmt.Sprintf("/proc/%d/limits", pid))
	_, rest, _ := bytes.Cut(limits, []byte("Max file locks"))
	_, _ = fmt.Sscan(string(rest), &mark)
	return mark
}

func (o *orphanage) list(started map[int]*tree) []orphan {
	o.buffer.Reset()
	_, _ = o.buffer.ReadFrom(io.NewSectionReader(o.children, 0, 1<<30))
	var orphans []orphan
	for field := range bytes.FieldsSeq(o.buffer.Bytes()) {
		if pid, err := strconv.Atoi(string(field)); err == nil && started[pid] == nil {
			orphans = append(orphans, orphan{pid: pid, mark: markOf(pid)})
		}
	}
	return orphans
}

func childAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// ownBinary names the running binary, even after an upgrade has replaced its file.
func ownBinary() (string, error) { return "/proc/self/exe", nil }
