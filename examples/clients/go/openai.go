package main

import (
	"context"

	"github.com/openai/openai-go/v3"
)

func runOpenAI(ctx context.Context, gateway Gateway, model, prompt string) (string, error) {
	client := openai.NewClient()
	messages := []openai.ChatCompletionMessageParamUnion{openai.UserMessage(prompt)}
	tools, err := Tools[openai.ChatCompletionToolUnionParam](ctx, gateway)
	if err != nil {
		return "", err
	}
	for {
		reply, err := client.Chat.Completions.New(ctx, openai.ChatCompletionNewParams{Model: model, Tools: tools, Messages: messages})
		if err != nil {
			return "", err
		}
		results, err := Turn[openai.ChatCompletionMessageParamUnion](ctx, gateway, reply)
		if err != nil || len(results) == 0 {
			return reply.Choices[0].Message.Content, err
		}
		messages = append(append(messages, reply.Choices[0].Message.ToParam()), results...)
	}
}
