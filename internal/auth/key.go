package auth

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"strings"
	"time"

	"github.com/tool-gateway/gateway/internal/spec"
)

// A key reads tgw_ID_RANDOM. The prefix lets secret scanners find a leaked one.
const (
	keyPrefix   = "tgw_"
	keyIDLength = 12
)

// Grant is what a key is good for.
type Grant struct {
	Principal
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	RateLimit spec.Rate `json:"rateLimit,omitzero"`
}

// Key is a key as it is stored.
type Key struct {
	Grant
	CreatedAt time.Time `json:"createdAt"`
	// Digest can be a plain hash because a key has 128 random bits.
	Digest []byte `json:"digest"`
}

// NewKey makes a key, and returns its id and the token that only its holder will know.
func NewKey(grant Grant) (key Key, id, token string, err error) {
	grant.Role = cmp.Or(grant.Role, Agent)
	if err := grant.check(); err != nil {
		return key, "", "", err
	}
	id = strings.ToLower(rand.Text()[:keyIDLength])
	token = keyPrefix + id + "_" + rand.Text()
	digest := sha256.Sum256([]byte(token))
	return Key{Grant: grant, CreatedAt: time.Now().UTC(), Digest: digest[:]}, id, token, nil
}

func (g *Grant) check() error {
	if err := CheckLabel(g.Caller); err != nil {
		return &spec.FieldError{Field: "caller", Err: err}
	}
	switch {
	case !g.Role.Valid():
		return spec.Errorf("role", "must be admin, agent, approver or metrics")
	case g.Role != Agent && len(g.Toolsets) > 0:
		return spec.Errorf("toolsets", "applies only to the agent role")
	case g.Role != Admin && g.Caller == AdminCaller:
		return spec.Errorf("caller", "%q is the admin key's name, and this key would read its calls", AdminCaller)
	case !g.ExpiresAt.IsZero() && time.Until(g.ExpiresAt) <= 0:
		return spec.Errorf("expiresAt", "is in the past")
	}
	for _, name := range g.Toolsets {
		if name != AllTools && spec.CheckName(name) != nil {
			return spec.Errorf("toolsets", "%q is neither a toolset's name nor %q", name, AllTools)
		}
	}
	return nil
}
