package openapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/spec"
)

// collectionFormatKey carries an array's format through the conversion, which loses
// it for form fields, for tsv, and where it is left to Swagger's default of csv.
const collectionFormatKey = "x-collectionFormat"

// fromSwagger converts Swagger 2 to OpenAPI 3.0. from is where the description was fetched, if it was.
func fromSwagger(data []byte, from *url.URL) (converted []byte, err error) {
	defer func() { // the library trusts its input to have no nulls where objects belong
		if fault := recover(); fault != nil {
			err = fmt.Errorf("it is malformed: %v", fault)
		}
	}()
	root, err := rawjson.ParseObject(data)
	if err != nil {
		return nil, err
	}
	// No request depends on these, so a fault in them should cost nothing.
	root.Delete("swagger", "info", "responses", "securityDefinitions")
	var doc openapi2.T
	if err := json.Unmarshal(root.JSON(), &doc); err != nil {
		return nil, err
	}
	switch {
	case from != nil && (len(doc.Schemes) == 0 || slices.Contains(doc.Schemes, from.Scheme)):
		doc.Schemes = []string{from.Scheme}
	case slices.Contains(doc.Schemes, "https"):
		doc.Schemes = []string{"https"}
	}
	for _, shared := range doc.Parameters {
		markCollections(shared)
	}
	for _, item := range doc.Paths {
		markCollections(item.Parameters...)
		for _, operation := range item.Operations() {
			markCollections(operation.Parameters...)
			operation.Responses = nil
			markForm(&doc, item, operation)
		}
	}
	v3, err := openapi2conv.ToV3(&doc) // its loader refuses external references
	if err != nil {
		return nil, err
	}
	return json.Marshal(v3)
}

func markCollections(parameters ...*openapi2.Parameter) {
	for _, p := range parameters {
		if p.Type.Is("array") {
			p.Extensions = map[string]any{collectionFormatKey: cmp.Or(p.CollectionFormat, "csv")}
		}
	}
}

// markForm has an operation with form fields consume a form, as descriptions often fail to say.
func markForm(doc *openapi2.T, item *openapi2.PathItem, operation *openapi2.Operation) {
	consumes := operation.Consumes
	if len(consumes) == 0 {
		consumes = doc.Consumes
	}
	for _, p := range slices.Concat(item.Parameters, operation.Parameters) {
		p = cmp.Or(doc.Parameters[strings.TrimPrefix(p.Ref, "#/parameters/")], p)
		if p.Type.Is("file") {
			operation.Consumes = []string{multipartType}
			return
		}
		if p.In == "formData" && !slices.Contains(consumes, multipartType) {
			operation.Consumes = []string{formType}
		}
	}
}

// collectionStyle is the style of a query parameter or form field with a collectionFormat.
func collectionStyle(format string) spec.Style {
	switch format {
	case "ssv":
		return spec.Style{Style: spec.StyleSpaceDelimited}
	case "tsv":
		return spec.Style{Style: spec.StyleTabDelimited}
	case "pipes":
		return spec.Style{Style: spec.StylePipeDelimited}
	default:
		return spec.Style{Style: spec.StyleForm, Explode: format == "multi"}
	}
}
