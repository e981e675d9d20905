package openapi

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tool-gateway/gateway/internal/spec"
)

func TestCredentialsGoOnlyToTheAPI(t *testing.T) {
	var sawKey, strayed atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	defer other.Close()
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hasKey := r.Header.Get("X-Key") == "k"
		sawKey.Store(sawKey.Load() || hasKey)
		switch {
		case r.URL.Path == "/missing":
			w.WriteHeader(http.StatusNotFound)
		case strings.HasPrefix(r.URL.Path, "/private") && !hasKey:
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/private/moved":
			http.Redirect(w, r, other.URL, http.StatusFound)
		default:
			_, _ = fmt.Fprintf(w, `{"openapi":"3.0.3","servers":[{"url":"%s/{v}","variables":{"v":{"default":"v2"}}}],"paths":{
				"/a":{"get":{}}, "/b":{"get":{"parameters":[{"$ref":"%s/b.json"}]}}}}`, r.URL.Query().Get("server"), other.URL)
		}
	}))
	defer host.Close()
	for _, c := range []struct {
		path, baseURL string
		anonymous     bool
		want          string // the tool's URL, or part of the error
		wantKeySeen   bool
	}{
		{path: "/docs/api.json", want: host.URL + "/v2/a"},
		{path: "/private", want: host.URL + "/v2/a", wantKeySeen: true},
		{path: "/private", baseURL: host.URL + "/x", want: host.URL + "/x/a", wantKeySeen: true},
		{path: "/private", baseURL: other.URL, want: "HTTP 401"},
		{path: "/private/moved", want: "HTTP 302", wantKeySeen: true},
		{path: "/missing", want: "HTTP 404"},
		{path: "/?server=" + other.URL, want: "set baseUrl"},
		{path: "/?server=" + other.URL, baseURL: other.URL, want: other.URL + "/a"},
		{path: "/?server=" + other.URL, anonymous: true, want: other.URL + "/v2/a"},
	} {
		sawKey.Store(false)
		src := spec.Source{OpenAPI: &spec.OpenAPISource{URL: host.URL + c.path, BaseURL: c.baseURL}}
		if !c.anonymous {
			src.Headers = map[string]string{"X-Key": "k", "X-User": "{{context.user}}"}
		}
		tools, _, err := Import(t.Context(), src, &http.Client{})
		var got string
		if err == nil {
			got = tools[0].Webhook.URL
		}
		if got = cmp.Or(got, fmt.Sprint(err)); !strings.Contains(got, c.want) || sawKey.Load() != c.wantKeySeen || strayed.Load() {
			t.Errorf("%+v gave %s; key seen: %v; another host asked: %v", c, got, sawKey.Load(), strayed.Load())
		}
	}
}

func TestAnOperationsOwnServerGetsNoCredentials(t *testing.T) {
	src := inline(`{"openapi":"3.0.3","servers":[{"url":"https://api.example"}],"paths":{
		"/a":{"get":{}}, "/b":{"servers":[{"url":"https://files.example"}],"get":{}}}}`, "")
	if tools, _ := load(t, src); tools["get_b"].Webhook.URL != "https://files.example/b" {
		t.Errorf("without credentials the URL is %s", tools["get_b"].Webhook.URL)
	}
	src.OAuth2 = &spec.OAuth2{TokenURL: "https://id.example", ClientID: "app", ClientSecret: "{{secret.app}}"}
	tools, warnings := load(t, src)
	if len(tools) != 1 || tools["get_a"].Webhook.OAuth2 == nil || len(warnings) != 1 || !strings.Contains(warnings[0], "files.example") {
		t.Errorf("got %d tools and %q", len(tools), warnings)
	}
}
