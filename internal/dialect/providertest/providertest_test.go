package providertest

import (
	"strings"
	"testing"
)

func TestRefusesSchemas(t *testing.T) {
	const closed = `"type":"object","additionalProperties":false,`
	for _, c := range []struct{ format, strict, schema, want string }{
		{"anthropic", "false", `"type":"object","anyOf":[{}]`, "anyOf"},
		{"anthropic", "false", `"type":"object","properties":{"a b":{}}`, "property name"},
		{"anthropic", "true", closed + `"properties":{"a":{"type":"integer","minimum":1}}`, "minimum"},
		{"anthropic", "true", closed + `"properties":{"a":{"$ref":"#"}}`, "recursion"},
		{"openai", "false", `"type":"object"`, "without properties"},
		{"openai", "false", `"type":"object","properties":{"a":{"type":"array"}}`, "without an items"},
		{"openai", "false", `"type":"object","properties":{"a":{"$ref":"#/$defs/b"}}`, "unresolved"},
		{"openai", "true", closed + `"properties":{"a":{"type":"string"}}`, "not required"},
		{"openai", "true", `"type":"object","properties":{}`, "open object"},
	} {
		tools := `[{"name":"t","strict":` + c.strict + `,"input_schema":{` + c.schema + `}}]`
		if c.format == "openai" {
			tools = `[{"type":"function","function":{"name":"t","strict":` + c.strict + `,"parameters":{` + c.schema + `}}}]`
		}
		if _, err := CheckTools(c.format, []byte(tools)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", tools, err, c.want)
		}
	}
}

func TestRefusesResults(t *testing.T) {
	bedrock := func(block string) string {
		return `[{"role":"user","content":[{"toolResult":{"toolUseId":"a","status":"success","content":[` + block + `]}}]}]`
	}
	for _, c := range []struct{ format, messages, want string }{
		{"bedrock", bedrock(`{"json":[7]}`), "must be an object"},
		{"bedrock", bedrock(`{"text":" "}`), "blank"},
		{"bedrock", bedrock(`{"document":{"name":"a.csv","format":"csv","source":{"bytes":"YQ=="}}}`), "document name"},
		{"bedrock", bedrock(`{"image":{"format":"png","source":{"bytes":"YQ=="}}}`), "not png"},
		{"anthropic", `[{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","is_error":true}]}]`, "must hold text"},
		{"openai", `[]`, "0 results"},
		{"openai-responses", `[{"type":"function_call_output","call_id":"b","output":""}]`, "no result"},
		{"gemini", `[{"role":"user","parts":[{"functionResponse":{"id":"a","name":"t","response":{"output":{"$ref":"x"}}}}]}]`, "$ref"},
	} {
		conversation := Conversation{Format: c.format}
		if _, err := conversation.CheckResults([]string{"a"}, []byte(c.messages)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.messages, err, c.want)
		}
	}
}
