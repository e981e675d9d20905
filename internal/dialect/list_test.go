package dialect

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/internal/dialect/providertest"
	"github.com/tool-gateway/gateway/internal/schema"
	"github.com/tool-gateway/gateway/tool"
)

const orderSchema = `{"type":"object","properties":{"z":{"type":"integer","maximum":12345678901234567890},"a":{"type":"string"}},"required":["z"]}`

func specOf(inputSchema string) tool.Spec {
	return tool.Spec{Name: "t", InputSchema: []byte(inputSchema)}
}

func numbered(n int, inputSchema string) []tool.Spec {
	specs := make([]tool.Spec, n)
	for i := range specs {
		specs[i] = tool.Spec{Name: fmt.Sprintf("tool_%d", i+1), Description: "Look up one order.", InputSchema: []byte(inputSchema)}
	}
	return specs
}

func providerFormats() []Format {
	return slices.DeleteFunc(Formats(), func(f Format) bool { return f == MCP })
}

func accepted(t *testing.T, f Format, listing Listing) []providertest.Tool {
	t.Helper()
	tools, err := providertest.CheckTools(string(f), listing.Tools)
	if err != nil {
		t.Fatalf("%s refuses %s: %v", f, listing.Tools, err)
	}
	return tools
}

func TestParseFormat(t *testing.T) {
	for _, f := range Formats() {
		if got, err := ParseFormat(string(f)); got != f || err != nil {
			t.Errorf("%s: got %q, %v", f, got, err)
		}
	}
	if _, err := ParseFormat("claude"); err == nil || !strings.Contains(err.Error(), "anthropic, openai, openai-responses") {
		t.Errorf("got %v", err)
	}
}

func TestListKeepsOrderAndDigits(t *testing.T) {
	spec := tool.Spec{Name: "t", Description: "d", InputSchema: []byte(strings.ReplaceAll(orderSchema, ",", " ,\n "))}
	for f, want := range map[Format]string{
		Bedrock:         `[{"toolSpec":{"name":"t","description":"d","inputSchema":{"json":%s}}}]`,
		Strands:         `[{"name":"t","description":"d","inputSchema":%s}]`,
		Anthropic:       `[{"name":"t","description":"d","input_schema":%s}]`,
		OpenAI:          `[{"type":"function","function":{"name":"t","description":"d","parameters":%s}}]`,
		OpenAIResponses: `[{"type":"function","name":"t","description":"d","parameters":%s,"strict":false}]`,
		Gemini:          `[{"functionDeclarations":[{"name":"t","description":"d","parametersJsonSchema":%s}]}]`,
		MCP:             `[{"name":"t","description":"d","inputSchema":%s,"annotations":{"readOnlyHint":false,"destructiveHint":true,"idempotentHint":false}}]`,
	} {
		if got := List(f, []tool.Spec{spec}, false); string(got.Tools) != fmt.Sprintf(want, orderSchema) || len(got.Warnings) > 0 {
			t.Errorf("%s: got %s, %q", f, got.Tools, got.Warnings)
		}
		if got := List(f, nil, true); string(got.Tools) != "[]" || got.Warnings == nil {
			t.Errorf("%s without tools: got %s, %#v", f, got.Tools, got.Warnings)
		}
	}
}

func TestRootAlternativesAreListedAsAPlainObject(t *testing.T) {
	spec := specOf(`{"properties":{"sku":{"type":"string"},"barcode":{"type":"string"}},"anyOf":[{"required":["sku"]},{"required":["barcode"]}]}`)
	for _, f := range providerFormats() {
		listing := List(f, []tool.Spec{spec}, false)
		root := node(accepted(t, f, listing)[0].Schema).object()
		if len(root.get("properties").object()) != 2 || root.has("required") || !strings.Contains(root.get("description").text(), "barcode") {
			t.Errorf("%s: got %s", f, listing.Tools)
		}
		if len(listing.Warnings) != 1 || !strings.HasPrefix(listing.Warnings[0], "t: the root's anyOf") {
			t.Errorf("%s: warnings are %q", f, listing.Warnings)
		}
	}
	original, err := schema.Compile(spec.InputSchema, schema.Limits{})
	if err != nil || original.Validate([]byte("{}")) == nil {
		t.Errorf("the original no longer refuses {}: %v", err)
	}
}

func TestAwkwardKeywordsReachEveryProvider(t *testing.T) {
	const stored = `{"$schema":"http://json-schema.org/draft-07/schema#","type":"object",` +
		`"properties":{"v":{"const":2},"note":{"type":["string","null"]},"tags":{"type":"array"}}}`
	spec := specOf(stored)
	for _, f := range providerFormats() {
		accepted(t, f, List(f, []tool.Spec{spec}, false))
		accepted(t, f, List(f, []tool.Spec{spec}, true))
	}
	if string(spec.InputSchema) != stored || Warnings(spec) != nil {
		t.Errorf("the schema is now %s, with warnings %q", spec.InputSchema, Warnings(spec))
	}
}

func TestLower(t *testing.T) {
	const draft7 = `{"$schema":"http://json-schema.org/draft-07/schema#",`
	for name, c := range map[string]struct{ schema, want, note string }{
		"no schema": {``, `{"type":"object","properties":{}}`, ""},
		"root reference": {
			`{"$ref":"#/$defs/n","$defs":{"n":{"type":"object","properties":{"next":{"$ref":"#/$defs/n"}}}}}`,
			`{"$defs":{"n":{"type":"object","properties":{"next":{"$ref":"#/$defs/n"}}}},"type":"object","properties":{"next":{"$ref":"#/$defs/n"}}}`, "",
		},
		"tagged union": {
			`{"oneOf":[{"properties":{"k":{"const":1},"a":{"$ref":"#/oneOf/1/properties/k"}},"required":["k","a"]},{"properties":{"k":{"const":2}},"required":["k"]}]}`,
			`{"type":"object","properties":{"k":{"anyOf":[{"const":1},{"const":2}]},"a":{"anyOf":[{"$ref":"#/$defs/ref1"},{}]}},"required":["k"],"$defs":{"ref1":{"const":2}}}`, "oneOf",
		},
		"tuple": {
			draft7 + `"type":"object","properties":{"p":{"type":"array","items":[{"type":"number"}],"additionalItems":false}}}`,
			`{"type":"object","properties":{"p":{"type":"array","prefixItems":[{"type":"number"}],"items":{},"maxItems":1}}}`, "",
		},
		"ignored siblings": {
			draft7 + `"type":"object","properties":{"p":{"$ref":"#/definitions/s","maxLength":1}},"definitions":{"s":{}}}`,
			`{"type":"object","properties":{"p":{"$ref":"#/definitions/s"}},"definitions":{"s":{}}}`, "",
		},
		"draft 4 bounds": {
			`{"type":"object","properties":{"p":{"minimum":1,"exclusiveMinimum":true}}}`, `{"type":"object","properties":{"p":{"exclusiveMinimum":1}}}`, "",
		},
		"anchor under not": {
			`{"type":"object","properties":{"p":{"not":{"$ref":"#s"}},"q":{"$anchor":"s","type":"string"}}}`,
			`{"type":"object","properties":{"p":{},"q":{"type":"string"}}}`, "not is not listed",
		},
		"odd name": {
			`{"type":"object","properties":{"a[b]":{}},"required":["a[b]"],"additionalProperties":false}`,
			`{"type":"object","properties":{},"required":[],"description":"Further properties: {\"a[b]\":{}}\nAlso required: [\"a[b]\"]"}`, `"a[b]"`,
		},
		"keywords as data": {
			`{"type":"object","properties":{"$schema.":{},"not":{"default":{"$ref":"x","type":"array"}}}}`,
			`{"type":"object","properties":{"not":{"default":{"$ref":"x","type":"array"}}},"description":"Further properties: {\"$schema.\":{}}"}`, "$schema.",
		},
	} {
		got, notes := lower(rulesOf(Bedrock), []byte(c.schema))
		if string(got) != c.want || (c.note == "") != (notes == nil) || !strings.Contains(joined(notes), c.note) {
			t.Errorf("%s:\n got %s, %q\nwant %s, %q", name, got, notes, c.want, c.note)
		}
	}
}

func TestStrict(t *testing.T) {
	for f, want := range map[Format]string{
		Anthropic: `{"type":"object","properties":{"z":{"type":"integer","description":"{\"maximum\":12345678901234567890}"},"a":{"type":"string"}},"required":["z"],"additionalProperties":false}`,
		OpenAI:    `{"type":"object","properties":{"z":{"type":"integer","maximum":12345678901234567890},"a":{"type":["string","null"]}},"required":["z","a"],"additionalProperties":false}`,
	} {
		listing := List(f, []tool.Spec{specOf(orderSchema)}, true)
		got := accepted(t, f, listing)[0]
		if !got.Strict || string(got.Schema) != want || strings.Contains(joined(listing.Warnings), "cannot enforce maximum") != (f == Anthropic) {
			t.Errorf("%s: got %s, %q", f, listing.Tools, listing.Warnings)
		}
	}
}

func TestWhatStrictCannotExpressIsListedNonStrict(t *testing.T) {
	deep := strings.Repeat(`{"type":"object","properties":{"a":`, 10) + `{"type":"string"}` + strings.Repeat("}}", 10)
	for _, c := range []struct {
		format         Format
		property, want string
	}{
		{OpenAI, `{}`, "input.p, which may be any value"},
		{OpenAI, `{"type":"array"}`, "input.p[], which may be any value"},
		{OpenAI, `{"type":"object","additionalProperties":{"type":"string"}}`, "any name"},
		{OpenAI, `{"type":["string","null"]}`, "absent or null"},
		{OpenAI, `{"type":["string","null"],"default":null}`, ""},
		{OpenAI, `{"allOf":[{"type":"string"},{"minLength":1}]}`, "allOf"},
		{OpenAI, `{"$ref":"#"}`, ""},
		{OpenAI, deep, "limit of 10 levels"},
		{OpenAI, `{"enum":[` + strings.Repeat("1,", 1000) + `2]}`, "limit of 1000 enum values"},
		{Anthropic, `{"$ref":"#"}`, "recursive"},
		{Bedrock, `{"enum":[[1]]}`, "enumerates"},
	} {
		listing := List(c.format, []tool.Spec{specOf(`{"type":"object","properties":{"p":` + c.property + `}}`)}, true)
		if accepted(t, c.format, listing)[0].Strict != (c.want == "") || !strings.Contains(joined(listing.Warnings), c.want) {
			t.Errorf("%s %.80s: got %q, want %q", c.format, c.property, listing.Warnings, c.want)
		}
	}
}

func TestToolsPastTheStrictBudgetAreListedNonStrict(t *testing.T) {
	for _, c := range []struct {
		properties string
		fit        int
		limit      string
	}{
		{`{}`, 20, "20 strict tools"},
		{`{"a":{"type":"string"},"b":{"type":"string"}}`, 12, "24 optional parameters"},
		{`{"a":{"type":["string","null"]}},"required":["a"]`, 16, "16 parameters with a union type"},
	} {
		listing := List(Anthropic, numbered(22, `{"type":"object","properties":`+c.properties+`}`), true)
		for i, listed := range accepted(t, Anthropic, listing) {
			warning := fmt.Sprintf("%s: listed non-strict: it would pass the limit of %s in one request", listed.Name, c.limit)
			if listed.Strict != (i < c.fit) || slices.Contains(listing.Warnings, warning) == listed.Strict {
				t.Errorf("%s: strict is %v, warnings are %q", listed.Name, listed.Strict, listing.Warnings)
			}
		}
	}
}

func TestTooManyToolsAreListedWithAWarning(t *testing.T) {
	listing := List(OpenAI, numbered(130, orderSchema), false)
	if len(listing.Warnings) != 1 || !strings.HasPrefix(listing.Warnings[0], "tool_129: ") || !strings.Contains(string(listing.Tools), "tool_130") {
		t.Errorf("got %q", listing.Warnings)
	}
}

// Each definition uses the one before it twice, so expanding them would never finish.
func TestSharedDefinitionsAreNotExpanded(t *testing.T) {
	definitions := `"d0":{"type":"object","properties":{"a":{"type":"string"}}}`
	for i := range 100 {
		definitions += fmt.Sprintf(`,"d%d":{"anyOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i+1, i)
	}
	for _, root := range []string{`"$ref":"#/$defs/d100"`, `"properties":{"p":{"$ref":"#/$defs/d100"}}`} {
		spec := specOf(`{` + root + `,"$defs":{` + definitions + `}}`)
		if listing := List(OpenAI, []tool.Spec{spec}, true); len(listing.Tools) > 2*len(spec.InputSchema) {
			t.Errorf("%d bytes became %d", len(spec.InputSchema), len(listing.Tools))
		}
	}
}

func TestWarningsNameTheFormats(t *testing.T) {
	got := Warnings(specOf(`{"type":"object","properties":{"first name":{}}}`))
	want := `t: the property name "first name" is not allowed, so the property is described in words (in the formats bedrock, strands, anthropic)`
	if !slices.Equal(got, []string{want}) {
		t.Errorf("got %q", got)
	}
}

func TestMCPTool(t *testing.T) {
	spec := tool.Spec{Name: "t", ReadOnly: true, InputSchema: []byte(`{"$schema":"s","anyOf":[{}],"properties":{"a":true}}`), OutputSchema: []byte(`{"type":"array"}`)}
	want := `{"name":"t","description":"t","inputSchema":{"$schema":"s","anyOf":[{}],"properties":{"a":{}},"type":"object"},` +
		`"annotations":{"readOnlyHint":true,"destructiveHint":false,"idempotentHint":true}}`
	if got := MCPTool(spec); string(got) != want {
		t.Errorf("got %s", got)
	}
	spec.OutputSchema = []byte(orderSchema)
	if got := node(MCPTool(spec)).object().get("outputSchema"); string(got) != orderSchema {
		t.Errorf("got the output schema %s", got)
	}
}

func FuzzList(f *testing.F) {
	f.Add(orderSchema)
	f.Add(`{"anyOf":[{"$ref":"#"},{"properties":{"a b":{"$ref":"#/anyOf/0"}}}],"$defs":{"x":{"items":[true]}}}`)
	f.Fuzz(func(t *testing.T, inputSchema string) {
		for _, format := range Formats() {
			if listing := List(format, []tool.Spec{specOf(inputSchema)}, true); compact(listing.Tools) == nil {
				t.Errorf("%s: not JSON: %s", format, listing.Tools)
			}
		}
	})
}

func BenchmarkList1000(b *testing.B) {
	specs := numbered(1000, orderSchema)
	for _, f := range Formats() {
		b.Run(string(f), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				List(f, specs, false)
			}
		})
	}
}
