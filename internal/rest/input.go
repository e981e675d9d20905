package rest

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/budget"
	"github.com/tool-gateway/gateway/internal/spec"
)

const (
	defaultPageSize = 50
	maxPageSize     = 1000
	maxWait         = time.Hour
)

// body reads a request's body within the ordinary limit.
func (s *Server) body(x *exchange) ([]byte, error) { return x.read(s.MaxBodyBytes, "--max-body") }

// upload reads a body that may hold a file or an API description.
func (s *Server) upload(x *exchange) ([]byte, error) { return x.read(s.MaxUploadBytes, "--max-upload") }

// read counts memory as bytes arrive, so that a slow sender holds only what it has sent.
func (x *exchange) read(limit int64, flag string) (body []byte, err error) {
	switch length := x.request.ContentLength; {
	case length > limit:
		err = &http.MaxBytesError{Limit: limit}
	case length >= 0 && length <= bufferedWrite:
		body = make([]byte, length)
		_, err = io.ReadFull(x.request.Body, body)
	default:
		body, err = io.ReadAll(budget.Counted(http.MaxBytesReader(x.ResponseWriter, x.request.Body, limit), x.memory.Take))
	}
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil, errors.Is(err, budget.ErrOverloaded):
		return body, err
	case tooLarge:
		return nil, refusal(http.StatusRequestEntityTooLarge, "the request body is larger than the limit of %d bytes (%s)", limit, flag)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, badRequest("the request body took too long to arrive")
	}
	return nil, badRequest("the request body could not be read: %v", err)
}

// readJSON decodes a request's body strictly.
func (s *Server) readJSON(x *exchange, target any) error {
	body, err := s.body(x)
	if err != nil {
		return err
	}
	return s.decode(body, target)
}

func (s *Server) decode(body []byte, target any) error {
	if len(bytes.TrimSpace(body)) == 0 {
		return badRequest("the request has no body; send a JSON object")
	}
	// Malformed JSON is left for the decoding to describe.
	for tokens := jsontext.NewDecoder(bytes.NewBuffer(bytes.TrimPrefix(body, []byte("\uFEFF")))); ; {
		if _, err := tokens.ReadToken(); err != nil {
			break
		}
		if tokens.StackDepth() > s.MaxDepth {
			return badRequest("the JSON is nested deeper than the limit of %d levels (--max-depth)", s.MaxDepth)
		}
	}
	err := spec.Decode(body, target)
	if mistake, ok := errors.AsType[*spec.FieldError](err); err != nil && (!ok || mistake.Field == "") {
		return badRequest("the request body: %v", err)
	}
	return err
}

// param returns a part of the path, unescaped.
func (x *exchange) param(name string) string {
	value := chi.URLParam(x.request, name)
	if x.request.URL.RawPath != "" { // chi then matched the escaped path, which net/url has checked
		value, _ = url.PathUnescape(value)
	}
	return value
}

// named settles a resource's name between the path and the body.
func (x *exchange) named(name *string) error {
	if path := x.param("name"); *name == "" {
		*name = path
	} else if *name != path {
		return spec.Errorf("name", "is %.80q, but the path says %.80q", *name, path)
	}
	return nil
}

// query reads query parameters, and keeps the first mistake for the handler to return.
type query struct {
	url.Values
	err error
}

// query refuses all but the known names: a misspelt filter would otherwise widen the request.
func (x *exchange) query(known ...string) *query {
	values, err := url.ParseQuery(x.request.URL.RawQuery)
	if err != nil {
		err = badRequest("the query is malformed: %v", err)
	}
	for name := range values {
		if !slices.Contains(known, name) {
			err = badRequest("unknown query parameter %.80q; the ones here are %s", name, strings.Join(known, ", "))
		}
	}
	return &query{values, err}
}

func (q *query) fail(name, expected string) {
	if q.err == nil {
		q.err = badRequest("the query parameter %s is %.80q, but %s", name, q.Get(name), expected)
	}
}

// parsed returns fallback for a parameter that is absent or empty.
func parsed[T any](q *query, name, expected string, fallback T, parse func(string) (T, bool)) T {
	if q.Get(name) == "" {
		return fallback
	}
	value, ok := parse(q.Get(name))
	if !ok {
		q.fail(name, expected)
	}
	return value
}

func (q *query) label(name string) string {
	if err := auth.CheckLabel(q.Get(name)); err != nil && q.Get(name) != "" {
		q.fail(name, err.Error())
	}
	return q.Get(name)
}

func (q *query) flag(name string) bool {
	return parsed(q, name, "must be true or false", false, func(text string) (bool, bool) {
		value, err := strconv.ParseBool(text)
		return value, err == nil
	})
}

func (q *query) limit(fallback int) int {
	return parsed(q, "limit", "must be a number from 1 to "+strconv.Itoa(maxPageSize), fallback, func(text string) (int, bool) {
		value, err := strconv.Atoi(text)
		return value, err == nil && value >= 1 && value <= maxPageSize
	})
}

func (q *query) id(name, expected string) uuid.UUID {
	return parsed(q, name, expected, uuid.Nil, func(text string) (uuid.UUID, bool) {
		id, err := uuid.Parse(text)
		return id, err == nil
	})
}

func (q *query) wait() time.Duration {
	return parsed(q, "wait", "must be seconds, or a duration such as 30s", 0, parseWait)
}

func parseWait(text string) (time.Duration, bool) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	wait, err := time.ParseDuration(text)
	return max(0, min(wait, maxWait)), err == nil && wait >= 0
}
