package schema

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// value is parsed JSON. Edits make new values and share what they leave alone.
type value struct {
	name   string  // its key, in an object
	raw    []byte  // its text as sent; nil once a child has changed
	native any     // the form that the validator reads
	kids   []value // members or items, in order; nil until it is opened
	edit   *edit   // nil unless it was repaired
}

func (v *value) kind() string { return kindOf(v.native) }

// kindOf is a value's JSON type.
func kindOf(native any) string {
	switch native.(type) {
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

// size counts a value and all that it holds.
func size(native any) int {
	n := 1
	switch container := native.(type) {
	case map[string]any:
		for _, member := range container {
			n += size(member)
		}
	case []any:
		for _, item := range container {
			n += size(item)
		}
	}
	return n
}

// open lists the children of a container. Input that passes as it is never needs them.
func (v *value) open() {
	members, object := v.native.(map[string]any)
	items, _ := v.native.([]any)
	if v.kids != nil || len(members)+len(items) == 0 {
		return
	}
	p := newParser(v.raw, 0)
	defer p.release()
	next := func() []byte {
		text, _ := p.decoder.ReadValue() // parse has read this text without error
		end := int(p.decoder.InputOffset())
		return v.raw[end-len(text) : end]
	}
	_, _ = p.decoder.ReadToken()
	v.kids = make([]value, len(members)+len(items))
	for i := range v.kids {
		if object {
			name := unquote(next())
			v.kids[i] = value{name: name, raw: next(), native: members[name]}
		} else {
			v.kids[i] = value{raw: next(), native: items[i]}
		}
	}
}

func (v *value) openAll() {
	v.open()
	for i := range v.kids {
		v.kids[i].openAll()
	}
}
