package e2e_test

import (
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func TestAsynchronousCall(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Register(s.puppet("slow", ""))
	agent := g.Agent("bot", "*")
	body := g.Use(harness.NewID(), "slow", `{"hold":"a","say":"7"}`)
	accepted := agent.With("Prefer", "respond-async").Post("/v1/invoke", body).Want(202)
	location := accepted.Header.Get("Location")
	s.await(1)
	equal(t, "the outcome meanwhile", agent.Get(location+"?wait=0.01").Call().Outcome, tool.Running)
	equal(t, "where a retry points", agent.With("Prefer", "respond-async").Post("/v1/invoke", body).Want(202).Header.Get("Location"), location)
	agent.Post(location+"/cancel", nil).Problem(409, "started")
	waiting := later(t, func() harness.Call { return agent.Get(location + "?wait=60").Call() })
	s.release("a")
	equal(t, "the result", waiting().Result.Text(), "7")
	equal(t, "the runs", s.count(), 1)

	agent.With("Prefer", "respond-async, wait=60").Invoke("slow", say("8")).Want(tool.Success, "8")
	agent.With("Prefer", "respond-async").Invoke("slow", `{"say":8}`).Want(tool.InvalidInput)
}

func TestAsynchronousTurn(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Register(s.puppet("write", ""))
	calls := []modelCall{use("write", `{"hold":"a","say":"1"}`), use("write", say("2")), use("write", say("3"))}
	accepted := postTurn(g.With("Prefer", "respond-async"), "gemini", "", calls...).Want(202)
	equal(t, "the messages so far", accepted.Get("messages").Raw, "[]")
	s.await(1)
	equal(t, "a waiting call, canceled", g.Post("/v1/calls/"+accepted.Get("calls.1.callId").String()+"/cancel", nil).Call().Outcome, tool.Canceled)
	g.Get(accepted.Header.Get("Location")).Want(202)
	equal(t, "the runs while the first is held", s.count(), 1)
	s.release("a")
	finished := g.Get(accepted.Header.Get("Location") + "&wait=60").Want(200)
	equalLists(t, "the outcomes", finished.Strings("calls.#.outcome"), "success", "canceled", "success")
	judge(t, "gemini", finished.Get("messages").Raw, calls...)
}
