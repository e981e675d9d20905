// Package search ranks tools against a query by their names, descriptions and parameters.
package search

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/tool-gateway/gateway/tool"
)

// Scores follow BM25F, with its usual constants.
const (
	saturation    = 1.2
	lengthPenalty = 0.75

	// A query word also finds longer words that it begins, for less.
	prefixWeight = 0.4
	minPrefix    = 3

	stopWordWeight = 0.2
)

// Index ranks a fixed set of tools. It is safe for concurrent use.
type Index struct {
	specs []tool.Spec
	table func() *table
}

// New indexes specs, which must not change afterwards. The work is left to
// the first Rank, so a set of tools that nobody searches costs nothing.
func New(specs []tool.Spec) *Index {
	return &Index{specs: specs, table: sync.OnceValue(func() *table { return newTable(specs) })}
}

// Rank names the tools that match the query, best first; a blank query matches
// all. Those that allow refuses are left out. A nil allow refuses none.
func (x *Index) Rank(query string, allow func(name string) bool) []string {
	query = strings.TrimSpace(query)
	scores := x.table().score(query)
	type match struct {
		name  string
		score float32
	}
	var matches []match
	for i, score := range scores {
		name := x.specs[i].Name
		switch {
		case name == query:
			score = float32(math.Inf(1))
		case strings.EqualFold(name, query):
			score = math.MaxFloat32
		}
		if (score > 0 || query == "") && (allow == nil || allow(name)) {
			matches = append(matches, match{name, score})
		}
	}
	slices.SortFunc(matches, func(a, b match) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return strings.Compare(a.name, b.name)
	})
	names := make([]string, len(matches))
	for i, m := range matches {
		names[i] = m.name
	}
	return names
}

// table says what each term adds to the score of each tool that has it.
type table struct {
	tools    int
	postings map[string][]posting
	sorted   []string // the terms
}

type posting struct {
	tool  int32
	score float32
}

func newTable(specs []tool.Spec) *table {
	stems := stemmer{}
	texts := make([][fieldCount][]string, len(specs))
	var meanLength [fieldCount]float32
	for i, spec := range specs {
		for field, text := range fieldsOf(spec) {
			for word := range words(text) {
				texts[i][field] = append(texts[i][field], stems.of(word))
			}
			meanLength[field] += float32(len(texts[i][field])) / float32(len(specs))
		}
	}

	t := &table{tools: len(specs), postings: map[string][]posting{}}
	frequency := map[string]float32{}
	for i, fields := range texts {
		clear(frequency)
		for field, terms := range fields {
			for _, term := range terms {
				frequency[term] += fieldWeight(field) / (1 - lengthPenalty + lengthPenalty*float32(len(terms))/meanLength[field])
			}
		}
		for term, f := range frequency {
			t.postings[term] = append(t.postings[term], posting{int32(i), f / (saturation + f)})
		}
	}
	for _, postings := range t.postings {
		having := float64(len(postings))
		rarity := float32(math.Log1p((float64(len(specs)) - having + 0.5) / (having + 0.5)))
		for i := range postings {
			postings[i].score *= rarity
		}
	}
	t.sorted = slices.Sorted(maps.Keys(t.postings))
	return t
}

func (t *table) score(query string) []float32 {
	scores := make([]float32, t.tools)
	terms, stopWords := queryTerms(query)
	for _, term := range terms {
		for _, p := range t.postings[term] {
			scores[p.tool] += p.score
		}
		for _, longer := range t.completions(term) {
			// A rare completion of a common word must not outweigh the word.
			weight := prefixWeight * min(1, float32(len(t.postings[longer]))/float32(max(1, len(t.postings[term]))))
			for _, p := range t.postings[longer] {
				scores[p.tool] += weight * p.score
			}
		}
	}
	// Words such as "on" and "off" tell matches apart, but make none.
	for _, term := range stopWords {
		for _, p := range t.postings[term] {
			if scores[p.tool] > 0 {
				scores[p.tool] += stopWordWeight * p.score
			}
		}
	}
	return scores
}

// completions lists the longer terms that begin with prefix.
func (t *table) completions(prefix string) []string {
	if len(prefix) < minPrefix {
		return nil
	}
	start, found := slices.BinarySearch(t.sorted, prefix)
	if found {
		start++
	}
	end := start
	for end < len(t.sorted) && strings.HasPrefix(t.sorted[end], prefix) {
		end++
	}
	return t.sorted[start:end]
}
