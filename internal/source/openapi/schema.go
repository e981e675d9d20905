package openapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tool-gateway/gateway/internal/rawjson"
)

const maxSchemaDepth = 64

// refSet holds the $refs that a schema makes, as the description spells them.
type refSet map[string]bool

// definition is the target of a $ref. It is converted once, when a tool first needs it.
type definition struct {
	name   string
	schema json.RawMessage
	refs   refSet
	err    error
}

// converter turns OpenAPI's schemas into JSON Schema 2020-12 for requests.
type converter struct {
	document *rawjson.Document
	// ignoresSiblings is OpenAPI 3.0's rule for the keywords beside a $ref.
	ignoresSiblings bool
	byRef           map[string]*definition
	names           names
	readOnly        *readOnlyFinder
}

func newConverter(document *rawjson.Document, version string) *converter {
	return &converter{
		document: document, ignoresSiblings: strings.HasPrefix(version, "3.0"),
		byRef: map[string]*definition{}, names: names{}, readOnly: newReadOnlyFinder(document),
	}
}

// inline converts a parameter's or body's schema. If that is a plain $ref, its target takes its place.
func (c *converter) inline(raw json.RawMessage, refs refSet) (rawjson.Object, error) {
	for range maxRefChain {
		schema := rawjson.Members(raw)
		ref := schema.Get("$ref")
		if schema.Delete("description", "title"); ref == nil || len(schema) > 1 {
			break
		}
		var err error
		if raw, err = resolve(c.document, rawjson.Text(ref)); err != nil {
			return nil, err
		}
	}
	if raw == nil || rawjson.Kind(raw) == 't' {
		return nil, nil
	}
	converted, err := c.convert(raw, scope{refs: refs})
	if err != nil {
		return nil, err
	}
	return rawjson.ParseObject(converted)
}

// definitions returns the $defs for refs and for all that they lead to.
func (c *converter) definitions(refs refSet) (rawjson.Object, error) {
	var all rawjson.Object
	queue := slices.Sorted(maps.Keys(refs))
	for i := 0; i < len(queue); i++ {
		def := c.byRef[queue[i]]
		if def.refs == nil {
			def.refs = refSet{}
			if def.schema, def.err = resolve(c.document, queue[i]); def.err == nil {
				def.schema, def.err = c.convert(def.schema, scope{refs: def.refs})
			}
		}
		if def.err != nil {
			return nil, def.err
		}
		all = append(all, rawjson.Member{Name: def.name, Value: def.schema})
		for _, ref := range slices.Sorted(maps.Keys(def.refs)) {
			if !refs[ref] {
				refs[ref], queue = true, append(queue, ref)
			}
		}
	}
	return all, nil
}

func (c *converter) localRef(ref string, refs refSet) json.RawMessage {
	if c.byRef[ref] == nil {
		name := cmp.Or(identifier(ref[strings.LastIndexByte(ref, '/')+1:]), "schema")
		c.byRef[ref] = &definition{name: c.names.claim(name)}
	}
	refs[ref] = true
	return rawjson.String("#/$defs/" + c.byRef[ref].name)
}

// scope is what a schema takes from those around it.
type scope struct {
	refs  refSet
	depth int
	// readOnly names the properties that other schemas for the same object mark so.
	readOnly map[string]bool
}

func (c *converter) convert(raw json.RawMessage, s scope) (json.RawMessage, error) {
	if kind := rawjson.Kind(raw); kind == 't' || kind == 'f' {
		return raw, nil
	}
	if s.depth++; s.depth > maxSchemaDepth {
		return nil, fmt.Errorf("a schema is nested deeper than the limit of %d", maxSchemaDepth)
	}
	source, err := rawjson.ParseObject(raw)
	if err != nil {
		return nil, fmt.Errorf("a schema is %.40s: %w", raw, err)
	}
	if c.ignoresSiblings && source.Get("$ref") != nil {
		source = slices.DeleteFunc(source, func(m rawjson.Member) bool {
			return !slices.Contains([]string{"$ref", "description", "nullable", "writeOnly"}, m.Name)
		})
	}
	source = modernize(source)
	inherited := s.readOnly
	s.readOnly = c.readOnly.properties(source, 0)
	maps.Copy(s.readOnly, inherited)
	var out rawjson.Object
	for _, keyword := range source {
		value, err := c.keyword(keyword, s)
		if err != nil {
			return nil, err
		}
		if value != nil {
			out = append(out, rawjson.Member{Name: keyword.Name, Value: value})
		}
	}
	if isTrue(source.Get("nullable")) {
		out = allowNull(out)
	}
	return out.JSON(), nil
}

// keyword converts one keyword's value, or returns nil to leave it out.
func (c *converter) keyword(k rawjson.Member, s scope) (json.RawMessage, error) {
	inner := scope{refs: s.refs, depth: s.depth}
	switch k.Name {
	case "$ref":
		return c.localRef(rawjson.Text(k.Value), s.refs), nil
	case "$dynamicRef":
		return nil, fmt.Errorf("$dynamicRef %s cannot be carried into a tool's schema", k.Value)
	case "items", "additionalProperties", "contains", "propertyNames", "unevaluatedItems", "unevaluatedProperties",
		"not", "if":
		return c.convert(k.Value, inner)
	case "then", "else":
		return c.convert(k.Value, s)
	case "allOf", "anyOf", "oneOf":
		return c.convertList(k.Value, s)
	case "prefixItems":
		return c.convertList(k.Value, inner)
	case "properties":
		return c.convertMap(k.Value, inner, s.readOnly)
	case "patternProperties", "dependentSchemas":
		return c.convertMap(k.Value, inner, nil)
	case "required":
		return requiredWithout(k.Value, s.readOnly), nil
	case "type", "enum", "const", "format", "pattern", "multipleOf", "minimum", "maximum", "exclusiveMinimum",
		"exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "minContains", "maxContains",
		"minProperties", "maxProperties", "dependentRequired", "title", "description", "examples", "deprecated",
		"writeOnly", "contentEncoding", "contentMediaType":
		return rawjson.Compact(k.Value), nil
	default:
		return nil, nil
	}
}

func (c *converter) convertList(raw json.RawMessage, s scope) (json.RawMessage, error) {
	schemas, err := rawjson.ParseArray(raw)
	for i := 0; i < len(schemas) && err == nil; i++ {
		schemas[i], err = c.convert(schemas[i], s)
	}
	return rawjson.Array(schemas...), err
}

func (c *converter) convertMap(raw json.RawMessage, s scope, omit map[string]bool) (json.RawMessage, error) {
	schemas, err := rawjson.ParseObject(raw)
	schemas = slices.DeleteFunc(schemas, func(m rawjson.Member) bool { return omit[m.Name] })
	for i := 0; i < len(schemas) && err == nil; i++ {
		schemas[i].Value, err = c.convert(schemas[i].Value, s)
	}
	return schemas.JSON(), err
}
