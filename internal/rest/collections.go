package rest

import (
	"cmp"
	"net/http"

	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
)

// routes are the handlers of one kind of named resource.
type routes struct {
	path                   string
	list, get, put, delete handler
}

// collection serves resources that are stored as T and shown as V.
type collection[T, V any] struct {
	kind  store.Kind
	table func(*registry.Snapshot) registry.Table[T]
	show  func(*registry.Snapshot, *registry.Item[T]) V
	// save stores what the request holds under the name in its path.
	save func(*exchange) (*registry.Snapshot, error)
}

func (c collection[T, V]) routes(s *Server) routes {
	plural := string(c.kind) + "s"
	return routes{
		path: "/v1/" + plural,
		list: func(x *exchange) error {
			snapshot, err := s.fresh(x.ctx())
			if err != nil {
				return err
			}
			var shown []V
			for _, item := range c.table(snapshot).Sorted() {
				shown = append(shown, c.show(snapshot, item))
			}
			return x.sendJSON(http.StatusOK, map[string][]V{plural: shown})
		},
		get: func(x *exchange) error {
			snapshot, err := s.fresh(x.ctx())
			if err != nil {
				return err
			}
			return c.send(x, http.StatusOK, snapshot)
		},
		put: func(x *exchange) error {
			before, err := s.fresh(x.ctx())
			if err != nil {
				return err
			}
			after, err := c.save(x)
			if err != nil {
				return err
			}
			return c.send(x, createdOrOK(c.table(before)[x.param("name")] == nil), after)
		},
		delete: s.delete(c.kind),
	}
}

func (c collection[T, V]) send(x *exchange, status int, snapshot *registry.Snapshot) error {
	item := c.table(snapshot)[x.param("name")]
	if item == nil {
		return notFound(c.kind, x.param("name"))
	}
	return x.sendJSON(status, c.show(snapshot, item))
}

func (s *Server) delete(kind store.Kind) handler {
	return func(x *exchange) error {
		q, name, origin := x.query("force"), x.param("name"), registry.OriginAPI
		if q.flag("force") {
			origin = registry.FileOrigin("") // a file may change anything
		}
		err := q.err
		switch {
		case err != nil:
		case kind == store.KindSource:
			err = s.Sources.Delete(x.ctx(), x.principal.Caller, name, origin)
		default:
			_, err = s.edit(x, func(d *registry.Draft) error {
				if err := d.Delete(origin, kind, name); err != nil || kind != store.KindTool {
					return err
				}
				return x.checkIfMatch(d.Base.Tools[name])
			})
		}
		if err != nil {
			return err
		}
		return x.noContent()
	}
}

func (s *Server) toolsets() routes {
	type shown struct {
		spec.Toolset
		Origin registry.Origin `json:"origin"`
	}
	return collection[spec.Toolset, shown]{
		kind:  store.KindToolset,
		table: func(snapshot *registry.Snapshot) registry.Table[spec.Toolset] { return snapshot.Toolsets },
		show: func(_ *registry.Snapshot, item *registry.Item[spec.Toolset]) shown {
			return shown{item.Value, item.Origin}
		},
		save: func(x *exchange) (*registry.Snapshot, error) {
			var body shown
			if err := cmp.Or(s.readJSON(x, &body), x.named(&body.Name)); err != nil {
				return nil, err
			}
			return s.edit(x, func(d *registry.Draft) error { return d.PutToolset(registry.OriginAPI, body.Toolset) })
		},
	}.routes(s)
}

func (s *Server) hooks() routes {
	type shown struct {
		spec.Hook
		Origin registry.Origin `json:"origin"`
	}
	return collection[spec.Hook, shown]{
		kind:  store.KindHook,
		table: func(snapshot *registry.Snapshot) registry.Table[spec.Hook] { return snapshot.Hooks },
		show: func(_ *registry.Snapshot, item *registry.Item[spec.Hook]) shown {
			return shown{item.Value, item.Origin}
		},
		save: func(x *exchange) (*registry.Snapshot, error) {
			var body shown
			if err := cmp.Or(s.readJSON(x, &body), x.named(&body.Name)); err != nil {
				return nil, err
			}
			return s.edit(x, func(d *registry.Draft) error { return d.PutHook(registry.OriginAPI, body.Hook) })
		},
	}.routes(s)
}

type shownSource struct {
	spec.Source
	Origin   registry.Origin `json:"origin"`
	Tools    []string        `json:"tools"`
	Warnings []string        `json:"warnings"`
}

func (s *Server) sourceCollection() collection[registry.Source, shownSource] {
	return collection[registry.Source, shownSource]{
		kind:  store.KindSource,
		table: func(snapshot *registry.Snapshot) registry.Table[registry.Source] { return snapshot.Sources },
		show: func(snapshot *registry.Snapshot, item *registry.Item[registry.Source]) shownSource {
			shown := shownSource{item.Value.Source, item.Origin, snapshot.ToolsOf(registry.SourceOrigin(item.Name)), item.Value.Warnings}
			if api := shown.OpenAPI; api != nil {
				shown.OpenAPI = &spec.OpenAPISource{URL: api.URL, BaseURL: api.BaseURL}
			}
			return shown
		},
		save: s.saveSource,
	}
}

func (s *Server) sources() routes { return s.sourceCollection().routes(s) }

func (s *Server) saveSource(x *exchange) (*registry.Snapshot, error) {
	data, err := s.upload(x)
	if err != nil {
		return nil, err
	}
	var body shownSource
	if err := cmp.Or(s.decode(data, &body), x.named(&body.Name), body.Check()); err != nil {
		return nil, err
	}
	return s.Sources.Put(x.ctx(), x.principal.Caller, body.Source)
}

func (s *Server) refreshSource(x *exchange) error {
	snapshot, err := s.Sources.Refresh(x.ctx(), x.principal.Caller, x.param("name"))
	if err != nil {
		return err
	}
	return s.sourceCollection().send(x, http.StatusOK, snapshot)
}
