package e2e_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

const nobody = 65534

// newcomer is an account with an empty home directory, and no settings but a free port.
type newcomer struct {
	t            *testing.T
	binary, home string
	// account is nil for this process's own.
	account *syscall.Credential
}

func newNewcomer(t *testing.T, account *syscall.Credential) newcomer {
	// Other accounts cannot enter a test's own temporary directory, nor the one that holds the binary.
	dir, err := os.MkdirTemp("", "newcomer-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	n := newcomer{t: t, binary: harness.Binary(t), home: filepath.Join(dir, "it's home"), account: account}
	must(t, os.Mkdir(n.home, 0o700))
	if account != nil {
		must(t, os.Chmod(dir, 0o755))
		must(t, os.Chown(n.home, nobody, nobody))
		must(t, exec.Command("cp", n.binary, filepath.Join(dir, "gateway")).Run())
		n.binary = filepath.Join(dir, "gateway")
	}
	return n
}

func (n newcomer) launch(program string, args ...string) *harness.Process {
	if n.account != nil {
		program, args = "setpriv", append([]string{fmt.Sprint("--reuid=", nobody), fmt.Sprint("--regid=", nobody), "--clear-groups", "--pdeathsig=keep", program}, args...)
	}
	cmd := harness.Command(program, args, "HOME="+n.home, "XDG_DATA_HOME=", "XDG_CACHE_HOME=", "GATEWAY_LISTEN=127.0.0.1:0")
	cmd.Dir = n.home
	process, err := harness.Launch(cmd)
	must(n.t, err)
	n.t.Cleanup(func() { process.Stop() })
	return process
}

func (n newcomer) serve() (*harness.Process, harness.Client, string) {
	process := n.launch(n.binary, "serve")
	url, err := process.AwaitURL()
	must(n.t, err)
	keyPath := regexp.MustCompile(`Admin key: +(.+)`).FindStringSubmatch(process.Stdout())[1]
	key, err := os.ReadFile(keyPath)
	must(n.t, err)
	return process, harness.NewClient(n.t, url).As(strings.TrimSpace(string(key))), keyPath
}

func TestFirstStart(t *testing.T) {
	t.Parallel()
	accounts := map[string]*syscall.Credential{"this account": nil}
	if os.Geteuid() == 0 {
		accounts["an ordinary account"] = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	for name, account := range accounts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			user := newNewcomer(t, account)
			first, admin, keyPath := user.serve()
			mentions(t, "the banner", first.Stdout(), "calc", "echo", "get_current_time", user.home)
			omits(t, "the output", first.Stdout()+first.Stderr(), admin.Key)
			for _, name := range []string{"admin.key", "secret.key"} {
				info, err := os.Stat(filepath.Join(filepath.Dir(keyPath), name))
				must(t, err)
				equal(t, "the mode of "+name, info.Mode().Perm(), 0o600)
			}

			curl := user.launch("sh", "-c", regexp.MustCompile(`curl .*`).FindString(first.Stdout()))
			equal(t, "curl's exit code", curl.Wait(), 0)
			equal(t, "curl's output", strings.TrimSpace(curl.Stdout()), `{"toolUseId":"t1","status":"success","content":[{"text":"42"}]}`)

			second := user.launch(user.binary, "serve")
			equal(t, "a second gateway's exit code", second.Wait(), 1)
			mentions(t, "its refusal", second.Stderr(), "another gateway", filepath.Dir(keyPath), "--data-dir")

			admin.Register(`{"name":"sum","builtin":"calc"}`)
			id := harness.NewID()
			before := admin.InvokeID(id, "sum", `{"expression":"1+1"}`).Want(tool.Success, "2")
			first.Signal(os.Kill)
			first.Wait()

			third, again, _ := user.serve()
			equal(t, "the key after kill -9", again.Key, admin.Key)
			equal(t, "the call that a retry finds", again.InvokeID(id, "sum", `{"expression":"1+1"}`).CallID, before.CallID)
			equal(t, "the records", len(again.Calls("")), 2)
			equal(t, "the exit code after SIGTERM", third.Stop(), 0)
			if pids, _ := filepath.Glob(filepath.Join(filepath.Dir(keyPath), "*", "postmaster.pid")); len(pids) > 0 {
				t.Errorf("Postgres outlived the gateway: %v", pids)
			}
		})
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	database := harness.Postgres(t).NewDatabase(t)
	for _, c := range []struct {
		option harness.Option
		want   string
	}{
		{harness.Flags("--listne=:1"), "--listen"},
		{harness.Flags("--max-body=lots"), "--max-body"},
		{harness.Flags("--max-depth=0"), "--max-depth"},
		{harness.Flags("--retention=soon"), "--retention"},
		{harness.Flags("--log-level=loud"), "--log-level"},
		{harness.Env("GATEWAY_MAX_TURN_CALLS=-1"), "GATEWAY_MAX_TURN_CALLS"},
		{harness.Env("GATEWAY_ADMIN_KEY=short"), "at least 32"},
		{harness.Env("GATEWAY_SECRET_KEY=short"), "GATEWAY_SECRET_KEY"},
		{harness.Flags("--listen", taken.Addr().String()), "--listen"},
		{harness.Flags("--listen", "8080"), "--listen"},
		{harness.Flags("--tools", "no-such-tools.yaml"), "no-such-tools.yaml"},
		{harness.Flags("--allow-command", "/no/such/program"), "/no/such/program"},
		{harness.Database(strings.Replace(database, "/test_", "/absent_", 1)), "absent_"},
	} {
		mentions(t, "the refusal", harness.StartFails(t, harness.Database(database), c.option), c.want)
	}
}

func TestHelpAndVersion(t *testing.T) {
	t.Parallel()
	mentions(t, "the help", harness.Run(t, "", nil).Stdout, "serve")
	mentions(t, "the help of serve", harness.Run(t, "", nil, "serve", "--help").Stdout, "--database-url", "GATEWAY_DATABASE_URL", "127.0.0.1:8080")
	mentions(t, "the version", harness.Run(t, "", nil, "version").Stdout, "gateway ")
	equal(t, "the exit code of an unknown command", harness.Run(t, "", nil, "sevre").ExitCode, 2)
}
