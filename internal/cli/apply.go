package cli

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tool-gateway/gateway/internal/client"
	"github.com/tool-gateway/gateway/internal/source/file"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
)

type toolsApply struct {
	File string `arg:"" predictor:"file" help:"A tools file, or - for standard input."`
}

// declaration is one entry of a tools file.
type declaration struct {
	kind  store.Kind
	name  string
	value any
}

// applied is what became of a declaration.
type applied struct {
	Kind     store.Kind `json:"kind"`
	Name     string     `json:"name"`
	Change   string     `json:"change"`
	Version  int        `json:"version,omitzero"`
	Warnings []string   `json:"warnings,omitempty"`

	detail string
	raw    []byte
}

func (a applied) String() string {
	return fmt.Sprintf("%s %s %s%s", a.Kind, a.Name, a.Change, a.detail)
}

func (c *toolsApply) Run(s *session) error {
	data, err := s.readInput(c.File)
	if err != nil {
		return err
	}
	f, err := file.Parse(inputName(c.File), data)
	if err != nil {
		return err
	}
	before, err := s.listed()
	if err != nil {
		return err
	}
	var report struct {
		Applied []applied `json:"applied"`
	}
	order := inDependencyOrder(f)
	if len(order) == 0 {
		s.notef("%s declares nothing.", f.Path)
	}
	for i, d := range order {
		var result applied
		if result, err = s.put(d, fmt.Sprintf("[%d/%d] ", i+1, len(order))); err != nil {
			err = exitf(exitCode(err), "%w\nApplied %d of %d entries.", locate(f, d, err), i, len(order))
			break
		}
		if d.kind == store.KindTool && result.Version == before[d.name].Version {
			result.Change = "unchanged"
		}
		if report.Applied = append(report.Applied, result); !s.json {
			fmt.Fprintln(s.stdout, oneLine(result.String()))
			s.warn(result.Warnings...)
		}
	}
	if s.json {
		err = errors.Join(err, s.printJSON(report))
	}
	return err
}

// locate turns a refusal into a mistake at its line of the file.
func locate(f *file.File, d declaration, err error) error {
	if p, ok := errors.AsType[*problem](err); ok && p.Status < http.StatusInternalServerError {
		detail := strings.TrimPrefix(p.Detail, fmt.Sprintf("%s %q: ", d.kind, d.name))
		err = spec.Errorf(p.Field, "%s", strings.TrimPrefix(detail, p.Field+": "))
	}
	return f.Locate(d.kind, d.name, err)
}

// inDependencyOrder puts each entry after those it needs. Hooks come as early as they can, so that
// a new tool is not callable before its guard. Sources come late, so that their tools yield to declared ones.
func inDependencyOrder(f *file.File) (order []declaration) {
	waiting, sources := map[string]spec.Tool{}, f.Sources
	for _, t := range f.Tools {
		waiting[t.Name] = t
	}
	addSources := func() {
		for _, src := range sources {
			order = append(order, declaration{store.KindSource, src.Name, src})
		}
		sources = nil
	}
	var addTool func(name string)
	addTool = func(name string) {
		if !f.Declares(store.KindTool, name) {
			addSources()
		}
		t, ok := waiting[name]
		if !ok {
			return
		}
		delete(waiting, name)
		if t.Base != "" {
			addTool(t.Base)
		} else if t.MCP != nil {
			addSources()
		}
		order = append(order, declaration{store.KindTool, name, t})
	}
	for _, hook := range f.Hooks {
		addTool(hook.Tool)
		order = append(order, declaration{store.KindHook, hook.Name, hook})
	}
	for _, t := range f.Tools {
		if t.Base == "" && t.MCP == nil {
			addTool(t.Name)
		}
	}
	for _, t := range f.Tools {
		addTool(t.Name)
	}
	addSources()
	for _, toolset := range f.Toolsets {
		order = append(order, declaration{store.KindToolset, toolset.Name, toolset})
	}
	return order
}

// put sends the spec's own encoding, which unlike the generated types tells false from unset.
func (s *session) put(d declaration, step string) (applied, error) {
	defer s.progress(fmt.Sprintf("%sStoring the %s %s", step, d.kind, d.name))()
	encoded, err := spec.Encode(d.value)
	if err != nil {
		return applied{}, err
	}
	type answer struct {
		Version  int      `json:"version"`
		Tools    []string `json:"tools"`
		Warnings []string `json:"warnings"`
	}
	var stored reply[answer]
	body, detail := bytes.NewReader(encoded), ""
	switch d.kind {
	case store.KindTool:
		stored, err = read[answer](s.api.PutToolWithBody(s.ctx, d.name, &client.PutToolParams{}, jsonType, body))
		detail = fmt.Sprintf(" (version %d)", stored.value.Version)
	case store.KindSource:
		stored, err = read[answer](s.api.PutSourceWithBody(s.ctx, d.name, jsonType, body))
		detail = " (" + plural(len(stored.value.Tools), "tool") + ")"
	case store.KindToolset:
		stored, err = read[answer](s.api.PutToolsetWithBody(s.ctx, d.name, jsonType, body))
	default:
		stored, err = read[answer](s.api.PutHookWithBody(s.ctx, d.name, jsonType, body))
	}
	change := "replaced"
	if stored.status == http.StatusCreated {
		change = "created"
	}
	return applied{d.kind, d.name, change, stored.value.Version, stored.value.Warnings, detail, stored.raw}, err
}

// set stores one declaration that was given on the command line.
func (s *session) set(d declaration) error {
	result, err := s.put(d, "")
	if err != nil {
		return err
	}
	s.warn(result.Warnings...)
	return s.confirm(result.raw, "%s", result)
}
