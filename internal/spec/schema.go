package spec

import (
	"bytes"
	jsonv1 "encoding/json"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// DeclaresInput reports whether the tool gives an input schema of its own.
func (t *Tool) DeclaresInput() bool { return t.Parameters != nil || t.InputSchema != nil }

// InputField names the key that the input schema came from.
func (t *Tool) InputField() string {
	if t.Parameters != nil {
		return "parameters"
	}
	return "inputSchema"
}

// ResolveInput returns the tool's input schema as plain JSON Schema. A tool that
// declares none takes no arguments.
func (t *Tool) ResolveInput() (jsonv1.RawMessage, error) {
	if t.InputSchema == nil {
		return expandParameters(t.Parameters)
	}
	schema := Unwrap(t.InputSchema)
	if jsontext.Value(schema).Kind() != '{' {
		return nil, Errorf("inputSchema", "must be a JSON Schema object")
	}
	for name, value := range members(schema) {
		if name == "type" && !bytes.Contains(value, []byte(`"object"`)) {
			return nil, Errorf("inputSchema.type", `must be "object": a tool's input is a set of named arguments`)
		}
	}
	return schema, nil
}

// Unwrap removes the {"json": …} that Bedrock puts around a schema.
func Unwrap(schema jsonv1.RawMessage) jsonv1.RawMessage {
	inner := schema
	for name, value := range members(schema) {
		if name != "json" {
			return schema
		}
		inner = jsonv1.RawMessage(value)
	}
	return inner
}

// expandParameters keeps the order of the parameters, which models see.
func expandParameters(parameters jsonv1.RawMessage) (jsonv1.RawMessage, error) {
	if kind := jsontext.Value(parameters).Kind(); parameters != nil && kind != '{' && kind != 'n' {
		return nil, Errorf("parameters", "must be an object with one key for each parameter")
	}
	var properties object
	var required []string
	for name, definition := range members(parameters) {
		if definition.Kind() != '{' {
			return nil, Errorf("parameters."+name, "must be an object such as {type: string}; a whole JSON Schema belongs under inputSchema")
		}
		var property object
		isRequired := true
		for keyword, value := range members(definition) {
			// A list under `required` is the keyword of a nested object.
			if keyword != "required" || value.Kind() == '[' {
				property.add(keyword, value)
			} else if json.Unmarshal(value, &isRequired) != nil {
				return nil, Errorf("parameters."+name+".required", "must be true or false")
			}
		}
		properties.add(name, property.close())
		if isRequired {
			required = append(required, name)
		}
	}
	return json.Marshal(struct {
		Type                 string         `json:"type"`
		Properties           jsontext.Value `json:"properties"`
		Required             []string       `json:"required,omitempty"`
		AdditionalProperties bool           `json:"additionalProperties"`
	}{Type: "object", Properties: properties.close(), Required: required})
}

// members yields an object's members in order, and nothing for any other value.
func members(value []byte) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(value))
		if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
			return
		}
		for decoder.PeekKind() == '"' {
			token, err := decoder.ReadToken()
			if err != nil {
				return
			}
			name := token.String()
			member, err := decoder.ReadValue()
			if err != nil || !yield(name, member.Clone()) {
				return
			}
		}
	}
}

type object struct{ members [][]byte }

func (o *object) add(name string, value []byte) {
	quoted, _ := jsontext.AppendQuote(nil, name) // decoded names are valid UTF-8
	o.members = append(o.members, append(append(quoted, ':'), value...))
}

func (o *object) close() jsontext.Value {
	return append(append([]byte{'{'}, bytes.Join(o.members, []byte{','})...), '}')
}
