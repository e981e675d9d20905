// Package exec holds the little that executors share.
package exec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/tool"
)

// TooLarge is the result of a tool whose answer passed the limit.
func TooLarge(limit int64) tool.Result {
	return tool.Errorf("the tool ran, but its result is larger than the limit of %d bytes; ask for less at a time", limit)
}

// EncodeUse writes the ToolUse that a tool with protocol toolUse receives.
func EncodeUse(use tool.Use) []byte {
	if len(use.Input) == 0 {
		use.Input = json.RawMessage("{}")
	}
	return rawjson.Object{
		{Name: "toolUseId", Value: rawjson.String(use.ID)},
		{Name: "name", Value: rawjson.String(use.Name)},
		{Name: "input", Value: use.Input},
	}.JSON()
}

// DecodeResult reads the ToolResult that a tool with protocol toolUse answers with.
// Any other answer becomes an error result that quotes it.
func DecodeResult(body []byte) tool.Result {
	result, err := ParseResult(bytes.TrimPrefix(body, []byte("\uFEFF")))
	if err != nil {
		return tool.Errorf("the tool ran, but its answer is not a ToolResult: %v\n%s", err, bytes.ToValidUTF8(body, []byte("\uFFFD")))
	}
	return result
}

// ParseResult reads a ToolResult.
func ParseResult(body []byte) (tool.Result, error) {
	var answer struct {
		Status  string            `json:"status"`
		Content []json.RawMessage `json:"content"`
	}
	if err := jsonv2.Unmarshal(body, &answer); err != nil {
		return tool.Result{}, err
	}
	result := tool.Result{Outcome: tool.Success}
	switch {
	case answer.Status == "error":
		result.Outcome = tool.ToolError
	case answer.Status == "" && answer.Content == nil:
		return result, errors.New(`it has neither "status" nor "content"`)
	case answer.Status != "" && answer.Status != "success":
		return result, fmt.Errorf(`"status" is %q, not "success" or "error"`, answer.Status)
	}
	for i, raw := range answer.Content {
		blocks, err := decodeBlock(raw)
		if err != nil {
			return result, fmt.Errorf("content block %d: %w", i, err)
		}
		result.Content = append(result.Content, blocks...)
	}
	return result, nil
}

// decodeBlock gives a block for each field that is set, so none for empty text.
func decodeBlock(raw []byte) ([]tool.Content, error) {
	var block struct {
		tool.Content
		Text *string `json:"text"`
	}
	if err := jsonv2.Unmarshal(raw, &block); err != nil {
		return nil, err
	}
	var blocks []tool.Content
	keep := func(set bool, content tool.Content) {
		if set {
			blocks = append(blocks, content)
		}
	}
	if block.Text != nil {
		keep(*block.Text != "", tool.Content{Text: *block.Text})
	}
	keep(block.JSON != nil, tool.Content{JSON: block.JSON})
	keep(block.Image != nil, tool.Content{Image: block.Image})
	keep(block.Document != nil, tool.Content{Document: block.Document})
	keep(block.Audio != nil, tool.Content{Audio: block.Audio})
	keep(block.Resource != nil, tool.Content{Resource: block.Resource})
	if blocks == nil && block.Text == nil {
		return nil, errors.New("it has none of text, json, image, document, audio and resource")
	}
	return blocks, nil
}
