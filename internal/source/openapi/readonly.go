package openapi

import (
	"maps"

	"github.com/tool-gateway/gateway/internal/rawjson"
)

// readOnlyFinder finds the properties that only the server sets. It looks through $ref and allOf,
// since one part of a schema may require what another marks read-only. It remembers each $ref's
// answer, which ends cycles. Malformed schemas are left for the converter to report.
type readOnlyFinder struct {
	document        *rawjson.Document
	propertiesByRef map[string]map[string]bool
	markedByRef     map[string]bool
}

func newReadOnlyFinder(document *rawjson.Document) *readOnlyFinder {
	return &readOnlyFinder{document, map[string]map[string]bool{}, map[string]bool{}}
}

func (f *readOnlyFinder) properties(schema rawjson.Object, depth int) map[string]bool {
	found := map[string]bool{}
	if depth > maxSchemaDepth {
		return found
	}
	for _, property := range rawjson.Members(schema.Get("properties")) {
		if f.marked(rawjson.Members(property.Value), 0) {
			found[property.Name] = true
		}
	}
	for _, part := range rawjson.Items(schema.Get("allOf")) {
		maps.Copy(found, f.properties(rawjson.Members(part), depth+1))
	}
	ref := rawjson.Text(schema.Get("$ref"))
	if _, seen := f.propertiesByRef[ref]; ref != "" && !seen {
		f.propertiesByRef[ref] = nil
		f.propertiesByRef[ref] = f.properties(rawjson.Members(f.document.Resolve(ref)), depth+1)
	}
	maps.Copy(found, f.propertiesByRef[ref])
	return found
}

func (f *readOnlyFinder) marked(schema rawjson.Object, depth int) bool {
	if own := schema.Get("readOnly"); own != nil || depth > maxSchemaDepth {
		return isTrue(own)
	}
	for _, part := range rawjson.Items(schema.Get("allOf")) {
		if f.marked(rawjson.Members(part), depth+1) {
			return true
		}
	}
	ref := rawjson.Text(schema.Get("$ref"))
	if _, seen := f.markedByRef[ref]; ref != "" && !seen {
		f.markedByRef[ref] = false
		f.markedByRef[ref] = f.marked(rawjson.Members(f.document.Resolve(ref)), depth+1)
	}
	return f.markedByRef[ref]
}
