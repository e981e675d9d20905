package registry

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
)

// Item is a stored resource, decoded.
type Item[T any] struct {
	Name    string
	Value   T
	Version int
	Origin  Origin
}

// Table holds the resources of one kind, by name.
type Table[T any] map[string]*Item[T]

// Sorted lists the items by name.
func (t Table[T]) Sorted() []*Item[T] {
	return slices.SortedFunc(maps.Values(t), func(a, b *Item[T]) int { return strings.Compare(a.Name, b.Name) })
}

// Source is a source with what its last discovery had to say.
type Source struct {
	spec.Source
	Warnings []string `json:"warnings,omitempty"`
}

// Snapshot is the whole configuration at one revision. Nothing in it may be changed.
// What two snapshots have in common, compiled tools and limiters included, they share.
type Snapshot struct {
	Revision int64
	*Catalog
	Hooks Table[spec.Hook]
	Keys  Table[auth.Key]

	// stored keeps deleted resources too, since their versions go on counting.
	stored     map[store.Kind]map[string]*store.Resource
	hookOrder  []*Item[spec.Hook]
	superseded chan struct{}
}

func emptySnapshot() *Snapshot {
	return &Snapshot{Catalog: newCatalog(nil, nil, nil), stored: map[store.Kind]map[string]*store.Resource{}, superseded: make(chan struct{})}
}

// Superseded is closed once the registry has a newer snapshot.
func (s *Snapshot) Superseded() <-chan struct{} { return s.superseded }

// SealedSecret returns an encrypted secret, or nil.
func (s *Snapshot) SealedSecret(label string) []byte {
	if resource := s.stored[store.KindSecret][label]; resource != nil {
		return resource.Body
	}
	return nil
}

// SecretLabels lists the stored secrets in order.
func (s *Snapshot) SecretLabels() []string {
	labels := slices.Sorted(maps.Keys(s.stored[store.KindSecret]))
	return slices.DeleteFunc(labels, func(label string) bool { return s.SealedSecret(label) == nil })
}

// HooksFor returns the hooks that run at one moment of a tool's calls, in order of name.
func (s *Snapshot) HooksFor(when, name string) (hooks []spec.Hook) {
	for _, hook := range s.hookOrder {
		if hook.Value.When == when && spec.Match(hook.Value.Matcher, name) {
			hooks = append(hooks, hook.Value)
		}
	}
	return hooks
}

// advance returns the snapshot that results from changes. It copies only the kinds that they touch.
func (s *Snapshot) advance(builder *Builder, changes []store.Resource) (*Snapshot, error) {
	if len(changes) == 0 {
		return s, nil
	}
	next := *s
	next.stored, next.superseded = maps.Clone(s.stored), make(chan struct{})
	byKind := map[store.Kind][]*store.Resource{}
	for i := range changes {
		change := &changes[i]
		if byKind[change.Kind] == nil {
			next.stored[change.Kind] = cloneMap(s.stored[change.Kind])
		}
		byKind[change.Kind] = append(byKind[change.Kind], change)
		next.stored[change.Kind][change.Name] = change
		next.Revision = max(next.Revision, change.Revision)
	}

	changedTools, toolsErr := Table[spec.Tool](nil).with(byKind[store.KindTool])
	toolsets, toolsetsErr := s.Toolsets.with(byKind[store.KindToolset])
	sources, sourcesErr := s.Sources.with(byKind[store.KindSource])
	hooks, hooksErr := s.Hooks.with(byKind[store.KindHook])
	keys, keysErr := s.Keys.with(byKind[store.KindKey])
	if err := errors.Join(toolsErr, toolsetsErr, sourcesErr, hooksErr, keysErr); err != nil {
		return nil, err
	}
	next.Hooks, next.hookOrder, next.Keys = hooks, hooks.Sorted(), keys
	for _, change := range byKind[store.KindKey] {
		if key := keys[change.Name]; key != nil {
			key.Value.Limiter = key.Value.RateLimit.Limiter()
		}
	}
	if len(byKind[store.KindTool])+len(byKind[store.KindToolset])+len(byKind[store.KindSource]) > 0 {
		next.Catalog = newCatalog(builder.link(s.Tools, byKind[store.KindTool], changedTools), toolsets, sources)
	}
	return &next, nil
}

func (t Table[T]) with(changes []*store.Resource) (Table[T], error) {
	if len(changes) == 0 {
		return t, nil
	}
	next := cloneMap(t)
	for _, change := range changes {
		if change.Body == nil {
			delete(next, change.Name)
			continue
		}
		item := &Item[T]{Name: change.Name, Version: change.Version, Origin: Origin(change.Origin)}
		// An unknown key could be a safeguard that a newer gateway stored, so it is not passed over.
		if err := json.Unmarshal(change.Body, &item.Value, json.RejectUnknownMembers(true)); err != nil {
			return nil, fmt.Errorf("read the stored %s %q: %w", change.Kind, change.Name, err)
		}
		next[change.Name] = item
	}
	return next, nil
}

// cloneMap is maps.Clone with a result that can always be written to.
func cloneMap[M ~map[string]V, V any](m M) M {
	if m == nil {
		return M{}
	}
	return maps.Clone(m)
}
