package openapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/tool-gateway/gateway/internal/rawjson"
)

const maxYAMLDepth = 256

// toJSON returns a description, given in JSON or YAML, as valid JSON.
func toJSON(data []byte) ([]byte, error) {
	if len(data) > maxDocumentBytes {
		return nil, errTooLarge
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if rawjson.Kind(data) == '{' {
		if _, err := rawjson.ParseObject(data); err != nil {
			return nil, fmt.Errorf("the description is not valid JSON: %w", err)
		}
		return data, nil
	}
	var root yaml.Node
	if err := yaml.Unmarshal(data, &root); err != nil {
		return nil, fmt.Errorf("the description is not valid YAML: %w", err)
	}
	if len(root.Content) == 0 {
		return nil, errors.New("the description is empty")
	}
	return (&yamlConverter{anchored: map[*yaml.Node]json.RawMessage{}}).convert(root.Content[0], 0)
}

// yamlConverter works from the syntax tree, because decoding would lose key order and digits.
type yamlConverter struct {
	anchored map[*yaml.Node]json.RawMessage
	// repeated counts the bytes that aliases have added.
	repeated int
}

func (c *yamlConverter) convert(node *yaml.Node, depth int) (value json.RawMessage, err error) {
	if depth > maxYAMLDepth {
		return nil, fmt.Errorf("line %d: nested deeper than the limit of %d", node.Line, maxYAMLDepth)
	}
	switch node.Kind {
	case yaml.AliasNode:
		if value = c.anchored[node.Alias]; value == nil {
			return nil, fmt.Errorf("line %d: the alias *%s does not name a finished value", node.Line, node.Value)
		}
		if c.repeated += len(value); c.repeated > maxDocumentBytes {
			return nil, fmt.Errorf("with its aliases expanded, %w", errTooLarge)
		}
	case yaml.MappingNode:
		value, err = c.mapping(node, depth)
	case yaml.SequenceNode:
		items := make([]json.RawMessage, len(node.Content))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = c.convert(node.Content[i], depth+1)
		}
		value = rawjson.Array(items...)
	default:
		value = scalar(node)
	}
	if node.Anchor != "" {
		c.anchored[node] = value
	}
	return value, err
}

func (c *yamlConverter) mapping(node *yaml.Node, depth int) (json.RawMessage, error) {
	var own, merged rawjson.Object
	seen := map[string]bool{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		value, err := c.convert(node.Content[i+1], depth+1)
		switch {
		case err != nil:
			return nil, err
		case key.ShortTag() == "!!merge":
			for _, source := range append(rawjson.Items(value), value) {
				merged = append(merged, rawjson.Members(source)...)
			}
		case seen[key.Value]:
			return nil, fmt.Errorf("line %d: the key %q is repeated", key.Line, key.Value)
		default:
			own, seen[key.Value] = append(own, rawjson.Member{Name: key.Value, Value: value}), true
		}
	}
	for _, member := range merged {
		if !seen[member.Name] {
			own, seen[member.Name] = append(own, member), true
		}
	}
	return own.JSON(), nil
}

func scalar(node *yaml.Node) json.RawMessage {
	if number := jsontext.Value(node.Value); node.Style == 0 && number.Kind() == '0' && number.IsValid() {
		return json.RawMessage(number)
	}
	switch node.ShortTag() {
	case "!!null", "!!bool", "!!int", "!!float":
		var value any
		if node.Decode(&value) == nil {
			if raw, err := jsonv2.Marshal(value); err == nil {
				return raw
			}
		}
	}
	return rawjson.String(node.Value) // dates and infinities too
}
