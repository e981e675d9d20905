package file

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/spec"
)

const (
	maxDepth = 128
	// A file may expand, through aliases, to expansionBytes plus expansionFactor times its size.
	expansionBytes  = 8 << 20
	expansionFactor = 16
	nodeCost        = 8
)

var errExpansion = errors.New("the file's aliases expand too far")

// converter writes a syntax tree as JSON. Decoding the YAML instead would lose key order and digits.
type converter struct {
	budget int
	// wanted remembers the type of each key of the structs met so far.
	wanted map[reflect.Type]map[string]reflect.Type
}

func newConverter(fileBytes int) *converter {
	return &converter{budget: expansionBytes + expansionFactor*fileBytes, wanted: map[reflect.Type]map[string]reflect.Type{}}
}

// visit follows an alias, and charges for the node.
func (c *converter) visit(node *yaml.Node, depth int) (*yaml.Node, error) {
	line := node.Line
	node = cmp.Or(node.Alias, node)
	switch c.budget -= nodeCost + len(node.Value); {
	case c.budget < 0:
		return nil, &mistake{line: line, err: errExpansion}
	case depth > maxDepth:
		return nil, mistakeAt(line, "nested deeper than the limit of %d, or an alias holds itself", maxDepth)
	case node.Style&yaml.TaggedStyle != 0 && node.ShortTag() != "!!str" && node.ShortTag() != "!!merge":
		return nil, mistakeAt(line, "the YAML tag %s is not supported; a value that starts with ! needs quotes", node.ShortTag())
	}
	return node, nil
}

// convert returns node as JSON for a value of the wanted type, which is nil if any will do.
func (c *converter) convert(node *yaml.Node, wanted reflect.Type, depth int) (json.RawMessage, error) {
	node, err := c.visit(node, depth)
	if err != nil {
		return nil, err
	}
	if wanted != nil && wanted.Kind() == reflect.Pointer {
		wanted = wanted.Elem()
	}
	switch node.Kind {
	case yaml.SequenceNode:
		items := make([]json.RawMessage, len(node.Content))
		for i, item := range node.Content {
			if items[i], err = c.convert(item, c.typeWithin(wanted, ""), depth+1); err != nil {
				return nil, within(strconv.Itoa(i), err)
			}
		}
		return rawjson.Array(items...), nil
	case yaml.MappingNode:
		return c.object(node, wanted, depth)
	default:
		return scalar(node, wanted != nil && (wanted.Kind() == reflect.String || wanted == reflect.TypeFor[spec.Argument]()))
	}
}

func (c *converter) object(node *yaml.Node, wanted reflect.Type, depth int) (json.RawMessage, error) {
	members, err := c.members(node, depth)
	if err != nil {
		return nil, err
	}
	object := make(rawjson.Object, len(members))
	for i, m := range members {
		object[i].Name = m.key.Value
		if wanted == reflect.TypeFor[map[string]string]() && isNull(m.value) {
			err = mistakeAt(m.key.Line, `has no value; write "" for an empty one, and quote one that starts with #`)
		} else {
			object[i].Value, err = c.convert(m.value, c.typeWithin(wanted, m.key.Value), depth+1)
		}
		if err != nil {
			return nil, within(m.key.Value, err)
		}
	}
	return object.JSON(), nil
}

// typeWithin returns the type of a list's items or of an object's key.
func (c *converter) typeWithin(outer reflect.Type, key string) reflect.Type {
	switch {
	case outer == nil || outer == reflect.TypeFor[json.RawMessage]():
		return nil
	case outer == reflect.TypeFor[spec.Argument]():
		return outer
	case outer.Kind() == reflect.Slice || outer.Kind() == reflect.Map:
		return outer.Elem()
	case outer.Kind() != reflect.Struct:
		return nil
	}
	if c.wanted[outer] == nil {
		c.wanted[outer] = map[string]reflect.Type{}
		for _, field := range reflect.VisibleFields(outer) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				c.wanted[outer][name] = field.Type
			}
		}
	}
	return c.wanted[outer][key]
}

type member struct{ key, value *yaml.Node }

// members lists a mapping's keys in order, with merged ones in the place of their <<.
func (c *converter) members(node *yaml.Node, depth int) ([]member, error) {
	own := make([]member, 0, len(node.Content)/2)
	lines := make(map[string]int, cap(own))
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, err := c.visit(node.Content[i], depth)
		switch {
		case err != nil:
			return nil, err
		case key.Kind != yaml.ScalarNode:
			return nil, mistakeAt(key.Line, "%s", quoteAdvice)
		case lines[key.Value] != 0:
			return nil, within(key.Value, mistakeAt(key.Line, "the key is repeated; it is also on line %d", lines[key.Value]))
		}
		own, lines[key.Value] = append(own, member{key, node.Content[i+1]}), key.Line
	}
	if lines["<<"] == 0 {
		return own, nil
	}
	var all []member
	for _, m := range own {
		if m.key.ShortTag() != "!!merge" {
			all = append(all, m)
			continue
		}
		merged, err := c.merged(m.value, depth+1)
		if err != nil {
			return nil, err
		}
		for _, m := range merged {
			if lines[m.key.Value] == 0 {
				all, lines[m.key.Value] = append(all, m), m.key.Line
			}
		}
	}
	return all, nil
}

func (c *converter) merged(node *yaml.Node, depth int) (all []member, err error) {
	if node, err = c.visit(node, depth); err != nil {
		return nil, err
	}
	switch node.Kind {
	case yaml.MappingNode:
		return c.members(node, depth)
	case yaml.SequenceNode:
		for _, item := range node.Content {
			members, err := c.merged(item, depth+1)
			if err != nil {
				return nil, err
			}
			all = append(all, members...)
		}
		return all, nil
	default:
		return nil, mistakeAt(node.Line, "<< merges only a mapping, or a list of them")
	}
}

// mistake is a fault at a known line, under the keys in field.
type mistake struct {
	line  int
	field string
	err   error
}

func (m *mistake) Error() string { return (&spec.FieldError{Field: m.field, Err: m.err}).Error() }

func (m *mistake) Unwrap() error { return m.err }

func mistakeAt(line int, format string, args ...any) error {
	return &mistake{line: line, err: fmt.Errorf(format, args...)}
}

func within(key string, err error) error {
	const longestField = 200
	if m, ok := errors.AsType[*mistake](err); ok {
		if m.field = strings.TrimSuffix(key+"."+m.field, "."); len(m.field) > longestField {
			m.field = key
		}
	}
	return err
}
