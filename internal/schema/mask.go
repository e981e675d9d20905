package schema

import (
	"slices"
	"strings"
)

const maskText = "[masked]"

// Mask replaces the values that the schema marks writeOnly or format: password
// with "[masked]", and lists the strings and numbers that it removed. The input need not be
// valid; one that cannot be parsed is masked whole. When there is nothing to
// hide, Mask returns input itself.
func (s *Schema) Mask(input []byte) (masked []byte, hidden []string) {
	if !s.first.root.hides || isBlank(input) {
		return input, nil
	}
	v, problem := parse(input, s.maxDepth)
	if problem != nil {
		return stringValue(maskText).raw, nil
	}
	m, changed := masker{maxDepth: s.maxDepth}, false
	err := s.run(&v, func(p *program) error {
		m.program = p
		v, changed = m.value([]*node{p.root}, v)
		return nil
	})
	switch {
	case err != nil:
		return stringValue(maskText).raw, m.hidden
	case !changed:
		return input, nil
	}
	return v.appendTo(nil), m.hidden
}

// masker takes every branch of the schema to apply, since the input may match none.
type masker struct {
	*program
	maxDepth int
	hidden   []string
}

func (m *masker) value(nodes []*node, v value) (value, bool) {
	if v.native == nil || !slices.ContainsFunc(nodes, func(n *node) bool { return n.hides }) {
		return v, false
	}
	nodes = expand(nodes, func(_ *node, e *edge) bool {
		return e.describes() || e.keyword == "if" || e.keyword == "$dynamicAnchor"
	})
	if slices.ContainsFunc(nodes, func(n *node) bool { return n.secret }) {
		return m.hide(&v), true
	}
	if text, quoted := v.native.(string); quoted {
		return m.quoted(nodes, v, text)
	}
	// An object may have been sent for a list of them, or the other way round.
	misshapen := v.isContainer() && !admits(nodes, v.kind())
	if misshapen && v.isObject() {
		for _, n := range nodes {
			nodes = forItem(nodes, n, 0)
		}
		nodes = expand(nodes, describes)
	}
	v.open()
	var below []*node
	return v.mapKids(func(i int) (value, bool) {
		below = m.forKid(below, nodes, &v, i)
		if !v.isObject() {
			for _, n := range nodes {
				if contains := n.child("contains"); contains != nil {
					below = append(below, contains)
				}
			}
			if misshapen && len(below) == 0 {
				return m.value(nodes, v.kids[i])
			}
		}
		return m.value(below, v.kids[i])
	})
}

// quoted masks a string that stands where a structure with secrets may be.
func (m *masker) quoted(nodes []*node, v value, text string) (value, bool) {
	inner, problem := parse([]byte(text), m.maxDepth)
	if problem == nil {
		if inner, changed := m.value(nodes, inner); changed {
			return stringValue(string(inner.appendTo(nil))), true
		}
		return v, false
	}
	text = strings.TrimSpace(text)
	if text == "" || admits(nodes, "string") && !strings.ContainsAny(text[:1], "{[") {
		return v, false
	}
	return m.hide(&v), true
}

func (m *masker) hide(v *value) value {
	m.collect(v)
	return stringValue(maskText)
}

func (m *masker) collect(v *value) {
	if text, ok := v.native.(string); ok && text != "" {
		m.hidden = append(m.hidden, text)
	} else if kind := v.kind(); kind == "number" || kind == "integer" {
		m.hidden = append(m.hidden, string(v.raw))
	}
	v.open()
	for i := range v.kids {
		m.collect(&v.kids[i])
	}
}
