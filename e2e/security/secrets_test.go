package security_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

// A secret's ends are letters, which every escaping leaves as they are.
const (
	secretHead, secretTail = "HeadOfSecret", "TailOfSecret"
	secretValue            = secretHead + ` /+"<é>&?` + secretTail
)

func encode64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// traces are what would be left of text in any escaping, or in base64 at any offset.
func traces(text string) []string {
	return []string{text, encode64(text[:9]), encode64(text[1:10]), encode64(text[2:11])}
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// leak repeats the secret that it was sent, in the way that the input asks.
func leak(w http.ResponseWriter, r *http.Request, body string) string {
	value := r.Header.Get("X-Key")
	switch gjson.Get(body, "as").String() {
	case "json":
		return `{"key":` + quote(value) + `,` + quote(value) + `:1}`
	case "json in json":
		return quote(quote(value))
	case "url":
		return r.RequestURI
	case "form":
		return url.QueryEscape(value)
	case "html":
		return html.EscapeString(value)
	case "base64":
		return encode64(value) + " " + encode64("a"+value) + " " + base64.RawURLEncoding.EncodeToString([]byte("ab"+value))
	case "error":
		w.WriteHeader(http.StatusUnauthorized)
		return `{"error":` + quote("bad key "+value) + `}`
	case "redirect":
		w.Header().Set("Location", "/again?key="+url.QueryEscape(value))
		w.WriteHeader(http.StatusMultipleChoices)
		return ""
	}
	return strings.Repeat(".", int(gjson.Get(body, "after").Int())) + value + strings.Repeat(".", int(gjson.Get(body, "before").Int()))
}

// deadEnd is a loopback address at which every connection is dropped.
func deadEnd(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestSecretsStayInside(t *testing.T) {
	t.Parallel()
	upstream, collector, dead := serve(t, leak), serve(t, func(http.ResponseWriter, *http.Request, string) string { return "{}" }), deadEnd(t)
	g := harness.Start(t, harness.Flags("--log-level", "debug"), harness.Env("OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL), harness.Tools(fmt.Sprintf(`
tools:
  - name: leak
    description: Repeat the key.
    inputSchema: {type: object}
    maxResultBytes: 1000
    webhook: {url: "%[1]s/{{secret.shop}}", query: {key: "{{secret.shop}}"}, headers: {X-Key: "{{secret.shop}}"}}
  - {name: selected, tool: leak, select: ".key | tonumber"}
  - {name: sliced, tool: leak, select: ".key[:16]"}
  - {name: matched, tool: leak, outputSchema: {type: object, properties: {key: {pattern: ^Head}}}}
  - {name: checked, tool: leak, outputSchema: {type: object, additionalProperties: false}}
  - {name: dial, description: Fail to connect., webhook: {url: "https://%[2]s/{{secret.shop}}?key={{secret.shop}}"}}
  - {name: drop, description: Lose the answer., webhook: {url: "http://%[2]s/{{secret.shop}}?key={{secret.shop}}"}}
  - {name: bound, tool: echo, bind: {message: "{{secret.shop}}"}}
  - {name: print, description: Print the key., command: [sh, -c, 'echo "$KEY"; echo "$KEY" >&2; exit 3'], env: {KEY: "{{secret.shop}}"}}
  - {name: wrap, description: Encode the key., command: [base64], stdin: "%[3]s{{secret.shop}}"}`, upstream.URL, dead, strings.Repeat(".", 50))))
	g.Invoke("leak", nil).Want(tool.Unavailable, "shop", "not been set")
	putSecret(g.Client, "shop", secretValue)
	agent := g.Agent("bot", "*")
	forbidden := append(traces(secretHead), traces(secretTail)...)
	call := func(name, input string, outcome tool.Outcome, mentions ...string) harness.Result {
		t.Helper()
		result := agent.Invoke(name, input).Want(outcome, mentions...)
		omits(t, name+" "+input, strings.ReplaceAll(result.Text(), "\n", ""), forbidden...)
		return result
	}
	const redacted = "[redacted]"
	for _, as := range []string{"text", "json", "json in json", "url", "form", "html", "base64"} {
		call("leak", `{"as":"`+as+`"}`, tool.Success, redacted)
	}
	call("leak", `{"as":"error"}`, tool.ToolError, "401", redacted)
	call("leak", `{"as":"redirect"}`, tool.ToolError, redacted)
	call("selected", `{"as":"json"}`, tool.ToolError, "select")
	call("sliced", `{"as":"json"}`, tool.Success, redacted)
	call("matched", `{"as":"json"}`, tool.Success, redacted)
	call("checked", `{"as":"json"}`, tool.ToolError, "output schema")
	call("dial", `{}`, tool.Unavailable)
	call("drop", `{}`, tool.Interrupted)
	call("bound", `{}`, tool.Success, redacted)
	call("print", `{}`, tool.ToolError, redacted)
	call("wrap", `{}`, tool.Success, redacted)

	// The secret is moved across the place where the preview is cut.
	cut := strings.Index(call("leak", `{"after":2000}`, tool.Success, "Truncated").Text(), "\n")
	for _, shown := range []int{4, len(secretHead), len(secretValue) - 1} {
		result := call("leak", fmt.Sprintf(`{"after":%d,"before":1000}`, cut-shown), tool.Success, "Truncated")
		omits(t, "the preview", result.Text(), secretHead[:4])
		call("read_result", fmt.Sprintf(`{"callId":%q,"offset":%d}`, result.CallID, cut-50), tool.Success, redacted)
	}
	equal(t, "from the queue", finished(agent, submit(agent, "leak", `{}`)).Result.Text(), redacted)
	equal(t, "over MCP", rpc(agent, "/mcp", "tools/call", `{"name":"leak"}`).Get("result.content.0.text").String(), redacted)
	equal(t, "in a turn", agent.Post(turns, turn("leak", `{}`)).Get("messages.0.content.0.content.0.text").String(), redacted)

	g.Get("/v1/secrets/shop").Problem(http.StatusMethodNotAllowed)
	for _, body := range []string{`{"value":"` + secretHead, `{"value":["` + secretHead + `"]}`, secretHead} {
		omits(t, "a refusal", string(g.Put("/v1/secrets/shop", body).Want(400, 422).Body), secretHead)
	}
	for _, path := range []string{"/v1/calls?limit=100", "/v1/secrets", "/v1/tools", "/v1/tools?format=openai", "/v1/tools/bound/versions", "/v1/audit", "/metrics"} {
		omits(t, path, string(g.Get(path).Want(http.StatusOK).Body), forbidden...)
	}
	omits(t, "the database", dump(t, g), forbidden...)
	g.Stop() // which sends the last spans
	omits(t, "the log", g.Logs(), forbidden...)
	spans := strings.Join(collector.received(), "")
	equal(t, "spans were sent", strings.Contains(spans, "execute_tool dial"), true)
	omits(t, "the spans", spans, forbidden...)
}

func TestUpstreamCredentials(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)

	run(t, g, "each end user's own", func(_ *testing.T, admin harness.Client) {
		owners := map[string]string{"token-of-all": "everyone", "token-of-ann": "ann", "token-of-7": "seven"}
		crm := serve(t, func(_ http.ResponseWriter, r *http.Request, _ string) string {
			return owners[r.Header.Get("X-Key")] + " " + r.Header.Get("X-Key")
		})
		admin.Register(`{"name":"crm","description":"Look up.","webhook":{"url":"` + crm.URL + `","headers":{"X-Key":"{{secret.crm}}"}}}`)
		putSecret(admin, "crm?user=ann", "token-of-ann")
		putSecret(admin, "crm?user=7", "token-of-7")
		user := func(user string) harness.Client { return admin.With("Gateway-Context", `{"user":`+user+`}`) }
		user(`"ann"`).Invoke("crm", nil).Want(tool.Success, "ann [redacted]")
		user(`7`).Invoke("crm", nil).Want(tool.Success, "seven [redacted]")
		user(`"bob"`).Invoke("crm", nil).Want(tool.Unavailable, "not been set")

		admin.Put("/v1/secrets/crm?user=", `{"value":"x"}`).Problem(http.StatusBadRequest, "user")
		putSecret(admin, "crm", "token-of-all")
		user(`"bob"`).Invoke("crm", nil).Want(tool.Success, "everyone")
		pinned, _ := admin.NewKey(`{"caller":"bob","toolsets":["*"],"context":{"user":"bob"}}`)
		pinned.With("Gateway-Context", `{"user":"ann"}`).Invoke("crm", nil).Want(tool.Success, "everyone")
		admin.Delete("/v1/secrets/crm?user=ann").Want(http.StatusNoContent)
		user(`"ann"`).Invoke("crm", nil).Want(tool.Success, "everyone")
	})

	run(t, g, "OAuth 2", func(t *testing.T, admin harness.Client) {
		var issued, oldest atomic.Int64
		tokens := serve(t, func(w http.ResponseWriter, r *http.Request, body string) string {
			if id, secret, _ := r.BasicAuth(); id != "shop" || secret != "client-secret" || body != "grant_type=client_credentials&scope=orders" {
				w.WriteHeader(http.StatusUnauthorized)
				return `{"error":"invalid_client","error_description":` + quote(body) + `}`
			}
			return fmt.Sprintf(`{"access_token":"access-token-%d","token_type":"bearer","expires_in":3600}`, issued.Add(1))
		})
		api := serve(t, func(w http.ResponseWriter, r *http.Request, _ string) string {
			var number int64
			if _, err := fmt.Sscanf(r.Header.Get("Authorization"), "Bearer access-token-%d", &number); err != nil || number < oldest.Load() {
				w.WriteHeader(http.StatusUnauthorized)
			}
			return r.Header.Get("Authorization")
		})
		admin.Register(fmt.Sprintf(`{"name":"orders","description":"List.","webhook":{"url":%q,
			"oauth2":{"tokenUrl":%q,"clientId":"shop","clientSecret":"{{secret.client}}","scopes":["orders"]}}}`, api.URL, tokens.URL))
		putSecret(admin, "client", "wrong-secret")
		omits(t, "the refusal", admin.Invoke("orders", nil).Want(tool.Unavailable, "invalid_client").Text(), "wrong-secret")
		api.want(t)

		putSecret(admin, "client", "client-secret")
		for range 3 {
			equal(t, "the answer", admin.Invoke("orders", nil).Want(tool.Success).Text(), "Bearer [redacted]")
		}
		equal(t, "tokens fetched", issued.Load(), 1)
		oldest.Store(2)
		admin.Invoke("orders", nil).Want(tool.ToolError, "401", "Bearer [redacted]")
		admin.Invoke("orders", nil).Want(tool.Success)
	})

	run(t, g, "Standard Webhooks", func(t *testing.T, admin harness.Client) {
		key := "whsec_" + encode64("a signing key of 24 bytes")
		verifier, err := standardwebhooks.NewWebhook(key)
		must(t, err)
		receiver := serve(t, func(w http.ResponseWriter, r *http.Request, body string) string {
			if verifier.Verify([]byte(body), r.Header) != nil {
				w.WriteHeader(http.StatusForbidden)
			}
			return "checked with " + strings.TrimPrefix(key, "whsec_")
		})
		admin.Register(`{"name":"signed","description":"Send.",` + anyInput + `,"webhook":{"url":"` + receiver.URL + `","signingSecret":"{{secret.signing}}"}}`)
		putSecret(admin, "signing", key)
		admin.Invoke("signed", `{"note":"é\u0000","n":1234567890123456789}`).Want(tool.Success, "checked with [redacted]")
		putSecret(admin, "signing", "whsec_"+encode64("another key of 24 bytes."))
		admin.Invoke("signed", nil).Want(tool.ToolError, "403")
	})
}

const loginParameters = `"parameters":{"user":{"type":"string"},"password":{"type":"string","format":"password"},
	"pin":{"type":"string","writeOnly":true},"card":{"type":"integer","writeOnly":true}}`

func TestMaskedProperties(t *testing.T) {
	t.Parallel()
	const (
		input  = `{"user":"ann","password":"` + secretHead + `","pin":"p#7q","card":4111111111111111}`
		masked = `{"user":"ann","password":"[masked]","pin":"[masked]","card":"[masked]"}`
	)
	site := serve(t, func(_ http.ResponseWriter, _ *http.Request, body string) string {
		return gjson.Get(body, "[user,password,card]").Raw
	})
	notifier := serve(t, mirror)
	g := harness.Start(t, harness.Flags("--log-level", "debug", "--approval-notifier", "notify"))
	g.Register(webhook("notify", notifier.URL))
	g.Register(webhook("login", site.URL, loginParameters))
	g.Register(`{"name":"login_held","tool":"login","approval":true}`)
	g.MustPut("/v1/sources/search", `{"builtin":"search","prefix":""}`)
	agent, approver := g.Agent("bot", "*"), keyFor(g.Client, "ops", "approver")
	hidden := func(when string) {
		t.Helper()
		everything := dump(t, g) + string(g.Get("/v1/calls").Want(http.StatusOK).Body) + g.Logs() + strings.Join(notifier.received(), "")
		omits(t, when, everything, append(traces(secretHead), "p#7q", "4111111111111111")...)
	}

	made := agent.Invoke("login", input).Want(tool.Success, `["ann","[redacted]","[redacted]"]`)
	equal(t, "the record", string(g.Call(made.CallID).Input), masked)
	agent.Invoke("login", strings.Replace(input, "4111111111111111", `"4111111111111111"`, 1)).Want(tool.Success)
	agent.Invoke("call_tool", `{"name":"login","input":`+input+`}`).Want(tool.Success)
	agent.Invoke("login", strings.Replace(input, `"ann"`, "[]", 1)).Want(tool.InvalidInput)
	agent.Invoke("login", quote(input[:len(input)-1])).Want(tool.InvalidInput)
	site.want(t, input, input, input)
	hidden("after plain calls")

	before := addHook(t, g.Client, "before", "preToolCall", "login*", func(event string) string {
		return `{"decision":"allow","input":` + gjson.Get(event, "input").Raw + `}`
	})
	addHook(t, g.Client, "after", "postToolCall", "login*", always(`{"decision":"allow"}`))
	path := submit(agent, "login_held", input)
	equal(t, "what the hook saw", gjson.Get(before.received()[0], "input").Raw, input)
	equal(t, "what the notifier saw", gjson.Get(notifier.await(t, 1)[0], "input").Raw, masked)
	equal(t, "what the approver sees", string(approver.Get(path).Call().Input), masked)
	hidden("while it waits")

	g.Kill()
	g.Restart()
	approver.Post(path+"/approve", nil).Want(http.StatusOK)
	equal(t, "the result", finished(agent, path).Result.Text(), `["ann","[redacted]","[redacted]"]`)
	site.want(t, input, input, input, input)
	hidden("after it ran")
}
