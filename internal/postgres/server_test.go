package postgres

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const gatewayDirVariable = "POSTGRES_TEST_DATA_DIR"

func TestMain(m *testing.M) {
	if dir := os.Getenv(gatewayDirVariable); dir != "" {
		if err := actAsGateway(dir); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// actAsGateway runs each line of its input as a statement, and answers with a line.
func actAsGateway(dir string) error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	server, err := Start(context.Background(), Config{DataDir: dir})
	if err != nil {
		return err
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		value, err := query(server.URL(), lines.Text())
		if err != nil {
			return err
		}
		fmt.Println(value)
	}
	return server.Stop()
}

func query(url, statement string) (string, error) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.PgConn().Exec(ctx, statement).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

const (
	writeNote = "CREATE TABLE notes AS SELECT 'kept' AS note; SELECT note FROM notes"
	readNote  = "SELECT note FROM notes"
)

func start(t testing.TB, config Config) *Server {
	t.Helper()
	server, err := Start(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { must(t, server.Stop()) })
	return server
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, server *Server, statement, want string) {
	t.Helper()
	if got, err := query(server.URL(), statement); got != want {
		t.Fatalf("%s: got %q, %v; want %q", statement, got, err, want)
	}
}

func expectRefusal(t *testing.T, config Config, wants ...string) {
	t.Helper()
	server, err := Start(t.Context(), config)
	if err == nil {
		t.Fatalf("it started; stopping: %v", server.Stop())
	}
	for _, want := range wants {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q: %v", want, err)
		}
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func postmaster(t *testing.T, dataDir string) int {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dataDir, "postgres", "postmaster.pid"))
	must(t, err)
	pid, err := strconv.Atoi(strings.Split(string(text), "\n")[pidLine])
	must(t, err)
	return pid
}

func TestPrivateAndDurable(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	config := Config{DataDir: filepath.Join(home, `it's "my" data, 100% & more`, strings.Repeat("long", 30))}
	server := start(t, config)
	expect(t, server, writeNote, "kept")
	for setting, want := range map[string]string{"fsync": "on", "synchronous_commit": "on", "full_page_writes": "on", "listen_addresses": ""} {
		expect(t, server, "SHOW "+setting, want)
	}
	password := filepath.Join(config.DataDir, "postgres.password")
	for path, want := range map[string]os.FileMode{config.DataDir: 0o700, server.SocketDir(): 0o700, password: 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want mode %v", path, info, err, want)
		}
	}
	stranger, err := url.Parse(server.URL())
	must(t, err)
	for _, user := range []*url.Userinfo{url.User(role), url.UserPassword(role, "wrong"), url.User("postgres")} {
		stranger.User = user
		if _, err := query(stranger.String(), readNote); err == nil || !strings.Contains(err.Error(), invalidPassword) {
			t.Errorf("connecting as %s: %v", user, err)
		}
	}
	if _, err := Start(t.Context(), config); !errors.Is(err, ErrInUse) {
		t.Errorf("a second start: %v", err)
	}
	must(t, server.Stop())

	must(t, os.WriteFile(password, []byte("from another cluster\r\n"), 0o600))
	expectRefusal(t, config, password, "remove")
	must(t, os.Remove(password))
	if os.Geteuid() == 0 { // as after cp -r
		must(t, changeTree(server.SocketDir(), func(path string, _ os.DirEntry) error { return os.Lchown(path, 0, 0) }))
	}
	expect(t, start(t, config), readNote, "kept")
}

func TestRestartsAKilledPostgres(t *testing.T) {
	t.Parallel()
	config := Config{DataDir: filepath.Join(t.TempDir(), "a b+c"), Disposable: true}
	// What a start leaves when it is killed during initdb.
	must(t, os.MkdirAll(filepath.Join(config.DataDir, "postgres.new", "base"), 0o700))
	server := start(t, config)
	expect(t, server, writeNote, "kept")

	killed := postmaster(t, config.DataDir)
	must(t, syscall.Kill(killed, syscall.SIGKILL))
	eventually(t, "Postgres is back", func() bool {
		note, _ := query(server.URL(), readNote)
		return note == "kept" && postmaster(t, config.DataDir) != killed
	})
}

// gateway is another process that runs a private Postgres.
type gateway struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func startGateway(t *testing.T, dataDir string) *gateway {
	t.Helper()
	g := &gateway{Cmd: exec.CommandContext(t.Context(), os.Args[0])}
	g.Env = append(os.Environ(), gatewayDirVariable+"="+dataDir)
	g.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, err := g.StdoutPipe()
	must(t, err)
	g.out = bufio.NewReader(out)
	g.in, err = g.StdinPipe()
	must(t, err)
	must(t, g.Start())
	return g
}

func (g *gateway) expect(t *testing.T, statement, want string) {
	t.Helper()
	_, err := fmt.Fprintln(g.in, statement)
	if got, _ := g.out.ReadString('\n'); got != want+"\n" {
		t.Fatalf("%s: got %q, %v; want %q", statement, got, err, want)
	}
}

func (g *gateway) kill(t *testing.T) {
	t.Helper()
	must(t, g.Process.Kill())
	if g.Wait() == nil {
		t.Fatal("the gateway had already ended")
	}
}

func TestGatewayDies(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	pidFile := filepath.Join(dir, "postgres", "postmaster.pid")

	t.Log("during initdb")
	g := startGateway(t, dir)
	eventually(t, "initdb has begun", func() bool {
		begun, _ := filepath.Glob(filepath.Join(dir, "postgres*", "PG_VERSION"))
		return len(begun) > 0
	})
	g.kill(t)
	g = startGateway(t, dir)
	g.expect(t, writeNote, "kept")

	t.Log("Ctrl-C reaches the gateway only")
	pid := postmaster(t, dir)
	must(t, syscall.Kill(-g.Process.Pid, syscall.SIGINT))
	g.expect(t, readNote, "kept")
	if group, err := syscall.Getpgid(pid); err != nil || group == g.Process.Pid {
		t.Fatalf("Postgres is in group %d: %v", group, err)
	}

	t.Log("alone, and the next starts at once")
	g.kill(t)
	g = startGateway(t, dir)
	g.expect(t, readNote, "kept")

	t.Log("alone, and Postgres follows")
	g.kill(t)
	eventually(t, "Postgres has stopped", func() bool {
		_, err := os.Stat(pidFile)
		return errors.Is(err, os.ErrNotExist)
	})

	t.Log("with Postgres")
	g = startGateway(t, dir)
	g.expect(t, readNote, "kept")
	pid = postmaster(t, dir)
	must(t, syscall.Kill(pid, syscall.SIGSTOP))
	must(t, g.Process.Signal(syscall.SIGSTOP))
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	g.kill(t)
	expect(t, start(t, Config{DataDir: dir}), readNote, "kept")
}

func TestClearsOnlyItsOwnLocks(t *testing.T) {
	for text, cleared := range map[string]bool{"": true, "1\n" + inheritedDir + "\n": true, "1\n/started/by/hand\n": false} {
		dir := t.TempDir()
		for _, name := range []string{"postmaster.pid", ".s.PGSQL.5432.lock"} {
			must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		must(t, clearStaleLocks(dir))
		if left, _ := os.ReadDir(dir); (len(left) == 0) != cleared {
			t.Errorf("of lock files holding %q, %d are left", text, len(left))
		}
	}
}

func TestLeavesForeignFilesAlone(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"thesis.txt", "draft", "no Postgres cluster"},
		{"PG_VERSION", "9.6\n", "15 or newer"},
		{"PG_VERSION", "99\r\n", "postgresql-99"},
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "postgres", c.file)
		must(t, os.Mkdir(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(c.text), 0o600))
		expectRefusal(t, Config{DataDir: dir}, c.want)
		if text, err := os.ReadFile(path); string(text) != c.text {
			t.Errorf("%s now holds %q: %v", c.file, text, err)
		}
	}
}

func BenchmarkStartOnExistingData(b *testing.B) {
	config := Config{DataDir: b.TempDir()}
	must(b, start(b, config).Stop())
	for b.Loop() {
		server := start(b, config)
		b.StopTimer()
		must(b, server.Stop())
		b.StartTimer()
	}
}
