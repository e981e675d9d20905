package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/tool-gateway/gateway/internal/rawjson"
)

// without is the schema that the model sees. It accepts all that the base
// would once the bound values are added. Where a rule cannot be put without a
// bound name it accepts more, and the check of the merged input decides.
func (d *schemaDoc) without(bindings []binding) (json.RawMessage, error) {
	h := hider{doc: d, bindings: bindings}
	for _, one := range bindings {
		h.names = append(h.names, one.name)
	}
	hidden := h.hide(d.root.JSON())
	if rawjson.Kind(hidden) != '{' {
		return nil, errors.New("no alternative in the schema allows the bound values together")
	}
	return dropUnusedDefs(rawjson.Members(hidden)).JSON(), nil
}

type hider struct {
	doc      *schemaDoc
	bindings []binding
	names    []string
}

// hide rewrites a schema for the input object. It gives false if the bound values rule out all its alternatives.
func (h hider) hide(raw json.RawMessage) json.RawMessage {
	node, err := rawjson.ParseObject(raw)
	if err != nil {
		return raw
	}
	if !h.narrow(&node, "anyOf") || !h.narrow(&node, "oneOf") {
		return json.RawMessage("false")
	}
	h.loosen(&node)
	h.resolveDependencies(&node)

	// What loosen left of these does not depend on a bound value, and must stay exact.
	condition, negation := node.Get("if"), node.Get("not")
	mapInPlace(node, h.hide)
	for i, member := range node {
		switch member.Name {
		case "if":
			node[i].Value = condition
		case "not":
			node[i].Value = negation
		case "properties":
			properties := rawjson.Members(member.Value)
			properties.Delete(h.names...)
			node[i].Value = properties.JSON()
		case "minProperties":
			least, _ := strconv.Atoi(string(member.Value)) // 0 is safe for an unusual spelling
			node[i].Value = strconv.AppendInt(nil, int64(max(0, least-len(h.names))), 10)
		}
	}
	setOrDelete(&node, "required", h.unbound(rawjson.Items(node.Get("required"))))
	if branches := rawjson.Items(node.Get("anyOf")); slices.ContainsFunc(branches, isEmpty) && !slices.ContainsFunc(branches, declaresMore) {
		node.Delete("anyOf")
	}
	return node.JSON()
}

// declaresMore reports whether a branch does more than require names, and so is worth showing even when another always holds.
func declaresMore(branch json.RawMessage) bool {
	return slices.ContainsFunc(rawjson.Members(branch), func(m rawjson.Member) bool { return m.Name != "required" })
}

// narrow drops the alternatives that a fixed value rules out, and reports whether any is left.
func (h hider) narrow(node *rawjson.Object, keyword string) bool {
	if node.Get(keyword) == nil {
		return true
	}
	branches := slices.DeleteFunc(rawjson.Items(node.Get(keyword)), func(branch json.RawMessage) bool {
		return slices.ContainsFunc(h.bindings, func(one binding) bool {
			return one.late == nil && h.doc.check(branch, one.name, one.fixed) != nil
		})
	})
	node.Set(keyword, rawjson.Array(branches...))
	return len(branches) > 0
}

// loosen replaces the rules that would become stricter without the bound names.
func (h hider) loosen(node *rawjson.Object) {
	if choices := node.Get("oneOf"); h.matter(choices) {
		node.Delete("oneOf")
		if node.Get("anyOf") == nil {
			node.Set("anyOf", choices)
		} else {
			addToAllOf(node, anyOf(rawjson.Items(choices)...))
		}
	}
	if h.matter(node.Get("if")) {
		outcomes := []json.RawMessage{node.Get("then"), node.Get("else")}
		for i := range outcomes {
			if outcomes[i] == nil {
				outcomes[i] = json.RawMessage("{}")
			}
		}
		node.Delete("if", "then", "else", "unevaluatedProperties")
		addToAllOf(node, anyOf(outcomes...))
	}
	for _, keyword := range []string{"not", "const", "enum", "default", "examples", "example"} {
		if h.matter(node.Get(keyword)) {
			node.Delete(keyword)
		}
	}
}

// matter reports whether the bound parameters might affect what a piece of schema says.
func (h hider) matter(raw json.RawMessage) bool {
	counting := []string{"minProperties", "maxProperties", "additionalProperties", "unevaluatedProperties", "patternProperties", "propertyNames"}
	return slices.ContainsFunc(append(counting, h.names...), func(name string) bool {
		return bytes.Contains(raw, rawjson.String(name))
	})
}

// resolveDependencies makes what depends on a bound parameter unconditional, since that is always present.
func (h hider) resolveDependencies(node *rawjson.Object) {
	for _, keyword := range []string{"dependentRequired", "dependentSchemas", "dependencies"} {
		var kept rawjson.Object
		for _, entry := range rawjson.Members(node.Get(keyword)) {
			isBound, isList := slices.Contains(h.names, entry.Name), rawjson.Kind(entry.Value) == '['
			switch {
			case isBound && isList:
				node.Set("required", rawjson.Array(append(rawjson.Items(node.Get("required")), rawjson.Items(entry.Value)...)...))
			case isBound:
				addToAllOf(node, entry.Value)
			case isList:
				setOrDelete(&kept, entry.Name, h.unbound(rawjson.Items(entry.Value)))
			default:
				kept = append(kept, entry)
			}
		}
		setOrDelete(node, keyword, kept.JSON())
	}
}

// unbound lists the names that are not bound, once each.
func (h hider) unbound(names []json.RawMessage) json.RawMessage {
	seen := map[string]bool{}
	return rawjson.Array(slices.DeleteFunc(names, func(quoted json.RawMessage) bool {
		name := rawjson.Text(quoted)
		repeated := seen[name]
		seen[name] = true
		return repeated || slices.Contains(h.names, name)
	})...)
}
