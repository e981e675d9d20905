package rest

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"

	"github.com/tool-gateway/gateway/api"
	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/call"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/internal/telemetry"
)

func newServer() *Server {
	return New(Config{Pipeline: &call.Pipeline{}, Metrics: telemetry.NewMetrics(), Log: slog.New(slog.DiscardHandler)})
}

func TestRoutesAreThoseOfTheContract(t *testing.T) {
	document, err := openapi3.NewLoader().LoadFromData(api.OpenAPI)
	if err != nil {
		t.Fatal(err)
	}
	const inContract, inRouter = 1, 2
	routes, rest := map[string]int{}, regexp.MustCompile(`\{path\}$`)
	for path, item := range document.Paths.Map() {
		for method := range item.Operations() {
			routes[method+" "+rest.ReplaceAllString(path, "*")] |= inContract
		}
	}
	_ = chi.Walk(newServer().Routes(), func(method, path string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if !strings.HasPrefix(path, "/ui/") { // the console's files
			routes[method+" "+path] |= inRouter
		}
		return nil
	})
	for _, route := range slices.Sorted(maps.Keys(routes)) {
		switch routes[route] {
		case inContract:
			t.Errorf("%s is not served", route)
		case inRouter:
			t.Errorf("%s is not in openapi.yaml", route)
		}
	}
}

func TestFaultsKeepTheirCausesFromTheClient(t *testing.T) {
	const cause = "password=hunter2"
	for _, c := range []struct {
		handle handler
		status int
	}{
		{func(*exchange) error { return errors.New(cause) }, http.StatusInternalServerError},
		{func(*exchange) error { panic(cause) }, http.StatusInternalServerError},
		{func(*exchange) error { return fmt.Errorf("%w: %s", store.ErrDatabase, cause) }, http.StatusServiceUnavailable},
	} {
		s, response := newServer(), httptest.NewRecorder()
		s.router.Get("/fault", s.serve("/fault", c.handle, nil))
		s.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/fault", nil))
		if response.Code != c.status || strings.Contains(response.Body.String(), cause) || response.Header().Get("Content-Type") != "application/problem+json" {
			t.Errorf("want a bare %d, got %d %s", c.status, response.Code, response.Body)
		}
	}
}

func TestPrefer(t *testing.T) {
	type preference struct {
		async bool
		wait  time.Duration
	}
	for header, want := range map[string]preference{
		"return=minimal":                {},
		"respond-async":                 {true, 0},
		`Respond-Async, wait="5"`:       {true, 5 * time.Second},
		"wait = 0.5; respond-async":     {true, time.Second / 2},
		"respond-async, wait=soon":      {true, 0},
		"respond-async, wait=-3":        {true, 0},
		"respond-async, wait=999999999": {true, maxWait},
	} {
		x := &exchange{request: &http.Request{Header: http.Header{"Prefer": {header}}}, principal: &auth.Principal{}}
		request, err := callRequest(x)
		if err != nil {
			t.Fatal(err)
		}
		if got := (preference{request.Async, request.Wait}); got != want {
			t.Errorf("%s gave %+v, want %+v", header, got, want)
		}
	}
}
