package openapi

import (
	"os"
	"testing"

	"github.com/tool-gateway/gateway/internal/spec"
)

// gitHub is generated/api.github.com.json from the npm package @octokit/openapi, which is too large to keep here.
func gitHub(tb testing.TB) spec.Source {
	tb.Helper()
	path := os.Getenv("GITHUB_OPENAPI")
	if path == "" {
		tb.Skip("set GITHUB_OPENAPI to the path of api.github.com.json")
	}
	document, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return spec.Source{Name: "github", OpenAPI: &spec.OpenAPISource{Document: document}}
}

func TestGitHubImports(t *testing.T) {
	tools, warnings, err := Import(t.Context(), gitHub(t), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, warning := range warnings {
		t.Log(warning)
	}
	operations := len(tools) + len(warnings)
	t.Logf("imported %d of %d operations", len(tools), operations)
	if operations < 1000 || len(tools)*100 < operations*99 {
		t.Error("want at least 99% of over 1,000")
	}
}

func BenchmarkImportGitHub(b *testing.B) {
	src := gitHub(b)
	b.ReportAllocs()
	for b.Loop() {
		if _, _, err := Import(b.Context(), src, nil); err != nil {
			b.Fatal(err)
		}
	}
}
