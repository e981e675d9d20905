package rest

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"

	"github.com/google/uuid"

	"github.com/tool-gateway/gateway/internal/call"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/tool"
)

func (s *Server) listCalls(x *exchange) error {
	q := x.query("tool", "outcome", "caller", "conversation", "toolUseId", "parent", "limit", "cursor")
	filter := store.CallFilter{
		Tool:         q.label("tool"),
		Outcome:      tool.Outcome(q.Get("outcome")),
		Caller:       q.label("caller"),
		Conversation: q.label("conversation"),
		ToolUseID:    q.Get("toolUseId"),
		Parent:       q.id("parent", "must be a call's id"),
		Before:       q.id("cursor", "must be the `next` of an earlier page"),
	}
	if filter.Outcome != "" && !slices.Contains(tool.Outcomes(), filter.Outcome) {
		q.fail("outcome", fmt.Sprintf("must be one of %v", tool.Outcomes()))
	}
	limit := q.limit(defaultPageSize)
	if q.err != nil {
		return q.err
	}
	page, err := s.Pipeline.Records(x.reading(), x.principal, filter, limit)
	if err != nil {
		return err
	}
	return x.sendJSON(http.StatusOK, page)
}

// callID is zero, which no call has, if the path holds no id.
func (x *exchange) callID() uuid.UUID {
	id, err := uuid.Parse(x.param("id"))
	if err != nil {
		return uuid.Nil
	}
	return id
}

func (x *exchange) sendRecord(record *call.Record, err error) error {
	if err != nil {
		return err
	}
	return x.sendJSON(http.StatusOK, record)
}

func (s *Server) getCall(x *exchange) error {
	q := x.query("wait")
	wait := q.wait()
	if q.err != nil {
		return q.err
	}
	return x.sendRecord(s.Pipeline.Record(x.reading(), x.principal, x.callID(), wait))
}

func (s *Server) decide(approve bool) handler {
	return func(x *exchange) error {
		var decision struct {
			Reason string `json:"reason"`
		}
		body, err := s.body(x)
		if err != nil {
			return err
		}
		if len(bytes.TrimSpace(body)) > 0 {
			if err := s.decode(body, &decision); err != nil {
				return badRequest("%v", err)
			}
		}
		return x.sendRecord(s.Pipeline.Decide(x.reading(), x.principal, x.callID(), approve, decision.Reason))
	}
}

func (s *Server) cancelCall(x *exchange) error {
	return x.sendRecord(s.Pipeline.Cancel(x.reading(), x.principal, x.callID()))
}
