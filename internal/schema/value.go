package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// The validator does exact arithmetic, whose cost grows with a number's
// magnitude. These bounds admit every float64, however it is written.
const (
	maxNumberLength = 400
	maxExponent     = 308
	minExponent     = -324
)

// value is parsed JSON. Edits make new values and share what they leave alone.
type value struct {
	name   string  // its key, in an object
	raw    []byte  // its text as sent; nil once a child has changed
	native any     // the form that the validator reads
	kids   []value // members or items, in order
	edit   *edit   // nil unless it was repaired
}

// kind is the value's JSON type.
func (v *value) kind() string {
	switch v.native.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case string:
		return "string"
	case map[string]any:
		return "object"
	case []any:
		return "array"
	}
	return "number"
}

func (v *value) isObject() bool {
	_, ok := v.native.(map[string]any)
	return ok
}

func (v *value) isContainer() bool {
	_, ok := v.native.([]any)
	return ok || v.isObject()
}

func (v *value) has(name string) bool {
	members, _ := v.native.(map[string]any)
	_, ok := members[name]
	return ok
}

// key is the name or index of the i-th child.
func (v *value) key(i int) string {
	if v.isObject() {
		return v.kids[i].name
	}
	return strconv.Itoa(i)
}

// withKids is the same container with other children.
func (v *value) withKids(kids []value) value {
	return value{name: v.name, native: nativeOf(v.isObject(), kids), kids: kids, edit: v.edit}
}

// mapKids replaces each child for which change reports a replacement.
func (v *value) mapKids(change func(i int) (value, bool)) (value, bool) {
	var kids []value
	for i := range v.kids {
		if kid, changed := change(i); changed {
			if kids == nil {
				kids = slices.Clone(v.kids)
			}
			kid.name = v.kids[i].name
			kids[i] = kid
		}
	}
	if kids == nil {
		return *v, false
	}
	return v.withKids(kids), true
}

func nativeOf(object bool, kids []value) any {
	if object {
		members := make(map[string]any, len(kids))
		for i := range kids {
			members[kids[i].name] = kids[i].native
		}
		return members
	}
	items := make([]any, len(kids))
	for i := range kids {
		items[i] = kids[i].native
	}
	return items
}

func stringValue(text string) value {
	return value{raw: appendQuoted(nil, text), native: text}
}

func appendQuoted(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // fails only on bad UTF-8, which parse has refused
	return dst
}

// appendTo writes the value as JSON, with all that is unchanged as it was sent.
func (v *value) appendTo(dst []byte) []byte {
	if v.raw != nil {
		return append(dst, v.raw...)
	}
	object, brackets := v.isObject(), "[]"
	if object {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i := range v.kids {
		if i > 0 {
			dst = append(dst, ',')
		}
		if object {
			dst = append(appendQuoted(dst, v.kids[i].name), ':')
		}
		dst = v.kids[i].appendTo(dst)
	}
	return append(dst, brackets[1])
}

// size counts the value and all that it holds.
func (v *value) size() int {
	n := 1
	for i := range v.kids {
		n += v.kids[i].size()
	}
	return n
}

// parser builds a value and enforces the limits in one scan.
type parser struct {
	source   bytes.Buffer
	decoder  jsontext.Decoder
	data     []byte
	maxDepth int
	pending  []value // children of the containers that are still open
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// limitError is well-formed JSON that is past a limit.
type limitError string

func (e limitError) Error() string { return string(e) }

func parse(data []byte, maxDepth int) (value, *Problem) {
	p := parsers.Get().(*parser)
	defer p.release()
	p.source, p.data, p.maxDepth = *bytes.NewBuffer(data), data, maxDepth
	p.decoder.Reset(&p.source)

	v, err := p.value()
	if err != nil {
		return value{}, p.problem(err)
	}
	if end := p.decoder.InputOffset(); !isBlank(data[end:]) {
		return value{}, &Problem{Message: fmt.Sprintf("is not valid JSON: more text follows the value that ends at byte %d", end)}
	}
	return v, nil
}

func (p *parser) release() {
	clear(p.pending)
	p.source, p.data, p.pending = bytes.Buffer{}, nil, p.pending[:0]
	p.decoder.Reset(&p.source)
	if cap(p.pending) <= 1024 {
		parsers.Put(p)
	}
}

func isBlank(data []byte) bool { return len(bytes.TrimLeft(data, " \t\r\n")) == 0 }

func (p *parser) value() (value, error) {
	if kind := p.decoder.PeekKind(); kind == '{' || kind == '[' {
		return p.container(kind)
	}
	text, err := p.decoder.ReadValue()
	if err != nil {
		return value{}, err
	}
	end := int(p.decoder.InputOffset())
	v := value{raw: p.data[end-len(text) : end]}
	switch kind := text.Kind(); kind {
	case 'n':
	case 't', 'f':
		v.native = kind == 't'
	case '"':
		v.native, err = unquote(text)
	default:
		v.native, err = number(text)
	}
	return v, err
}

func (p *parser) container(kind jsontext.Kind) (value, error) {
	if _, err := p.decoder.ReadToken(); err != nil {
		return value{}, err
	}
	if p.decoder.StackDepth() > p.maxDepth {
		return value{}, limitError(fmt.Sprintf("is nested too deeply: the depth limit is %d levels", p.maxDepth))
	}
	start, first := p.decoder.InputOffset()-1, len(p.pending)
	for next := p.decoder.PeekKind(); next != '}' && next != ']'; next = p.decoder.PeekKind() {
		var name string
		if kind == '{' {
			token, err := p.decoder.ReadToken()
			if err != nil {
				return value{}, err
			}
			name = token.String()
		}
		kid, err := p.value()
		if err != nil {
			return value{}, err
		}
		kid.name = name
		p.pending = append(p.pending, kid)
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return value{}, err
	}
	kids := append([]value(nil), p.pending[first:]...)
	clear(p.pending[first:])
	p.pending = p.pending[:first]
	return value{raw: p.data[start:p.decoder.InputOffset()], native: nativeOf(kind == '{', kids), kids: kids}, nil
}

func unquote(quoted []byte) (string, error) {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1]), nil
	}
	text, err := jsontext.AppendUnquote(nil, quoted)
	return string(text), err
}

func number(text []byte) (any, error) {
	if len(text) > maxNumberLength {
		return nil, limitError(fmt.Sprintf("is too long a number: the limit is %d characters", maxNumberLength))
	}
	mark := bytes.IndexAny(text, "eE")
	if mark >= 0 {
		if exponent, err := strconv.Atoi(string(text[mark+1:])); err != nil || exponent > maxExponent || exponent < minExponent {
			return nil, limitError(fmt.Sprintf("is a number whose exponent is outside %d to %d", minExponent, maxExponent))
		}
	} else if len(text) <= 18 && bytes.IndexByte(text, '.') < 0 {
		return strconv.ParseInt(string(text), 10, 64) // the validator would scan a json.Number again
	}
	return json.Number(text), nil
}

// problem words a parse error afresh, since the decoder's own text quotes the input.
func (p *parser) problem(err error) *Problem {
	path, offset := p.decoder.StackPointer(), int(p.decoder.InputOffset())
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		path, offset = syntax.JSONPointer, int(syntax.ByteOffset)
	}
	rest := p.data[min(offset, len(p.data)):]
	first, width := utf8.DecodeRune(rest)
	message := fmt.Sprintf("is not valid JSON: syntax error at byte %d", offset)
	limit, pastLimit := errors.AsType[limitError](err)
	switch {
	case pastLimit:
		message = string(limit)
	case errors.Is(err, jsontext.ErrDuplicateName):
		message = "is a duplicate key: send each property once"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		message = "is not valid JSON: the text is cut off before the value ends"
	case first == utf8.RuneError && width == 1:
		message = fmt.Sprintf("is not valid JSON: invalid UTF-8 at byte %d", offset)
	case len(rest) > 2 && strings.EqualFold(string(rest[:3]), `\ud`):
		message = fmt.Sprintf("is not valid JSON: the escape at byte %d is not a whole surrogate pair", offset)
	}
	return &Problem{Path: clip(string(path), maxPathLength), Message: message}
}
