package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/tool-gateway/gateway/internal/schema"
	"github.com/tool-gateway/gateway/internal/shape"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
	"github.com/tool-gateway/gateway/tool"
)

// DefaultTimeout applies to a tool that sets none.
const DefaultTimeout = 30 * time.Second

// Factory makes the executor of a definition. The tool it returns has the given Spec.
type Factory func(spec.Tool, tool.Spec) (tool.Tool, error)

// Builder compiles definitions into ready tools.
type Builder struct {
	// Builtins must be complete before the first tool is used.
	Builtins              map[string]tool.Tool
	Webhook, Command, MCP Factory
	// Permit, if set, may refuse a tool that came over the API. It is asked at every start, not just at registration.
	Permit       func(spec.Tool) error
	SchemaLimits schema.Limits
	// MaxCommands bounds the commands that run at once. One tool may use three quarters of it.
	MaxCommands int

	// Limits are kept by name and size, so that a new version of a tool does not get a fresh allowance.
	mu       sync.Mutex
	slots    map[slotsKey]*semaphore.Weighted
	limiters map[limiterKey]*rate.Limiter
}

type slotsKey struct {
	name string
	size int
}

type limiterKey struct {
	name string
	rate spec.Rate
}

// Check compiles a tool that binds no other, and returns its description.
func (b *Builder) Check(definition spec.Tool) (tool.Spec, error) {
	ready, err := b.newEntry(&Item[spec.Tool]{Name: definition.Name, Value: definition}, nil).Ready()
	if err != nil {
		return tool.Spec{}, err
	}
	return ready.Spec, nil
}

func (b *Builder) describe(e *Entry) (s tool.Spec, err error) {
	definition := &e.Value
	if err := definition.Check(); err != nil {
		return s, err
	}
	if definition.Base != "" {
		ready, err := e.Ready()
		if err != nil {
			return s, err
		}
		return ready.Spec, nil
	}
	if definition.Builtin != "" {
		builtin, known := b.Builtins[definition.Builtin]
		if !known {
			return s, spec.Errorf("builtin", "%q is not one of %s", definition.Builtin, strings.Join(slices.Sorted(maps.Keys(b.Builtins)), ", "))
		}
		s = builtin.Spec()
	}
	if definition.Builtin == "" || definition.DeclaresInput() {
		if s.InputSchema, err = definition.ResolveInput(); err != nil {
			return s, err
		}
	}
	return overlay(s, definition), nil
}

// overlay puts what a definition says over the description of the tool beneath it.
func overlay(s tool.Spec, definition *spec.Tool) tool.Spec {
	s.Name, s.Description = definition.Name, cmp.Or(definition.Description, s.Description)
	s.ReadOnly = *cmp.Or(definition.ReadOnly, &s.ReadOnly)
	s.Idempotent = *cmp.Or(definition.Idempotent, &s.Idempotent)
	if definition.OutputSchema != nil || definition.Select != "" {
		s.OutputSchema = spec.Unwrap(definition.OutputSchema)
	}
	return s
}

func (b *Builder) build(e *Entry) (*Ready, error) {
	definition := &e.Value
	if err := definition.Check(); err != nil {
		return nil, err
	}
	prepare := b.prepareOwn
	if definition.Base != "" {
		prepare = b.prepareBound
	}
	ready, err := prepare(e)
	if err != nil {
		return nil, err
	}
	if ready.Output, err = shape.Compile(ready.Settings, ready.Spec.OutputSchema, b.SchemaLimits); err != nil {
		return nil, err
	}
	ready.Timeout = cmp.Or(time.Duration(ready.Settings.Timeout), DefaultTimeout)
	b.limit(definition, ready)
	return ready, nil
}

func (b *Builder) prepareOwn(e *Entry) (ready *Ready, err error) {
	definition := e.Value
	if e.Origin == OriginAPI && b.Permit != nil {
		if err := b.Permit(definition); err != nil {
			return nil, err
		}
	}
	ready = &Ready{Settings: definition.Settings}
	if ready.Spec, err = e.Spec(); err != nil {
		return nil, err
	}
	if ready.Input, err = schema.Compile(ready.Spec.InputSchema, b.SchemaLimits); err != nil {
		return nil, &spec.FieldError{Field: definition.InputField(), Err: err}
	}
	switch {
	case definition.Webhook != nil:
		ready.Tool, err = b.Webhook(definition, ready.Spec)
	case definition.Command != nil:
		ready.Tool, err = b.Command(definition, ready.Spec)
	case definition.MCP != nil:
		ready.Tool, err = b.MCP(definition, ready.Spec)
	default:
		ready.Tool = described{b.Builtins[definition.Builtin], ready.Spec}
	}
	return ready, err
}

func (b *Builder) prepareBound(e *Entry) (*Ready, error) {
	definition := &e.Value
	if e.base == nil {
		return nil, spec.Errorf("tool", "there is no tool %q to bind, or it leads back to this one", definition.Base)
	}
	base, err := e.base.Ready()
	if err != nil {
		return nil, spec.Errorf("tool", "%q cannot be bound: %w", definition.Base, err)
	}
	values := make(map[string]any, len(definition.Bind))
	for name, raw := range definition.Bind {
		if values[name], err = boundValue(raw); err != nil {
			return nil, &spec.FieldError{Field: "bind." + name, Err: err}
		}
	}
	bound, err := tool.Bind(base.Tool, values)
	if mistake, ok := errors.AsType[*tool.BindError](err); ok {
		return nil, &spec.FieldError{Field: "bind." + mistake.Parameter, Err: mistake.Err}
	} else if err != nil {
		return nil, &spec.FieldError{Field: "bind", Err: err}
	}
	// The base's limits are shared, so that binding a tool does not multiply them.
	ready := &Ready{Spec: overlay(bound.Spec(), definition), Settings: definition.Over(base.Settings), Limiter: base.Limiter, Slots: base.Slots}
	ready.Tool = described{bound, ready.Spec}
	if ready.Input, err = schema.Compile(ready.Spec.InputSchema, b.SchemaLimits); err != nil {
		return nil, &spec.FieldError{Field: "bind", Err: err}
	}
	return ready, nil
}

// boundValue gives a fixed value, or a late one if the template needs the call's context or a secret.
func boundValue(raw json.RawMessage) (any, error) {
	value, err := template.ParseJSON(raw)
	if err != nil {
		return nil, err
	}
	if err := template.Params(nil).Check(value.Templates()...); err != nil {
		return nil, err
	}
	late := func(ctx context.Context) (rendered json.RawMessage, refusal *tool.Result) {
		values, err := template.NewValues(ctx, nil)
		if err == nil {
			rendered, _, err = value.Render(values)
		}
		if err != nil {
			return nil, new(template.Refusal(err))
		}
		return rendered, nil
	}
	if fixed, refusal := late(context.Background()); refusal == nil {
		return fixed, nil
	}
	return late, nil
}

func (b *Builder) limit(definition *spec.Tool, ready *Ready) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.slots == nil {
		b.slots, b.limiters = map[slotsKey]*semaphore.Weighted{}, map[limiterKey]*rate.Limiter{}
	}
	narrow := func(key slotsKey) {
		if b.slots[key] == nil {
			b.slots[key] = semaphore.NewWeighted(int64(key.size))
		}
		ready.Slots = append(Slots{b.slots[key]}, ready.Slots...)
	}
	concurrency := definition.MaxConcurrency
	if definition.Command != nil {
		narrow(slotsKey{size: b.MaxCommands})
		concurrency = cmp.Or(concurrency, b.MaxCommands-b.MaxCommands/4)
	}
	if concurrency > 0 {
		narrow(slotsKey{definition.Name, concurrency})
	}
	if key := (limiterKey{definition.Name, definition.RateLimit}); key.rate.Calls > 0 {
		b.limiters[key] = cmp.Or(b.limiters[key], key.rate.Limiter())
		ready.Limiter = b.limiters[key]
	}
}

// described is a tool under the description that its definition gives it.
type described struct {
	tool.Tool
	spec tool.Spec
}

func (d described) Spec() tool.Spec { return d.spec }

func isTrue(flag *bool) bool { return flag != nil && *flag }
