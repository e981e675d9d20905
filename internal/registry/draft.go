package registry

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
)

var (
	// ErrNotFound marks a resource that does not exist.
	ErrNotFound = errors.New("does not exist")
	// ErrConflict marks a change that other resources stand in the way of.
	ErrConflict = errors.New("conflict")
)

// ItemError says which resource a mistake is in.
type ItemError struct {
	Kind store.Kind
	Name string
	Err  error
}

func (e *ItemError) Error() string { return fmt.Sprintf("%s %.80q: %v", e.Kind, e.Name, e.Err) }

func (e *ItemError) Unwrap() error { return e.Err }

// Conflictf reports a change that other resources stand in the way of.
func Conflictf(kind store.Kind, name, format string, args ...any) error {
	return &ItemError{kind, name, fmt.Errorf("%w: "+format, append([]any{ErrConflict}, args...)...)}
}

// Draft gathers changes that take effect together or not at all.
type Draft struct {
	// Base is the configuration before the changes. No other replica can change it meanwhile.
	Base *Snapshot

	revision int64
	writes   []store.Resource
	written  map[address]int
}

type address struct {
	kind store.Kind
	name string
}

// Edit makes changes in one transaction, and returns the snapshot that has them. Changes that
// alter nothing are dropped. Other edits wait, so change must do nothing slow.
func (r *Registry) Edit(ctx context.Context, actor string, change func(*Draft) error) (*Snapshot, error) {
	r.editing.Lock()
	defer r.editing.Unlock()
	known := r.Latest()
	var next *Snapshot
	var mistake error
	err := r.store.Edit(ctx, actor, known.Revision, func(missed []store.Resource, revision int64) (writes []store.Resource, _ error) {
		if next, mistake = known.advance(r.builder, missed); mistake == nil {
			next, writes, mistake = r.builder.draft(next, revision, change)
		}
		return writes, mistake
	})
	if mistake != nil {
		return nil, mistake
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", store.ErrDatabase, err)
	}
	r.publish(next)
	return next, nil
}

// Rehearse makes changes to an empty configuration, without a database.
func (b *Builder) Rehearse(change func(*Draft) error) (*Snapshot, error) {
	next, _, err := b.draft(emptySnapshot(), 1, change)
	return next, err
}

func (b *Builder) draft(base *Snapshot, revision int64, change func(*Draft) error) (*Snapshot, []store.Resource, error) {
	d := &Draft{Base: base, revision: revision, written: map[address]int{}}
	if err := change(d); err != nil {
		return nil, nil, err
	}
	writes := slices.DeleteFunc(d.writes, func(w store.Resource) bool {
		old := cmp.Or(base.stored[w.Kind][w.Name], &store.Resource{})
		return bytes.Equal(w.Body, old.Body) && (w.Body == nil || w.Origin == old.Origin)
	})
	next, err := base.advance(b, writes)
	if err != nil {
		return nil, nil, err
	}
	return next, writes, verify(base, next, writes)
}

// Owner returns who manages a resource as the draft stands, and false if there is no such resource.
func (d *Draft) Owner(kind store.Kind, name string) (Origin, bool) {
	resource := d.Base.stored[kind][name]
	if i, ok := d.written[address{kind, name}]; ok {
		resource = &d.writes[i]
	}
	if resource == nil || resource.Body == nil {
		return "", false
	}
	return Origin(resource.Origin), true
}

// EverExisted reports whether a resource was stored before this draft, even if it has been deleted.
func (d *Draft) EverExisted(kind store.Kind, name string) bool {
	return d.Base.stored[kind][name] != nil
}

func (d *Draft) write(kind store.Kind, name string, origin Origin, body []byte) error {
	if owner, exists := d.Owner(kind, name); exists && !origin.mayChange(owner) {
		if source, ok := owner.Source(); ok {
			return Conflictf(kind, name, "it belongs to the source %q; change it through that source's overrides or exclude", source)
		}
		if path, ok := owner.File(); ok {
			return Conflictf(kind, name, "it is declared in the file %s and is read-only here", path)
		}
		return Conflictf(kind, name, "the name is taken")
	}
	resource := store.Resource{Kind: kind, Name: name, Version: 1, Origin: string(origin), Body: body, Revision: d.revision}
	if old := d.Base.stored[kind][name]; old != nil {
		resource.Version = old.Version + 1
	}
	if i, ok := d.written[address{kind, name}]; ok {
		d.writes[i] = resource
	} else {
		d.written[address{kind, name}] = len(d.writes)
		d.writes = append(d.writes, resource)
	}
	return nil
}

func (d *Draft) put(kind store.Kind, name string, origin Origin, value any, mistake error) error {
	body, err := spec.Encode(value)
	if err := cmp.Or(mistake, err); err != nil {
		return &ItemError{kind, name, err}
	}
	return d.write(kind, name, origin, body)
}

// PutTool adds or replaces a tool. It is compiled when the draft ends, unless it is a source's:
// a source checks its own tools, to skip the bad ones.
func (d *Draft) PutTool(origin Origin, definition spec.Tool) error {
	definition.DropNullSchemas()
	return d.put(store.KindTool, definition.Name, origin, definition, definition.Check())
}

// PutSource adds or replaces a source, but not its tools.
func (d *Draft) PutSource(origin Origin, source Source) error {
	return d.put(store.KindSource, source.Name, origin, source, source.Check())
}

// PutToolset adds or replaces a toolset.
func (d *Draft) PutToolset(origin Origin, toolset spec.Toolset) error {
	return d.put(store.KindToolset, toolset.Name, origin, toolset, toolset.Check())
}

// PutHook adds or replaces a hook.
func (d *Draft) PutHook(origin Origin, hook spec.Hook) error {
	return d.put(store.KindHook, hook.Name, origin, hook, hook.Check())
}

// PutKey adds a key.
func (d *Draft) PutKey(id string, key auth.Key) error {
	return d.put(store.KindKey, id, OriginAPI, key, nil)
}

// PutSecret adds or replaces an encrypted secret.
func (d *Draft) PutSecret(label string, sealed []byte) error {
	return d.write(store.KindSecret, label, OriginAPI, sealed)
}

// Delete removes a resource on behalf of an origin.
func (d *Draft) Delete(origin Origin, kind store.Kind, name string) error {
	if _, exists := d.Owner(kind, name); !exists {
		return &ItemError{kind, name, ErrNotFound}
	}
	return d.write(kind, name, origin, nil)
}
