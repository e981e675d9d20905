package dialect

import (
	"bytes"
	"iter"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// node is one JSON value, without surrounding space, whose syntax has been
// checked. Its parts are slices of it, so a model's arguments pass through
// untouched, however deep, repetitive or badly encoded they are. Asking a node
// for what it does not hold gives the zero value; nil stands for absent.
type node []byte

func (n node) is(first byte) bool { return len(n) > 0 && n[0] == first }
func (n node) isObject() bool     { return n.is('{') }
func (n node) isArray() bool      { return n.is('[') }
func (n node) isString() bool     { return n.is('"') }
func (n node) isTrue() bool       { return n.is('t') }
func (n node) isFalse() bool      { return n.is('f') }
func (n node) isNull() bool       { return n.is('n') }

// present is false for null as well: SDKs write unset fields that way.
func (n node) present() bool { return len(n) > 0 && !n.isNull() }

// text is the content of a string.
func (n node) text() string { return string(n.unquoted()) }

// unquoted is the content of a string. Bad UTF-8 stays bad, so that it is refused later and not run as U+FFFD.
func (n node) unquoted() []byte {
	if !n.isString() {
		return nil
	}
	rest := n[1 : len(n)-1 : len(n)-1]
	if bytes.IndexByte(rest, '\\') < 0 {
		return rest
	}
	text, err := jsontext.AppendUnquote(make([]byte, 0, len(rest)), n)
	if err == nil {
		return text
	}
	return bytes.ReplaceAll(text, []byte(string(utf8.RuneError)), []byte{0xff})
}

// children yields an array's elements, or an object's names and values in turn.
func (n node) children(yield func(node) bool) {
	for i := 1; i < len(n)-1; {
		if separates(n[i]) {
			i++
			continue
		}
		end := n.endOfValue(i)
		if !yield(n[i:end:end]) {
			return
		}
		i = end
	}
}

func (n node) elements() iter.Seq[node] {
	if !n.isArray() {
		n = nil
	}
	return n.children
}

func (n node) members(yield func(name, value node) bool) {
	if !n.isObject() {
		return
	}
	var name node
	for child := range n.children {
		if name == nil {
			name = child
			continue
		}
		if !yield(name, child) {
			return
		}
		name = nil
	}
}

func separates(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

func (n node) endOfValue(i int) int {
	switch n[i] {
	case '"':
		return endOfString(n, i)
	case '{', '[':
		for depth := 0; ; i++ {
			switch n[i] {
			case '"':
				i = endOfString(n, i) - 1
			case '{', '[':
				depth++
			case '}', ']':
				if depth--; depth == 0 {
					return i + 1
				}
			}
		}
	}
	for i < len(n)-1 && !separates(n[i]) {
		i++
	}
	return i
}

// endOfString is the offset after the string that opens at i, or len(data) if it never closes.
func endOfString(data []byte, i int) int {
	for i++; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(data)
}

// appendString appends text as a JSON string, with U+FFFD in place of bad UTF-8.
func appendString[T ~string | ~[]byte](dst []byte, text T) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // the error only reports that replacement
	return dst
}

func quoted(text string) node { return appendString(nil, text) }

// compact returns raw on one line, with its digits, escapes and key order kept, or nil if it is not sound JSON.
func compact(raw []byte) node {
	value, err := jsontext.AppendFormat(make([]byte, 0, len(raw)), raw, jsontext.PreserveRawStrings(true))
	if err != nil {
		return nil
	}
	return value
}

// separated readies dst, which ends inside an array or object, for another entry.
func separated(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '[' || last == '{' {
		return dst
	}
	return append(dst, ',')
}
