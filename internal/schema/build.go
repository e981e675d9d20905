package schema

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/kaptinlin/jsonschema"
)

// builder turns a schema's text into a program.
type builder struct {
	*program
	options  options
	compiler *jsonschema.Compiler
	vet      vetter // nil for text that is known to be sound

	customDialect bool // its vocabularies may turn formats off, and so the checks in remedies.go

	order   []*node // every node, parents first
	origins map[*node]origin
	written map[*value]*node
	indexes map[*value]map[string]int
}

// origin is where a node was written. It is empty for a node of another document.
type origin struct {
	source   *value
	path     string
	resource *node // the root against which its fragments resolve
}

func build(raw []byte, opts options, vet vetter) (p *program, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			p, err = nil, fmt.Errorf("the validator cannot load it: %v", cause)
		}
	}()
	document, problem := parse(raw, maxSchemaDepth)
	if problem != nil {
		return nil, errors.New(problem.String())
	}
	document.openAll()
	b := &builder{
		program: &program{nodes: make(map[*jsonschema.Schema]*node)},
		options: opts, compiler: newCompiler(opts), vet: vet,
		origins: make(map[*node]origin), written: make(map[*value]*node), indexes: make(map[*value]map[string]int),
	}
	dialect, err := b.dialectOf(&document, cmp.Or(opts.dialect, jsonschema.Draft202012), "")
	if err != nil {
		return nil, err
	}
	if b.root, err = b.load(origin{source: &document}, dialect); err != nil {
		return nil, err
	}
	for i := 0; i < len(b.order); i++ { // linking may add nodes
		if err := b.link(b.order[i]); err != nil {
			return nil, err
		}
	}
	if err := b.refuseLoops(); err != nil {
		return nil, err
	}
	if err := b.applyRemedies(); err != nil {
		return nil, err
	}
	b.findDefaults()
	b.linkDynamicAnchors()
	b.spread(func(n *node) *bool { return &n.hides })
	return b.program, nil
}

// refuse is an error at a keyword of n.
func (b *builder) refuse(n *node, keyword, format string, args ...any) error {
	return errors.New(Problem{b.origins[n].path + "/" + keyword, fmt.Sprintf(format, args...)}.String())
}

// load compiles the document, or a part of it that only a reference marks as a schema.
func (b *builder) load(at origin, dialect jsonschema.Dialect) (*node, error) {
	if err := b.checkAgainstMetaschema(at, dialect); err != nil {
		return nil, err
	}
	// Unlike Compile, CompileBatch lets patterns through that RE2 cannot run.
	compiled, err := b.compiler.SetDefaultDialect(dialect).CompileBatch(map[string][]byte{"": at.source.raw})
	if err != nil {
		return nil, errors.New(Problem{at.path, cmp.Or(errors.Unwrap(err), err).Error()}.String())
	}
	return b.add(compiled[""], at)
}

// add makes nodes for lib and all below it.
func (b *builder) add(lib *jsonschema.Schema, at origin) (*node, error) {
	if lib == nil {
		return nil, errors.New(Problem{at.path, "expected object or boolean, got null"}.String())
	}
	if n := b.nodes[lib]; n != nil {
		return n, nil
	}
	n := &node{lib: lib}
	b.nodes[lib], b.order = n, append(b.order, n)
	if at.source != nil {
		if at.resource == nil || startsResource(lib) {
			at.resource = n
		}
		b.origins[n], b.written[at.source] = at, n
		n.fallback = b.member(at.source, "default")
	}
	for _, sub := range subschemas(lib) {
		childAt := b.locate(at, lib, sub)
		if childAt.source != nil {
			if err := b.checkIfUnseen(childAt, lib.Dialect(), sub); err != nil {
				return nil, err
			}
		}
		child, err := b.add(sub.lib, childAt)
		if err != nil {
			return nil, err
		}
		if sub.keyword != "$defs" {
			n.edges = append(n.edges, edge{keyword: sub.keyword, key: sub.key, to: child})
		}
	}
	if properties := b.member(at.source, "properties"); properties != nil && len(properties.kids) > 1 {
		position := b.index(properties)
		slices.SortFunc(n.edges[:len(position)], func(x, y edge) int { return position[x.key] - position[y.key] })
	}
	return n, nil
}

func startsResource(lib *jsonschema.Schema) bool {
	return lib.ID != "" && !strings.HasPrefix(lib.ID, "#") && !ignoresSiblings(lib)
}

func ignoresSiblings(lib *jsonschema.Schema) bool { return lib.Ref != "" && isLegacy(lib.Dialect()) }

// locate finds the text of a subschema, which the library may have read from an older keyword.
func (b *builder) locate(parent origin, lib *jsonschema.Schema, sub subschema) origin {
	if parent.source == nil {
		return origin{}
	}
	keyword := sub.keyword
	items := b.member(parent.source, "items")
	tuple := items != nil && items.kind() == "array"
	switch {
	case keyword == "prefixItems" && tuple:
		keyword = "items"
	case keyword == "items" && tuple:
		keyword = "additionalItems"
	case keyword == "$defs" && !parent.source.has(keyword):
		keyword = "definitions"
	case keyword == "dependentSchemas" && lib.Dialect() != jsonschema.Draft202012 &&
		b.member(b.member(parent.source, "dependencies"), sub.key) != nil:
		keyword = "dependencies"
	}
	at := origin{b.member(parent.source, keyword), parent.path + "/" + keyword, parent.resource}
	switch sub.keyword {
	case "properties", "patternProperties", "dependentSchemas", "$defs", "prefixItems", "allOf", "anyOf", "oneOf":
		at.source, at.path = b.member(at.source, sub.key), at.path+pointerTo(sub.key)
	}
	return at
}

// member is the child of v with this name or index, or nil.
func (b *builder) member(v *value, key string) *value {
	if v == nil || v.isObject() && !v.has(key) {
		return nil
	}
	if len(v.kids) > 16 {
		if i, ok := b.index(v)[key]; ok {
			return &v.kids[i]
		}
		return nil
	}
	for i := range v.kids {
		if v.key(i) == key {
			return &v.kids[i]
		}
	}
	return nil
}

func (b *builder) index(v *value) map[string]int {
	if b.indexes[v] == nil {
		positions := make(map[string]int, len(v.kids))
		for i := range v.kids {
			positions[v.key(i)] = i
		}
		b.indexes[v] = positions
	}
	return b.indexes[v]
}

// link gives n an edge for each of its references.
func (b *builder) link(n *node) error {
	for _, ref := range []struct {
		keyword, uri string
		target       **jsonschema.Schema
	}{{"$ref", n.lib.Ref, &n.lib.ResolvedRef}, {"$dynamicRef", n.lib.DynamicRef, &n.lib.ResolvedDynamicRef}} {
		if ref.uri == "" {
			continue
		}
		target, err := b.resolve(n, ref.uri, *ref.target)
		if err != nil {
			return err
		}
		if target == nil {
			return b.refuse(n, ref.keyword, "%q does not lead to a schema in this document, and nothing is fetched", ref.uri)
		}
		*ref.target = target.lib
		n.edges = append(n.edges, edge{keyword: ref.keyword, to: target})
		b.stateful = true
	}
	return nil
}

// resolve follows JSON Pointers itself: the library tries them from each
// enclosing subschema in turn, and so finds a namesake of the real target.
func (b *builder) resolve(from *node, uri string, found *jsonschema.Schema) (*node, error) {
	resource := b.origins[from].resource
	if resource == nil || uri != "#" && !strings.HasPrefix(uri, "#/") {
		if found == nil {
			return nil, nil
		}
		return b.add(found, origin{})
	}
	pointer, err := url.PathUnescape(uri[1:])
	if err != nil {
		pointer = uri[1:]
	}
	at := b.origins[resource]
	for token := range jsontext.Pointer(pointer).Tokens() {
		at.source = b.member(at.source, token)
	}
	if target := b.written[at.source]; target != nil || at.source == nil {
		return target, nil
	}
	at.path += pointer
	return b.load(at, resource.lib.Dialect())
}

// linkDynamicAnchors lets Mask see every subschema that a dynamic reference may stand for.
func (b *builder) linkDynamicAnchors() {
	for _, n := range b.order {
		target := n.child("$dynamicRef")
		if target == nil || target.lib.DynamicAnchor == "" {
			continue
		}
		for _, other := range b.order {
			if other.lib.DynamicAnchor == target.lib.DynamicAnchor {
				n.edges = append(n.edges, edge{keyword: "$dynamicAnchor", to: other})
			}
		}
	}
}

// refuseLoops finds references that come back to where they began without going into the value.
func (b *builder) refuseLoops() error {
	finished := make(map[*node]bool) // false while a node is being visited
	var visit func(n *node) error
	visit = func(n *node) error {
		finished[n] = false
		for i := range n.edges {
			e := &n.edges[i]
			if !e.inPlace() || e.keyword == "$dynamicRef" && e.to.lib.DynamicAnchor != "" {
				continue
			}
			if done, seen := finished[e.to]; !seen {
				if err := visit(e.to); err != nil {
					return err
				}
			} else if !done {
				return b.refuse(n, e.keyword, "leads back to itself without going into a property or item, so checking would never end")
			}
		}
		finished[n] = true
		return nil
	}
	for _, n := range b.order {
		if b.stateful && !finished[n] {
			if err := visit(n); err != nil {
				return err
			}
		}
	}
	return nil
}

// spread sets a flag on every node from which one that has it can be reached.
func (b *builder) spread(flag func(*node) *bool) {
	var marked []*node
	for _, n := range b.order {
		if *flag(n) {
			marked = append(marked, n)
		}
	}
	if len(marked) == 0 {
		return
	}
	parents := make(map[*node][]*node)
	for _, n := range b.order {
		for i := range n.edges {
			parents[n.edges[i].to] = append(parents[n.edges[i].to], n)
		}
	}
	for i := 0; i < len(marked); i++ {
		for _, parent := range parents[marked[i]] {
			if !*flag(parent) {
				*flag(parent), marked = true, append(marked, parent)
			}
		}
	}
}
