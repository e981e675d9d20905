// Package mcpserver is the MCP door. The official SDK speaks the protocol, without sessions,
// and this package answers its tool methods from the caller's own view of the registry.
package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/call"
	"github.com/tool-gateway/gateway/internal/registry"
)

// Revisions are dates, so they compare as text.
const (
	withAudio = "2025-03-26"
	withLinks = "2025-06-18"
	stateless = "2026-07-28"
)

// Config is what a Server needs.
type Config struct {
	Pipeline *call.Pipeline
	Registry *registry.Registry
	// AllowedOrigins are the web origins that may call, besides loopback ones.
	AllowedOrigins []string
	MaxBodyBytes   int64
	Version        string
	Log            *slog.Logger
	// Authenticate checks an Authorization header. Streams and waiting calls end once it refuses theirs.
	Authenticate func(ctx context.Context, authorization string) (*auth.Principal, error)
}

// Server answers MCP requests.
type Server struct {
	Config
	sdk *mcp.Server
	// plain answers with JSON, which is cheaper. streaming can send progress before the answer.
	plain, streaming http.Handler
	// accepted holds the envelopes that the SDK has let through.
	accepted *lru.Cache[envelope, struct{}]
	info     *mcp.Implementation
	// cancellable maps a requestName to the *func() that hangs up on a call in flight.
	cancellable sync.Map
}

// New returns a server.
func New(config Config) *Server {
	s := &Server{Config: config, info: &mcp.Implementation{Name: "tool-gateway", Version: config.Version}}
	s.accepted, _ = lru.New[envelope, struct{}](keptEnvelopes) // fails only for a size of zero
	s.sdk, s.plain, s.streaming = s.newSDKServer(), s.newHandler(true), s.newHandler(false)
	return s
}

func (s *Server) newSDKServer() *mcp.Server {
	server := mcp.NewServer(s.info, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
	})
	server.AddReceivingMiddleware(s.route)
	return server
}

func (s *Server) newHandler(plain bool) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server { return exchangeFrom(r.Context()).sdk }, &mcp.StreamableHTTPOptions{
		Stateless:           true,
		JSONResponse:        plain,
		MaxRequestBodyBytes: s.MaxBodyBytes,
		// That check refuses a proxy on the same host. The key and the Origin check stop DNS rebinding.
		DisableLocalhostProtection: true,
	})
}

// Serve answers one authenticated request, of any method. It returns an error only if it wrote nothing.
func (s *Server) Serve(w http.ResponseWriter, r *http.Request, body []byte, request *call.Request) error {
	if err := checkOrigin(r.Header.Get("Origin"), s.AllowedOrigins); err != nil {
		return err
	}
	x := &exchange{http: r, request: request, revision: revisionOf(r), sdk: s.sdk, response: response{writer: w}}
	if x.opensLegacyStream() {
		return s.streamChanges(w, x)
	}
	if r.Method == http.MethodPost {
		if err := x.decode(body); err != nil {
			refuseSyntax(w, err)
			return nil
		}
		if err := s.prepare(x); err != nil {
			return err
		}
	}
	if _, accepted := s.accepted.Get(x.envelope); accepted {
		var result mcp.Result
		if result, x.failure = s.callTool(x, x.invocation, x.arguments, nil); x.failure == nil {
			return x.sendResult(result)
		}
	}
	return s.forward(x)
}

// forward has the SDK answer.
func (s *Server) forward(x *exchange) error {
	r := x.http
	ctx := context.WithValue(r.Context(), exchangeKey{}, x)
	if x.message.Method == "tools/call" {
		// The SDK stops answering when its context ends, but a call that a drain interrupts has an answer.
		ctx = context.WithoutCancel(ctx)
	}
	forwarded := r.WithContext(ctx)
	forwarded.Body = io.NopCloser(bytes.NewReader(x.forSDK()))
	if x.message.progressToken() != nil {
		s.streaming.ServeHTTP(&x.response, forwarded)
	} else {
		s.plain.ServeHTTP(&x.response, forwarded)
	}
	if r.Context().Err() != nil {
		// If the SDK gave up without a word, the client would get an empty 200.
		x.response.ifUnstarted(func() { x.response.refusal = cmp.Or(x.response.refusal, context.Cause(r.Context())) })
	}
	return x.response.finish()
}

// prepare does what must happen before the SDK sees a message.
func (s *Server) prepare(x *exchange) error {
	switch x.message.Method {
	case "initialize":
		nameSession(x)
	case "tools/call":
		if !s.checkParameterHeaders(x) {
			x.liftArguments()
			x.envelope, x.invocation = x.readEnvelope()
		}
	case "notifications/cancelled":
		s.cancel(x)
	case "subscriptions/listen":
		// The SDK tells all of a server's subscribers at once, and each of ours has its own list.
		x.sdk = s.newSDKServer()
	}
	if x.batchSize > s.Pipeline.MaxTurnCalls {
		return fmt.Errorf("%w: the batch has %d messages, and the limit is %d (--max-turn-calls)", call.ErrTooManyCalls, x.batchSize, s.Pipeline.MaxTurnCalls)
	}
	if x.batchSize > 1 && x.request.IdempotencyKey != "" {
		return fmt.Errorf("%w: Idempotency-Key cannot name a batch; give each call its own %s in _meta", call.ErrBadHeader, metaIdempotencyKey)
	}
	return nil
}

// route takes over the methods whose answer depends on the caller.
func (s *Server) route(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
		// The SDK calls this on a goroutine of its own, where a panic would end the process.
		defer func() {
			if cause := recover(); cause != nil {
				s.Log.Error("panic in an MCP request", "method", method, "cause", cause, "stack", string(debug.Stack()))
				result, err = nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: internalFailure}
			}
		}()
		x := exchangeFrom(ctx)
		switch request := request.(type) {
		case *mcp.CallToolRequest:
			return s.callFromSDK(ctx, x, request)
		case *mcp.ListToolsRequest:
			return s.listTools(x, request)
		case *mcp.SubscriptionsListenRequest:
			return s.listen(ctx, x, func(ctx context.Context) (mcp.Result, error) { return next(ctx, method, request) })
		}
		// The SDK would answer these with empty lists, although it does not declare them.
		if strings.HasPrefix(method, "prompts/") || strings.HasPrefix(method, "resources/") {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "the gateway serves only tools"}
		}
		return next(ctx, method, request)
	}
}
