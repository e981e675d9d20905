// Package process starts, confines and ends trees of child processes.
//
// The gateway never forks a tool itself. It keeps one spawner: a copy of its own
// binary that lives where the hidden paths are covered, adopts every orphan, and
// ends them all when its socket to the gateway closes. Starting a command costs
// one message and one fork.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	spawnerStartLimit = 20 * time.Second
	// killLimit bounds the wait for a killed tree, which a stuck disk can hold up.
	killLimit = 5 * time.Second
)

// Config is what a [Launcher] needs.
type Config struct {
	// Hidden lists paths that no child may read. They must exist before the first child starts.
	Hidden []string
	// Unconfined gives children all that the gateway's user has, the hidden paths included.
	Unconfined bool
	Log        *slog.Logger
}

// Launcher starts child processes. It runs nothing until it is first used.
type Launcher struct {
	config Config
	// isolations are tried in order until one works on this system.
	isolations []isolation
	null       *os.File

	mu      sync.Mutex
	spawner *spawnerLink
	closed  bool
}

// spawnerLink is the gateway's end of a running spawner.
type spawnerLink struct {
	conn   *net.UnixConn
	setup  setup
	exited chan struct{}
}

// NewLauncher returns a launcher. The program must have called [Init].
func NewLauncher(config Config) (*Launcher, error) {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	null, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	launcher := &Launcher{config: config, null: null, isolations: []isolation{unconfined}}
	if !config.Unconfined {
		launcher.isolations = isolations()
	}
	return launcher, nil
}

// Close ends every child and waits for them.
func (l *Launcher) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	if l.spawner != nil {
		l.spawner.stop()
	}
	_ = l.null.Close()
}

// link returns the running spawner, starting one if there is none.
func (l *Launcher) link() (*spawnerLink, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, errors.New("the gateway is stopping")
	}
	if l.spawner != nil {
		select {
		case <-l.spawner.exited:
			l.config.Log.Warn("the process that starts commands has died; starting another")
			l.spawner.stop()
			l.spawner = nil
		default:
			return l.spawner, nil
		}
	}
	hidden, err := realPaths(l.config.Hidden)
	if err != nil {
		return nil, err
	}
	var failures []error
	for _, mode := range l.isolations {
		wanted := setup{Isolation: mode}
		if mode != unconfined {
			wanted.Hidden = hidden
		}
		if l.spawner, err = startSpawner(wanted); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", mode, err))
			continue
		}
		if caveat := mode.caveat(); caveat != "" {
			l.config.Log.Warn(caveat, "isolation", mode)
		}
		return l.spawner, nil
	}
	return nil, fmt.Errorf("commands cannot be confined on this system, and --unconfined-commands is not set: %w",
		errors.Join(failures...))
}

// realPaths resolves the paths that exist and leaves out the rest.
func realPaths(paths []string) ([]string, error) {
	var resolved []string
	for _, path := range paths {
		if path == "" {
			continue
		}
		path, err := realPath(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		resolved = append(resolved, path)
	}
	return resolved, nil
}

func startSpawner(wanted setup) (*spawnerLink, error) {
	self, err := ownBinary()
	if err != nil {
		return nil, err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	conn, err := unixConn(ours)
	if err != nil {
		_ = theirs.Close()
		return nil, err
	}
	cmd := exec.CommandContext(context.Background(), self, spawnerFlag)
	// Under another name and in its own session, it outlives a kill aimed at the gateway and cleans up.
	cmd.Args[0] = "tool-spawner"
	cmd.SysProcAttr = wanted.Isolation.spawnerAttr()
	cmd.Env = []string{"GORACE=atexit_sleep_ms=0"}
	cmd.Dir = "/"
	cmd.Stderr = os.Stderr
	cmd.ExtraFiles = []*os.File{theirs}
	err = cmd.Start()
	_ = theirs.Close()
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	link := &spawnerLink{conn: conn, setup: wanted, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(link.exited)
	}()
	if err := link.handshake(); err != nil {
		_ = cmd.Process.Kill()
		link.stop()
		return nil, err
	}
	return link, nil
}

func (s *spawnerLink) handshake() error {
	_ = s.conn.SetReadDeadline(time.Now().Add(spawnerStartLimit))
	if err := json.MarshalWrite(s.conn, s.setup); err != nil {
		return err
	}
	var ready started
	if err := json.UnmarshalDecode(jsontext.NewDecoder(s.conn), &ready); err != nil {
		return fmt.Errorf("the spawner did not answer: %w", err)
	}
	return ready.err()
}

// send hands the spawner the descriptors of one new child.
func (s *spawnerLink) send(files [childFiles]*os.File) error {
	var fds [childFiles]int
	for i, file := range files {
		fds[i] = int(file.Fd())
	}
	_, _, err := s.conn.WriteMsgUnix([]byte{0}, syscall.UnixRights(fds[:]...), nil)
	return err
}

func (s *spawnerLink) stop() {
	_ = s.conn.Close()
	s.awaitExit()
}

func (s *spawnerLink) awaitExit() {
	select {
	case <-s.exited:
	case <-time.After(killLimit):
	}
}
