package main

import (
	"context"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"
)

func runResponses(ctx context.Context, gateway Gateway, model, prompt string) (string, error) {
	client := openai.NewClient()
	request := responses.ResponseNewParams{Model: model, Input: responses.ResponseNewParamsInputUnion{OfString: openai.String(prompt)}}
	var err error
	if request.Tools, err = Tools[responses.ToolUnionParam](ctx, gateway); err != nil {
		return "", err
	}
	for {
		reply, err := client.Responses.New(ctx, request)
		if err != nil {
			return "", err
		}
		results, err := Turn[responses.ResponseInputItemUnionParam](ctx, gateway, reply)
		if err != nil || len(results) == 0 {
			return reply.OutputText(), err
		}
		request.PreviousResponseID = openai.String(reply.ID)
		request.Input = responses.ResponseNewParamsInputUnion{OfInputItemList: results}
	}
}
