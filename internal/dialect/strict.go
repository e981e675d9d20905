package dialect

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// tightening rewrites a lowered schema for a provider's strict mode, in which
// every object is closed and only a few keywords exist. What it removes goes
// into the description; a schema whose inputs could not all be written fails.
type tightening struct {
	// openAI makes every property required, with null standing for absent.
	openAI bool
	refs   *references
	// definitions are the targets of the references met so far, in order.
	definitions []*strictDefinition
	byRef       map[string]*strictDefinition
	unlisted    []string
	err         error
}

type strictDefinition struct {
	ref    string
	schema node // nil while it is being rewritten
	cost   cost
}

// lowerStrict adds the tool to what the request has spent, unless it returns why the tool cannot be strict.
func lowerStrict(f Format, raw []byte, spent *cost) (schema node, notes []string, why error) {
	l := lowering{rules: rules{plainNames: rulesOf(f).plainNames}, refs: newReferences(compact(raw))}
	root := l.root()
	if l.loosened {
		return nil, nil, errors.New("part of its schema cannot be listed")
	}
	t := tightening{openAI: f == OpenAI || f == OpenAIResponses, refs: newReferences(root.node())}
	t.byRef = map[string]*strictDefinition{"#": {}}
	root, price := t.schema(root, "input")
	if t.err == nil {
		t.err = spent.admit(price, t.openAI)
	}
	if t.err != nil {
		return nil, nil, t.err
	}
	homes := map[string]object{}
	for _, d := range t.definitions {
		home, name, _ := strings.Cut(strings.TrimPrefix(d.ref, "#/"), "/")
		homes[home] = append(homes[home], member{name, d.schema})
	}
	for _, home := range [...]string{"$defs", "definitions"} {
		if homes[home] != nil {
			root.set(home, homes[home].node())
		}
	}
	if t.unlisted != nil {
		l.notef("strict mode cannot enforce %s; calls are still checked against the full schema", joined(t.unlisted))
	}
	return root.node(), l.notes, nil
}

func (t *tightening) failf(path, format string, args ...any) {
	if t.err == nil {
		t.err = fmt.Errorf("strict mode cannot express %.200s, which %s", path, fmt.Sprintf(format, args...))
	}
}

func (t *tightening) unlist(keyword string) {
	if !slices.Contains(t.unlisted, keyword) {
		t.unlisted = append(t.unlisted, keyword)
	}
}

func (t *tightening) schema(s object, path string) (object, cost) {
	t.simplify(&s, path)
	if t.err != nil {
		return nil, cost{}
	}
	var (
		out, described object
		price          cost
	)
	for _, m := range s {
		switch {
		case t.keeps(s, m):
			out = append(out, m)
		case m.name == "default" || m.name == "examples":
			described = append(described, m)
		case !isAnnotation(m.name):
			described = append(described, m)
			t.unlist(m.name)
		}
	}
	switch {
	case s.has("$ref"):
		price = t.reference(s.get("$ref").text(), path)
	case s.has("anyOf"):
		price = t.branches(&out, path)
	case !s.has("type"):
		t.failf(path, "may be any value")
	}
	if hasType(s, "object") {
		price.add(t.object(&out, path))
	}
	if hasType(s, "array") {
		items, itemPrice := t.schema(s.get("items").object(), path+"[]")
		out.set("items", items.node())
		price.add(itemPrice.nested())
	}
	price.addOwn(out)
	if described != nil {
		describe(&out, string(described.node()))
	}
	if t.openAI && len(out) > 1 && out.has("$ref") { // OpenAI allows nothing beside a reference.
		out.set("anyOf", arrayOf(out.remove("$ref").node()))
	}
	return out, price
}

// simplify leaves s with one of type, $ref and anyOf, or fails.
func (t *tightening) simplify(s *object, path string) {
	if parts := slices.Collect(s.get("allOf").elements()); len(parts) == 1 && !s.has("type", "$ref", "anyOf", "oneOf") {
		s.remove("allOf")
		s.set("anyOf", arrayOf(parts...))
	}
	if s.has("oneOf") && !s.has("anyOf") {
		s.set("anyOf", s.remove("oneOf")[0].value)
		t.unlist("oneOf")
	}
	if s.has("anyOf") && s.has("type", "properties") && !declaresStructure(s.get("anyOf")) {
		describe(s, string(s.remove("anyOf").node()))
		t.unlist("anyOf")
	}
	for _, keyword := range [...]string{"allOf", "oneOf", "if", "dependentSchemas", "patternProperties", "prefixItems"} {
		if s.has(keyword) {
			t.failf(path, "uses %s", keyword)
		}
	}
	if s.has("$ref", "anyOf") {
		if s.has("properties", "items") || s.has("$ref") && s.has("anyOf") || s.has("type") && s.has("anyOf") {
			t.failf(path, "combines alternatives or a reference with a structure of its own")
		}
		s.remove("type")
		return
	}
	values := slices.Collect(s.get("enum").elements())
	if s.has("const") {
		values = append(values, s.get("const"))
	}
	if slices.ContainsFunc(values, func(v node) bool { return v.isObject() || v.isArray() }) || values == nil && s.has("enum") {
		t.failf(path, "enumerates objects, arrays or nothing")
	} else if values != nil && !s.has("type") {
		s.set("type", typeOfValues(values))
	}
}

func declaresStructure(schemas node) bool {
	return slices.ContainsFunc([]string{`"properties"`, `"items"`, `"$ref"`, `"additionalProperties"`, `"patternProperties"`},
		func(keyword string) bool { return bytes.Contains(schemas, []byte(keyword)) })
}

func typeOfValues(values []node) node {
	var types []string
	for _, value := range values {
		name := "number"
		switch {
		case value.isString():
			name = "string"
		case value.isNull():
			name = "null"
		case value.isTrue(), value.isFalse():
			name = "boolean"
		}
		if !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	if len(types) == 1 {
		return quoted(types[0])
	}
	return arrayOfStrings(types)
}

// keeps reports whether strict mode has the keyword m of s.
func (t *tightening) keeps(s object, m member) bool {
	switch m.name {
	case "type", "$ref", "anyOf", "title", "description":
		return true
	case "properties", "required", "additionalProperties", "unevaluatedProperties":
		return hasType(s, "object")
	case "items":
		return hasType(s, "array")
	case "enum", "const":
		return s.has("type")
	case "default":
		return !t.openAI
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		return t.openAI && (hasType(s, "number") || hasType(s, "integer"))
	case "minItems":
		return hasType(s, "array") && (t.openAI || string(m.value) == "0" || string(m.value) == "1")
	case "maxItems":
		return hasType(s, "array") && t.openAI
	case "format":
		return hasType(s, "string") &&
			slices.Contains([]string{"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}, m.value.text())
	case "pattern":
		// Like the providers' engines, Go's has no lookaround or backreferences.
		pattern := m.value.text()
		_, err := regexp.Compile(pattern)
		return hasType(s, "string") && err == nil &&
			!slices.ContainsFunc([]string{`\b`, `\B`, `\p`, `\P`}, func(escape string) bool { return strings.Contains(pattern, escape) })
	}
	return false
}

func (t *tightening) reference(ref, path string) cost {
	d := t.byRef[ref]
	if d == nil {
		d = &strictDefinition{ref: ref}
		t.byRef[ref], t.definitions = d, append(t.definitions, d)
		schema, price := t.schema(t.refs.resolve(ref).object(), path)
		d.schema, d.cost = schema.node(), price
	}
	if d.schema == nil && !t.openAI {
		t.failf(path, "is recursive")
	}
	return d.cost
}

func (t *tightening) branches(s *object, path string) (price cost) {
	branches := slices.Collect(s.get("anyOf").elements())
	for i, branch := range branches {
		schema, branchPrice := t.schema(branch.object(), path)
		branches[i] = schema.node()
		price.add(branchPrice)
	}
	s.set("anyOf", arrayOf(branches...))
	return price
}

// object closes s.
func (t *tightening) object(s *object, path string) (price cost) {
	others := s.remove("unevaluatedProperties").get("unevaluatedProperties")
	if s.has("additionalProperties") {
		others = s.get("additionalProperties")
	}
	properties := s.get("properties").object()
	// With an empty list of properties, a root is a tool without parameters and anything else is a map.
	undescribed := len(properties) == 0 && (path != "input" || !s.has("properties"))
	if !others.isFalse() && (others != nil || undescribed) {
		t.failf(path, "takes properties of any name")
	}
	required := setOf(s.get("required").strings())
	names := make([]string, len(properties))
	for i, p := range properties {
		names[i] = p.name
		original := p.value.object()
		schema, propertyPrice := t.schema(slices.Clone(original), path+"."+p.name)
		if !required[p.name] {
			price.optional++
			if t.openAI {
				schema = t.nullable(schema, original, path+"."+p.name)
			}
		}
		delete(required, p.name)
		properties[i].value = schema.node()
		price.add(propertyPrice)
		price.characters += len(p.name)
	}
	if len(required) > 0 {
		t.failf(path, "requires a property that it does not describe")
	}
	s.set("properties", properties.node())
	if t.openAI {
		s.set("required", arrayOfStrings(names))
	}
	s.set("additionalProperties", boolean(false))
	price.properties += len(properties)
	return price.nested()
}

// nullable lets the model send null for an optional property. The gateway's repair takes that null out again.
func (t *tightening) nullable(s, original object, path string) object {
	if t.err != nil {
		return s
	}
	if t.allowsNull(original, map[string]bool{}) {
		// This null would reach the tool, for which it may mean "clear the field".
		if !original.get("default").isNull() {
			t.failf(path, "may be absent or null, and has no default of null to make the two the same")
		}
		return s
	}
	null := node(`{"type":"null"}`)
	switch kind := s.get("type"); {
	case s.has("anyOf"):
		s.set("anyOf", arrayOf(append(slices.Collect(s.get("anyOf").elements()), null)...))
	case kind.isString() && !s.has("enum", "const", "properties"):
		s.set("type", arrayOf(kind, quoted("null")))
	default:
		words := s.remove("title", "description")
		s = append(words, member{"anyOf", arrayOf(s.node(), null)})
	}
	return s
}

func (t *tightening) allowsNull(s object, visited map[string]bool) bool {
	if s.has("type") && !hasType(s, "null") || s.has("const") && !s.get("const").isNull() ||
		s.has("enum") && !slices.ContainsFunc(slices.Collect(s.get("enum").elements()), node.isNull) {
		return false
	}
	if ref := s.get("$ref").text(); ref != "" {
		if visited[ref] {
			return false
		}
		visited[ref] = true
		return t.allowsNull(t.refs.resolve(ref).object(), visited)
	}
	for _, keyword := range [...]string{"anyOf", "oneOf", "allOf"} {
		if branches := slices.Collect(s.get(keyword).elements()); branches != nil {
			return slices.ContainsFunc(branches, func(branch node) bool { return t.allowsNull(branch.object(), visited) })
		}
	}
	return true
}
