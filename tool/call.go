package tool

import (
	"context"
	"encoding/json"
)

// Call is what the gateway knows about the call that a tool is running.
// None of it comes from the model.
type Call struct {
	// ID names the call's record.
	ID string
	// IdempotencyKey is the same for every attempt at this call.
	IdempotencyKey string
	Caller         string
	// Conversation is empty unless the request named one.
	Conversation string
	// Context holds the facts from the Gateway-Context header and the caller's key.
	Context map[string]json.RawMessage
}

type callKey struct{}

// WithCall returns a context that carries call. Tests of a tool use it to stand in for the gateway.
func WithCall(ctx context.Context, call Call) context.Context {
	return context.WithValue(ctx, callKey{}, call)
}

// CallFrom returns the call that ctx belongs to, or the zero Call outside the gateway.
func CallFrom(ctx context.Context) Call {
	call, _ := ctx.Value(callKey{}).(Call)
	return call
}
