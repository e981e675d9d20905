package search_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/internal/search"
	"github.com/tool-gateway/gateway/tool"
)

func catalogue() []tool.Spec {
	return []tool.Spec{
		{Name: "create_issue", Description: "Open a new issue in a GitHub repository."},
		{Name: "create_issue_comment", Description: "Create a comment on an issue. Create issue comments with Markdown."},
		{Name: "listPullRequests", Description: "List the pull requests of a repository."},
		{Name: "restartHTTPServer"},
		{Name: "shortenURLs"},
		{Name: "lights_off", Description: "Turn the lights off."},
		{Name: "lights_on", Description: "Turn the lights on."},
		{Name: "calculator", Description: "Evaluate arithmetic."},
		{Name: "ship", InputSchema: json.RawMessage(`{"type":"object","properties":{
			"to":{"anyOf":[{"properties":{"postalCode":{"description":"Where the parcel goes"}}}]},
			"properties":{"type":"string"}}}`)},
		{Name: "tianqi", Description: "查询城市的天气预报"},
		{Name: "pogoda", Description: "Прогноз погоды"},
		{Name: "menu", Description: "Carte du café", InputSchema: json.RawMessage(`{"properties":`)},
	}
}

func TestBestMatch(t *testing.T) {
	index := search.New(catalogue())
	for query, want := range map[string]string{
		"create_issue":            "create_issue",
		" Create_Issue\n":         "create_issue",
		"commenting on my issues": "create_issue_comment",
		"github":                  "create_issue",
		"pull request":            "listPullRequests",
		"http":                    "restartHTTPServer",
		"url":                     "shortenURLs",
		"turn on the light":       "lights_on",
		"turn off the light":      "lights_off",
		"calc":                    "calculator",
		"postal code":             "ship",
		"parcels":                 "ship",
		"北京天气":                    "tianqi",
		"ПРОГНОЗ":                 "pogoda",
		"cafe":                    "menu",
	} {
		if got := index.Rank(query, nil); len(got) == 0 || got[0] != want {
			t.Errorf("Rank(%q) = %v, want %s first", query, got, want)
		}
	}
}

func TestFirstSentenceOutweighsDetail(t *testing.T) {
	index := search.New(append(catalogue(),
		tool.Spec{Name: "post_a", Description: "Send an invoice. It goes out by mail on the next working day, with the usual terms attached."},
		tool.Spec{Name: "post_b", Description: "Void a draft. Send no invoice; an invoice that you send cannot be voided."}))
	if got := index.Rank("send invoice", nil); got[0] != "post_a" {
		t.Errorf("got %v", got)
	}
}

func TestWhatMatches(t *testing.T) {
	index := search.New(catalogue())
	for query, want := range map[string]int{"the zebra": 0, "string type object": 0, "?!": 0, "the lights": 2, " ": len(catalogue())} {
		if got := index.Rank(query, nil); len(got) != want {
			t.Errorf("Rank(%q) = %v, want %d tools", query, got, want)
		}
	}
	got := index.Rank("create_issue", func(name string) bool { return name != "create_issue" })
	if !slices.Equal(got, []string{"create_issue_comment"}) {
		t.Errorf("with the exact match refused: %v", got)
	}
	if got := search.New(nil).Rank("anything", nil); len(got) != 0 {
		t.Errorf("an empty index gave %v", got)
	}
}

func TestExactNameWins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(rapid.StringMatching(`[abAB_][abAB_-]{0,6}`), 1, 20, rapid.ID).Draw(t, "names")
		var specs []tool.Spec
		for _, name := range names {
			specs = append(specs, tool.Spec{Name: name, Description: names[0] + " " + rapid.String().Draw(t, "description")})
		}
		if got := search.New(specs).Rank(names[0], nil); got[0] != names[0] {
			t.Fatalf("Rank(%q) = %v", names[0], got)
		}
	})
}

func FuzzRank(f *testing.F) {
	f.Add("Straße 天气 HTTPServer", `{"properties":{"a":{"description":"b"}}}`)
	f.Add("\xff\u0301'", `[{"properties":[}`)
	f.Fuzz(func(t *testing.T, text, schema string) {
		index := search.New([]tool.Spec{{Name: "only", Description: text, InputSchema: json.RawMessage(schema)}})
		if got := index.Rank("only "+text, nil); !slices.Equal(got, []string{"only"}) {
			t.Fatalf("got %v", got)
		}
	})
}

func manyTools() []tool.Spec {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 4, 5000)
	text := func(count int, separator string) string {
		words := make([]string, count)
		for i := range words {
			words[i] = fmt.Sprintf("word%dx", zipf.Uint64())
		}
		return strings.Join(words, separator)
	}
	specs := make([]tool.Spec, 10_000)
	for i := range specs {
		schema := fmt.Sprintf(`{"properties":{"a_%s":{"description":%q},"b_%s":{"description":%q}}}`, text(1, ""), text(8, " "), text(1, ""), text(8, " "))
		specs[i] = tool.Spec{Name: fmt.Sprint(text(3, "_"), i), Description: text(25, " "), InputSchema: json.RawMessage(schema)}
	}
	return specs
}

func BenchmarkRank10000(b *testing.B) {
	index := search.New(manyTools())
	index.Rank("", nil)
	for b.Loop() {
		index.Rank("word1x word40x word900x", nil)
	}
}

func BenchmarkFirstRank10000(b *testing.B) {
	specs := manyTools()
	for b.Loop() {
		search.New(specs).Rank("word900x", nil)
	}
}
