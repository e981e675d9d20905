package harness

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
)

// Response is a whole answer, already checked against the contract.
type Response struct {
	Status int
	Header http.Header
	Body   []byte

	t       testing.TB
	request string
}

func (r *Response) String() string { return fmt.Sprintf("%s: %d %.2000s", r.request, r.Status, r.Body) }

// Want fails the test unless the status is one of these.
func (r *Response) Want(statuses ...int) *Response {
	r.t.Helper()
	if !slices.Contains(statuses, r.Status) {
		r.t.Fatalf("want status %v, got %v", statuses, r)
	}
	return r
}

// Decode reads the body, as JSON, into value.
func (r *Response) Decode(value any) {
	r.t.Helper()
	if err := json.Unmarshal(r.Body, value); err != nil {
		r.t.Fatalf("%v in %v", err, r)
	}
}

// Get picks a value from the body by a [gjson] path, such as "calls.0.id", "calls.#"
// or "tools.#.name". Its Raw field holds the value exactly as it was sent.
func (r *Response) Get(path string) gjson.Result { return gjson.GetBytes(r.Body, path) }

// Strings is Get for a list.
func (r *Response) Strings(path string) []string {
	var values []string
	for _, value := range r.Get(path).Array() {
		values = append(values, value.String())
	}
	return values
}

// Problem is the body of a refusal.
type Problem struct {
	Title  string `json:"title"`
	Detail string `json:"detail"`
	Field  string `json:"field"`
	CallID string `json:"callId"`
}

// Problem fails the test unless the request was refused with this status, and a detail that holds each of mentions.
func (r *Response) Problem(status int, mentions ...string) Problem {
	r.t.Helper()
	var problem Problem
	r.Want(status).Decode(&problem)
	for _, mention := range mentions {
		if !strings.Contains(problem.Detail, mention) {
			r.t.Fatalf("want a detail that mentions %q, got %v", mention, r)
		}
	}
	return problem
}
