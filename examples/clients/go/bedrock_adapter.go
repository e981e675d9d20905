package main

import (
	"context"
	"encoding/json"

	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	smithydocument "github.com/aws/smithy-go/document"
)

// The AWS SDK's types do not work with encoding/json, so this file converts them to and from Bedrock's wire form.

// BedrockTools is nil without tools, because Bedrock refuses an empty list.
func BedrockTools(ctx context.Context, gateway Gateway) (*types.ToolConfiguration, error) {
	listed, err := Tools[struct {
		ToolSpec struct {
			Name, Description *string
			Strict            *bool
			InputSchema       struct{ JSON any }
		}
	}](ctx, gateway)
	if err != nil || len(listed) == 0 {
		return nil, err
	}
	var config types.ToolConfiguration
	for _, entry := range listed {
		spec := entry.ToolSpec
		config.Tools = append(config.Tools, &types.ToolMemberToolSpec{Value: types.ToolSpecification{
			Name: spec.Name, Description: spec.Description, Strict: spec.Strict,
			InputSchema: &types.ToolInputSchemaMemberJson{Value: lazyDocument(spec.InputSchema.JSON)},
		}})
	}
	return &config, nil
}

// BedrockTurn runs the calls in a model's message, and returns the messages to append.
func BedrockTurn(ctx context.Context, gateway Gateway, message types.Message, stop types.StopReason) ([]types.Message, error) {
	type object = map[string]any
	var content []object
	for _, block := range message.Content {
		if block, ok := block.(*types.ContentBlockMemberToolUse); ok {
			use := block.Value
			input, err := use.Input.MarshalSmithyDocument()
			if err != nil {
				return nil, err
			}
			content = append(content, object{"toolUse": object{
				"toolUseId": use.ToolUseId, "name": use.Name, "type": use.Type, "input": json.RawMessage(input),
			}})
		}
	}
	response := object{"stopReason": stop, "output": object{"message": object{"role": message.Role, "content": content}}}
	answers, err := Turn[struct {
		Content []struct{ ToolResult toolResult }
	}](ctx, gateway, response)
	messages := make([]types.Message, len(answers))
	for i, answer := range answers {
		messages[i].Role = types.ConversationRoleUser
		for _, block := range answer.Content {
			messages[i].Content = append(messages[i].Content, block.ToolResult.block())
		}
	}
	return messages, err
}

type toolResult struct {
	ToolUseID *string
	Status    types.ToolResultStatus
	Content   []struct {
		Text            string
		JSON            any
		Image, Document *struct {
			Name   *string
			Format string
			Source struct{ Bytes []byte }
		}
	}
}

func (r toolResult) block() types.ContentBlock {
	result := types.ToolResultBlock{ToolUseId: r.ToolUseID, Status: r.Status}
	for _, c := range r.Content {
		var block types.ToolResultContentBlock
		switch {
		case c.JSON != nil:
			block = &types.ToolResultContentBlockMemberJson{Value: lazyDocument(c.JSON)}
		case c.Image != nil:
			block = &types.ToolResultContentBlockMemberImage{Value: types.ImageBlock{
				Format: types.ImageFormat(c.Image.Format), Source: &types.ImageSourceMemberBytes{Value: c.Image.Source.Bytes},
			}}
		case c.Document != nil:
			block = &types.ToolResultContentBlockMemberDocument{Value: types.DocumentBlock{
				Name: c.Document.Name, Format: types.DocumentFormat(c.Document.Format),
				Source: &types.DocumentSourceMemberBytes{Value: c.Document.Source.Bytes},
			}}
		default:
			block = &types.ToolResultContentBlockMemberText{Value: c.Text}
		}
		result.Content = append(result.Content, block)
	}
	return &types.ContentBlockMemberToolResult{Value: result}
}

func lazyDocument(value any) document.Interface { return document.NewLazyDocument(withNumbers(value)) }

// withNumbers swaps each json.Number, which the SDK would send as a string, for the SDK's own exact number.
func withNumbers(value any) any {
	switch value := value.(type) {
	case json.Number:
		return smithydocument.Number(value)
	case []any:
		for i, item := range value {
			value[i] = withNumbers(item)
		}
	case map[string]any:
		for name, item := range value {
			value[name] = withNumbers(item)
		}
	}
	return value
}
