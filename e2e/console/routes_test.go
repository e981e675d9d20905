// Package console_test uses the console in a real browser, and checks the routes that it stands on.
package console_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestConsoleNeedsNoKey(t *testing.T) {
	t.Parallel()
	anyone := harness.Start(t).As("")
	for _, path := range []string{"/", "/ui"} {
		if target := anyone.Get(path).Want(http.StatusFound).Header.Get("Location"); target != "ui/" {
			t.Errorf("%s leads to %q", path, target)
		}
	}
	if policy := anyone.Get("/ui/").Want(http.StatusOK).Header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") {
		t.Errorf("the page's policy is %q", policy)
	}
	if title := anyone.Get("/openapi.json").Want(http.StatusOK).Get("info.title").String(); title != "Tool Gateway" {
		t.Errorf("the contract's title is %q", title)
	}
}

func TestListingOneToolKeepsToTheKeysToolsets(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	g.MustPut("/v1/toolsets/maths", `{"tools":["calc"]}`)
	agent := g.Agent("bot", "maths")
	for query, want := range map[string][]string{
		"name=calc": {"calc"}, "name=calc&format=anthropic": {"calc"}, "name=cal": nil, "name=echo": nil,
	} {
		if got := agent.Get("/v1/tools?" + query).Want(http.StatusOK).Strings("tools.#.name"); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", query, got, want)
		}
	}
}
