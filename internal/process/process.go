package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tool-gateway/gateway/internal/spec"
)

// ErrLost means that a child may have run, but how it ended is not known.
var ErrLost = errors.New("the gateway lost track of the process")

// Command describes a child. [Launcher.Prepare] makes one.
type Command struct {
	// Path and Dir are absolute.
	Path string
	Dir  string
	// Args begins with the program's name.
	Args    []string
	Env     []string
	Sandbox *spec.Sandbox `json:",omitzero"`
	// Stdin asks for a pipe to the child. Without one it reads an empty input.
	Stdin bool `json:"-"`
}

// Exit is how a child ended.
type Exit struct {
	// Code is -1 if Signal ended the child.
	Code   int
	Signal syscall.Signal `json:",omitzero"`
}

func (e Exit) String() string {
	if e.Signal != 0 {
		return fmt.Sprintf("signal %d (%s)", int(e.Signal), e.Signal)
	}
	return fmt.Sprintf("exit code %d", e.Code)
}

// Process is a running child and all its descendants. Its owner calls Wait, finishes reading, and calls Close.
type Process struct {
	// Stdin is nil unless the command asked for it.
	Stdin *os.File
	// Stdout and Stderr end once Wait has returned and what was printed has been read.
	Stdout, Stderr Output

	pid     int
	spawner *spawnerLink
	control *os.File
	replies *jsontext.Decoder
}

// Start starts cmd. The context bounds only the start. After any error but [ErrLost], nothing has run.
func (l *Launcher) Start(ctx context.Context, cmd Command) (*Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	request, err := json.Marshal(cmd)
	if err != nil {
		return nil, err
	}
	p := &Process{}
	theirs, err := p.open(cmd.Stdin, l.null)
	defer func() {
		for _, file := range theirs {
			if file != l.null {
				_ = file.Close()
			}
		}
	}()
	if err == nil {
		p.spawner, err = l.deliver(theirs)
	}
	if err == nil {
		// With the spawner holding the only other end, its death shows as the end of the socket.
		_ = theirs[0].Close()
		err = p.begin(ctx, request)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// deliver sends files to the spawner, or to a new one if it turns out to have died.
func (l *Launcher) deliver(files [childFiles]*os.File) (*spawnerLink, error) {
	for retried := false; ; retried = true {
		link, err := l.link()
		if err != nil {
			return nil, err
		}
		if err = link.send(files); retried || !errors.Is(err, syscall.EPIPE) {
			return link, err
		}
		link.awaitExit()
	}
}

// open makes the control socket and the pipes, and returns the far ends.
func (p *Process) open(stdin bool, null *os.File) (theirs [childFiles]*os.File, err error) {
	if p.control, theirs[0], err = socketPair(); err != nil {
		return theirs, err
	}
	theirs[1] = null
	if stdin {
		if theirs[1], p.Stdin, err = os.Pipe(); err != nil {
			return theirs, err
		}
	}
	if p.Stdout.pipe, theirs[2], err = os.Pipe(); err != nil {
		return theirs, err
	}
	p.Stderr.pipe, theirs[3], err = os.Pipe()
	return theirs, err
}

func (p *Process) begin(ctx context.Context, request []byte) error {
	defer context.AfterFunc(ctx, func() { _ = p.control.SetDeadline(time.Now().Add(killLimit)) })()
	if _, err := p.control.Write(request); err != nil {
		return err
	}
	p.replies = jsontext.NewDecoder(p.control)
	var reply started
	if err := json.UnmarshalDecode(p.replies, &reply); err != nil {
		return ErrLost
	}
	p.pid = reply.PID
	return reply.err()
}

// Kill ends the whole tree. It may be called at any time, from any goroutine.
func (p *Process) Kill() {
	_ = p.control.SetDeadline(time.Now().Add(killLimit))
	_, _ = p.control.Write([]byte{0})
}

// Wait returns once the child has exited and none of its descendants is left.
func (p *Process) Wait() (Exit, error) {
	defer p.Stdout.finish()
	defer p.Stderr.finish()
	var exit Exit
	err := json.UnmarshalDecode(p.replies, &exit)
	if err == nil {
		return exit, nil
	}
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		p.endWithoutSpawner()
	}
	return Exit{}, ErrLost
}

// endWithoutSpawner does what it can for a tree whose spawner has died.
func (p *Process) endWithoutSpawner() {
	_ = syscall.Kill(-p.pid, syscall.SIGKILL)
	p.spawner.awaitExit()
	// As process 1, the gateway has inherited the group.
	for {
		if _, err := syscall.Wait4(-p.pid, nil, 0, nil); err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}

// Close releases the pipes, and kills the tree if it still runs.
func (p *Process) Close() {
	for _, file := range [...]*os.File{p.control, p.Stdin, p.Stdout.pipe, p.Stderr.pipe} {
		_ = file.Close()
	}
}

// Output is a stream that a child prints to. It ends with the tree, even if the
// pipe was passed to a process outside it, as ssh does with a shared connection.
type Output struct{ pipe *os.File }

func (o Output) finish() { _ = o.pipe.SetReadDeadline(time.Unix(1, 0)) }

func (o Output) Read(buffer []byte) (int, error) {
	n, err := o.pipe.Read(buffer)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	raw, err := o.pipe.SyscallConn()
	if err != nil {
		return 0, err
	}
	if err := raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), buffer) }); err != nil {
		return 0, err
	}
	if n <= 0 {
		return 0, io.EOF
	}
	return n, nil
}
