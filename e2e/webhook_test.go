package e2e_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func TestWebhookValuesStayInTheirPlace(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Register(fmt.Sprintf(`{"name":"note","parameters":{"title":{"type":"string"},"tag":{"type":"string","required":false},"rest":{"required":false}},
		"webhook":{"method":"GET","url":"%s/notes/{{title}}","headers":{"X-Tag":"{{tag}}"}}}`, s.URL))
	g.With("Cookie", "mine=1").Invoke("note", `{"title":"Q1/Q2 plan?","rest":"a&b=c"}`).Want(tool.Success)
	got := s.last()
	equal(t, "the request", got.Method+" "+got.URI, "GET /notes/Q1%2FQ2%20plan%3F?rest=a%26b%3Dc")
	for _, header := range []string{"Authorization", "Cookie", "X-Tag"} {
		equalLists(t, header, got.Header.Values(header))
	}
	equal(t, "the idempotency keys", len(got.Header.Values("Idempotency-Key")), 1)
	for _, input := range []string{`{"title":".."}`, `{"title":""}`, `{"title":"a","tag":"x\r\nX-Admin: 1"}`} {
		g.Invoke("note", input).Want(tool.InvalidInput)
	}
	equal(t, "the requests sent", s.count(), 1)

	g.Register(fmt.Sprintf(`{"name":"form","parameters":{"a":{},"b":{}},"webhook":{"url":"%s/?say=ok&type=text/plain","encoding":"form"}}`, s.URL))
	equal(t, "the result", g.Invoke("form", `{"a":"x y&z","b":[1,2]}`).Want(tool.Success).Text(), "ok")
	equal(t, "the form", s.last().Body, "a=x%20y%26z&b=1&b=2")
}

func TestWebhookFailures(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Register(s.puppet("book", ""))
	failed := g.Invoke("book", `{"status":422,"problems":["date is in the past"]}`).Want(tool.ToolError, "422", `{"problems":["date is in the past"]}`)
	equal(t, "the status", failed.Status, "error")
	g.Register(s.puppet("hasty", `"timeout":"50ms"`))
	g.Invoke("hasty", `{"hold":"never"}`).Want(tool.Timeout, "50ms", "may have taken effect")

	var drops atomic.Int32
	rough := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, s.URL+"/elsewhere", http.StatusTemporaryRedirect)
			return
		}
		drops.Add(1)
		panic(http.ErrAbortHandler)
	}))
	sent := s.count()
	g.Register(`{"name":"away","webhook":{"url":"` + rough + `/away"}}`)
	g.Invoke("away", nil).Want(tool.ToolError, "/elsewhere")
	equal(t, "the requests at another origin", s.count(), sent)
	g.Register(`{"name":"drop","webhook":{"url":"` + rough + `/drop"}}`)
	g.Invoke("drop", nil).Want(tool.Interrupted)
	equal(t, "the deliveries over a connection that dropped", drops.Load(), 1)
}

func TestErrorWhenSelectAndOutputSchema(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Register(s.puppet("chat", `"errorWhen":".ok == false","select":".message","outputSchema":{"type":"object","required":["id"]}`))
	g.Invoke("chat", say(`{"ok":false,"error":"no_channel"}`)).Want(tool.ToolError, "no_channel")
	equal(t, "the selection", g.Invoke("chat", say(`{"ok":true,"message":{"id":7}}`)).Want(tool.Success).Text(), `{"id":7}`)
	g.Invoke("chat", say(`{"ok":true,"message":{}}`)).Want(tool.ToolError, "output schema", "/id")
	omits(t, "a failure", g.Invoke("chat", `{"status":500,"say":"{}"}`).Want(tool.ToolError, "500").Text(), "output schema")
}

func TestWebhookSpeaksToolUse(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	g.Register(s.puppet("whole", `"protocol":"toolUse"`))
	input := say(`{"status":"error","content":[{"text":"sold out"}]}`)
	equal(t, "the result", g.InvokeID("t1", "whole", input).Want(tool.ToolError).Text(), "sold out")
	equal(t, "the body", s.last().Body, `{"toolUseId":"t1","name":"whole","input":`+input+`}`)
	g.Invoke("whole", say(`[]`)).Want(tool.ToolError, "ToolResult")
}
