package schema

import "strings"

// causes are the failed subschemas behind a failed result.
type causes struct {
	node     *node
	own      bool                 // one of the node's own checks failed
	kids     map[string][]*result // by member name or item index; see kidFailures
	names    map[string]*result   // propertyNames, by member name
	required []*result            // on the same value: $ref, allOf, then, else, dependentSchemas
	choices  [][]*result          // the branches of an anyOf or oneOf of which none matched
}

// causesOf leaves out what the library also reports but is no fault: a failed
// "if" or "not", and the other branches of a choice that matched.
func (p *program) causesOf(r *result, v *value) causes {
	n := p.nodeOf(r)
	c := causes{node: n, own: r.Errors["format"] != nil}
	var anyOf, oneOf []*result
	for _, detail := range r.Details {
		if detail.Valid {
			continue
		}
		keyword, _, _ := strings.Cut(strings.TrimPrefix(detail.EvaluationPath, "/"), "/")
		key := strings.TrimPrefix(detail.InstanceLocation, "/") // not escaped
		switch keyword {
		case "if", "not":
		case "anyOf":
			anyOf = append(anyOf, detail)
		case "oneOf":
			oneOf = append(oneOf, detail)
		case "", "allOf", "then", "dependentSchemas": // references and "else" have no path
			c.required = append(c.required, detail)
		case "propertyNames":
			if c.names == nil {
				c.names = make(map[string]*result)
			}
			c.names[key] = detail
		default:
			if c.kids == nil {
				c.kids = make(map[string][]*result)
			}
			c.kids[key] = append(c.kids[key], detail)
		}
	}
	for _, branches := range [][]*result{allOrNone(anyOf, len(n.lib.AnyOf)), allOrNone(oneOf, len(n.lib.OneOf))} {
		if len(branches) > 0 {
			c.choices = append(c.choices, branches)
		}
	}
	if n.negatesTwice != nil {
		c.required = r.Details[0].Details
	}
	if c.own && n.delegate != nil && !p.holds(n.delegate, v.native) {
		c.required = append(c.required, n.delegate.evaluate(v.native))
	}
	return c
}

// blamesKids reports whether a member or item may be at fault.
func (c *causes) blamesKids() bool {
	return len(c.kids)+len(c.names) > 0 || c.own && (c.node.ownsMembers || c.node.ownItems != nil)
}

// kidFailures are the failed subschemas of the i-th child of v, which is open.
func (p *program) kidFailures(c *causes, v *value, i int) []*result {
	var failures []*result
	if c.kids != nil {
		failures = c.kids[v.key(i)]
	}
	var applicable []*node
	switch n := c.node; {
	case !c.own:
	case v.isObject() && n.ownsMembers:
		applicable = p.forMember(nil, n, v.kids[i].name)
	case !v.isObject() && n.ownItems != nil && i >= len(n.lib.PrefixItems):
		applicable = []*node{n.ownItems}
	}
	for _, sub := range applicable {
		if failure := sub.failure(v.kids[i].native); failure != nil {
			failures = append(failures, failure)
		}
	}
	return failures
}

func allOrNone(failed []*result, branches int) []*result {
	if len(failed) < branches {
		return nil
	}
	return failed
}
