package source

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/source/file"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
)

const parallelDiscoveries = 8

// errOvertaken means that a source which needed no discovery a moment ago needs one now.
var errOvertaken = errors.New("another gateway changed the source meanwhile")

// LoadFiles applies the tools files in one transaction.
func (m *Manager) LoadFiles(ctx context.Context) error {
	m.loaded = readFiles(m.config.Files)
	files, err := parseFiles(m.loaded)
	if err != nil || len(files) == 0 && !m.config.Sole {
		return err
	}
	for {
		if err := m.apply(ctx, files, actorFor(m.loaded, nil), m.config.Sole); !errors.Is(err, errOvertaken) {
			return err
		}
	}
}

// actorFor names the files that differ from before, or all of them if none does.
func actorFor(contents, before []content) string {
	var all, changed []string
	for i, c := range contents {
		if all = append(all, string(c.origin)); before != nil && !c.equal(before[i]) {
			changed = append(changed, string(c.origin))
		}
	}
	return cmp.Or(strings.Join(changed, ", "), strings.Join(all, ", "), "gateway")
}

type parsedFile struct {
	*file.File
	origin registry.Origin
}

// fileSet is the tools files that are applied together.
type fileSet []parsedFile

func parseFiles(contents []content) (files fileSet, err error) {
	var earlier []*file.File
	var mistakes []error
	for _, c := range contents {
		if c.err != nil {
			mistakes = append(mistakes, c.err)
		} else if f, err := file.Parse(c.path, c.data, earlier...); err != nil {
			mistakes = append(mistakes, err)
		} else {
			earlier, files = append(earlier, f), append(files, parsedFile{f, c.origin})
		}
	}
	return files, errors.Join(mistakes...)
}

func (files fileSet) declares(kind store.Kind, name string) bool {
	return slices.ContainsFunc(files, func(f parsedFile) bool { return f.Declares(kind, name) })
}

func (files fileSet) sources() (sources []spec.Source) {
	for _, f := range files {
		sources = append(sources, f.Sources...)
	}
	return sources
}

// locate adds the file and line to a mistake in a declared entry.
func (files fileSet) locate(err error) error {
	if item, ok := errors.AsType[*registry.ItemError](err); ok {
		for _, f := range files {
			if f.Declares(item.Kind, item.Name) {
				return f.Locate(item.Kind, item.Name, item.Err)
			}
		}
	}
	return err
}

// apply makes the registry agree with the files. With sole, it also deletes what other files declared.
func (m *Manager) apply(ctx context.Context, files fileSet, actor string, sole bool) error {
	// An empty edit catches up with the database even before the registry runs.
	known, err := m.config.Registry.Edit(ctx, actor, func(*registry.Draft) error { return nil })
	if err != nil {
		return err
	}
	var changed, unchanged []spec.Source
	for _, src := range files.sources() {
		if stored := known.Sources[src.Name]; stored != nil && same(stored.Value.Source, src) {
			unchanged = append(unchanged, src)
		} else {
			changed = append(changed, src)
		}
	}
	defer m.hold(changed...)()
	found, err := m.discoverAll(ctx, changed, known.Tools)
	if err != nil {
		return files.locate(err)
	}
	next, err := m.config.Registry.Edit(ctx, actor, func(d *registry.Draft) error {
		return (&fileDraft{Draft: d, files: files, sole: sole}).write(found)
	})
	if err != nil {
		return files.locate(err)
	}
	for _, src := range unchanged {
		if src.OpenAPI == nil || src.OpenAPI.URL == "" {
			m.Changed(src.Name)
		}
	}
	m.logWarnings(known, next, changed)
	return nil
}

func (m *Manager) logWarnings(before, after *registry.Snapshot, discovered []spec.Source) {
	for _, src := range discovered {
		for _, warning := range after.Sources[src.Name].Value.Warnings {
			m.config.Log.Warn("a source has a warning", "source", src.Name, "warning", warning)
		}
	}
	for name, old := range before.Tools {
		if now := after.Tools[name]; now != nil && now.Origin != old.Origin && old.Origin != registry.OriginBuiltin {
			m.config.Log.Warn("a tool has a new owner", "tool", name, "was", old.Origin, "now", now.Origin)
		}
	}
}

func (m *Manager) discoverAll(ctx context.Context, sources []spec.Source, stored map[string]*registry.Entry) (map[string]*discovery, error) {
	results := make([]*discovery, len(sources))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDiscoveries)
	for i, src := range sources {
		group.Go(func() (err error) {
			if results[i], err = m.discover(ctx, src, stored); err != nil {
				return &registry.ItemError{Kind: store.KindSource, Name: src.Name, Err: err}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	found := map[string]*discovery{}
	for _, result := range results {
		found[result.source.Name] = result
	}
	return found, nil
}

// fileDraft writes tools files into a draft.
type fileDraft struct {
	*registry.Draft
	files fileSet
	sole  bool
}

// write puts sources last, so that their tools yield to declared ones. A source that is not in found must be stored already.
func (d *fileDraft) write(found map[string]*discovery) error {
	if err := d.deleteUndeclared(); err != nil {
		return err
	}
	names, users := namesInUse(d.Draft), d.remainingUsers()
	var mistake error
	for _, f := range d.files {
		for _, t := range f.Tools {
			mistake = cmp.Or(mistake, d.PutTool(f.origin, t))
			names[spec.FoldName(t.Name)], users[t.Base] = t.Name, "the tool "+t.Name
		}
		for _, toolset := range f.Toolsets {
			mistake = cmp.Or(mistake, d.PutToolset(f.origin, toolset))
		}
		for _, hook := range f.Hooks {
			mistake = cmp.Or(mistake, d.PutHook(f.origin, hook))
			users[hook.Tool] = "the hook " + hook.Name
		}
	}
	for _, f := range d.files {
		for _, src := range f.Sources {
			var err error
			switch stored := d.Base.Sources[src.Name]; {
			case found[src.Name] != nil:
				err = found[src.Name].store(d.Draft, f.origin, names, func(name string) string { return users[name] })
			case stored == nil || !same(stored.Value.Source, src):
				err = &registry.ItemError{Kind: store.KindSource, Name: src.Name, Err: errOvertaken}
			case stored.Origin != f.origin:
				err = d.PutSource(f.origin, stored.Value)
			}
			mistake = cmp.Or(mistake, err)
		}
	}
	return mistake
}

// dropped reports whether a stored resource is the files' to delete.
func (d *fileDraft) dropped(kind store.Kind, name string) (registry.Origin, bool) {
	origin, _ := d.Owner(kind, name)
	_, fromFile := origin.File()
	ours := d.sole || slices.ContainsFunc(d.files, func(f parsedFile) bool { return f.origin == origin })
	return origin, fromFile && ours && !d.files.declares(kind, name)
}

func (d *fileDraft) deleteUndeclared() (err error) {
	for kind, names := range map[store.Kind][]string{
		store.KindTool:    slices.Collect(maps.Keys(d.Base.Tools)),
		store.KindSource:  slices.Collect(maps.Keys(d.Base.Sources)),
		store.KindToolset: slices.Collect(maps.Keys(d.Base.Toolsets)),
		store.KindHook:    slices.Collect(maps.Keys(d.Base.Hooks)),
	} {
		for _, name := range names {
			switch origin, dropped := d.dropped(kind, name); {
			case dropped && kind == store.KindSource:
				err = cmp.Or(err, deleteSource(d.Draft, origin, name))
			case dropped:
				err = cmp.Or(err, d.Delete(origin, kind, name))
			}
		}
	}
	return err
}

// remainingUsers says what depends on each tool, among the stored resources that the files neither delete nor replace.
func (d *fileDraft) remainingUsers() map[string]string {
	users := map[string]string{}
	use := func(kind store.Kind, user, name string) {
		if _, exists := d.Owner(kind, user); name != "" && exists && !d.files.declares(kind, user) {
			users[name] = "the " + string(kind) + " " + user
		}
	}
	for name, entry := range d.Base.Tools {
		use(store.KindTool, name, entry.Value.Base)
	}
	for name, hook := range d.Base.Hooks {
		use(store.KindHook, name, hook.Value.Tool)
	}
	return users
}
