package schema

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/kaptinlin/jsonschema"
)

// applyRemedies changes the library's tree wherever the library would answer
// wrongly, slowly or unsafely. What it must not check itself moves to a private
// format, which is its only hook.
func (b *builder) applyRemedies() error {
	// A dynamic reference depends on the path that led to it, and "unevaluated"
	// keywords on what was seen along the way. The library must walk those itself.
	dynamic := !b.options.metaschema && slices.ContainsFunc(b.order, func(n *node) bool { return n.lib.DynamicRef != "" })
	watched := make(map[*node]bool)
	for _, n := range b.order {
		if !watched[n] && (n.lib.UnevaluatedProperties != nil || n.lib.UnevaluatedItems != nil) {
			for _, member := range n.group(func(_ *node, e *edge) bool { return e.inPlace() }) {
				watched[member] = true
			}
		}
	}
	if dynamic {
		b.enterResources()
	}
	for i, n := range b.order {
		n.secret = n.lib.WriteOnly != nil && *n.lib.WriteOnly || n.lib.Format != nil && *n.lib.Format == "password"
		n.hides = n.secret
		if ignoresSiblings(n.lib) {
			*n.lib = *blank(n.lib, n.lib.ResolvedRef)
			n.edges = slices.DeleteFunc(n.edges, func(e edge) bool { return e.keyword != "$ref" })
		}
		native := dynamic || watched[n] || b.customDialect
		if err := b.takePatterns(n, native); err != nil {
			return err
		}
		b.takeReferences(n, native)
		if !native {
			takeKids(n)
		}
		b.takeAssertions(n)
		b.isolateUnevaluatedItems(n)
		indexEdges(n)
		if n.format != "" || n.pattern != nil || n.emptyEnum || n.delegate != nil || n.ownsMembers || n.ownItems != nil || n.metered {
			p, name := b.program, "private-"+strconv.Itoa(i)
			n.lib.Format = &name
			n.lib.Compiler().RegisterFormat(name, func(native any) bool { return p.passes(n, native) })
		}
		n.plain = !native && isPlain(n.lib)
	}
	return nil
}

// isPlain reports whether all that is left to the library is a type, a choice and the private format.
func isPlain(s *jsonschema.Schema) bool {
	allowed := []string{"Type", "AnyOf", "Format", "Ref", "DynamicRef", "Defs", "Comment", "Extra"}
	fields, layout := reflect.ValueOf(s).Elem(), reflect.TypeFor[jsonschema.Schema]()
	for i := range fields.NumField() {
		if field := fields.Field(i); field.CanSet() && !field.IsZero() && !slices.Contains(allowed, layout.Field(i).Name) {
			return false
		}
	}
	return true
}

// blank is a bare reference to target that keeps the hidden state of s: its compiler, dialect and anchors.
func blank(s, target *jsonschema.Schema) *jsonschema.Schema {
	bare := *s
	for field, content := range reflect.ValueOf(&bare).Elem().Fields() {
		if field.IsExported() {
			content.SetZero()
		}
	}
	bare.ResolvedRef = target
	return &bare
}

// enterResources sends a reference into the middle of a resource through a
// stand-in for its root, or the library would miss that resource's dynamic anchors.
func (b *builder) enterResources() {
	for _, n := range b.order {
		target := n.child("$ref")
		if resource := b.origins[target].resource; resource != nil && resource != target && resource != b.origins[n].resource {
			n.lib.ResolvedRef = blank(resource.lib, target.lib)
			b.nodes[n.lib.ResolvedRef] = &node{lib: n.lib.ResolvedRef, edges: []edge{{keyword: "$ref", to: target}}}
		}
	}
}

// takePatterns compiles each pattern once. The library knows only RE2, compiles
// "pattern" on first use without a lock, and "patternProperties" on every use.
func (b *builder) takePatterns(n *node, native bool) (err error) {
	if n.lib.Pattern != nil {
		if n.pattern, err = compilePattern(*n.lib.Pattern); err != nil {
			return b.refuse(n, "pattern", "is not a regular expression: %v", err)
		}
		b.stateful = b.stateful || n.pattern.linear == nil
		n.lib.Pattern = nil
	}
	for i := range n.edges {
		e := &n.edges[i]
		if e.keyword != "patternProperties" {
			continue
		}
		if e.pattern, err = compilePattern(e.key); err != nil {
			return b.refuse(n, e.keyword+pointerTo(e.key), "is not a regular expression: %v", err)
		}
		if native && e.pattern.linear == nil {
			return b.refuse(n, e.keyword+pointerTo(e.key), "must be RE2 syntax when used with $dynamicRef or an unevaluated keyword")
		}
		b.stateful = b.stateful || native || e.pattern.linear == nil
	}
	return nil
}

// takeReferences makes each reference remember its verdicts or, where it cannot, spend a step.
func (b *builder) takeReferences(n *node, native bool) {
	switch {
	case n.lib.ResolvedRef == nil && n.lib.ResolvedDynamicRef == nil:
	case native:
		n.metered = true
		b.sites++
	case n.lib.ResolvedDynamicRef != nil: // in a metaschema that nothing extends, it always means the root
		n.delegate, n.lib.ResolvedDynamicRef = b.root, nil
	default:
		n.delegate, n.lib.ResolvedRef = n.child("$ref"), nil
	}
}

// takeKids hands members and items to the library one at a time. Left to loop
// over them it keeps a report on each: 1.5 GB for a million wrong items.
func takeKids(n *node) {
	lib := n.lib
	n.ownsMembers = lib.Properties != nil || lib.PatternProperties != nil || lib.AdditionalProperties != nil
	n.ownItems = n.child("items")
	lib.Properties, lib.PatternProperties, lib.AdditionalProperties, lib.Items = nil, nil, nil, nil
}

func (b *builder) takeAssertions(n *node) {
	lib := n.lib
	if lib.Format != nil && !b.options.annotateFormats && formatExample(*lib.Format) != "" {
		n.format = *lib.Format
	}
	lib.Format = nil
	n.emptyEnum = lib.Enum != nil && len(lib.Enum) == 0
	// The library takes "true" to have evaluated every property and item.
	if lib.Boolean != nil && *lib.Boolean {
		lib.Boolean = nil
	}
	// These are annotations, which the library would assert or copy into every result.
	lib.ContentEncoding, lib.ContentMediaType, lib.ContentSchema = nil, nil, nil
	lib.Title, lib.Description, lib.Default, lib.Examples = nil, nil, nil, nil
	lib.Deprecated, lib.ReadOnly, lib.WriteOnly = nil, nil, nil
}

// isolateUnevaluatedItems stops the library from counting the items of a nested
// array as evaluated items of the outer one. A double negation passes none up.
func (b *builder) isolateUnevaluatedItems(n *node) {
	rest := n.child("unevaluatedItems")
	if rest == nil || rest.lib.Boolean != nil || len(rest.edges) == 0 {
		return
	}
	n.lib.UnevaluatedItems = &jsonschema.Schema{Not: &jsonschema.Schema{Not: rest.lib}}
	b.nodes[n.lib.UnevaluatedItems] = &node{lib: n.lib.UnevaluatedItems, negatesTwice: rest}
}

func indexEdges(n *node) {
	for _, e := range n.edges {
		switch e.keyword {
		case "properties":
			if n.properties == nil {
				n.properties = make(map[string]*node, len(n.edges))
			}
			n.properties[e.key] = e.to
		case "patternProperties", "additionalProperties", "prefixItems":
			n.others = append(n.others, e)
		}
	}
}

// passes runs the checks that n took over from the library.
func (p *program) passes(n *node, native any) bool {
	if n.metered {
		p.step()
	}
	switch v := native.(type) {
	case string:
		if !hasFormat(n.format, v) || n.pattern != nil && !p.matches(n.pattern, v) {
			return false
		}
	case map[string]any:
		if n.ownsMembers && !p.membersPass(n, v) {
			return false
		}
	case []any:
		for i := len(n.lib.PrefixItems); n.ownItems != nil && i < len(v); i++ {
			if !p.accepts(n.ownItems, v[i]) {
				return false
			}
		}
	}
	return !n.emptyEnum && (n.delegate == nil || p.holds(n.delegate, native))
}

func (p *program) membersPass(n *node, members map[string]any) bool {
	var room [2]*node
	for name, member := range members {
		for _, sub := range p.forMember(room[:0], n, name) {
			if !p.accepts(sub, member) {
				return false
			}
		}
	}
	return true
}
