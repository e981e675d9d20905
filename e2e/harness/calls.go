package harness

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tool-gateway/gateway/tool"
)

// ToolResult is what a model reads.
type ToolResult struct {
	ToolUseID string         `json:"toolUseId"`
	Status    string         `json:"status"`
	Content   []tool.Content `json:"content"`
}

// Text joins the text and JSON blocks with line breaks. JSON is as it was sent.
func (r ToolResult) Text() string {
	var blocks []string
	for _, block := range r.Content {
		if text := block.Text + string(block.JSON); text != "" {
			blocks = append(blocks, text)
		}
	}
	return strings.Join(blocks, "\n")
}

// Result is a 200 from /v1/invoke.
type Result struct {
	ToolResult
	Outcome  tool.Outcome
	CallID   string
	Replayed bool
	Response *Response
}

// Want fails the test unless the call had this outcome, and a text that holds each of mentions.
func (r Result) Want(outcome tool.Outcome, mentions ...string) Result {
	t := r.Response.t
	t.Helper()
	if r.Outcome != outcome {
		t.Fatalf("want outcome %s, got %s from %v", outcome, r.Outcome, r.Response)
	}
	for _, mention := range mentions {
		if !strings.Contains(r.Text(), mention) {
			t.Fatalf("want a result that mentions %q, got %v", mention, r.Response)
		}
	}
	return r
}

// Result reads an answer from /v1/invoke, and fails the test unless it is a 200.
func (r *Response) Result() Result {
	r.t.Helper()
	result := Result{
		Outcome:  tool.Outcome(r.Header.Get("Gateway-Outcome")),
		CallID:   r.Header.Get("Gateway-Call-Id"),
		Replayed: r.Header.Get("Idempotent-Replayed") == "true",
		Response: r,
	}
	r.Want(http.StatusOK).Decode(&result.ToolResult)
	return result
}

// Use makes a body for /v1/invoke. Its input is written like a request's body, so a string is JSON text; nil leaves it out.
func (c Client) Use(id, name string, input any) string {
	c.t.Helper()
	head := c.encode(map[string]string{"toolUseId": id, "name": name})
	if input == nil {
		return string(head)
	}
	return fmt.Sprintf(`%s,"input":%s}`, head[:len(head)-1], c.encode(input))
}

// Invoke calls a tool under a fresh id. See [Client.Use] for input.
func (c Client) Invoke(name string, input any) Result {
	c.t.Helper()
	return c.InvokeID(NewID(), name, input)
}

// InvokeID calls a tool under the given id. For an answer other than 200, Post a [Client.Use].
func (c Client) InvokeID(id, name string, input any) Result {
	c.t.Helper()
	return c.Post("/v1/invoke", c.Use(id, name, input)).Result()
}

// Call is the record of a call.
type Call struct {
	ID             string          `json:"id"`
	ToolUseID      string          `json:"toolUseId"`
	Tool           string          `json:"tool"`
	Version        int             `json:"version"`
	Caller         string          `json:"caller"`
	Conversation   string          `json:"conversation"`
	Context        json.RawMessage `json:"context"`
	Parent         string          `json:"parent"`
	Via            string          `json:"via"`
	Input          json.RawMessage `json:"input"`
	RawInput       string          `json:"rawInput"`
	EffectiveInput json.RawMessage `json:"effectiveInput"`
	Repairs        []string        `json:"repairs"`
	Outcome        tool.Outcome    `json:"outcome"`
	Result         ToolResult      `json:"result"`
	Approval       Approval        `json:"approval"`
	CreatedAt      time.Time       `json:"createdAt"`
	FinishedAt     time.Time       `json:"finishedAt"`
	DurationMs     float64         `json:"durationMs"`
	Purged         bool            `json:"purged"`
}

// Approval is the part of a [Call] about approval.
type Approval struct {
	Reason    string    `json:"reason"`
	ExpiresAt time.Time `json:"expiresAt"`
	Decision  string    `json:"decision"`
	DecidedBy string    `json:"decidedBy"`
	DecidedAt time.Time `json:"decidedAt"`
	Note      string    `json:"note"`
}

// Call reads an answer that is a record, and fails the test unless it is a 200 or a 202.
func (r *Response) Call() Call {
	r.t.Helper()
	var call Call
	r.Want(http.StatusOK, http.StatusAccepted).Decode(&call)
	return call
}

// Call fetches a record.
func (c Client) Call(id string) Call {
	c.t.Helper()
	return c.Get("/v1/calls/" + id).Call()
}

// Calls fetches every record that matches a query such as "tool=calc&outcome=success", newest first.
func (c Client) Calls(query string) []Call {
	c.t.Helper()
	var calls []Call
	for cursor := ""; ; {
		var page struct {
			Calls []Call `json:"calls"`
			Next  string `json:"next"`
		}
		c.Get("/v1/calls?" + query + cursor).Want(http.StatusOK).Decode(&page)
		calls = append(calls, page.Calls...)
		if page.Next == "" {
			return calls
		}
		cursor = "&cursor=" + url.QueryEscape(page.Next)
	}
}

// AwaitCall waits until a record matches query, and returns the newest.
func (c Client) AwaitCall(query string) Call {
	c.t.Helper()
	var calls []Call
	Eventually(c.t, "a call with "+query, func() bool {
		calls = c.Calls(query)
		return len(calls) > 0
	})
	return calls[0]
}
