package dialect

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// fields is an object written by some SDK, which may spell a name as
// toolUseId, tool_use_id or ToolUseId.
type fields []struct{ name, value node }

func (n node) fields() fields {
	if !n.isObject() {
		return nil
	}
	f := make(fields, 0, min(8, len(n)/8))
	for name, value := range n.members {
		if value.present() {
			f = append(f, struct{ name, value node }{name.unquoted(), value})
		}
	}
	return f
}

// get takes a name in snake case. Null counts as absent, and the last duplicate wins, as in the SDKs.
func (f fields) get(name string) node {
	for i := len(f) - 1; i >= 0; i-- {
		if sameWord(f[i].name, name) {
			return f[i].value
		}
	}
	return nil
}

func (f fields) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return f.get(name) != nil })
}

// sameWord compares a word with a lower-case one, ignoring case and underscores.
func sameWord[T ~string | ~[]byte](word T, lower string) bool {
	for i, j := 0, 0; ; i, j = i+1, j+1 {
		for i < len(word) && word[i] == '_' {
			i++
		}
		for j < len(lower) && lower[j] == '_' {
			j++
		}
		if i == len(word) || j == len(lower) {
			return i == len(word) && j == len(lower)
		}
		if c := word[i]; c != lower[j] && (c < 'A' || c > 'Z' || c+'a'-'A' != lower[j]) {
			return false
		}
	}
}

// turn is a model's message, taken out of whatever it came in.
type turn struct {
	// format is empty if the body could be any provider's, as a plain text message can.
	format Format
	// entries are the content blocks, parts, items or tool calls.
	entries []fields
	// stop is the reason that the provider gave for ending the turn.
	stop string
}

// maxEntries is far more blocks than a model writes. It keeps a body of tiny ones from costing many times its size.
const maxEntries = 50_000

var (
	errStreamChunk = errors.New("the body is a piece of a stream: let the SDK collect the whole response, and post that")
	errNoTurn      = errors.New("the body is neither a model's response nor its message")
	errLostInput   = errors.New("the body is json.Marshal of the AWS Go SDK's types, which drops every tool's input: " +
		"post the wire form, with each input from its MarshalSmithyDocument method")
)

// openTurn finds the message in a body by its shape alone, so that a body in the wrong format can be named.
func openTurn(root node) (turn, error) {
	if root.isArray() {
		return openItems(root)
	}
	body := root.fields()
	output := body.get("output")
	switch {
	case isStreamEvent(body):
		return turn{}, errStreamChunk
	case body.has("call_id"):
		return openItems(arrayOf(root))
	case body.has("choices"):
		return openAlternative(OpenAI, "choices", body.get("choices"))
	case body.has("candidates", "prompt_feedback"):
		return openAlternative(Gemini, "candidates", body.get("candidates"))
	case output.isArray(), body.get("object").text() == "response":
		return openResponse(body)
	case output.isObject():
		t, err := openWrapped(output.fields())
		t.format, t.stop = Bedrock, body.get("stop_reason").text()
		return t, err
	case body.has("messages", "contents"), body.has("model") && body.has("input"):
		return turn{}, errors.New("the body is a request to a model: post the model's response")
	case body.has("error"):
		return turn{}, fmt.Errorf("the body is a provider's error, not a model's response: %.200s", body.get("error"))
	}
	return openWrapped(body)
}

func isStreamEvent(body fields) bool {
	kind := body.get("type").text()
	return body.get("object").text() == "chat.completion.chunk" ||
		strings.HasPrefix(kind, "response.") || strings.HasPrefix(kind, "content_block_") ||
		strings.HasPrefix(kind, "message_") || kind == "ping" ||
		body.has("delta", "message_start", "message_stop", "content_block_index",
			"content_block_start", "content_block_delta", "content_block_stop")
}

// openAlternative opens the only choice or candidate. A blocked prompt has none.
func openAlternative(f Format, key string, list node) (turn, error) {
	t, err := openEntries(f, key, list)
	if err != nil || len(t.entries) == 0 {
		return t, err
	}
	if len(t.entries) > 1 {
		return turn{}, fmt.Errorf("the response has %d %s, which are alternatives: post the one to act on", len(t.entries), key)
	}
	only := t.entries[0]
	if only.has("delta") {
		return turn{}, errStreamChunk
	}
	if f == Gemini && len(only.get("content").fields()) == 0 {
		return turn{format: f}, nil
	}
	t, err = openWrapped(only)
	if t.format != "" && t.format != f {
		return turn{}, fmt.Errorf("%s holds a message in the %s format", key, t.format)
	}
	t.format = f
	return t, err
}

// openWrapped opens a message, or what holds one beside a stop reason: a choice, a candidate, a Strands result.
func openWrapped(body fields) (turn, error) {
	message := body
	for _, key := range [...]string{"message", "last_message", "content", "value"} {
		if inner := body.get(key); inner.isObject() {
			message = inner.fields()
			break
		}
	}
	t, err := openMessage(message)
	for _, key := range [...]string{"stop_reason", "finish_reason"} {
		if reason := body.get(key); reason.isString() {
			t.stop = reason.text()
		} else if reason != nil {
			t.stop = string(reason)
		}
	}
	return t, err
}

func openMessage(message fields) (turn, error) {
	role, content := message.get("role").text(), message.get("content")
	switch {
	case role != "" && role != "assistant" && role != "model":
		return turn{}, fmt.Errorf("the message has the role %.64q: post the model's own message", role)
	case message.get("function_call").fields().get("name").text() != "" && len(message.get("tool_calls")) <= len("[]"):
		return turn{}, errors.New("the message has the deprecated function_call, which has no id: give the model tools, not functions")
	case message.has("tool_calls"):
		return openEntries(OpenAI, "tool_calls", message.get("tool_calls"))
	case message.has("parts"):
		return openEntries(Gemini, "parts", message.get("parts"))
	case role == "" && !content.isArray():
		return turn{}, errNoTurn
	case content == nil || content.isString():
		return turn{}, nil
	}
	t, err := openEntries("", "content", content)
	if err != nil {
		return turn{}, err
	}
	if message.get("type").text() == "message" && message.has("stop_reason") {
		t.format = Anthropic
	}
	for _, block := range t.entries {
		f, err := formatOfBlock(block)
		if err != nil {
			return turn{}, err
		}
		if f != "" && t.format != "" && f != t.format {
			return turn{}, fmt.Errorf("the message mixes the %s and %s formats", t.format, f)
		}
		if f != "" {
			t.format = f
		}
	}
	return t, nil
}

// formatOfBlock is empty for a block that is no call.
func formatOfBlock(block fields) (Format, error) {
	switch kind := block.get("type").text(); {
	case kind == "tool_use":
		return Anthropic, nil
	case block.has("tool_use"), kind == strandsToolUse:
		return Bedrock, nil
	case kind == "function_call":
		return OpenAIResponses, nil
	case kind == "tool-call", kind == "tool_call":
		return "", fmt.Errorf("a block of type %s belongs to an agent framework: post the provider's own response", kind)
	case block.get("value").fields().has("tool_use_id"):
		return "", errLostInput
	}
	return "", nil
}

// openResponse opens a whole response of OpenAI's Responses API.
func openResponse(body fields) (turn, error) {
	status := body.get("status").text()
	if status == "in_progress" || status == "queued" {
		return turn{}, fmt.Errorf("the response is still %s: post it when it has finished", status)
	}
	t, err := openEntries(OpenAIResponses, "output", body.get("output"))
	t.stop = status
	if reason := body.get("incomplete_details").fields().get("reason").text(); reason != "" {
		t.stop = reason
	}
	return t, err
}

// openItems opens a bare array: the output of a response, or the content of a message.
func openItems(list node) (turn, error) {
	t, err := openMessage(fields{{node("content"), list}})
	for _, item := range t.entries {
		switch {
		case isStreamEvent(item), item.has("candidates"):
			return turn{}, errStreamChunk
		case item.has("function_call"):
			t.format = Gemini
		case item.has("function"):
			t.format = OpenAI
		case item.get("role").text() != "" && (item.get("type").text() != "message" || item.has("stop_reason")), item.has("choices"):
			return turn{}, errors.New("the body is a list of messages: post only the model's last response")
		}
	}
	return t, err
}

func openEntries(f Format, key string, list node) (turn, error) {
	if list != nil && !list.isArray() {
		return turn{}, fmt.Errorf("%s must be an array", key)
	}
	t := turn{format: f}
	for entry := range list.elements() {
		if !entry.isObject() {
			return turn{}, fmt.Errorf("each entry of %s must be an object", key)
		}
		if len(t.entries) == maxEntries {
			return turn{}, fmt.Errorf("%s has more than %d entries", key, maxEntries)
		}
		t.entries = append(t.entries, entry.fields())
	}
	return t, nil
}
