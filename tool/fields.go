package tool

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// jsonField is a field of a struct, or of one that it embeds, as JSON sees it.
type jsonField struct {
	reflect.StructField
	name    string
	options []string
	depth   int
	tagged  bool
	// behindPointer means that it is absent when an embedded pointer is nil.
	behindPointer bool
}

// jsonFields lists the fields that are encoded, in order. If an embedded map
// takes all other members, rest is its type.
func jsonFields(t reflect.Type) (fields []jsonField, rest reflect.Type) {
	var all []jsonField
	var collect func(path []reflect.Type, behindPointer bool)
	collect = func(path []reflect.Type, behindPointer bool) {
		for f := range path[len(path)-1].Fields() {
			tag := f.Tag.Get("json")
			parts := strings.Split(tag, ",")
			name, options, inner := parts[0], parts[1:], pointee(f.Type)
			embedded := slices.Contains(options, "embed")
			switch {
			case tag == "-":
			case inner.Kind() == reflect.Struct && (embedded || f.Anonymous && name == ""):
				if !slices.Contains(path, inner) {
					collect(append(path, inner), behindPointer || inner != f.Type)
				}
			case embedded:
				rest = inner
			case f.IsExported() || f.Anonymous && inner.Kind() == reflect.Struct:
				all = append(all, jsonField{f, cmp.Or(name, f.Name), options, len(path), name != "", behindPointer})
			}
		}
	}
	collect([]reflect.Type{t}, false)

	// Of fields with one name the shallowest wins, then the tagged one; a tie drops them all.
	for i, f := range all {
		rival := func(g jsonField) bool {
			return g.name == f.name && (g.depth < f.depth || g.depth == f.depth && (g.tagged || !f.tagged))
		}
		if !slices.ContainsFunc(all[:i], rival) && !slices.ContainsFunc(all[i+1:], rival) {
			fields = append(fields, f)
		}
	}
	return fields, rest
}
