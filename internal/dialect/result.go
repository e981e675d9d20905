package dialect

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/tool-gateway/gateway/tool"
)

// Answer is the result of one call, under the id and name that [DecodeTurn] gave it.
type Answer struct {
	ID, Name string
	Result   tool.Result
}

// noOutput stands in for an empty result where a provider wants some text.
const noOutput = "(no output)"

// EncodeMessages returns the array of messages or items that answer a turn's calls.
func EncodeMessages(f Format, answers []Answer) json.RawMessage {
	if len(answers) == 0 || !f.HasTurns() {
		return json.RawMessage("[]")
	}
	size := 64
	for _, a := range answers {
		size += sizeHint(a.ID, a.Result)
	}
	opening, closing := "[", "]"
	switch f {
	case Bedrock, Anthropic:
		opening, closing = `[{"role":"user","content":[`, "]}]"
	case Gemini:
		opening, closing = `[{"role":"user","parts":[`, "]}]"
	default:
	}
	dst := append(make([]byte, 0, size), opening...)
	left := allowanceOf(f)
	var buffer [4]piece
	for _, a := range answers {
		dst = separated(dst)
		pieces := left.pieces(buffer[:0], a.Result)
		switch f {
		case Bedrock:
			dst = append(appendBedrockResult(append(dst, `{"toolResult":`...), a, pieces), '}')
		case Anthropic:
			dst = appendAnthropicResult(dst, a, pieces)
		case OpenAI:
			dst = appendChatResult(dst, a, pieces)
		case OpenAIResponses:
			dst = appendResponsesResult(dst, a, pieces)
		default:
			dst = appendGeminiResult(dst, a, pieces)
		}
	}
	return append(dst, closing...)
}

// EncodeToolResult returns a ToolResult that Bedrock accepts.
func EncodeToolResult(id string, r tool.Result) []byte {
	left := allowanceOf(Bedrock)
	var buffer [4]piece
	return appendBedrockResult(make([]byte, 0, sizeHint(id, r)), Answer{ID: id, Result: r}, left.pieces(buffer[:0], r))
}

func sizeHint(id string, r tool.Result) int {
	size := 96 + len(id)
	for _, block := range r.Content {
		text := len(block.Text) + len(block.JSON)
		size += 32 + text + text/8
	}
	return size
}

// piece is a block of a result, fitted to a provider. Exactly one field is set.
type piece struct {
	text string
	json []byte
	file *attachment
}

// pieces appends a result's blocks to dst. None is empty, and an error has at least one.
func (left *allowance) pieces(dst []piece, r tool.Result) []piece {
	for _, block := range r.Content {
		if media := blockMedia(block); media != nil {
			dst = append(dst, left.carry(media, r.Failed()))
		} else if len(block.JSON) > 0 {
			dst = append(dst, piece{json: block.JSON})
		} else if text := blockText(block); text != "" {
			dst = append(dst, piece{text: text})
		}
	}
	if len(dst) == 0 && r.Failed() {
		dst = append(dst, piece{text: "The call failed (" + string(r.Outcome) + ") without a message."})
	}
	return dst
}

func (p piece) asText() string { return cmp.Or(p.text, string(p.json)) }

// visibleText quotes text that is all white space, which Claude refuses.
func (p piece) visibleText() string {
	text := p.asText()
	visible := func(r rune) bool { return !unicode.IsSpace(r) && r != '\ufeff' && (r < 0x1c || r > 0x1f) }
	if strings.ContainsFunc(text, visible) {
		return text
	}
	return string(quoted(text))
}

// joinText is all but the attachments, as one text.
func joinText(pieces []piece) string {
	if len(pieces) == 1 {
		return pieces[0].asText()
	}
	var texts []string
	for _, p := range pieces {
		if p.file == nil {
			texts = append(texts, p.asText())
		}
	}
	return strings.Join(texts, "\n")
}

func hasFiles(pieces []piece) bool {
	return slices.ContainsFunc(pieces, func(p piece) bool { return p.file != nil })
}

// appendField appends the JSON that leads up to a string, and then the string.
func appendField(dst []byte, lead, text string) []byte {
	return appendString(append(dst, lead...), text)
}

// appendBase64 appends the JSON that leads into an open string, then data, and closes the string.
func appendBase64(dst []byte, lead string, data []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, lead...), data), '"')
}
