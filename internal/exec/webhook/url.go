package webhook

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tool-gateway/gateway/internal/outbound"
	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
)

// pathPart is escaped literal text or a placeholder, within one path segment.
type pathPart struct {
	template.Part
	style spec.Style
}

func (p *planner) planURL() error {
	if err := p.splitURL(); err != nil {
		return spec.Errorf("url", "%w", err)
	}
	return nil
}

// splitURL finds the URL's structure in its literal text alone, so that no value can change it.
func (p *planner) splitURL() error {
	whole, err := p.params.Parse(p.def.URL)
	if err != nil {
		return err
	}
	p.place(whole)
	if _, _, found := cut(whole.Parts(), "#"); found {
		return errors.New("cannot have a fragment; write %23 for a literal #")
	}
	address, query, _ := cut(whole.Parts(), "?")
	pieces := split(address, "/")
	const piecesBeforePath = 3 // "https:", "" and the host
	var base []string
	for _, piece := range pieces[:min(piecesBeforePath, len(pieces))] {
		text, literal := literalText(piece)
		if !literal {
			return errors.New("the scheme, host and port cannot hold a placeholder")
		}
		base = append(base, text)
	}
	p.base = strings.Join(base, "/")
	u, err := outbound.ParseURL(p.base)
	if err != nil {
		return err
	}
	p.origin = outbound.Origin(u)
	for _, segment := range pieces[len(base):] {
		if err := p.planSegment(segment); err != nil {
			return err
		}
	}
	for _, pair := range split(query, "&") {
		if err := p.planQueryPair(pair); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) planSegment(parts []template.Part) error {
	segment := make([]pathPart, len(parts))
	for i, part := range parts {
		if _, err := url.PathUnescape(part.Text); err != nil {
			return err
		}
		part.Text = escapeLiteral(part.Text)
		segment[i].Part = part
		if part.Kind == template.Param {
			segment[i].style = p.style("path." + part.Name)
		}
	}
	p.segments = append(p.segments, segment)
	return nil
}

func (p *planner) planQueryPair(pair []template.Part) error {
	keyParts, valueParts, _ := cut(pair, "=")
	escapedKey, literal := literalText(keyParts)
	if !literal {
		return errors.New("a query key cannot hold a placeholder")
	}
	key, err := url.QueryUnescape(escapedKey)
	if err != nil || len(pair) == 0 {
		return err
	}
	if text, literal := literalText(pair); literal {
		p.queryKeys.add(key)
		p.fixedQuery = strings.TrimPrefix(p.fixedQuery+"&"+escapeLiteral(text), "&")
		return nil
	}
	var source strings.Builder
	for _, part := range valueParts {
		if part.Text, err = url.QueryUnescape(part.Text); err != nil {
			return err
		}
		source.WriteString(part.String())
	}
	value, err := template.Parse(source.String())
	p.query = append(p.query, p.field("query", key, value))
	return err
}

// cut is [strings.Cut] over the literal text of parts.
func cut(parts []template.Part, separator string) (before, after []template.Part, found bool) {
	literal := func(text string) []template.Part {
		if text == "" {
			return nil
		}
		return []template.Part{{Text: text}}
	}
	for i, part := range parts {
		if left, right, found := strings.Cut(part.Text, separator); found {
			return slices.Concat(parts[:i], literal(left)), slices.Concat(literal(right), parts[i+1:]), true
		}
	}
	return parts, nil, false
}

func split(parts []template.Part, separator string) (pieces [][]template.Part) {
	for more := true; more; {
		var piece []template.Part
		piece, parts, more = cut(parts, separator)
		pieces = append(pieces, piece)
	}
	return pieces
}

func literalText(parts []template.Part) (text string, literal bool) {
	for _, part := range parts {
		if part.Kind != template.Text {
			return "", false
		}
		text += part.Text
	}
	return text, true
}

// escapeLiteral escapes only what cannot stand in a URL at all, and keeps the author's own escapes.
func escapeLiteral(text string) string {
	var out strings.Builder
	for _, b := range []byte(text) {
		if b <= ' ' || b > '~' || strings.IndexByte("\"<>\\^`{|}", b) >= 0 {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

// escape leaves no character with a meaning in a path, query, form or cookie.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// url builds one call's URL. extra holds the arguments that have no place of their own.
func (p *plan) url(v *template.Values, extra rawjson.Object) (string, error) {
	const typicalLength = 256
	out := append(make([]byte, 0, typicalLength), p.base...)
	for _, segment := range p.segments {
		var err error
		if out, err = appendSegment(append(out, '/'), segment, v); err != nil {
			return "", err
		}
	}
	query := pairs{separator: "&", reserved: p.queryKeys, out: []byte(p.fixedQuery)}
	if err := query.addFields(p.query, v); err != nil {
		return "", err
	}
	for _, argument := range extra {
		if err := query.addForeign(argument, spec.Style{}); err != nil {
			return "", err
		}
	}
	if len(query.out) > 0 {
		out = append(append(out, '?'), query.out...)
	}
	return string(out), nil
}

func appendSegment(out []byte, segment []pathPart, v *template.Values) ([]byte, error) {
	start := len(out)
	var filled template.Part
	for _, part := range segment {
		if part.Kind == template.Text {
			out = append(out, part.Text...)
			continue
		}
		text, err := part.fill(v)
		if err != nil {
			return nil, err
		}
		out, filled = append(out, text...), part.Part
	}
	if filled.Kind != template.Text && climbs(string(out[start:])) {
		return nil, template.Unfitf(`%s is part of the URL's path, so it cannot be or contain a "." or ".." segment`, filled)
	}
	return out, nil
}

func (p pathPart) fill(v *template.Values) (string, error) {
	text, _, err := v.Text(p.Part)
	if err != nil {
		return "", err
	}
	escaped := escape(text)
	if p.Kind == template.Secret && escaped != text {
		v.Conceal(escaped)
	}
	if text != "" && p.style.Style != "" {
		escaped = expand(p.Name, v.Param(p.Name), p.style, escape)
	}
	if escaped == "" {
		return "", template.Unfitf("%s is part of the URL's path, so it cannot be missing or empty", p.Part)
	}
	return escaped, nil
}

// climbs also looks between escaped slashes, because some servers decode a path before they resolve it.
func climbs(segment string) bool {
	decoded, _ := url.PathUnescape(segment) // both literals and values are validly escaped
	for piece := range strings.FieldsFuncSeq(decoded, func(r rune) bool { return r == '/' || r == '\\' }) {
		if piece == ".." {
			return true
		}
	}
	return decoded == "."
}
