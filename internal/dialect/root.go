package dialect

import (
	"bytes"
	"slices"
)

// plainRoot returns the root as an object schema without combinators, and the keywords that had to go.
// The properties that they declared are lifted into the root, so the model still sees them.
func (r *references) plainRoot() (root object, removed []string) {
	root = r.read(r.document)
	r.rootChanged = root.get("type").text() != "object" || root.has("$ref")
	r.inlineRoot(&root)
	if root.has("$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const") {
		r.rootChanged = true
		lifted := (&lifter{refs: r, known: map[string]*shape{}}).shapeOf(root)
		gone := root.remove("$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const", "unevaluatedProperties")
		for _, m := range gone {
			removed = append(removed, m.name)
		}
		lifted.writeTo(&root)
		const maxDescribed = 1000
		if rule := gone.node(); len(rule) <= maxDescribed && !bytes.Contains(rule, []byte(`"$ref"`)) {
			describe(&root, "The input must also satisfy: "+string(rule))
		}
	}
	if root.has("type") {
		root.set("type", node(`"object"`))
	} else {
		root = slices.Insert(root, 0, member{"type", node(`"object"`)})
	}
	return root, removed
}

// inlineRoot replaces a root that only names a definition with that definition, which loses nothing.
func (r *references) inlineRoot(root *object) {
	constrains := func(m member) bool { return m.name != "$ref" && m.name != "type" && !isAnnotation(m.name) }
	target := r.resolve(root.get("$ref").text())
	if target == nil || slices.ContainsFunc(*root, constrains) {
		return
	}
	root.remove("$ref")
	for _, m := range r.read(target) {
		if !root.has(m.name) && !isDefinitions(m.name) {
			root.set(m.name, m.value)
		}
	}
}

// shape is what holds for every object that a schema accepts.
type shape struct {
	names []string
	// options are, for each name, schemas of which its value satisfies at least one.
	options  map[string][]string
	required []string
	// closed means that there are no other properties.
	closed bool
}

const anything = "{}"

type lifter struct {
	refs  *references
	known map[string]*shape
}

func (l *lifter) shapeOf(s object) *shape {
	sh := &shape{
		options:  map[string][]string{},
		required: s.get("required").strings(),
		closed:   s.get("additionalProperties").isFalse() && !s.has("patternProperties"),
	}
	for _, m := range s.get("properties").object() {
		sh.offer(m.name, string(asObject(m.value)))
	}
	if ref := s.get("$ref").text(); ref != "" {
		if l.known[ref] == nil {
			l.known[ref] = &shape{} // A cycle adds nothing.
			l.known[ref] = l.shapeOf(l.refs.read(l.refs.resolve(ref)))
		}
		sh.and(l.known[ref])
	}
	for part := range s.get("allOf").elements() {
		sh.and(l.shapeOf(l.refs.read(part)))
	}
	for _, keyword := range [...]string{"anyOf", "oneOf"} {
		var branches []*shape
		for branch := range s.get(keyword).elements() {
			branches = append(branches, l.shapeOf(l.refs.read(branch)))
		}
		if branches != nil {
			sh.and(either(branches))
		}
	}
	return sh
}

func (sh *shape) offer(name string, schemas ...string) {
	if sh.options[name] == nil {
		sh.names = append(sh.names, name)
	}
	for _, schema := range schemas {
		if !slices.Contains(sh.options[name], schema) {
			sh.options[name] = append(sh.options[name], schema)
		}
	}
}

// and adds what other says. Where both describe a property either will do, so the first that says anything stays.
func (sh *shape) and(other *shape) {
	for _, name := range other.names {
		if mine := sh.options[name]; mine == nil {
			sh.offer(name, other.options[name]...)
		} else if len(mine) == 1 && mine[0] == anything {
			sh.options[name] = slices.Clone(other.options[name])
		}
	}
	have := setOf(sh.required)
	for _, name := range other.required {
		if !have[name] {
			sh.required = append(sh.required, name)
		}
	}
	sh.closed = sh.closed || other.closed
}

// either is what holds whichever branch an object satisfies.
func either(branches []*shape) *shape {
	sh := &shape{options: map[string][]string{}}
	open, declaredWhenOpen, requiredBy := 0, map[string]int{}, map[string]int{}
	for _, branch := range branches {
		if !branch.closed {
			open++
		}
		for _, name := range branch.names {
			sh.offer(name, branch.options[name]...)
			if !branch.closed {
				declaredWhenOpen[name]++
			}
		}
		for name := range setOf(branch.required) {
			requiredBy[name]++
		}
	}
	for _, name := range sh.names {
		if declaredWhenOpen[name] < open {
			sh.offer(name, anything)
		}
	}
	sh.required = slices.DeleteFunc(slices.Clone(branches[0].required), func(name string) bool { return requiredBy[name] < len(branches) })
	sh.closed = open == 0
	return sh
}

func (sh *shape) writeTo(root *object) {
	var properties object
	for _, name := range sh.names {
		var options []node
		for _, option := range sh.options[name] {
			options = append(options, node(option))
		}
		schema := options[0]
		if len(options) > 1 {
			schema = object{{"anyOf", arrayOf(options...)}}.node()
		}
		properties = append(properties, member{name, schema})
	}
	if properties != nil {
		root.set("properties", properties.node())
	}
	if len(sh.required) > 0 {
		root.set("required", arrayOfStrings(sh.required))
	}
}
