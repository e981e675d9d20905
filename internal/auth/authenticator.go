package auth

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"
	"time"
)

// AdminCaller is the caller behind the admin key.
const AdminCaller = "admin"

// ErrUnauthenticated marks a missing or bad credential.
var ErrUnauthenticated = errors.New("not authenticated")

// Keys finds stored keys.
type Keys interface {
	// Key returns nil if there is no key with that id.
	Key(ctx context.Context, id string) (*Key, error)
}

// Authenticator checks bearer tokens.
type Authenticator struct {
	adminDigest [sha256.Size]byte
	admin       *Principal
	keys        Keys
	issuer      *Issuer
}

// NewAuthenticator accepts the admin key, stored keys and, unless issuer is nil, its JWTs.
func NewAuthenticator(adminKey string, keys Keys, issuer *Issuer) *Authenticator {
	return &Authenticator{
		adminDigest: sha256.Sum256([]byte(adminKey)),
		admin:       &Principal{Caller: AdminCaller, Role: Admin},
		keys:        keys,
		issuer:      issuer,
	}
}

// Issuer returns the OIDC issuer, or nil.
func (a *Authenticator) Issuer() *Issuer { return a.issuer }

// Authenticate returns the principal behind an Authorization header.
func (a *Authenticator) Authenticate(ctx context.Context, authorization string) (*Principal, error) {
	scheme, token, _ := strings.Cut(authorization, " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") || token == "" {
		return nil, fmt.Errorf("%w: send the header Authorization: Bearer KEY", ErrUnauthenticated)
	}
	digest := sha256.Sum256([]byte(token))
	if subtle.ConstantTimeCompare(digest[:], a.adminDigest[:]) == 1 {
		return a.admin, nil
	}
	rest, isKey := strings.CutPrefix(token, keyPrefix)
	if !isKey && a.issuer != nil && strings.Count(token, ".") == 2 {
		return a.issuer.verify(ctx, token, digest)
	}
	var key *Key
	if id, _, _ := strings.Cut(rest, "_"); isKey {
		var err error
		if key, err = a.keys.Key(ctx, id); err != nil {
			return nil, err
		}
	}
	switch {
	case key == nil || subtle.ConstantTimeCompare(digest[:], key.Digest) != 1:
		return nil, fmt.Errorf("%w: the key is unknown or has been revoked", ErrUnauthenticated)
	case !key.ExpiresAt.IsZero() && time.Until(key.ExpiresAt) <= 0:
		return nil, fmt.Errorf("%w: the key expired at %s", ErrUnauthenticated, key.ExpiresAt.Format(time.RFC3339))
	}
	return &key.Principal, nil
}
