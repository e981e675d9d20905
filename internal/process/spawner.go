package process

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// spawnerFlag is a flag so that a program which forgot [Init] refuses it and exits.
const spawnerFlag = "--spawn-for-parent"

// Init must be the first call of main, and of TestMain. In the copy of the binary
// that a [Launcher] starts, it serves the launcher and exits. Otherwise it does nothing.
func Init() {
	if len(os.Args) != 2 || os.Args[1] != spawnerFlag {
		return
	}
	if err := runSpawner(os.NewFile(3, "gateway")); err != nil {
		fmt.Fprintln(os.Stderr, "tool-spawner:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

type spawner struct {
	confinement *confinement
	forest      *forest
}

func runSpawner(socket *os.File) error {
	// Only the gateway's going ends the spawner. Ignored signals would be inherited; caught ones are not.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	gateway, err := unixConn(socket)
	if err != nil {
		return err
	}
	var wanted setup
	if err := json.UnmarshalDecode(jsontext.NewDecoder(gateway), &wanted); err != nil {
		return err
	}
	var s spawner
	if s.forest, err = newForest(); err == nil {
		s.confinement, err = newConfinement(wanted)
	}
	if failure := json.MarshalWrite(gateway, startedAs(0, err)); failure != nil || err != nil {
		return failure
	}
	defer s.forest.close()
	for {
		fds, err := receive(gateway)
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET):
			return nil
		case err != nil:
			return err
		case len(fds) == childFiles:
			go s.serve(pollable(fds[0]), fds[1:])
		default: // out of descriptors: this child fails, the others go on
			closeAll(fds)
		}
	}
}

func receive(gateway *net.UnixConn) ([]int, error) {
	control := make([]byte, syscall.CmsgSpace(4*childFiles))
	n, size, _, _, err := gateway.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	if n == 0 {
		return nil, io.EOF
	}
	messages, err := syscall.ParseSocketControlMessage(control[:size])
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	return syscall.ParseUnixRights(&messages[0])
}

// serve runs one child, and kills it when the gateway says so or hangs up.
func (s *spawner) serve(control *os.File, streams []int) {
	defer control.Close()
	var cmd Command
	if err := json.UnmarshalDecode(jsontext.NewDecoder(bufio.NewReader(control)), &cmd); err != nil {
		closeAll(streams)
		return
	}
	child := &tree{ended: make(chan struct{})}
	reported := make(chan struct{})
	go func() {
		defer close(reported)
		s.parent(child, cmd, control, streams)
	}()
	_, _ = control.Read(make([]byte, 1))
	s.forest.kill(child)
	<-reported
}

// parent confines its thread and forks from it, since Go runs nothing of ours between
// fork and exec. The thread stays locked, so it is discarded and serves nothing else.
func (s *spawner) parent(child *tree, cmd Command, control io.Writer, streams []int) {
	runtime.LockOSThread()
	err := s.confinement.enter(cmd)
	if err == nil {
		err = s.forest.start(child, cmd, streams)
	}
	closeAll(streams)
	_ = json.MarshalWrite(control, startedAs(child.pid, err))
	if err == nil {
		<-child.ended
		_ = json.MarshalWrite(control, child.exit)
	}
}

func closeAll(fds []int) {
	for _, fd := range fds {
		_ = syscall.Close(fd)
	}
}
