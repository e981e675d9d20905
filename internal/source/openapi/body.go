package openapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
)

const (
	jsonType      = "application/json"
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
)

type requestBody struct {
	Description string               `json:"description"`
	Required    bool                 `json:"required"`
	Content     map[string]mediaType `json:"content"`
}

type mediaType struct {
	Schema json.RawMessage `json:"schema"`
	// Encoding gives form fields a style, with the keys that a parameter has for it.
	Encoding map[string]parameter `json:"encoding"`
}

func essence(mediaType string) string {
	name, _, _ := strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(name))
}

func isJSON(mediaType string) bool {
	return strings.HasSuffix(essence(mediaType), "/json") || strings.HasSuffix(essence(mediaType), "+json")
}

// choose picks the media type that suits a model's JSON arguments best.
func (r requestBody) choose() (name, encoding string, err error) {
	offered := slices.Sorted(maps.Keys(r.Content))
	for _, choice := range []struct {
		encoding string
		fits     func(string) bool
	}{
		{spec.EncodingJSON, func(t string) bool { return t == jsonType }},
		{spec.EncodingJSON, func(t string) bool { return isJSON(t) || t == "*/*" }},
		{spec.EncodingForm, func(t string) bool { return t == formType }},
		{spec.EncodingText, func(t string) bool { return t == "text/plain" }},
		{spec.EncodingText, func(t string) bool { return strings.HasPrefix(t, "text/") && !strings.HasSuffix(t, "xml") }},
	} {
		for _, name := range offered {
			if choice.fits(essence(name)) {
				return name, choice.encoding, nil
			}
		}
	}
	return "", "", fmt.Errorf("it is %s, and only JSON, forms and text can be sent", strings.Join(offered, " or "))
}

func (b *builder) addBody(raw json.RawMessage) error {
	var body requestBody
	if raw != nil && !rawjson.IsNull(raw) {
		if err := b.decode(raw, &body); err != nil {
			return err
		}
	}
	if len(body.Content) == 0 || b.webhook.Method == http.MethodGet && !body.Required {
		b.webhook.Encoding = spec.EncodingNone
		return nil
	}
	name, encoding, err := body.choose()
	if err != nil {
		return err
	}
	b.webhook.Encoding = encoding
	if name != jsonType && name != formType && !strings.Contains(name, "*") {
		maps.DeleteFunc(b.webhook.Headers, func(key, _ string) bool { return strings.EqualFold(key, "Content-Type") })
		put(&b.webhook.Headers, "Content-Type", template.Literal(name))
	}
	media := body.Content[name]
	if encoding == spec.EncodingText {
		media.Schema = json.RawMessage(`{"type":"string"}`)
	}
	if encoding == spec.EncodingForm {
		b.addFormStyles(media)
	}
	schema, err := b.schemas.inline(media.Schema, b.refs)
	if err != nil {
		return err
	}
	if !b.spread(schema) {
		if schema.Get("description") == nil {
			schema.Set("description", rawjson.String(cmp.Or(body.Description, "The request body.")))
		}
		b.webhook.Body = rawjson.String(placeholderFor(b.addArgument("body", "request", schema.JSON(), body.Required)))
	}
	return nil
}

// spread makes each property of the body an argument of its own, if that loses none of the body's rules.
func (b *builder) spread(schema rawjson.Object) bool {
	for _, keyword := range schema {
		switch keyword.Name {
		case "properties", "required", "title", "description", "examples", "deprecated":
		case "type":
			if !strings.Contains(string(keyword.Value), `"object"`) {
				return false
			}
		case "additionalProperties":
			if string(keyword.Value) != "false" {
				return false
			}
		default:
			return false
		}
	}
	properties := rawjson.Members(schema.Get("properties"))
	required := map[string]bool{}
	for _, name := range rawjson.Items(schema.Get("required")) {
		required[rawjson.Text(name)] = true
	}
	declared := 0
	for _, property := range properties {
		if required[property.Name] {
			declared++
		}
	}
	if len(properties) == 0 || declared < len(required) {
		return false
	}
	for i, property := range properties {
		argument := b.addArgument(property.Name, "body", property.Value, required[property.Name])
		properties[i].Value = rawjson.String(placeholderFor(argument))
	}
	b.webhook.Body = properties.JSON()
	return true
}

func (b *builder) addFormStyles(media mediaType) {
	for name, field := range media.Encoding {
		if field.Style != "" || field.Explode != nil {
			put(&b.webhook.Styles, "body."+name, field.style())
		}
	}
	// Faults in the schema are reported when it is converted.
	schema, _ := b.follow(media.Schema)
	properties := rawjson.Members(schema.Get("properties"))
	for _, property := range properties {
		field, _ := b.follow(property.Value)
		if format := field.Get(collectionFormatKey); format != nil {
			put(&b.webhook.Styles, "body."+property.Name, collectionStyle(rawjson.Text(format)))
		}
	}
}
