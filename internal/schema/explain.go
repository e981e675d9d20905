package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// finding is a problem, with a path relative to the value being explained.
type finding struct {
	Problem
	wanted []string // the types expected, if the type is what is wrong
	fixed  bool     // a const or a one-value enum was missed, as with the tag of another branch
}

type findings struct {
	list []finding
	more int // left out of list
}

func (f *findings) add(found finding) {
	if len(f.list) == maxProblems {
		f.more++
		return
	}
	found.Path, found.Message = clip(found.Path, maxPathLength), clip(found.Message, maxMessageLength)
	if !slices.ContainsFunc(f.list, func(known finding) bool { return known.Problem == found.Problem }) {
		f.list = append(f.list, found)
	}
}

func (f *findings) say(path, message string) { f.add(finding{Problem: Problem{path, message}}) }

func (f *findings) merge(path string, other findings) {
	for _, found := range other.list {
		found.Path = path + found.Path
		f.add(found)
	}
	f.more += other.more
}

// explainer words a failed result. The library's own messages quote the input and blame what is not at fault.
type explainer struct {
	*program
	done map[visit]findings // branches may lead to the same subschema
}

func (p *program) explain(r *result, v *value) *Invalid {
	p.allow(v)
	x := explainer{p, make(map[visit]findings)}
	all := x.result(r, v)
	problems := make([]Problem, 0, len(all.list)+1)
	for _, found := range all.list {
		problems = append(problems, found.Problem)
	}
	if all.more > 0 {
		problems = append(problems, Problem{Message: fmt.Sprintf("has %d more problems", all.more)})
	}
	return invalid(problems...)
}

func (x *explainer) result(r *result, v *value) findings {
	n := x.nodeOf(r)
	key := visitOf(n, v.native)
	if known, ok := x.done[key]; ok {
		return known
	}
	var f findings
	if r.Errors["type"] != nil {
		f.add(wrongType(n.lib.Type, v))
		if n.lib.Enum != nil {
			f.list[0].Message += "; " + expectation(n, "enum", r)
		}
		return f
	}
	for _, keyword := range slices.Sorted(maps.Keys(r.Errors)) {
		x.keyword(&f, n, keyword, r, v)
	}
	c := x.causesOf(r, v)
	x.kids(&f, &c, v)
	for _, failure := range c.required {
		f.merge("", x.result(failure, v))
	}
	for _, branches := range c.choices {
		f.merge("", x.choice(branches, v))
	}
	if len(f.list) == 0 {
		f.say("", "does not match the schema")
	}
	x.done[key] = f
	return f
}

func wrongType(wanted []string, v *value) finding {
	got := v.kind()
	if got == "number" && slices.Contains(wanted, "integer") {
		got = "a number with a fraction"
	}
	return finding{Problem: Problem{Message: "expected " + strings.Join(wanted, " or ") + ", got " + got}, wanted: wanted}
}

func (x *explainer) keyword(f *findings, n *node, keyword string, r *result, v *value) {
	switch keyword {
	case "required":
		for _, name := range n.lib.Required {
			if !v.has(name) {
				f.say(pointerTo(name), "is required"+hint(n.properties[name]))
			}
		}
	case "dependentRequired":
		for _, given := range slices.Sorted(maps.Keys(n.lib.DependentRequired)) {
			for _, name := range n.lib.DependentRequired[given] {
				if v.has(given) && !v.has(name) {
					f.say(pointerTo(name), fmt.Sprintf("is required when %q is given", given))
				}
			}
		}
	case "format":
		text, isText := v.native.(string)
		if isText && !hasFormat(n.format, text) {
			f.say("", fmt.Sprintf("must have the format %s, such as %s", n.format, formatExample(n.format)))
		}
		if isText && n.pattern != nil && !x.matches(n.pattern, text) {
			f.say("", "must match the pattern "+n.pattern.text)
		}
		if n.emptyEnum {
			f.say("", "is not allowed: its enum is empty")
		}
	default:
		if message := expectation(n, keyword, r); message != "" {
			f.add(finding{Problem: Problem{Message: message}, fixed: keyword == "const" || keyword == "enum" && len(n.lib.Enum) == 1})
		}
	}
}

func (x *explainer) kids(f *findings, c *causes, v *value) {
	if !c.blamesKids() {
		return
	}
	v.open()
	n := c.node
	for i := range v.kids {
		key, failures := v.key(i), x.kidFailures(c, v, i)
		if len(f.list) == maxProblems {
			if len(failures) > 0 || c.names[key] != nil {
				f.more++
			}
			continue
		}
		if failure := c.names[key]; failure != nil {
			for _, found := range x.result(failure, &value{native: key}).list {
				f.say(pointerTo(key), "this property's name "+found.Message)
			}
		}
		for _, failure := range failures {
			switch {
			case failure.Errors["schema"] == nil || n.properties[key] != nil:
				f.merge(pointerTo(key), x.result(failure, &v.kids[i]))
			case v.isObject():
				f.say(pointerTo(key), "is an unknown property; "+knownProperties(n, x.nodeOf(failure)))
			default:
				f.say(pointerTo(key), "is not allowed: the array takes no item here")
			}
		}
	}
}

// choice says what each branch wanted or, if only one can have been meant, just what that one wanted.
func (x *explainer) choice(branches []*result, v *value) findings {
	var wanted []string
	var rightType []findings
	for _, failure := range branches {
		f := x.result(failure, v)
		if i := slices.IndexFunc(f.list, func(found finding) bool { return found.Path == "" && found.wanted != nil }); i < 0 {
			rightType = append(rightType, f)
		} else {
			wanted = append(wanted, f.list[i].wanted...)
		}
	}
	var f findings
	if len(rightType) == 0 {
		f.add(wrongType(unique(wanted), v))
		return f
	}
	rightTag := slices.DeleteFunc(slices.Clone(rightType), func(f findings) bool {
		return slices.ContainsFunc(f.list, func(found finding) bool { return found.fixed && strings.Count(found.Path, "/") == 1 })
	})
	if len(rightTag) > 0 {
		rightType = rightTag
	}
	if len(rightType) == 1 {
		return rightType[0]
	}
	options := make([]string, 0, len(rightType)+1)
	for i, branch := range rightType {
		parts := make([]string, len(branch.list))
		for j, found := range branch.list {
			parts[j] = strings.TrimSpace(strings.TrimPrefix(found.Path, "/") + " " + found.Message)
		}
		options = append(options, fmt.Sprintf("(%d) %s", i+1, clip(strings.Join(parts, ", and "), maxDetailLength)))
	}
	if len(wanted) > 0 {
		options = append(options, fmt.Sprintf("(%d) be %s", len(options)+1, strings.Join(unique(wanted), " or ")))
	}
	f.say("", "must satisfy one of: "+strings.Join(options, "; "))
	return f
}

func unique(all []string) []string {
	seen := make(map[string]bool, len(all))
	return slices.DeleteFunc(all, func(text string) bool {
		repeated := seen[text]
		seen[text] = true
		return repeated
	})
}
