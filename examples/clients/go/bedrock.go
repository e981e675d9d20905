package main

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
)

func runBedrock(ctx context.Context, gateway Gateway, model, prompt string) (string, error) {
	settings, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return "", err
	}
	client := bedrockruntime.NewFromConfig(settings)
	messages := []types.Message{{Role: "user", Content: []types.ContentBlock{&types.ContentBlockMemberText{Value: prompt}}}}
	tools, err := BedrockTools(ctx, gateway)
	if err != nil {
		return "", err
	}
	for {
		reply, err := client.Converse(ctx, &bedrockruntime.ConverseInput{ModelId: &model, ToolConfig: tools, Messages: messages})
		if err != nil {
			return "", err
		}
		message := reply.Output.(*types.ConverseOutputMemberMessage).Value
		results, err := BedrockTurn(ctx, gateway, message, reply.StopReason)
		if err != nil || len(results) == 0 {
			return bedrockText(message), err
		}
		messages = append(append(messages, message), results...)
	}
}

func bedrockText(message types.Message) (text string) {
	for _, block := range message.Content {
		if block, ok := block.(*types.ContentBlockMemberText); ok {
			text += block.Value
		}
	}
	return text
}
