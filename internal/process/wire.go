package process

import (
	"errors"
	"net"
	"os"
	"syscall"
)

// The gateway opens the spawner's socket with a setup, which is answered with a
// started. After that each byte on it carries the descriptors of one child: a
// control socket and the three standard streams. On the control socket the gateway
// sends a Command, and the spawner a started and later an Exit. Anything more from
// the gateway, or its hanging up, kills the child.
const childFiles = 4

// isolation is the means by which a spawner keeps its children from the hidden paths.
type isolation string

const unconfined isolation = "none"

type setup struct {
	Isolation isolation
	Hidden    []string
}

type started struct {
	PID   int           `json:",omitzero"`
	Error string        `json:",omitzero"`
	Errno syscall.Errno `json:",omitzero"`
}

func startedAs(pid int, err error) started {
	if err == nil {
		return started{PID: pid}
	}
	if errors.Is(err, syscall.E2BIG) {
		return started{Errno: syscall.E2BIG}
	}
	return started{Error: err.Error()}
}

func (s started) err() error {
	switch {
	case s.Errno != 0:
		return s.Errno
	case s.Error != "":
		return errors.New(s.Error)
	}
	return nil
}

// socketPair returns two connected sockets, of which ours takes deadlines.
func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return pollable(fds[0]), os.NewFile(uintptr(fds[1]), "control"), nil
}

func pollable(fd int) *os.File {
	_ = syscall.SetNonblock(fd, true)
	return os.NewFile(uintptr(fd), "control")
}

// unixConn takes over file.
func unixConn(file *os.File) (*net.UnixConn, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	unix, ok := conn.(*net.UnixConn)
	if !ok {
		return nil, errors.New("not a Unix socket")
	}
	return unix, nil
}
