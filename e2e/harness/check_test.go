package harness_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
)

func TestCheckResponse(t *testing.T) {
	const (
		asJSON    = "Content-Type: application/json"
		asProblem = "Content-Type: application/problem+json"
		asLines   = "Content-Type: application/x-ndjson"
		invoked   = asJSON + ",Gateway-Call-Id: 1,Gateway-Outcome: success"
		result    = `{"toolUseId":"t","status":"success","content":[{"json":12345678901234567890}]}`
		notFound  = `{"type":"about:blank","title":"Not Found","status":404,"detail":"no"}`
		turn      = `{"messages":[],"calls":[]}`
	)
	for _, c := range []struct {
		request             string
		status              int
		headers, body, want string
	}{
		{"POST /v1/invoke", 200, invoked, result, ""},
		{"POST /v1/invoke", 500, asProblem, notFound, "declares no status 500"},
		{"POST /v1/invoke", 200, asJSON + ",Gateway-Call-Id: 1", result, "Gateway-Outcome is missing"},
		{"POST /v1/invoke", 200, invoked + ",Gateway-Outcome: fine", result, "header Gateway-Outcome"},
		{"POST /v1/invoke", 200, invoked + ",Content-Type: text/plain", result, "content type"},
		{"POST /v1/invoke", 200, invoked, `{"toolUseId":"t","status":"success","content":null}`, "/content"},
		{"POST /v1/invoke", 200, invoked, `{"toolUseId":"t","status":"success","content":[],"extra":1}`, "extra"},
		{"POST /v1/invoke", 200, invoked, result + "}", "not JSON"},
		{"POST /v1/invoke", 400, asProblem, notFound, "status is not 400"},
		{"POST /v1/turns", 200, asLines, `{"index":0,"id":"t","callId":"1","outcome":"success","result":` + result + "}\n" + turn + "\n", ""},
		{"POST /v1/turns", 200, asLines, turn + "\n{\"index\":0}\n", "oneOf"},
		{"GET /v1/conversations/c/files/a/b.png", 200, "Content-Type: image/png", "bytes", ""},
		{"GET /v1/tools/a%2Fb", 404, asProblem, notFound, ""},
		{"DELETE /v1/tools/a", 204, asJSON, "{}", "no body"},
		{"GET /v1/nothing", 404, asProblem, notFound, ""},
		{"GET /v1/nothing", 404, "Content-Type: text/plain", "not found", "content type"},
		{"GET /v1/nothing", 200, asJSON, "{}", "no such operation"},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		response := &http.Response{Request: httptest.NewRequest(method, path, nil), StatusCode: c.status, Header: http.Header{}}
		for header := range strings.SplitSeq(c.headers, ",") {
			name, value, _ := strings.Cut(header, ": ")
			response.Header.Set(name, value)
		}
		err := harness.CheckResponse(response, []byte(c.body))
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s answered %d %s: got %v, want %q", c.request, c.status, c.body, err, c.want)
		}
	}
}
