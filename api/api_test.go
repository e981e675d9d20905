package api_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"github.com/tool-gateway/gateway/api"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/tool"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T) *openapi3.T {
	t.Helper()
	document, err := openapi3.NewLoader().LoadFromData(api.OpenAPI)
	must(t, err)
	return document
}

// parse reads YAML or JSON into the values that the validator takes.
func parse(t *testing.T, text []byte) any {
	t.Helper()
	var value any
	must(t, yaml.Unmarshal(text, &value))
	encoded, err := json.Marshal(value)
	must(t, err)
	value, err = jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
	must(t, err)
	return value
}

func TestDocumentIsValid(t *testing.T) {
	must(t, load(t).Validate(t.Context(), openapi3.DisableExamplesValidation()))
}

func TestJSONSaysTheSameAsTheYAML(t *testing.T) {
	converted, err := jsonschema.UnmarshalJSON(bytes.NewReader(api.OpenAPIJSON()))
	must(t, err)
	if !reflect.DeepEqual(converted, parse(t, api.OpenAPI)) {
		t.Error("the two forms of the contract differ")
	}
}

func TestOperations(t *testing.T) {
	for path, item := range load(t).Paths.Map() {
		for method, operation := range item.Operations() {
			roles, _ := operation.Extensions["x-roles"].([]any)
			if !slices.Contains(roles, "admin") {
				t.Errorf("%s %s: x-roles is %v, without admin", method, path, roles)
			}
			if !regexp.MustCompile(`^[a-z][A-Za-z]{1,31}$`).MatchString(operation.OperationID) || operation.Summary == "" {
				t.Errorf("%s %s lacks a summary, or an operationId that can name a tool", method, path)
			}
			if open := operation.Security != nil; open == (operation.Responses.Value("401") != nil) {
				t.Errorf("%s %s must either be open or declare 401", method, path)
			}
		}
	}
}

func TestExamplesSatisfyTheirSchemas(t *testing.T) {
	document := parse(t, api.OpenAPI)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	must(t, compiler.AddResource("urn:api", document))
	checked := 0
	check := func(pointer string, example any) {
		schema, err := compiler.Compile("urn:api#" + pointer)
		must(t, err)
		if err := schema.Validate(example); err != nil {
			t.Errorf("%s: %v", pointer, err)
		}
		checked++
	}
	var walk func(pointer string, node any)
	walk = func(pointer string, node any) {
		list, _ := node.([]any)
		for i, item := range list {
			walk(pointer+"/"+strconv.Itoa(i), item)
		}
		object, _ := node.(map[string]any)
		for key, child := range object {
			switch key {
			case "example":
				check(pointer+"/schema", child)
			case "examples":
				ofSchema, _ := child.([]any)
				for _, example := range ofSchema {
					check(pointer, example)
				}
				named, _ := child.(map[string]any)
				for _, example := range named {
					check(pointer+"/schema", example.(map[string]any)["value"])
				}
			default:
				walk(pointer+"/"+url.PathEscape(strings.ReplaceAll(key, "/", "~1")), child)
			}
		}
	}
	walk("", document)
	if checked < 30 {
		t.Errorf("found only %d examples", checked)
	}
}

func TestSchemasHaveTheKeysOfTheirStructs(t *testing.T) {
	schemas := load(t).Components.Schemas
	for name, value := range map[string]any{
		"Tool": spec.Tool{}, "Settings": spec.Settings{}, "Source": spec.Source{}, "Toolset": spec.Toolset{}, "Hook": spec.Hook{},
		"ToolUse": tool.Use{}, "Content": tool.Content{},
	} {
		compareKeys(t, name, schemas[name].Value, reflect.TypeOf(value))
	}
}

func compareKeys(t *testing.T, path string, schema *openapi3.Schema, typ reflect.Type) {
	switch {
	case typ.Kind() == reflect.Pointer:
		compareKeys(t, path, schema, typ.Elem())
	case typ.Kind() == reflect.Slice && schema.Items != nil:
		compareKeys(t, path+".0", schema.Items.Value, typ.Elem())
	case typ.Kind() == reflect.Map && schema.AdditionalProperties.Schema != nil:
		compareKeys(t, path+".*", schema.AdditionalProperties.Schema.Value, typ.Elem())
	case typ.Kind() == reflect.Struct:
		unmatched := maps.Clone(schema.Properties)
		for _, field := range reflect.VisibleFields(typ) {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if key == "" || key == "-" {
				continue
			}
			if property := schema.Properties[key]; property != nil {
				compareKeys(t, path+"."+key, property.Value, field.Type)
			} else {
				t.Errorf("%s.%s is in %v but not in the contract", path, key, typ)
			}
			delete(unmatched, key)
		}
		for key, property := range unmatched {
			if !property.Value.ReadOnly {
				t.Errorf("%s.%s is in the contract but not in %v", path, key, typ)
			}
		}
	}
}

func TestOutcomes(t *testing.T) {
	var listed []tool.Outcome
	for _, outcome := range load(t).Components.Schemas["Outcome"].Value.Enum {
		listed = append(listed, tool.Outcome(outcome.(string)))
	}
	if !slices.Equal(listed, tool.Outcomes()) {
		t.Errorf("the contract lists %v, want %v", listed, tool.Outcomes())
	}
}

func TestToolsFileSchema(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	must(t, compiler.AddResource("urn:file", parse(t, api.ToolsFileSchema())))
	schema, err := compiler.Compile("urn:file")
	must(t, err)
	for file, valid := range map[string]bool{
		`{defaults: {timeout: 1m30s, readOnly: true, rateLimit: 10/s}}`:                                   true,
		`tools: [{name: a, readOnly: true, command: [ls, 1, [b], {if: c, args: [d]}]}]`:                   true,
		`sources: [{name: a, builtin: workspace, overrides: {ls: {approval: true}}}]`:                     true,
		`{toolsets: [{name: a, tools: [b]}], hooks: [{name: a, when: preToolCall, matcher: b, tool: c}]}`: true,

		`tool: []`:                              false,
		`defaults: {timeout: soon}`:             false,
		`tools: [{builtin: calc}]`:              false,
		`tools: [{name: a, version: 1}]`:        false,
		`tools: [{name: a, webhook: {}}]`:       false,
		`tools: [{name: a, command: [{b: c}]}]`: false,
		`toolsets: [{tools: []}]`:               false,
	} {
		if err := schema.Validate(parse(t, []byte(file))); (err == nil) != valid {
			t.Errorf("%s: got %v, want valid = %v", file, err, valid)
		}
	}
}
