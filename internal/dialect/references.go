package dialect

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/tool-gateway/gateway/internal/rawjson"
)

// references resolves a schema's $refs against the schema as it was written.
type references struct {
	document node
	index    *rawjson.Document
	// oldDraft is set before draft 2019-09, where whatever stands beside a $ref is ignored.
	oldDraft bool
	// rebased is set if a subschema has an $id, which changes what the pointers inside it mean.
	rebased bool
	// tracksItems is set if the schema has unevaluatedItems, to which even items: {} matters.
	tracksItems bool
	// rootChanged is set if "#" no longer means what it did.
	rootChanged bool

	// moved are the targets that need a new home under the root's $defs, and homes are their new references.
	moved object
	homes map[string]string
}

func newReferences(document node) *references {
	r := &references{document: document, index: rawjson.NewDocument(document), tracksItems: bytes.Contains(document, []byte(`"unevaluatedItems"`))}
	ids := bytes.Count(document, []byte(`"$id":"`)) - bytes.Count(document, []byte(`"$id":"#`))
	for name, value := range document.members {
		switch string(name) {
		case `"$schema"`:
			r.oldDraft = strings.Contains(value.text(), "/draft-0")
		case `"$id"`:
			ids--
		}
	}
	r.rebased = ids > 0
	return r
}

// read returns the keywords of a schema that count.
func (r *references) read(schema node) object {
	s := asObject(schema).object()
	if r.oldDraft && s.has("$ref") {
		s = slices.DeleteFunc(s, func(m member) bool { return m.name != "$ref" && !isAnnotation(m.name) })
	}
	return s
}

// resolve returns nil for a reference that is not a JSON pointer into this schema.
func (r *references) resolve(ref string) node {
	if r.rebased {
		return nil
	}
	return node(r.index.Resolve(ref))
}

// relocate returns a reference that will still lead to ref's target after
// lowering, which may remove or move anything but the root's definitions.
// It is empty if ref cannot be followed.
func (r *references) relocate(ref string) string {
	target := r.resolve(ref)
	if target == nil {
		return ""
	}
	tokens := strings.Split(ref, "/")
	if ref == "#" && !r.rootChanged || len(tokens) == 3 && isDefinitions(tokens[1]) && isPlainName(tokens[2]) {
		return ref
	}
	if r.homes[ref] == "" {
		name := "ref" + strconv.Itoa(len(r.moved)+1)
		for r.resolve("#/$defs/"+name) != nil {
			name += "_"
		}
		if r.homes == nil {
			r.homes = map[string]string{}
		}
		r.homes[ref] = "#/$defs/" + name
		r.moved = append(r.moved, member{name, asObject(target)})
	}
	return r.homes[ref]
}
