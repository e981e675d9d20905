package source

import (
	"context"
	"slices"

	"github.com/tool-gateway/gateway/internal/outbound"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
)

// Check finds the mistakes in tools files without a database or a network, and returns what they
// declare. Of the sources, only descriptions given inline bring their tools. Bound tools and hooks
// that lead to a tool from anywhere else are checked for form, and left out of the snapshot.
func Check(builder *registry.Builder, paths []string) (*registry.Snapshot, error) {
	files, err := parseFiles(readFiles(paths))
	if err != nil {
		return nil, err
	}
	m := NewManager(Config{Builder: builder})
	found, bases := map[string]*discovery{}, map[string]string{}
	for _, src := range files.sources() {
		if found[src.Name], err = m.discoverOffline(src); err != nil {
			return nil, files.locate(&registry.ItemError{Kind: store.KindSource, Name: src.Name, Err: err})
		}
		for _, t := range found[src.Name].tools {
			bases[t.Name] = ""
		}
	}
	for _, f := range files {
		for _, t := range f.Tools {
			bases[t.Name] = t.Base
		}
	}
	for _, f := range files {
		f.Tools = slices.DeleteFunc(f.Tools, func(t spec.Tool) bool { return leadsElsewhere(bases, t.Name) })
		f.Hooks = slices.DeleteFunc(f.Hooks, func(h spec.Hook) bool { return h.Tool != "" && leadsElsewhere(bases, h.Tool) })
	}
	snapshot, err := builder.Rehearse(func(d *registry.Draft) error { return (&fileDraft{Draft: d, files: files}).write(found) })
	if err != nil {
		return nil, files.locate(err)
	}
	return snapshot, nil
}

func (m *Manager) discoverOffline(src spec.Source) (*discovery, error) {
	if src.OpenAPI != nil && src.OpenAPI.URL == "" {
		return m.discover(context.Background(), src, nil)
	}
	if _, err := outbound.NewCredentials(src.Headers, src.OAuth2, nil); err != nil {
		return nil, err
	}
	return &discovery{source: src}, checkSource(src)
}

// leadsElsewhere reports whether following a tool's bases ends at an unknown name. A cycle does not.
func leadsElsewhere(bases map[string]string, name string) bool {
	for range len(bases) + 1 {
		base, known := bases[name]
		if base == "" {
			return !known
		}
		name = base
	}
	return false
}
