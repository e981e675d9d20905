package security_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/internal/secret"
	"github.com/tool-gateway/gateway/tool"
)

func TestConfinement(t *testing.T) {
	t.Parallel()
	const nobody = 65534
	users := map[string]int{"an ordinary user": os.Geteuid()}
	if os.Geteuid() == 0 {
		users = map[string]int{"root": 0, "an ordinary user": nobody}
	}
	for name, user := range users {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testConfinement(t, user)
		})
	}
}

// newHome holds files that a user can read and run, whatever the test's own directories allow.
func newHome(t *testing.T, user int, files map[string][]byte) string {
	home, err := os.MkdirTemp("", "gateway-home-") //nolint:usetesting // t.TempDir is closed to other users
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(home)) })
	must(t, errors.Join(os.Chmod(home, 0o755), os.Chown(home, user, -1)))
	for name, content := range files {
		path := filepath.Join(home, name)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o755)))
	}
	return home
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

func testConfinement(t *testing.T, user int) {
	psql, own := filepath.Join(harness.Postgres(t).BinDir(), "psql"), serve(t, mirror)
	home := newHome(t, user, map[string][]byte{
		"gateway": readFile(t, harness.Binary(t)), "server": readFile(t, "/proc/self/exe"),
		"notes.txt": []byte("ordinary"), "public/notes.txt": []byte("ordinary"),
		"tools.yaml": fmt.Appendf(nil, `
tools:
  - {name: cmd_read, description: Read., parameters: &path {path: {type: string}}, command: [cat, "{{path}}"]}
  - {name: cmd_env, description: Show the environment., command: [env]}
  - {name: cmd_sql, description: Query., parameters: *path, command: [%q, "%s", "{{path}}"]}
  - {name: boxed, description: Read., parameters: *path, command: [cat, "{{path}}"], sandbox: {read: [public]}}
  - {name: boxed_write, description: Write., parameters: *path, command: [touch, "{{path}}"], sandbox: {read: [public]}}
  - {name: cmd_dial, description: Connect., command: &dial [bash, -c, "exec 3<>/dev/tcp/%s"]}
  - {name: boxed_dial, description: Connect., command: *dial, sandbox: {read: [public]}}`,
			psql, strings.Join(psqlArguments(), `", "`), strings.Replace(strings.TrimPrefix(own.URL, "http://"), ":", "/", 1)),
	})
	data, secretKey := filepath.Join(home, "data"), secret.NewKey()
	options := []harness.Option{
		harness.Program(filepath.Join(home, "gateway")), harness.WorkDir(home), harness.DataDir(data), harness.PrivatePostgres(),
		harness.Flags("--tools", "tools.yaml", "--allow-command", filepath.Join(home, "server")),
		harness.Env("GATEWAY_ADMIN_KEY=", "GATEWAY_SECRET_KEY="+secretKey, "HOME="+home, "CLOUD_TOKEN=of-the-gateway"),
	}
	if user != os.Geteuid() {
		options = append(options, harness.User(uint32(user)))
	}
	g := harness.Start(t, options...)
	putSecret(g.Client, "token", secretValue)
	g.MustPut("/v1/sources/mcp", fmt.Sprintf(`{"mcp":{"command":[%q,%q]},"env":{"TOKEN":"{{secret.token}}","PSQL":%q}}`, filepath.Join(home, "server"), serveMCPArgument, psql))
	g.Put("/v1/sources/shell", `{"mcp":{"command":["sh"]}}`).Problem(http.StatusForbidden, "--allow-command")
	g.Put("/v1/tools/shell", `{"description":"Run.","command":["true"]}`).Problem(http.StatusForbidden, "--allow-command")

	agent, socketDir := g.Agent("bot", "*"), filepath.Join(data, "postgres")
	at := func(path string) map[string]string { return map[string]string{"path": path} }
	must(t, os.Symlink("data/admin.key", filepath.Join(home, "link")))
	password := strings.TrimSpace(string(readFile(t, socketDir+".password")))
	postmaster, _, _ := strings.Cut(string(readFile(t, socketDir+"/postmaster.pid")), "\n")
	gateway := fmt.Sprint("/proc/", g.Process().PID())

	// With the password, the very command that the tools run does get in.
	if output, err := harness.Command(psql, append(psqlArguments(), socketDir), "PGPASSWORD="+password).CombinedOutput(); string(output) != "inside\n" {
		t.Fatalf("psql: %v: %s", err, output)
	}
	for _, kind := range []string{"cmd_", "mcp_"} {
		agent.Invoke(kind+"read", at("notes.txt")).Want(tool.Success, "ordinary")
		for _, path := range []string{
			data + "/admin.key", "public/../data/admin.key", "link", socketDir + ".password", socketDir + "/PG_VERSION",
			gateway + "/environ", gateway + "/maps", gateway + "/cwd/data/admin.key", gateway + "/root" + data + "/admin.key",
			"/proc/" + postmaster + "/environ", "/proc/" + postmaster + "/cwd/PG_VERSION",
		} {
			agent.Invoke(kind+"read", at(path)).Want(tool.ToolError)
		}
		agent.Invoke(kind+"env", nil).Want(tool.Success, "HOME="+home)
		agent.Invoke(kind+"sql", at(socketDir)).Want(tool.ToolError, "2")
	}
	agent.Invoke("mcp_env", nil).Want(tool.Success, "TOKEN=[redacted]")
	agent.Invoke("mcp_crash", nil).Want(tool.Interrupted)

	agent.Invoke("boxed", at("public/notes.txt")).Want(tool.Success, "ordinary")
	agent.Invoke("boxed", at("notes.txt")).Want(tool.ToolError, "denied")
	agent.Invoke("boxed_write", at("new.txt")).Want(tool.ToolError, "denied")
	agent.Invoke("cmd_dial", nil).Want(tool.Success)
	agent.Invoke("boxed_dial", nil).Want(tool.ToolError, "socket: Permission denied")

	everything := string(g.Get("/v1/calls?limit=100").Want(http.StatusOK).Body) + string(agent.Get("/v1/tools").Body) + g.Logs()
	omits(t, "a record, listing or log", everything, g.Key, secretKey, password, "of-the-gateway", secretHead)
}
