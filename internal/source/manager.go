// Package source keeps the registry in step with tools files, MCP servers and API descriptions.
package source

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/tool-gateway/gateway/internal/idle"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
)

// MCP holds the connections to MCP servers.
type MCP interface {
	// Discover lists a server's tools under the server's own names.
	Discover(context.Context, spec.Source) ([]spec.Tool, error)
	// Retain closes the connections of all other sources. It must not block.
	Retain([]spec.Source)
}

// Config is what a Manager works with.
type Config struct {
	Registry *registry.Registry
	Builder  *registry.Builder
	MCP      MCP
	// Permit, if set, may refuse a source that came over the API.
	Permit func(spec.Source) error
	// HTTP fetches API descriptions.
	HTTP *http.Client
	// Builtin gives each built-in source its names in Builder.Builtins.
	Builtin map[string][]string
	// WithSecrets returns a context in which discovery can use secrets, and a function that removes them from text.
	WithSecrets func(context.Context) (context.Context, func(text string) string)
	// Files are the paths of the tools files.
	Files []string
	// Sole says that no other gateway uses the database, so no other files are in force.
	Sole bool
	// ReloadFailed is told how each reload of the files went.
	ReloadFailed func(bool)
	Log          *slog.Logger
}

// Manager stores sources with their tools, and what tools files declare.
type Manager struct {
	config Config
	pace   pace
	// loaded is what LoadFiles applied.
	loaded []content

	wake idle.Bell
	mu   sync.Mutex
	// stale names the sources that are due for a refresh.
	stale map[string]bool
	// held are the definitions being discovered, which may not be stored yet.
	held map[*spec.Source]bool
}

// pace is how often background work happens.
type pace struct {
	// refresh is the time between listings of an MCP server, and rest the least such time.
	refresh, rest time.Duration
	// poll is the time between looks at the files, and shrunk is how long a shorter file must stay unchanged.
	poll, shrunk time.Duration
	// retry is the first wait after a failed reload.
	retry time.Duration
}

// NewManager returns a manager that has read nothing yet.
func NewManager(config Config) *Manager {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	if config.ReloadFailed == nil {
		config.ReloadFailed = func(bool) {}
	}
	if config.WithSecrets == nil {
		config.WithSecrets = func(ctx context.Context) (context.Context, func(string) string) {
			return ctx, func(text string) string { return text }
		}
	}
	return &Manager{
		config: config,
		pace:   pace{refresh: time.Minute, rest: time.Second, poll: 250 * time.Millisecond, shrunk: 2 * time.Second, retry: time.Second},
		wake:   idle.NewBell(), stale: map[string]bool{}, held: map[*spec.Source]bool{},
	}
}

// Put discovers a source's tools, and stores them with it on behalf of the API. A source that
// cannot be reached or read is a [*spec.FieldError], and nothing changes.
func (m *Manager) Put(ctx context.Context, actor string, src spec.Source) (*registry.Snapshot, error) {
	known := m.config.Registry.Latest()
	if stored := known.Sources[src.Name]; stored != nil {
		if path, ok := stored.Origin.File(); ok {
			return nil, registry.Conflictf(store.KindSource, src.Name, "it is declared in the file %s and is read-only here", path)
		}
	}
	if err := m.permit(registry.OriginAPI, src); err != nil {
		return nil, err
	}
	defer m.hold(src)()
	found, err := m.discover(ctx, src, known.Tools)
	if err != nil {
		return nil, err
	}
	return m.config.Registry.Edit(ctx, actor, func(d *registry.Draft) error {
		return found.store(d, registry.OriginAPI, namesInUse(d), d.Base.UserOf)
	})
}

// Refresh discovers a stored source's tools again. It leaves alone a source that is replaced meanwhile.
func (m *Manager) Refresh(ctx context.Context, actor, name string) (*registry.Snapshot, error) {
	known, err := m.config.Registry.Having(ctx, func(s *registry.Snapshot) bool { return s.Sources[name] != nil })
	if err != nil {
		return nil, err
	}
	missing := &registry.ItemError{Kind: store.KindSource, Name: name, Err: registry.ErrNotFound}
	before := known.Sources[name]
	if before == nil {
		return nil, missing
	}
	if err := m.permit(before.Origin, before.Value.Source); err != nil {
		return nil, err
	}
	defer m.hold(before.Value.Source)()
	found, err := m.discover(ctx, before.Value.Source, known.Tools)
	if err != nil {
		return nil, err
	}
	return m.config.Registry.Edit(ctx, actor, func(d *registry.Draft) error {
		now := d.Base.Sources[name]
		if now == nil {
			return missing
		}
		if now.Version != before.Version {
			return nil
		}
		return found.store(d, now.Origin, namesInUse(d), d.Base.UserOf)
	})
}

func (m *Manager) permit(origin registry.Origin, src spec.Source) error {
	if origin != registry.OriginAPI || m.config.Permit == nil {
		return nil
	}
	return m.config.Permit(src)
}

// Find returns a stored source, if it may be connected to.
func (m *Manager) Find(name string) (spec.Source, bool) {
	item := m.config.Registry.Latest().Sources[name]
	if item == nil || m.permit(item.Origin, item.Value.Source) != nil {
		return spec.Source{}, false
	}
	return item.Value.Source, true
}

// Delete removes a source and its tools on behalf of an origin.
func (m *Manager) Delete(ctx context.Context, actor, name string, as registry.Origin) error {
	_, err := m.config.Registry.Edit(ctx, actor, func(d *registry.Draft) error { return deleteSource(d, as, name) })
	return err
}

func deleteSource(d *registry.Draft, as registry.Origin, name string) error {
	if err := d.Delete(as, store.KindSource, name); err != nil {
		return err
	}
	origin := registry.SourceOrigin(name)
	for _, tool := range d.Base.ToolsOf(origin) {
		if err := d.Delete(origin, store.KindTool, tool); err != nil {
			return err
		}
	}
	return nil
}
