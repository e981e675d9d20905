package main

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	// shipped is in every right answer to a call, and in no wrong one.
	shipped    = "shipped"
	orderInput = `{"sku":"A-1042","count":2}`
	sayInput   = `{"text":"` + shipped + `"}`

	olderMCP = "2025-11-25"
	newerMCP = "2026-07-28"
)

func textInput(size int) string {
	const line = `Dear customer, your \"parcel\" is on its way.\n`
	return `{"text":"` + shipped + strings.Repeat(line, size/len(line)) + `"}`
}

func basketInput(items int) string {
	const item = `{"sku":"A-1042","count":2,"options":{"colour":"red","tags":["gift","fragile"]}}`
	return `{"items":[` + strings.Repeat(item+",", items-1) + item + `]}`
}

func get(path string) load { return load{method: "GET", path: path, calls: 1} }

func post(path, body string) load {
	return load{
		method: "POST", path: path, body: body, headers: []string{"Content-Type: application/json"},
		calls: 1, marker: shipped, markers: 1, outcome: "success",
	}
}

func invoke(tool, input string) load {
	return post("/v1/invoke", fmt.Sprintf(`{"toolUseId":"toolu_%s","name":%q,"input":%s}`, freshID, tool, input))
}

func replay(tool, input string) load {
	l := invoke(tool, input)
	l.body, l.outcome = strings.Replace(l.body, freshID, "01TheSameCallEveryTime", 1), ""
	return l
}

func readFile() load {
	l := invoke("workspace_read_file", `{"path":"notes.txt"}`)
	l.headers = append(l.headers, "Gateway-Conversation: bench")
	return l
}

// listing expects this many tools of the catalogue in each answer.
func (l load) listing(tools int) load {
	l.marker, l.markers, l.outcome = `"`+cataloguePrefix, tools, ""
	return l
}

// failing expects an error result that holds marker.
func (l load) failing(outcome, marker string) load {
	l.outcome, l.marker = outcome, marker
	return l
}

func (l load) asAdmin() load {
	l.admin = true
	return l
}

func mcpRequest(revision, method, params string) load {
	l := post("/mcp", fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{%s}}`, method, params))
	l.headers = append(l.headers, "Accept: application/json, text/event-stream", "MCP-Protocol-Version: "+revision, "Mcp-Method: "+method)
	return l
}

func mcpCall(revision, tool string) load {
	params := fmt.Sprintf(`"name":%q,"arguments":%s`, tool, orderInput)
	if revision == newerMCP {
		params += `,"_meta":{"io.modelcontextprotocol/protocolVersion":"` + revision + `","io.modelcontextprotocol/clientCapabilities":{},` +
			`"io.modelcontextprotocol/clientInfo":{"name":"bench","version":"1"}}`
	}
	l := mcpRequest(revision, "tools/call", params)
	l.headers = append(l.headers, "Mcp-Name: "+tool)
	return l
}

// A turnFormat is a provider's response with a slot for its calls, and one call with slots for id, tool and input.
type turnFormat struct {
	name, response, call string
	quotesInput          bool
}

func turnFormats() []turnFormat {
	return []turnFormat{
		{
			"bedrock", `{"output":{"message":{"role":"assistant","content":[%s]}},"stopReason":"tool_use"}`,
			`{"toolUse":{"toolUseId":"tooluse_%s","name":%q,"input":%s}}`, false,
		},
		{
			"anthropic", `{"id":"msg_1","type":"message","role":"assistant","model":"m","stop_reason":"tool_use","content":[%s]}`,
			`{"type":"tool_use","id":"toolu_%s","name":%q,"input":%s}`, false,
		},
		{
			"openai", `{"id":"chatcmpl-1","object":"chat.completion","model":"m","choices":[{"index":0,"finish_reason":"tool_calls",` +
				`"message":{"role":"assistant","content":null,"tool_calls":[%s]}}]}`,
			`{"id":"call_%s","type":"function","function":{"name":%q,"arguments":%s}}`, true,
		},
		{
			"openai-responses", `{"id":"resp_1","object":"response","model":"m","status":"completed","output":[%s]}`,
			`{"type":"function_call","call_id":"call_%s","name":%q,"arguments":%s,"status":"completed"}`, true,
		},
		{
			"gemini", `{"candidates":[{"index":0,"finishReason":"STOP","content":{"role":"model","parts":[%s]}}]}`,
			`{"functionCall":{"id":"call_%s","name":%q,"args":%s}}`, false,
		},
	}
}

func (f turnFormat) turn(tool string) load {
	input := orderInput
	if f.quotesInput {
		input = strconv.Quote(input)
	}
	calls := make([]string, turnSize)
	for i := range calls {
		calls[i] = fmt.Sprintf(f.call, freshID+strconv.Itoa(i), tool, input)
	}
	l := post("/v1/turns?format="+f.name, fmt.Sprintf(f.response, strings.Join(calls, ",")))
	l.calls, l.markers = turnSize, turnSize
	return l
}
