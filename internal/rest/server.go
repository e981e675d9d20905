// Package rest is the HTTP door: it decodes requests, calls the layers below and encodes their answers.
package rest

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/tool-gateway/gateway/api"
	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/budget"
	"github.com/tool-gateway/gateway/internal/call"
	"github.com/tool-gateway/gateway/internal/console"
	"github.com/tool-gateway/gateway/internal/mcpserver"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/secret"
	"github.com/tool-gateway/gateway/internal/source"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/internal/telemetry"
	"github.com/tool-gateway/gateway/internal/workspace"
)

// Config is what a Server needs.
type Config struct {
	Auth       *auth.Authenticator
	Pipeline   *call.Pipeline
	Registry   *registry.Registry
	Sources    *source.Manager
	Workspaces *workspace.Service
	MCP        *mcpserver.Server
	Keyring    *secret.Keyring
	Memory     *budget.Memory
	Metrics    *telemetry.Metrics
	Log        *slog.Logger
	// PublicURL is where clients reach the gateway. If it is empty, each request's Host is used.
	PublicURL string

	MaxBodyBytes, MaxUploadBytes int64
	MaxDepth, MaxConnections     int
}

// Server serves the API.
type Server struct {
	Config
	router   *chi.Mux
	draining atomic.Bool
	// connections holds a token for each open one.
	connections chan struct{}
}

// New returns a server with every route of api/openapi.yaml.
func New(config Config) *Server {
	s := &Server{Config: config, router: chi.NewRouter(), connections: make(chan struct{}, config.MaxConnections)}
	s.router.Use(middleware.GetHead)
	s.router.NotFound(s.serve("(unknown)", s.noRoute, nil))
	s.router.MethodNotAllowed(s.serve("(unknown)", s.noMethod, nil))
	// An admin may use every route.
	route := func(method, pattern string, handle handler, roles ...auth.Role) {
		s.router.Method(method, pattern, s.serve(pattern, handle, append(roles, auth.Admin)))
	}
	open := func(pattern string, handle handler) { s.router.Get(pattern, s.serve(pattern, handle, nil)) }
	const get, put, post, del = http.MethodGet, http.MethodPut, http.MethodPost, http.MethodDelete

	route(post, "/v1/invoke", s.invoke, auth.Agent)
	route(post, "/v1/turns", s.postTurn, auth.Agent)
	route(get, "/v1/turns", s.getTurn, auth.Agent)
	route(post, "/mcp", s.mcp, auth.Agent)
	route(get, "/mcp", s.mcp, auth.Agent)
	route(post, "/mcp/{toolset}", s.mcp, auth.Agent)
	route(get, "/mcp/{toolset}", s.mcp, auth.Agent)

	route(get, "/v1/calls", s.listCalls, auth.Agent, auth.Approver)
	route(get, "/v1/calls/{id}", s.getCall, auth.Agent, auth.Approver)
	route(post, "/v1/calls/{id}/approve", s.decide(true), auth.Approver)
	route(post, "/v1/calls/{id}/deny", s.decide(false), auth.Approver)
	route(post, "/v1/calls/{id}/cancel", s.cancelCall, auth.Agent)

	route(get, "/v1/tools", s.listTools, auth.Agent)
	route(post, "/v1/tools", s.postTool)
	route(get, "/v1/tools/{name}", s.getTool, auth.Agent)
	route(put, "/v1/tools/{name}", s.putTool)
	route(del, "/v1/tools/{name}", s.delete(store.KindTool))
	route(get, "/v1/tools/{name}/versions", s.listVersions)
	route(post, "/v1/tools/{name}/rollback", s.rollback)

	for _, c := range []routes{s.toolsets(), s.sources(), s.hooks()} {
		route(get, c.path, c.list)
		route(get, c.path+"/{name}", c.get)
		route(put, c.path+"/{name}", c.put)
		route(del, c.path+"/{name}", c.delete)
	}
	route(post, "/v1/sources/{name}/refresh", s.refreshSource)

	route(get, "/v1/conversations/{id}/files", s.listFiles, auth.Agent)
	route(get, "/v1/conversations/{id}/files/*", s.getFile, auth.Agent)
	route(put, "/v1/conversations/{id}/files/*", s.putFile, auth.Agent)
	route(del, "/v1/conversations/{id}/files/*", s.deleteFile, auth.Agent)

	route(get, "/v1/whoami", s.whoami, auth.Agent, auth.Approver, auth.Metrics)
	route(get, "/v1/keys", s.listKeys)
	route(post, "/v1/keys", s.postKey)
	route(del, "/v1/keys/{id}", s.deleteKey)
	route(get, "/v1/secrets", s.listSecrets)
	route(put, "/v1/secrets/{name}", s.putSecret)
	route(del, "/v1/secrets/{name}", s.deleteSecret)
	route(post, "/v1/secret-key/rotate", s.rotateSecretKey)
	route(get, "/v1/audit", s.listChanges)

	route(get, "/v1/stats", s.stats, auth.Metrics)
	route(get, "/metrics", wrap(s.Metrics.Handler()), auth.Metrics)
	open("/healthz", func(x *exchange) error { return x.send(http.StatusOK, "text/plain", []byte("ok\n")) })
	open("/readyz", s.ready)
	open("/openapi.yaml", func(x *exchange) error { return x.send(http.StatusOK, "application/yaml", api.OpenAPI) })
	openAPIJSON := sync.OnceValue(api.OpenAPIJSON)
	open("/openapi.json", func(x *exchange) error { return x.send(http.StatusOK, jsonType, openAPIJSON()) })
	toolsFileSchema := sync.OnceValue(api.ToolsFileSchema)
	open("/tools.schema.json", func(x *exchange) error { return x.send(http.StatusOK, jsonType, toolsFileSchema()) })
	for _, pattern := range []string{"/", "/ui", "/ui/*"} {
		open(pattern, wrap(http.HandlerFunc(console.Serve)))
	}
	open(resourceMetadataPath, s.resourceMetadata)
	open(resourceMetadataPath+"/*", s.resourceMetadata)
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.router.ServeHTTP(w, r) }

// Routes lists the routes, to be compared with the contract.
func (s *Server) Routes() chi.Routes { return s.router }

// FailReadiness turns load balancers away, and has clients drop their connections after each answer.
func (s *Server) FailReadiness() { s.draining.Store(true) }

// edit changes the configuration in the name of the request's caller.
func (s *Server) edit(x *exchange, change func(*registry.Draft) error) (*registry.Snapshot, error) {
	return s.Registry.Edit(x.ctx(), x.principal.Caller, change)
}

// fresh is for admins' reads, which should show what any replica has just stored.
func (s *Server) fresh(ctx context.Context) (*registry.Snapshot, error) {
	return s.Registry.Refresh(ctx)
}

func wrap(h http.Handler) handler {
	return func(x *exchange) error {
		h.ServeHTTP(x, x.request)
		return nil
	}
}
