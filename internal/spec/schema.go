package spec

import (
	"bytes"
	jsonv1 "encoding/json"

	"github.com/go-json-experiment/json"

	"github.com/tool-gateway/gateway/internal/rawjson"
)

// DeclaresInput reports whether the tool gives an input schema of its own.
func (t *Tool) DeclaresInput() bool { return t.Parameters != nil || t.InputSchema != nil }

// DropNullSchemas treats a null schema as unset, as decoding does for the other keys.
func (t *Tool) DropNullSchemas() {
	for _, schema := range []*jsonv1.RawMessage{&t.Parameters, &t.InputSchema, &t.OutputSchema} {
		if rawjson.IsNull(*schema) {
			*schema = nil
		}
	}
}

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
	keywords, err := rawjson.ParseObject(schema)
	if err != nil {
		return nil, Errorf("inputSchema", "must be a JSON Schema object")
	}
	if kind := keywords.Get("type"); kind != nil && !bytes.Contains(kind, []byte(`"object"`)) {
		return nil, Errorf("inputSchema.type", `must be "object": a tool's input is a set of named arguments`)
	}
	return schema, nil
}

// Unwrap removes the {"json": …} that Bedrock puts around a schema.
func Unwrap(schema jsonv1.RawMessage) jsonv1.RawMessage {
	if keywords, _ := rawjson.ParseObject(schema); len(keywords) == 1 && keywords[0].Name == "json" {
		return keywords[0].Value
	}
	return schema
}

// expandParameters keeps the order of the parameters, which models see.
func expandParameters(parameters jsonv1.RawMessage) (jsonv1.RawMessage, error) {
	properties, err := rawjson.ParseObject(parameters)
	if err != nil && parameters != nil && !rawjson.IsNull(parameters) {
		return nil, Errorf("parameters", "must be an object with one key for each parameter")
	}
	var required []string
	for i, parameter := range properties {
		keywords, err := rawjson.ParseObject(parameter.Value)
		if err != nil {
			return nil, Errorf("parameters."+parameter.Name, "must be an object such as {type: string}; a whole JSON Schema belongs under inputSchema")
		}
		isRequired := true
		// A list under `required` is the keyword of a nested object.
		if flag := keywords.Get("required"); flag != nil && rawjson.Kind(flag) != '[' {
			if json.Unmarshal(flag, &isRequired) != nil {
				return nil, Errorf("parameters."+parameter.Name+".required", "must be true or false")
			}
			keywords.Delete("required")
			properties[i].Value = keywords.JSON()
		}
		if isRequired {
			required = append(required, parameter.Name)
		}
	}
	return json.Marshal(struct {
		Type                 string            `json:"type"`
		Properties           jsonv1.RawMessage `json:"properties"`
		Required             []string          `json:"required,omitempty"`
		AdditionalProperties bool              `json:"additionalProperties"`
	}{Type: "object", Properties: properties.JSON(), Required: required})
}
