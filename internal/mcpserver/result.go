package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tool-gateway/gateway/internal/budget"
	"github.com/tool-gateway/gateway/internal/call"
	"github.com/tool-gateway/gateway/internal/dialect"
	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/shape"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/tool"
)

// callResult is mcp.CallToolResult without its nested marshallers, each of which scans the text again.
type callResult struct {
	mcp.ResultBase `json:"-"`
	Meta           callMeta        `json:"_meta"`
	ResultType     string          `json:"resultType,omitempty"`
	Content        []block         `json:"content"`
	Structured     json.RawMessage `json:"structuredContent,omitzero"`
	IsError        bool            `json:"isError,omitzero"`
}

// callMeta is the _meta of a result, and the data of an error.
type callMeta struct {
	CallID     string              `json:"tool-gateway/callId"`
	Outcome    tool.Outcome        `json:"tool-gateway/outcome,omitzero"`
	Replayed   *bool               `json:"tool-gateway/replayed,omitzero"`
	ServerInfo *mcp.Implementation `json:"io.modelcontextprotocol/serverInfo,omitzero"`
}

type block struct {
	Type     string    `json:"type"`
	Text     string    `json:"text,omitempty"`
	Data     []byte    `json:"data,omitzero"`
	URI      string    `json:"uri,omitempty"`
	Name     string    `json:"name,omitempty"`
	MIMEType string    `json:"mimeType,omitempty"`
	Resource *embedded `json:"resource,omitempty"`
}

type embedded struct {
	URI      string `json:"uri"`
	MIMEType string `json:"mimeType,omitempty"`
	Text     string `json:"text,omitempty"`
	Blob     []byte `json:"blob,omitempty"`
}

func textBlock(text string) block { return block{Type: "text", Text: text} }

func newCallResult(answer call.Answer, revision string) *callResult {
	content := answer.Result.Content
	result := &callResult{ResultType: resultType(revision), Content: make([]block, 0, len(content)), IsError: answer.Result.Failed()}
	values := 0
	for i, item := range content {
		switch media := cmp.Or(item.Image, item.Audio, item.Document); {
		case len(item.JSON) > 0:
			values++
			result.Content, result.Structured = append(result.Content, textBlock(string(item.JSON))), item.JSON
		case item.Text != "":
			result.Content = append(result.Content, textBlock(item.Text))
		case item.Resource != nil:
			result.Content = append(result.Content, resourceBlock(item, revision))
		case media != nil:
			uri := fmt.Sprintf("tool-gateway://calls/%s/%s", answer.CallID, cmp.Or(url.PathEscape(media.Name), fmt.Sprint(i)))
			result.Content = append(result.Content, mediaBlock(item, media, uri, revision))
		}
	}
	// Clients check even an error's structured content against the output schema.
	if kind := rawjson.Kind(result.Structured); result.IsError || values != 1 || kind == 'n' || kind != '{' && revision < stateless {
		result.Structured = nil
	}
	return result
}

func resourceBlock(item tool.Content, revision string) block {
	switch r := item.Resource; {
	case len(r.Blob) > 0:
		return block{Type: "resource", Resource: &embedded{URI: r.URI, MIMEType: r.MIMEType, Blob: r.Blob}}
	case r.Text != "":
		return block{Type: "resource", Resource: &embedded{URI: r.URI, MIMEType: r.MIMEType, Text: r.Text}}
	case revision >= withLinks && r.URI != "":
		return block{Type: "resource_link", URI: r.URI, Name: cmp.Or(r.Name, r.URI), MIMEType: r.MIMEType}
	}
	return textBlock(dialect.ResultText(tool.Result{Content: []tool.Content{item}}))
}

// mediaBlock embeds, as a resource under uri, whatever the revision has no type for.
func mediaBlock(item tool.Content, media *tool.Media, uri, revision string) block {
	data, mediaType := media.Source.Bytes, media.MediaType()
	switch {
	case len(data) == 0:
		return textBlock("[An empty file of type " + mediaType + "]")
	case item.Image != nil:
		return block{Type: "image", Data: data, MIMEType: mediaType}
	case item.Audio != nil && revision >= withAudio:
		return block{Type: "audio", Data: data, MIMEType: mediaType}
	case strings.HasPrefix(mediaType, "text/") && utf8.Valid(data):
		return block{Type: "resource", Resource: &embedded{URI: uri, MIMEType: mediaType, Text: string(data)}}
	}
	return block{Type: "resource", Resource: &embedded{URI: uri, MIMEType: mediaType, Blob: data}}
}

// keepOutputPromise is for a tool that is listed with an output schema. Clients throw away
// its successful results unless they have structured content that satisfies the schema.
func (s *Server) keepOutputPromise(
	ctx context.Context, x *exchange, snapshot *registry.Snapshot, entry *registry.Entry, answer call.Answer, result *callResult,
) error {
	if described, err := entry.Spec(); err != nil || !dialect.MCPListsOutput(described) {
		return nil //nolint:nilerr // a tool that cannot be described is not listed
	}
	value, _ := shape.JSON(answer.Result)
	if value == nil {
		// The text is a preview, and the record has the whole value.
		record, err := s.Pipeline.Record(budget.WithAccount(ctx, x.request.Answers), x.request.Principal, answer.CallID, 0)
		if err != nil {
			return err
		}
		if record.Result != nil {
			value, _ = shape.JSON(tool.Result{Content: record.Result.Content})
		}
	}
	// The pipeline checked the value, but a hook may have replaced it, or an older version have made it.
	if value != nil && (answer.Replayed || len(snapshot.HooksFor(spec.PostToolCall, entry.Name)) > 0) {
		if ready, err := entry.Ready(); err != nil || !ready.Output.Conforms(value) {
			value = nil
		}
	}
	if result.Structured = value; rawjson.Kind(value) != '{' {
		result.Structured, result.IsError = nil, true
		result.Content = slices.Insert(result.Content, 0,
			textBlock("The call succeeded; do not repeat it. Its result follows, but does not match the tool's output schema."))
	}
	return nil
}
