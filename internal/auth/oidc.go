package auth

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	issuerTimeout  = 10 * time.Second
	rememberedJWTs = 4096
)

// IssuerConfig says whose JWTs to accept and which claims mean what. A claim's name may be a dotted path.
type IssuerConfig struct {
	URL           string
	Audience      string
	CallerClaim   string
	RoleClaim     string
	ToolsetsClaim string
	// ContextClaims maps a name in the context to its claim.
	ContextClaims map[string]string
}

// Issuer verifies the JWTs of one OIDC issuer.
type Issuer struct {
	IssuerConfig
	verifier *oidc.IDTokenVerifier
	// verified spares each call a signature check.
	verified *lru.Cache[[sha256.Size]byte, verifiedJWT]
}

type verifiedJWT struct {
	principal *Principal
	expiry    time.Time
}

// NewIssuer reads the issuer's discovery document.
func NewIssuer(ctx context.Context, config IssuerConfig) (*Issuer, error) {
	if config.Audience == "" {
		return nil, errors.New("an OIDC issuer needs an audience, or tokens meant for any other service would be accepted")
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, &http.Client{Timeout: issuerTimeout}), config.URL)
	if err != nil {
		return nil, fmt.Errorf("read the OIDC issuer %s: %w", config.URL, err)
	}
	verified, err := lru.New[[sha256.Size]byte, verifiedJWT](rememberedJWTs)
	return &Issuer{IssuerConfig: config, verifier: provider.Verifier(&oidc.Config{ClientID: config.Audience}), verified: verified}, err
}

func (i *Issuer) verify(ctx context.Context, token string, digest [sha256.Size]byte) (*Principal, error) {
	if known, ok := i.verified.Get(digest); ok && time.Until(known.expiry) > 0 {
		return known.principal, nil
	}
	jwt, err := i.verifier.Verify(ctx, token)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnauthenticated, err)
	}
	var all claims
	if err := jwt.Claims(&all); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnauthenticated, err)
	}
	principal, err := i.principal(all)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnauthenticated, err)
	}
	i.verified.Add(digest, verifiedJWT{principal, jwt.Expiry})
	return principal, nil
}

func (i *Issuer) principal(all claims) (*Principal, error) {
	p := &Principal{Role: Agent, Toolsets: all.words(i.ToolsetsClaim), Context: map[string]json.RawMessage{}}
	if json.Unmarshal(all.get(i.CallerClaim), &p.Caller) != nil || CheckLabel(p.Caller) != nil {
		return nil, fmt.Errorf("the token's %q claim does not name a caller", i.CallerClaim)
	}
	for _, role := range []Role{Metrics, Approver, Agent, Admin} {
		if slices.Contains(all.words(i.RoleClaim), string(role)) {
			p.Role = role
		}
	}
	if p.Caller == AdminCaller && p.Role != Admin {
		return nil, fmt.Errorf("the caller name %q is reserved for admins", AdminCaller)
	}
	for name, claim := range i.ContextClaims {
		// Without this, the request's own header could supply what the token was meant to vouch for.
		if p.Context[name] = all.get(claim); p.Context[name] == nil {
			return nil, fmt.Errorf("the token has no %q claim", claim)
		}
	}
	return p, nil
}

type claims map[string]json.RawMessage

// get tries the whole name first, since namespaced claims are URLs and hold dots.
func (c claims) get(name string) json.RawMessage {
	outer, inner, nested := strings.Cut(name, ".")
	var within claims
	if value, ok := c[name]; ok || !nested || json.Unmarshal(c[outer], &within) != nil {
		return value
	}
	return within.get(inner)
}

// words reads a list of strings, or one string that spaces divide, as in a scope.
func (c claims) words(name string) (words []string) {
	var joined string
	if json.Unmarshal(c.get(name), &joined) == nil {
		return strings.Fields(joined)
	}
	if json.Unmarshal(c.get(name), &words) != nil {
		return nil
	}
	return words
}
