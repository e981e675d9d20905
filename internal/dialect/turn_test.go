package dialect

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tool-gateway/gateway/tool"
)

func turnFormats() []Format { return []Format{Bedrock, Anthropic, OpenAI, OpenAIResponses, Gemini} }

func use(id, input string) tool.Use { return tool.Use{ID: id, Name: "calc", Input: []byte(input)} }

// wire writes a turn as the provider does, both whole and as its message alone.
func wire(f Format, cutOff bool, uses ...tool.Use) (response, message string) {
	shape := map[Format]struct{ call, message, response, done, cutOff string }{
		Bedrock: {
			`{"toolUse":{"toolUseId":%q,"name":%q,"input":%s}}`, `{"role":"assistant","content":[%s]}`,
			`{"output":{"message":%s},"stopReason":%q,"usage":{}}`, "tool_use", "max_tokens",
		},
		Anthropic: {
			`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, `{"role":"assistant","content":[%s]}`,
			`{"type":"message","model":"m",%s,"stop_reason":%q}`, "tool_use", "max_tokens",
		},
		OpenAI: {
			`{"id":%q,"type":"function","function":{"name":%q,"arguments":%s}}`, `{"role":"assistant","content":null,"tool_calls":[%s]}`,
			`{"object":"chat.completion","choices":[{"message":%s,"finish_reason":%q}]}`, "tool_calls", "length",
		},
		OpenAIResponses: {
			`{"type":"function_call","id":"fc_1","call_id":%q,"name":%q,"arguments":%s}`, `[%s]`,
			`{"object":"response","error":null,"output":%s,"status":%q}`, "completed", "incomplete",
		},
		Gemini: {
			`{"functionCall":{"id":%q,"name":%q,"args":%s}}`, `{"role":"model","parts":[%s]}`,
			`{"candidates":[{"content":%s,"finishReason":%q}]}`, "STOP", "MALFORMED_FUNCTION_CALL",
		},
	}[f]
	var calls []string
	for _, u := range uses {
		input := string(u.Input)
		if f == OpenAI || f == OpenAIResponses {
			input = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(input) + `"`
		}
		calls = append(calls, fmt.Sprintf(shape.call, u.ID, u.Name, input))
	}
	message = fmt.Sprintf(shape.message, strings.Join(calls, ","))
	inner, stop := message, shape.done
	if f == Anthropic {
		inner = message[1 : len(message)-1]
	}
	if cutOff {
		stop = shape.cutOff
	}
	return fmt.Sprintf(shape.response, inner, stop), message
}

// summary writes each call as id name input, and ! if it must not run.
func summary(t *testing.T, f Format, body string) string {
	t.Helper()
	calls, err := DecodeTurn(f, []byte(body))
	if err != nil {
		t.Fatalf("%s %.300s: %v", f, body, err)
	}
	var lines []string
	for _, call := range calls {
		lines = append(lines, fmt.Sprintf("%s %s %s%s", call.ID, call.Name, call.Input, "!"[:min(len(call.Problem), 1)]))
	}
	return strings.Join(lines, "; ")
}

func TestArgumentsPassUntouched(t *testing.T) {
	for _, input := range []string{
		`{"n": 1234567890123456789, "s":"\u0000 ü \"}]\\"}`, `{"a":1,"a":2}`, "{\"a\":\"\xff\"}", `{"a":"\ud800"}`,
		`{"a":` + strings.Repeat(`["[",`, 20000) + "1" + strings.Repeat("]", 20000) + "}",
	} {
		for _, f := range turnFormats() {
			response, message := wire(f, false, use("a", input), use("b", "{}"))
			for _, body := range []string{response, message, "\ufeff\r\n" + response + "\r\n\r\n"} {
				if got := summary(t, f, body); got != "a calc "+input+"; b calc {}" {
					t.Errorf("%s: got %.100q, want %.100q", f, got, input)
				}
			}
		}
		if got, err := DecodeUse([]byte(`{"name":"calc","input":` + input + ` }`)); err != nil || string(got.Input) != input {
			t.Errorf("DecodeUse: got %.100q, %v", got.Input, err)
		}
	}
}

func TestEveryFormatsTurns(t *testing.T) {
	for _, f := range turnFormats() {
		cutOff, _ := wire(f, true, use("a", "{}"), use("b", "{}"))
		if got := summary(t, f, cutOff); got != "a calc {}!; b calc {}!" {
			t.Errorf("%s, cut off: got %q", f, got)
		}
		response, message := wire(f, false)
		if got := summary(t, f, response) + summary(t, f, message) + summary(t, f, `{"role":"assistant","content":"Hi."}`); got != "" {
			t.Errorf("%s, no calls: got %q", f, got)
		}

		repeats, _ := wire(f, false, use("a", "{}"), use("b", "[1]"), use("a", "{}"), use("b", "[2]"))
		want := "a calc {}; b calc [1]!"
		if f == Gemini {
			want = "a calc {}; b calc [1]; a calc {}; b calc [2]"
		}
		if got := summary(t, f, repeats); got != want {
			t.Errorf("%s, repeated ids: got %q", f, got)
		}

		response, message = wire(f, false, use("a", "{}"))
		for _, other := range turnFormats() {
			for _, body := range []string{response, message} {
				if _, err := DecodeTurn(other, []byte(body)); other != f && (err == nil || !strings.HasSuffix(err.Error(), "use format="+string(f))) {
					t.Errorf("%s read as %s: got %v", body, other, err)
				}
			}
		}
	}
}

func TestVariants(t *testing.T) {
	const chat = `{"role":"assistant","function_call":null,"tool_calls":[%s]}`
	for _, c := range []struct {
		format     Format
		body, want string
	}{
		{Bedrock, `{"role":"assistant","content":[{"text":"x"},{"toolUse":{"toolUseId":"s","name":"n","input":{},"type":"server_tool_use"}}]}`, ""},
		{Bedrock, `{"message":{"role":"assistant","content":[{"toolUse":{"toolUseId":"a","name":"n","input":{},"reasoningSignature":"x"}}]},"stop_reason":"end_turn"}`, "a n {}"},
		{Bedrock, `{"stopReason":"maxTokens","lastMessage":{"type":"message","role":"assistant","content":[{"type":"toolUseBlock","toolUseId":"a","name":"n","input":{}}]}}`, "a n {}!"},
		{Anthropic, `{"role":"assistant","content":[{"type":"server_tool_use","id":"s","name":"n"},{"type":"mcp_tool_use","id":"m","name":"n"},{"type":"web_search_tool_result","tool_use_id":"s"}]}`, ""},
		{Anthropic, `[{"type":"tool_use","id":"a","name":"n","input":{},"toolset_name":null},{"type":"tool_use","id":"b","name":"click","input":{},"toolset_name":"browser"}]`, "a n {}; b browser::click {}!"},
		{Anthropic, `{"type":"message","role":"assistant","stop_reason":"refusal","content":[{"type":"tool_use","id":"a","name":"n","input":{}}]}`, "a n {}!"},
		{OpenAI, fmt.Sprintf(chat, `{"id":"a","function":{"name":"n","arguments":"{\"a\":"}},{"id":"b","function":{"name":"n","arguments":""}}`), `a n {"a":; b n `},
		{OpenAI, fmt.Sprintf(chat, `{"id":"","function":{"name":"n","arguments":{"a":1}}},{"id":"","function":{"name":"n","arguments":"\"\ud800\""}}`), " n {\"a\":1};  n \"\xff\""},
		{OpenAI, fmt.Sprintf(chat, `{"id":"a","type":"custom","custom":{"name":"n","input":"free"}}`), `a n "free"!`},
		{OpenAI, `{"finish_reason":"content_filter","message":` + fmt.Sprintf(chat, `{"id":"a","function":{"name":"n"}}`) + `}`, "a n !"},
		{OpenAIResponses, `[{"type":"reasoning"},{"type":"message","role":"assistant"},{"type":"mcp_call","name":"n"},{"type":"shell_call","call_id":"s"}]`, ""},
		{OpenAIResponses, `{"type":"function_call","call_id":"a","name":"n","namespace":"crm","arguments":"{}"}`, "a crm::n {}!"},
		{OpenAIResponses, `[{"type":"function_call","call_id":"a","name":"n","arguments":"{}"},{"type":"function_call","call_id":"b","name":"n","arguments":"{","status":"incomplete"}]`, "a n {}!; b n {!"},
		{Gemini, `{"candidates":[{"content":{"parts":[{"text":"x","function_call":null},{"function_call":{"id":null,"name":"n","args":{"some_key":null}}}],"role":"model"},"finish_reason":"FinishReason.STOP"}],"prompt_feedback":null}`, ` n {"some_key":null}`},
		{Gemini, `{"content":{"parts":[{"toolCall":{}},{"executableCode":{}},{"functionCall":{"name":"n"}}]},"finishReason":2}`, " n !"},
		{Gemini, `{"candidates":[{"content":{},"finishReason":"SAFETY"}]}`, ""},
		{Gemini, `{"promptFeedback":{"blockReason":"SAFETY"}}`, ""},
	} {
		if got := summary(t, c.format, c.body); got != c.want {
			t.Errorf("%s\n got %q\nwant %q", c.body, got, c.want)
		}
	}
}

// The files are json.Marshal of each official Go SDK's response type.
func TestGoSDKs(t *testing.T) {
	for _, f := range turnFormats() {
		body, err := os.ReadFile("testdata/go-sdk/" + string(f) + ".json")
		if err != nil {
			t.Fatal(err)
		}
		paths := map[Format][]string{
			Bedrock: {"/Output", "/Output/Value"}, Anthropic: {"/content"}, OpenAI: {"/choices/0", "/choices/0/message"},
			OpenAIResponses: {"/output", "/output/0"}, Gemini: {"/candidates/0", "/candidates/0/content"},
		}
		for _, path := range append(paths[f], "") {
			calls, err := DecodeTurn(f, newReferences(compact(body)).resolve("#"+path))
			if f == Bedrock {
				if !errors.Is(err, errLostInput) {
					t.Errorf("%s: calls without their input were let through: %v, %v", path, calls, err)
				}
			} else if err != nil || len(calls) != 1 || calls[0].Problem != "" || !strings.HasPrefix(string(calls[0].Input), `{"n":1`) {
				t.Errorf("%s%s: got %+v, %v", f, path, calls, err)
			}
		}
	}
}

func TestRefusedTurns(t *testing.T) {
	for want, bodies := range map[string][]string{
		"piece of a stream": {
			"data: {}\n\n", "event: ping\ndata: {}", `{"object":"chat.completion.chunk","choices":[]}`, `{"choices":[{"delta":{}}]}`,
			`{"type":"message_start","message":{"role":"assistant"}}`, `{"type":"content_block_delta"}`, `{"contentBlockDelta":{}}`,
			`{"type":"response.completed","response":{}}`, `[{"candidates":[]}]`, `{"parts":[{"functionCall":{"name":"n","willContinue":true}}]}`,
		},
		"request to a model": {`{"model":"m","messages":[]}`, `{"contents":[]}`, `{"model":"m","input":"Hi."}`},
		"provider's error":   {`{"type":"error","error":{"message":"overloaded"}}`},
		"alternatives":       {`{"choices":[{},{}]}`, `{"candidates":[{},{}]}`},
		"not valid JSON":     {`{"parts":`, `{} {}`, strings.Repeat("[", 20000)},
		"more than 50000":    {"[" + strings.Repeat("{},", maxEntries) + "{}]"},
		"empty":              {" \n"},
		"neither":            {`{}`, `7`, `null`, `"x"`, `{"name":"calc","input":{}}`, `{"message":"Forbidden"}`},
		"list of messages":   {`[{"role":"user","content":"Hi."}]`},
		`role "user"`:        {`{"role":"user","parts":[]}`},
		"still in_progress":  {`{"object":"response","status":"in_progress","output":[]}`},
		"deprecated":         {`{"role":"assistant","function_call":{"name":"n"}}`},
		"agent framework":    {`{"role":"assistant","content":[{"type":"tool-call"}]}`},
		"mixes":              {`{"content":[{"type":"tool_use"},{"toolUse":{}}]}`},
		"must be an":         {`{"parts":{}}`, `{"parts":[1]}`, `{"choices":1}`},
		"name is missing":    {`{"parts":[{"functionCall":{}}]}`, `{"parts":[{"functionCall":7}]}`},
		"id is missing":      {`{"parts":[{"functionCall":{"id":7,"name":"n"}}]}`},
	} {
		for _, body := range bodies {
			if _, err := DecodeTurn(Gemini, []byte(body)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.80s: got %v, want %q", body, err, want)
			}
		}
	}
	if _, err := DecodeTurn(MCP, []byte("{}")); err == nil || !strings.Contains(err.Error(), "only for listing") {
		t.Errorf("mcp: got %v", err)
	}
}

func TestDecodeUse(t *testing.T) {
	got, err := DecodeUse([]byte("\ufeff" + `{"toolUseId":"a\u002db","name":"calc","type":null,"reasoningSignature":"x"}` + "\r\n"))
	if err != nil || got.ID != "a-b" || got.Name != "calc" || got.Input != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	for body, want := range map[string]string{
		`{"name":"a","arguments":{}}`:           `unknown key "arguments"`,
		`{"name":"a","Input":{}}`:               `unknown key "Input"`,
		`{"name":"a","n\u0061me":"b"}`:          `duplicate key "name"`,
		`{"name":"a","input":null,"input":{}}`:  `duplicate key "input"`,
		`{"name":"a"} x`:                        "not valid JSON",
		`{"name":"a","toolUseId":7}`:            "toolUseId must be a string",
		"{\"name\":\"\xff\"}":                   "name must be a string",
		`{"input":{}}`:                          "name is required",
		`[]`:                                    "must be an object",
		`{"name":"a","type":"server_tool_use"}`: "run by the provider",
	} {
		if _, err := DecodeUse([]byte(body)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", body, err, want)
		}
	}
}

func FuzzDecodeUse(f *testing.F) {
	f.Add([]byte(`{"toolUseId":"a", "name":"c\u0061lc","input":{"a":[1,"]\\"]},"type":"x"}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		got, err := DecodeUse(body)
		var want tool.Use
		if err != nil || json.Unmarshal(body, &want) != nil {
			return
		}
		if got.ID != want.ID || got.Name != want.Name || !slices.Equal(got.Input, want.Input) {
			t.Errorf("got %+v, but the JSON library reads %+v", got, want)
		}
	})
}

func fuzzTurn(f *testing.F, format Format) {
	for _, seed := range turnFormats() {
		response, message := wire(seed, false, use("a", `{"n":[1,"\\"]}`), use("b", "{}"))
		f.Add([]byte(response))
		f.Add([]byte(message))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		calls, err := DecodeTurn(format, body)
		if err != nil {
			return
		}
		var answers []Answer
		for _, call := range calls {
			if format != Gemini && call.ID != "" && slices.ContainsFunc(answers, func(a Answer) bool { return a.ID == call.ID }) {
				t.Errorf("the id %q would be answered twice", call.ID)
			}
			answers = append(answers, Answer{call.ID, call.Name, tool.Text(string(call.Input))})
		}
		if messages := EncodeMessages(format, answers); !jsontext.Value(messages).IsValid() {
			t.Errorf("not JSON: %s", messages)
		}
	})
}

func FuzzBedrockTurn(f *testing.F)         { fuzzTurn(f, Bedrock) }
func FuzzAnthropicTurn(f *testing.F)       { fuzzTurn(f, Anthropic) }
func FuzzOpenAITurn(f *testing.F)          { fuzzTurn(f, OpenAI) }
func FuzzOpenAIResponsesTurn(f *testing.F) { fuzzTurn(f, OpenAIResponses) }
func FuzzGeminiTurn(f *testing.F)          { fuzzTurn(f, Gemini) }

func BenchmarkTurnOf8(b *testing.B) {
	var uses []tool.Use
	var answers []Answer
	for i := range 8 {
		u := use(fmt.Sprintf("toolu_01A09q90qw90lq917835lq%d", i), `{"id":1234567,"fields":"status,total"}`)
		uses, answers = append(uses, u), append(answers, Answer{u.ID, u.Name, tool.JSON([]byte(`{"status":"shipped","total":42.5}`))})
	}
	for _, f := range turnFormats() {
		response, _ := wire(f, false, uses...)
		body := []byte(response)
		b.Run(string(f), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := DecodeTurn(f, body); err != nil {
					b.Fatal(err)
				}
				EncodeMessages(f, answers)
			}
		})
	}
}

func BenchmarkInvoke(b *testing.B) {
	body := []byte(`{"toolUseId":"toolu_01A09q90qw90lq917835lq9","name":"order_status","input":{"id":1234567,"fields":"status,total"}}`)
	result := tool.JSON([]byte(`{"status":"shipped","total":42.5}`))
	b.ReportAllocs()
	for b.Loop() {
		u, err := DecodeUse(body)
		if err != nil {
			b.Fatal(err)
		}
		EncodeToolResult(u.ID, Preview(result, 100<<10, "id"))
	}
}
