package main

import (
	"context"

	"google.golang.org/genai"
)

func runGemini(ctx context.Context, gateway Gateway, model, prompt string) (string, error) {
	client, err := genai.NewClient(ctx, nil)
	if err != nil {
		return "", err
	}
	contents := genai.Text(prompt)
	tools, err := Tools[*genai.Tool](ctx, gateway)
	if err != nil {
		return "", err
	}
	for {
		reply, err := client.Models.GenerateContent(ctx, model, contents, &genai.GenerateContentConfig{Tools: tools})
		if err != nil {
			return "", err
		}
		results, err := Turn[*genai.Content](ctx, gateway, reply)
		if err != nil || len(results) == 0 {
			return reply.Text(), err
		}
		contents = append(append(contents, reply.Candidates[0].Content), results...)
	}
}
