package source

import (
	"context"
	"fmt"
	"slices"

	"github.com/tool-gateway/gateway/internal/outbound"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
)

// Report is what tools files without mistakes declare.
type Report struct {
	*registry.Snapshot
	// Unchecked says what only a running gateway can confirm.
	Unchecked []string
}

// Check finds the mistakes in the configured tools files without a database or a network. Starters are
// the built-in tools that a new gateway has. Of the sources, only built-in ones and descriptions given
// inline bring their tools. Bound tools and hooks that lead to a tool from anywhere else are checked
// for form, and left out of the snapshot.
func Check(config Config, starters []string) (*Report, error) {
	files, err := parseFiles(readFiles(config.Files))
	if err != nil {
		return nil, err
	}
	m, report := NewManager(config), &Report{}
	found, bases := map[string]*discovery{}, map[string]string{}
	for _, name := range starters {
		bases[name] = ""
	}
	for _, src := range files.sources() {
		if found[src.Name], err = m.discoverOffline(src, report); err != nil {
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
	unchecked := func(kind store.Kind, name, uses string) bool {
		elsewhere := uses != "" && leadsElsewhere(bases, uses)
		if elsewhere {
			report.Unchecked = append(report.Unchecked, fmt.Sprintf("%s %q: %q must come from a source or be registered already", kind, name, uses))
		}
		return elsewhere
	}
	for _, f := range files {
		f.Tools = slices.DeleteFunc(f.Tools, func(t spec.Tool) bool { return unchecked(store.KindTool, t.Name, t.Base) })
		f.Hooks = slices.DeleteFunc(f.Hooks, func(h spec.Hook) bool { return unchecked(store.KindHook, h.Name, h.Tool) })
	}
	report.Snapshot, err = config.Builder.Rehearse(func(d *registry.Draft) error {
		for _, name := range starters {
			if err := d.PutTool(registry.OriginBuiltin, spec.Tool{Name: name, Builtin: name}); err != nil {
				return err
			}
		}
		return (&fileDraft{Draft: d, files: files}).write(found)
	})
	if err != nil {
		return nil, files.locate(err)
	}
	return report, nil
}

func (m *Manager) discoverOffline(src spec.Source, report *Report) (*discovery, error) {
	if src.Builtin != "" || src.OpenAPI != nil && src.OpenAPI.URL == "" {
		return m.discover(context.Background(), src, nil)
	}
	if _, err := outbound.NewCredentials(src.Headers, src.OAuth2, nil); err != nil {
		return nil, err
	}
	report.Unchecked = append(report.Unchecked, fmt.Sprintf("source %q: its tools are known only once it is reached", src.Name))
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
