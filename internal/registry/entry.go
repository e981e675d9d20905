package registry

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/tool-gateway/gateway/internal/schema"
	"github.com/tool-gateway/gateway/internal/shape"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/tool"
)

// Entry is one version of a tool.
type Entry struct {
	*Item[spec.Tool]
	// base is the tool that this one binds. It is nil if there is none, or if that is missing or part of a cycle.
	base *Entry

	// Spec describes the tool, without compiling it unless it binds another.
	Spec func() (tool.Spec, error)

	// ready holds only a success: a missing program may yet be installed.
	ready   atomic.Pointer[Ready]
	builder *Builder
	compile sync.Mutex
}

// Ready is a compiled tool, with its inherited settings resolved.
type Ready struct {
	Tool     tool.Tool
	Spec     tool.Spec
	Settings spec.Settings
	Timeout  time.Duration
	Input    *schema.Schema
	Output   shape.Rules
	// Limiter is nil if the tool has no rate limit.
	Limiter *rate.Limiter
	Slots   Slots
}

// NeedsApproval reports whether each call waits for an approver.
func (r *Ready) NeedsApproval() bool { return isTrue(r.Settings.Approval) }

// Ready compiles the tool on first use.
func (e *Entry) Ready() (*Ready, error) {
	if ready := e.ready.Load(); ready != nil {
		return ready, nil
	}
	e.compile.Lock()
	defer e.compile.Unlock()
	if ready := e.ready.Load(); ready != nil {
		return ready, nil
	}
	ready, err := e.builder.build(e)
	e.ready.Store(ready)
	return ready, err
}

// Pin names one version of a tool.
type Pin struct {
	Name    string `json:"name"`
	Version int    `json:"version"`
}

// Pins names this version of the tool and of each tool beneath it.
func (e *Entry) Pins() (pins []Pin) {
	for ; e != nil; e = e.base {
		pins = append(pins, Pin{e.Name, e.Version})
	}
	return pins
}

func (b *Builder) newEntry(item *Item[spec.Tool], base *Entry) *Entry {
	e := &Entry{Item: item, base: base, builder: b}
	e.Spec = sync.OnceValues(func() (tool.Spec, error) { return b.describe(e) })
	return e
}

// link applies changes to the tools, and gives each bound tool the current version of its base.
func (b *Builder) link(old map[string]*Entry, changes []*store.Resource, changed Table[spec.Tool]) map[string]*Entry {
	if len(changes) == 0 {
		return old
	}
	tools := cloneMap(old)
	for _, change := range changes {
		if item := changed[change.Name]; item != nil {
			tools[change.Name] = b.newEntry(item, nil)
		} else {
			delete(tools, change.Name)
		}
	}
	linking := map[string]bool{}
	var link func(name string) *Entry
	link = func(name string) *Entry {
		entry := tools[name]
		if entry == nil || entry.Value.Base == "" {
			return entry
		}
		if linking[name] {
			return nil
		}
		linking[name] = true
		defer delete(linking, name)
		if base := link(entry.Value.Base); base != entry.base {
			tools[name] = b.newEntry(entry.Item, base)
		}
		return tools[name]
	}
	for name, entry := range tools {
		if entry.Value.Base != "" {
			link(name)
		}
	}
	return tools
}

// Slots are the bounds on concurrency that a call must fit in, narrowest first.
type Slots []*semaphore.Weighted

// TryAcquire takes a place in all of them if that needs no waiting.
func (s Slots) TryAcquire() bool {
	for i, slots := range s {
		if !slots.TryAcquire(1) {
			s[:i].Release()
			return false
		}
	}
	return true
}

// Acquire waits for a place in all of them.
func (s Slots) Acquire(ctx context.Context) error {
	for i, slots := range s {
		if err := slots.Acquire(ctx, 1); err != nil {
			s[:i].Release()
			return err
		}
	}
	return nil
}

// Release gives the places back.
func (s Slots) Release() {
	for _, slots := range s {
		slots.Release(1)
	}
}
