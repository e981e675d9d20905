package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/internal/dialect/providertest"
)

var turnFormats = []string{"bedrock", "anthropic", "openai", "openai-responses", "gemini"}

type modelCall struct{ id, name, input string }

func use(name, input string) modelCall { return modelCall{harness.NewID(), name, input} }

// modelTurn is what a provider sends for some calls.
type modelTurn struct{ response, cutOff, message string }

func newModelTurn(format string, calls ...modelCall) modelTurn {
	shape := map[string]struct{ call, message, response, stop, cutOff string }{
		"bedrock": {`{"toolUse":{"toolUseId":%q,"name":%q,"input":%s}}`, `{"role":"assistant","content":[%s]}`,
			`{"output":{"message":%s},"stopReason":%q}`, "tool_use", "max_tokens"},
		"anthropic": {`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, `{"role":"assistant","content":[%s]}`,
			`%s,"id":"msg_1","type":"message","stop_reason":%q}`, "tool_use", "max_tokens"},
		"openai": {`{"id":%q,"type":"function","function":{"name":%q,"arguments":%s}}`, `{"role":"assistant","content":null,"tool_calls":[%s]}`,
			`{"object":"chat.completion","choices":[{"index":0,"message":%s,"finish_reason":%q}]}`, "tool_calls", "length"},
		"openai-responses": {`{"type":"function_call","id":"fc_1","call_id":%q,"name":%q,"arguments":%s}`, `[%s]`,
			`{"object":"response","output":%s,"status":%q}`, "completed", "incomplete"},
		"gemini": {`{"functionCall":{"id":%q,"name":%q,"args":%s}}`, `{"role":"model","parts":[%s]}`,
			`{"candidates":[{"content":%s,"finishReason":%q}]}`, "STOP", "MAX_TOKENS"},
	}[format]
	var entries []string
	for _, call := range calls {
		if strings.HasPrefix(format, "openai") {
			call.input = quote(call.input)
		}
		entries = append(entries, fmt.Sprintf(shape.call, call.id, call.name, call.input))
	}
	message := fmt.Sprintf(shape.message, strings.Join(entries, ","))
	inner := message
	if format == "anthropic" { // its response is the message, with more keys
		inner = strings.TrimSuffix(message, "}")
	}
	return modelTurn{fmt.Sprintf(shape.response, inner, shape.stop), fmt.Sprintf(shape.response, inner, shape.cutOff), message}
}

// judge fails the test unless the provider would accept the messages as the answer to calls.
func judge(t testing.TB, format, messages string, calls ...modelCall) []providertest.Result {
	t.Helper()
	var ids []string
	for _, call := range calls {
		ids = append(ids, call.id)
	}
	results, err := (&providertest.Conversation{Format: format}).CheckResults(ids, []byte(messages))
	if err != nil {
		t.Fatalf("%s would refuse %.2000s: %v", format, messages, err)
	}
	return results
}

func postTurn(c harness.Client, format, query string, calls ...modelCall) *harness.Response {
	return c.Post("/v1/turns?format="+format+query, newModelTurn(format, calls...).response)
}

func runTurn(t testing.TB, c harness.Client, format, query string, calls ...modelCall) []providertest.Result {
	t.Helper()
	return judge(t, format, postTurn(c, format, query, calls...).Want(200).Get("messages").Raw, calls...)
}
