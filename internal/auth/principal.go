// Package auth says who is behind a request.
package auth

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/time/rate"
)

// Role says which routes a principal may use.
type Role string

// The roles. An admin may do everything.
const (
	Admin    Role = "admin"
	Agent    Role = "agent"
	Approver Role = "approver"
	Metrics  Role = "metrics"
)

// Valid reports whether r is one of the roles.
func (r Role) Valid() bool { return r == Admin || r == Agent || r == Approver || r == Metrics }

// AllTools stands for every tool in a list of toolsets.
const AllTools = "*"

// Principal is an authenticated caller. It is never changed once made.
type Principal struct {
	Caller   string   `json:"caller"`
	Role     Role     `json:"role"`
	Toolsets []string `json:"toolsets,omitempty"`
	// Context overrides what a request says in Gateway-Context.
	Context map[string]json.RawMessage `json:"context,omitempty"`
	// Limiter bounds the rate of calls. It is nil if there is no bound.
	Limiter *rate.Limiter `json:"-"`
}

// Owns reports whether the principal may act on the calls and workspaces of a caller.
func (p *Principal) Owns(caller string) bool { return p.Role == Admin || p.Caller == caller }

const maxLabelBytes = 256

// CheckLabel refuses text unfit to name a caller, a conversation or an end user.
func CheckLabel(label string) error {
	if label == "" || len(label) > maxLabelBytes || !utf8.ValidString(label) || strings.ContainsFunc(label, unicode.IsControl) {
		return fmt.Errorf("must be 1 to %d bytes of UTF-8 without control characters", maxLabelBytes)
	}
	return nil
}

type principalKey struct{}

// WithPrincipal returns a context that carries p.
func WithPrincipal(ctx context.Context, p *Principal) context.Context {
	return context.WithValue(ctx, principalKey{}, p)
}

// PrincipalFrom returns the principal in ctx, or nil.
func PrincipalFrom(ctx context.Context) *Principal {
	p, _ := ctx.Value(principalKey{}).(*Principal)
	return p
}
