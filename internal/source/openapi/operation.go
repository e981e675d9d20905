package openapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/tool-gateway/gateway/internal/outbound"
	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
)

type operation struct {
	Summary     string            `json:"summary"`
	Description string            `json:"description"`
	Deprecated  bool              `json:"deprecated"`
	Servers     []server          `json:"servers"`
	Parameters  []json.RawMessage `json:"parameters"`
	RequestBody json.RawMessage   `json:"requestBody"`
}

type parameter struct {
	Name             string               `json:"name"`
	In               string               `json:"in"`
	Description      string               `json:"description"`
	Required         bool                 `json:"required"`
	Style            string               `json:"style"`
	Explode          *bool                `json:"explode"`
	Schema           json.RawMessage      `json:"schema"`
	Content          map[string]mediaType `json:"content"`
	CollectionFormat string               `json:"x-collectionFormat"`
}

// builder gathers one operation's request and input schema.
type builder struct {
	*importer
	webhook    spec.Webhook
	arguments  names
	properties rawjson.Object
	required   []json.RawMessage
	refs       refSet
}

func (im *importer) tool(e endpoint) (spec.Tool, error) {
	var shared, op operation
	if err := jsonv2.Unmarshal(e.operation, &op); err != nil {
		return spec.Tool{}, err
	}
	// A path item has an operation's keys for what its operations share.
	inherited := slices.DeleteFunc(slices.Clone(e.item), func(m rawjson.Member) bool { return rawjson.Kind(m.Value) == '{' })
	if err := jsonv2.Unmarshal(inherited.JSON(), &shared); err != nil {
		return spec.Tool{}, err
	}
	if len(op.Servers) == 0 {
		op.Servers = shared.Servers
	}
	base, err := im.where.baseFor(op.Servers, im.servers)
	if err != nil {
		return spec.Tool{}, err
	}
	parameters, err := im.parameters(slices.Concat(shared.Parameters, op.Parameters))
	if err != nil {
		return spec.Tool{}, err
	}
	b := builder{importer: im, arguments: names{}, refs: refSet{}}
	b.webhook = spec.Webhook{Method: e.method, Headers: maps.Clone(im.src.Headers), OAuth2: im.src.OAuth2}
	if err := b.addURL(base, e.path, parameters); err != nil {
		return spec.Tool{}, err
	}
	if err := b.addFields(parameters); err != nil {
		return spec.Tool{}, err
	}
	if err := b.addBody(op.RequestBody); err != nil {
		return spec.Tool{}, fmt.Errorf("request body: %w", err)
	}
	def := spec.Tool{Name: e.name, Description: describe(e, op, shared), Webhook: new(b.webhook)}
	if e.method == http.MethodGet || e.method == http.MethodHead {
		def.ReadOnly = new(true)
	}
	def.InputSchema, err = b.inputSchema()
	return def, err
}

func describe(e endpoint, op, shared operation) string {
	paragraphs := func(o operation) string {
		both := []string{strings.TrimSpace(o.Summary), strings.TrimSpace(o.Description)}
		return strings.TrimSpace(strings.Join(slices.Compact(both), "\n\n"))
	}
	text := cmp.Or(paragraphs(op), paragraphs(shared), e.method+" "+e.path)
	if op.Deprecated {
		return "Deprecated. " + text
	}
	return text
}

// parameters decodes a list in which a later entry replaces an earlier one of the same name and place.
func (im *importer) parameters(list []json.RawMessage) ([]parameter, error) {
	var parameters []parameter
	positions := map[[2]string]int{}
	for _, raw := range list {
		var p parameter
		if err := im.decode(raw, &p); err != nil {
			return nil, fmt.Errorf("parameter: %w", err)
		}
		key := [2]string{p.In, p.Name}
		if p.In == "header" {
			key[1] = strings.ToLower(p.Name)
		}
		if i, seen := positions[key]; seen {
			parameters[i] = p
			continue
		}
		positions[key] = len(parameters)
		parameters = append(parameters, p)
	}
	return parameters, nil
}

var pathVariable = regexp.MustCompile(`\{[^{}]+\}`)

func (b *builder) addURL(base, path string, parameters []parameter) error {
	if !strings.HasPrefix(path, "/") {
		return errors.New("its path does not start with /")
	}
	path, _, _ = strings.Cut(path, "#") // some descriptions tell operations on one path apart so
	base, query, _ := strings.Cut(base, "?")
	address := strings.TrimRight(base, "/")
	placeholders := map[string]string{}
	literals := pathVariable.Split(path, -1)
	for i, variable := range pathVariable.FindAllString(path, -1) {
		if placeholders[variable] == "" {
			p := parameter{Name: strings.Trim(variable, "{}"), In: "path", Schema: json.RawMessage(`{"type":"string"}`)}
			if at := slices.IndexFunc(parameters, func(q parameter) bool { return q.In == p.In && q.Name == p.Name }); at >= 0 {
				p = parameters[at]
			}
			p.Required = true
			var err error
			if placeholders[variable], err = b.addParameter(p, "path"); err != nil {
				return err
			}
		}
		address += template.Literal(literals[i]) + placeholders[variable]
	}
	b.webhook.URL = address + template.Literal(literals[len(literals)-1])
	if query != "" && strings.Contains(path, "?") {
		b.webhook.URL += "&" + query
	} else if query != "" {
		b.webhook.URL += "?" + query
	}
	return nil
}

func (b *builder) addFields(parameters []parameter) error {
	_, query, _ := strings.Cut(b.webhook.URL, "?")
	fixed, _ := url.ParseQuery(query) // the webhook's own check reports a malformed query
	for _, p := range parameters {
		var place string
		var fields *map[string]string
		switch {
		case p.In == "path", p.In == "query" && fixed.Has(p.Name), p.In == "header" && b.ownsHeader(p.Name):
			continue
		case p.In == "query":
			place, fields = "query", &b.webhook.Query
		case p.In == "header":
			place, fields = "headers", &b.webhook.Headers
		case p.In == "cookie":
			place, fields = "cookies", &b.webhook.Cookies
		default:
			return fmt.Errorf("parameter %q is in %q, not in path, query, header or cookie", p.Name, p.In)
		}
		placeholder, err := b.addParameter(p, place)
		if err != nil {
			return err
		}
		put(fields, p.Name, placeholder)
	}
	return nil
}

// ownsHeader reports whether the gateway or the source decides a header, rather than the model.
func (b *builder) ownsHeader(name string) bool {
	owned := slices.AppendSeq([]string{"Accept", "Content-Type", "Authorization", "Idempotency-Key"}, maps.Keys(b.src.Headers))
	return outbound.TransportHeader(name) || slices.ContainsFunc(owned, func(own string) bool { return strings.EqualFold(own, name) })
}

func (b *builder) addParameter(p parameter, place string) (placeholder string, err error) {
	style := p.style()
	for name, media := range p.Content { // it has one entry
		if p.Schema = media.Schema; isJSON(name) {
			style = spec.Style{Style: spec.StyleJSON}
		}
	}
	property, err := b.schemas.inline(p.Schema, b.refs)
	if err != nil {
		return "", fmt.Errorf("parameter %q: %w", p.Name, err)
	}
	if own := rawjson.Text(property.Get("description")); !strings.Contains(own, p.Description) {
		property.Set("description", rawjson.String(strings.TrimSpace(p.Description+" "+own)))
	}
	argument := b.addArgument(p.Name, p.In, property.JSON(), p.Required)
	scalar := slices.Contains([]string{"string", "integer", "number", "boolean"}, rawjson.Text(property.Get("type")))
	if !scalar || slices.Contains([]string{spec.StyleLabel, spec.StyleMatrix, spec.StyleJSON}, style.Style) {
		if place == "path" {
			p.Name = argument
		}
		put(&b.webhook.Styles, place+"."+p.Name, style)
	}
	return placeholderFor(argument), nil
}

func (p parameter) style() spec.Style {
	fallback := spec.StyleForm
	if p.In == "path" || p.In == "header" {
		fallback = spec.StyleSimple
	}
	// A path or header has only commas; any other format is then refused as a style that does not fit.
	if p.CollectionFormat != "" && (fallback == spec.StyleForm || p.CollectionFormat != "csv") {
		return collectionStyle(p.CollectionFormat)
	}
	style := cmp.Or(p.Style, fallback)
	return spec.Style{Style: style, Explode: *cmp.Or(p.Explode, new(style == spec.StyleForm))}
}

// addArgument adds a property to the input and returns its name. That is name itself,
// unless it is taken or a template would read it as something else.
func (b *builder) addArgument(name, place string, property json.RawMessage, required bool) string {
	parsed, _ := template.Parse(placeholderFor(name))
	if part, _ := parsed.Only(); part != (template.Part{Kind: template.Param, Name: name}) {
		name = cmp.Or(identifier(name), place)
	}
	if b.arguments[name] > 0 {
		name = place + "_" + name
	}
	name = b.arguments.claim(name)
	b.properties = append(b.properties, rawjson.Member{Name: name, Value: property})
	if required {
		b.required = append(b.required, rawjson.String(name))
	}
	return name
}

func (b *builder) inputSchema() (json.RawMessage, error) {
	root := rawjson.Object{{Name: "type", Value: rawjson.String("object")}, {Name: "properties", Value: b.properties.JSON()}}
	if len(b.required) > 0 {
		root.Set("required", rawjson.Array(b.required...))
	}
	root.Set("additionalProperties", json.RawMessage("false"))
	definitions, err := b.schemas.definitions(b.refs)
	if len(definitions) > 0 {
		root.Set("$defs", definitions.JSON())
	}
	return root.JSON(), err
}

func placeholderFor(argument string) string {
	return template.Part{Kind: template.Param, Name: argument}.String()
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}
