package schema

import (
	"fmt"
	"slices"
)

const (
	// One repair can call for another, as when it makes an "if" hold.
	maxRepairPasses = 4
	maxRepairNotes  = 20
)

// edit records how a value was repaired.
type edit struct {
	unquoted bool     // it was sent as a string
	dropped  []string // optional members that were null
	count    int      // repairs at and below it
}

func (v *value) repairs() int {
	if v.edit == nil {
		return 0
	}
	return v.edit.count
}

// repairer follows a failed result, so it never reaches a value that is valid.
type repairer struct {
	*program
	done map[visit]value // branches may lead to the same subschema
}

// repair returns v, whose result is r, with what can be repaired, and its new result.
func (p *program) repair(r *result, v value, maxDepth int) (value, *result) {
	for pass := 0; pass < maxRepairPasses && !r.Valid; pass++ {
		p.allow(&v)
		m := repairer{p, make(map[visit]value)}
		repaired := m.value(r, v, maxDepth)
		if repaired.repairs() == v.repairs() {
			break
		}
		v, r = repaired, p.evaluateAfresh(&repaired)
	}
	return v, r
}

// value repairs v against the subschema that gave r. Room is how deeply v may nest.
func (m *repairer) value(r *result, v value, room int) value {
	n := m.nodeOf(r)
	if text, quoted := v.native.(string); quoted {
		decoded, problem := parse([]byte(text), room)
		// Without a call for the decoded type, "123" would slip past a pattern as a number.
		if problem != nil || decoded.kind() == "string" || !admits(n.group(describes), decoded.kind()) {
			return v
		}
		m.allow(&decoded)
		decoded.edit = &edit{unquoted: true, count: 1}
		if r = n.failure(decoded.native); r == nil {
			return decoded
		}
		// A value that is still wrong stays decoded, so that its real fault is
		// reported, unless a string would have done.
		if !decoded.isContainer() && admits(n.group(describes), "string") {
			return v
		}
		v = decoded
	}
	if !v.isContainer() {
		return v
	}
	return m.container(r, v, n, room)
}

// container repairs an object or array. Entry is the first subschema that was applied to it.
func (m *repairer) container(r *result, v value, entry *node, room int) value {
	key := visitOf(m.nodeOf(r), v.native)
	if repaired, ok := m.done[key]; ok {
		return repaired
	}
	c, before := m.causesOf(r, &v), v.repairs()
	current := func(failure *result) *result {
		if v.repairs() == before {
			return failure
		}
		return m.nodeOf(failure).failure(v.native)
	}
	v = m.kids(&c, v, entry, room)
	for _, failure := range c.required {
		if failure = current(failure); failure != nil {
			v = m.container(failure, v, entry, room)
		}
	}
	for _, branches := range c.choices {
		v = m.choice(branches, current, v, entry, room)
	}
	if m.stateful { // without references no subschema is reached twice
		m.done[key] = v
	}
	return v
}

// choice takes the branch that the fewest repairs satisfy.
func (m *repairer) choice(branches []*result, current func(*result) *result, v value, entry *node, room int) value {
	var best, plausible []value
	for _, failure := range branches {
		if failure = current(failure); failure == nil {
			return v
		}
		n, repaired := m.nodeOf(failure), m.container(failure, v, entry, room)
		if repaired.repairs() > v.repairs() && m.accepts(n, repaired.native) {
			best = append(best, repaired)
		} else if admits(n.group(describes), v.kind()) {
			plausible = append(plausible, repaired)
		}
	}
	switch {
	case len(best) > 0:
		return slices.MinFunc(best, func(x, y value) int { return x.repairs() - y.repairs() })
	case len(plausible) == 1: // the call still fails, but only for what cannot be repaired
		return plausible[0]
	}
	return v
}

func (m *repairer) kids(c *causes, v value, entry *node, room int) value {
	if !c.blamesKids() {
		return v
	}
	var changes edit
	if v.edit != nil {
		changes = *v.edit
		changes.dropped = slices.Clip(changes.dropped)
	}
	v.open()
	var kids []value // nil until one changes
	for i, original := range v.kids {
		kid, drop := m.kid(c, &v, i, entry, room)
		if kids == nil && (drop || kid.repairs() > original.repairs()) {
			kids = append(make([]value, 0, len(v.kids)), v.kids[:i]...)
		}
		switch {
		case drop:
			changes.dropped = append(changes.dropped, original.name)
			changes.count++
		case kids != nil:
			kid.name = original.name
			kids = append(kids, kid)
			changes.count += kid.repairs() - original.repairs()
		}
	}
	if kids == nil {
		return v
	}
	v = v.withKids(kids)
	v.edit = &changes
	return v
}

// kid is the i-th child of v after repair, unless it is to be dropped.
func (m *repairer) kid(c *causes, v *value, i int, entry *node, room int) (kid value, drop bool) {
	kid = v.kids[i]
	switch kid.kind() {
	case "number", "boolean":
	case "null":
		drop = v.isObject() && len(m.kidFailures(c, v, i)) > 0 && isOptional(c.node, entry, kid.name)
	default:
		for _, failure := range m.kidFailures(c, v, i) {
			// After one repair the other results are stale. The next pass has new ones.
			if repaired := m.value(failure, kid, room-1); repaired.repairs() > kid.repairs() {
				return repaired, false
			}
		}
	}
	return kid, drop
}

// isOptional counts the properties of other branches too: a model in strict mode sends them all.
func isOptional(n, entry *node, name string) bool {
	declares := func(n *node) bool { return n.properties[name] != nil }
	return (declares(n) || slices.ContainsFunc(entry.group(describes), declares)) &&
		!requires(n.group(always), name) && !requires(entry.group(always), name)
}

func repairNotes(v *value) []string {
	var notes []string
	var collect func(v *value, path string)
	note := func(path, what string) {
		if len(notes) < maxRepairNotes {
			notes = append(notes, Problem{clip(path, maxPathLength), what}.String())
		}
	}
	collect = func(v *value, path string) {
		if v.edit.unquoted {
			note(path, "decoded a quoted "+v.kind())
		}
		for _, name := range v.edit.dropped {
			note(path+pointerTo(name), "dropped null for an optional property")
		}
		for i := range v.kids {
			if v.kids[i].edit != nil && len(notes) < maxRepairNotes {
				collect(&v.kids[i], path+pointerTo(v.key(i)))
			}
		}
	}
	if v.edit != nil {
		collect(v, "")
	}
	if more := v.repairs() - len(notes); more > 0 {
		notes = append(notes, fmt.Sprintf("and %d more", more))
	}
	return notes
}
