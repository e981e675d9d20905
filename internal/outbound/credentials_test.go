package outbound

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
	"github.com/tool-gateway/gateway/tool"
)

// oneSecret has the same value under every name.
type oneSecret struct {
	value     string
	concealed []string
}

func (s *oneSecret) Secret(string) (string, error) { return s.value, nil }
func (s *oneSecret) Conceal(value string)          { s.concealed = append(s.concealed, value) }

func apply(t *testing.T, c *Credentials, secret *oneSecret) (http.Header, error) {
	v, _ := template.NewValues(template.WithSecrets(t.Context(), secret), nil)
	header := http.Header{}
	return header, c.Apply(t.Context(), v, header)
}

// tokenEndpoint issues "SECRET-N" as its Nth token.
func tokenEndpoint(t *testing.T, expiresIn int) *spec.OAuth2 {
	var issued atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		id, secret, _ := r.BasicAuth()
		if id != "app" || secret == "wrong" || r.FormValue("grant_type") != "client_credentials" || r.FormValue("scope") != "read write" {
			w.WriteHeader(http.StatusUnauthorized)
			_, _ = fmt.Fprint(w, `{"error":"invalid_client","error_description":"wrong"}`)
			return
		}
		_, _ = fmt.Fprintf(w, `{"access_token":"%s-%d","token_type":"bearer","expires_in":%d}`, secret, issued.Add(1), expiresIn)
	}))
	t.Cleanup(server.Close)
	return &spec.OAuth2{TokenURL: server.URL, ClientID: "app", ClientSecret: "{{secret.app}}", Scopes: []string{"read", "write"}}
}

func wantToken(t *testing.T, c *Credentials, secret, token string) http.Header {
	t.Helper()
	secrets := &oneSecret{value: secret}
	header, err := apply(t, c, secrets)
	if err != nil || header.Get("Authorization") != "Bearer "+token || !slices.Contains(secrets.concealed, token) {
		t.Errorf("got %v, %v, concealing %q; want %s", header, err, secrets.concealed, token)
	}
	return header
}

func TestTokensAreSharedBetweenToolsButNotBetweenUsers(t *testing.T) {
	client, grant := NewClient(), tokenEndpoint(t, 3600)
	defer client.Close()
	var calls sync.WaitGroup
	for range 20 {
		credentials, _ := client.Credentials(nil, grant)
		calls.Go(func() { wantToken(t, credentials, "ann", "ann-1") })
	}
	calls.Wait()
	credentials, _ := client.Credentials(nil, grant)
	credentials.Rejected(wantToken(t, credentials, "bob", "bob-2"))
	wantToken(t, credentials, "bob", "bob-3")
	wantToken(t, credentials, "ann", "ann-1")
}

func TestTokensExpireAndFailuresAreNotKept(t *testing.T) {
	credentials, _ := NewCredentials(nil, tokenEndpoint(t, -1), NewTransport())
	_, err := apply(t, credentials, &oneSecret{value: "wrong"})
	if template.Refusal(err).Outcome != tool.Unavailable || !strings.HasSuffix(err.Error(), "401 Unauthorized invalid_client") {
		t.Errorf("got %v", err)
	}
	wantToken(t, credentials, "ann", "ann-1")
	wantToken(t, credentials, "ann", "ann-2")
}

func TestSecretUnfitForAHeaderIsNotTheModelsFault(t *testing.T) {
	credentials, _ := NewCredentials(map[string]string{"x-key": "k {{secret.a}}"}, nil, nil)
	if header, err := apply(t, credentials, &oneSecret{value: "v"}); err != nil || header.Get("X-Key") != "k v" {
		t.Errorf("got %v, %v", header, err)
	}
	_, err := apply(t, credentials, &oneSecret{value: "hush\n"})
	if template.Refusal(err).Outcome != tool.Unavailable || strings.Contains(err.Error(), "hush") {
		t.Errorf("got %v", err)
	}
}
