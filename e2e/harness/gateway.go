package harness

import (
	"crypto/rand"
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// fault matches what the race detector, the runtime and net/http print about a bug.
var fault = regexp.MustCompile(`(?m)^WARNING: DATA RACE|^panic: |^fatal error: |http: panic serving`)

// Gateway is a running gateway, and a [Client] of it that holds the admin key.
// It is stopped when its test ends.
type Gateway struct {
	Client

	mu       sync.Mutex
	settings settings
	runs     []*Process // one for each start
}

// Start runs a gateway on a fresh database and returns once it is ready.
func Start(t testing.TB, options ...Option) *Gateway {
	t.Helper()
	return start(t, defaults(), options)
}

// StartFails expects a gateway to refuse to start, and returns its standard error.
func StartFails(t testing.TB, options ...Option) string {
	t.Helper()
	return newGateway(t, defaults(), options).refusal()
}

// Replica starts another gateway with the same database, keys and options.
func (g *Gateway) Replica(options ...Option) *Gateway {
	g.t.Helper()
	s := g.current()
	if s.private {
		g.t.Fatal("a private Postgres cannot be shared with a replica")
	}
	s.dataDir = ""
	return start(g.t, s, options)
}

func defaults() settings {
	secretKey := base64.StdEncoding.EncodeToString([]byte((rand.Text() + rand.Text())[:32]))
	return settings{env: []string{"GATEWAY_ADMIN_KEY=" + rand.Text() + rand.Text(), "GATEWAY_SECRET_KEY=" + secretKey}}
}

func start(t testing.TB, s settings, options []Option) *Gateway {
	t.Helper()
	g := newGateway(t, s, options)
	url, err := g.launch().AwaitURL()
	must(t, err)
	_, g.settings.listen, _ = strings.Cut(url, "://")
	g.Client = NewClient(t, url).As(g.adminKey())
	return g
}

func newGateway(t testing.TB, s settings, options []Option) *Gateway {
	t.Helper()
	s.listen = "127.0.0.1:0"
	g := &Gateway{Client: Client{t: t}, settings: s}
	g.configure(options)
	t.Cleanup(g.finish)
	return g
}

// configure applies options and makes whatever they leave open.
func (g *Gateway) configure(options []Option) {
	g.t.Helper()
	g.mu.Lock()
	defer g.mu.Unlock()
	s := &g.settings
	for _, option := range options {
		option(s)
	}
	if s.binary == "" {
		s.binary = Binary(g.t)
	}
	if s.dataDir == "" {
		s.dataDir = g.t.TempDir()
	}
	if s.databaseURL == "" && !s.private {
		s.databaseURL = Postgres(g.t).NewDatabase(g.t)
	}
	if s.toolsYAML != "" {
		if s.toolsPath == "" {
			s.toolsPath = filepath.Join(g.t.TempDir(), "tools.yaml")
		}
		// A rename, so that a running gateway never reads half a file.
		must(g.t, os.WriteFile(s.toolsPath+".new", []byte(s.toolsYAML), 0o600))
		must(g.t, os.Rename(s.toolsPath+".new", s.toolsPath))
		s.toolsYAML = ""
	}
}

func (g *Gateway) current() settings {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.settings
	s.flags, s.env = slices.Clone(s.flags), slices.Clone(s.env)
	return s
}

func (g *Gateway) launch() *Process {
	g.t.Helper()
	s := g.current()
	cmd := Command(s.binary, s.args(), s.env...)
	cmd.Dir, cmd.SysProcAttr.Credential = s.workDir, s.user
	process, err := Launch(cmd)
	must(g.t, err)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.runs = append(g.runs, process)
	return process
}

func (g *Gateway) refusal() string {
	g.t.Helper()
	process := g.launch()
	if _, err := process.AwaitURL(); err == nil || process.Running() || process.Wait() == 0 {
		g.t.Fatal("the gateway did not refuse to start")
	}
	return process.Stderr()
}

func (g *Gateway) adminKey() string {
	g.t.Helper()
	var key string
	for _, variable := range g.current().env {
		if value, ok := strings.CutPrefix(variable, "GATEWAY_ADMIN_KEY="); ok {
			key = value
		}
	}
	if key != "" {
		return key
	}
	text, err := os.ReadFile(filepath.Join(g.DataDir(), "admin.key"))
	must(g.t, err)
	return strings.TrimSpace(string(text))
}

// DataDir is the gateway's data directory.
func (g *Gateway) DataDir() string { return g.current().dataDir }

// DatabaseURL is empty for a private Postgres.
func (g *Gateway) DatabaseURL() string { return g.current().databaseURL }

// ToolsPath is the file that [Tools] made.
func (g *Gateway) ToolsPath() string { return g.current().toolsPath }

// WriteTools replaces the content of the file that [Tools] made. It does not wait for the reload.
func (g *Gateway) WriteTools(yaml string) {
	g.t.Helper()
	g.configure([]Option{Tools(yaml)})
}

// Process is the latest run of the gateway, for its id, its banner and its exit code.
func (g *Gateway) Process() *Process {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.runs[len(g.runs)-1]
}

// Logs is the standard error of every run so far.
func (g *Gateway) Logs() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	var logs strings.Builder
	for _, run := range g.runs {
		logs.WriteString(run.Stderr())
	}
	return logs.String()
}

// AwaitLog waits until the log holds text.
func (g *Gateway) AwaitLog(text string) {
	g.t.Helper()
	Eventually(g.t, "the log to hold "+text, func() bool { return strings.Contains(g.Logs(), text) })
}

// Signal sends a signal and does not wait.
func (g *Gateway) Signal(signal os.Signal) { g.Process().Signal(signal) }

// Stop sends SIGTERM and waits for a clean exit. It does nothing if the gateway has ended.
func (g *Gateway) Stop() {
	g.t.Helper()
	g.closeIdleConnections()
	if process := g.Process(); process.Running() {
		if code := process.Stop(); code != 0 {
			g.t.Errorf("after SIGTERM the gateway exited with code %d", code)
		}
	}
}

// Kill sends SIGKILL and waits for the end.
func (g *Gateway) Kill() {
	g.Signal(os.Kill)
	g.Process().Wait()
}

// Restart stops the gateway if it is running, and starts it with the same address,
// data and options, plus these. Its clients stay valid.
func (g *Gateway) Restart(options ...Option) {
	g.t.Helper()
	g.Stop()
	g.configure(options)
	_, err := g.launch().AwaitURL()
	must(g.t, err)
}

// RestartFails is [StartFails] on this gateway's data. The options do not outlast it.
func (g *Gateway) RestartFails(options ...Option) string {
	g.t.Helper()
	g.Stop()
	return newGateway(g.t, g.current(), options).refusal()
}

// finish does not drain, so calls that a test leaves hanging cost no time.
func (g *Gateway) finish() {
	if len(g.runs) == 0 {
		return
	}
	if g.current().private {
		g.Stop() // its Postgres must be gone before the directory is removed
	}
	g.Kill()
	g.closeIdleConnections()
	logs := g.Logs()
	if at := fault.FindStringIndex(logs); at != nil {
		g.t.Errorf("the gateway at %s has a bug:\n%.16000s", g.URL, logs[at[0]:])
	} else if g.t.Failed() {
		g.t.Logf("log of the gateway at %s:\n%s", g.URL, tail(logs))
	}
}

// Output is what a finished program left.
type Output struct {
	Stdout, Stderr string
	ExitCode       int
}

// Run runs the gateway's binary to its end, as a command-line tool. See [Command] for env.
func Run(t testing.TB, stdin string, env []string, args ...string) Output {
	t.Helper()
	cmd := Command(Binary(t), args, env...)
	cmd.Stdin = strings.NewReader(stdin)
	process, err := Launch(cmd)
	must(t, err)
	code := process.Wait()
	if fault.MatchString(process.Stderr()) {
		t.Errorf("gateway %s has a bug:\n%s", strings.Join(args, " "), process.Stderr())
	}
	return Output{Stdout: process.Stdout(), Stderr: process.Stderr(), ExitCode: code}
}
