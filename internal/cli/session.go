package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/alecthomas/kong"
	"github.com/go-json-experiment/json"

	"github.com/tool-gateway/gateway/internal/client"
)

const (
	// requestTimeout leaves room for the slowest request, the discovery of a source.
	requestTimeout = 3 * time.Minute
	maxPageSize    = 1000
	jsonType       = "application/json"
)

// Remote holds the flags of a command that uses a gateway's API.
type Remote struct {
	Connection `embed:"" group:"Connection"`
	JSON       bool `help:"Print JSON, for scripts."`
}

// AfterApply is called by kong. It gives the command its session.
func (r *Remote) AfterApply(command *kong.Context, p *program) error {
	s, err := newSession(p, r.Connection)
	if err != nil {
		return err
	}
	s.json = r.JSON
	command.Bind(s)
	return nil
}

// session is a command's link to a gateway.
type session struct {
	*program
	api  *client.Client
	ctx  context.Context
	json bool

	address, key string
	http         *http.Client
}

func newSession(p *program, c Connection) (*session, error) {
	address, key, err := c.Resolve()
	if err != nil {
		return nil, &exitError{exitForbidden, err}
	}
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, exitf(exitUsage, "%q is not an address such as %s", address, defaultURL)
	}
	s := &session{program: p, ctx: context.Background(), address: address, key: key, http: &http.Client{
		Timeout: requestTimeout,
		// Following one would turn a POST into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	s.api, err = client.NewClient(address, client.WithHTTPClient(s))
	return s, err
}

// Do sends a request of the generated client, and turns every refusal into an error.
func (s *session) Do(request *http.Request) (*http.Response, error) {
	// The generated client sends unset parameters as empty ones.
	unset := func(_ string, values []string) bool { return slices.Equal(values, []string{""}) }
	query := request.URL.Query()
	maps.DeleteFunc(query, unset)
	maps.DeleteFunc(request.Header, unset)
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Authorization", "Bearer "+s.key)

	response, err := s.http.Do(request)
	if err != nil {
		return nil, s.unanswered(request, err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, refused(response)
	}
	return response, nil
}

func (s *session) unanswered(request *http.Request, err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return exitf(exitUnavailable, "cannot reach a gateway at %s: %w\nStart one with `gateway serve`, or set GATEWAY_URL.", s.address, failed.Err)
	}
	if request.Method == http.MethodGet {
		return exitf(exitUnavailable, "no answer from %s: %w", s.address, err)
	}
	return exitf(exitUncertain, "no answer from %s, so the request may have taken effect: %w", s.address, err)
}

// problem is a refusal in the gateway's own words.
type problem struct{ client.Problem }

func (p *problem) Error() string { return p.Detail }

func refused(response *http.Response) error {
	p := &problem{}
	if json.UnmarshalRead(response.Body, &p.Problem) != nil || p.Detail == "" {
		p.Detail = fmt.Sprintf("%s answered %s, which is not a gateway's answer", response.Request.URL.Redacted(), response.Status)
		if location := response.Header.Get("Location"); location != "" {
			p.Detail += "; it redirects to " + location
		}
	}
	code := exitFailure
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		code = exitForbidden
	case status == http.StatusNotFound && p.Status != 0:
		code = exitNotFound
	case status == http.StatusTooManyRequests:
		code = exitUnavailable
	case status >= http.StatusBadGateway && response.Request.Method != http.MethodGet && (p.CallID != "" || p.Status == 0):
		return exitf(exitUncertain, "%w; %s may have taken effect", p, cmp.Or(p.CallID, "the request"))
	case status >= http.StatusBadGateway:
		code = exitUnavailable
	}
	return &exitError{code, p}
}

// reply is an answer, both decoded and as it came.
type reply[T any] struct {
	value  T
	raw    []byte
	status int
	header http.Header
}

// read takes what a method of the generated client returns.
func read[T any](response *http.Response, err error) (r reply[T], _ error) {
	if err != nil {
		return r, err
	}
	defer response.Body.Close()
	r.status, r.header = response.StatusCode, response.Header
	if r.raw, err = io.ReadAll(response.Body); err != nil {
		return r, exitf(exitUnavailable, "the answer was cut short: %w", err)
	}
	if r.status != http.StatusNoContent {
		if err := json.Unmarshal(r.raw, &r.value); err != nil {
			return r, fmt.Errorf("%s did not answer as a gateway does: %w", response.Request.URL.Redacted(), err)
		}
	}
	return r, nil
}

// finish is read for an answer that has no body.
func finish(response *http.Response, err error) error {
	_, err = read[struct{}](response, err)
	return err
}

// collect reads pages until it has limit entries, or all of them if limit is 0.
func collect[T any](limit uint, page func(cursor string, size int) (entries []T, next string, err error)) (all []T, more bool, _ error) {
	for cursor := ""; ; {
		size := maxPageSize
		if limit > 0 {
			size = int(min(maxPageSize, limit-uint(len(all))))
		}
		entries, next, err := page(cursor, size)
		if all, cursor = append(all, entries...), next; err != nil || next == "" || limit > 0 && uint(len(all)) >= limit {
			return all, next != "", err
		}
	}
}
