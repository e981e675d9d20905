// Package harness drives the real gateway binary from tests.
//
//	func TestMain(m *testing.M) { harness.Main(m) }
//
//	func TestCalc(t *testing.T) {
//		t.Parallel()
//		g := harness.Start(t)
//		agent := g.Agent("bot", "*")
//		if got := agent.Invoke("calc", `{"expression":"6*7"}`).Want(tool.Success).Text(); got != "42" {
//			t.Errorf("got %q", got)
//		}
//		agent.Get("/v1/keys").Problem(403)
//	}
//
// Every response is checked against api/openapi.yaml. A data race or a panic in
// a gateway fails the test, and a failed test shows the gateway's log.
//
// All of it may be used from several goroutines. A helper that fails the test ends
// the goroutine that called it, so start them with [sync.WaitGroup.Go] and wait.
//
// GATEWAY_BINARY names a binary to test instead of one built from the source.
package harness

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/tool-gateway/gateway/internal/postgres/pgtest"
)

// patience bounds every wait. It is long because it only runs out when a test fails.
const patience = 60 * time.Second

// shared is what the tests of one process have in common. Main owns it.
var shared struct {
	mu       sync.Mutex
	dir      string
	builds   map[string]func() (string, error)
	postgres *pgtest.Server
}

// Main runs a package's tests, and then removes the binaries and the Postgres that they shared.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "gateway-e2e-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	shared.dir, shared.builds = dir, map[string]func() (string, error){}
	code := m.Run()
	if shared.postgres != nil {
		_ = shared.postgres.Stop() // only temporary files are at stake
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func lockShared(t testing.TB) (unlock func()) {
	t.Helper()
	if shared.dir == "" {
		t.Fatal("this package needs: func TestMain(m *testing.M) { harness.Main(m) }")
	}
	shared.mu.Lock()
	return shared.mu.Unlock
}

// Postgres is the server that this process's tests share. A test that crashes one should start its own with [NewPostgres].
func Postgres(t testing.TB) *pgtest.Server {
	t.Helper()
	defer lockShared(t)()
	if shared.postgres == nil {
		server, err := pgtest.Start()
		must(t, err)
		shared.postgres = server
	}
	return shared.postgres
}

// NewPostgres starts a server for this test alone.
func NewPostgres(t testing.TB) *pgtest.Server {
	t.Helper()
	server, err := pgtest.Start()
	must(t, err)
	t.Cleanup(func() { must(t, server.Stop()) })
	return server
}

// Binary is the path of the gateway under test.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("GATEWAY_BINARY"); path != "" {
		return path
	}
	return Build(t, "cmd/gateway")
}

// Build compiles the main package in dir, once per process, and returns the binary's path.
// A relative dir starts at the repository's root. It may belong to another module.
func Build(t testing.TB, dir string) string {
	t.Helper()
	unlock := lockShared(t)
	build := shared.builds[dir]
	if build == nil {
		binary := filepath.Join(shared.dir, strconv.Itoa(len(shared.builds)), filepath.Base(dir))
		build = sync.OnceValues(func() (string, error) { return binary, Compile(dir, binary) })
		shared.builds[dir] = build
	}
	unlock()
	binary, err := build()
	must(t, err)
	return binary
}

// Root is the repository's root.
func Root(t testing.TB) string {
	t.Helper()
	root, err := moduleRoot()
	must(t, err)
	return root
}

// NewID makes a call id of the kind that providers make unique, so a call that has it has an identity.
func NewID() string { return "toolu_" + rand.Text() }

// Eventually polls until holds returns true. If it never does, the test fails, naming what it waited for.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v in vain for %s", patience, what)
		}
		time.Sleep(pause)
	}
}

// WriteFile writes a file into a new temporary directory and returns its path. It is executable, so it may be a script.
func WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o755))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
