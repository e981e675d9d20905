package schema

import (
	"iter"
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
	b.stateful = b.sites > 0
	for i, n := range b.order {
		n.secret = n.lib.WriteOnly != nil && *n.lib.WriteOnly || n.lib.Format != nil && *n.lib.Format == "password"
		n.hides = n.secret
		if ignoresSiblings(n.lib) {
			*n.lib = *blank(n.lib, n.lib.ResolvedRef)
			n.edges = slices.DeleteFunc(n.edges, func(e edge) bool { return e.keyword != "$ref" })
		}
		native := dynamic || watched[n]
		if err := b.takePatterns(n, native); err != nil {
			return err
		}
		b.takeReferences(n, native)
		b.takeAssertions(n)
		b.isolateUnevaluatedItems(n)
		indexEdges(n)
		if n.format != "" || n.pattern != nil || n.emptyEnum || n.delegate != nil || n.ownsMembers || n.metered {
			p, name := b.program, "private-"+strconv.Itoa(i)
			n.lib.Format = &name
			n.lib.Compiler().RegisterFormat(name, func(native any) bool { return p.passes(n, native) })
		}
	}
	return nil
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
	if n.lib.PatternProperties == nil {
		return nil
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
	}
	b.stateful = true
	if !native {
		n.ownsMembers, n.lib.PatternProperties, n.lib.AdditionalProperties = true, nil, nil
	}
	return nil
}

// takeReferences makes each reference spend a step and, where it can, remember its verdicts.
func (b *builder) takeReferences(n *node, native bool) {
	n.metered = n.lib.ResolvedRef != nil || n.lib.ResolvedDynamicRef != nil
	switch {
	case native:
	case n.lib.ResolvedDynamicRef != nil: // in a metaschema that nothing extends, it always means the root
		n.delegate, n.lib.ResolvedDynamicRef = b.root, nil
	default:
		n.delegate, n.lib.ResolvedRef = n.child("$ref"), nil
	}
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
	if text, ok := native.(string); ok && (!hasFormat(n.format, text) || n.pattern != nil && !p.matches(n.pattern, text)) {
		return false
	}
	if n.ownsMembers {
		for range p.memberFailures(n, native) {
			return false
		}
	}
	return !n.emptyEnum && (n.delegate == nil || p.failure(n.delegate, native) == nil)
}

// memberFailures applies patternProperties and additionalProperties.
func (p *program) memberFailures(n *node, native any) iter.Seq2[string, *result] {
	return func(yield func(string, *result) bool) {
		members, _ := native.(map[string]any)
		var applicable []*node
		for name, member := range members {
			applicable = p.forMember(applicable[:0], n, name)
			for _, sub := range applicable {
				if sub == n.properties[name] {
					continue
				}
				if failure := p.failure(sub, member); failure != nil && !yield(name, failure) {
					return
				}
			}
		}
	}
}
