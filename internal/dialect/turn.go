package dialect

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tool-gateway/gateway/tool"
)

// Call is one call of a model's turn. Input holds the arguments as the model
// wrote them, which need not be valid JSON; it may be a slice of the body.
type Call struct {
	tool.Use
	// Problem, if set, is the error that answers the call. Such a call must not run.
	Problem string
	// CutOff marks every call of a turn that the model did not finish.
	CutOff bool
}

const (
	serverToolUse  = "server_tool_use"
	strandsToolUse = "toolUseBlock"
	// qualifier joins a provider's toolset or namespace to a name. No registered name holds it.
	qualifier = "::"
)

// DecodeTurn returns the calls in a model's response or message that the
// client has to answer, in order. An error is the client's fault.
func DecodeTurn(f Format, body []byte) ([]Call, error) {
	if !f.HasTurns() {
		return nil, fmt.Errorf("the format %s is only for listing; for turns use one of %s",
			f, joined(slices.DeleteFunc(Formats(), func(f Format) bool { return !f.HasTurns() })))
	}
	root, err := parseBody(body)
	if err != nil {
		if isEventStream(body) {
			return nil, errStreamChunk
		}
		return nil, err
	}
	t, err := openTurn(root)
	if err != nil {
		return nil, err
	}
	if t.format != "" && t.format != f {
		return nil, fmt.Errorf("the body is in the %s format, not %s: use format=%[1]s", t.format, f)
	}
	calls, err := t.calls()
	if err != nil {
		return nil, err
	}
	if f != Gemini { // Gemini counts results, where the others match them by id.
		calls = oncePerID(calls)
	}
	if reason := t.brokenBy(); reason != "" {
		problem := fmt.Sprintf("This call was not run, because the turn was cut off (%.64s) and its arguments may be incomplete. "+
			"Make the call again if it is still needed.", strings.ToValidUTF8(reason, ""))
		for i := range calls {
			calls[i].Problem, calls[i].CutOff = problem, true
		}
	}
	return calls, nil
}

func isEventStream(body []byte) bool {
	body = bytes.TrimLeft(body, "\ufeff \t\r\n")
	return bytes.HasPrefix(body, []byte("data:")) || bytes.HasPrefix(body, []byte("event:"))
}

func (t turn) calls() ([]Call, error) {
	var calls []Call
	for _, entry := range t.entries {
		w := findCall(t.format, entry)
		if w == nil {
			continue
		}
		call, err := w.call(t.format)
		if err != nil {
			return nil, fmt.Errorf("call %d: %w", len(calls)+1, err)
		}
		if calls == nil {
			calls = make([]Call, 0, min(len(t.entries), 16))
		}
		calls = append(calls, call)
	}
	return calls, nil
}

// wireCall is a call as a provider writes it.
type wireCall struct {
	fields fields
	id     node
	input  []byte
	// group is the toolset or namespace that the name belongs to.
	group  string
	custom bool
}

// findCall returns nil for an entry that is no call, or one that is not the client's to answer.
func findCall(f Format, entry fields) *wireCall {
	kind := entry.get("type").unquoted()
	switch {
	case f == Bedrock && (entry.has("tool_use") || string(kind) == strandsToolUse):
		if entry.has("tool_use") {
			entry = entry.get("tool_use").fields()
		}
		if entry.get("type").text() != serverToolUse {
			return &wireCall{fields: entry, id: entry.get("tool_use_id"), input: entry.get("input")}
		}
	case f == Anthropic && string(kind) == "tool_use":
		return &wireCall{fields: entry, id: entry.get("id"), input: entry.get("input"), group: entry.get("toolset_name").text()}
	case f == OpenAI && string(kind) == "custom":
		custom := entry.get("custom").fields()
		return &wireCall{fields: custom, id: entry.get("id"), input: custom.get("input"), custom: true}
	case f == OpenAI:
		function := entry.get("function").fields()
		return &wireCall{fields: function, id: entry.get("id"), input: arguments(function)}
	case f == OpenAIResponses && string(kind) == "function_call":
		return &wireCall{fields: entry, id: entry.get("call_id"), input: arguments(entry), group: entry.get("namespace").text()}
	case f == Gemini && entry.has("function_call"):
		function := entry.get("function_call").fields()
		return &wireCall{fields: function, id: function.get("id"), input: function.get("args")}
	}
	return nil
}

// arguments reads OpenAI's string of JSON. Some compatible servers send the
// object itself, and the Go SDK's json.Marshal wraps the string in a union.
func arguments(function fields) []byte {
	value := function.get("arguments")
	if bytes.Contains(value, []byte(`"OfResponseToolSearchCallArguments"`)) && value.isObject() {
		value = value.fields().get("of_string")
	}
	if value.isString() {
		return value.unquoted()
	}
	return value
}

func (w *wireCall) call(f Format) (Call, error) {
	call := Call{Use: tool.Use{ID: w.id.text(), Name: w.fields.get("name").text(), Input: w.input}}
	// Some servers that imitate OpenAI send an empty id, and take it back.
	hasID := call.ID != "" || f == OpenAI && w.id.isString() || f == Gemini && (w.id == nil || w.id.isString())
	switch {
	case w.fields.has("partial_args"), w.fields.get("will_continue").isTrue():
		return Call{}, errStreamChunk
	case !hasID:
		return Call{}, errors.New("its id is missing or is not a string")
	case !w.fields.get("name").isString():
		return Call{}, errors.New("its name is missing or is not a string")
	case !utf8.ValidString(call.ID) || !utf8.ValidString(call.Name) || !utf8.ValidString(w.group):
		return Call{}, errors.New("its id or name is not valid UTF-8")
	case w.custom:
		call.Problem = fmt.Sprintf("%.128q was called as a custom tool, with free text. The gateway runs only function tools.", call.Name)
	case w.group != "":
		call.Name = w.group + qualifier + call.Name
		call.Problem = fmt.Sprintf("The gateway does not run the tools of %.128q.", w.group)
	}
	return call, nil
}

// oncePerID keeps the first call with each id, since a provider refuses a second result for it.
func oncePerID(calls []Call) []Call {
	if len(calls) < 2 {
		return calls
	}
	first := make(map[string]int, len(calls))
	kept := calls[:0]
	for _, call := range calls {
		i, repeated := first[call.ID]
		switch {
		case !repeated || call.ID == "":
			first[call.ID] = len(kept)
			kept = append(kept, call)
		case call.Name != kept[i].Name || !bytes.Equal(call.Input, kept[i].Input):
			kept[i].Problem = "Several different calls in this turn have this id, so none of them was run. Make them again, one at a time."
		}
	}
	return kept
}

// brokenBy is the reason why the turn's calls cannot be trusted to be whole, if there is one.
func (t turn) brokenBy() string {
	stoppedBy := func(reasons ...string) bool {
		// Python prints an enum as FinishReason.STOP.
		stop := t.stop[strings.LastIndexByte(t.stop, '.')+1:]
		return slices.ContainsFunc(reasons, func(reason string) bool { return sameWord(stop, reason) })
	}
	switch t.format {
	case Gemini: // It keeps adding reasons, all but one of them failures. Protobuf clients write them as numbers.
		if !stoppedBy("", "stop", "finish_reason_unspecified", "0", "1") {
			return t.stop
		}
	case OpenAIResponses:
		if !stoppedBy("", "completed") {
			return t.stop
		}
		for _, item := range t.entries {
			status := item.get("status").text()
			if (status == "incomplete" || status == "in_progress") && item.get("type").text() == "function_call" {
				return status
			}
		}
	default:
		if stoppedBy("max_tokens", "model_context_window_exceeded", "refusal", "length", "content_filter",
			"malformed_tool_use", "malformed_model_output", "guardrail_intervened", "content_filtered") {
			return t.stop
		}
	}
	return ""
}
