package webhook

import (
	"encoding/json"
	"strings"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
)

// maxPairsBytes bounds a query or form, which repeats a key for each item under it.
const maxPairsBytes = 32 << 20

func stylesFor(place string) []string {
	switch place {
	case "path":
		return []string{spec.StyleSimple, spec.StyleLabel, spec.StyleMatrix, spec.StyleJSON}
	case "headers":
		return []string{spec.StyleSimple, spec.StyleJSON}
	default:
		return []string{
			spec.StyleForm, spec.StyleSpaceDelimited, spec.StylePipeDelimited,
			spec.StyleTabDelimited, spec.StyleDeepObject, spec.StyleJSON,
		}
	}
}

// join writes a value as one text: items between separators, and an object's names before their values.
func join(value json.RawMessage, separator, assign string, escape func(string) string) string {
	kind := rawjson.Kind(value)
	if kind != '{' && kind != '[' {
		return escape(rawjson.Text(value))
	}
	var pieces []string
	for _, child := range rawjson.Children(value) {
		piece := escape(rawjson.Text(child.Value))
		if kind == '{' {
			piece = escape(child.Name) + assign + piece
		}
		pieces = append(pieces, piece)
	}
	return strings.Join(pieces, separator)
}

// expand writes a value for a path or a header, as RFC 6570 does.
func expand(name string, value json.RawMessage, style spec.Style, escape func(string) string) string {
	var prefix string
	separator, assign := ",", ","
	switch style.Style {
	case spec.StyleJSON:
		return escape(string(rawjson.Compact(value)))
	case spec.StyleLabel:
		prefix = "."
	case spec.StyleMatrix:
		prefix = ";" + escape(name) + "="
		if style.Explode && rawjson.Kind(value) == '{' {
			prefix = ";"
		}
	}
	if style.Explode {
		assign = "="
		if prefix != "" {
			separator = prefix
		}
	}
	return prefix + join(value, separator, assign, escape)
}

// keySet holds query or form keys as lenient servers read them: in any case, and with "a[]" meaning "a".
type keySet map[string]bool

func (s keySet) add(key string) { s[strings.ToLower(key)] = true }

func (s keySet) has(key string) bool {
	key = strings.ToLower(key)
	stem, _, _ := strings.Cut(key, "[")
	return s[key] || s[stem]
}

// pairs builds a query, a form or a Cookie header.
type pairs struct {
	separator string
	reserved  keySet
	out       []byte
}

func (p *pairs) write(key, escapedValue string) error {
	if len(p.out) > 0 {
		p.out = append(p.out, p.separator...)
	}
	p.out = append(append(append(p.out, escape(key)...), '='), escapedValue...)
	if len(p.out) > maxPairsBytes {
		return template.Unfitf("the arguments pass the limit of %d bytes for a query or form", maxPairsBytes)
	}
	return nil
}

func (p *pairs) addFields(fields []field, v *template.Values) error {
	for _, f := range fields {
		if err := p.addField(f, v); err != nil {
			return err
		}
	}
	return nil
}

func (p *pairs) addField(f field, v *template.Values) error {
	if name := loneParam(f.value); name != "" {
		return p.add(f.key, v.Param(name), f.style)
	}
	text, present, err := f.value.Text(v)
	if !present {
		return err
	}
	escaped := escape(text)
	if escaped != text && f.value.Uses(template.Secret) {
		v.Conceal(escaped)
	}
	return p.write(f.key, escaped)
}

// addForeign adds a pair whose key the model chose.
func (p *pairs) addForeign(pair rawjson.Member, style spec.Style) error {
	if p.reserved.has(pair.Name) {
		return errReserved(pair.Name)
	}
	return p.add(pair.Name, pair.Value, style)
}

// add writes a value under key. Without a style an array repeats the key, and an object is JSON text.
func (p *pairs) add(key string, value json.RawMessage, style spec.Style) error {
	kind := rawjson.Kind(value)
	switch {
	case value == nil || kind == 'n':
		return nil
	case style.Style == spec.StyleJSON || kind == '{' && style.Style == "":
		return p.write(key, escape(string(rawjson.Compact(value))))
	case kind != '{' && kind != '[':
		return p.write(key, escape(rawjson.Text(value)))
	case style.Style == "" || style.Style == spec.StyleDeepObject || style.Explode:
		for _, child := range rawjson.Children(value) {
			if err := p.addChild(key, child, kind == '{', style); err != nil {
				return err
			}
		}
		return nil
	}
	separator := ","
	switch style.Style {
	case spec.StyleSpaceDelimited:
		separator = "%20"
	case spec.StylePipeDelimited:
		separator = "%7C"
	case spec.StyleTabDelimited:
		separator = "%09"
	}
	return p.write(key, join(value, separator, separator, escape))
}

func (p *pairs) addChild(key string, child rawjson.Member, named bool, style spec.Style) error {
	switch {
	case style.Style == spec.StyleDeepObject:
		nested := key + "[" + child.Name + "]"
		if p.reserved[strings.ToLower(nested)] {
			return errReserved(nested)
		}
		return p.add(nested, child.Value, style)
	case named && child.Name != key:
		return p.addForeign(child, spec.Style{})
	case rawjson.IsNull(child.Value):
		return nil
	default:
		return p.write(key, escape(rawjson.Text(child.Value)))
	}
}

func errReserved(key string) error {
	return template.Unfitf("%q cannot be sent: the tool sets that key itself", key)
}
