package rest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/budget"
	"github.com/tool-gateway/gateway/internal/call"
	"github.com/tool-gateway/gateway/internal/ledger"
	"github.com/tool-gateway/gateway/internal/mcpserver"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/secret"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/internal/workspace"
)

// statusClientClosed is nginx's code for a client that hung up. Only the metrics see it.
const statusClientClosed = 499

// problem is an RFC 9457 response.
type problem struct {
	Type   string    `json:"type"`
	Title  string    `json:"title"`
	Status int       `json:"status"`
	Detail string    `json:"detail"`
	Field  string    `json:"field,omitzero"`
	CallID uuid.UUID `json:"callId,omitzero"`
}

func (p *problem) Error() string { return p.Detail }

func refusal(status int, format string, args ...any) error {
	return &problem{Status: status, Detail: fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return refusal(http.StatusBadRequest, format, args...)
}

func notFound(kind store.Kind, name string) error {
	return &registry.ItemError{Kind: kind, Name: name, Err: registry.ErrNotFound}
}

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

// statusOf is 500 for an error that nothing here knows.
func statusOf(err error) int {
	if own, ok := errors.AsType[*problem](err); ok {
		return own.Status
	}
	_, limited := errors.AsType[*call.RateError](err)
	_, inField := errors.AsType[*spec.FieldError](err)
	_, inItem := errors.AsType[*registry.ItemError](err)
	switch {
	case isAny(err, call.ErrBadHeader, workspace.ErrBadPath):
		return http.StatusBadRequest
	case isAny(err, auth.ErrUnauthenticated):
		return http.StatusUnauthorized
	case isAny(err, spec.ErrCommandNotAllowed, call.ErrOwnCall, mcpserver.ErrOrigin):
		return http.StatusForbidden
	case isAny(err, registry.ErrNotFound, call.ErrNoSuchCall, workspace.ErrNotFound):
		return http.StatusNotFound
	case isAny(err, registry.ErrConflict, ledger.ErrConflict, call.ErrWrongState, secret.ErrNoNewKey):
		return http.StatusConflict
	case isAny(err, ledger.ErrPurged):
		return http.StatusGone
	case isAny(err, call.ErrTooManyCalls, workspace.ErrQuota):
		return http.StatusRequestEntityTooLarge
	case inField || inItem:
		return http.StatusUnprocessableEntity
	case limited || isAny(err, budget.ErrOverloaded):
		return http.StatusTooManyRequests
	case isAny(err, call.ErrStopping, secret.ErrWrongKey) || databaseDown(err):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

func databaseDown(err error) bool {
	return isAny(err, store.ErrDatabase, registry.ErrStale) || store.Unreachable(err)
}

// problemOf keeps the causes of the gateway's own faults for the log.
func (s *Server) problemOf(x *exchange, err error) *problem {
	p := &problem{Type: "about:blank", Status: statusOf(err), Detail: err.Error()}
	switch cause := context.Cause(x.ctx()); {
	case p.Status < http.StatusInternalServerError:
	case errors.Is(cause, call.ErrStopping):
		p.Status, p.Detail = http.StatusServiceUnavailable, cause.Error()
	case errors.Is(cause, context.Canceled):
		p.Status = statusClientClosed
	case databaseDown(err):
		p.Detail = "the database is unavailable; try again"
		s.Log.Debug("a request failed for want of the database", "error", err)
	case p.Status == http.StatusInternalServerError:
		p.Detail = "the gateway failed; its log has the cause"
		s.Log.Error("a request failed", "method", x.request.Method, "route", chi.RouteContext(x.ctx()).RoutePattern(), "error", err)
	}
	p.Title = http.StatusText(p.Status)
	if mistake, ok := errors.AsType[*spec.FieldError](err); ok {
		p.Field = mistake.Field
	}
	if failure, ok := errors.AsType[*call.Error](err); ok {
		p.CallID = failure.CallID
	}
	return p
}

func (s *Server) sendProblem(x *exchange, err error) {
	p, header := s.problemOf(x, err), x.Header()
	switch p.Status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", s.challenge(x))
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		seconds := 1
		if limited, ok := errors.AsType[*call.RateError](err); ok {
			seconds = int(math.Ceil(limited.RetryAfter.Seconds()))
		}
		header.Set("Retry-After", strconv.Itoa(seconds))
	}
	if p.CallID != uuid.Nil {
		header.Set("Gateway-Call-Id", p.CallID.String())
	}
	p.Detail = strings.ToValidUTF8(p.Detail, "\uFFFD")
	body, _ := encode(p) // strings and numbers always encode
	_ = x.send(p.Status, "application/problem+json", body)
}

func (s *Server) noRoute(x *exchange) error {
	return refusal(http.StatusNotFound, "there is no route %.200s; /openapi.yaml lists them", x.request.URL.Path)
}

func (s *Server) noMethod(x *exchange) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPut, http.MethodPost, http.MethodDelete} {
		if s.router.Match(chi.NewRouteContext(), method, x.request.URL.Path) {
			allowed = append(allowed, method)
		}
	}
	x.Header().Set("Allow", strings.Join(allowed, ", "))
	return refusal(http.StatusMethodNotAllowed, "this route takes %s", strings.Join(allowed, ", "))
}
