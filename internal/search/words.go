package search

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"
)

// maxStemmed spares the stemmer what is too long to be a word.
const maxStemmed = 40

// words yields the lower-case words of a text. "GitHub" gives "git", "hub" and "github".
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		// Latin, Greek and Cyrillic accents are often left out of a query.
		plain := strings.Map(func(r rune) rune {
			if 0x300 <= r && r <= 0x36f {
				return -1
			}
			return r
		}, norm.NFKD.String(text))
		for run := range strings.FieldsFuncSeq(norm.NFC.String(plain), isSeparator) {
			for _, word := range split([]rune(run)) {
				// Through upper case, so that both Greek sigmas become one.
				if !yield(strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, word)) {
					return
				}
			}
		}
	}
}

func isSeparator(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r)
}

// split divides a run of letters and digits. Scripts that have no spaces give each character and each pair.
func split(run []rune) []string {
	var parts []string
	start := 0
	for i, r := range run {
		if i > 0 && startsWord(run, i) {
			parts, start = append(parts, string(run[start:i])), i
			if isUnspaced(run[i-1]) && isUnspaced(r) {
				parts = append(parts, string(run[i-1:i+1]))
			}
		}
	}
	parts = append(parts, string(run[start:]))
	if start > 0 && !slices.ContainsFunc(run, isUnspaced) {
		parts = append(parts, string(run))
	}
	return parts
}

func startsWord(run []rune, i int) bool {
	before, r := run[i-1], run[i]
	if isUnspaced(before) || isUnspaced(r) {
		return true
	}
	if !unicode.IsUpper(r) {
		return false
	}
	if !unicode.IsUpper(before) {
		return true
	}
	// An acronym ends in "HTTPServer", but not in "URLs".
	rest := run[i+1:]
	plural := len(rest) > 0 && rest[0] == 's' && (len(rest) == 1 || unicode.IsUpper(rest[1]))
	return len(rest) > 0 && unicode.IsLower(rest[0]) && !plural
}

// isUnspaced includes Korean, which joins particles to its words.
func isUnspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// stemmer remembers its answers, since stemming is the slowest step of indexing.
type stemmer map[string]string

func (s stemmer) of(word string) string {
	if len(word) > maxStemmed {
		return word
	}
	stem, known := s[word]
	if !known {
		stem = english.Stem(word, false)
		s[word] = stem
	}
	return stem
}

// queryTerms gives a query's distinct terms. Stop words are set apart unless there is nothing else.
func queryTerms(query string) (terms, stopWords []string) {
	stems, seen := stemmer{}, map[string]bool{}
	for word := range words(query) {
		term := stems.of(word)
		switch {
		case seen[term]:
		case english.IsStopWord(word):
			stopWords = append(stopWords, term)
		default:
			terms = append(terms, term)
		}
		seen[term] = true
	}
	if terms == nil {
		return stopWords, nil
	}
	return terms, stopWords
}
