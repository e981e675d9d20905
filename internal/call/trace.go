package call

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

// trace starts a span by the execute_tool conventions. Spans carry no input, result or error text.
func (p *Pipeline) trace(ctx context.Context, a *attempt) (context.Context, func(*Answer, *error)) {
	ctx, span := p.Tracer.Start(ctx, "execute_tool "+a.label(), trace.WithSpanKind(trace.SpanKindInternal), trace.WithAttributes(
		attribute.String("gen_ai.operation.name", "execute_tool"),
		attribute.String("gen_ai.tool.name", a.label()),
		attribute.String("gen_ai.tool.type", "function"),
		attribute.String("gateway.caller", a.record.Caller),
	))
	if a.record.ToolUseID != "" {
		span.SetAttributes(attribute.String("gen_ai.tool.call.id", recordedName(a.record.ToolUseID)))
	}
	if a.ready != nil {
		span.SetAttributes(attribute.String("gen_ai.tool.description", a.ready.Spec.Description))
	}
	if a.record.Conversation != "" {
		span.SetAttributes(attribute.String("gen_ai.conversation.id", a.record.Conversation))
	}
	return ctx, func(answer *Answer, err *error) {
		defer span.End()
		failure := "_OTHER"
		if *err == nil {
			failure = string(answer.Result.Outcome)
			span.SetAttributes(
				attribute.String("gateway.call.id", answer.CallID.String()),
				attribute.String("gateway.call.outcome", failure),
				attribute.Bool("gateway.call.replayed", answer.Replayed))
		}
		if *err != nil || answer.Result.Failed() {
			span.SetAttributes(attribute.String("error.type", failure))
			span.SetStatus(codes.Error, failure)
		}
	}
}
