package outbound

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
)

const (
	bearer       = "Bearer "
	tokenTimeout = 30 * time.Second
	// maxTokenLife also applies to a token that names no expiry.
	maxTokenLife = time.Hour
	renewalLead  = 10 * time.Second
)

// grant is one way to get tokens. Its client may differ between end users, as their secrets do.
type grant struct {
	tokenURL, scopes string
	id, secret       template.Template
	client           *http.Client
	tokens           *tokenCache
}

func newGrant(def *spec.OAuth2, transport http.RoundTripper, tokens *tokenCache) (*grant, error) {
	if _, err := ParseURL(def.TokenURL); err != nil {
		return nil, spec.Errorf("oauth2.tokenUrl", "%w", err)
	}
	g := &grant{
		tokenURL: def.TokenURL,
		scopes:   strings.Join(def.Scopes, " "),
		client:   &http.Client{Transport: transport, CheckRedirect: SameOrigin},
		tokens:   tokens,
	}
	var err error
	if g.id, err = parseCredential("oauth2.clientId", def.ClientID); err != nil {
		return nil, err
	}
	if g.secret, err = parseCredential("oauth2.clientSecret", def.ClientSecret); err != nil {
		return nil, err
	}
	return g, nil
}

func parseCredential(field, text string) (template.Template, error) {
	if text == "" {
		return template.Template{}, spec.Errorf(field, "is required")
	}
	parsed, err := template.Params(nil).Parse(text)
	if err != nil {
		return parsed, spec.Errorf(field, "%w", err)
	}
	return parsed, nil
}

func (g *grant) token(ctx context.Context, v *template.Values) (string, error) {
	id, _, err := g.id.Text(v)
	if err != nil {
		return "", err
	}
	secret, _, err := g.secret.Text(v)
	if err != nil {
		return "", err
	}
	v.Conceal(secret)
	token := g.tokens.get(tokenKey{g.tokenURL, g.scopes, id, secret}, g.client)
	select {
	case <-token.ready:
		err = token.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return "", fmt.Errorf("no OAuth 2 token could be obtained: %w", err)
	}
	return token.value, nil
}

type tokenKey struct{ tokenURL, scopes, id, secret string }

// cachedToken is a token, or a fetch that calls wait for together.
type cachedToken struct {
	ready chan struct{}
	// These are written once, under the cache's lock and before ready closes.
	value   string
	err     error
	renewAt time.Time
}

func (t *cachedToken) spent() bool { return !t.renewAt.IsZero() && !time.Now().Before(t.renewAt) }

type tokenCache struct {
	mu     sync.Mutex
	tokens map[tokenKey]*cachedToken
}

func (c *tokenCache) get(key tokenKey, client *http.Client) *cachedToken {
	c.mu.Lock()
	defer c.mu.Unlock()
	if token := c.tokens[key]; token != nil && !token.spent() {
		return token
	}
	if c.tokens == nil {
		c.tokens = map[tokenKey]*cachedToken{}
	}
	maps.DeleteFunc(c.tokens, func(_ tokenKey, token *cachedToken) bool { return token.spent() })
	token := &cachedToken{ready: make(chan struct{})}
	c.tokens[key] = token
	// The fetch belongs to no one call, so that a caller who gives up fails no other.
	go func() {
		value, life, err := fetchToken(key, client)
		c.mu.Lock()
		defer c.mu.Unlock()
		token.value, token.err, token.renewAt = value, err, time.Now().Add(life-min(renewalLead, life/2))
		close(token.ready)
	}()
	return token
}

func (c *tokenCache) forget(authorization string) {
	value, ok := strings.CutPrefix(authorization, bearer)
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.tokens, func(_ tokenKey, token *cachedToken) bool { return ok && token.value == value })
}

func fetchToken(key tokenKey, client *http.Client) (value string, life time.Duration, err error) {
	ctx, cancel := context.WithTimeout(context.WithValue(context.Background(), oauth2.HTTPClient, client), tokenTimeout)
	defer cancel()
	config := clientcredentials.Config{
		TokenURL: key.tokenURL, ClientID: key.id, ClientSecret: key.secret, Scopes: strings.Fields(key.scopes),
	}
	token, err := config.Token(ctx)
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// The rest of the answer may echo the credentials in a form that nothing would scrub.
		return "", 0, errors.New(strings.TrimSpace("the token endpoint answered " + refused.Response.Status + " " + refused.ErrorCode))
	}
	if err != nil {
		return "", 0, WithoutURL(err)
	}
	if token.Expiry.IsZero() {
		return token.AccessToken, maxTokenLife, nil
	}
	return token.AccessToken, min(time.Until(token.Expiry), maxTokenLife), nil
}
