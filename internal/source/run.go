package source

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/tool-gateway/gateway/internal/idle"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/spec"
)

// Changed asks for a source to be refreshed soon. It does not block.
func (m *Manager) Changed(name string) {
	m.mu.Lock()
	m.stale[name] = true
	m.mu.Unlock()
	m.wake.Ring()
}

// hold keeps the connections of definitions open until they have had their chance to be stored.
func (m *Manager) hold(sources ...spec.Source) (release func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range sources {
		m.held[&sources[i]] = true
	}
	return func() {
		m.mu.Lock()
		for i := range sources {
			delete(m.held, &sources[i])
		}
		m.mu.Unlock()
		m.retain()
		m.wake.Ring()
	}
}

func (m *Manager) retain() {
	m.mu.Lock()
	defer m.mu.Unlock()
	var sources []spec.Source
	for _, item := range m.config.Registry.Latest().Sources {
		sources = append(sources, item.Value.Source)
	}
	for src := range m.held {
		sources = append(sources, *src)
	}
	m.config.MCP.Retain(sources)
}

// Run follows the tools files and the MCP servers until ctx ends. It comes after LoadFiles.
func (m *Manager) Run(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	if len(m.config.Files) > 0 {
		workers.Go(func() { m.watchFiles(ctx) })
	}
	seen := m.config.Registry.Latest()
	m.retain()
	// Another version of the gateway may have stored a built-in source's tools.
	m.markStale(func(src spec.Source) bool { return src.OpenAPI == nil })

	periodic := time.NewTicker(m.pace.refresh)
	defer periodic.Stop()
	refreshing, failing := map[string]bool{}, map[string]bool{}
	type outcome struct {
		name   string
		failed bool
	}
	done := make(chan outcome)
	for {
		select {
		case <-ctx.Done():
			return
		case <-seen.Superseded():
			before := seen
			if seen = m.config.Registry.Latest(); !maps.Equal(before.Sources, seen.Sources) {
				m.retain()
			}
		case <-periodic.C:
			m.markStale(func(src spec.Source) bool { return src.MCP != nil })
		case last := <-done:
			delete(refreshing, last.name)
			failing[last.name] = last.failed
		case <-m.wake:
		}
		// Each source has a goroutine of its own, so that one that hangs delays no other.
		for _, name := range m.takeStale(refreshing) {
			refreshing[name] = true
			quiet := failing[name]
			workers.Go(func() {
				failed := m.refreshInBackground(ctx, name, quiet)
				select {
				case done <- outcome{name, failed}:
				case <-ctx.Done():
				}
			})
		}
	}
}

func (m *Manager) markStale(due func(spec.Source) bool) {
	for name, item := range m.config.Registry.Latest().Sources {
		if due(item.Value.Source) {
			m.Changed(name)
		}
	}
}

// takeStale leaves a source that is being discovered for later, since that discovery may predate its change.
func (m *Manager) takeStale(refreshing map[string]bool) (names []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	busy := maps.Clone(refreshing)
	for src := range m.held {
		busy[src.Name] = true
	}
	for name := range m.stale {
		if !busy[name] {
			names = append(names, name)
			delete(m.stale, name)
		}
	}
	return names
}

// refreshInBackground rests afterwards, so that a server cannot keep the gateway listing its tools.
func (m *Manager) refreshInBackground(ctx context.Context, name string, quiet bool) (failed bool) {
	_, err := m.Refresh(ctx, string(registry.SourceOrigin(name)), name)
	failed = err != nil && !errors.Is(err, registry.ErrNotFound) && ctx.Err() == nil
	if failed && !quiet {
		m.config.Log.Warn("could not refresh a source; its tools stay as they were", "source", name, "error", err)
	}
	idle.For(ctx, m.pace.rest)
	return failed
}
