package cli_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
)

func TestFindsALocalGatewayAndItsKey(t *testing.T) {
	t.Parallel()
	g := harness.Start(t, harness.Env("GATEWAY_ADMIN_KEY="))
	local := user{t: t, env: []string{"GATEWAY_DATA_DIR=" + g.DataDir()}}
	local.run("call", "calc", "expression=6*7").is("42\n")

	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the local key was sent elsewhere") }))
	defer other.Close()
	local.exits(5, "tools", "--url", other.URL).says("GATEWAY_KEY")
}

func TestFailuresHaveTheirExitCodes(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	admin := as(t, g.Client)
	admin.exits(2, "tools", "show").says("--help")
	admin.exits(2, "calls", "--outcome", "fine").says("tool_error")
	admin.exits(2, "tools", "--url", "localhost:1").says("not an address")
	admin.exits(2, "call", "echo", "message=\xff").says("UTF-8")
	admin.exits(4, "tools", "show", "missing").says(`"missing"`).is("")
	as(t, g.As("wrong")).exits(5, "tools")
	as(t, g.Agent("bot", "*")).exits(5, "keys")
	g.Stop()
	admin.exits(6, "call", "calc").says("cannot reach", g.URL)
}

func TestAnswersThatAreNotAGateways(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/v1/invoke":
			panic(http.ErrAbortHandler)
		case "/v1/keys":
			http.Redirect(w, r, "/login", http.StatusFound)
		case "/v1/hooks":
			_, _ = w.Write([]byte("<html>"))
		default:
			http.Error(w, "<html>", http.StatusBadGateway)
		}
	}))
	defer server.Close()
	u := as(t, harness.NewClient(t, server.URL).As("key"))
	u.exits(7, "call", "deploy").says("may have taken effect")
	u.exits(1, "keys", "create", "bot").says("redirects to /login")
	u.exits(1, "hooks").says("did not answer as a gateway")
	u.exits(6, "tools").says("502")
}
