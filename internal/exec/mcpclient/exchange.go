package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tool-gateway/gateway/internal/outbound"
)

const (
	methodCall = "tools/call"
	methodList = "tools/list"
	// maxMessageBytes bounds whatever a server sends other than the reply to a call.
	maxMessageBytes = 32 << 20
)

var (
	errTooLarge = errors.New("its reply is too large")
	// errSessionGone means that the server refused a request unread, as it does after a restart.
	errSessionGone = errors.New("it no longer knows the session")
)

// exchange follows one request through the SDK to the transport, in its context. The
// SDK rounds numbers, reorders keys, and does not say whether a failed request left.
type exchange struct {
	method string
	limit  int64
	trace  http.Header
	ctx    context.Context
	// abort makes the SDK give up on the request, leaving the connection as it is.
	abort context.CancelCauseFunc

	mu sync.Mutex
	progress
}

type progress struct {
	// sent says that the server may have acted on the request.
	sent  bool
	reply *message
}

type exchangeKey struct{}

func exchangeIn(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

func (x *exchange) setSent(sent bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.sent = sent
}

// restart marks the request as leaving. The SDK sends one again only after the
// server has refused it unrun, for lack of the headers that its schema asks for.
func (x *exchange) restart() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.progress = progress{sent: true}
}

func (x *exchange) answered() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.reply != nil
}

// message is a JSON-RPC message with its parts left raw.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Result json.RawMessage `json:"result"`
	Error  *jsonrpc.Error  `json:"error"`
}

// lenient reads what JavaScript servers write, such as half of a surrogate pair in a shortened string.
func lenient() jsonv2.Options {
	return jsonv2.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// parseReply returns nil for anything but a response.
func parseReply(data []byte) *message {
	var m message
	if jsonv2.Unmarshal(data, &m, lenient()) != nil || m.Method != "" || m.Result == nil && m.Error == nil {
		return nil
	}
	return &m
}

// accept keeps the reply, and returns what the SDK should see. It is spared a call's result, which may be large.
func (x *exchange) accept(reply *message, data []byte) []byte {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.reply = reply
	if x.method == methodCall && reply.Error == nil {
		return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":{"content":[]}}`, reply.ID)
	}
	return data
}

// request is what to ask a server, and how to ask it through the SDK.
type request struct {
	method string
	limit  int64
	trace  http.Header
	send   func(context.Context, *mcp.ClientSession) error
}

// ask returns the server's reply, or else an error. A request that certainly did not
// run because its connection had died is sent once more, on a new one.
func (u *upstream) ask(ctx context.Context, id identity, req request) (progress, error) {
	for retried := false; ; retried = true {
		s, err := u.acquire(ctx, id, req.method == methodList)
		if err != nil {
			return progress{}, err
		}
		got, err := s.ask(ctx, req)
		dead := errors.Is(err, errSessionGone) || errors.Is(err, errClosed)
		if dead {
			s.fail(err)
		} else if err != nil && ctx.Err() != nil {
			s.probe()
		}
		s.release(err == nil && req.method == methodCall)
		if !dead || got.sent || retried {
			return got, err
		}
	}
}

func (s *session) ask(ctx context.Context, req request) (progress, error) {
	x := &exchange{method: req.method, limit: req.limit, trace: req.trace}
	ctx, x.abort = context.WithCancelCause(context.WithValue(ctx, exchangeKey{}, x))
	x.ctx = ctx
	defer x.abort(nil)
	defer context.AfterFunc(s.ctx, func() { x.abort(errClosed) })()
	err := req.send(ctx, s.client)

	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case x.reply != nil:
		err = nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case err == nil:
		err = errors.New("its reply could not be read")
	case s.slot.upstream.isStdio() || errors.Is(err, mcp.ErrConnectionClosed):
		err = errClosed
	}
	return x.progress, outbound.WithoutURL(err)
}
