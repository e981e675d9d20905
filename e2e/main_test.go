// Package e2e_test uses the built gateway as its users do: through its flags, its files and HTTP.
package e2e_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/internal/rawjson"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == serveMCPArgument {
		serveMCP(os.Args[2])
		return
	}
	harness.Main(m)
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %.600v\nwant %.600v", what, got, want)
	}
}

func equalLists[T comparable](t testing.TB, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func mentions(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s does not mention %q: %.2000s", what, part, text)
		}
	}
}

func omits(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s holds %q: %.2000s", what, part, text)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// quote writes text as a JSON string.
func quote(text string) string { return string(rawjson.String(text)) }

func toolNames(c harness.Client, query string) []string {
	return c.Get("/v1/tools?" + query).Want(200).Strings("tools.#.name")
}

// added returns the names in after that before lacks.
func added(before, after []string) []string {
	return slices.DeleteFunc(slices.Clone(after), func(name string) bool { return slices.Contains(before, name) })
}
