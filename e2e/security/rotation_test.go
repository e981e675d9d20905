package security_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/internal/secret"
	"github.com/tool-gateway/gateway/tool"
)

const rotate = "/v1/secret-key/rotate"

func secretKeys(keys ...string) harness.Option {
	return harness.Env("GATEWAY_SECRET_KEY=" + strings.Join(keys, ","))
}

// storeSecrets encrypts two secrets and a waiting call's input. The function that it returns proves that they can be read.
func storeSecrets(t *testing.T, g *harness.Gateway) (check func()) {
	const input = `{"user":"ann","password":"a-password","pin":"1234","card":1}`
	site := serve(t, func(_ http.ResponseWriter, r *http.Request, _ string) string {
		return strings.ToUpper(r.Header.Get("X-Key"))
	})
	g.Register(`{"name":"login","description":"Log in.",` + loginParameters + `,"webhook":{"url":"` + site.URL + `","headers":{"X-Key":"{{secret.site}}"}}}`)
	g.Register(`{"name":"login_held","tool":"login","approval":true}`)
	putSecret(g.Client, "site", "shared-value")
	putSecret(g.Client, "site?user=ann", "own-value")
	path := submit(g.Agent("bot", "*").With("Gateway-Context", `{"user":"ann"}`), "login_held", input)
	return func() {
		t.Helper()
		g.Invoke("login", input).Want(tool.Success, "SHARED-VALUE")
		g.Post(path+"/approve", nil).Want(http.StatusOK)
		equal(t, "the waiting call's result", finished(g.Client, path).Result.Text(), "OWN-VALUE")
		site.want(t, input, input)
	}
}

func refusesToStart(t *testing.T, g *harness.Gateway, reason string, options ...harness.Option) {
	t.Helper()
	if refusal := g.RestartFails(options...); !strings.Contains(refusal, reason) || !strings.Contains(refusal, "GATEWAY_SECRET_KEY") {
		t.Errorf("want a refusal that says %q and names the variable, got %s", reason, refusal)
	}
}

func TestRotationOfTheKeyFile(t *testing.T) {
	t.Parallel()
	g := harness.Start(t, harness.PrivatePostgres(), secretKeys())
	path := filepath.Join(g.DataDir(), "secret.key")
	read := func() string {
		t.Helper()
		info, err := os.Stat(path)
		must(t, err)
		equal(t, "the key file's mode", info.Mode().Perm(), 0o600)
		key, err := os.ReadFile(path)
		must(t, err)
		return strings.TrimSpace(string(key))
	}
	check, old := storeSecrets(t, g), read()
	if output := harness.Run(t, "", []string{"GATEWAY_URL=" + g.URL, "GATEWAY_KEY=" + g.Key}, "secrets", "rotate-key"); output.ExitCode != 0 {
		t.Fatal(output.Stderr)
	}
	omits(t, "the key file", read(), old)

	refusesToStart(t, g, "wrong", secretKeys(old))
	g.Restart()
	check()
}

func TestRotationOfTheVariable(t *testing.T) {
	t.Parallel()
	old, fresh := secret.NewKey(), secret.NewKey()
	g := harness.Start(t, secretKeys(old))
	check := storeSecrets(t, g)
	g.Post(rotate, nil).Problem(http.StatusConflict, "NEW,OLD")

	refusesToStart(t, g, "missing", secretKeys())
	if _, err := os.Stat(filepath.Join(g.DataDir(), "secret.key")); err == nil {
		t.Error("a new key was made over stored secrets")
	}
	refusesToStart(t, g, "wrong", secretKeys(fresh))
	refusesToStart(t, g, "32 bytes", secretKeys("a password"))

	g.Restart(secretKeys(fresh, old))
	equal(t, "secrets encrypted again", g.Post(rotate, nil).Want(http.StatusOK).Get("reencrypted").Int(), 2)
	refusesToStart(t, g, "wrong", secretKeys(old))
	g.Restart(secretKeys(fresh))
	check()
	omits(t, "the log and the database", g.Logs()+dump(t, g), old, fresh)
}
