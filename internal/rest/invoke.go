package rest

import (
	"net/http"
	"strings"

	"github.com/tool-gateway/gateway/internal/call"
	"github.com/tool-gateway/gateway/internal/dialect"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/store"
)

// callRequest reads the headers of an invocation or a turn.
func callRequest(x *exchange) (*call.Request, error) {
	request, err := call.NewRequest(x.principal, x.request.Header)
	if err != nil {
		return nil, err
	}
	request.Answers = &x.answers
	// RFC 7240 has a server ignore the preferences that it does not understand.
	for _, header := range x.request.Header["Prefer"] {
		for _, preference := range strings.FieldsFunc(strings.ToLower(header), func(r rune) bool { return r == ',' || r == ';' }) {
			switch name, value, _ := strings.Cut(preference, "="); strings.TrimSpace(name) {
			case "respond-async":
				request.Async = true
			case "wait":
				request.Wait, _ = parseWait(strings.Trim(value, ` "`))
			}
		}
	}
	return request, nil
}

// releaseWhenQueued keeps a request that waits for approval, perhaps all day, from holding its body's share.
// An asynchronous one keeps it for its answer, which repeats the input.
func (x *exchange) releaseWhenQueued(request *call.Request) {
	if !request.Async {
		request.OnQueued = func([]call.Answer) { x.memory.Release() }
	}
}

func (s *Server) invoke(x *exchange) error {
	request, err := callRequest(x)
	if err != nil {
		return err
	}
	body, err := s.body(x)
	if err != nil {
		return err
	}
	use, err := dialect.DecodeUse(body)
	if err != nil {
		return badRequest("%v", err)
	}
	id := use.ID // a later look at use would keep the body in memory
	x.releaseWhenQueued(request)
	answer, err := s.Pipeline.Invoke(x.ctx(), request, use)
	if err != nil {
		return err
	}
	header := x.Header()
	answer.SetHeaders(header)
	if answer.Result.Outcome.Final() {
		return x.send(http.StatusOK, jsonType, dialect.EncodeToolResult(id, answer.Result))
	}
	record, err := s.Pipeline.Record(x.ctx(), x.principal, answer.CallID, 0)
	if err != nil {
		return err
	}
	header.Set("Gateway-Outcome", string(record.Outcome))
	header.Set("Location", "/v1/calls/"+answer.CallID.String())
	return x.sendJSON(http.StatusAccepted, record)
}

func (s *Server) mcp(x *exchange) error {
	request, err := call.NewRequest(x.principal, x.request.Header)
	if err != nil {
		return err
	}
	request.Toolset, request.Answers = x.param("toolset"), &x.answers
	if _, err := s.offering(x, request.View); err != nil {
		return err
	}
	body, err := s.body(x)
	if err != nil {
		return err
	}
	return s.MCP.Serve(x, x.request, body, request)
}

// offering returns a snapshot that has the view's toolset.
func (s *Server) offering(x *exchange, view registry.View) (*registry.Snapshot, error) {
	offers := func(snapshot *registry.Snapshot) bool { return snapshot.Offers(view) }
	snapshot, err := s.Registry.Having(x.ctx(), offers)
	if err == nil && !offers(snapshot) {
		err = notFound(store.KindToolset, view.Toolset)
	}
	return snapshot, err
}
