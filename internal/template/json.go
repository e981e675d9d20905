package template

import (
	"encoding/json"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tool-gateway/gateway/internal/rawjson"
)

// JSON is a JSON value whose strings are templates. Object keys are taken literally.
type JSON struct {
	kind     jsontext.Kind
	constant json.RawMessage // of a number, boolean or null
	text     Template        // of a string
	children []JSON          // of an array or object
	key      []byte          // `"name":`, on an object's member
}

// ParseJSON reads a nested template.
func ParseJSON(raw []byte) (JSON, error) {
	if !jsontext.Value(raw).IsValid() {
		return JSON{}, errors.New("not valid JSON")
	}
	return parseJSON(raw)
}

func parseJSON(raw []byte) (JSON, error) {
	j := JSON{kind: rawjson.Kind(raw)}
	var (
		members rawjson.Object
		err     error
	)
	switch j.kind {
	case '"':
		j.text, err = Parse(rawjson.Text(raw))
	case '{':
		members, err = rawjson.ParseObject(raw)
	case '[':
		var items []json.RawMessage
		items, err = rawjson.ParseArray(raw)
		for _, item := range items {
			members = append(members, rawjson.Member{Value: item})
		}
	default:
		j.constant = raw
	}
	if err != nil {
		return JSON{}, err
	}
	for _, member := range members {
		child, err := parseJSON(member.Value)
		if err != nil {
			return JSON{}, err
		}
		if j.kind == '{' {
			child.key = append(rawjson.String(member.Name), ':')
		}
		j.children = append(j.children, child)
	}
	return j, nil
}

// Templates lists the template of every string, in order.
func (j JSON) Templates() []Template {
	if j.kind == '"' {
		return []Template{j.text}
	}
	var all []Template
	for _, child := range j.children {
		all = append(all, child.Templates()...)
	}
	return all
}

// Render fills every string in with [Template.Whole]. A member or item whose parameter is
// absent is left out. The boolean is false when that befalls the whole value.
func (j JSON) Render(v *Values) (json.RawMessage, bool, error) { return j.appendTo(nil, v) }

func (j JSON) appendTo(out []byte, v *Values) ([]byte, bool, error) {
	switch j.kind {
	case '"':
		value, present, err := j.text.Whole(v)
		return append(out, value...), present, err
	case '{':
		return j.appendChildren(out, v, '{', '}')
	case '[':
		return j.appendChildren(out, v, '[', ']')
	default:
		return append(out, j.constant...), j.constant != nil, nil
	}
}

func (j JSON) appendChildren(out []byte, v *Values, open, shut byte) ([]byte, bool, error) {
	out = append(out, open)
	start := len(out)
	for _, child := range j.children {
		mark := len(out)
		if mark > start {
			out = append(out, ',')
		}
		longer, present, err := child.appendTo(append(out, child.key...), v)
		if err != nil {
			return nil, false, err
		}
		if out = longer; !present {
			out = out[:mark]
		}
	}
	return append(out, shut), true, nil
}
