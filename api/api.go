// Package api holds the gateway's contract.
package api

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/tool-gateway/gateway/internal/yamljson"
)

//go:generate sh -c "go run ../cmd/gateway schema > tools.schema.json"

// OpenAPI is the OpenAPI 3.1 description of the gateway, as YAML.
//
//go:embed openapi.yaml
var OpenAPI []byte

// OpenAPIJSON returns [OpenAPI] as JSON, with its keys in the same order.
func OpenAPIJSON() []byte {
	converted, err := yamljson.Lenient(OpenAPI, len(OpenAPI))
	if err != nil {
		panic(fmt.Errorf("the embedded openapi.yaml: %w", err))
	}
	return converted
}

// object is a JSON Schema, or a map of them.
type object = map[string]any

// ToolsFileSchema returns a JSON Schema of the tools file that stands alone, for editors.
// Each call derives it from [OpenAPI] anew, which takes milliseconds.
func ToolsFileSchema() []byte {
	var document struct {
		Components struct{ Schemas map[string]object }
	}
	if err := yaml.Unmarshal(OpenAPI, &document); err != nil {
		panic(fmt.Errorf("the embedded openapi.yaml: %w", err))
	}
	components := document.Components.Schemas

	root, defs := components["ToolsFile"], map[string]object{}
	var extract func(node any)
	extract = func(node any) {
		switch node := node.(type) {
		case []any:
			for _, item := range node {
				extract(item)
			}
		case object:
			delete(node, "x-go-type")
			if properties, ok := node["properties"].(object); ok {
				maps.DeleteFunc(properties, setByGateway)
			}
			extract(slices.Collect(maps.Values(node)))
			if ref, ok := node["$ref"].(string); ok {
				name := strings.TrimPrefix(ref, "#/components/schemas/")
				node["$ref"] = "#/$defs/" + name
				if defs[name] == nil {
					defs[name] = components[name]
					extract(defs[name])
				}
			}
		}
	}
	extract(root)

	// Over REST the path may give an entry's name. A file has no path to give it.
	for _, entry := range []string{"Tool", "Source", "Toolset", "Hook"} {
		required, _ := defs[entry]["required"].([]any)
		defs[entry]["required"] = append(required, "name")
		delete(defs[entry], "examples")
	}
	root["$schema"] = "https://json-schema.org/draft/2020-12/schema"
	root["title"] = "Tool Gateway tools file"
	root["$defs"] = defs

	encoded, err := json.Marshal(root, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		panic(fmt.Errorf("the schemas of the embedded openapi.yaml: %w", err))
	}
	return append(encoded, '\n')
}

func setByGateway(_ string, property any) bool {
	schema, _ := property.(object)
	return schema["readOnly"] == true
}
