package dialect

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// rules are a provider's demands on a schema, beyond what all share: draft
// 2020-12, a plain object at the root, and references that lead to its definitions.
type rules struct {
	// properties and items must be present on every object and array.
	properties, items bool
	// plainNames holds property names to [A-Za-z0-9_.-]{1,64}.
	plainNames bool
	noConst    bool
}

func rulesOf(f Format) rules {
	switch f {
	case Anthropic:
		return rules{items: true, plainNames: true}
	case OpenAI, OpenAIResponses:
		return rules{properties: true, items: true}
	case Gemini:
		return rules{properties: true, items: true, noConst: true}
	default: // Bedrock and Strands front several providers' models.
		return rules{properties: true, items: true, plainNames: true}
	}
}

// lowering rewrites one schema so that it obeys rules and still accepts every input that it did.
type lowering struct {
	rules
	refs  *references
	notes []string
	// loosened is set once a subschema accepts more than it did.
	loosened bool
	// monotone removes the keywords under which a looser subschema would make the whole stricter.
	monotone bool
}

func lower(r rules, raw []byte) (schema node, notes []string) {
	original := compact(raw)
	l := lowering{rules: r, refs: newReferences(original)}
	root := l.root()
	if l.loosened {
		l = lowering{rules: r, refs: newReferences(original), monotone: true}
		root = l.root()
	}
	if !root.has("properties") {
		root.set("properties", node("{}"))
	}
	return root.node(), l.notes
}

func (l *lowering) notef(format string, args ...any) {
	const maxNotes = 10
	if note := fmt.Sprintf(format, args...); len(l.notes) < maxNotes && !slices.Contains(l.notes, note) {
		l.notes = append(l.notes, note)
	}
}

// drop removes keywords that constrain the input.
func (l *lowering) drop(s *object, keywords ...string) {
	for _, m := range s.remove(keywords...) {
		l.loosened = true
		l.notef("%s is not listed; calls are still checked against it", m.name)
	}
}

func (l *lowering) root() object {
	root, removed := l.refs.plainRoot()
	if len(removed) > 0 {
		l.notef("the root's %s cannot be listed, so the root is a plain object; calls are still checked against the full schema",
			joined(removed))
	}
	for i, m := range root {
		if isDefinitions(m.name) {
			root[i].value = l.each(m.value)
		}
	}
	root = l.keywords(root)
	// Lowering a moved definition can move more.
	var moved object
	for i := 0; i < len(l.refs.moved); i++ {
		moved = append(moved, member{l.refs.moved[i].name, l.schema(l.refs.moved[i].value)})
	}
	if moved != nil {
		root.set("$defs", append(root.get("$defs").object(), moved...).node())
	}
	return root
}

func (l *lowering) schema(n node) node {
	if !n.isObject() {
		return n
	}
	s := l.refs.read(n)
	s.remove("$defs", "definitions") // What is used of them moves to the root.
	return l.keywords(s).node()
}

// each lowers the schemas in an array, or the values of an object.
func (l *lowering) each(n node) node {
	if n.isArray() {
		schemas := slices.Collect(n.elements())
		for i, schema := range schemas {
			schemas[i] = l.schema(asObject(schema))
		}
		return arrayOf(schemas...)
	}
	schemas := n.object()
	for i, m := range schemas {
		schemas[i].value = l.schema(asObject(m.value))
	}
	return schemas.node()
}

func (l *lowering) keywords(s object) object {
	s.remove("$schema", "$id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$vocabulary")
	l.modernize(&s)
	if l.monotone {
		l.makeMonotone(&s)
	}
	if ref := s.get("$ref"); ref != nil {
		if target := l.refs.relocate(ref.text()); target != "" {
			s.set("$ref", quoted(target))
		} else {
			l.drop(&s, "$ref")
		}
	}
	if l.plainNames {
		l.hideOddNames(&s)
	}
	if value := s.get("const"); value != nil && l.noConst {
		l.drop(&s, "enum")
		s.remove("const")
		s.set("enum", arrayOf(value))
	}
	for i, m := range s {
		switch m.name {
		case "properties", "patternProperties", "dependentSchemas", "allOf", "anyOf", "oneOf", "prefixItems":
			s[i].value = l.each(m.value)
		case "items", "additionalProperties", "unevaluatedProperties", "unevaluatedItems",
			"propertyNames", "contains", "contentSchema", "not", "if", "then", "else":
			s[i].value = l.schema(m.value)
		}
	}
	l.complete(&s)
	return s
}

// modernize rewrites the keywords of earlier drafts that a 2020-12 validator would refuse or misread.
func (l *lowering) modernize(s *object) {
	rest := s.remove("additionalItems")
	if tuple := s.get("items"); tuple.isArray() {
		s.remove("items")
		if string(tuple) != "[]" {
			s.set("prefixItems", tuple)
		}
		if rest != nil {
			s.set("items", rest[0].value)
		}
	}
	for _, bound := range [...][2]string{{"exclusiveMinimum", "minimum"}, {"exclusiveMaximum", "maximum"}} {
		if flag := s.get(bound[0]); flag.isTrue() || flag.isFalse() {
			s.remove(bound[0])
			if flag.isTrue() && s.has(bound[1]) {
				s.set(bound[0], s.remove(bound[1])[0].value)
			}
		}
	}
	l.drop(s, "dependencies", "$dynamicRef", "$recursiveRef")
}

func (l *lowering) makeMonotone(s *object) {
	l.drop(s, "not", "if", "then", "else", "maxContains", "unevaluatedProperties", "unevaluatedItems")
	if s.has("anyOf") {
		l.drop(s, "oneOf")
	} else if choice := s.remove("oneOf"); choice != nil {
		s.set("anyOf", choice[0].value)
		l.notef("oneOf is listed as anyOf")
	}
}

// hideOddNames moves the properties whose names Claude refuses into the description.
// They cannot be renamed, because the tool must get the names that it declared.
func (l *lowering) hideOddNames(s *object) {
	var plain, odd object
	for name, value := range s.get("properties").members {
		if m := (member{name.text(), value}); isPlainName(m.name) {
			plain = append(plain, m)
		} else {
			odd = append(odd, m)
			l.notef("the property name %.100q is not allowed, so the property is described in words", m.name)
		}
	}
	if odd == nil {
		return
	}
	l.loosened = true
	s.set("properties", plain.node())
	s.remove("additionalProperties")
	describe(s, "Further properties: "+string(odd.node()))
	var required, oddRequired []string
	for _, name := range s.get("required").strings() {
		if isPlainName(name) {
			required = append(required, name)
		} else {
			oddRequired = append(oddRequired, name)
		}
	}
	if oddRequired != nil {
		s.set("required", arrayOfStrings(required))
		describe(s, "Also required: "+string(arrayOfStrings(oddRequired)))
	}
}

func isPlainName(name string) bool {
	return name != "" && len(name) <= 64 &&
		!strings.ContainsFunc(name, func(r rune) bool { return !isAlphanumeric(r) && r != '_' && r != '.' && r != '-' })
}

// complete spells out the defaults that a provider wants to see.
func (l *lowering) complete(s *object) {
	if l.properties && hasType(*s, "object") && !s.has("properties") {
		s.set("properties", node("{}"))
	}
	if items := s.get("items"); l.items && !items.isObject() && (items != nil || hasType(*s, "array")) {
		s.set("items", node("{}"))
		if items.isFalse() && !s.has("maxItems") {
			s.set("maxItems", fmt.Append(nil, len(slices.Collect(s.get("prefixItems").elements()))))
		} else if items.isFalse() {
			l.loosened = true
			l.notef("items: false is not listed; calls are still checked against it")
		}
		l.loosened = l.loosened || l.refs.tracksItems
	}
}

func hasType(s object, name string) bool {
	kind := s.get("type")
	return string(kind.unquoted()) == name || kind.isArray() && bytes.Contains(kind, quoted(name))
}

// asObject spells the schemas true and false as objects.
func asObject(schema node) node {
	switch {
	case schema.isTrue():
		return node("{}")
	case schema.isFalse():
		return node(`{"not":{}}`)
	}
	return schema
}

// describe tells the model in words what its schema can no longer say.
func describe(s *object, sentence string) {
	if description := s.get("description").text(); description != "" {
		sentence = description + "\n" + sentence
	}
	s.set("description", quoted(sentence))
}

func isDefinitions(keyword string) bool { return keyword == "$defs" || keyword == "definitions" }

// isAnnotation reports whether a keyword has no effect on which inputs are valid.
func isAnnotation(keyword string) bool {
	switch keyword {
	case "title", "description", "default", "examples", "example", "deprecated", "readOnly", "writeOnly", "$comment",
		"$schema", "$id", "discriminator", "contentMediaType", "contentEncoding":
		return true
	}
	return isDefinitions(keyword) || strings.HasPrefix(keyword, "x-")
}
