package main

import (
	"context"

	"github.com/anthropics/anthropic-sdk-go/v2"
)

func runAnthropic(ctx context.Context, gateway Gateway, model, prompt string) (string, error) {
	client := anthropic.NewClient()
	messages := []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(prompt))}
	tools, err := Tools[anthropic.ToolUnionParam](ctx, gateway)
	if err != nil {
		return "", err
	}
	for {
		reply, err := client.Messages.New(ctx, anthropic.MessageNewParams{Model: model, MaxTokens: 4096, Tools: tools, Messages: messages})
		if err != nil {
			return "", err
		}
		results, err := Turn[anthropic.MessageParam](ctx, gateway, reply)
		if err != nil || len(results) == 0 {
			return anthropicText(reply), err
		}
		messages = append(append(messages, reply.ToParam()), results...)
	}
}

func anthropicText(reply *anthropic.Message) (text string) {
	for _, block := range reply.Content {
		text += block.Text
	}
	return text
}
