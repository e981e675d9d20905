package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func TestCalls(t *testing.T) {
	eachRoute(t, func(t *testing.T, g *harness.Gateway, r route) {
		s := startService(t)
		s.add(g, "shop_echo", "/echo", `"readOnly":true`)
		s.add(g, "shop_act", "/act")
		s.add(g, "hidden", "/act")
		g.Register(fmt.Sprintf(`{"name":"shop_routed","description":"Routed by region.","webhook":{"url":"%s/echo"},
			"inputSchema":{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}}`, s.URL))
		g.MustPut("/v1/toolsets/shop", `{"tools":["shop_*"]}`)
		g.MustPut("/v1/toolsets/narrow", `{"tools":["shop_echo","hidden"]}`)
		agent := g.Agent("bot", "shop")
		c := r.connect(t, agent, "")

		listing, err := c.ListTools(t.Context(), nil)
		if err != nil || len(listing.Tools) != 3 || listing.Tools[0].Annotations.ReadOnlyHint || !listing.Tools[1].Annotations.ReadOnlyHint {
			t.Fatalf("listed %s, %v", encoded(listing), err)
		}
		if r.revision == newest && listing.CacheScope != "private" {
			t.Errorf("cacheScope is %q", listing.CacheScope)
		}

		input := `{"order":` + bigNumber + `}`
		result := c.call("shop_echo", input)
		if textOf(result) != input || encoded(result.StructuredContent) != input || result.IsError || result.Meta["tool-gateway/outcome"] != "success" {
			t.Errorf("got %s", encoded(result))
		}
		if record := agent.Call(fmt.Sprint(result.Meta["tool-gateway/callId"])); string(record.Input) != input || record.Caller != "bot" {
			t.Errorf("recorded %+v", record)
		}
		if got := textOf(c.call("shop_routed", `{"region":"Åland"}`)); got != `{"region":"Åland"}` {
			t.Errorf("an argument that is also a header arrived as %s", got)
		}
		for _, faulty := range []string{`{"a":1,"a":2}`, `[1]`} {
			if result := c.call("shop_act", faulty); !result.IsError || result.Meta["tool-gateway/outcome"] != "invalid_input" {
				t.Errorf("%s gave %s", faulty, encoded(result))
			}
		}

		narrow := r.connect(t, agent, "narrow")
		if names := narrow.names(); !slices.Equal(names, []string{"shop_echo"}) {
			t.Errorf("the toolset lists %v", names)
		}
		for name, through := range map[string]*client{"absent": c, "hidden": c, "shop_act": narrow} {
			_, err := through.CallTool(t.Context(), &sdk.CallToolParams{Name: name})
			if failure, ok := errors.AsType[*jsonrpc.Error](err); !ok || failure.Code != jsonrpc.CodeInvalidParams || !strings.Contains(string(failure.Data), "unknown_tool") {
				t.Errorf("%s gave %v", name, err)
			}
		}

		keyed := &sdk.CallToolParams{Name: "shop_act", Meta: sdk.Meta{"tool-gateway/idempotencyKey": "k1"}}
		first, again := c.send(keyed), c.send(keyed)
		if textOf(again) != textOf(first) || first.Meta["tool-gateway/replayed"] != false || again.Meta["tool-gateway/replayed"] != true || s.effects.Load() != 1 {
			t.Errorf("%d effects; got %s, then %s", s.effects.Load(), encoded(first), encoded(again))
		}
		keyed.Name = "shop_echo"
		if _, err := c.CallTool(t.Context(), keyed); err == nil || !strings.Contains(err.Error(), "first used with another") {
			t.Errorf("a key that was used for another call gave %v", err)
		}
		if got := textOf(c.call("shop_act", `{}`)); got != `{"effect":2}` {
			t.Errorf("the call after a conflict gave %s", got)
		}
	})
}

func TestLargeResult(t *testing.T) {
	eachRoute(t, func(t *testing.T, g *harness.Gateway, r route) {
		s := startService(t)
		s.add(g, "large", "/large")
		s.add(g, "typed", "/large", `"outputSchema":{"type":"object","required":["text"]}`)
		c, whole := r.connect(t, g.Agent("bot", "*"), ""), largeResult()

		result := c.call("large", `{}`)
		preview, mark, _ := strings.Cut(textOf(result), "\n\n[Truncated")
		if result.IsError || result.StructuredContent != nil || len(preview) < 90<<10 || len(preview) > 100<<10 || !strings.HasPrefix(whole, preview) {
			t.Fatalf("the preview has %d bytes, and ends %q", len(preview), mark)
		}
		if next := textOf(c.call("read_result", regexp.MustCompile(`\{.*\}`).FindString(mark))); !strings.HasPrefix(next, whole[len(preview):][:3000]) {
			t.Errorf("reading on gave %.100q", next)
		}
		if typed := c.call("typed", `{}`); typed.IsError || len(textOf(typed)) > 100<<10 || encoded(typed.StructuredContent) != whole {
			t.Errorf("a tool with an output schema gave %.200s", encoded(typed))
		}
		if got := textOf(c.call("calc", `{"expression":"6*7"}`)); got != "42" {
			t.Errorf("the next call gave %q", got)
		}
	})
}

func TestProgressWhileWaitingForApproval(t *testing.T) {
	eachRoute(t, func(t *testing.T, g *harness.Gateway, r route) {
		startService(t).add(g, "refund", "/act", `"approval":true`)
		c := r.connect(t, g.Agent("bot", "*"), "")
		params := &sdk.CallToolParams{Name: "refund"}
		params.SetProgressToken("mine")
		var calling sync.WaitGroup
		defer calling.Wait()
		calling.Go(func() {
			if result := c.send(params); textOf(result) != `{"effect":1}` {
				t.Errorf("got %s", encoded(result))
			}
		})
		first, second := receive(t, "progress", c.progress), receive(t, "more progress", c.progress)
		id := g.AwaitCall("outcome=pending_approval").ID
		if first.ProgressToken != "mine" || second.Progress <= first.Progress || !strings.Contains(second.Message, id) {
			t.Errorf("got %+v, then %+v", first, second)
		}
		g.Post("/v1/calls/"+id+"/approve", `{}`).Want(200)
	})
}

func TestGivingUp(t *testing.T) {
	eachRoute(t, func(t *testing.T, g *harness.Gateway, r route) {
		s := startService(t)
		s.add(g, "look", "/hold", `"readOnly":true`)
		s.add(g, "charge", "/hold")
		c := r.connect(t, g.Agent("bot", "*"), "")
		abandon := func(name string, effects int64) {
			ctx, giveUp := context.WithCancel(t.Context())
			var calling sync.WaitGroup
			defer calling.Wait()
			defer giveUp()
			calling.Go(func() { _, _ = c.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(`{}`)}) })
			harness.Eventually(t, "the tool to start", func() bool { return s.effects.Load() == effects })
		}
		abandon("charge", 1)
		abandon("look", 2)
		if look := g.AwaitCall("tool=look"); look.Outcome != tool.Canceled {
			t.Errorf("the abandoned read ended as %s", look.Outcome)
		}

		var retry sync.WaitGroup
		defer retry.Wait()
		retry.Go(func() {
			if got := textOf(c.call("charge", `{}`)); got != `{"effect":1}` {
				t.Errorf("the retry did not join the abandoned call: %s", got)
			}
		})
		awaitJoin(t, g)
		s.release()
	})
}

func TestListChanges(t *testing.T) {
	eachRoute(t, func(t *testing.T, g *harness.Gateway, r route) {
		s, other := startService(t), g.Replica()
		g.MustPut("/v1/toolsets/shop", `{"tools":["shop_*"]}`)
		c, admin := r.connect(t, g.Agent("bot", "shop"), ""), r.connect(t, g.Client, "")

		// The subscriptions of the newest revision open in the background.
		for i := 0; len(admin.changes) == 0 || len(c.changes) == 0; i++ {
			s.add(other, fmt.Sprint("shop_warm", i), "/echo")
			if i == 1000 {
				t.Fatal("no notice of 1,000 changes")
			}
		}
		s.add(other, "shop_new", "/echo")
		for seen := false; !seen; seen = slices.Contains(c.names(), "shop_new") {
			receive(t, "notice of a tool that another replica stored", c.changes)
		}

		if r.stdio {
			for len(c.changes) > 0 {
				<-c.changes
			}
			g.Stop()
			s.add(other, "shop_later", "/echo")
			g.Restart()
			for seen := false; !seen; seen = slices.Contains(c.names(), "shop_later") {
				receive(t, "notice after a restart", c.changes)
			}
		}
	})
}

func TestContentFitsTheRevision(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	addFixed(t, g, "all", "success", `{"json":[7]},{"image":{"format":"png","source":{"bytes":"`+pixel+`"}}},
		{"audio":{"format":"wav","source":{"bytes":"`+silence+`"}}},{"document":{"format":"pdf","name":"a b.pdf","source":{"bytes":"JVBERg=="}}},
		{"resource":{"uri":"file:///a.txt","text":"a"}},{"resource":{"uri":"https://example.com/b"}}`)
	for revision, want := range map[string]string{
		oldest:       "text image resource resource resource text null",
		"2025-03-26": "text image audio resource resource text null",
		"2025-06-18": "text image audio resource resource resource_link null",
		older:        "text image audio resource resource resource_link null",
		newest:       "text image audio resource resource resource_link [7]",
	} {
		result := route{revision: revision}.connect(t, g.Client, "").call("all", `{}`)
		var got []string
		for _, kind := range regexp.MustCompile(`"type":"(\w+)"`).FindAllStringSubmatch(encoded(result.Content), -1) {
			got = append(got, kind[1])
		}
		if got := strings.Join(append(got, encoded(result.StructuredContent)), " "); got != want {
			t.Errorf("%s: got %s, want %s: %s", revision, got, want, encoded(result))
		}
	}
}
