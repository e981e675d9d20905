package security_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/internal/auth/oidctest"
	"github.com/tool-gateway/gateway/tool"
)

func trusting(issuer *oidctest.Issuer) harness.Option {
	return harness.Flags("--oidc-issuer", issuer.URL, "--oidc-audience", oidctest.Audience)
}

func TestEveryRouteWithEveryRole(t *testing.T) {
	t.Parallel()
	issuer := oidctest.Start(t)
	g := harness.Start(t, trusting(issuer))
	revoked, id := g.NewKey(`{"caller":"gone","role":"admin"}`)
	g.Delete("/v1/keys/" + id).Want(http.StatusNoContent)

	type holder struct{ name, role, key string }
	holders := []holder{{"no key", "", ""}, {"a wrong key", "", g.Key + "x"}, {"a revoked key", "", revoked.Key}, {"the admin key", "admin", g.Key}}
	for _, role := range []string{"admin", "agent", "approver", "metrics"} {
		holders = append(holders, holder{role + " key", role, keyFor(g.Client, "ops", role).Key},
			holder{role + " token", role, issuer.Token(oidctest.Claims{"gateway_role": role})})
	}
	placeholder := regexp.MustCompile(`\{\w+\}`)
	for _, operation := range harness.Operations(t) {
		if len(operation.Roles) == 0 {
			t.Errorf("%s has no x-roles", operation.ID)
		}
		for _, h := range holders {
			// Accept keeps a GET of /mcp from opening a stream.
			got := g.As(h.key).With("Accept", "application/json").Do(operation.Method, placeholder.ReplaceAllString(operation.Path, "x"), nil)
			var ok bool
			switch {
			case operation.Open || slices.Contains(operation.Roles, h.role):
				ok = got.Status != http.StatusUnauthorized && got.Status != http.StatusForbidden && got.Status < http.StatusInternalServerError
			case h.role == "":
				ok = got.Status == http.StatusUnauthorized && strings.HasPrefix(got.Header.Get("WWW-Authenticate"), "Bearer")
			default:
				ok = got.Status == http.StatusForbidden
			}
			if !ok {
				t.Errorf("%s, which is for %v, with %s: %v", operation.ID, operation.Roles, h.name, got)
			}
		}
	}
}

func refusedSoon(t *testing.T, c harness.Client, reason string) {
	t.Helper()
	harness.Eventually(t, "a refusal", func() bool { return c.Get("/v1/whoami").Status != http.StatusOK })
	c.Post("/v1/invoke", c.Use("a", "get_current_time", nil)).Problem(http.StatusUnauthorized, reason)
}

func TestKeysExpireAndAreRevokedOnEveryReplica(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	replica := g.Replica()
	brief, _ := g.NewKey(map[string]any{"caller": "brief", "expiresAt": time.Now().Add(3 * time.Second)})
	first, id := g.NewKey(`{"caller":"bot","toolsets":["*"]}`)
	made := first.On(replica).Invoke("calc", `{"expression":"6*7"}`).Want(tool.Success)

	random := first.Key[strings.LastIndex(first.Key, "_")+1:]
	omits(t, "the list of keys", string(g.Get("/v1/keys").Body), random, "digest")
	omits(t, "the database", dump(t, g), random, g.Key)

	g.Delete("/v1/keys/" + id).Want(http.StatusNoContent)
	first.Get("/v1/whoami").Problem(http.StatusUnauthorized, "revoked")
	refusedSoon(t, first.On(replica), "revoked")
	refusedSoon(t, brief.On(replica), "expired")

	if again := g.Agent("bot", "*").InvokeID(made.ToolUseID, "calc", `{"expression":"6*7"}`); !again.Replayed || again.CallID != made.CallID {
		t.Error("the caller's next key lost its calls")
	}
	omits(t, "the logs", g.Logs()+replica.Logs()+g.Process().Stdout(), random, g.Key)
}

func TestOIDC(t *testing.T) {
	t.Parallel()
	issuer, stranger := oidctest.Start(t), oidctest.Start(t)
	g := harness.Start(t, trusting(issuer), harness.Flags("--oidc-context", "user=sub,org=org.id"), harness.Tools(`
tools: [{name: who, tool: echo, bind: {message: "{{context.user}} of {{context.org}}"}}]
toolsets: [{name: own, tools: [who]}]`))
	token := func(name string, value any) harness.Client {
		claims := oidctest.Claims{"gateway_toolsets": []string{"own"}, "org": map[string]string{"id": "acme"}}
		claims[name] = value
		return g.As(issuer.Token(claims))
	}
	brief := token("exp", time.Now().Add(3*time.Second).Unix())
	brief.Get("/v1/whoami") // so that it is remembered

	ann := token("sub", "ann").With("Gateway-Context", `{"user":"bob","org":"other"}`)
	made := ann.Invoke("who", nil).Want(tool.Success, "ann of acme")
	equal(t, "the caller", g.Call(made.CallID).Caller, "ann")
	equal(t, "over MCP", rpc(ann, "/mcp", "tools/call", `{"name":"who"}`).Get("result.content.0.text").String(), "ann of acme")
	ann.Invoke("calc", `{"expression":"1"}`).Want(tool.UnknownTool)
	token("gateway_toolsets", nil).Invoke("who", nil).Want(tool.UnknownTool)
	token("sub", "bob").Get("/v1/calls/" + made.CallID).Problem(http.StatusNotFound)

	token("aud", "other").Get("/v1/tools").Problem(http.StatusUnauthorized, "audience")
	token("iss", stranger.URL).Get("/v1/tools").Problem(http.StatusUnauthorized, "different provider")
	token("org", nil).Get("/v1/tools").Problem(http.StatusUnauthorized, "org.id")
	g.As(stranger.Token(oidctest.Claims{"iss": issuer.URL})).Get("/v1/tools").Problem(http.StatusUnauthorized, "signature")
	refusedSoon(t, brief, "expired")

	const metadataPath = "/.well-known/oauth-protected-resource/mcp/own"
	challenge := rpc(g.As(""), "/mcp/own", "tools/list", `{}`).Want(http.StatusUnauthorized).Header.Get("WWW-Authenticate")
	equal(t, "the challenge", challenge, `Bearer resource_metadata="`+g.URL+metadataPath+`"`)
	metadata := g.As("").Get(metadataPath).Want(http.StatusOK)
	equal(t, "the resource", metadata.Get("resource").String(), g.URL+"/mcp/own")
	equal(t, "its issuer", metadata.Get("authorization_servers.0").String(), issuer.URL)

	if refusal := g.RestartFails(harness.Flags("--oidc-audience=")); !strings.Contains(refusal, "audience") {
		t.Errorf("without an audience: %s", refusal)
	}
}

func TestAudit(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	ops := keyFor(g.Client, "ops", "admin")
	_, id := ops.NewKey(`{"caller":"bot"}`)
	resources := []struct{ kind, name, body string }{
		{"tool", "sum", `{"builtin":"calc"}`},
		{"source", "files", `{"builtin":"workspace"}`},
		{"toolset", "maths", `{"tools":["calc"]}`},
		{"hook", "check", `{"when":"preToolCall","matcher":"none","tool":"echo"}`},
		{"secret", "shop", `{"value":"never-in-the-audit"}`},
		{"key", id, ""},
	}
	for _, r := range resources {
		path := "/v1/" + r.kind + "s/" + r.name
		if r.body != "" {
			ops.MustPut(path, r.body)
		}
		g.Delete(path).Want(http.StatusNoContent)
		changes := g.Get("/v1/audit?kind=" + r.kind + "&name=" + r.name).Want(http.StatusOK)
		equal(t, r.kind+" changes", changes.Get("changes.#.[action,actor,version]").Raw, `[["delete","admin",2],["put","ops",1]]`)
	}
	ops.Put("/v1/tools/refused", `{"builtin":"none"}`).Problem(http.StatusUnprocessableEntity)

	all := g.Get("/v1/audit?limit=200").Want(http.StatusOK)
	omits(t, "the audit", string(all.Body), "never-in-the-audit", "refused")
	var paged []string
	for page := g.Get("/v1/audit?limit=7"); ; page = g.Get("/v1/audit?limit=7&cursor=" + page.Get("next").String()) {
		if paged = append(paged, page.Want(http.StatusOK).Strings("changes.#.id")...); !page.Get("next").Exists() {
			break
		}
	}
	equal(t, "the pages together", strings.Join(paged, " "), strings.Join(all.Strings("changes.#.id"), " "))
}
