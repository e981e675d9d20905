package webhook

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/tool-gateway/gateway/internal/outbound"
	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
)

// plan is a checked spec, in the form from which each call's request is built.
type plan struct {
	method string
	origin string
	// base is the URL up to its path.
	base     string
	segments [][]pathPart
	// fixedQuery is the part of the URL's query that has no placeholder, as written.
	fixedQuery string
	query      []field
	// queryKeys are the keys that the spec sets, which no argument may add again.
	queryKeys keySet
	cookies   []field

	credentials   *outbound.Credentials
	styledHeaders []styledHeader
	signingSecret *template.Template

	toolUse    bool
	encoding   string
	body       *template.JSON
	formKeys   keySet
	formStyles map[string]spec.Style
	// placed holds the parameters that the URL, headers and cookies use.
	placed map[string]bool
}

// field is one entry of a query or of the cookies.
type field struct {
	key   string
	value template.Template
	style spec.Style
}

type styledHeader struct {
	outbound.Header
	style spec.Style
}

// planner builds a plan. Its errors name fields relative to "webhook".
type planner struct {
	plan
	def    *spec.Webhook
	params template.Params
	// styled holds the keys of def.Styles that found their place.
	styled map[string]bool
}

func newPlan(def spec.Tool, params template.Params, client *outbound.Client) (*plan, error) {
	p := planner{def: def.Webhook, params: params, styled: map[string]bool{}}
	p.toolUse = def.Protocol == spec.ProtocolToolUse
	p.queryKeys, p.placed = keySet{}, map[string]bool{}
	headers := func() error { return p.planHeaders(client) }
	for _, step := range []func() error{p.planMethod, p.planURL, p.planFields, headers, p.planBody, p.planSignature, p.checkStyles} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return new(p.plan), nil
}

func (p *planner) planMethod() error {
	p.method = strings.ToUpper(cmp.Or(p.def.Method, http.MethodPost))
	methods := []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"}
	if !slices.Contains(methods, p.method) {
		return spec.Errorf("method", "%q is not one of %s", p.def.Method, strings.Join(methods, ", "))
	}
	return nil
}

func (p *planner) planFields() error {
	query, err := p.fields("query", p.def.Query)
	if err != nil {
		return err
	}
	p.query = append(p.query, query...)
	for _, f := range p.query {
		p.queryKeys.add(f.key)
	}
	for name := range p.def.Cookies {
		if !httpguts.ValidHeaderFieldName(name) {
			return spec.Errorf("cookies."+name, "is not a valid cookie name")
		}
	}
	p.cookies, err = p.fields("cookies", p.def.Cookies)
	return err
}

func (p *planner) fields(place string, templates map[string]string) ([]field, error) {
	var fields []field
	for _, key := range slices.Sorted(maps.Keys(templates)) {
		value, err := p.params.Parse(templates[key])
		if err != nil {
			return nil, spec.Errorf(place+"."+key, "%w", err)
		}
		fields = append(fields, p.field(place, key, value))
	}
	return fields, nil
}

func (p *planner) field(place, key string, value template.Template) field {
	p.place(value)
	f := field{key: key, value: value}
	if loneParam(value) != "" {
		f.style = p.style(place + "." + key)
	}
	return f
}

func (p *planner) planHeaders(client *outbound.Client) error {
	headers, err := outbound.ParseHeaders(p.def.Headers, p.params)
	if err != nil {
		return err
	}
	var plain []outbound.Header
	for _, h := range headers {
		p.place(h.Value)
		if style := p.headerStyle(h); style.Style != "" {
			p.styledHeaders = append(p.styledHeaders, styledHeader{h, style})
		} else {
			plain = append(plain, h)
		}
	}
	p.credentials, err = client.Credentials(plain, p.def.OAuth2)
	return err
}

func (p *planner) headerStyle(h outbound.Header) spec.Style {
	for key := range p.def.Styles {
		if strings.EqualFold(key, "headers."+h.Name) && loneParam(h.Value) != "" {
			return p.style(key)
		}
	}
	return spec.Style{}
}

func (p *planner) planBody() error {
	hasBody := len(p.def.Body) > 0
	takesBody := hasBody || p.method == http.MethodPost || p.method == http.MethodPut || p.method == http.MethodPatch
	p.encoding = cmp.Or(p.def.Encoding, spec.EncodingJSON)
	switch {
	case !slices.Contains([]string{spec.EncodingJSON, spec.EncodingForm, spec.EncodingText, spec.EncodingNone}, p.encoding):
		return spec.Errorf("encoding", "%q is not one of json, form, text, none", p.encoding)
	case p.toolUse && hasBody:
		return spec.Errorf("body", "cannot be set with protocol toolUse, whose body is the ToolUse")
	case p.toolUse && p.encoding != spec.EncodingJSON:
		return spec.Errorf("encoding", "must be json with protocol toolUse")
	case p.toolUse && !takesBody:
		return spec.Errorf("method", "must be POST, PUT or PATCH with protocol toolUse")
	case p.encoding == spec.EncodingNone && hasBody:
		return spec.Errorf("body", "cannot be set with encoding none")
	case p.encoding == spec.EncodingText && rawjson.Kind(p.def.Body) != '"':
		return spec.Errorf("body", "must be a string with encoding text")
	case !takesBody:
		p.encoding = spec.EncodingNone
	}
	if hasBody {
		body, err := template.ParseJSON(p.def.Body)
		if err == nil {
			err = p.params.Check(body.Templates()...)
		}
		if err != nil {
			return spec.Errorf("body", "%w", err)
		}
		p.body = &body
	}
	if p.encoding == spec.EncodingForm {
		return p.planForm()
	}
	return nil
}

func (p *planner) planForm() error {
	p.formKeys, p.formStyles = keySet{}, map[string]spec.Style{}
	for key := range p.def.Styles {
		if name, ok := strings.CutPrefix(key, "body."); ok {
			p.formStyles[name] = p.style(key)
		}
	}
	if p.body == nil || rawjson.Kind(p.def.Body) == '"' && loneParam(p.body.Templates()[0]) != "" {
		return nil
	}
	members, err := rawjson.ParseObject(p.def.Body)
	if err != nil {
		return spec.Errorf("body", "must be an object, or one placeholder for an object, with encoding form")
	}
	for _, member := range members {
		p.formKeys.add(member.Name)
	}
	return nil
}

func (p *planner) planSignature() error {
	if p.def.SigningSecret == "" {
		return nil
	}
	secret, err := template.Params(nil).Parse(p.def.SigningSecret)
	if err == nil && !secret.Uses(template.Secret) && !secret.Uses(template.Context) {
		_, err = newSigner(p.def.SigningSecret)
	}
	if err != nil {
		return spec.Errorf("signingSecret", "%w", err)
	}
	p.signingSecret = &secret
	return nil
}

func (p *planner) place(t template.Template) {
	for _, part := range t.Parts() {
		if part.Kind == template.Param {
			p.placed[part.Name] = true
		}
	}
}

func (p *planner) style(key string) spec.Style {
	style, ok := p.def.Styles[key]
	if ok {
		p.styled[key] = true
	}
	return style
}

func (p *planner) checkStyles() error {
	for _, key := range slices.Sorted(maps.Keys(p.def.Styles)) {
		if !p.styled[key] {
			return spec.Errorf("styles."+key, "matches no path parameter, form field, "+
				"or query, headers or cookies entry whose whole value is a parameter")
		}
		place, _, _ := strings.Cut(key, ".")
		if allowed := stylesFor(place); !slices.Contains(allowed, p.def.Styles[key].Style) {
			return spec.Errorf("styles."+key, "style %q is not one of %s", p.def.Styles[key].Style, strings.Join(allowed, ", "))
		}
	}
	return nil
}

// loneParam names the parameter that is the whole of t, if there is one.
func loneParam(t template.Template) string {
	if part, ok := t.Only(); ok && part.Kind == template.Param {
		return part.Name
	}
	return ""
}
