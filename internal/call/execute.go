package call

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/trace"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/ledger"
	"github.com/tool-gateway/gateway/internal/shape"
	"github.com/tool-gateway/gateway/internal/template"
	"github.com/tool-gateway/gateway/tool"
)

// detach returns a context that outlasts its caller's hanging up, but not the gateway.
func (p *Pipeline) detach(ctx context.Context) context.Context {
	if p.Tracer == nil {
		return p.life
	}
	return trace.ContextWithSpan(p.life, trace.SpanFromContext(ctx))
}

// execute invokes the tool within its timeout, and checks its output.
func (p *Pipeline) execute(ctx context.Context, a *attempt) (result tool.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			p.Log.Error("a tool panicked", "call", a.record.ID, "tool", a.record.Tool, "type", fmt.Sprintf("%T", cause), "stack", string(debug.Stack()))
			result = tool.Errorf("The tool failed with an internal error.")
		}
	}()
	id := a.record.ID.String()
	call := tool.Call{ID: id, IdempotencyKey: id, Caller: a.record.Caller, Conversation: a.record.Conversation, Context: a.request.Context}
	if a.record.Identity != uuid.Nil {
		call.IdempotencyKey = a.record.Identity.String()
	}
	ctx = auth.WithPrincipal(template.WithSecrets(tool.WithCall(ctx, call), a.secrets), a.request.Principal)
	ctx, cancel := a.memory.WithTimeout(ctx, a.ready.Timeout)
	defer cancel()

	result = a.ready.Tool.Invoke(ctx, tool.Use{ID: a.record.ToolUseID, Name: a.record.Tool, Input: a.input})
	result.Outcome = cmp.Or(result.Outcome, tool.Success)
	switch {
	case !result.Failed() && a.ready.Output != (shape.Rules{}):
		value, _ := shape.JSON(result)
		p.Memory.Parse(value, func() { result = a.shape(ctx, result) })
	case !result.Failed():
	case !result.Outcome.Final() || !slices.Contains(tool.Outcomes(), result.Outcome):
		result.Outcome = tool.ToolError
	case ctx.Err() != nil && !result.Outcome.Refused():
		return cutShort(ctx, a, result)
	}
	return result
}

// shape applies the tool's output rules. They can cut a secret short or quote it in an error, past
// recognition, so they judge the result as it came but take their text from a scrubbed copy.
func (a *attempt) shape(ctx context.Context, result tool.Result) tool.Result {
	shaped := a.ready.Output.Apply(ctx, result)
	// A hook's verdict must stay whole, since the input in it is what will run.
	if a.parent != nil && !shaped.Failed() {
		return shaped
	}
	clean := a.secrets.Scrubber().Result(result)
	if reflect.DeepEqual(clean, result) {
		return shaped
	}
	if safe := a.ready.Output.Apply(ctx, clean); safe.Failed() == shaped.Failed() {
		return safe
	}
	if shaped.Failed() {
		shaped.Content = clean.Content
	}
	return shaped
}

// cutShort says why a tool was stopped, ahead of whatever it had to say by then.
func cutShort(ctx context.Context, a *attempt, partial tool.Result) tool.Result {
	var result tool.Result
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, ErrStopping):
		result = tool.Failf(tool.Interrupted, "%s", ledger.Interruption)
	case !errors.Is(cause, context.DeadlineExceeded):
		result = tool.Failf(tool.Canceled, "The call was stopped because its caller hung up.")
	case a.readOnly():
		result = tool.Failf(tool.Timeout, "The tool timed out after %s.", a.ready.Timeout)
	default:
		result = tool.Failf(tool.Timeout, "The tool timed out after %s. It may have taken effect; check before repeating it.", a.ready.Timeout)
	}
	if a.entry.Value.Webhook == nil && a.entry.Value.MCP == nil {
		result.Content = append(result.Content, partial.Content...)
	}
	return result
}
