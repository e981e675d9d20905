package openapi

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tool-gateway/gateway/internal/rawjson"
)

// modernize respells the keywords of one schema that OpenAPI and JSON Schema 2020-12 disagree on.
func modernize(schema rawjson.Object) rawjson.Object {
	schema = slices.DeleteFunc(schema, func(m rawjson.Member) bool { return rawjson.IsNull(m.Value) && m.Name != "const" })
	for _, pair := range [][2]string{{"exclusiveMinimum", "minimum"}, {"exclusiveMaximum", "maximum"}} {
		exclusive, bound := pair[0], pair[1]
		if flag := schema.Get(exclusive); rawjson.Kind(flag) != '0' {
			if schema.Delete(exclusive); isTrue(flag) {
				rename(schema, bound, exclusive)
			}
		}
	}
	if rawjson.Kind(schema.Get("items")) == '[' && schema.Get("prefixItems") == nil {
		rename(schema, "items", "prefixItems")
		rename(schema, "additionalItems", "items")
	}
	// With a discriminator the server tells the branches apart, and they often overlap.
	if schema.Get("discriminator") != nil && schema.Get("anyOf") == nil {
		rename(schema, "oneOf", "anyOf")
	}
	if rawjson.Kind(schema.Get("examples")) != '[' {
		schema.Delete("examples")
		if example := schema.Get("example"); example != nil {
			schema.Set("examples", rawjson.Array(example))
		}
	}
	// The gateway would fill a default in, and a partial update would then reset that field.
	if value := schema.Get("default"); value != nil {
		description := rawjson.Text(schema.Get("description")) + " Default: " + string(rawjson.Compact(value)) + "."
		schema.Set("description", rawjson.String(strings.TrimSpace(description)))
	}
	return schema
}

func rename(schema rawjson.Object, from, to string) {
	for i := range schema {
		if schema[i].Name == from {
			schema[i].Name = to
		}
	}
}

// allowNull does what OpenAPI 3.0's nullable means.
func allowNull(schema rawjson.Object) rawjson.Object {
	for _, keyword := range []string{"$ref", "allOf", "anyOf", "oneOf", "not", "const", "if"} {
		if schema.Get(keyword) == nil {
			continue
		}
		var wrapper rawjson.Object
		for _, annotation := range []string{"description", "writeOnly"} {
			if value := schema.Get(annotation); value != nil {
				wrapper.Set(annotation, value)
				schema.Delete(annotation)
			}
		}
		wrapper.Set("anyOf", rawjson.Array(schema.JSON(), json.RawMessage(`{"type":"null"}`)))
		return wrapper
	}
	extend := func(keyword, null string) {
		value := schema.Get(keyword)
		list := rawjson.Items(value)
		if rawjson.Kind(value) == '"' {
			list = []json.RawMessage{value}
		}
		if value != nil && !slices.ContainsFunc(list, func(item json.RawMessage) bool { return string(item) == null }) {
			schema.Set(keyword, rawjson.Array(append(list, json.RawMessage(null))...))
		}
	}
	extend("type", `"null"`)
	extend("enum", `null`)
	return schema
}

// requiredWithout drops omitted and repeated names, and returns nil if none is left.
func requiredWithout(required json.RawMessage, omit map[string]bool) json.RawMessage {
	var kept []json.RawMessage
	seen := map[string]bool{}
	for _, item := range rawjson.Items(required) {
		if name := rawjson.Text(item); !omit[name] && !seen[name] {
			kept, seen[name] = append(kept, item), true
		}
	}
	if kept == nil {
		return nil
	}
	return rawjson.Array(kept...)
}

func isTrue(raw json.RawMessage) bool { return rawjson.Kind(raw) == 't' }
