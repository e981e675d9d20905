package replicas

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func TestOnlyUniqueIDsAndKeysMakeIdentities(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	random := strings.Repeat("aZ3_-", 4)
	for _, id := range []string{uuid.NewString(), "toolu_" + random, "tooluse_" + random, "call_" + random} {
		first := wantFresh(t, p.a.InvokeID(id, "act", job(id)), id+" done 1")
		wantReplay(t, p.b.InvokeID(id, "act", job(id)), first)
		p.wantEffects(id, 1)
	}
	for _, id := range []string{"call_0", "functions.stock:0", "call_" + random[1:], ""} {
		name := "recurring " + id
		p.a.InvokeID(id, "act", job(name))
		again := wantFresh(t, p.b.InvokeID(id, "act", job(name)), name+" done 2")
		if header, sent := again.Response.Header["Idempotent-Replayed"]; sent {
			t.Errorf("the id %q got Idempotent-Replayed: %s", id, header)
		}
	}

	wantFresh(t, p.a.InvokeID("c0", "lookup", job("Oslo")), "Oslo done 1")
	wantFresh(t, p.a.InvokeID("c0", "lookup", job("Lima")), "Lima done 1")
	wantFresh(t, p.a.InvokeID("c0", "lookup", job("Oslo")), "Oslo done 2")

	keyed := p.a.With("Idempotency-Key", "k1")
	first := wantFresh(t, keyed.InvokeID("c0", "act", job("keyed")), "keyed done 1")
	again := keyed.On(p.b).InvokeID(harness.NewID(), "act", job("keyed"))
	if wantReplay(t, again, first); again.ToolUseID == first.ToolUseID {
		t.Errorf("the replay has the first request's id, %q", again.ToolUseID)
	}
}

func TestAnIdentityBelongsToACallerAndOutlastsItsKey(t *testing.T) {
	t.Parallel()
	p, id := newPair(t), harness.NewID()
	first := wantFresh(t, p.a.Agent("ann", "*").InvokeID(id, "act", job("j")), "j done 1")
	wantFresh(t, p.a.Agent("bob", "*").InvokeID(id, "act", job("j")), "j done 2")
	wantReplay(t, p.a.Agent("ann", "*").On(p.b).InvokeID(id, "act", job("j")), first)
	if keys := p.requests("j"); len(keys) != 2 || keys[0] == keys[1] {
		t.Errorf("two callers' requests had the keys %q", keys)
	}
}

func turn(jobs ...string) string {
	var blocks []string
	for i, name := range jobs {
		blocks = append(blocks, fmt.Sprintf(`{"type":"tool_use","id":"call_%d","name":"act","input":%s}`, i, job(name)))
	}
	return `{"role":"assistant","content":[` + strings.Join(blocks, ",") + `]}`
}

func TestATurnsKeyNamesEachPosition(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	const path, texts = "/v1/turns?format=anthropic", "messages.0.content.#.content.0.text"
	keyed := p.a.With("Idempotency-Key", "k1")
	for _, client := range []harness.Client{keyed, keyed.On(p.b)} {
		got := client.Post(path, turn("j", "j")).Want(http.StatusOK).Strings(texts)
		if want := []string{"j done 1", "j done 2"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	// The conflict is in the second call, and the third is new. Neither may run.
	keyed.Post(path, turn("j", "other", "new")).Problem(http.StatusConflict)
	p.wantEffects("j", 2)
	p.wantEffects("other", 0)
	p.wantEffects("new", 0)
}

func callOverMCP(client harness.Client, rpcID, name, input string) *harness.Response {
	return client.With("Accept", "application/json, text/event-stream").With("MCP-Protocol-Version", "2025-11-25").
		Post("/mcp", fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, rpcID, name, input))
}

func TestMCPTakesAKeyButNoRPCIDAsAnIdentity(t *testing.T) {
	t.Parallel()
	p, rpcID := newPair(t), uuid.NewString()
	keyed := p.a.With("Idempotency-Key", "k1")
	for i, step := range []struct {
		client harness.Client
		want   string
	}{{p.a.Client, "j done 1"}, {p.b.Client, "j done 2"}, {keyed, "j done 3"}, {keyed.On(p.b), "j done 3"}} {
		if got := callOverMCP(step.client, rpcID, "act", job("j")); got.Get("result.content.0.text").String() != step.want {
			t.Errorf("request %d: want %q, got %v", i, step.want, got)
		}
	}
}

func TestAnotherCallUnderTheSameIdentityIsRefused(t *testing.T) {
	t.Parallel()
	p, id := newPair(t), harness.NewID()
	first := wantFresh(t, p.a.With("Gateway-Context", `{"user":"u1","team":"t"}`).InvokeID(id, "act", `{"job":"j","note":"n"}`), "j done 1")

	same := p.b.With("Gateway-Context", `{ "team": "t", "user": "u1" }`)
	wantReplay(t, same.InvokeID(id, "act", `{ "note": "n", "job": "j" }`), first)
	for what, response := range map[string]*harness.Response{
		"tool":          same.Post("/v1/invoke", same.Use(id, "upsert", `{"job":"j","note":"n"}`)),
		"unknown tool":  same.Post("/v1/invoke", same.Use(id, "missing", `{"job":"j","note":"n"}`)),
		"input":         same.Post("/v1/invoke", same.Use(id, "act", `{"job":"j","note":"m"}`)),
		"invalid input": same.Post("/v1/invoke", same.Use(id, "act", `{}`)),
		"context":       same.With("Gateway-Context", `{"user":"u2","team":"t"}`).Post("/v1/invoke", same.Use(id, "act", `{"job":"j","note":"n"}`)),
	} {
		if got := response.Problem(http.StatusConflict).CallID; got != first.CallID {
			t.Errorf("another %s: the refusal names call %q, want %s", what, got, first.CallID)
		}
	}
	p.wantEffects("j", 1)

	// A readOnly call makes no claim, so it meets the conflict after it ran. Its result is dropped.
	same.Post("/v1/invoke", same.Use(id, "lookup", job("read"))).Problem(http.StatusConflict)
	if calls := p.b.Calls("toolUseId=" + id); len(calls) != 1 || calls[0].Outcome != tool.Success {
		t.Errorf("the records are %+v", calls)
	}
}
