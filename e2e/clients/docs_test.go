package clients

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
)

// Each block of code in the manual follows a link to the example that it is cut from.
func TestDocsShowTheTestedExamples(t *testing.T) {
	read := func(path string) string {
		content, err := os.ReadFile(filepath.Join(harness.Root(t), "docs", path))
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(content), "\r\n", "\n")
	}
	withoutSpacing := func(code string) string { return strings.Join(strings.Fields(code), " ") }

	page := read("clients.md")
	snippets := regexp.MustCompile("(?s)\\((\\.\\./examples/clients/[^)]+)\\):\n\n```(?:go|js|python)\n(.*?)```").FindAllStringSubmatch(page, -1)
	if blocks := regexp.MustCompile("```(go|js|python)\n").FindAllString(page, -1); len(snippets) != len(blocks) || len(blocks) < 8 {
		t.Fatalf("%d blocks of code, of which %d name their example", len(blocks), len(snippets))
	}
	for _, snippet := range snippets {
		if !strings.Contains(withoutSpacing(read(snippet[1])), withoutSpacing(snippet[2])) {
			t.Errorf("this is not in %s:\n%s", snippet[1], snippet[2])
		}
	}
}
