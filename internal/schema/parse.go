package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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

// parser builds a value and enforces the limits in one scan.
type parser struct {
	source   bytes.Buffer
	decoder  jsontext.Decoder
	data     []byte
	maxDepth int
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// limitError is well-formed JSON that is past a limit.
type limitError string

func (e limitError) Error() string { return string(e) }

func newParser(data []byte, maxDepth int) *parser {
	p := parsers.Get().(*parser)
	p.source, p.data, p.maxDepth = *bytes.NewBuffer(data), data, maxDepth
	p.decoder.Reset(&p.source)
	return p
}

func parse(data []byte, maxDepth int) (value, *Problem) {
	p := newParser(data, maxDepth)
	defer p.release()
	native, err := p.value()
	if err != nil {
		return value{}, p.problem(err)
	}
	if end := p.decoder.InputOffset(); !isBlank(data[end:]) {
		return value{}, &Problem{Message: fmt.Sprintf("is not valid JSON: more text follows the value that ends at byte %d", end)}
	}
	return value{raw: bytes.TrimSpace(data), native: native}, nil
}

func (p *parser) release() {
	p.source, p.data = bytes.Buffer{}, nil
	p.decoder.Reset(&p.source)
	parsers.Put(p)
}

func isBlank(data []byte) bool { return len(bytes.TrimLeft(data, " \t\r\n")) == 0 }

func (p *parser) value() (any, error) {
	kind := p.decoder.PeekKind()
	if kind == '{' || kind == '[' {
		return p.container(kind)
	}
	text, err := p.decoder.ReadValue()
	switch {
	case err != nil, kind == 'n':
		return nil, err
	case kind == '"':
		return unquote(text), nil
	case kind == '0':
		return number(text)
	}
	return kind == 't', nil
}

func (p *parser) container(kind jsontext.Kind) (native any, err error) {
	if _, err = p.decoder.ReadToken(); err != nil {
		return nil, err
	}
	if p.decoder.StackDepth() > p.maxDepth {
		return nil, limitError(fmt.Sprintf("is nested too deeply: the depth limit is %d levels", p.maxDepth))
	}
	if kind == '{' {
		native, err = p.members()
	} else {
		native, err = p.items()
	}
	if err == nil {
		_, err = p.decoder.ReadToken()
	}
	return native, err
}

func (p *parser) members() (map[string]any, error) {
	members := make(map[string]any)
	for p.decoder.PeekKind() != '}' {
		token, err := p.decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		if members[name], err = p.value(); err != nil {
			return nil, err
		}
	}
	return members, nil
}

func (p *parser) items() ([]any, error) {
	var items []any
	for p.decoder.PeekKind() != ']' {
		item, err := p.value()
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// unquote decodes a string that the decoder has accepted.
func unquote(quoted []byte) string {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1])
	}
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return string(text)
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
