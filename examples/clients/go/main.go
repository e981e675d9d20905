// Command go runs an agent loop with one provider's official SDK and the gateway's tools.
//
//	GATEWAY_KEY=… MODEL=… go run . anthropic "What is 6*7?"
//
// Each SDK reads its own credentials from the environment.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
)

// loop talks to the model until it stops calling tools, and returns its last words.
type loop func(ctx context.Context, gateway Gateway, model, prompt string) (string, error)

func main() {
	log.SetFlags(0)
	loops := map[string]loop{
		"anthropic":        runAnthropic,
		"openai":           runOpenAI,
		"openai-responses": runResponses,
		"gemini":           runGemini,
		"bedrock":          runBedrock,
	}
	if len(os.Args) != 3 || loops[os.Args[1]] == nil || os.Getenv("MODEL") == "" {
		log.Fatal("usage: MODEL=… go run . anthropic|openai|openai-responses|gemini|bedrock PROMPT")
	}
	gateway := Gateway{
		URL:    cmp.Or(os.Getenv("GATEWAY_URL"), "http://127.0.0.1:8080"),
		Key:    os.Getenv("GATEWAY_KEY"),
		Format: os.Args[1],
		Strict: os.Getenv("STRICT") == "true",
	}
	answer, err := loops[gateway.Format](context.Background(), gateway, os.Getenv("MODEL"), os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer)
}
