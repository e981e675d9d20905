package schema

import (
	"fmt"
	"slices"
)

// maxDefaultTrials bounds the evaluations spent on finding which defaults clash with an input.
const maxDefaultTrials = 32

// findDefaults gives each property the first of its defaults that is valid for it.
func (b *builder) findDefaults() {
	for _, n := range b.order {
		for i := range n.edges {
			e := &n.edges[i]
			if e.keyword != "properties" || b.options.metaschema {
				continue
			}
			for _, source := range e.to.group(always) {
				if source.fallback != nil && b.suits(e.to, source.fallback) {
					member := *source.fallback
					member.name = e.key
					e.fallback, n.fills = &member, true
					break
				}
			}
		}
	}
	for _, n := range b.order {
		n.fallback = nil // lets the parsed document go
	}
	b.spread(func(n *node) *bool { return &n.fills })
}

func (p *program) suits(n *node, v *value) (valid bool) {
	err := p.run(v, func(*program) error {
		valid = p.accepts(n, v.native)
		return nil
	})
	return valid && err == nil
}

// filler adds defaults to a value.
type filler struct {
	*program
	allowed func(*edge) bool // nil allows all
	used    []*edge          // the properties whose defaults it added
	needed  []*edge          // those of them that are required
	opened  int
}

// fill returns v with its defaults, and the properties they came from.
func (p *program) fill(v value, allowed func(*edge) bool) (value, filler) {
	f := filler{program: p, allowed: allowed}
	if p.root.fills {
		v, _ = f.value([]*node{p.root}, v)
	}
	return v, f
}

func (f *filler) value(nodes []*node, v value) (value, bool) {
	// Which branches apply may depend on the unconditional defaults.
	nodes = expand(nodes, always)
	members, _ := v.native.(map[string]any)
	items, _ := v.native.([]any)
	if f.opened += len(members) + len(items); f.opened > maxOpenedValues {
		panic(abandoned(fmt.Sprintf("has more than %d values among which to fill in defaults: send a smaller part", maxOpenedValues)))
	}
	v.open()
	given := len(v.kids)
	v = f.addMissing(nodes, v)
	if all := expand(nodes, func(from *node, e *edge) bool { return f.applies(from, e, v.native) }); len(all) > len(nodes) {
		nodes, v = all, f.addMissing(all, v)
	}
	var below []*node
	filled, changed := v.mapKids(func(i int) (value, bool) {
		if i >= given || !v.kids[i].isContainer() {
			return value{}, false
		}
		below = f.forKid(below, nodes, &v, i)
		if !slices.ContainsFunc(below, func(n *node) bool { return n.fills }) {
			return value{}, false
		}
		return f.value(below, v.kids[i])
	})
	return filled, changed || len(v.kids) > given
}

// applies reports whether e leads to defaults for this value. Of several matching branches the first counts.
func (f *filler) applies(from *node, e *edge, native any) bool {
	if !e.to.fills {
		return false
	}
	switch e.keyword {
	case "anyOf", "oneOf":
		first := slices.IndexFunc(from.edges, func(branch edge) bool {
			return branch.keyword == e.keyword && f.accepts(branch.to, native)
		})
		return first >= 0 && &from.edges[first] == e
	case "then", "else":
		condition := from.child("if")
		return condition != nil && f.accepts(condition, native) == (e.keyword == "then")
	case "dependentSchemas":
		return (&value{native: native}).has(e.key)
	}
	return e.always()
}

func (f *filler) addMissing(nodes []*node, v value) value {
	if !v.isObject() {
		return v
	}
	kids := slices.Clip(v.kids)
	for _, n := range nodes {
		for i := range n.edges {
			e := &n.edges[i]
			if e.fallback == nil || v.has(e.key) || f.allowed != nil && !f.allowed(e) ||
				slices.ContainsFunc(kids[len(v.kids):], func(added value) bool { return added.name == e.key }) {
				continue
			}
			kids = append(kids, *e.fallback)
			if !slices.Contains(f.used, e) {
				f.used = append(f.used, e)
				if requires(nodes, e.key) {
					f.needed = append(f.needed, e)
				}
			}
		}
	}
	if len(kids) == len(v.kids) {
		return v
	}
	return v.withKids(kids)
}

func requires(nodes []*node, name string) bool {
	return slices.ContainsFunc(nodes, func(n *node) bool { return slices.Contains(n.lib.Required, name) })
}

// fillWhatFits adds defaults to v, whose result is r, but none that makes it
// invalid, as one may through oneOf, dependentRequired or maxProperties.
func (p *program) fillWhatFits(r *result, v value) (value, *result) {
	filled, all := p.fill(v, nil)
	if len(all.used) == 0 {
		return v, r
	}
	if complete := p.evaluateAfresh(&filled); complete.Valid {
		return filled, complete
	}
	try := func(defaults []*edge) (value, *result) {
		filled, _ := p.fill(v, func(e *edge) bool { return slices.Contains(defaults, e) })
		return filled, p.evaluateAfresh(&filled)
	}
	best, kept := v, []*edge(nil)
	if !r.Valid && len(all.needed) > 0 {
		kept = all.needed
		best, r = try(kept)
	}
	if !r.Valid {
		return best, r
	}
	for _, e := range all.used[:min(len(all.used), maxDefaultTrials)] {
		if filled, trial := try(append(kept, e)); trial.Valid {
			best, kept = filled, append(kept, e)
		}
	}
	return best, r
}
