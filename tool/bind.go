package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/schema"
)

// Late is a bound value that is found anew for each call. A non-nil Result refuses the call.
type Late = func(context.Context) (json.RawMessage, *Result)

// BindError says why a parameter cannot be bound.
type BindError struct {
	// Parameter is empty if the fault is in the base's schema.
	Parameter string
	Err       error
}

func (e *BindError) Error() string {
	if e.Parameter == "" {
		return "cannot bind: " + e.Err.Error()
	}
	return fmt.Sprintf("cannot bind %q: %v", e.Parameter, e.Err)
}

func (e *BindError) Unwrap() error { return e.Err }

// Bind fixes some of a tool's parameters. The model neither sees them nor may send them.
//
// A value is a [Late], or anything with a JSON form, such as a json.RawMessage.
// Each fixed value is validated now; rules that span several parameters are
// checked on each call. Any error is a [*BindError].
func Bind(base Tool, values map[string]any, options ...Option) (Tool, error) {
	spec := base.Spec()
	b := &bound{base: base, baseName: spec.Name, spec: spec}
	if err := b.bind(values); err != nil {
		return nil, err
	}
	for _, option := range options {
		option(&b.spec)
	}
	return b, nil
}

type bound struct {
	base     Tool
	baseName string
	full     *schema.Schema
	spec     Spec
	bindings []binding
	// declared lists all the base's parameters.
	declared []string
}

type binding struct {
	name  string
	fixed json.RawMessage
	late  Late
}

func (b *bound) bind(values map[string]any) (err error) {
	if b.full, err = schema.Compile(b.spec.InputSchema, schema.Limits{}); err != nil {
		return &BindError{Err: err}
	}
	if len(values) == 0 {
		return nil
	}
	doc, err := newSchemaDoc(b.spec.InputSchema)
	if err != nil {
		return &BindError{Err: err}
	}
	b.declared = doc.parameters()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		one, err := b.newBinding(doc, name, values[name])
		if err != nil {
			return &BindError{Parameter: name, Err: err}
		}
		b.bindings = append(b.bindings, one)
	}
	if b.spec.InputSchema, err = doc.without(b.bindings); err != nil {
		return &BindError{Parameter: b.bindings[len(b.bindings)-1].name, Err: err}
	}
	return nil
}

func (b *bound) newBinding(doc *schemaDoc, name string, value any) (binding, error) {
	if !slices.Contains(b.declared, name) {
		return binding{}, fmt.Errorf("%s has no such parameter; it has [%s]", b.baseName, strings.Join(b.declared, ", "))
	}
	if late, ok := value.(Late); ok {
		if late == nil {
			return binding{}, errors.New("its function is nil")
		}
		return binding{name: name, late: late}, nil
	}
	fixed, err := encodeValue(value)
	if err != nil {
		return binding{}, err
	}
	return binding{name: name, fixed: fixed}, doc.check(doc.root.JSON(), name, fixed)
}

func (b *bound) Spec() Spec { return b.spec }

func (b *bound) Invoke(ctx context.Context, use Use) Result {
	input, err := b.ownInput(use.Input)
	if err != nil {
		return Failf(InvalidInput, "%v", err)
	}
	for _, one := range b.bindings {
		value := one.fixed
		if one.late != nil {
			var refusal *Result
			if value, refusal = one.late(ctx); refusal != nil {
				return *refusal
			}
			// A null could be repaired into an absent parameter, and so lift the binding.
			if !json.Valid(value) || rawjson.IsNull(value) {
				return Failf(Denied, "the tool cannot run: it has no value for its bound parameter %q", one.name)
			}
		}
		input = append(input, rawjson.Member{Name: one.name, Value: value})
	}
	prepared, err := b.full.Prepare(input.JSON())
	if err != nil {
		return Failf(InvalidInput, "%v", err)
	}
	return b.base.Invoke(ctx, Use{ID: use.ID, Name: b.baseName, Input: prepared.Input})
}

// ownInput splits what the model sent, which must name no bound parameter.
func (b *bound) ownInput(raw json.RawMessage) (rawjson.Object, error) {
	if text := strings.TrimSpace(string(raw)); text == "" || text == "null" || text == `""` {
		return nil, nil
	}
	input, err := rawjson.ParseObject(raw)
	if err != nil {
		return nil, fmt.Errorf("the input is not a valid JSON object: %w", err)
	}
	for _, member := range input {
		for _, one := range b.bindings {
			// Many decoders ignore case, and would take "Target" for "target".
			if member.Name == one.name || strings.EqualFold(member.Name, one.name) && !slices.Contains(b.declared, member.Name) {
				return nil, fmt.Errorf("%q is not a parameter of this tool; leave it out", member.Name)
			}
		}
	}
	return input, nil
}
