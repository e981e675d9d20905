package mcpclient

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tool-gateway/gateway/internal/budget"
	"github.com/tool-gateway/gateway/internal/outbound"
	"github.com/tool-gateway/gateway/internal/rawjson"
)

// streamRetries is how often the SDK reopens a quiet event stream before it fails the
// whole session. Proxies cut such streams every minute; past about 55 its backoff overflows.
const streamRetries = 40

const (
	drainLimit     = time.Second
	subscribeLimit = time.Second
)

func (s *session) connectHTTP(ctx context.Context) (*mcp.ClientSession, error) {
	transport := httpTransport{session: s, listening: make(chan struct{}, 1)}
	client, err := s.newClient().Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: s.slot.upstream.source.MCP.URL,
		HTTPClient: &http.Client{
			Transport: transport,
			// The transport has followed those that may be followed.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		MaxRetries:   streamRetries,
		MaxEventSize: maxMessageBytes,
	}, nil)
	if err != nil {
		return nil, outbound.WithoutURL(err)
	}
	// The SDK subscribes in the background, and a change before that would go unannounced.
	if server := client.InitializeResult(); server.ProtocolVersion > lastWithSession &&
		server.Capabilities != nil && server.Capabilities.Tools != nil && server.Capabilities.Tools.ListChanged {
		select {
		case <-transport.listening:
		case <-time.After(subscribeLimit):
		}
	}
	return client, nil
}

// httpTransport adds a session's credentials, caps replies, and keeps one request's failure from the session.
type httpTransport struct {
	*session
	// listening is signalled once the subscription to changes has been answered.
	listening chan struct{}
}

func (t httpTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	x := exchangeIn(req.Context())
	method := req.Header.Get("Mcp-Method")
	// The SDK makes requests of its own in a call's context: to cancel it, or to learn its headers.
	if x == nil || method != "" && method != x.method || x.ctx.Err() != nil {
		return t.forSDK(req, method)
	}
	resp, err := t.forExchange(req, x)
	if err != nil && req.Method == http.MethodGet {
		x.abort(err) // or the SDK would keep trying to resume the stream of a dead server
	}
	return resp, err
}

func (t httpTransport) send(ctx context.Context, req *http.Request, trace http.Header) (*http.Response, error) {
	u := t.slot.upstream
	req = req.Clone(ctx)
	maps.Copy(req.Header, t.slot.header)
	maps.Copy(req.Header, trace)
	resp, err := t.pool.http.Do(req, u.breaker, false)
	if err == nil && resp.StatusCode == http.StatusUnauthorized {
		u.credentials.Rejected(req.Header)
	}
	return resp, err
}

func (t httpTransport) forSDK(req *http.Request, method string) (*http.Response, error) {
	ctx := req.Context()
	if req.Method == http.MethodGet {
		ctx = t.ctx // the SDK waits for this stream's headers with no way to give up
	}
	resp, err := t.send(ctx, req, nil)
	// The SDK does not listen again, so on this session changes would go unannounced.
	listening := method == "subscriptions/listen"
	if listening {
		select {
		case t.listening <- struct{}{}:
		default:
		}
	}
	switch {
	case err != nil && listening:
		t.fail(errClosed)
	case err != nil:
	case !isEventStream(resp):
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxMessageBytes)
	case listening:
		resp.Body = closeNotifier{resp.Body, func() { t.fail(errClosed) }}
	}
	return resp, err
}

type closeNotifier struct {
	io.ReadCloser
	closed func()
}

func (c closeNotifier) Close() error {
	c.closed()
	return c.ReadCloser.Close()
}

// forExchange sends a request, or resumes its event stream with a GET.
func (t httpTransport) forExchange(req *http.Request, x *exchange) (*http.Response, error) {
	first := req.Method == http.MethodPost
	if first {
		x.restart()
	}
	// After the reply, a moment is left to read the stream's end, so that its connection is used again.
	ctx, cancel := context.WithCancel(context.WithoutCancel(req.Context()))
	context.AfterFunc(req.Context(), func() {
		if x.answered() {
			time.AfterFunc(drainLimit, cancel)
		} else {
			cancel()
		}
	})
	resp, err := t.send(ctx, req, x.trace)
	if err != nil {
		if _, notSent := errors.AsType[outbound.NotSentError](err); notSent && first {
			x.setSent(false)
		}
		return nil, err
	}
	if isEventStream(resp) {
		resp.Body = &eventStream{Closer: resp.Body, lines: bufio.NewReader(budget.Growing(x.ctx, resp.Body)), exchange: x}
		return resp, nil
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(budget.Growing(x.ctx, io.LimitReader(resp.Body, x.limit+1)))
	if err != nil {
		return nil, err
	}
	if int64(len(body)) > x.limit {
		return nil, errTooLarge
	}
	refused := first && resp.StatusCode >= 400 && resp.StatusCode < 500 && resp.StatusCode != http.StatusRequestTimeout
	if refused {
		x.setSent(false)
	}
	reply, inSession := parseReply(body), req.Header.Get("Mcp-Session-Id") != ""
	if reply == nil || resp.StatusCode >= 300 && (reply.Error == nil || len(reply.ID) == 0 || rawjson.IsNull(reply.ID)) {
		err := fmt.Errorf("it answered %s: %s", resp.Status, bytes.ToValidUTF8(body, []byte("\uFFFD")))
		// The protocol asks for 404, but many servers answer 400.
		if refused && inSession && (resp.StatusCode == http.StatusNotFound || resp.StatusCode == http.StatusBadRequest) {
			return nil, fmt.Errorf("%w: %w", errSessionGone, err)
		}
		return nil, err
	}
	if refused && inSession && resp.StatusCode == http.StatusNotFound {
		return nil, errSessionGone
	}
	answer := *resp
	answer.Body = io.NopCloser(bytes.NewReader(x.accept(reply, body)))
	answer.Header.Set("Content-Type", "application/json")
	return &answer, nil
}

func isEventStream(resp *http.Response) bool {
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return resp.StatusCode == http.StatusOK && mediaType == "text/event-stream"
}
