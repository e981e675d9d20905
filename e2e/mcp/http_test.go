package mcp

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

// awaitJoin waits until a retry has met the call that it repeats.
func awaitJoin(t *testing.T, g *harness.Gateway) {
	t.Helper()
	harness.Eventually(t, "the retry to be admitted", func() bool { return g.Metric("gateway_tool_calls_in_flight") == 2 })
	// The retry's claim is ahead of this call on the way to the database.
	g.Invoke("calc", `{"expression":"1"}`).Want(tool.Success)
}

func TestIdentities(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), startService(t)
	s.add(g, "act", "/act")
	c := raw(g.Agent("bot", "*"))
	effect := func(c harness.Client, message string) int64 {
		return c.Post("/mcp", message).Want(200).Get("result.structuredContent.effect").Int()
	}

	unique := strings.Replace(callMessage("act", `{}`), `"id":1`, `"id":"`+harness.NewID()+`"`, 1)
	if first, second := effect(c, unique), effect(c, unique); first != 1 || second != 2 {
		t.Errorf("a JSON-RPC id acted as an identity: effects %d and %d", first, second)
	}
	keyed := c.With("Idempotency-Key", "k")
	if first, second := effect(keyed, unique), effect(keyed, callMessage("act", `{}`)); first != 3 || second != 3 {
		t.Errorf("with one key, got effects %d and %d", first, second)
	}
	if !keyed.InvokeID("x", "act", `{}`).Replayed {
		t.Error("the key is not the same identity over REST")
	}
	keyed.Post("/mcp", callMessage("act", `{"other":1}`)).Problem(409)
	if got := effect(keyed, callMessage("act", `{},"_meta":{"tool-gateway/idempotencyKey":"own"}`)); got != 4 {
		t.Errorf("a call's own key did not override the header: effect %d", got)
	}
}

func TestBadMessages(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), startService(t)
	s.add(g, "act", "/act")
	c := raw(g.Client)
	for _, arguments := range []string{strings.Repeat(`{"a":`, 2000) + "1" + strings.Repeat("}", 2000), "{\"a\":\"\xff\"}", `7`, `{"a":1e999}`} {
		if got := c.Post("/mcp", callMessage("act", arguments)).Want(200); !got.Get("result.isError").Bool() || got.Header.Get("Gateway-Outcome") != "invalid_input" {
			t.Errorf("%.40s gave %s", arguments, got)
		}
	}
	for _, body := range []string{"", `{"jsonrpc":`, callMessage("act", `{}`) + "x"} {
		if got := c.Post("/mcp", body).Want(400); got.Get("error.code").Int() != -32700 {
			t.Errorf("%q gave %s", body, got)
		}
	}
	for _, message := range []string{callMessage("act", `{},"_meta":{"tool-gateway/idempotencyKey":7}`), `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":[]}`} {
		if got := c.Post("/mcp", message).Want(200); got.Get("error.code").Int() != -32602 {
			t.Errorf("%s gave %s", message, got)
		}
	}
	if s.effects.Load() != 0 {
		t.Errorf("%d of them ran", s.effects.Load())
	}
}

func TestBatch(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	c := raw(g.Client)
	batch := "[" + callMessage("calc", `{"expression":"6*7"}`) + "," + strings.Replace(listMessage, `"id":1`, `"id":2`, 1) + "]"
	got := c.Post("/mcp", batch).Want(200)
	if got.Get("#(id==1).result.content.0.text").String() != "42" || !got.Get(`#(id==2).result.tools.#(name=="calc")`).Exists() {
		t.Errorf("got %s", got)
	}
	const listen = `[{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true}}}]`
	if got := c.Post("/mcp", listen); !strings.Contains(string(got.Body), "-32600") {
		t.Errorf("a subscription in a batch gave %s", got)
	}
	c.With("Idempotency-Key", "k").Post("/mcp", batch).Problem(400, "batch")
	c.Post("/mcp", "["+strings.Repeat(listMessage+",", 128)+listMessage+"]").Problem(413, "--max-turn-calls")
}

func TestOriginAndHost(t *testing.T) {
	t.Parallel()
	g := harness.Start(t, harness.Flags("--allow-origin", "https://app.example"))
	c := raw(g.Client)
	c.With("Origin", "https://app.example").Post("/mcp", listMessage).Want(200)
	c.With("Origin", "https://other.example").Post("/mcp", listMessage).Problem(403, "--allow-origin")
	c.With("Origin", "https://other.example").Get("/mcp").Problem(403)
	c.As("").Post("/mcp", listMessage).Problem(401)
	c.Post("/mcp/absent", listMessage).Problem(404)

	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, g.URL+"/mcp", strings.NewReader(listMessage))
	request.Host = "tools.example"
	response, err := c.HTTP().Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Errorf("a proxy's public Host gave %s", response.Status)
	}
}

func TestRefusalsAreHTTPStatuses(t *testing.T) {
	t.Parallel()
	postgres := harness.NewPostgres(t)
	g := harness.Start(t, harness.Database(postgres.NewDatabase(t)))
	startService(t).add(g, "act", "/act")
	limited, _ := g.NewKey(`{"caller":"bot","role":"agent","toolsets":["*"],"rateLimit":"1/h"}`)
	messages := []string{callMessage("act", `{}`), callMessage("act", `{},"_meta":{"progressToken":1}`)}
	raw(limited).Post("/mcp", messages[0]).Want(200)
	for _, message := range messages {
		if refusal := raw(limited).Post("/mcp", message); refusal.Problem(429, "rateLimit").Title == "" || refusal.Header.Get("Retry-After") == "" {
			t.Errorf("no Retry-After: %s", refusal)
		}
	}
	postgres.Crash()
	raw(g.Client).Post("/mcp", messages[0]).Problem(503, "database")
}

// The TypeScript client gives up on a call this way, and leaves its request open.
func TestCancelByNotification(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), startService(t)
	s.add(g, "look", "/hold", `"readOnly":true`)
	agent := raw(g.Agent("bot", "*"))
	session := func() harness.Client {
		const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` + older + `","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`
		return agent.With("Mcp-Session-Id", agent.Post("/mcp", initialize).Want(200).Header.Get("Mcp-Session-Id"))
	}
	quitter, outcomes := session(), make(chan string, 2)
	for _, c := range []harness.Client{quitter, session()} {
		go func() { outcomes <- c.Post("/mcp", callMessage("look", `{}`)).Header.Get("Gateway-Outcome") }()
	}
	harness.Eventually(t, "both calls to start", func() bool { return s.effects.Load() == 2 })
	quitter.Post("/mcp", `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`).Want(202)
	first := receive(t, "the cancelled call", outcomes)
	s.release()
	if second := receive(t, "the other client's call", outcomes); first != "canceled" || second != "success" {
		t.Errorf("got %s and %s", first, second)
	}
}

func TestHangingUpOnAnOlderRevision(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), startService(t)
	s.add(g, "look", "/hold", `"readOnly":true`)
	ctx, hangUp := context.WithCancel(t.Context())
	go func() { _, _ = raw(g.Client).WithContext(ctx).Try("POST", "/mcp", callMessage("look", `{}`)) }()
	harness.Eventually(t, "the tool to start", func() bool { return s.effects.Load() == 1 })
	hangUp()
	if look := g.AwaitCall("tool=look"); look.Outcome != tool.Canceled {
		t.Errorf("the call ended as %s", look.Outcome)
	}
}

func subscribe(t *testing.T, as harness.Client, revision string) *bufio.Reader {
	c, method, body := raw(as).With("Mcp-Protocol-Version", revision), "GET", ""
	if revision == newest {
		c, method = c.With("Mcp-Method", "subscriptions/listen"), "POST"
		body = `{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},"_meta":` + newestMeta + `}}`
	}
	stream := c.Stream(method, "/mcp", body)
	t.Cleanup(func() { _ = stream.Close() })
	return bufio.NewReader(stream)
}

const newestMeta = `{"io.modelcontextprotocol/protocolVersion":"` + newest + `","io.modelcontextprotocol/clientCapabilities":{}}`

func TestStreamsArePrivateAndEndWithTheirKey(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), startService(t)
	s.add(g, "shop_refund", "/act", `"approval":true`)
	g.MustPut("/v1/toolsets/shop", `{"tools":["shop_*"]}`)
	agent, keyID := g.NewKey(`{"caller":"bot","role":"agent","toolsets":["shop"]}`)
	var waiting sync.WaitGroup
	defer waiting.Wait()
	waiting.Go(func() { raw(agent).Post("/mcp", callMessage("shop_refund", `{}`)).Problem(401, "revoked") })
	g.AwaitCall("outcome=pending_approval")
	agents := []*bufio.Reader{subscribe(t, agent, older), subscribe(t, agent, newest)}
	admins := []*bufio.Reader{subscribe(t, g.Client, older), subscribe(t, g.Client, newest)}

	// The second change comes after every stream has had its say on the first.
	for _, name := range []string{"hidden", "hidden_too"} {
		s.add(g, name, "/act")
		for _, stream := range admins {
			for noticed := false; !noticed; {
				line, err := stream.ReadString('\n')
				if err != nil {
					t.Fatal(err)
				}
				noticed = strings.Contains(line, "tools/list_changed")
			}
		}
	}
	g.Delete("/v1/keys/" + keyID).Want(204)
	for _, stream := range agents {
		if rest, err := io.ReadAll(stream); err != nil || strings.Contains(string(rest), "tools/list_changed") {
			t.Errorf("the agent's stream held %q, and ended with %v", rest, err)
		}
	}
	g.Stop() // the admin's open streams must not hold this up
}

func TestBridgeOnItsOwn(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), startService(t)
	g.Register(`{"name":"order","description":"d","webhook":{"url":"` + s.URL + `/echo"},
		"inputSchema":{"type":"object","properties":{"id":{"maximum":` + bigNumber + `}}}}`)
	run := func(stdin string, env ...string) string {
		output := harness.Run(t, stdin, env, "mcp")
		if output.ExitCode != 0 {
			t.Fatalf("%+v", output)
		}
		return output.Stdout
	}

	untidy := "\uFEFF" + listMessage + "\r\n\r\nnot JSON\n" + callMessage("order", `{"id":`+bigNumber+`}`)
	got := run(untidy, "GATEWAY_DATA_DIR="+g.DataDir(), "GATEWAY_KEY="+g.Key)
	for _, want := range []string{`"maximum":` + bigNumber, `"structuredContent":{"id":` + bigNumber + `}`, `-32700`} {
		if !strings.Contains(got, want) || strings.Count(got, "\n") != 3 {
			t.Errorf("want three lines, one with %s: %s", want, got)
		}
	}
	if got := run(listMessage, "GATEWAY_URL="+g.URL, "GATEWAY_KEY=wrong"); !strings.Contains(got, `"id":1,"error"`) || !strings.Contains(got, "key is unknown") {
		t.Errorf("a wrong key gave %s", got)
	}
}
