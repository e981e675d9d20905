// Package postgres runs the gateway's private Postgres: a real server, fully
// durable, that is reached through a Unix socket in the data directory.
package postgres

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/tool-gateway/gateway/internal/idle"
)

// Config says where the private Postgres keeps its files.
type Config struct {
	// DataDir is made if it is missing. The cluster lives in DataDir/postgres.
	DataDir string
	// Log may be nil.
	Log *slog.Logger
	// Disposable lets a cluster be lost with the machine, which makes it quicker. It is for tests.
	Disposable bool

	programs *programSource // nil for this machine's
}

const (
	// socketPort only names the socket file.
	socketPort = 5432

	firstRestartDelay = 50 * time.Millisecond
	lastRestartDelay  = 5 * time.Second
)

// Server is a private Postgres that is kept running until Stop.
type Server struct {
	cluster *Cluster
	cancel  context.CancelFunc
	stopped chan struct{}
	stopErr error
}

// Start returns once Postgres accepts connections. The context bounds the start only.
func Start(ctx context.Context, config Config) (*Server, error) {
	cluster, err := OpenCluster(ctx, config)
	if err != nil {
		return nil, err
	}
	process, err := launchPrivate(ctx, cluster)
	if err != nil {
		cluster.Close()
		return nil, err
	}
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s := &Server{cluster: cluster, cancel: cancel, stopped: make(chan struct{})}
	go func() {
		defer close(s.stopped)
		defer cluster.Close()
		s.stopErr = s.supervise(life, process)
	}()
	return s, nil
}

// URL connects this process to the database. It holds the password.
func (s *Server) URL() string { return s.cluster.socketURL(socketPort) }

// SocketDir is the directory that holds the socket.
func (s *Server) SocketDir() string { return s.cluster.dir }

// Stop shuts Postgres down cleanly and frees the data directory. Repeating it is harmless.
func (s *Server) Stop() error {
	s.cancel()
	<-s.stopped
	return s.stopErr
}

func (s *Server) supervise(life context.Context, process *Process) error {
	for process != nil {
		select {
		case <-life.Done():
			if err := process.Stop(); err != nil {
				return fmt.Errorf("stop the private Postgres: %w", err)
			}
			return nil
		case <-process.exited:
			s.cluster.log.Error("the private Postgres ended; restarting it", "cause", process.err)
			process = s.restart(life)
		}
	}
	return nil
}

// restart keeps trying, and returns nil if life ends first.
func (s *Server) restart(life context.Context) *Process {
	for delay := firstRestartDelay; idle.For(life, delay); delay = min(2*delay, lastRestartDelay) {
		process, err := launchPrivate(life, s.cluster)
		if err == nil {
			s.cluster.log.Info("the private Postgres is running again")
			return process
		}
		if life.Err() == nil {
			s.cluster.log.Error("the private Postgres did not restart", "error", err)
		}
	}
	return nil
}

func launchPrivate(ctx context.Context, cluster *Cluster) (*Process, error) {
	return cluster.Launch(ctx, socketPort,
		"listen_addresses=",
		"max_connections=100",
		// Memory is taken only as pages are used, so a small machine starts too.
		"shared_buffers=256MB",
		"wal_buffers=16MB",
		// After each checkpoint every index page that is touched is logged whole: keep them rare.
		"max_wal_size=2GB",
		"checkpoint_timeout=15min",
	)
}
