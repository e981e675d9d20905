// Package rawjson takes JSON apart one level at a time, keeping the order of
// members and the exact text of values.
package rawjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Member is one name and value of an object.
type Member struct {
	Name  string
	Value json.RawMessage
}

// Object is a JSON object's members in order.
type Object []Member

// ParseObject splits a JSON object. The values share memory with raw.
func ParseObject(raw []byte) (Object, error) {
	if Kind(raw) != '{' {
		return nil, errors.New("expected an object")
	}
	split := splitter{raw: raw}
	err := jsonv2.Unmarshal(raw, &split)
	return split.members, err
}

// splitter borrows the library's pooled decoder, and slices the input rather than copy from it.
type splitter struct {
	raw     []byte
	members Object
}

func (s *splitter) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	s.members = make(Object, 0, 4)
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		value, err := dec.ReadValue()
		if err != nil {
			return err
		}
		end := int(dec.InputOffset())
		s.members = append(s.members, Member{name, s.raw[end-len(value) : end : end]})
	}
	_, err := dec.ReadToken()
	return err
}

// Get returns the value of a member, or nil.
func (o Object) Get(name string) json.RawMessage {
	for _, member := range o {
		if member.Name == name {
			return member.Value
		}
	}
	return nil
}

// Set replaces a member's value, or adds the member at the end.
func (o *Object) Set(name string, value json.RawMessage) {
	if i := slices.IndexFunc(*o, func(m Member) bool { return m.Name == name }); i >= 0 {
		(*o)[i].Value = value
		return
	}
	*o = append(*o, Member{name, value})
}

// Delete removes the named members.
func (o *Object) Delete(names ...string) {
	*o = slices.DeleteFunc(*o, func(m Member) bool { return slices.Contains(names, m.Name) })
}

// JSON joins the members again.
func (o Object) JSON() json.RawMessage {
	size := len("{}")
	for _, member := range o {
		size += len(member.Name) + len(member.Value) + len(`"":,`)
	}
	out := append(make([]byte, 0, size), '{')
	for i, member := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, member.Name) // invalid UTF-8 becomes U+FFFD
		out = append(append(out, ':'), member.Value...)
	}
	return append(out, '}')
}

// ParseArray splits a JSON array.
func ParseArray(raw []byte) ([]json.RawMessage, error) {
	var items []json.RawMessage
	err := jsonv2.Unmarshal(raw, &items)
	return items, err
}

// Members splits a valid JSON value if it is an object. Anything else has no members.
func Members(raw []byte) Object {
	if Kind(raw) != '{' {
		return nil
	}
	members, _ := ParseObject(raw)
	return members
}

// Items splits a valid JSON value if it is an array. Anything else has no items.
func Items(raw []byte) []json.RawMessage {
	if Kind(raw) != '[' {
		return nil
	}
	items, _ := ParseArray(raw)
	return items
}

// Children lists a valid JSON object's members, or an array's items named by their index.
func Children(raw []byte) Object {
	children := Members(raw)
	for i, item := range Items(raw) {
		children = append(children, Member{strconv.Itoa(i), item})
	}
	return children
}

// Compact returns a copy of a valid JSON value without the space between its tokens.
func Compact(raw []byte) json.RawMessage {
	value := jsontext.Value(raw).Clone()
	_ = value.Compact() // on failure the text is unchanged
	return json.RawMessage(value)
}

// Array joins values into a JSON array.
func Array(items ...json.RawMessage) json.RawMessage {
	out := []byte{'['}
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, item...)
	}
	return append(out, ']')
}

// String quotes text. Invalid UTF-8 becomes U+FFFD.
func String(text string) json.RawMessage {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return quoted
}

// Kind tells a value's type by its first character: one of n, f, t, ", 0, { and [.
func Kind(raw []byte) jsontext.Kind { return jsontext.Value(raw).Kind() }

// IsNull reports whether raw is the JSON null.
func IsNull(raw []byte) bool { return Kind(raw) == 'n' }

// Text gives the content of a valid JSON string, and the JSON text of any other value.
func Text(raw []byte) string {
	raw = bytes.TrimSpace(raw)
	if len(raw) < len(`""`) || raw[0] != '"' {
		return string(raw)
	}
	if bytes.IndexByte(raw, '\\') < 0 {
		return string(raw[1 : len(raw)-1])
	}
	text, _ := jsontext.AppendUnquote(nil, raw)
	return string(text)
}
