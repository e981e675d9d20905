// Package yamljson writes YAML as JSON. It works from the syntax tree, because decoding would
// lose key order and digits.
package yamljson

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
)

const (
	strictDepth  = 128
	lenientDepth = 256
	// A strict file may expand, through aliases, to expansionBytes plus expansionFactor times its size.
	expansionBytes  = 8 << 20
	expansionFactor = 16
	nodeCost        = 8
)

// Converter converts the nodes of one document, within one budget for its aliases.
type Converter struct {
	budget   int
	maxDepth int
	lenient  bool
	// anchored holds a lenient document's anchored values, nil while they are unfinished.
	// A strict one's are converted anew, since each use may want another type.
	anchored map[*yaml.Node]json.RawMessage

	textual reflect.Type
	// fields remembers the type of each key of the structs met so far.
	fields map[reflect.Type]map[string]reflect.Type
}

// Strict returns a converter for a file that its reader can correct: it refuses what may not mean
// what it seems to. Like a string, the type textual takes plain values as text, however deeply nested.
func Strict(fileBytes int, textual reflect.Type) *Converter {
	return &Converter{
		budget: expansionBytes + expansionFactor*fileBytes, maxDepth: strictDepth,
		textual: textual, fields: map[reflect.Type]map[string]reflect.Type{},
	}
}

// Lenient converts the first document in data, making the best of what is doubtful.
// Aliases may add about aliasBytes to it.
func Lenient(data []byte, aliasBytes int) (json.RawMessage, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(data, &root); err != nil {
		return nil, fmt.Errorf("not valid YAML: %w", err)
	}
	if len(root.Content) == 0 {
		return nil, errors.New("empty")
	}
	c := &Converter{budget: treeCost(&root) + aliasBytes, maxDepth: lenientDepth, lenient: true, anchored: map[*yaml.Node]json.RawMessage{}}
	value, err := c.Convert(root.Content[0], nil)
	if wrong, ok := errors.AsType[*Error](err); ok {
		return nil, fmt.Errorf("unusable at line %d: %w", wrong.Line, err)
	}
	return value, err
}

// treeCost is the charge for a tree whose aliases add nothing.
func treeCost(node *yaml.Node) int {
	cost := nodeCost + len(node.Value)
	for _, child := range node.Content {
		cost += treeCost(child)
	}
	return cost
}

// Convert returns node as JSON for a value of the wanted type, which is nil if any will do.
func (c *Converter) Convert(node *yaml.Node, wanted reflect.Type) (json.RawMessage, error) {
	return c.convert(node, wanted, 0)
}

// visit follows an alias, and charges for the node.
func (c *Converter) visit(node *yaml.Node, depth int) (*yaml.Node, error) {
	line := node.Line
	node = cmp.Or(node.Alias, node)
	switch c.budget -= nodeCost + len(node.Value); {
	case c.budget < 0:
		return nil, &Error{Line: line, Err: ErrExpansion}
	case depth > c.maxDepth:
		return nil, Errorf(line, "nested deeper than the limit of %d, or an alias holds itself", c.maxDepth)
	case !c.lenient && node.Style&yaml.TaggedStyle != 0 && node.ShortTag() != "!!str" && node.ShortTag() != "!!merge":
		return nil, Errorf(line, "the YAML tag %s is not supported; a value that starts with ! needs quotes", node.ShortTag())
	}
	return node, nil
}

func (c *Converter) convert(node *yaml.Node, wanted reflect.Type, depth int) (value json.RawMessage, err error) {
	if value, met := c.anchored[node.Alias]; met {
		if value == nil {
			return nil, Errorf(node.Line, "the alias *%s does not name a finished value", node.Value)
		}
		if c.budget -= len(value); c.budget < 0 {
			return nil, &Error{Line: node.Line, Err: ErrExpansion}
		}
		return value, nil
	}
	if node, err = c.visit(node, depth); err != nil {
		return nil, err
	}
	if c.lenient && node.Anchor != "" {
		c.anchored[node] = nil
		defer func() { c.anchored[node] = value }()
	}
	if wanted != nil && wanted.Kind() == reflect.Pointer {
		wanted = wanted.Elem()
	}
	switch {
	case node.Kind == yaml.SequenceNode:
		return c.array(node, wanted, depth)
	case node.Kind == yaml.MappingNode:
		return c.object(node, wanted, depth)
	case c.lenient:
		return lenientScalar(node), nil
	default:
		return strictScalar(node, wanted != nil && (wanted.Kind() == reflect.String || wanted == c.textual))
	}
}

func (c *Converter) array(node *yaml.Node, wanted reflect.Type, depth int) (_ json.RawMessage, err error) {
	items := make([]json.RawMessage, len(node.Content))
	for i, item := range node.Content {
		if items[i], err = c.convert(item, c.typeWithin(wanted, ""), depth+1); err != nil {
			return nil, within(strconv.Itoa(i), err)
		}
	}
	return rawjson.Array(items...), nil
}

func (c *Converter) object(node *yaml.Node, wanted reflect.Type, depth int) (json.RawMessage, error) {
	members, err := c.members(node, depth)
	if err != nil {
		return nil, err
	}
	object := make(rawjson.Object, len(members))
	for i, m := range members {
		object[i].Name = m.Key.Value
		if wanted == reflect.TypeFor[map[string]string]() && IsNull(m.Value) {
			err = Errorf(m.Key.Line, `has no value; write "" for an empty one, and quote one that starts with #`)
		} else {
			object[i].Value, err = c.convert(m.Value, c.typeWithin(wanted, m.Key.Value), depth+1)
		}
		if err != nil {
			return nil, within(m.Key.Value, err)
		}
	}
	return object.JSON(), nil
}

// typeWithin returns the type of a list's items or of an object's key.
func (c *Converter) typeWithin(outer reflect.Type, key string) reflect.Type {
	switch {
	case outer == nil || outer == reflect.TypeFor[json.RawMessage]():
		return nil
	case outer == c.textual:
		return outer
	case outer.Kind() == reflect.Slice || outer.Kind() == reflect.Map:
		return outer.Elem()
	case outer.Kind() != reflect.Struct:
		return nil
	}
	if c.fields[outer] == nil {
		c.fields[outer] = map[string]reflect.Type{}
		for _, field := range reflect.VisibleFields(outer) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				c.fields[outer][name] = field.Type
			}
		}
	}
	return c.fields[outer][key]
}
