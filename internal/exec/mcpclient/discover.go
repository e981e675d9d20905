package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/tool"
)

const maxPages = 10_000

type listing struct {
	Tools      []listedTool `json:"tools"`
	NextCursor string       `json:"nextCursor"`
}

type listedTool struct {
	Name         string          `json:"name"`
	Title        string          `json:"title"`
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema"`
	Annotations  struct {
		ReadOnly   bool `json:"readOnlyHint"`
		Idempotent bool `json:"idempotentHint"`
	} `json:"annotations"`
}

// Discover lists a server's tools under the server's own names. src need not be the stored
// definition. An error can quote the server, so the caller scrubs it with the secrets in ctx.
func (p *Pool) Discover(ctx context.Context, src spec.Source) ([]spec.Tool, error) {
	u, err := p.upstream(src)
	if err != nil {
		return nil, err
	}
	listed, err := u.list(ctx)
	if err != nil {
		if !p.stored(u) {
			p.mu.Lock()
			u.trim(0, time.Now())
			p.mu.Unlock()
		}
		if _, mistake := errors.AsType[*spec.FieldError](err); mistake {
			return nil, err
		}
		if failed, ok := errors.AsType[startError](err); ok && failed.stderr != "" {
			err = fmt.Errorf("%w, having printed: %s", err, failed.stderr)
		}
		return nil, fmt.Errorf("the MCP server's tools could not be listed: %w", err)
	}
	tools := make([]spec.Tool, len(listed))
	for i, t := range listed {
		tools[i] = t.definition(src)
	}
	return tools, nil
}

func (u *upstream) list(ctx context.Context) ([]listedTool, error) {
	id, err := u.identify(withBlankContext(ctx, u.contextNames))
	if err != nil {
		return nil, err
	}
	var (
		tools  []listedTool
		cursor string
		room   int64 = maxMessageBytes
	)
	for range maxPages {
		got, err := u.ask(ctx, id, request{method: methodList, limit: room, send: func(ctx context.Context, client *mcp.ClientSession) error {
			_, err := client.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
			return err
		}})
		if errors.Is(err, errTooLarge) {
			return nil, fmt.Errorf("the list is larger than %d MiB", maxMessageBytes>>20)
		}
		if err != nil {
			return nil, err
		}
		if got.reply.Error != nil {
			return nil, got.reply.Error
		}
		var page listing
		if err := jsonv2.Unmarshal(got.reply.Result, &page, lenient()); err != nil {
			return nil, err
		}
		if tools = append(tools, page.Tools...); page.NextCursor == "" {
			return tools, nil
		}
		if page.NextCursor == cursor {
			break
		}
		cursor, room = page.NextCursor, room-int64(len(got.reply.Result))
	}
	return nil, errors.New("the list's pages do not end")
}

// withBlankContext stands in for the end user, of whom there is none when tools are listed.
func withBlankContext(ctx context.Context, names []string) context.Context {
	call := tool.CallFrom(ctx)
	facts := map[string]json.RawMessage{}
	for _, name := range names {
		facts[name] = json.RawMessage(`""`)
	}
	maps.Copy(facts, call.Context)
	call.Context = facts
	return tool.WithCall(ctx, call)
}

func (t listedTool) definition(src spec.Source) spec.Tool {
	def := spec.Tool{
		Name:        t.Name,
		Description: cmp.Or(t.Description, t.Title),
		InputSchema: json.RawMessage(`{"type":"object"}`),
		MCP:         &spec.MCPTool{Source: src.Name, Tool: t.Name},
	}
	if rawjson.Kind(t.InputSchema) == '{' {
		def.InputSchema = strictJSON(t.InputSchema)
	}
	if rawjson.Kind(t.OutputSchema) == '{' {
		def.OutputSchema = strictJSON(t.OutputSchema)
	}
	if src.MCP.TrustHints && t.Annotations.ReadOnly {
		def.ReadOnly = new(true)
	}
	if src.MCP.TrustHints && t.Annotations.Idempotent {
		def.Idempotent = new(true)
	}
	return def
}
