package mcpclient

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/tool"
)

func protocolError(failure *jsonrpc.Error) tool.Result {
	result := tool.Errorf("the MCP server answered with error %d: %s", failure.Code, failure.Message)
	if len(failure.Data) > 0 && !rawjson.IsNull(failure.Data) {
		result.Content[0].Text += "\n" + string(strictJSON(failure.Data))
	}
	return result
}

func decodeResult(raw json.RawMessage) tool.Result {
	var reply struct {
		ResultType string            `json:"resultType"`
		Content    []json.RawMessage `json:"content"`
		Structured json.RawMessage   `json:"structuredContent"`
		IsError    bool              `json:"isError"`
	}
	if err := jsonv2.Unmarshal(raw, &reply, lenient()); err != nil {
		return tool.Errorf("the tool ran, but the MCP server's result is malformed: %v", err)
	}
	if reply.ResultType != "" && reply.ResultType != "complete" {
		return tool.Errorf("the MCP server did not complete the call: it answered %q, which the gateway cannot follow up", reply.ResultType)
	}
	result := tool.Result{Outcome: tool.Success}
	if reply.IsError {
		result.Outcome = tool.ToolError
	}
	for _, block := range reply.Content {
		if content := decodeBlock(block); content != nil {
			result.Content = append(result.Content, *content)
		}
	}
	// Many servers write null for none.
	if len(reply.Structured) > 0 && !rawjson.IsNull(reply.Structured) {
		result.Content = withStructured(result.Content, strictJSON(reply.Structured))
	}
	return result
}

// withStructured adds a JSON block, in place of the text that only repeats it if there is one.
func withStructured(content []tool.Content, value json.RawMessage) []tool.Content {
	wanted := sync.OnceValue(func() []byte { return canonical(value) })
	repeat := slices.IndexFunc(content, func(block tool.Content) bool {
		if block.Text == string(value) {
			return true
		}
		text := canonical([]byte(block.Text))
		return text != nil && bytes.Equal(text, wanted())
	})
	if repeat < 0 {
		return append(content, tool.Content{JSON: value})
	}
	content[repeat] = tool.Content{JSON: value}
	return content
}

// canonical evens out spacing, escapes and key order, but not digits. It is nil for text that is not JSON.
func canonical(text []byte) []byte {
	value := jsontext.Value(text).Clone()
	if value.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.CanonicalizeRawFloats(false)) != nil {
		return nil
	}
	return value
}

// strictJSON mends a value that was read leniently, so that the rest of the gateway can read it.
func strictJSON(raw json.RawMessage) json.RawMessage {
	value := jsontext.Value(raw)
	if value.IsValid() {
		return raw
	}
	if value.Format(lenient(), jsontext.PreserveRawStrings(false)) != nil || !value.IsValid() {
		return rawjson.String(string(raw)) // duplicate keys have no one meaning
	}
	return json.RawMessage(value)
}

// decodeBlock returns nil for empty text. A block that it cannot read is passed on as JSON, so nothing is lost.
func decodeBlock(raw json.RawMessage) *tool.Content {
	var block struct {
		Type     string         `json:"type"`
		Text     string         `json:"text"`
		Data     []byte         `json:"data"`
		MIMEType string         `json:"mimeType"`
		URI      string         `json:"uri"`
		Name     string         `json:"name"`
		Resource *tool.Resource `json:"resource"`
	}
	if jsonv2.Unmarshal(raw, &block, lenient()) == nil {
		switch {
		case block.Type == "text" && block.Text == "":
			return nil
		case block.Type == "text":
			return &tool.Content{Text: block.Text}
		case (block.Type == "image" || block.Type == "audio") && len(block.Data) > 0:
			return new(tool.Binary(block.MIMEType, block.Data))
		case block.Type == "resource_link":
			return &tool.Content{Resource: &tool.Resource{URI: block.URI, Name: block.Name, MIMEType: block.MIMEType}}
		case block.Type == "resource" && block.Resource != nil:
			return &tool.Content{Resource: block.Resource}
		}
	}
	return &tool.Content{JSON: strictJSON(raw)}
}
