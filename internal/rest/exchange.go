package rest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"go.opentelemetry.io/otel/propagation"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/budget"
	"github.com/tool-gateway/gateway/internal/ledger"
)

const (
	jsonType = "application/json"
	// A write of up to bufferedWrite bytes lands in the socket's buffer. A longer one waits for the client.
	bufferedWrite = 16 << 10
	// A client has writeTimeout to take each writeChunk of an answer.
	writeChunk    = 1 << 20
	writeTimeout  = 10 * time.Second
	lingerTimeout = 5 * time.Second
)

type handler func(*exchange) error

// exchange is one request and its response.
type exchange struct {
	http.ResponseWriter
	request   *http.Request
	principal *auth.Principal
	// memory counts the request's body, and answers what is sent back.
	memory, answers budget.Account
	status          int
	server          *Server
}

// serve authenticates a request unless roles is nil, runs its handler and counts it.
func (s *Server) serve(route string, handle handler, roles []auth.Role) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		started := time.Now()
		if s.Pipeline.Tracer != nil {
			r = r.WithContext(propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header)))
		}
		x := &exchange{ResponseWriter: w, request: r, server: s}
		x.memory.Memory, x.answers.Memory = s.Memory, s.Memory
		if err := s.dispatch(x, handle, roles); err != nil && x.status == 0 {
			s.sendProblem(x, err)
		}
		x.memory.Release()
		x.answers.Release()
		if x.status >= http.StatusBadRequest {
			x.linger()
		}
		method := r.Method
		if roles == nil && method != http.MethodGet {
			method = "OTHER" // anyone can invent a method
		}
		s.Metrics.RequestServed(route, method, cmp.Or(x.status, http.StatusOK), time.Since(started))
	}
}

func (s *Server) dispatch(x *exchange, handle handler, roles []auth.Role) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if roles != nil {
		if x.principal, err = s.Auth.Authenticate(x.ctx(), x.request.Header.Get("Authorization")); err != nil {
			return err
		}
		if !slices.Contains(roles, x.principal.Role) {
			return refusal(http.StatusForbidden, "a key with the %s role may not do this", x.principal.Role)
		}
	}
	return handle(x)
}

// linger discards the rest of a refused request's long body. Many clients read nothing until they
// have sent it all, and closing the connection would show them a broken pipe instead of the refusal.
func (x *exchange) linger() {
	if length := x.request.ContentLength; length < 0 || length > bufferedWrite {
		x.Flush()
		_ = http.NewResponseController(x.ResponseWriter).SetReadDeadline(time.Now().Add(lingerTimeout))
		_, _ = io.Copy(io.Discard, x.request.Body)
	}
}

func (x *exchange) ctx() context.Context { return x.request.Context() }

// reading is the context in which to load stored values. Without room for them the request is refused.
func (x *exchange) reading() context.Context { return budget.Refusing(x.ctx(), &x.answers) }

// Unwrap lets http.ResponseController reach the connection.
func (x *exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }

func (x *exchange) WriteHeader(status int) {
	if x.server.draining.Load() || x.server.crowded() {
		x.Header().Set("Connection", "close")
	}
	x.status = status
	x.ResponseWriter.WriteHeader(status)
}

// Write gives up on a client that will not read, which would otherwise pin the answer in memory.
func (x *exchange) Write(data []byte) (int, error) {
	if x.status == 0 {
		x.WriteHeader(http.StatusOK)
	}
	if len(data) <= bufferedWrite {
		return x.ResponseWriter.Write(data)
	}
	control, written := http.NewResponseController(x.ResponseWriter), 0
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	for chunk := range slices.Chunk(data, writeChunk) {
		_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
		n, err := x.ResponseWriter.Write(chunk)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// Flush sends what has been written so far.
func (x *exchange) Flush() {
	if x.status == 0 {
		x.WriteHeader(http.StatusOK)
	}
	_ = http.NewResponseController(x.ResponseWriter).Flush()
}

func (x *exchange) send(status int, contentType string, body []byte) error {
	header := x.Header()
	header["Content-Type"] = []string{contentType}
	if len(body) > 1024 || status >= http.StatusBadRequest { // net/http counts a shorter one by itself, unless it is flushed
		header["Content-Length"] = []string{strconv.Itoa(len(body))}
	}
	x.WriteHeader(status)
	_, err := x.Write(body)
	return err
}

func (x *exchange) sendJSON(status int, value any) error {
	body, err := encode(value)
	if err != nil {
		return err
	}
	return x.send(status, jsonType, body)
}

func (x *exchange) noContent() error {
	x.WriteHeader(http.StatusNoContent)
	return nil
}

// encode ends with a line break, for terminals and for streams of lines.
func encode(value any) ([]byte, error) {
	body, err := json.Marshal(value, ledger.Verbatim, json.Deterministic(true))
	return append(body, '\n'), err
}
