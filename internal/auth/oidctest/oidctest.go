// Package oidctest runs an OIDC issuer on loopback, for tests.
package oidctest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
)

// Audience is the one that tokens name unless told otherwise.
const Audience = "tool-gateway"

// Claims are a token's payload.
type Claims map[string]any

// Issuer serves a discovery document and its public key.
type Issuer struct {
	URL string

	t   testing.TB
	key crypto.Signer
}

// Start runs an issuer until the test ends.
func Start(t testing.TB) *Issuer {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	handler := &oidctest.Server{
		PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k1", Algorithm: oidc.ES256}},
		Algorithms: []string{oidc.ES256},
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	handler.SetIssuer(server.URL)
	return &Issuer{URL: server.URL, t: t, key: key}
}

// Token signs claims over those of a token that is good for an hour. A nil value removes a claim.
func (i *Issuer) Token(claims Claims) string {
	i.t.Helper()
	all := Claims{"iss": i.URL, "aud": Audience, "sub": "ann", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, claims)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	payload, err := json.Marshal(all)
	if err != nil {
		i.t.Fatal(err)
	}
	return oidctest.SignIDToken(i.key, "k1", oidc.ES256, string(payload))
}
