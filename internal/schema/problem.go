package schema

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// These keep an error short enough for a model to read, whatever the input.
const (
	maxProblems      = 50
	maxPathLength    = 256
	maxMessageLength = 1500
	maxDetailLength  = 400
)

// Invalid says why a value was refused. It holds property names but never a value from the input.
type Invalid struct {
	Problems []Problem
}

// Error is the text for a model: one problem a line.
func (e *Invalid) Error() string {
	lines := make([]string, len(e.Problems))
	for i, problem := range e.Problems {
		lines[i] = problem.String()
	}
	return strings.Join(lines, "\n")
}

// Problem is one fault in a value.
type Problem struct {
	// Path is a JSON Pointer, which is empty for the value as a whole.
	Path string
	// Message says what was expected there.
	Message string
}

func (p Problem) String() string { return cmp.Or(p.Path, "(root)") + ": " + p.Message }

func pointerTo(key string) string { return string(jsontext.Pointer("").AppendToken(key)) }

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
