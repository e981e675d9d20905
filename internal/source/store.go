package source

import (
	"fmt"
	"slices"

	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
)

// spellings gives the tool that has each folded name.
type spellings map[string]string

// namesInUse covers the stored tools that a draft has not deleted.
func namesInUse(d *registry.Draft) spellings {
	names := make(spellings, len(d.Base.Tools))
	for name := range d.Base.Tools {
		if _, exists := d.Owner(store.KindTool, name); exists {
			names[spec.FoldName(name)] = name
		}
	}
	return names
}

// store puts the source and its tools in a draft, and keeps names up to date. The source belongs
// to owner. userOf says what depends on a tool.
func (f *discovery) store(d *registry.Draft, owner registry.Origin, names spellings, userOf func(string) string) error {
	origin := registry.SourceOrigin(f.source.Name)
	warnings := slices.Clone(f.warnings)
	offered := make(map[string]bool, len(f.tools))
	for _, t := range f.tools {
		offered[t.Name] = true
	}
	replaceable := map[string]bool{}
	for _, name := range d.Base.ToolsOf(origin) {
		switch current, _ := d.Owner(store.KindTool, name); {
		case current != origin: // a file has just taken the name
		case offered[name]:
			replaceable[name] = true
		case userOf(name) != "":
			warnings = append(warnings, fmt.Sprintf("kept %s, which the source no longer offers, because %s uses it", name, userOf(name)))
		default:
			if err := d.Delete(origin, store.KindTool, name); err != nil {
				return err
			}
			delete(names, spec.FoldName(name))
		}
	}
	for _, t := range f.tools {
		folded := spec.FoldName(t.Name)
		if holder := names[folded]; holder != "" && !replaceable[t.Name] {
			by, _ := d.Owner(store.KindTool, holder)
			warnings = append(warnings, fmt.Sprintf("skipped %s: the name is taken by %s (%s)", t.Name, holder, by))
			continue
		}
		if err := d.PutTool(origin, t); err != nil {
			return err
		}
		names[folded], replaceable[t.Name] = t.Name, false
	}
	return d.PutSource(owner, registry.Source{Source: f.source, Warnings: warnings})
}
