package rest

import (
	"cmp"
	"net/http"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/workspace"
)

func (s *Server) workspace(x *exchange) (*workspace.Workspace, error) {
	q := x.query("caller")
	caller, conversation := cmp.Or(q.label("caller"), x.principal.Caller), x.param("id")
	if err := auth.CheckLabel(conversation); err != nil {
		return nil, badRequest("the conversation's id %v", err)
	}
	if q.err == nil && !x.principal.Owns(caller) {
		return nil, refusal(http.StatusForbidden, "only an admin may reach another caller's workspace")
	}
	return s.Workspaces.Of(caller, conversation), q.err
}

func (s *Server) listFiles(x *exchange) error {
	space, err := s.workspace(x)
	if err != nil {
		return err
	}
	var list struct {
		Files []workspace.File `json:"files"`
	}
	if list.Files, err = space.List(x.ctx()); err != nil {
		return err
	}
	return x.sendJSON(http.StatusOK, list)
}

func (s *Server) getFile(x *exchange) error {
	space, err := s.workspace(x)
	if err != nil {
		return err
	}
	file, err := space.Stat(x.ctx(), x.param("*"))
	if err == nil {
		err = x.answers.Take(int(file.Size))
	}
	if err != nil {
		return err
	}
	file, data, err := space.Get(x.ctx(), x.param("*"))
	if err != nil {
		return err
	}
	// A model may have written the file, so a browser must never run it on the console's origin.
	x.Header().Set("Content-Disposition", "attachment")
	x.Header().Set("Content-Security-Policy", "sandbox")
	x.Header().Set("X-Content-Type-Options", "nosniff")
	return x.send(http.StatusOK, file.Type, data)
}

func (s *Server) putFile(x *exchange) error {
	space, err := s.workspace(x)
	if err != nil {
		return err
	}
	data, err := s.upload(x)
	if err != nil {
		return err
	}
	file, err := space.Put(x.ctx(), x.param("*"), x.request.Header.Get("Content-Type"), data)
	if err != nil {
		return err
	}
	return x.sendJSON(http.StatusOK, file)
}

func (s *Server) deleteFile(x *exchange) error {
	space, err := s.workspace(x)
	if err != nil {
		return err
	}
	if err := space.Delete(x.ctx(), x.param("*")); err != nil {
		return err
	}
	return x.noContent()
}
