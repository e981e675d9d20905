package registry

import (
	"cmp"
	"strings"

	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
)

// verify checks that a draft's writes leave the configuration whole.
func verify(base, next *Snapshot, writes []store.Resource) error {
	newTools, changedTools := false, false
	for _, w := range writes {
		var err error
		switch {
		case w.Kind == store.KindTool && w.Body == nil:
			changedTools = true
			if user := next.UserOf(w.Name); user != "" {
				err = Conflictf(w.Kind, w.Name, "%s uses it", user)
			}
		case w.Kind == store.KindTool:
			changedTools, newTools = true, newTools || base.Tools[w.Name] == nil
			if _, fromSource := Origin(w.Origin).Source(); !fromSource && next.Tools[w.Name].Value.Base == "" {
				err = cmp.Or(hasServer(next, next.Tools[w.Name]), compiles(next.Tools[w.Name]))
			}
		case w.Kind == store.KindHook && w.Body != nil:
			if name := next.Hooks[w.Name].Value.Tool; next.Tools[name] == nil {
				err = &ItemError{w.Kind, w.Name, spec.Errorf("tool", "there is no tool %q", name)}
			}
		case w.Body != nil && (w.Kind == store.KindSource || w.Kind == store.KindToolset):
			if next.Toolsets[w.Name] != nil && next.Sources[w.Name] != nil {
				err = Conflictf(w.Kind, w.Name, "a source forms a toolset of its own name, so a source and a toolset cannot share one")
			}
		}
		if err != nil {
			return err
		}
	}
	if newTools {
		if err := verifyNames(base, next); err != nil {
			return err
		}
	}
	if changedTools {
		return verifyBindings(base, next)
	}
	return nil
}

func hasServer(s *Snapshot, entry *Entry) error {
	if target := entry.Value.MCP; target != nil && (s.Sources[target.Source] == nil || s.Sources[target.Source].Value.MCP == nil) {
		return &ItemError{store.KindTool, entry.Name, spec.Errorf("mcp.source", "there is no MCP source %.80q", target.Source)}
	}
	return nil
}

// compiles drops what it compiled: of a large file's tools, most are never called.
func compiles(entry *Entry) error {
	if _, err := entry.builder.build(entry); err != nil {
		return &ItemError{store.KindTool, entry.Name, err}
	}
	return nil
}

// verifyNames relies on there being a hyphen in at least one of any two names that collide.
func verifyNames(base, next *Snapshot) error {
	folded := map[string]string{}
	for name := range next.Tools {
		if !strings.Contains(name, "-") {
			continue
		}
		key := spec.FoldName(name)
		other := folded[key]
		if next.Tools[key] != nil {
			other = key
		}
		if other != "" {
			if base.Tools[name] != nil {
				name, other = other, name
			}
			return Conflictf(store.KindTool, name, "its name collides with %q, since some clients do not tell - from _", other)
		}
		folded[key] = name
	}
	return nil
}

// verifyBindings compiles the bound tools that are new or have a new base. Those that the draft
// itself changed come first, so that a cycle is blamed on the change that closed it.
func verifyBindings(base, next *Snapshot) error {
	var rebased []*Entry
	for name, entry := range next.Tools {
		switch old := base.Tools[name]; {
		case entry.Value.Base == "" || entry == old:
		case old != nil && old.Item == entry.Item:
			rebased = append(rebased, entry)
		default:
			if err := compiles(entry); err != nil {
				return err
			}
		}
	}
	for _, entry := range rebased {
		if _, err := entry.Ready(); err != nil {
			return Conflictf(store.KindTool, entry.Value.Base, "the change would break the tool %q, which binds it: %v", entry.Name, err)
		}
	}
	return nil
}

// UserOf describes a tool or hook that depends on the named tool, or is empty if none does.
func (s *Snapshot) UserOf(name string) string {
	for _, hook := range s.hookOrder {
		if hook.Value.Tool == name {
			return "the hook " + hook.Name
		}
	}
	for _, entry := range s.bound() {
		if entry.Value.Base == name {
			return "the tool " + entry.Name
		}
	}
	return ""
}
