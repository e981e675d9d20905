package schema

import (
	"maps"
	"slices"
	"strconv"

	"github.com/kaptinlin/jsonschema"
)

// node is one subschema: the library's form, and what this package adds to it.
type node struct {
	lib        *jsonschema.Schema
	edges      []edge           // its subschemas; properties keep the author's order
	properties map[string]*node // the "properties" edges, by name
	others     []edge           // the remaining edges that apply to members or items

	// Checks taken over from the library. See remedies.go.
	format      string
	pattern     *pattern
	emptyEnum   bool
	delegate    *node
	ownsMembers bool
	ownItems    *node
	metered     bool

	plain        bool  // see isPlain
	negatesTwice *node // set on a stand-in for that node

	fallback *value // its "default"
	fills    bool   // a default lies at or below it
	secret   bool
	hides    bool // a secret lies at or below it
}

// edge leads to the subschema under a keyword and, where that holds several, a name or index.
type edge struct {
	keyword, key string
	to           *node
	pattern      *pattern // for patternProperties
	fallback     *value   // for properties: the default, if it is valid
}

// always reports whether the subschema applies to every value that its parent applies to.
func (e *edge) always() bool {
	return e.keyword == "$ref" || e.keyword == "allOf" || e.keyword == "$dynamicRef"
}

// describes reports whether the subschema may say what its parent's value should be.
func (e *edge) describes() bool {
	switch e.keyword {
	case "anyOf", "oneOf", "then", "else", "dependentSchemas":
		return true
	}
	return e.always()
}

// inPlace reports whether the subschema is evaluated on its parent's value.
func (e *edge) inPlace() bool { return e.describes() || e.keyword == "if" || e.keyword == "not" }

func (n *node) child(keyword string) *node {
	for i := range n.edges {
		if n.edges[i].keyword == keyword {
			return n.edges[i].to
		}
	}
	return nil
}

// expand adds to nodes all that can be reached over the edges that follow accepts.
func expand(nodes []*node, follow func(from *node, e *edge) bool) []*node {
	nodes = slices.Clip(nodes)
	for i := 0; i < len(nodes); i++ {
		from := nodes[i]
		for j := range from.edges {
			if e := &from.edges[j]; follow(from, e) && !slices.Contains(nodes, e.to) {
				nodes = append(nodes, e.to)
			}
		}
	}
	return nodes
}

func always(_ *node, e *edge) bool    { return e.always() }
func describes(_ *node, e *edge) bool { return e.describes() }

// group is n and the subschemas that follow leads to.
func (n *node) group(follow func(*node, *edge) bool) []*node { return expand([]*node{n}, follow) }

// admits reports whether one of nodes asks for this JSON type by name or by example.
func admits(nodes []*node, kind string) bool {
	isKind := func(native any) bool { return kindOf(native) == kind }
	return slices.ContainsFunc(nodes, func(n *node) bool {
		return slices.Contains(n.lib.Type, kind) ||
			kind == "number" && slices.Contains(n.lib.Type, "integer") ||
			n.lib.Const != nil && isKind(n.lib.Const.Value) ||
			slices.ContainsFunc(n.lib.Enum, isKind) ||
			n.lib.Type == nil && (kind == "object" && n.properties != nil || kind == "array" && n.child("items") != nil)
	})
}

// forMember appends the subschemas that n applies to the member called name.
func (p *program) forMember(dst []*node, n *node, name string) []*node {
	before := len(dst)
	if property := n.properties[name]; property != nil {
		dst = append(dst, property)
	}
	for i := range n.others {
		e := &n.others[i] // patterns come first
		if e.pattern != nil && p.matches(e.pattern, name) || e.keyword == "additionalProperties" && len(dst) == before {
			dst = append(dst, e.to)
		}
	}
	return dst
}

// forItem appends the subschema that n applies to the item at index.
func forItem(dst []*node, n *node, index int) []*node {
	if index < len(n.lib.PrefixItems) {
		first := slices.IndexFunc(n.others, func(e edge) bool { return e.keyword == "prefixItems" })
		return append(dst, n.others[first+index].to)
	}
	if items := n.child("items"); items != nil {
		return append(dst, items)
	}
	return dst
}

// forKid lists, in the storage of dst, the subschemas that nodes apply to a child of v.
func (p *program) forKid(dst, nodes []*node, v *value, i int) []*node {
	dst = dst[:0]
	unevaluated := "unevaluatedItems"
	for _, n := range nodes {
		if v.isObject() {
			dst, unevaluated = p.forMember(dst, n, v.kids[i].name), "unevaluatedProperties"
		} else {
			dst = forItem(dst, n, i)
		}
	}
	if len(dst) > 0 {
		return dst
	}
	for _, n := range nodes {
		if rest := n.child(unevaluated); rest != nil {
			dst = append(dst, rest)
		}
	}
	return dst
}

// subschema is a child in the library's tree.
type subschema struct {
	keyword, key string
	lib          *jsonschema.Schema
}

// subschemas lists the children of s, without the targets of its references.
func subschemas(s *jsonschema.Schema) []subschema {
	var all []subschema
	named := func(keyword string, children map[string]*jsonschema.Schema) {
		if len(children) == 0 {
			return
		}
		for _, name := range slices.Sorted(maps.Keys(children)) {
			all = append(all, subschema{keyword, name, children[name]})
		}
	}
	listed := func(keyword string, children []*jsonschema.Schema) {
		for i, child := range children {
			all = append(all, subschema{keyword, strconv.Itoa(i), child})
		}
	}
	if s.Properties != nil {
		named("properties", *s.Properties)
	}
	if s.PatternProperties != nil {
		named("patternProperties", *s.PatternProperties)
	}
	named("dependentSchemas", s.DependentSchemas)
	named("$defs", s.Defs)
	listed("prefixItems", s.PrefixItems)
	listed("allOf", s.AllOf)
	listed("anyOf", s.AnyOf)
	listed("oneOf", s.OneOf)
	for _, single := range []subschema{
		{"additionalProperties", "", s.AdditionalProperties}, {"unevaluatedProperties", "", s.UnevaluatedProperties},
		{"items", "", s.Items}, {"unevaluatedItems", "", s.UnevaluatedItems}, {"contains", "", s.Contains},
		{"propertyNames", "", s.PropertyNames}, {"not", "", s.Not},
		{"if", "", s.If}, {"then", "", s.Then}, {"else", "", s.Else},
	} {
		if single.lib != nil {
			all = append(all, single)
		}
	}
	return all
}
