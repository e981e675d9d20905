package cli_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

const guarded = `{"name":"guarded","builtin":"echo","approval":true}`

func TestCallSendsValuesExactly(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.Copy(w, r.Body)
	}))
	defer mirror.Close()
	g := harness.Start(t)
	g.Register(`{"name":"mirror","webhook":{"url":"` + mirror.URL + `"},"inputSchema":{"type":"object","properties":{
		"id":{"type":"integer"},"zip":{"type":"string"},"tags":{"type":"array","items":{"type":"string"}}}}}`)
	admin := as(t, g.Client)

	admin.run("call", "mirror", "zip=01234", "id=12345678901234567890123", "tags=a,b", "tags=<日本>").
		is(`{"zip":"01234","id":12345678901234567890123,"tags":["a,b","<日本>"]}` + "\n")
	if repairs := g.Calls("tool=mirror")[0].Repairs; len(repairs) > 0 {
		t.Errorf("the gateway had to repair %v", repairs)
	}
	admin.piping("\uFEFF{\"id\": 1,\r\n\"x\": 1.10}\r\n").run("call", "mirror", "--input", "@-", "id=2").is(`{"id":2,"x":1.10}` + "\n")
	admin.run("call", "echo", "message=@"+harness.WriteFile(t, "text", "a\x00\x1b\r\nb\n")).is("a\x00\x1b\r\nb\n")
	admin.run("call", "mirror", "--conversation", "c1", "--context", "user=é", "--json").has("conversation", `"c1"`).has("context", `{"user":"é"}`)

	before := requests.Load()
	admin.run("call", "mirror", "id=1", "--idempotency-key", "k")
	admin.run("call", "mirror", "id=1", "--idempotency-key", "k").is(`{"id":1}` + "\n").says("used before")
	admin.exits(1, "call", "mirror", "id=2", "--idempotency-key", "k")
	admin.exits(2, "call", "mirror", "--idempotency-key", "")
	admin.exits(2, "call", "mirror", "--input", `{"a":1,"a":2}`).says("duplicate")
	admin.exits(2, "call", "mirror", "--input", `[]`).says("object")
	admin.exits(3, "call", "mirror", "id=one").is("").says("/id", "invalid_input")
	if ran := requests.Load() - before; ran != 1 {
		t.Errorf("the tool ran %d times", ran)
	}
}

func TestCallResultsAndOutcomes(t *testing.T) {
	t.Parallel()
	const picture = "\x89PNG\r\n\x1a\n\x00\xff"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, picture) }))
	defer server.Close()
	g := harness.Start(t, harness.Tools(`
tools:
  - { name: slow, command: [sleep, "60"], timeout: 50ms }
  - { name: broken, command: ["false"] }
  - { name: picture, webhook: { url: "`+server.URL+`" } }`))
	admin := as(t, g.Client)
	admin.run("call", "picture").is(picture)
	long := strings.Repeat("long text\n", 30_000)
	if got := admin.piping(long).run("call", "echo", "message=@-").Stdout; got != long {
		t.Errorf("got %d bytes of %d", len(got), len(long))
	}
	admin.exits(3, "call", "broken", "--json").has("outcome", `"tool_error"`)
	admin.exits(4, "call", "absent", "a=1").says("unknown_tool")
	admin.exits(7, "call", "slow").says("timeout")

	admin.run("calls", "--outcome", "timeout").prints("slow admin timeout")
	admin.run("calls", "list", "-n", "2", "--json").has("calls.#.tool", `["slow","absent"]`).says("--limit")
	admin.run("calls", "-n", "0", "--json").has("calls.#", "5")
	admin.run("calls", "show", g.Calls("tool=picture")[0].ID).prints("outcome: success", "[png, 10 B]")
}

func TestCallWaitsForApprovalAcrossARestart(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	g.Register(guarded)
	bot, admin := as(t, g.Agent("bot", "*")), as(t, g.Client)

	waiting := bot.start("call", "guarded", "message=hello")
	id := g.AwaitCall("outcome=pending_approval").ID
	awaitText(t, waiting.Stderr, "gateway approve "+id)
	g.Restart()
	admin.run("approve", id, "--reason", "fine").prints("Approved the call of guarded by bot.")
	if code := waiting.Wait(); code != 0 || waiting.Stdout() != "hello\n" || strings.Contains(waiting.Stderr(), "\x1b") {
		t.Errorf("exit %d: %q %q", code, waiting.Stdout(), waiting.Stderr())
	}
	admin.exits(1, "approve", id).says("not awaiting approval")

	id = bot.run("call", "guarded", "message=again", "--no-wait").line()
	admin.run("deny", id, "-r", "not today", "--json").has("outcome", `"denied"`)
	bot.exits(3, "calls", "show", "--wait", id).prints("not today")

	id = admin.run("call", "guarded", "message=mine", "--no-wait").line()
	admin.exits(5, "approve", id)
	admin.run("cancel", id, "--json").has("outcome", `"canceled"`)
}

func TestInterruptCancelsACallThatHasNotStarted(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	g.Register(guarded)
	waiting := as(t, g.Client).start("call", "guarded", "message=hello")
	awaitText(t, waiting.Stderr, "waiting for approval")
	waiting.Signal(os.Interrupt)
	if code, outcome := waiting.Wait(), g.Calls("")[0].Outcome; code != 130 || outcome != tool.Canceled {
		t.Errorf("exit %d, and the call is %s", code, outcome)
	}
}

func TestTailShowsEachCallOnceHoweverLate(t *testing.T) {
	t.Parallel()
	arrived, release := make(chan struct{}, 2), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		select {
		case <-release:
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	g := harness.Start(t)
	g.Register(guarded)
	g.Register(`{"name":"reader","readOnly":true,"timeout":"2m","webhook":{"method":"GET","url":"` + server.URL + `"}}`)
	g.Register(`{"name":"writer","timeout":"2m","webhook":{"url":"` + server.URL + `"}}`)
	admin, bot := as(t, g.Client), g.Agent("bot", "*")

	// These three arrive first and finish last.
	pending := as(t, bot).run("call", "guarded", "message=old", "--no-wait").line()
	var late sync.WaitGroup
	for _, name := range []string{"reader", "writer"} {
		late.Go(func() { bot.InvokeID(name, name, nil) })
		<-arrived
	}
	bot.InvokeID("unshown", "calc", `{"expression":"1"}`)
	bot.InvokeID("earlier", "calc", `{"expression":"1"}`)
	tail, failures := admin.start("calls", "tail", "-n", "1", "--json"), admin.start("calls", "tail", "--outcome", "tool_error")
	awaitText(t, tail.Stderr, "Following")
	awaitText(t, failures.Stderr, "Following")

	want := map[string]int{"earlier": 1, "reader": 1, "writer": 1, "": 1, "away": 1}
	for i := range 100 {
		want[strconv.Itoa(i)] = 1
		bot.InvokeID(strconv.Itoa(i), "calc", `{"expression":"1"}`)
	}
	awaitText(t, tail.Stdout, `"toolUseId":"99"`)
	close(release)
	late.Wait()
	g.Post("/v1/calls/"+pending+"/approve", nil).Want(200)
	g.Get("/v1/calls/" + pending + "?wait=30s")
	g.Stop()
	awaitText(t, tail.Stderr, "Lost the gateway")
	g.Restart()
	failed := bot.InvokeID("away", "calc", `{"expression":"1/0"}`).CallID
	for _, text := range []string{`"reader"`, `"writer"`, `"guarded"`, `"away"`} {
		awaitText(t, tail.Stdout, text)
	}
	awaitText(t, failures.Stdout, failed)

	if code := tail.Stop(); code != 0 {
		t.Errorf("exit %d: %s", code, tail.Stderr())
	}
	for line := range strings.Lines(tail.Stdout()) {
		want[gjson.Get(line, "toolUseId").Str]--
	}
	for id, missing := range want {
		if missing != 0 {
			t.Errorf("call %q is shown %d times too few", id, missing)
		}
	}
	if rows := failures.Stdout(); strings.Count(rows, "\n") != 2 {
		t.Errorf("want a heading and one failure:\n%s", rows)
	}
}
