package e2e_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/api"
	"github.com/tool-gateway/gateway/e2e/harness"
)

var placeholder = regexp.MustCompile(`\{\w+\}`)

func TestOnlyOpenRoutesAnswerWithoutAKey(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	for _, operation := range harness.Operations(t) {
		path := placeholder.ReplaceAllString(operation.Path, "x")
		status := g.As("").Do(operation.Method, path, nil).Status
		equal(t, operation.ID+" asks for a key", status == http.StatusUnauthorized, !operation.Open)
	}
	equal(t, "the served contract", string(g.As("").Get("/openapi.yaml").Want(200).Body), string(api.OpenAPI))
	g.As("").Get("/healthz").Want(200)
	g.As("").Get("/readyz").Want(200)
}

func TestWrongRoutesAreExplained(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	g.Get("/v1/tool").Problem(404, "/v1/tool", "/openapi.yaml")
	response := g.Get("/v1/invoke")
	response.Problem(405, "POST")
	equal(t, "Allow", response.Header.Get("Allow"), "POST")
	g.Do(http.MethodPatch, "/v1/tools/echo", "{}").Problem(405, "GET, PUT, DELETE")
	// Probes and uptime monitors often ask with HEAD.
	g.As("").Do(http.MethodHead, "/healthz", nil).Want(200)
}

// The harness holds each answer to the contract, which declares no 500.
func TestNonsenseGetsAProblemOnEveryRoute(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	before := g.Get("/v1/audit").Body
	for _, operation := range harness.Operations(t) {
		if !strings.HasPrefix(operation.Path, "/v1/") || strings.HasPrefix(operation.Path, "/v1/secret-key") {
			continue
		}
		for _, name := range []string{"%00", "%ff", "a%2Fb%20", strings.Repeat("n", 9000)} {
			path := placeholder.ReplaceAllString(operation.Path, name)
			if path != operation.Path {
				for _, body := range []string{`{"builtin":"search"}`, `{"tools":[]}`, `{"value":"long enough"}`, `{"version":1}`} {
					wantRefusal(t, g.Do(operation.Method, path, body), operation, name == "a%2Fb%20")
				}
			}
		}
		if operation.Method == http.MethodPut || operation.Method == http.MethodPost {
			for _, body := range []string{`null`, `{}`, `7`, `{"name":null}`, `{"name":"\u0000","caller":"\u0000"}`, "\x1f\x8b\x08"} {
				response := g.Do(operation.Method, placeholder.ReplaceAllString(operation.Path, "x"), body)
				wantRefusal(t, response, operation, operation.ID == "invokeTool" || operation.ID == "uploadFile")
			}
		}
	}
	equal(t, "the audit trail", string(g.Get("/v1/audit").Body), string(before))
}

func wantRefusal(t *testing.T, response *harness.Response, operation harness.Operation, maySucceed bool) {
	t.Helper()
	if class := response.Status / 100; class != 4 && (class != 2 || !maySucceed) || len(response.Body) > 1000 {
		t.Errorf("%s: want a short refusal, got %.300v", operation.ID, response)
	}
}
