package auth

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tool-gateway/gateway/internal/auth/oidctest"
	"github.com/tool-gateway/gateway/internal/spec"
)

const adminKey = "an-admin-key.with.two-dots-like-a-jwt"

type keyMap map[string]*Key

func (m keyMap) Key(_ context.Context, id string) (*Key, error) { return m[id], nil }

func (m keyMap) add(t testing.TB, grant Grant) (token string) {
	t.Helper()
	key, id, token, err := NewKey(grant)
	if err != nil {
		t.Fatal(err)
	}
	m[id] = &key
	return token
}

func TestNewKeyNamesTheMistake(t *testing.T) {
	for _, c := range []struct {
		grant Grant
		field string
	}{
		{Grant{}, "caller"},
		{Grant{Principal: Principal{Caller: "a\nb"}}, "caller"},
		{Grant{Principal: Principal{Caller: "\xff"}}, "caller"},
		{Grant{Principal: Principal{Caller: strings.Repeat("a", 257)}}, "caller"},
		{Grant{Principal: Principal{Caller: AdminCaller}}, "caller"},
		{Grant{Principal: Principal{Caller: "a", Role: "root"}}, "role"},
		{Grant{Principal: Principal{Caller: "a", Role: Admin, Toolsets: []string{"crm"}}}, "toolsets"},
		{Grant{Principal: Principal{Caller: "a", Toolsets: []string{"crm_*"}}}, "toolsets"},
		{Grant{Principal: Principal{Caller: "a"}, ExpiresAt: time.Unix(1, 0)}, "expiresAt"},
	} {
		_, _, _, err := NewKey(c.grant)
		if mistake, ok := errors.AsType[*spec.FieldError](err); !ok || mistake.Field != c.field {
			t.Errorf("%+v: got %v, want a mistake in %s", c.grant, err, c.field)
		}
	}
}

func TestKeyWorksUntilItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keys := keyMap{}
		token := keys.add(t, Grant{Principal: Principal{Caller: "bot"}, ExpiresAt: time.Now().Add(time.Hour)})
		if stored, _ := json.Marshal(keys); strings.Contains(string(stored), token[len(keyPrefix)+keyIDLength+1:]) {
			t.Errorf("the key is stored as it is: %s", stored)
		}
		authenticator := NewAuthenticator(adminKey, keys, nil)
		if p, err := authenticator.Authenticate(t.Context(), "bearer  "+token+"\r"); err != nil || p.Caller != "bot" || p.Role != Agent {
			t.Fatalf("got %+v, %v", p, err)
		}
		time.Sleep(time.Hour)
		if _, err := authenticator.Authenticate(t.Context(), "Bearer "+token); !errors.Is(err, ErrUnauthenticated) || !strings.Contains(err.Error(), "expired") {
			t.Errorf("got %v", err)
		}
	})
}

func FuzzOnlyTheWholeKeyAuthenticates(f *testing.F) {
	keys := keyMap{}
	token := keys.add(f, Grant{Principal: Principal{Caller: "bot"}})
	authenticator := NewAuthenticator(adminKey, keys, nil)
	for _, header := range []string{
		"", "Bearer", "Bearer ", "Bearer tgw_", "Bearer a.b.c", token, "Basic " + token, "Bearer " + token, "Bearer " + token + "A",
		"Bearer " + token[:len(token)-1], "Bearer " + token[:len(keyPrefix)+keyIDLength], "Bearer " + adminKey, "Bearer " + adminKey[1:],
	} {
		f.Add(header)
	}
	f.Fuzz(func(t *testing.T, header string) {
		var want Role
		if words := strings.Fields(header); len(words) == 2 && strings.HasPrefix(strings.ToLower(header), "bearer ") {
			want = map[string]Role{token: Agent, adminKey: Admin}[words[1]]
		}
		p, err := authenticator.Authenticate(t.Context(), header)
		if want == "" && !errors.Is(err, ErrUnauthenticated) || want != "" && (err != nil || p.Role != want) {
			t.Errorf("%q: got %+v, %v", header, p, err)
		}
	})
}

func trusting(t *testing.T, url string) *Authenticator {
	t.Helper()
	issuer, err := NewIssuer(t.Context(), IssuerConfig{
		URL: url, Audience: oidctest.Audience, CallerClaim: "sub", RoleClaim: "realm.roles", ToolsetsClaim: "https://a.example/tools",
		ContextClaims: map[string]string{"org": "org"},
	})
	if err != nil {
		t.Fatal(err)
	}
	return NewAuthenticator(adminKey, keyMap{}, issuer)
}

func TestClaimsMapToAPrincipal(t *testing.T) {
	issuer := oidctest.Start(t)
	authenticator := trusting(t, issuer.URL)
	roles := func(roles any) oidctest.Claims {
		return oidctest.Claims{"org": 1, "realm": map[string]any{"roles": roles}}
	}
	for _, c := range []struct {
		claims oidctest.Claims
		want   string
	}{
		{oidctest.Claims{"org": json.Number("1234567890123456789")}, `"role":"agent","context":{"org":1234567890123456789}`},
		{oidctest.Claims{"org": 1, "https://a.example/tools": "crm wiki"}, `"toolsets":["crm","wiki"]`},
		{oidctest.Claims{"org": 1, "https://a.example/tools": []string{"crm"}}, `"toolsets":["crm"]`},
		{oidctest.Claims{"org": 1, "https://a.example/tools": []any{"*", 1}}, `"role":"agent","context"`},
		{oidctest.Claims{"org": 1, "aud": []string{"other", oidctest.Audience}}, `"caller":"ann"`},
		{roles("approver"), `"role":"approver"`},
		{roles([]string{"staff", "admin", "agent"}), `"role":"admin"`},
		{roles([]string{"approver", "agent"}), `"role":"agent"`},
		{roles("administrator"), `"role":"agent"`},
		{roles(map[string]bool{"admin": true}), `"role":"agent"`},
	} {
		p, err := authenticator.Authenticate(t.Context(), "Bearer "+issuer.Token(c.claims))
		if got, _ := json.Marshal(p); err != nil || !strings.Contains(string(got), c.want) {
			t.Errorf("%v: got %s, %v; want %s", c.claims, got, err, c.want)
		}
	}
	if p, err := authenticator.Authenticate(t.Context(), "Bearer "+adminKey); err != nil || p.Role != Admin {
		t.Errorf("the admin key gave %+v, %v", p, err)
	}
}

func TestBadTokensAreRefused(t *testing.T) {
	issuer, stranger := oidctest.Start(t), oidctest.Start(t)
	authenticator := trusting(t, issuer.URL)
	with := func(name string, value any) string {
		claims := oidctest.Claims{"org": 1}
		claims[name] = value
		return issuer.Token(claims)
	}
	good, other := strings.Split(with("sub", "ann"), "."), strings.Split(with("sub", "bob"), ".")
	for name, token := range map[string]string{
		"another issuer":     with("iss", stranger.URL),
		"another audience":   with("aud", "other"),
		"no audience":        with("aud", nil),
		"expired":            with("exp", time.Now().Add(-time.Minute).Unix()),
		"no expiry":          with("exp", nil),
		"not valid yet":      with("nbf", time.Now().Add(time.Hour).Unix()),
		"no caller":          with("sub", nil),
		"the admin's name":   with("sub", AdminCaller),
		"no context claim":   with("org", nil),
		"another signer":     stranger.Token(oidctest.Claims{"org": 1, "iss": issuer.URL}),
		"a changed payload":  good[0] + "." + other[1] + "." + good[2],
		"the none algorithm": base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + good[1] + ".",
	} {
		if p, err := authenticator.Authenticate(t.Context(), "Bearer "+token); !errors.Is(err, ErrUnauthenticated) {
			t.Errorf("%s: got %+v, %v", name, p, err)
		}
	}
	if _, err := NewIssuer(t.Context(), IssuerConfig{URL: issuer.URL}); err == nil || !strings.Contains(err.Error(), "audience") {
		t.Errorf("without an audience: got %v", err)
	}
}
