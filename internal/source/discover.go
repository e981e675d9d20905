package source

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/source/openapi"
	"github.com/tool-gateway/gateway/internal/spec"
)

const discoveryTimeout = 90 * time.Second

// discovery is a source's tools, named and checked, but not yet stored.
type discovery struct {
	source   spec.Source
	tools    []spec.Tool
	warnings []string
}

// discover does the slow part of storing a source. It is given the stored tools, to keep
// their names and to spare those that are unchanged a second check.
func (m *Manager) discover(ctx context.Context, src spec.Source, stored map[string]*registry.Entry) (*discovery, error) {
	if err := checkSource(src); err != nil {
		return nil, err
	}
	listing, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	listing, scrub := m.config.WithSecrets(listing)
	tools, warnings, err := m.list(listing, src)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, scrubbedMistake(err, scrub)
	}
	own := maps.Clone(stored)
	maps.DeleteFunc(own, func(_ string, e *registry.Entry) bool { return e.Origin != registry.SourceOrigin(src.Name) })

	found := &discovery{source: src, tools: tools, warnings: warnings}
	found.filter()
	for i := range found.tools {
		// A server may repeat the credentials that it was given.
		t := &found.tools[i]
		t.Description, t.InputSchema, t.OutputSchema = scrub(t.Description), scrubJSON(t.InputSchema, scrub), scrubJSON(t.OutputSchema, scrub)
	}
	for i, name := range assignNames(src, found.tools, own) {
		t := &found.tools[i]
		override := src.Overrides[t.Name]
		t.Name, t.Settings = name, override.Over(t.Settings)
		if override.Description != "" {
			t.Description = override.Description
		}
	}
	found.dropFaulty(m.config.Builder, own)
	for i, warning := range found.warnings {
		found.warnings[i] = strings.ToValidUTF8(scrub(warning), "\uFFFD")
	}
	return found, nil
}

func checkSource(src spec.Source) error {
	if err := src.Check(); err != nil {
		return err
	}
	for _, raw := range slices.Sorted(maps.Keys(src.Overrides)) {
		if name := src.Overrides[raw].Name; name != "" {
			if wrong, ok := errors.AsType[*spec.FieldError](spec.CheckName(name)); ok {
				return &spec.FieldError{Field: "overrides." + raw + ".name", Err: wrong.Err}
			}
		}
	}
	return nil
}

// list returns a source's tools under the names that the source gives them.
func (m *Manager) list(ctx context.Context, src spec.Source) (tools []spec.Tool, warnings []string, err error) {
	switch {
	case src.OpenAPI != nil:
		return openapi.Import(ctx, src, m.config.HTTP)
	case src.MCP != nil:
		tools, err = m.config.MCP.Discover(ctx, src)
		if _, placed := errors.AsType[*spec.FieldError](err); err != nil && !placed {
			err = &spec.FieldError{Field: "mcp", Err: err}
		}
		return slices.Clone(tools), nil, err
	}
	names, known := m.config.Builtin[src.Builtin]
	if !known {
		return nil, nil, spec.Errorf("builtin", "%q is not one of %s", src.Builtin, strings.Join(slices.Sorted(maps.Keys(m.config.Builtin)), ", "))
	}
	for _, name := range names {
		tools = append(tools, spec.Tool{Name: name, Builtin: name})
	}
	return tools, nil, nil
}

// scrubbedError can be matched to its cause, but does not give the cause's text away.
type scrubbedError struct {
	text  string
	cause error
}

func (e scrubbedError) Error() string { return e.text }

func (e scrubbedError) Is(target error) bool { return errors.Is(e.cause, target) }

func scrubbedMistake(err error, scrub func(string) string) error {
	field := ""
	if wrong, ok := errors.AsType[*spec.FieldError](err); ok {
		field, err = wrong.Field, wrong.Err
	}
	return &spec.FieldError{Field: field, Err: scrubbedError{scrub(err.Error()), err}}
}

func scrubJSON(raw json.RawMessage, scrub func(string) string) json.RawMessage {
	if raw == nil {
		return nil
	}
	return json.RawMessage(scrub(string(raw)))
}

func (f *discovery) warnf(format string, args ...any) {
	f.warnings = append(f.warnings, fmt.Sprintf(format, args...))
}

// filter applies include and exclude, and sorts the tools so that the source's own order does not matter.
func (f *discovery) filter() {
	slices.SortStableFunc(f.tools, func(a, b spec.Tool) int { return strings.Compare(a.Name, b.Name) })
	listed, matched := map[string]bool{}, map[string]bool{}
	matches := func(globs []string, name string) (found bool) {
		for _, glob := range globs {
			if spec.Match(glob, name) {
				matched[glob], found = true, true
			}
		}
		return found
	}
	f.tools = slices.DeleteFunc(f.tools, func(t spec.Tool) bool {
		if listed[t.Name] {
			f.warnf("skipped a second tool named %.80q", t.Name)
			return true
		}
		listed[t.Name] = true
		included := f.source.Include == nil || matches(f.source.Include, t.Name)
		return matches(f.source.Exclude, t.Name) || !included
	})
	for _, glob := range slices.Concat(f.source.Include, f.source.Exclude) {
		if !matched[glob] {
			f.warnf("the pattern %q matches no tool; write names as the source spells them, without the prefix", glob)
		}
	}
	for _, raw := range slices.Sorted(maps.Keys(f.source.Overrides)) {
		if !listed[raw] {
			f.warnf("the override %q matches no tool; write names as the source spells them, without the prefix", raw)
		}
	}
}

func (f *discovery) dropFaulty(builder *registry.Builder, own map[string]*registry.Entry) {
	faults := make([]error, len(f.tools))
	var checks errgroup.Group
	checks.SetLimit(runtime.GOMAXPROCS(0))
	for i, t := range f.tools {
		checks.Go(func() error {
			if old := own[t.Name]; old != nil && same(old.Value, t) {
				return nil
			}
			if _, faults[i] = spec.Encode(t); faults[i] == nil {
				_, faults[i] = builder.Check(t)
			}
			return nil
		})
	}
	_ = checks.Wait() // each fault is kept beside its tool
	var sound []spec.Tool
	for i, t := range f.tools {
		if faults[i] != nil {
			f.warnf("skipped %s: %v", t.Name, faults[i])
		} else {
			sound = append(sound, t)
		}
	}
	f.tools = sound
}

// same reports whether two definitions would be stored alike.
func same[T any](a, b T) bool {
	first, errFirst := spec.Encode(a)
	second, errSecond := spec.Encode(b)
	return errFirst == nil && errSecond == nil && bytes.Equal(first, second)
}
