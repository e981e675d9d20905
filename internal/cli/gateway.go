package cli

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/budget"
	"github.com/tool-gateway/gateway/internal/call"
	"github.com/tool-gateway/gateway/internal/ledger"
	"github.com/tool-gateway/gateway/internal/mcpserver"
	"github.com/tool-gateway/gateway/internal/outbound"
	"github.com/tool-gateway/gateway/internal/postgres"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/rest"
	"github.com/tool-gateway/gateway/internal/secret"
	"github.com/tool-gateway/gateway/internal/source"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/internal/telemetry"
	"github.com/tool-gateway/gateway/internal/template"
	"github.com/tool-gateway/gateway/internal/workspace"
	"github.com/tool-gateway/gateway/tool"
)

// gateway is the wiring of one running replica.
type gateway struct {
	settings *serveCommand
	log      *slog.Logger
	// closers run in reverse, so that each part stops before those it depends on.
	closers []func()

	adminKey, adminKeyPath string
	listener               net.Listener
	url                    string

	metrics    *telemetry.Metrics
	store      *store.Store
	executors  *executors
	registry   *registry.Registry
	workspaces *workspace.Service
	pipeline   *call.Pipeline
	sources    *source.Manager
	api        *rest.Server
}

// open starts every part in order. ctx bounds the start only.
func (g *gateway) open(ctx context.Context, tools []tool.Tool) (err error) {
	g.metrics = telemetry.NewMetrics()
	if g.adminKey, g.adminKeyPath, err = loadAdminKey(g.settings.DataDir); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{
		g.openStore,
		func(context.Context) error { return g.listen() },
		g.openRegistry,
		g.openPipeline,
		func(ctx context.Context) error { return g.loadTools(ctx, tools) },
		g.openAPI,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	g.background(g.sources.Run)
	g.background(func(context.Context) { g.pipeline.RunQueue() })
	return nil
}

func (g *gateway) onClose(closer func()) { g.closers = append(g.closers, closer) }

func (g *gateway) close() {
	for _, closer := range slices.Backward(g.closers) {
		closer()
	}
}

// onCloseWithin gives a closer that needs the network a deadline.
func (g *gateway) onCloseWithin(closer func(context.Context)) {
	g.onClose(func() {
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		closer(ctx)
	})
}

// background runs a loop until its turn to stop comes.
func (g *gateway) background(run func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		run(ctx)
	}()
	g.onClose(func() {
		cancel()
		<-stopped
	})
}

func (g *gateway) openStore(ctx context.Context) (err error) {
	url := g.settings.DatabaseURL
	if g.settings.sole() {
		server, err := postgres.Start(ctx, postgres.Config{DataDir: g.settings.DataDir, Log: g.log})
		if err != nil {
			return err
		}
		g.onClose(func() {
			if err := server.Stop(); err != nil {
				g.log.Error("the private Postgres did not stop cleanly", "error", err)
			}
		})
		url = server.URL()
	}
	if g.store, err = store.Open(ctx, url); err != nil {
		return err
	}
	g.onClose(g.store.Close)
	g.metrics.WatchPools(g.store.PoolStats)
	g.workspaces = workspace.New(g.store, workspace.Limits{MaxBytes: int64(g.settings.MaxWorkspace), MaxFiles: int(g.settings.MaxFiles)})
	g.workspaces.Log = g.log
	return nil
}

func (g *gateway) openRegistry(ctx context.Context) (err error) {
	// The source manager is made later, but before any call can need it.
	findSource := func(name string) (spec.Source, bool) { return g.sources.Find(name) }
	if g.executors, err = newExecutors(g.settings, g.log, findSource, func(name string) { g.sources.Changed(name) }); err != nil {
		return err
	}
	g.onClose(g.executors.close)
	if g.registry, err = registry.Open(ctx, g.store, g.executors.builder, g.log); err != nil {
		return err
	}
	g.background(g.registry.Run)
	return nil
}

func (g *gateway) openPipeline(ctx context.Context) error {
	c := g.settings
	keyring, err := loadKeyring(c.DataDir, c.sole(), g.registry.Latest())
	if err != nil {
		return err
	}
	tracer, stopTracing, err := telemetry.StartTracing(ctx, version(), g.log)
	if err != nil {
		return err
	}
	g.onCloseWithin(func(ctx context.Context) {
		if err := stopTracing(ctx); err != nil {
			g.log.Warn("could not send the last spans", "error", err)
		}
	})
	calls, err := ledger.Open(ctx, ledger.Config{Store: g.store, Metrics: g.metrics, Log: g.log, Sole: c.sole()})
	if err != nil {
		return err
	}
	g.onCloseWithin(calls.Close)
	if c.Retention > 0 {
		calls.Retain(time.Duration(c.Retention), g.workspaces.PurgeIdle)
	}
	g.pipeline = call.New(call.Config{
		Registry: g.registry, Ledger: calls, Keyring: keyring, Memory: budget.NewMemory(int64(c.MaxInFlightBytes)),
		Metrics: g.metrics, Tracer: tracer, Log: g.log,
		MaxInFlight: int(c.MaxInFlight), MaxTurnCalls: int(c.MaxTurnCalls), PreviewBytes: int(c.MaxPreview),
		ApprovalTTL: c.ApprovalTimeout, ApprovalNotifier: c.ApprovalNotifier,
	})
	g.metrics.WatchMemory(g.pipeline.Memory.Used)
	return nil
}

// loadTools registers the built-in tools that this database has never had, and then the files.
func (g *gateway) loadTools(ctx context.Context, tools []tool.Tool) error {
	builtins, err := g.executors.addBuiltins(g.pipeline, g.workspaces, tools)
	if err != nil {
		return err
	}
	_, err = g.registry.Edit(ctx, string(registry.OriginBuiltin), func(d *registry.Draft) error {
		for _, name := range builtins.starters {
			if d.EverExisted(store.KindTool, name) {
				continue
			}
			if err := d.PutTool(registry.OriginBuiltin, spec.Tool{Name: name, Builtin: name}); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	g.sources = source.NewManager(source.Config{
		Registry: g.registry, Builder: g.executors.builder, MCP: g.executors.mcp, Permit: g.executors.permitSource, Builtin: builtins.sources,
		HTTP:  &http.Client{Transport: outbound.NewTransport(), CheckRedirect: outbound.SameOrigin},
		Files: g.settings.Tools, Sole: g.settings.sole(), Log: g.log,
		WithSecrets: func(ctx context.Context) (context.Context, func(string) string) {
			scope := &secret.Scope{Keyring: g.pipeline.Keyring, Sealed: g.registry.Latest()}
			return template.WithSecrets(ctx, scope), func(text string) string { return scope.Scrubber().Text(text) }
		},
		ReloadFailed: func(failed bool) {
			if g.metrics.ReloadFailed.Set(0); failed {
				g.metrics.ReloadFailed.Set(1)
			}
		},
	})
	return g.sources.LoadFiles(ctx)
}

func (g *gateway) openAPI(ctx context.Context) (err error) {
	c := g.settings
	var issuer *auth.Issuer
	if c.OIDCIssuer != "" {
		issuer, err = auth.NewIssuer(ctx, auth.IssuerConfig{
			URL: c.OIDCIssuer, Audience: c.OIDCAudience, CallerClaim: c.OIDCCallerClaim,
			RoleClaim: c.OIDCRoleClaim, ToolsetsClaim: c.OIDCToolsetsClaim, ContextClaims: c.OIDCContext,
		})
		if err != nil {
			return err
		}
	}
	authenticator := auth.NewAuthenticator(g.adminKey, g.registry, issuer)
	g.api = rest.New(rest.Config{
		Auth: authenticator, Pipeline: g.pipeline, Registry: g.registry, Sources: g.sources, Workspaces: g.workspaces,
		MCP: mcpserver.New(mcpserver.Config{
			Pipeline: g.pipeline, Registry: g.registry, AllowedOrigins: c.AllowOrigin,
			MaxBodyBytes: int64(c.MaxBody), Version: version(), Log: g.log, Authenticate: authenticator.Authenticate,
		}),
		Keyring: g.pipeline.Keyring, Memory: g.pipeline.Memory, Metrics: g.metrics, Log: g.log,
		PublicURL:    c.PublicURL,
		MaxBodyBytes: int64(c.MaxBody), MaxUploadBytes: int64(c.MaxUpload), MaxDepth: int(c.MaxDepth), MaxConnections: int(c.MaxConnections),
	})
	return nil
}
