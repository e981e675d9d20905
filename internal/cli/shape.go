package cli

import (
	"encoding/json"
	"slices"

	"github.com/tool-gateway/gateway/internal/rawjson"
)

// shape is what a JSON Schema says of one value, whichever of its branches applies.
type shape struct {
	document *rawjson.Document
	branches []rawjson.Object
}

func newShape(schema json.RawMessage) shape {
	if schema == nil {
		return shape{}
	}
	return shape{document: rawjson.NewDocument(schema)}.of(schema)
}

// of gathers schemas with all that they refer to and combine.
func (s shape) of(schemas ...json.RawMessage) shape {
	found, followed := shape{document: s.document}, map[string]bool{}
	for i := 0; i < len(schemas); i++ {
		keywords := rawjson.Members(schemas[i])
		found.branches = append(found.branches, keywords)
		if ref := rawjson.Text(keywords.Get("$ref")); ref != "" && !followed[ref] {
			followed[ref], schemas = true, append(schemas, s.document.Resolve(ref))
		}
		for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
			schemas = append(schemas, rawjson.Items(keywords.Get(keyword))...)
		}
	}
	return found
}

// all returns a keyword's value in each branch that has it.
func (s shape) all(keyword string) (values []json.RawMessage) {
	for _, branch := range s.branches {
		if value := branch.Get(keyword); value != nil {
			values = append(values, value)
		}
	}
	return values
}

func (s shape) first(keyword string) json.RawMessage { return append(s.all(keyword), nil)[0] }

func (s shape) items() shape { return s.of(s.all("items")...) }

func (s shape) property(name string) shape {
	var schemas []json.RawMessage
	for _, properties := range s.all("properties") {
		if schema := rawjson.Members(properties).Get(name); schema != nil {
			schemas = append(schemas, schema)
		}
	}
	if schemas == nil {
		schemas = s.all("additionalProperties")
	}
	return s.of(schemas...)
}

func (s shape) propertyNames() (names []string) {
	for _, properties := range s.all("properties") {
		for _, property := range rawjson.Members(properties) {
			names = appendNew(names, property.Name)
		}
	}
	return names
}

func (s shape) requires(name string) bool {
	return slices.ContainsFunc(rawjson.Items(s.first("required")), func(item json.RawMessage) bool { return rawjson.Text(item) == name })
}

// types is empty if the schema names none.
func (s shape) types() (types []string) {
	for _, named := range s.all("type") {
		if rawjson.Kind(named) == '"' {
			types = appendNew(types, rawjson.Text(named))
		}
		for _, name := range rawjson.Items(named) {
			types = appendNew(types, rawjson.Text(name))
		}
	}
	for _, value := range s.choices() {
		if kind := typeOf(value); kind != "number" || !slices.Contains(types, "integer") {
			types = appendNew(types, kind)
		}
	}
	return types
}

func (s shape) choices() []json.RawMessage {
	values := s.all("const")
	for _, enum := range s.all("enum") {
		values = append(values, rawjson.Items(enum)...)
	}
	return values
}

func (s shape) allows(kind string) bool { return slices.Contains(s.types(), kind) }

func typeOf(value json.RawMessage) string {
	switch rawjson.Kind(value) {
	case '"':
		return "string"
	case '0':
		return "number"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	case '[':
		return "array"
	case '{':
		return "object"
	}
	return ""
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
