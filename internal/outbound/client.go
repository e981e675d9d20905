package outbound

import (
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"
)

// A request that crosses the server's closing of an idle connection cannot be told from
// one that was read and dropped. Node, Apache and uvicorn close after 5 s, so we close first.
const onceIdleTimeout = 4 * time.Second

// Client sends tools' requests. Its connections, breakers and tokens outlive any tool.
type Client struct {
	Breakers Breakers

	repeatable, once *http.Transport
	tokens           tokenCache
}

// NewClient returns a client without connections.
func NewClient() *Client {
	// Go's HTTP/2 resends after a PROTOCOL_ERROR, which may follow the effect, and that cannot
	// be switched off apart from its harmless resending after a GOAWAY.
	once := NewTransport()
	once.Protocols = new(http.Protocols)
	once.Protocols.SetHTTP1(true)
	once.IdleConnTimeout = onceIdleTimeout
	return &Client{repeatable: NewTransport(), once: once}
}

// Close drops the idle connections.
func (c *Client) Close() {
	c.repeatable.CloseIdleConnections()
	c.once.CloseIdleConnections()
}

// NotSentError is the failure of a request that certainly did not reach the upstream.
type NotSentError struct{ error }

func (e NotSentError) Unwrap() error { return e.error }

// Do sends a request, whose body must have a GetBody, and follows redirects by [SameOrigin].
// Unless it is repeatable, a request that may have arrived is never sent again.
// Errors leave out the URL.
func (c *Client) Do(req *http.Request, breaker *Breaker, repeatable bool) (*http.Response, error) {
	x := &exchange{client: c, repeatable: repeatable}
	x.trace.GotConn = x.gotConn
	x.follower = http.Client{Transport: x, CheckRedirect: SameOrigin}
	var resp *http.Response
	err := breaker.Do(req.Context(), func() (err error) {
		resp, err = x.follower.Do(req) //nolint:bodyclose // the caller closes it
		return WithoutURL(err)
	})
	if err != nil && !x.sent.Load() {
		return nil, NotSentError{err}
	}
	return resp, err
}

// exchange is one request with its redirects.
type exchange struct {
	client     *Client
	repeatable bool
	follower   http.Client
	trace      httptrace.ClientTrace
	// sent is set once any request is given a live connection.
	sent atomic.Bool
	// stale says that the latest connection was found closed, before anything was written to it.
	stale bool
}

func (x *exchange) RoundTrip(original *http.Request) (*http.Response, error) {
	req := original.WithContext(httptrace.WithClientTrace(original.Context(), &x.trace))
	if x.repeatable {
		return x.client.repeatable.RoundTrip(req)
	}
	forbidResending(req)
	for {
		x.stale = false
		resp, err := x.client.once.RoundTrip(req)
		if err == nil || !x.stale {
			return resp, err
		}
		// Each round uses up one pooled connection, so this ends.
		if original.GetBody != nil {
			req = req.WithContext(req.Context())
			var bodyErr error
			if req.Body, bodyErr = original.GetBody(); bodyErr != nil {
				return nil, errors.Join(err, bodyErr)
			}
			forbidResending(req)
		}
	}
}

// gotConn runs before the request is written.
func (x *exchange) gotConn(info httptrace.GotConnInfo) {
	if !x.repeatable {
		conn := info.Conn
		if secure, ok := conn.(*tls.Conn); ok {
			conn = secure.NetConn()
		}
		if x.stale = info.Reused && hungUp(conn); x.stale {
			_ = conn.Close()
			return
		}
	}
	x.sent.Store(true)
}

// forbidResending takes a request out of those that [http.Transport] resends when a reused
// connection drops: ones that it can rewind, with a safe method or an Idempotency-Key entry.
func forbidResending(req *http.Request) {
	req.GetBody = nil
	if req.Body != nil && req.Body != http.NoBody {
		return
	}
	switch req.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		// An empty body that cannot be rewound, and leaves no mark on the wire.
		req.Body = io.NopCloser(strings.NewReader(""))
		req.TransferEncoding = []string{"identity"}
	default:
		// These need their Content-Length: 0. The transport knows the headers only as spelt here.
		req.Header = req.Header.Clone()
		for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key"} {
			if values, ok := req.Header[name]; ok {
				delete(req.Header, name)
				req.Header[strings.ToLower(name)] = values
			}
		}
	}
}
