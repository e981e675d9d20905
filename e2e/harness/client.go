package harness

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// Client sends requests to one gateway. It is a value: As, With, For and WithContext return changed copies.
//
// A body is sent as it is if it is a string, a []byte or an [io.Reader], and as JSON otherwise.
type Client struct {
	// URL is the gateway's address, without a trailing slash.
	URL string
	// Key is the bearer token, if any.
	Key string

	t      testing.TB
	ctx    context.Context
	header http.Header
	pool   *http.Transport
}

// NewClient has no key. It is for a gateway that [Start] did not start, or one behind a proxy.
func NewClient(t testing.TB, url string) Client {
	pool := &http.Transport{MaxIdleConnsPerHost: 256}
	t.Cleanup(pool.CloseIdleConnections)
	return Client{URL: url, t: t, ctx: context.Background(), header: http.Header{}, pool: pool}
}

// As uses another key, or none if it is empty.
func (c Client) As(key string) Client {
	c.Key = key
	return c
}

// With sets a header on each request.
func (c Client) With(header, value string) Client {
	c.header = c.header.Clone()
	c.header.Set(header, value)
	return c
}

// For reports failures to t. A subtest needs it to use its parent's gateway.
func (c Client) For(t testing.TB) Client {
	c.t = t
	return c
}

// WithContext hangs up when ctx ends.
func (c Client) WithContext(ctx context.Context) Client {
	c.ctx = ctx
	return c
}

// On sends the same key and headers to another replica.
func (c Client) On(replica *Gateway) Client {
	c.URL, c.pool = replica.URL, replica.pool
	return c
}

// Get sends a GET.
func (c Client) Get(path string) *Response {
	c.t.Helper()
	return c.Do(http.MethodGet, path, nil)
}

// Post sends a POST.
func (c Client) Post(path string, body any) *Response {
	c.t.Helper()
	return c.Do(http.MethodPost, path, body)
}

// Put sends a PUT.
func (c Client) Put(path string, body any) *Response {
	c.t.Helper()
	return c.Do(http.MethodPut, path, body)
}

// Delete sends a DELETE.
func (c Client) Delete(path string) *Response {
	c.t.Helper()
	return c.Do(http.MethodDelete, path, nil)
}

// Do fails the test if there is no answer. Any status counts as one.
func (c Client) Do(method, path string, body any) *Response {
	c.t.Helper()
	response, err := c.Try(method, path, body)
	must(c.t, err)
	return response
}

// Try is Do for a request that may get no answer.
func (c Client) Try(method, path string, body any) (*Response, error) {
	c.t.Helper()
	response, err := c.HTTP().Do(c.request(method, path, body))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	return &Response{Status: response.StatusCode, Header: response.Header, Body: data, t: c.t, request: method + " " + path}, nil
}

// Stream returns the body as it arrives, and fails the test unless the status is 200.
func (c Client) Stream(method, path string, body any) io.ReadCloser {
	c.t.Helper()
	response, err := c.HTTP().Do(c.request(method, path, body))
	must(c.t, err)
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		data, _ := io.ReadAll(response.Body)
		c.t.Fatalf("%s %s: %s: %s", method, path, response.Status, data)
	}
	return response.Body
}

// HTTP adds the key and headers to any request, and checks each response once it is read. It suits an SDK.
func (c Client) HTTP() *http.Client {
	return &http.Client{
		Transport:     transport{c},
		Timeout:       2 * patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (c Client) request(method, path string, body any) *http.Request {
	c.t.Helper()
	reader, ok := body.(io.Reader)
	if !ok {
		reader = bytes.NewReader(c.encode(body))
	}
	request, err := http.NewRequestWithContext(c.ctx, method, c.URL+path, reader)
	must(c.t, err)
	request.GetBody = nil // or Go resends by itself a request that has an Idempotency-Key
	if body != nil && !strings.Contains(path, "/files/") {
		request.Header.Set("Content-Type", "application/json")
	}
	return request
}

func (c Client) encode(body any) []byte {
	c.t.Helper()
	switch body := body.(type) {
	case nil:
		return nil
	case string:
		return []byte(body)
	case []byte:
		return body
	}
	data, err := json.Marshal(body, json.Deterministic(true))
	must(c.t, err)
	return data
}

func (c Client) closeIdleConnections() {
	if c.pool != nil {
		c.pool.CloseIdleConnections()
	}
}

type transport struct{ Client }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	if t.Key != "" {
		request.Header.Set("Authorization", "Bearer "+t.Key)
	}
	for name, values := range t.header {
		request.Header[name] = values
	}
	if host := t.header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := t.pool.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Body = &checkedBody{ReadCloser: response.Body, check: func(body []byte) {
		if err := CheckResponse(response, body); err != nil {
			t.t.Errorf("%s %s breaks openapi.yaml: %v\nbody: %.2000s", request.Method, request.URL.RequestURI(), err, body)
		}
	}}
	return response, nil
}

// checkedBody hands everything that was read to check, on reaching the end.
type checkedBody struct {
	io.ReadCloser
	read  []byte
	check func([]byte)
}

func (b *checkedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.read = append(b.read, p[:n]...)
	if err == io.EOF && b.check != nil {
		b.check(b.read)
		b.check = nil
	}
	return n, err
}
