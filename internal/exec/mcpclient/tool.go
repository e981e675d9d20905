package mcpclient

import (
	"context"
	"errors"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/tool-gateway/gateway/internal/exec"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
	"github.com/tool-gateway/gateway/tool"
)

type remoteTool struct {
	pool   *Pool
	spec   tool.Spec
	remote spec.MCPTool
}

// Tool returns the tool that def points at, whose Spec is s. It connects when it is first called.
func (p *Pool) Tool(def spec.Tool, s tool.Spec) (tool.Tool, error) {
	if def.MCP == nil || def.MCP.Source == "" || def.MCP.Tool == "" {
		return nil, spec.Errorf("mcp", "needs a source and a tool")
	}
	return &remoteTool{pool: p, spec: s, remote: *def.MCP}, nil
}

func (t *remoteTool) Spec() tool.Spec { return t.spec }

func (t *remoteTool) Invoke(ctx context.Context, use tool.Use) tool.Result {
	src, ok := t.pool.config.Source(t.remote.Source)
	if !ok {
		return tool.Failf(tool.Unavailable, "the MCP source %q does not exist", t.remote.Source)
	}
	u, err := t.pool.upstream(src)
	if err != nil {
		return t.unavailable(err)
	}
	id, err := u.identify(ctx)
	if err != nil {
		return template.Refusal(err)
	}
	req := t.request(ctx, use)
	got, err := u.ask(ctx, id, req)
	switch {
	case errors.Is(err, errTooLarge):
		return exec.TooLarge(req.limit)
	case err != nil && got.sent:
		return tool.Failf(tool.Interrupted, "the MCP server %q gave no result, but the call may have taken effect: %v", src.Name, err)
	case err != nil:
		return t.unavailable(err)
	case got.reply.Error != nil:
		return protocolError(got.reply.Error)
	}
	return decodeResult(got.reply.Result)
}

func (t *remoteTool) unavailable(cause error) tool.Result {
	return tool.Failf(tool.Unavailable, "the MCP server %q is unavailable, and the call did not run: %v", t.remote.Source, cause)
}

func (t *remoteTool) request(ctx context.Context, use tool.Use) request {
	params := &mcp.CallToolParams{Name: t.remote.Tool}
	if len(use.Input) > 0 {
		params.Arguments = use.Input
	}
	req := request{method: methodCall, limit: t.pool.config.MaxResultBytes}
	if trace.SpanContextFromContext(ctx).IsValid() {
		req.trace = http.Header{}
		propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(req.trace))
		req.trace.Del("Tracestate") // it is the caller's text
		params.Meta = mcp.Meta{"traceparent": req.trace.Get("Traceparent")}
	}
	req.send = func(ctx context.Context, client *mcp.ClientSession) error {
		_, err := client.CallTool(ctx, params)
		return err
	}
	return req
}
