package rest

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/dialect"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
)

// storedTool is read as well as written, so that what was fetched can be edited and sent back.
type storedTool struct {
	spec.Tool
	Version  int             `json:"version"`
	Origin   registry.Origin `json:"origin"`
	Warnings []string        `json:"warnings,omitzero"`
}

func newStoredTool(entry *registry.Entry) storedTool {
	return storedTool{Tool: entry.Value, Version: entry.Version, Origin: entry.Origin}
}

func versionTag(version int) string { return `"` + strconv.Itoa(version) + `"` }

func (s *Server) getTool(x *exchange) error {
	name := x.param("name")
	snapshot, err := s.fresh(x.ctx())
	if err != nil {
		return err
	}
	entry := snapshot.Find(registry.View{Principal: x.principal}, name)
	if entry == nil {
		return notFound(store.KindTool, name)
	}
	x.Header().Set("ETag", versionTag(entry.Version))
	if x.principal.Role == auth.Admin {
		return x.sendJSON(http.StatusOK, newStoredTool(entry))
	}
	resolved, err := entry.Spec()
	if err != nil {
		return notFound(store.KindTool, name)
	}
	return x.sendJSON(http.StatusOK, describedTool{resolved, entry.Version})
}

func (s *Server) postTool(x *exchange) error {
	var body storedTool
	if err := s.readJSON(x, &body); err != nil {
		return err
	}
	return s.saveTool(x, body.Tool, func(current *registry.Entry) error {
		if current != nil {
			return registry.Conflictf(store.KindTool, body.Name, "the name is taken; PUT replaces a tool")
		}
		return nil
	})
}

func (s *Server) putTool(x *exchange) error {
	var body storedTool
	if err := s.readJSON(x, &body); err != nil {
		return err
	}
	if err := x.named(&body.Name); err != nil {
		return err
	}
	return s.saveTool(x, body.Tool, x.checkIfMatch)
}

func (x *exchange) checkIfMatch(current *registry.Entry) error {
	switch expected := x.request.Header.Get("If-Match"); {
	case expected == "":
	case current == nil:
		return refusal(http.StatusPreconditionFailed, "If-Match is %.80s, but the tool does not exist", expected)
	case !matchesETag(expected, versionTag(current.Version)):
		return refusal(http.StatusPreconditionFailed, "If-Match is %.80s, but the tool's ETag is %s", expected, versionTag(current.Version))
	}
	return nil
}

func (s *Server) rollback(x *exchange) error {
	var body struct {
		Version int `json:"version"`
	}
	if err := s.readJSON(x, &body); err != nil {
		return err
	}
	if body.Version < 1 {
		return spec.Errorf("version", "must be one of the tool's versions, which count from 1")
	}
	definition, err := s.Registry.Version(x.ctx(), registry.Pin{Name: x.param("name"), Version: body.Version})
	if err != nil {
		return err
	}
	snapshot, _, err := s.storeTool(x, definition, func(*registry.Entry) error { return nil })
	if err != nil {
		return err
	}
	return x.sendTool(http.StatusOK, snapshot.Tools[definition.Name])
}

func (s *Server) saveTool(x *exchange, definition spec.Tool, precondition func(current *registry.Entry) error) error {
	snapshot, created, err := s.storeTool(x, definition, precondition)
	if err != nil {
		return err
	}
	if created {
		x.Header().Set("Location", "/v1/tools/"+definition.Name)
	}
	return x.sendTool(createdOrOK(created), snapshot.Tools[definition.Name])
}

func (s *Server) storeTool(x *exchange, definition spec.Tool, precondition func(current *registry.Entry) error) (_ *registry.Snapshot, created bool, err error) {
	snapshot, err := s.edit(x, func(d *registry.Draft) error {
		current := d.Base.Tools[definition.Name]
		created = current == nil
		return cmp.Or(precondition(current), d.PutTool(registry.OriginAPI, definition))
	})
	return snapshot, created, err
}

func (x *exchange) sendTool(status int, entry *registry.Entry) error {
	resolved, err := entry.Spec()
	if err != nil {
		return err
	}
	stored := newStoredTool(entry)
	stored.Warnings = append([]string{}, dialect.Warnings(resolved)...)
	x.Header().Set("ETag", versionTag(entry.Version))
	return x.sendJSON(status, stored)
}

func createdOrOK(created bool) int {
	if created {
		return http.StatusCreated
	}
	return http.StatusOK
}

func (s *Server) listVersions(x *exchange) error {
	type version struct {
		Version int            `json:"version"`
		At      time.Time      `json:"at"`
		Actor   string         `json:"actor"`
		Deleted bool           `json:"deleted,omitzero"`
		Spec    jsontext.Value `json:"spec,omitzero"`
	}
	var list struct {
		Versions []version `json:"versions"`
	}
	name := x.param("name")
	if spec.CheckName(name) == nil {
		changes, err := s.Registry.Changes(x.ctx(), store.ChangeFilter{Kind: store.KindTool, Name: name})
		if err != nil {
			return err
		}
		for _, c := range changes {
			list.Versions = append(list.Versions, version{c.Version, c.At.UTC(), c.Actor, c.Deleted, c.Body})
		}
	}
	if list.Versions == nil {
		return notFound(store.KindTool, name)
	}
	return x.sendJSON(http.StatusOK, list)
}
