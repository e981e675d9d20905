package openapi

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"github.com/tool-gateway/gateway/internal/outbound"
	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
)

type server struct {
	URL       string `json:"url"`
	Variables map[string]struct {
		Default json.RawMessage `json:"default"`
	} `json:"variables"`
}

// locator decides where requests go, and so who sees the source's credentials.
type locator struct {
	// document and base are nil unless the source gives them.
	document, base *url.URL
	// baseTemplate is baseUrl as written.
	baseTemplate   string
	hasCredentials bool
}

func newLocator(src spec.Source) (*locator, error) {
	def := src.OpenAPI
	if (def.URL == "") == (len(def.Document) == 0) {
		return nil, spec.Errorf("openapi", "needs exactly one of url and document")
	}
	l := &locator{baseTemplate: def.BaseURL, hasCredentials: len(src.Headers) > 0 || src.OAuth2 != nil}
	var err error
	if def.URL != "" {
		if l.document, err = outbound.ParseURL(def.URL); err != nil {
			return nil, spec.Errorf("openapi.url", "%w", err)
		}
	}
	if def.BaseURL != "" {
		if l.base, err = outbound.ParseURL(def.BaseURL); err == nil {
			_, err = template.Params(nil).Parse(def.BaseURL)
		}
		if err != nil {
			return nil, spec.Errorf("openapi.baseUrl", "%w", err)
		}
	}
	return l, nil
}

// baseFor returns the template that an operation's URL starts with. own holds the
// servers of the operation or its path, and root those of the description.
func (l *locator) baseFor(own, root []server) (string, error) {
	if l.base != nil {
		return l.baseTemplate, nil
	}
	if len(own) == 0 {
		own = root
	}
	chosen, err := l.first(own)
	if err != nil {
		return "", err
	}
	// A description given inline is the operator's own word, and cannot change behind their back.
	home := l.document
	if home == nil {
		home, _ = l.first(root)
	}
	if l.hasCredentials && (home == nil || outbound.Origin(home) != outbound.Origin(chosen)) {
		return "", fmt.Errorf("the source's credentials would go to %s, which only the description names; "+
			"set baseUrl to say where they may go", outbound.Origin(chosen))
	}
	return template.Literal(chosen.String()), nil
}

func (l *locator) first(servers []server) (*url.URL, error) {
	address := "/"
	if len(servers) > 0 && servers[0].URL != "" {
		var defaults []string
		for name, variable := range servers[0].Variables {
			defaults = append(defaults, "{"+name+"}", rawjson.Text(variable.Default))
		}
		address = strings.NewReplacer(defaults...).Replace(servers[0].URL)
	}
	if relative, err := url.Parse(address); err == nil && l.document != nil {
		address = l.document.ResolveReference(relative).String()
	}
	u, err := outbound.ParseURL(address)
	if err != nil {
		return nil, fmt.Errorf("the description names no usable server (%q); set baseUrl", address)
	}
	return u, nil
}
