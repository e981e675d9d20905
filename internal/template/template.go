// Package template fills {{param}}, {{secret.NAME}} and {{context.NAME}} into
// text and JSON. A template is parsed once; what is filled in is never parsed.
package template

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind says where a part of a template gets its text.
type Kind int

// The kinds of part. Every kind but Text is a placeholder.
const (
	Text Kind = iota
	Param
	Secret
	Context
)

const (
	opening        = "{{"
	closing        = "}}"
	escapedOpening = "{{{{"
	escapeHint     = "write " + escapedOpening + " for a literal " + opening

	secretPrefix  = "secret."
	contextPrefix = "context."
)

// Part is literal text or one placeholder.
type Part struct {
	Kind Kind
	// Text is set when Kind is [Text], and Name otherwise.
	Text, Name string
}

// String writes the part as it would stand in a template.
func (p Part) String() string {
	switch p.Kind {
	case Text:
		return Literal(p.Text)
	case Secret:
		return opening + secretPrefix + p.Name + closing
	case Context:
		return opening + contextPrefix + p.Name + closing
	default:
		return opening + p.Name + closing
	}
}

// Template is parsed text. The zero value is the empty text.
type Template struct{ parts []Part }

// Literal escapes text, so that as a template it stands for itself.
func Literal(text string) string { return strings.ReplaceAll(text, opening, escapedOpening) }

// Parse reads a template. "{{{{" stands for a literal "{{"; other braces outside
// a placeholder need no escape.
func Parse(text string) (Template, error) {
	var (
		t       Template
		literal strings.Builder
	)
	endLiteral := func() {
		if literal.Len() > 0 {
			t.parts = append(t.parts, Part{Text: literal.String()})
			literal.Reset()
		}
	}
	for {
		before, after, found := strings.Cut(text, opening)
		literal.WriteString(before)
		if !found {
			endLiteral()
			return t, nil
		}
		if rest, escaped := strings.CutPrefix(after, opening); escaped {
			literal.WriteString(opening)
			text = rest
			continue
		}
		if rest, third := strings.CutPrefix(after, "{"); third {
			literal.WriteByte('{')
			after = rest
		}
		name, rest, closed := strings.Cut(after, closing)
		if !closed {
			return Template{}, fmt.Errorf("a placeholder is not closed with %s (%s)", closing, escapeHint)
		}
		part, err := placeholder(name)
		if err != nil {
			return Template{}, err
		}
		endLiteral()
		t.parts = append(t.parts, part)
		text = rest
	}
}

func placeholder(inside string) (Part, error) {
	part := Part{Kind: Param, Name: strings.TrimSpace(inside)}
	if name, ok := strings.CutPrefix(part.Name, secretPrefix); ok {
		part = Part{Kind: Secret, Name: name}
	} else if name, ok := strings.CutPrefix(part.Name, contextPrefix); ok {
		part = Part{Kind: Context, Name: name}
	}
	if part.Name == "" || strings.ContainsAny(part.Name, "{}") {
		return Part{}, fmt.Errorf("{{%.60s}} is not a placeholder (%s)", inside, escapeHint)
	}
	return part, nil
}

// Parts lists the template's pieces in order. Literal parts are never empty or adjacent.
// The caller must not change the slice.
func (t Template) Parts() []Part { return t.parts }

// Only returns the placeholder that makes up the whole template, if there is one.
func (t Template) Only() (Part, bool) {
	if len(t.parts) != 1 || t.parts[0].Kind == Text {
		return Part{}, false
	}
	return t.parts[0], true
}

// Uses reports whether any part is of the given kind.
func (t Template) Uses(kind Kind) bool {
	for _, part := range t.parts {
		if part.Kind == kind {
			return true
		}
	}
	return false
}

// Text fills the template in: strings as they are, other values as their JSON text.
// present is false when a parameter that it names is absent or null.
func (t Template) Text(v *Values) (text string, present bool, err error) {
	if len(t.parts) == 1 {
		return v.Text(t.parts[0])
	}
	var filled strings.Builder
	for _, part := range t.parts {
		piece, present, err := v.Text(part)
		if !present {
			return "", false, err
		}
		filled.WriteString(piece)
	}
	return filled.String(), true, nil
}

// Whole fills the template in as a JSON value. A lone placeholder keeps its type,
// null included; any other template gives a string.
func (t Template) Whole(v *Values) (json.RawMessage, bool, error) {
	if part, ok := t.Only(); ok && part.Kind != Secret {
		return v.raw(part)
	}
	text, present, err := t.Text(v)
	if !present {
		return nil, false, err
	}
	quoted, err := jsontext.AppendQuote(nil, text)
	if err != nil {
		return nil, false, fmt.Errorf("a template's text is not UTF-8: %w", err)
	}
	return quoted, true, nil
}
