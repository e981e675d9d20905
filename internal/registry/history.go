package registry

import (
	"context"
	"fmt"
	"slices"

	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
)

// Changes lists the audit trail, newest first.
func (r *Registry) Changes(ctx context.Context, filter store.ChangeFilter) ([]store.Change, error) {
	changes, err := r.store.Changes(ctx, filter)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", store.ErrDatabase, err)
	}
	return changes, nil
}

// Version returns a tool as it was defined at one version.
func (r *Registry) Version(ctx context.Context, pin Pin) (definition spec.Tool, err error) {
	missing := &ItemError{store.KindTool, pin.Name, fmt.Errorf("version %d %w", pin.Version, ErrNotFound)}
	if pin.Version < 1 || spec.CheckName(pin.Name) != nil {
		return definition, missing
	}
	changes, err := r.Changes(ctx, store.ChangeFilter{Kind: store.KindTool, Name: pin.Name, Version: pin.Version})
	if err != nil {
		return definition, err
	}
	if len(changes) == 0 || changes[0].Deleted {
		return definition, missing
	}
	return definition, spec.Decode(changes[0].Body, &definition)
}

// Pinned returns the tool that gave these pins, even if it has since changed or gone.
func (r *Registry) Pinned(ctx context.Context, pins []Pin) (*Entry, error) {
	if len(pins) == 0 {
		return nil, nil
	}
	if current := r.Latest().Tools[pins[0].Name]; slices.Equal(current.Pins(), pins) {
		return current, nil
	}
	base, err := r.Pinned(ctx, pins[1:])
	if err != nil {
		return nil, err
	}
	definition, err := r.Version(ctx, pins[0])
	if err != nil {
		return nil, err
	}
	return r.builder.newEntry(&Item[spec.Tool]{Name: pins[0].Name, Value: definition, Version: pins[0].Version}, base), nil
}
