// Package dialect translates between the gateway's vocabulary and each model
// provider's wire format. Every function is pure.
package dialect

import (
	"fmt"
	"slices"
)

// Format names a wire format.
type Format string

// The formats, as the format query parameter spells them.
const (
	Bedrock         Format = "bedrock"
	Strands         Format = "strands"
	Anthropic       Format = "anthropic"
	OpenAI          Format = "openai"
	OpenAIResponses Format = "openai-responses"
	Gemini          Format = "gemini"
	MCP             Format = "mcp"
)

// Formats lists every format.
func Formats() []Format {
	return []Format{Bedrock, Strands, Anthropic, OpenAI, OpenAIResponses, Gemini, MCP}
}

// ParseFormat returns the format with the given name.
func ParseFormat(name string) (Format, error) {
	if !slices.Contains(Formats(), Format(name)) {
		return "", fmt.Errorf("unknown format %q: the formats are %s", name, joined(Formats()))
	}
	return Format(name), nil
}

// HasTurns reports whether the format can be used for turns as well as for listing.
func (f Format) HasTurns() bool {
	return f == Bedrock || f == Anthropic || f == OpenAI || f == OpenAIResponses || f == Gemini
}

// HasStrict reports whether the provider can hold the model to a tool's schema.
func (f Format) HasStrict() bool { return f.HasTurns() && f != Gemini }

func joined[S ~string](items []S) string {
	var text []byte
	for i, item := range items {
		if i > 0 {
			text = append(text, ", "...)
		}
		text = append(text, item...)
	}
	return string(text)
}
