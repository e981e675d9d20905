package e2e_test

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/tool-gateway/gateway/api"
	"github.com/tool-gateway/gateway/e2e/harness"
)

func TestOnlyOpenRoutesAnswerWithoutAKey(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	placeholder := regexp.MustCompile(`\{\w+\}`)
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
