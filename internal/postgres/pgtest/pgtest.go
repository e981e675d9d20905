// Package pgtest runs a real Postgres for tests. A package starts one in
// TestMain, and each test takes an empty database of its own.
//
// The server does not sync its files. What it committed survives Crash, but not a loss of power.
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tool-gateway/gateway/internal/postgres"
)

// portAttempts allows for another process taking a free port before Postgres does.
const portAttempts = 3

// Server is a Postgres on a loopback port. Its methods may be called concurrently.
type Server struct {
	dir       string
	cluster   *postgres.Cluster
	port      int
	databases atomic.Int64

	mu      sync.Mutex
	process *postgres.Process // nil while it is down
}

// Start makes a cluster in a temporary directory and runs it. It ends with this process at the latest.
func Start() (*Server, error) {
	dir, err := os.MkdirTemp("", "pgtest-")
	if err != nil {
		return nil, err
	}
	s := &Server{dir: dir}
	if s.cluster, err = postgres.OpenCluster(context.Background(), postgres.Config{DataDir: dir, Disposable: true}); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	for range portAttempts {
		if s.port, err = freePort(); err != nil {
			break
		}
		if err = s.Restart(); err == nil {
			return s, nil
		}
	}
	return nil, errors.Join(err, s.Stop())
}

func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	address, err := net.ResolveTCPAddr("tcp", listener.Addr().String())
	if err := errors.Join(err, listener.Close()); err != nil {
		return 0, err
	}
	return address.Port, nil
}

// NewDatabase returns the URL of an empty database, with a superuser's name
// and password. The database is dropped when the test ends.
func (s *Server) NewDatabase(t testing.TB) string {
	t.Helper()
	name := fmt.Sprintf("test_%d", s.databases.Add(1))
	if err := s.exec("CREATE DATABASE " + name + " STRATEGY file_copy"); err != nil {
		t.Fatalf("create a test database: %v", err)
	}
	t.Cleanup(func() {
		// This only saves space until Stop, and the test may have left the server down.
		_ = s.exec("DROP DATABASE " + name + " WITH (FORCE)")
	})
	return s.url(name)
}

func (s *Server) exec(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}

func (s *Server) url(database string) string {
	u := url.URL{Scheme: "postgres", User: s.cluster.User(), Host: s.Addr(), Path: database, RawQuery: "sslmode=disable"}
	return u.String()
}

// Addr is the server's host and port. It is the same after Restart.
func (s *Server) Addr() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(s.port)) }

// BinDir holds pg_dump, psql and the other programs of the server's version.
func (s *Server) BinDir() string { return s.cluster.BinDir() }

// Crash stops the server at once, without a checkpoint. It stays down until Restart.
func (s *Server) Crash() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.crash()
}

func (s *Server) crash() {
	if s.process != nil {
		s.process.Crash()
		s.process = nil
	}
}

// Restart crashes the server if it is up, starts it, and returns once it accepts connections.
func (s *Server) Restart() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.crash()
	s.process, err = s.cluster.Launch(context.Background(), s.port, "listen_addresses=127.0.0.1", "max_connections=310")
	return err
}

// Stop ends the server and removes its files.
func (s *Server) Stop() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.crash()
	s.cluster.Close()
	return os.RemoveAll(s.dir)
}
