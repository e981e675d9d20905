package rest

import (
	"net/http"
	"strings"
	"time"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/store"
)

const resourceMetadataPath = "/.well-known/oauth-protected-resource"

type shownKey struct {
	ID    string `json:"id"`
	Token string `json:"key,omitzero"`
	auth.Grant
	CreatedAt time.Time `json:"createdAt"`
}

func (s *Server) whoami(x *exchange) error {
	return x.sendJSON(http.StatusOK, auth.Principal{Caller: x.principal.Caller, Role: x.principal.Role, Toolsets: x.principal.Toolsets})
}

func (s *Server) listKeys(x *exchange) error {
	snapshot, err := s.fresh(x.ctx())
	if err != nil {
		return err
	}
	var list struct {
		Keys []shownKey `json:"keys"`
	}
	for _, item := range snapshot.Keys.Sorted() {
		list.Keys = append(list.Keys, shownKey{ID: item.Name, Grant: item.Value.Grant, CreatedAt: item.Value.CreatedAt})
	}
	return x.sendJSON(http.StatusOK, list)
}

func (s *Server) postKey(x *exchange) error {
	var grant auth.Grant
	if err := s.readJSON(x, &grant); err != nil {
		return err
	}
	key, id, token, err := auth.NewKey(grant)
	if err != nil {
		return err
	}
	if _, err := s.edit(x, func(d *registry.Draft) error { return d.PutKey(id, key) }); err != nil {
		return err
	}
	x.Header().Set("Cache-Control", "no-store")
	return x.sendJSON(http.StatusCreated, shownKey{id, token, key.Grant, key.CreatedAt})
}

func (s *Server) deleteKey(x *exchange) error { return s.remove(x, store.KindKey, x.param("id")) }

func (s *Server) remove(x *exchange, kind store.Kind, name string) error {
	if _, err := s.edit(x, func(d *registry.Draft) error { return d.Delete(registry.OriginAPI, kind, name) }); err != nil {
		return err
	}
	return x.noContent()
}

// challenge points a client at the metadata of the very resource it asked for, as RFC 9728 requires.
func (s *Server) challenge(x *exchange) string {
	if s.Auth.Issuer() == nil {
		return "Bearer"
	}
	resource := ""
	if path := x.request.URL.EscapedPath(); strings.HasPrefix(path, "/mcp") {
		resource = path
	}
	return `Bearer resource_metadata="` + s.baseURL(x) + resourceMetadataPath + resource + `"`
}

func (s *Server) resourceMetadata(x *exchange) error {
	issuer := s.Auth.Issuer()
	if issuer == nil {
		return refusal(http.StatusNotFound, "this gateway has no OIDC issuer; it takes its own keys as bearer tokens")
	}
	return x.sendJSON(http.StatusOK, struct {
		Resource string   `json:"resource"`
		Servers  []string `json:"authorization_servers"`
		Methods  []string `json:"bearer_methods_supported"`
	}{s.baseURL(x) + strings.TrimPrefix(x.request.URL.EscapedPath(), resourceMetadataPath), []string{issuer.URL}, []string{"header"}})
}

func (s *Server) baseURL(x *exchange) string {
	switch {
	case s.PublicURL != "":
		return strings.TrimSuffix(s.PublicURL, "/")
	case x.request.TLS != nil:
		return "https://" + x.request.Host
	}
	return "http://" + x.request.Host
}
