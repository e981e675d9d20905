// Package providertest refuses what the model providers' APIs refuse. It shares
// no code with package dialect, whose output it judges in tests.
package providertest

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Tool is what a model learns from one entry of a listing.
type Tool struct {
	Name   string
	Schema jsontext.Value
	Strict bool
}

type declaration struct {
	Name        string  `json:"name"`
	Description *string `json:"description"`
}

// CheckTools judges the tools value of a request in the given format.
func CheckTools(format string, raw []byte) ([]Tool, error) {
	tools, err := readTools(format, raw)
	if err != nil {
		return nil, err
	}
	if limit := map[string]int{"openai": 128, "gemini": 512}[format]; limit > 0 && len(tools) > limit {
		return nil, fmt.Errorf("more than %d tools", limit)
	}
	var request tally
	seen := map[string]bool{}
	validName := regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)
	for _, tool := range tools {
		if !validName.MatchString(tool.Name) || seen[tool.Name] {
			return nil, fmt.Errorf("invalid or repeated tool name %q", tool.Name)
		}
		seen[tool.Name] = true
		if err := checkSchema(format, tool, &request); err != nil {
			return nil, fmt.Errorf("%s: %w", tool.Name, err)
		}
	}
	if request.tools > 20 || request.optional > 24 || request.unions > 16 {
		return nil, fmt.Errorf("the strict tools pass the request's budget: %+v", request)
	}
	return tools, nil
}

func decode(raw []byte, into any) error {
	return json.Unmarshal(raw, into, json.RejectUnknownMembers(true))
}

// decodeEach decodes an array, refusing unknown keys, and visits its entries until one fails.
func decodeEach[T any](raw []byte, visit func(T) error) error {
	var entries []T
	if err := decode(raw, &entries); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := visit(entry); err != nil {
			return err
		}
	}
	return nil
}

func require(ok bool, otherwise string) error {
	if !ok {
		return errors.New(otherwise)
	}
	return nil
}

func readTools(format string, raw []byte) (tools []Tool, err error) {
	add := func(d declaration, schema jsontext.Value, strict bool) error {
		tools = append(tools, Tool{d.Name, schema, strict})
		return require(d.Description == nil || *d.Description != "", "empty description")
	}
	type function struct {
		declaration
		Parameters jsontext.Value `json:"parameters"`
		Strict     *bool          `json:"strict"`
	}
	switch format {
	case "bedrock":
		err = decodeEach(raw, func(t struct {
			ToolSpec struct {
				declaration
				InputSchema struct {
					JSON jsontext.Value `json:"json"`
				} `json:"inputSchema"`
				Strict bool `json:"strict"`
			} `json:"toolSpec"`
		}) error {
			return add(t.ToolSpec.declaration, t.ToolSpec.InputSchema.JSON, t.ToolSpec.Strict)
		})
	case "strands":
		err = decodeEach(raw, func(t struct {
			declaration
			InputSchema  jsontext.Value `json:"inputSchema"`
			OutputSchema jsontext.Value `json:"outputSchema"`
		}) error {
			return errors.Join(add(t.declaration, t.InputSchema, false), require(t.Description != nil, "no description"))
		})
	case "anthropic":
		err = decodeEach(raw, func(t struct {
			declaration
			InputSchema jsontext.Value `json:"input_schema"`
			Strict      bool           `json:"strict"`
		}) error {
			return add(t.declaration, t.InputSchema, t.Strict)
		})
	case "openai":
		err = decodeEach(raw, func(t struct {
			Type     string   `json:"type"`
			Function function `json:"function"`
		}) error {
			f := t.Function
			return errors.Join(add(f.declaration, f.Parameters, f.Strict != nil && *f.Strict), require(t.Type == "function", "unknown tool type"))
		})
	case "openai-responses":
		err = decodeEach(raw, func(t struct {
			function
			Type string `json:"type"`
		}) error {
			return errors.Join(add(t.declaration, t.Parameters, t.Strict == nil || *t.Strict), require(t.Type == "function", "unknown tool type"))
		})
	case "gemini":
		err = decodeEach(raw, func(t struct {
			Declarations jsontext.Value `json:"functionDeclarations"`
		}) error {
			return errors.Join(require(len(t.Declarations) > len("[]"), "a tool without declarations"), decodeEach(t.Declarations, func(d struct {
				declaration
				Schema jsontext.Value `json:"parametersJsonSchema"`
			}) error {
				return add(d.declaration, d.Schema, false)
			}))
		})
	default:
		err = fmt.Errorf("no rules for the format %q", format)
	}
	return tools, err
}
