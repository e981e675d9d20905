package mcpserver

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/propagation"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/budget"
	"github.com/tool-gateway/gateway/internal/call"
	"github.com/tool-gateway/gateway/internal/dialect"
	"github.com/tool-gateway/gateway/internal/ledger"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/tool"
)

// These are keys of _meta.
const (
	metaIdempotencyKey = "tool-gateway/idempotencyKey"
	metaTraceparent    = "traceparent"
)

const internalFailure = "the gateway failed; its log has the cause"

// invocation is what a tools/call says, apart from its arguments.
type invocation struct {
	name, key, traceparent string
	// keyed says that _meta holds an idempotency key, even one that is not a string.
	keyed bool
}

// callFromSDK is given the SDK's context, which is good for sending notifications but does not
// end when a client of an earlier revision hangs up. The call gets the HTTP request's.
func (s *Server) callFromSDK(sdkContext context.Context, x *exchange, message *mcp.CallToolRequest) (mcp.Result, error) {
	if x.failure != nil {
		return nil, x.failure
	}
	key, keyed := message.Params.Meta[metaIdempotencyKey]
	asked := invocation{name: message.Params.Name, keyed: keyed}
	asked.key, _ = key.(string)
	asked.traceparent, _ = message.Params.Meta[metaTraceparent].(string)
	arguments := []byte(message.Params.Arguments)
	if x.arguments != nil {
		arguments = x.arguments
	}
	// Where a key is repeated, the two readings may differ.
	if x.envelope != (envelope{}) && asked == x.invocation {
		s.accepted.Add(x.envelope, struct{}{})
	}
	return s.callTool(x, asked, arguments, func(progress *mcp.ProgressNotificationParams) error {
		return message.Session.NotifyProgress(sdkContext, progress)
	})
}

// callTool uses notify only for a message with a progress token.
func (s *Server) callTool(x *exchange, asked invocation, arguments []byte, notify notifier) (mcp.Result, error) {
	request := *x.request
	if asked.keyed {
		if request.IdempotencyKey = asked.key; asked.key == "" {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: metaIdempotencyKey + " must be a string that is not empty"}
		}
	}
	// The use has no id: a JSON-RPC id that looks like a UUID must not become an identity.
	use := tool.Use{Name: asked.name, Input: arguments}

	ctx, hangUp := context.WithCancelCause(x.http.Context())
	defer hangUp(nil)
	if asked.traceparent != "" && s.Pipeline.Tracer != nil {
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{metaTraceparent: asked.traceparent})
	}
	defer s.allowCancel(x, hangUp)()
	waiting := &waiter{server: s, exchange: x, notify: notify, hangUp: hangUp}
	defer waiting.stop()
	request.OnQueued = waiting.queued
	if x.message.progressToken() != nil {
		waiting.start("The tool is running.", recheckEvery)
	}
	answer, err := s.Pipeline.Invoke(ctx, &request, use)
	if asked.keyed && (errors.Is(err, ledger.ErrConflict) || errors.Is(err, ledger.ErrPurged)) {
		// The fault lies in this one message, and an HTTP refusal would end some clients' whole connection.
		return nil, s.rpcFailure(jsonrpc.CodeInvalidRequest, err)
	}
	if err != nil {
		return nil, s.fail(x, err)
	}
	if x.batchSize == 0 {
		x.response.ifUnstarted(func() { answer.SetHeaders(x.response.Header()) })
	}
	return s.result(ctx, x, use.Name, answer)
}

func (s *Server) result(ctx context.Context, x *exchange, name string, answer call.Answer) (mcp.Result, error) {
	meta := callMeta{CallID: answer.CallID.String(), Outcome: answer.Result.Outcome}
	if answer.Identified {
		meta.Replayed = new(answer.Replayed)
	}
	snapshot := s.Registry.Latest()
	entry := snapshot.Find(x.request.View, name)
	// A tool that exists can report an unknown one, as call_tool does. That is a result.
	if answer.Result.Outcome == tool.UnknownTool && entry == nil {
		return nil, rpcError(jsonrpc.CodeInvalidParams, dialect.ResultText(answer.Result), &meta)
	}
	result := newCallResult(answer, x.revision)
	if result.Meta = meta; x.revision >= stateless {
		result.Meta.ServerInfo = s.info
	}
	if entry != nil && !result.IsError {
		if err := s.keepOutputPromise(ctx, x, snapshot, entry, answer, result); err != nil {
			return nil, s.fail(x, &call.Error{CallID: answer.CallID, Err: err})
		}
	}
	return result, nil
}

// fail reports what the client's program should handle: by HTTP status while that is still possible.
// In a batch it never is, since the other calls may have run.
func (s *Server) fail(x *exchange, err error) error {
	if x.batchSize == 0 && x.response.refuse(err) {
		return err
	}
	return s.rpcFailure(jsonrpc.CodeInternalError, err)
}

func (s *Server) rpcFailure(code int64, err error) error {
	var data *callMeta
	if failure, ok := errors.AsType[*call.Error](err); ok {
		data = &callMeta{CallID: failure.CallID.String()}
	}
	return rpcError(code, s.describe(err), data)
}

// describe leaves out causes, which can name the database's address.
func (s *Server) describe(err error) string {
	if limited, ok := errors.AsType[*call.RateError](err); ok {
		return limited.Error()
	}
	known := []error{
		auth.ErrUnauthenticated, budget.ErrOverloaded, call.ErrStopping, context.Canceled,
		ledger.ErrConflict, store.ErrDatabase, ledger.ErrPurged, registry.ErrStale,
	}
	if i := slices.IndexFunc(known, func(kind error) bool { return errors.Is(err, kind) }); i >= 0 {
		return known[i].Error()
	}
	s.Log.Error("an MCP request failed", "error", err)
	return internalFailure
}

func rpcError(code int64, text string, data *callMeta) error {
	failure := &jsonrpc.Error{Code: code, Message: text}
	if data != nil {
		failure.Data, _ = json.Marshal(data) // holds only strings and booleans
	}
	return failure
}

// checkParameterHeaders has the SDK compare Mcp-Param-* headers with the arguments, for the few tools
// that ask for them. To do so it needs a server that knows the tool, and the arguments left in place.
func (s *Server) checkParameterHeaders(x *exchange) (checks bool) {
	if x.revision < stateless {
		return false
	}
	entry := s.Registry.Latest().Find(x.request.View, x.message.Params.Name)
	if entry == nil {
		return false
	}
	described, err := entry.Spec()
	if err != nil || !bytes.Contains(described.InputSchema, []byte(`"x-mcp-header"`)) {
		return false
	}
	// AddTool panics on an annotation that the protocol forbids, for which no client sends a header.
	defer func() { _ = recover() }()
	server := s.newSDKServer()
	server.AddTool(&mcp.Tool{Name: entry.Name, InputSchema: described.InputSchema}, nil)
	x.sdk = server
	return true
}
