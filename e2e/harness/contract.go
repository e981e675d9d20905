package harness

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tool-gateway/gateway/api"
)

// Operation is one route of api/openapi.yaml.
type Operation struct {
	ID     string
	Method string
	// Path holds placeholders, as in /v1/tools/{name}.
	Path string
	// Roles may use it. If it is Open, it needs no key at all.
	Roles []string
	Open  bool

	pattern   *regexp.Regexp
	responses *openapi3.Responses
}

// Operations lists every route in the contract, sorted by path and method.
func Operations(t testing.TB) []Operation {
	t.Helper()
	c, err := loadContract()
	must(t, err)
	return slices.Clone(c.operations)
}

// contract validates with another library than the gateway does, so that they share no blind spot.
type contract struct {
	operations []Operation
	// refusal is the answer to a request that matches no operation.
	refusal *openapi3.Response
	schemas map[*openapi3.SchemaRef]*jsonschema.Schema
}

var loadContract = sync.OnceValues(func() (*contract, error) {
	document, err := openapi3.NewLoader().LoadFromData(api.OpenAPI)
	if err != nil {
		return nil, fmt.Errorf("openapi.yaml: %w", err)
	}
	c := &contract{refusal: document.Components.Responses["NotFound"].Value}
	for path, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			var roles []string
			listed, _ := operation.Extensions["x-roles"].([]any)
			for _, role := range listed {
				roles = append(roles, fmt.Sprint(role))
			}
			c.operations = append(c.operations, Operation{
				ID: operation.OperationID, Method: method, Path: path,
				Roles: roles, Open: operation.Security != nil && len(*operation.Security) == 0,
				pattern: pathPattern(path, item.Parameters), responses: operation.Responses,
			})
		}
	}
	slices.SortFunc(c.operations, func(a, b Operation) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Method, b.Method))
	})
	return c, c.compileSchemas()
})

func pathPattern(path string, parameters openapi3.Parameters) *regexp.Regexp {
	pattern := regexp.QuoteMeta(path)
	for _, parameter := range parameters {
		value := "[^/]*"
		if parameter.Value.Extensions["x-multi-segment"] == true {
			value = ".*"
		}
		pattern = strings.Replace(pattern, `\{`+parameter.Value.Name+`\}`, value, 1)
	}
	return regexp.MustCompile("^" + pattern + "$")
}

func (c *contract) responseSchemas() []*openapi3.SchemaRef {
	used := map[*openapi3.SchemaRef]bool{}
	for _, operation := range c.operations {
		for _, response := range operation.responses.Map() {
			for _, media := range response.Value.Content {
				used[media.Schema] = true
			}
			for _, header := range response.Value.Headers {
				used[header.Value.Schema] = true
			}
		}
	}
	delete(used, nil)
	return slices.Collect(maps.Keys(used))
}

// compileSchemas lists the responses' schemas beside the components that they refer to.
func (c *contract) compileSchemas() error {
	var document struct {
		Components any                   `json:"components"`
		AllOf      []*openapi3.SchemaRef `json:"allOf"`
	}
	if err := json.Unmarshal(api.OpenAPIJSON(), &document); err != nil {
		return err
	}
	closeObjects(document.Components)
	document.AllOf = c.responseSchemas()
	encoded, err := json.Marshal(document)
	if err != nil {
		return err
	}
	resource, err := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("urn:contract", resource); err != nil {
		return err
	}
	c.schemas = map[*openapi3.SchemaRef]*jsonschema.Schema{}
	for i, schema := range document.AllOf {
		if c.schemas[schema], err = compiler.Compile("urn:contract#/allOf/" + strconv.Itoa(i)); err != nil {
			return err
		}
	}
	return nil
}

// closeObjects makes a key that the contract does not mention a mistake.
// The published schemas stay open, so that clients accept keys added later.
func closeObjects(node any) {
	object, _ := node.(map[string]any)
	if object["properties"] != nil && object["additionalProperties"] == nil {
		object["additionalProperties"] = false
	}
	for _, child := range object {
		closeObjects(child)
	}
}
