package cli_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
)

func TestKeys(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	admin := as(t, g.Client)
	key := admin.run("keys", "create", "bot", "--toolset", "*", "--context", "tenant:=9007199254740993", "--expires-in", "30d").line()
	bot := as(t, g.As(key))
	bot.run("call", "calc", "expression=1+1", "--json").has("context.tenant", "9007199254740993").has("caller", `"bot"`)
	bot.run("tools", "show", "calc").prints("expression string yes")
	id := g.Get("/v1/keys").Get("keys.0.id").Str
	if listed := admin.run("keys").prints(id + " bot agent *").Stdout; strings.Contains(listed, key) || strings.Contains(listed, "never") {
		t.Errorf("the key is shown, or never expires:\n%s", listed)
	}
	admin.run("keys", "revoke", id)
	bot.exits(5, "tools")
	admin.run("keys", "create", "idle").says("has no tools")
	admin.exits(2, "keys", "create", "bot", "--expires-in", "")
}

// spyOnSecret registers a tool, and returns a function that tells which value of the secret "token" it sends.
func spyOnSecret(t *testing.T, g *harness.Gateway) func(flags ...string) string {
	received := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { received <- r.URL.Query().Get("token") }))
	t.Cleanup(server.Close)
	g.Register(`{"name":"spy","webhook":{"url":"` + server.URL + `","query":{"token":"{{secret.token}}"}}}`)
	return func(flags ...string) string {
		as(t, g.Client).run(append([]string{"call", "spy"}, flags...)...)
		return <-received
	}
}

func TestSecrets(t *testing.T) {
	t.Parallel()
	g := harness.Start(t, harness.PrivatePostgres(), harness.Env("GATEWAY_SECRET_KEY="))
	admin, sent := as(t, g.Client), spyOnSecret(t, g)
	admin.piping("\uFEFFshared value\r\n\r\n").run("secrets", "set", "token")
	admin.piping("two\nlines\n").run("secrets", "set", "token", "--user", "u1")
	admin.piping("wrong").exits(2, "secrets", "set", "token", "--user", "")
	admin.piping("\n").exits(1, "secrets", "set", "token").says("empty")
	admin.piping("\xff\xfe").exits(1, "secrets", "set", "token").says("UTF-8")
	admin.run("secrets", "rotate-key").prints("2 secrets")
	if shared, own := sent(), sent("--context", "user=u1"); shared != "shared value" || own != "two\nlines" {
		t.Errorf("the tool got %q and %q", shared, own)
	}
	admin.run("secrets").prints("token u1")
	admin.run("secrets", "delete", "token", "--user", "u1")
	admin.run("secrets", "--json").has("secrets", `[{"name":"token"}]`)
}
