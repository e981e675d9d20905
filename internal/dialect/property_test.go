package dialect

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/internal/dialect/providertest"
	"github.com/tool-gateway/gateway/internal/schema"
	"github.com/tool-gateway/gateway/tool"
)

func TestMain(m *testing.M) {
	// A default only: -rapid.seed=0 on the command line picks a new seed.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// Generated schemas and values are arbitrary JSON.
type jsonObject = map[string]any

// sample is a schema, and a way to draw values that often satisfy it.
type sample struct {
	schema any
	value  func() any
}

type generator struct {
	*rapid.T
	// tame keeps mostly to what strict modes can express.
	tame bool
	// definition is the root's one definition, once it has been drawn.
	definition *sample
}

func pick[T any](g *generator, options ...T) T { return rapid.SampledFrom(options).Draw(g.T, "") }

func (g *generator) oneIn(n int) bool { return rapid.IntRange(1, n).Draw(g.T, "") == n }

func (g *generator) anyValue() any {
	return pick[any](g, 1, 7, "a", "tmp", "", nil, true, []any{}, []any{1, "a"}, jsonObject{}, jsonObject{"a": 1}, jsonObject{"odd name": "a"})
}

func (g *generator) leaf() sample {
	of := func(s any, values ...any) sample { return sample{s, func() any { return pick(g, values...) }} }
	leaves := []sample{
		of(jsonObject{"type": "integer", "minimum": 2}, 7, json.Number("1234567890123456789")),
		of(jsonObject{"type": "string", "maxLength": 3, "pattern": "^a"}, "a", "abc"),
		of(jsonObject{"type": "string", "pattern": "^(?!tmp)"}, "a", ""),
		of(jsonObject{"type": "boolean", "description": "A flag."}, true),
		of(jsonObject{"enum": []any{"a", 1}}, "a", 1),
		of(jsonObject{"const": "a"}, "a"),
		of(jsonObject{"type": []any{"string", "null"}}, "a", nil),
	}
	if g.definition != nil {
		leaves = append(leaves, sample{jsonObject{"$ref": "#/$defs/d", "description": "Shared."}, g.definition.value})
	}
	if !g.tame {
		leaves = append(leaves, sample{true, g.anyValue}, sample{false, g.anyValue},
			of(jsonObject{"type": "array"}, []any{}, []any{1, "a"}),
			of(jsonObject{"type": "array", "unevaluatedItems": false}, []any{}),
			of(jsonObject{"type": "array", "prefixItems": []any{jsonObject{"type": "integer"}}, "items": false}, []any{1}),
			of(jsonObject{"type": "object"}, jsonObject{"a": 1}))
	}
	return pick(g, leaves...)
}

func (g *generator) any(depth int) sample {
	if depth == 0 {
		return g.leaf()
	}
	kinds := []string{"leaf", "object", "array", "anyOf", "oneOf"}
	if !g.tame {
		kinds = append(kinds, "allOf", "not", "if", "pointer")
	}
	switch kind := pick(g, kinds...); kind {
	case "leaf":
		return g.leaf()
	case "object":
		return g.object(depth - 1)
	case "array":
		item := g.any(depth - 1)
		return sample{jsonObject{"type": "array", "items": item.schema, "maxItems": 2}, func() any { return []any{item.value()} }}
	case "not":
		return sample{jsonObject{"not": g.any(depth - 1).schema}, g.anyValue}
	case "if":
		condition, then := g.any(depth-1), g.any(depth-1)
		return sample{jsonObject{"if": condition.schema, "then": then.schema}, func() any { return pick(g, condition, then).value() }}
	case "pointer":
		// Inside a property, so that no reference leads to itself without consuming input.
		ref := pick(g, "#", "#/properties/a", "#/properties/odd%20name", "#/anyOf/0", "#/$defs/d/properties/a")
		return sample{jsonObject{"properties": jsonObject{"a": jsonObject{"$ref": ref}}}, func() any { return jsonObject{"a": g.anyValue()} }}
	default:
		first, second := g.any(depth-1), g.any(depth-1)
		return sample{jsonObject{kind: []any{first.schema, second.schema}}, func() any { return pick(g, first, second).value() }}
	}
}

func (g *generator) object(depth int) sample {
	names := []string{"a", "b", "items"}
	if !g.tame {
		names = append(names, "odd name")
	}
	children, properties, required := map[string]sample{}, jsonObject{}, []string{}
	for range pick(g, 1, 2, 3) {
		name := pick(g, names...)
		children[name] = g.any(depth)
		properties[name] = children[name].schema
		if g.oneIn(2) && !slices.Contains(required, name) {
			required = append(required, name)
		}
	}
	s := jsonObject{"type": "object", "properties": properties, "required": required}
	if closing := pick(g, "", "additionalProperties", "unevaluatedProperties"); closing != "" {
		s[closing] = false
	}
	return sample{s, func() any {
		value := jsonObject{}
		for _, name := range slices.Sorted(maps.Keys(children)) {
			if slices.Contains(required, name) || g.oneIn(2) {
				value[name] = children[name].value()
			}
		}
		if !g.tame && g.oneIn(4) {
			value[pick(g, names...)] = g.anyValue()
		}
		return value
	}}
}

func (g *generator) root() sample {
	definition := g.object(1)
	g.definition = &definition
	base := g.object(2)
	root, values := base.schema.(jsonObject), []sample{base}
	if kind := pick(g, "", "anyOf", "oneOf", "allOf", "$ref", "not"); kind != "" && !g.tame {
		if g.oneIn(2) {
			root, values = jsonObject{}, nil
		}
		first, second := g.object(1), g.object(1)
		switch kind {
		case "$ref":
			root[kind], values = "#/$defs/d", append(values, definition)
		case "not":
			root[kind], values = first.schema, append(values, second)
		default:
			root[kind], values = []any{first.schema, second.schema}, append(values, first, second)
		}
	}
	root["$defs"] = jsonObject{"d": definition.schema}
	return sample{root, func() any {
		value := pick(g, values...).value().(jsonObject)
		if len(values) > 1 && g.oneIn(2) {
			maps.Copy(value, pick(g, values...).value().(jsonObject))
		}
		return value
	}}
}

func mustMarshal(value any) []byte {
	raw, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return raw
}

// trial is a generated schema with inputs that it accepts.
type trial struct {
	spec     tool.Spec
	original *schema.Schema
	inputs   [][]byte
}

func (g *generator) trial() trial {
	root := g.root()
	tr := trial{spec: tool.Spec{Name: "t", InputSchema: mustMarshal(root.schema)}}
	var err error
	if tr.original, err = schema.Compile(tr.spec.InputSchema, schema.Limits{}); err != nil {
		g.Skip("a pointer leads nowhere")
	}
	for range 12 {
		if input := mustMarshal(root.value()); tr.original.Validate(input) == nil {
			tr.inputs = append(tr.inputs, input)
		}
	}
	return tr
}

// listed checks the provider's rules, and compiles what it was given.
func (tr trial) listed(t *rapid.T, f Format, strict bool) (providertest.Tool, *schema.Schema) {
	listing := List(f, []tool.Spec{tr.spec}, strict)
	t.Logf("%s: %s\nbecame %s\n%q", f, tr.spec.InputSchema, listing.Tools, listing.Warnings)
	tools, err := providertest.CheckTools(string(f), listing.Tools)
	if err != nil {
		t.Fatalf("the provider refuses it: %v", err)
	}
	if strict && !tools[0].Strict && len(listing.Warnings) == 0 {
		t.Fatal("listed non-strict without a warning")
	}
	lowered, err := schema.Compile(tools[0].Schema, schema.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	return tools[0], lowered
}

func TestLoweredSchemaObeysProviderAndAcceptsWhatOriginalAccepts(t *testing.T) {
	checked := 0
	rapid.Check(t, func(t *rapid.T) {
		tr := (&generator{T: t}).trial()
		for _, f := range []Format{Bedrock, Anthropic, OpenAI, Gemini} {
			_, lowered := tr.listed(t, f, false)
			for _, input := range tr.inputs {
				checked++
				if err := lowered.Validate(input); err != nil {
					t.Fatalf("refuses %s: %v", input, err)
				}
			}
		}
		tr.listed(t, Bedrock, true)
		tr.listed(t, OpenAIResponses, true)
	})
	if checked < 500 {
		t.Errorf("only %d valid inputs were tried", checked)
	}
}

// The claim for strict modes: an input that the original accepts, and that uses
// only declared properties, is accepted. For OpenAI it first gets null for each
// absent property, and the gateway's repair makes that valid again.
func TestStrictSchemaAcceptsEveryInputOfDeclaredProperties(t *testing.T) {
	checked := map[Format]int{}
	rapid.Check(t, func(t *rapid.T) {
		tr := (&generator{T: t, tame: true}).trial()
		for _, f := range []Format{Anthropic, OpenAI} {
			listed, lowered := tr.listed(t, f, true)
			if !listed.Strict {
				continue
			}
			for _, input := range tr.inputs {
				checked[f]++
				written := []node{input}
				if f == OpenAI {
					written = withNulls(newReferences(node(listed.Schema)), node(listed.Schema), input)
				}
				written = slices.DeleteFunc(written, func(w node) bool { return lowered.Validate(w) != nil })
				if len(written) == 0 {
					t.Fatalf("the model cannot write %s", input)
				}
				if !slices.ContainsFunc(written, func(w node) bool { _, err := tr.original.Prepare(w); return err == nil }) {
					t.Fatalf("the gateway refuses %s, which stands for %s", written, input)
				}
			}
		}
	})
	if checked[Anthropic] < 200 || checked[OpenAI] < 200 {
		t.Errorf("too few inputs met a strict schema: %v", checked)
	}
}

// withNulls returns value with null for each absent property, once for each choice of anyOf branches.
func withNulls(refs *references, n, value node) (forms []node) {
	s := n.object()
	switch {
	case !value.isObject() && !value.isArray():
		return []node{value}
	case s.has("$ref"):
		return withNulls(refs, refs.resolve(s.get("$ref").text()), value)
	case s.has("anyOf"):
		for branch := range s.get("anyOf").elements() {
			forms = append(forms, withNulls(refs, branch, value)...)
		}
	case value.isArray() && s.has("items"):
		for item := range value.elements() { // The generator's arrays have one item.
			for _, form := range withNulls(refs, s.get("items"), item) {
				forms = append(forms, arrayOf(form))
			}
		}
	case value.isObject() && s.has("properties"):
		forms = []node{value}
		for _, p := range s.get("properties").object() {
			options := []node{node("null")}
			if given := value.object().get(p.name); given != nil {
				options = withNulls(refs, p.value, given)
			}
			var next []node
			for _, form := range forms {
				for _, option := range options {
					o := form.object()
					o.set(p.name, option)
					next = append(next, o.node())
				}
			}
			forms = next
		}
	}
	return forms
}
