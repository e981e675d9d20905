// Package webhook runs tools that are HTTP requests.
package webhook

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/tool-gateway/gateway/internal/outbound"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
	"github.com/tool-gateway/gateway/tool"
)

const defaultMaxResultBytes = 16 << 20

// Config holds the settings common to all webhook tools.
type Config struct {
	// MaxResultBytes limits an answer's size after decompression. Zero means 16 MiB.
	MaxResultBytes int64
}

// Client makes webhook tools, which share its connections, tokens and circuit breakers.
type Client struct {
	outbound       *outbound.Client
	maxResultBytes int64
}

// NewClient returns a client. It connects only when a tool is called.
func NewClient(config Config) *Client {
	return &Client{outbound.NewClient(), cmp.Or(config.MaxResultBytes, defaultMaxResultBytes)}
}

// Close drops the idle connections.
func (c *Client) Close() { c.outbound.Close() }

// Tool checks def and returns the tool that it describes, with s as its Spec.
// A mistake is a [spec.FieldError].
func (c *Client) Tool(def spec.Tool, s tool.Spec) (tool.Tool, error) {
	if def.Webhook == nil {
		return nil, spec.Errorf("webhook", "is required")
	}
	plan, err := newPlan(def, template.ParamsOf(s.InputSchema), c.outbound)
	if mistake, ok := errors.AsType[*spec.FieldError](err); ok {
		return nil, &spec.FieldError{Field: "webhook." + mistake.Field, Err: mistake.Err}
	}
	if err != nil {
		return nil, err
	}
	return &webhook{client: c, spec: s, plan: plan, breaker: c.outbound.Breakers.For(plan.origin)}, nil
}

type webhook struct {
	client  *Client
	spec    tool.Spec
	plan    *plan
	breaker *outbound.Breaker
}

func (w *webhook) Spec() tool.Spec { return w.spec }

func (w *webhook) Invoke(ctx context.Context, use tool.Use) tool.Result {
	req, err := w.plan.request(ctx, use)
	if err != nil {
		return template.Refusal(err)
	}
	resp, err := w.client.outbound.Do(req, w.breaker, w.spec.Repeatable())
	if err != nil {
		if errors.As(err, new(outbound.NotSentError)) {
			return tool.Failf(tool.Unavailable, "the service could not be reached, and nothing was sent: %v", err)
		}
		return interrupted(err)
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode == http.StatusUnauthorized {
		w.plan.credentials.Rejected(req.Header)
	}
	return readResult(ctx, resp, w.client.maxResultBytes, w.plan.toolUse)
}

func interrupted(err error) tool.Result {
	return tool.Failf(tool.Interrupted, "the request was sent and may have taken effect, but no whole answer came: %v", err)
}
