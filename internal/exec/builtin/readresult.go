package builtin

import (
	"cmp"
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/tool-gateway/gateway/internal/character"
	"github.com/tool-gateway/gateway/tool"
)

const (
	maxPage = 48 << 10
	// noteBytes is the room left for the note that follows a page.
	noteBytes = 128
)

// ReadResult pages through the text of an earlier call's result. It is for
// read to find only calls that the context's caller may see. A page stays
// within previewBytes, past which it would be cut short in its turn.
func ReadResult(previewBytes int, read func(ctx context.Context, callID string) (text string, found bool, err error)) tool.Tool {
	type input struct {
		CallID string `json:"callId" jsonschema:"minLength=1" jsonschema_description:"The call id named in the shortened result."`
		Offset int    `json:"offset" jsonschema:"minimum=0,default=0" jsonschema_description:"The byte to start at."`
		Limit  int    `json:"limit,omitempty" jsonschema:"minimum=1" jsonschema_description:"The most bytes to return. A page never exceeds 48 KiB."`
	}
	largest := max(1, min(maxPage, previewBytes)-noteBytes)
	return tool.Func("read_result", "Read part of an earlier tool result that was too long to show whole.",
		func(ctx context.Context, in input) (tool.Result, error) {
			text, found, err := read(ctx, in.CallID)
			switch {
			case err != nil:
				return tool.Failf(tool.Unavailable, "the stored result cannot be read just now; try again"), nil //nolint:nilerr // the cause would describe the database to the model
			case !found:
				return tool.Errorf("no stored result has the call id %.80q", in.CallID), nil
			case in.Offset > len(text):
				return tool.Errorf("offset %d is past the end of the result, which has %d bytes", in.Offset, len(text)), nil
			}
			return page(text, in.Offset, min(cmp.Or(in.Limit, largest), largest)), nil
		}, tool.ReadOnly())
}

func page(text string, offset, limit int) tool.Result {
	start := character.Start(text, offset)
	// However small the limit, a page moves on by one character.
	_, first := utf8.DecodeRuneInString(text[start:])
	end := max(start+first, character.Start(text, start+limit))

	next := fmt.Sprintf("next offset: %d", end)
	if end == len(text) {
		next = "this is the end"
	}
	result := tool.Text(text[start:end])
	result.Content = append(result.Content, tool.Content{Text: fmt.Sprintf("[bytes %d to %d of %d; %s]", start, end, len(text), next)})
	return result
}
