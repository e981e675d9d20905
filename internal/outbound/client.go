package outbound

import (
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
)

// Client sends tools' requests. Its connections, breakers and tokens outlive any tool.
type Client struct {
	Breakers Breakers

	pool *pool
	// repeatable may speak HTTP/2, in which Go resends after a PROTOCOL_ERROR that may follow the effect.
	repeatable *http.Transport
	tokens     tokenCache
}

// NewClient returns a client without connections.
func NewClient() *Client {
	transport := NewTransport()
	return &Client{repeatable: transport, pool: newPool(transport)}
}

// Close drops the idle connections.
func (c *Client) Close() {
	c.repeatable.CloseIdleConnections()
	c.pool.closeIdle(0)
}

// NotSentError is the failure of a request that certainly did not reach the upstream.
type NotSentError struct{ error }

func (e NotSentError) Unwrap() error { return e.error }

// Do sends a request, whose body must have a GetBody, and follows redirects by [SameOrigin].
// Unless it is repeatable, a request that may have arrived is never sent again.
// It may add to the request's headers. Errors leave out the URL.
func (c *Client) Do(req *http.Request, breaker *Breaker, repeatable bool) (*http.Response, error) {
	x := &exchange{client: c, repeatable: repeatable}
	var resp *http.Response
	err := breaker.Do(req.Context(), func() (err error) {
		resp, err = x.follow(req) //nolint:bodyclose // the caller closes it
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
	// sent is set once any request is given a live connection.
	sent atomic.Bool
	// redirect is an answer that has arrived and is yet to be followed.
	redirect *http.Response
}

// follow brings in [http.Client], which copies each request's headers, only once there is a redirect.
func (x *exchange) follow(req *http.Request) (*http.Response, error) {
	if user := req.URL.User; user != nil && req.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	resp, err := x.RoundTrip(req)
	if err != nil || resp.StatusCode/100 != 3 {
		return resp, err
	}
	x.redirect = resp
	return (&http.Client{Transport: x, CheckRedirect: SameOrigin}).Do(req)
}

func (x *exchange) RoundTrip(req *http.Request) (*http.Response, error) {
	if resp := x.redirect; resp != nil {
		x.redirect = nil
		return resp, nil
	}
	if x.repeatable && req.URL.Scheme == "https" {
		trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { x.sent.Store(true) }}
		return x.client.repeatable.RoundTrip(req.WithContext(httptrace.WithClientTrace(req.Context(), trace)))
	}
	if req.Header["Accept-Encoding"] == nil && req.Header["Range"] == nil {
		req.Header["Accept-Encoding"] = []string{"gzip"}
	}
	c, reused, err := x.client.pool.get(req.Context(), req.URL)
	if err != nil {
		return nil, err
	}
	x.sent.Store(true)
	resp, err := x.client.pool.roundTrip(c, req)
	if err == nil || !x.repeatable || !reused || !c.silent() {
		return resp, err
	}
	// The server may have closed the connection just as the request left.
	again := *req
	if req.GetBody != nil {
		if again.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	if c, err = x.client.pool.connect(req.Context(), req.URL); err != nil {
		return nil, err
	}
	return x.client.pool.roundTrip(c, &again)
}
