package operations

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

// household is what must still work after a restore.
type household struct {
	agent           harness.Client
	toolUseID, call string
	effects         string
}

// settle gives a gateway a key, a secret, a file, and a call that left a line in a file.
func settle(t *testing.T, g *harness.Gateway) household {
	h := household{agent: g.Agent("bot", "*"), toolUseID: harness.NewID(), effects: filepath.Join(t.TempDir(), "effects")}
	g.MustPut("/v1/secrets/token", `{"value":"the-secret-value"}`)
	g.Register(map[string]any{
		"name": "note", "description": "Leave a line.", "env": map[string]string{"TOKEN": "{{secret.token}}"},
		"command": []string{"/bin/sh", "-c", `echo "$TOKEN" >>"$0"; echo noted`, h.effects},
	})
	h.agent.MustPut("/v1/conversations/c/files/a.bin", "\x00\xff")
	h.call = h.agent.InvokeID(h.toolUseID, "note", nil).Want(tool.Success).CallID
	return h
}

func (h household) check(t *testing.T, g *harness.Gateway) {
	t.Helper()
	must(t, os.WriteFile(h.effects, nil, 0o600))
	agent := h.agent.On(g)
	if retry := agent.InvokeID(h.toolUseID, "note", nil).Want(tool.Success, "noted"); !retry.Replayed || retry.CallID != h.call {
		t.Errorf("the retry was not replayed: %v", retry.Response)
	}
	agent.Invoke("note", nil).Want(tool.Success)
	if effects, _ := os.ReadFile(h.effects); string(effects) != "the-secret-value\n" {
		t.Errorf("want one effect, with the secret; got %q", effects)
	}
	if file := agent.Get("/v1/conversations/c/files/a.bin").Want(http.StatusOK); string(file.Body) != "\x00\xff" {
		t.Errorf("the file holds %q", file.Body)
	}
	agent.MustPut("/v1/conversations/new/files/a.txt", "sequences go on")
	g.MustPut("/v1/toolsets/new", `{"tools":["note"]}`)
}

func allowShell() harness.Option { return harness.Flags("--allow-command", "/bin/sh") }

// command runs the binary, and wants it to succeed or else to fail with this complaint.
func command(t *testing.T, complaint string, args ...string) {
	t.Helper()
	if out := harness.Run(t, "", nil, args...); (out.ExitCode == 0) != (complaint == "") || !strings.Contains(out.Stderr, complaint) {
		t.Fatalf("gateway %s: want %q, got %+v", args, complaint, out)
	}
}

func copyKeys(t *testing.T, from, to string) {
	for _, name := range []string{"admin.key", "secret.key"} {
		key, err := os.ReadFile(filepath.Join(from, name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(to, name), key, 0o600))
	}
}

func TestPrivatePostgresIsBackedUpRestoredAndMoved(t *testing.T) {
	t.Parallel()
	keyFiles := harness.Env("GATEWAY_ADMIN_KEY=", "GATEWAY_SECRET_KEY=")
	// Too long a path for a socket's address.
	first := filepath.Join(t.TempDir(), strings.Repeat("long ", 20))
	g := harness.Start(t, harness.PrivatePostgres(), harness.DataDir(first), keyFiles, allowShell())
	h := settle(t, g)
	archive, second := filepath.Join(t.TempDir(), "gateway.dump"), t.TempDir()

	command(t, "", "backup", archive, "--data-dir", first)
	if info, err := os.Stat(archive); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("want a private file, got %v, %v", info, err)
	}
	command(t, "no private Postgres", "backup", archive, "--data-dir", second)
	command(t, "another gateway", "restore", archive, "--data-dir", first)
	whole, err := os.ReadFile(archive)
	must(t, err)
	// The cut is inside the last table's rows. After them, Postgres 18 writes an index that a restore can do without.
	const zlibHeader = "\x78\x9c"
	cut := string(whole[:strings.LastIndex(string(whole), zlibHeader)+len(zlibHeader)])
	command(t, "pg_restore", "restore", harness.WriteFile(t, "cut.dump", cut), "--data-dir", second)
	command(t, "", "restore", archive, "--data-dir", second)
	command(t, "already holds data", "restore", archive, "--data-dir", second)

	restored := []harness.Option{harness.PrivatePostgres(), harness.DataDir(second), keyFiles, allowShell()}
	if complaint := harness.StartFails(t, restored...); !strings.Contains(complaint, "secret.key") {
		t.Errorf("without the secret key: %s", complaint)
	}
	copyKeys(t, first, second)
	h.check(t, harness.Start(t, restored...))

	g.Stop()
	command(t, "", "backup", archive, "--data-dir", first)
	external := harness.Postgres(t).NewDatabase(t)
	runPostgres(t, "pg_restore", "--single-transaction", "--no-owner", "--no-privileges", "--dbname", external, archive)
	g.Restart(harness.Database(external))
	h.check(t, g)
}

func TestExternalPostgresIsBackedUpAndRestored(t *testing.T) {
	t.Parallel()
	g := harness.Start(t, allowShell())
	h, archive, fresh := settle(t, g), filepath.Join(t.TempDir(), "gateway.dump"), harness.Postgres(t).NewDatabase(t)
	runPostgres(t, "pg_dump", "--format=custom", "--file", archive, g.DatabaseURL())
	runPostgres(t, "pg_restore", "--single-transaction", "--no-owner", "--no-privileges", "--dbname", fresh, archive)
	h.check(t, g.Replica(harness.Database(fresh)))
}
