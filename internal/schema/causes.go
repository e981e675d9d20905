package schema

import "strings"

// causes are the failed subschemas behind a failed result.
type causes struct {
	kids     map[string][]*result // by member name or item index
	names    map[string]*result   // propertyNames, by member name
	required []*result            // on the same value: $ref, allOf, then, else, dependentSchemas
	choices  [][]*result          // the branches of an anyOf or oneOf of which none matched
}

// causesOf leaves out what the library also reports but is no fault: a failed
// "if" or "not", and the other branches of a choice that matched.
func (p *program) causesOf(r *result, v *value) causes {
	var c causes
	addKid := func(key string, failure *result) {
		if c.kids == nil {
			c.kids = make(map[string][]*result)
		}
		c.kids[key] = append(c.kids[key], failure)
	}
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
			addKid(key, detail)
		}
	}
	n := p.nodeOf(r)
	for _, branches := range [][]*result{allOrNone(anyOf, len(n.lib.AnyOf)), allOrNone(oneOf, len(n.lib.OneOf))} {
		if len(branches) > 0 {
			c.choices = append(c.choices, branches)
		}
	}
	if n.negatesTwice != nil {
		c.required = r.Details[0].Details
	}
	if r.Errors["format"] == nil {
		return c
	}
	if n.delegate != nil {
		if failure := p.failure(n.delegate, v.native); failure != nil {
			c.required = append(c.required, failure)
		}
	}
	if n.ownsMembers {
		for name, failure := range p.memberFailures(n, v.native) {
			addKid(name, failure)
		}
	}
	return c
}

func allOrNone(failed []*result, branches int) []*result {
	if len(failed) < branches {
		return nil
	}
	return failed
}
