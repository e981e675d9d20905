package dialect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/tool-gateway/gateway/tool"
)

// Listing is a set of tools in one provider's format.
type Listing struct {
	// Tools is the value of the provider's tools field.
	Tools json.RawMessage
	// Warnings say what was loosened or passes a limit. Each starts with a tool's name. It is never nil.
	Warnings []string
}

// List lowers each tool's schema to a form that the provider accepts. With
// strict, tools are marked strict in order for as long as the provider's rules allow.
func List(f Format, specs []tool.Spec, strict bool) Listing {
	listing := Listing{Tools: json.RawMessage("["), Warnings: []string{}}
	var spent cost
	for _, s := range specs {
		if f == MCP {
			listing.Tools = append(separated(listing.Tools), MCPTool(s)...)
			continue
		}
		var (
			schema node
			notes  []string
			why    error
		)
		if strict && f.HasStrict() {
			schema, notes, why = lowerStrict(f, s.InputSchema, &spent)
		}
		isStrict := schema != nil
		if !isStrict {
			schema, notes = lower(rulesOf(f), s.InputSchema)
		}
		if why != nil {
			notes = append(notes, "listed non-strict: "+why.Error())
		}
		for _, note := range notes {
			listing.Warnings = append(listing.Warnings, s.Name+": "+note)
		}
		listing.Tools = append(separated(listing.Tools), definition(f, s, schema, isStrict)...)
	}
	listing.Tools = append(listing.Tools, ']')
	if f == Gemini && len(specs) > 0 {
		listing.Tools = json.RawMessage(arrayOf(object{{"functionDeclarations", node(listing.Tools)}}.node()))
	}
	if limit := maxTools(f); limit > 0 && len(specs) > limit {
		listing.Warnings = append(listing.Warnings, fmt.Sprintf(
			"%s: from this tool on, the listing of %d passes the limit of %d tools in one %s request; list a toolset instead",
			specs[limit].Name, len(specs), limit, f))
	}
	return listing
}

// maxTools is zero where no limit is known.
func maxTools(f Format) int {
	switch f {
	case OpenAI:
		return 128
	case Gemini:
		return 512
	default:
		return 0
	}
}

func definition(f Format, s tool.Spec, schema node, strict bool) node {
	entry := append(make(object, 0, 5), member{"name", quoted(s.Name)})
	if f == Strands {
		s.Description = cmp.Or(s.Description, s.Name)
	}
	if s.Description != "" {
		entry.set("description", quoted(s.Description))
	}
	switch f {
	case Bedrock:
		entry.set("inputSchema", object{{"json", schema}}.node())
	case Anthropic:
		entry.set("input_schema", schema)
	case OpenAI, OpenAIResponses:
		entry.set("parameters", schema)
	case Gemini:
		entry.set("parametersJsonSchema", schema)
	default:
		entry.set("inputSchema", schema)
		if output := compact(s.OutputSchema); output.isObject() {
			entry.set("outputSchema", output)
		}
	}
	if strict || f == OpenAIResponses { // Responses tries strict mode unless it is told not to.
		entry.set("strict", boolean(strict))
	}
	function := member{"type", node(`"function"`)}
	switch f {
	case Bedrock:
		entry = object{{"toolSpec", entry.node()}}
	case OpenAI:
		entry = object{function, {"function", entry.node()}}
	case OpenAIResponses:
		entry = slices.Insert(entry, 0, function)
	default:
	}
	return entry.node()
}

func boolean(b bool) node { return node(strconv.FormatBool(b)) }

// MCPTool is one entry of an MCP tools/list result, valid in every revision of the protocol.
func MCPTool(s tool.Spec) json.RawMessage {
	entry := object{
		{"name", quoted(s.Name)},
		{"description", quoted(cmp.Or(s.Description, s.Name))},
		{"inputSchema", mcpSchema(compact(s.InputSchema).object())},
	}
	if MCPListsOutput(s) {
		entry.set("outputSchema", mcpSchema(compact(s.OutputSchema).object()))
	}
	entry.set("annotations", object{
		{"readOnlyHint", boolean(s.ReadOnly)},
		{"destructiveHint", boolean(!s.ReadOnly)},
		{"idempotentHint", boolean(s.Repeatable())},
	}.node())
	return json.RawMessage(entry.node())
}

// MCPListsOutput reports whether [MCPTool] shows the output schema. Before 2026 it could only describe an object.
func MCPListsOutput(s tool.Spec) bool {
	return len(s.OutputSchema) > 0 && compact(s.OutputSchema).object().get("type").text() == "object"
}

// mcpSchema changes only what MCP's own schema insists on: the root's type, and objects as its properties.
func mcpSchema(root object) node {
	root.set("type", node(`"object"`))
	if properties := root.get("properties").object(); properties != nil {
		for i, property := range properties {
			properties[i].value = asObject(property.value)
		}
		root.set("properties", properties.node())
	}
	return root.node()
}

// Warnings say what the non-strict listings loosen in a tool's schema, and in which formats.
func Warnings(s tool.Spec) []string {
	var notes []string
	formats := map[string][]Format{}
	for _, f := range Formats() {
		if f == MCP {
			continue
		}
		_, found := lower(rulesOf(f), s.InputSchema)
		for _, note := range found {
			if formats[note] == nil {
				notes = append(notes, note)
			}
			formats[note] = append(formats[note], f)
		}
	}
	for i, note := range notes {
		notes[i] = fmt.Sprintf("%s: %s (in the formats %s)", s.Name, note, joined(formats[note]))
	}
	return notes
}
