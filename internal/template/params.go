package template

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tool-gateway/gateway/internal/rawjson"
)

// Params are the properties of an input schema, by name.
type Params map[string]ParamInfo

// ParamInfo is what a schema guarantees about one property, whichever branch of it an input takes.
type ParamInfo struct {
	// Required means that every valid input has the property.
	Required bool
	// Defaulted means that the schema gives the property a default.
	Defaulted bool
	// Enumerated means that the schema lists every value that the property, or each of its items, can have.
	Enumerated bool
}

// ParamsOf finds the properties at a schema's root, and under its allOf, anyOf, oneOf and local $ref.
func ParamsOf(inputSchema []byte) Params {
	reader := schemaReader{
		document:   rawjson.NewDocument(inputSchema),
		params:     map[string]Params{},
		enumerated: map[string]bool{},
	}
	return reader.paramsOf(inputSchema)
}

// Check refuses a {{param}} that names no property. A nil Params allows none.
func (p Params) Check(templates ...Template) error {
	for _, t := range templates {
		for _, part := range t.parts {
			if _, known := p[part.Name]; known || part.Kind != Param {
				continue
			}
			offered := "none can be used here"
			if len(p) > 0 {
				offered = "the parameters are " + strings.Join(slices.Sorted(maps.Keys(p)), ", ")
			}
			return fmt.Errorf("%s names no parameter: %s (%s)", part, offered, escapeHint)
		}
	}
	return nil
}

// Parse reads a template and checks it.
func (p Params) Parse(text string) (Template, error) {
	t, err := Parse(text)
	if err != nil {
		return Template{}, err
	}
	return t, p.Check(t)
}

// add takes on what another schema guarantees about the same input.
func (p Params) add(other Params) {
	for name, b := range other {
		a := p[name]
		p[name] = ParamInfo{a.Required || b.Required, a.Defaulted || b.Defaulted, a.Enumerated || b.Enumerated}
	}
}

// schemaReader remembers each reference's answer, which ends cycles and keeps the work linear.
type schemaReader struct {
	document   *rawjson.Document
	params     map[string]Params
	enumerated map[string]bool
}

func (r *schemaReader) paramsOf(raw []byte) Params {
	schema := rawjson.Members(raw) // a boolean schema has no members
	params := Params{}
	properties := rawjson.Members(schema.Get("properties"))
	for _, property := range properties {
		members := rawjson.Members(property.Value)
		params[property.Name] = ParamInfo{Defaulted: members.Get("default") != nil, Enumerated: r.enumerates(members)}
	}
	for _, name := range rawjson.Items(schema.Get("required")) {
		params.add(Params{rawjson.Text(name): {Required: true}})
	}
	if ref := rawjson.Text(schema.Get("$ref")); ref != "" {
		if _, seen := r.params[ref]; !seen {
			r.params[ref] = nil
			r.params[ref] = r.paramsOf(r.document.Resolve(ref))
		}
		params.add(r.params[ref])
	}
	for _, part := range rawjson.Items(schema.Get("allOf")) {
		params.add(r.paramsOf(part))
	}
	params.add(r.eitherOf(rawjson.Items(schema.Get("anyOf"))))
	params.add(r.eitherOf(rawjson.Items(schema.Get("oneOf"))))
	return params
}

// eitherOf has the properties of every branch, and the guarantees that all branches share.
func (r *schemaReader) eitherOf(branches []json.RawMessage) Params {
	each := make([]Params, len(branches))
	either := Params{}
	for i, branch := range branches {
		each[i] = r.paramsOf(branch)
		either.add(each[i])
	}
	for name := range either {
		shared := ParamInfo{Required: true, Enumerated: true}
		for _, params := range each {
			shared.Required = shared.Required && params[name].Required
			shared.Enumerated = shared.Enumerated && params[name].Enumerated
		}
		either[name] = shared
	}
	return either
}

func (r *schemaReader) enumerates(schema rawjson.Object) bool {
	closed := func(raw json.RawMessage) bool {
		members := rawjson.Members(raw)
		return r.enumerates(members)
	}
	allClosed := func(branches []json.RawMessage) bool {
		return len(branches) > 0 && !slices.ContainsFunc(branches, func(raw json.RawMessage) bool { return !closed(raw) })
	}
	kind := rawjson.Text(schema.Get("type"))
	ref := rawjson.Text(schema.Get("$ref"))
	if _, seen := r.enumerated[ref]; ref != "" && !seen {
		r.enumerated[ref] = false
		r.enumerated[ref] = closed(r.document.Resolve(ref))
	}
	return schema.Get("enum") != nil || schema.Get("const") != nil || kind == "null" || r.enumerated[ref] ||
		kind == "array" && schema.Get("prefixItems") == nil && closed(schema.Get("items")) ||
		slices.ContainsFunc(rawjson.Items(schema.Get("allOf")), closed) ||
		allClosed(rawjson.Items(schema.Get("anyOf"))) || allClosed(rawjson.Items(schema.Get("oneOf")))
}
