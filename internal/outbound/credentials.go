package outbound

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"golang.org/x/net/http/httpguts"

	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
)

// Credentials are the headers and the OAuth 2 token that requests to an upstream carry.
type Credentials struct {
	headers []Header
	oauth   *grant
}

// NewCredentials checks header templates, which may use secrets and context, and an optional
// OAuth 2 grant, whose tokens are fetched through transport. A mistake is a [spec.FieldError]
// under "headers" or "oauth2".
func NewCredentials(headers map[string]string, oauth *spec.OAuth2, transport http.RoundTripper) (*Credentials, error) {
	parsed, err := ParseHeaders(headers, nil)
	if err != nil {
		return nil, err
	}
	return newCredentials(parsed, oauth, transport, &tokenCache{})
}

// Credentials is like [NewCredentials], but tools with the same grant share its tokens.
func (c *Client) Credentials(headers []Header, oauth *spec.OAuth2) (*Credentials, error) {
	return newCredentials(headers, oauth, c.repeatable, &c.tokens)
}

func newCredentials(headers []Header, oauth *spec.OAuth2, transport http.RoundTripper, tokens *tokenCache) (*Credentials, error) {
	c := &Credentials{headers: headers}
	if oauth == nil {
		return c, nil
	}
	if slices.ContainsFunc(headers, func(h Header) bool { return h.Name == "Authorization" }) {
		return nil, spec.Errorf("oauth2", "cannot be combined with an Authorization header")
	}
	var err error
	c.oauth, err = newGrant(oauth, transport, tokens)
	return c, err
}

// Apply sets the headers, fetching a token if none is cached. [template.Refusal] turns its error into a result.
func (c *Credentials) Apply(ctx context.Context, v *template.Values, header http.Header) error {
	for _, h := range c.headers {
		if err := h.apply(v, header); err != nil {
			return err
		}
	}
	if c.oauth == nil {
		return nil
	}
	token, err := c.oauth.token(ctx, v)
	if err != nil {
		return err
	}
	v.Conceal(token)
	header.Set("Authorization", bearer+token)
	return nil
}

// Rejected forgets the token in a request's header after the upstream answered 401,
// so that the next call fetches a new one.
func (c *Credentials) Rejected(header http.Header) {
	if c.oauth != nil {
		c.oauth.tokens.forget(header.Get("Authorization"))
	}
}

// Header is a request header whose value is a template.
type Header struct {
	// Name is in canonical form.
	Name  string
	Value template.Template
}

// ParseHeaders checks header templates, which may use params. A mistake is a [spec.FieldError] under "headers".
func ParseHeaders(headers map[string]string, params template.Params) ([]Header, error) {
	var parsed []Header
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		h, err := parseHeader(name, headers[name], params)
		if err == nil && slices.ContainsFunc(parsed, func(other Header) bool { return other.Name == h.Name }) {
			err = errors.New("is given twice; header names ignore case")
		}
		if err != nil {
			return nil, &spec.FieldError{Field: "headers." + name, Err: err}
		}
		parsed = append(parsed, h)
	}
	return parsed, nil
}

// TransportHeader reports whether the named header belongs to the connection rather than to a tool.
func TransportHeader(name string) bool {
	switch http.CanonicalHeaderKey(name) {
	case "Host", "Connection", "Content-Length", "Transfer-Encoding", "Accept-Encoding", "Upgrade", "Te", "Trailer":
		return true
	}
	return false
}

func parseHeader(name, value string, params template.Params) (Header, error) {
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return Header{}, errors.New("is not a valid header name")
	case TransportHeader(name):
		return Header{}, errors.New("is set by the gateway")
	case !httpguts.ValidHeaderFieldValue(value):
		return Header{}, errors.New("holds a line break or control character")
	}
	parsed, err := params.Parse(value)
	return Header{http.CanonicalHeaderKey(name), parsed}, err
}

func (h Header) apply(v *template.Values, header http.Header) error {
	text, present, err := h.Value.Text(v)
	if !present {
		return err
	}
	return h.Set(v, header, text)
}

// Set adds text, made from the header's template, to a request. Text that no header can hold is refused.
func (h Header) Set(v *template.Values, header http.Header, text string) error {
	if httpguts.ValidHeaderFieldValue(text) {
		header[h.Name] = []string{text}
		return nil
	}
	const problem = "%s goes in the header %s, so it cannot hold a line break or control character"
	culprit := "a value"
	for _, part := range h.Value.Parts() {
		if piece, _, _ := v.Text(part); !httpguts.ValidHeaderFieldValue(piece) {
			if culprit = part.String(); part.Kind == template.Secret {
				return fmt.Errorf(problem, culprit, h.Name)
			}
		}
	}
	return template.Unfitf(problem, culprit, h.Name)
}
