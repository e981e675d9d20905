package dialect

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/internal/dialect/providertest"
	"github.com/tool-gateway/gateway/tool"
)

func pngOf(width int) []byte {
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, image.NewGray(image.Rect(0, 0, width, 1))); err != nil {
		panic(err)
	}
	return encoded.Bytes()
}

func document(name, format, content string) tool.Content {
	return tool.Content{Document: &tool.Media{Name: name, Format: format, Source: tool.MediaSource{Bytes: []byte(content)}}}
}

func resultOf(blocks ...tool.Content) tool.Result { return tool.Result{Content: blocks} }

// deliver answers one turn, and returns what the model learns.
func deliver(t rapid.TB, c *providertest.Conversation, idPrefix string, results ...tool.Result) []providertest.Result {
	t.Helper()
	var ids []string
	var answers []Answer
	for i, r := range results {
		ids = append(ids, idPrefix+strconv.Itoa(i))
		answers = append(answers, Answer{ids[i], "t", r})
	}
	messages := EncodeMessages(Format(c.Format), answers)
	seen, err := c.CheckResults(ids, messages)
	if err != nil || bytes.Contains(messages, []byte("\n")) {
		t.Fatalf("%s refuses %.2000s: %v", c.Format, messages, err)
	}
	return seen
}

func seenBy(t *testing.T, f Format, results ...tool.Result) []providertest.Result {
	t.Helper()
	return deliver(t, &providertest.Conversation{Format: string(f)}, "c", results...)
}

func TestMessageShapes(t *testing.T) {
	answers := []Answer{{"a", "t", tool.JSON([]byte(`{"z":1,"a":2}`))}, {"b", "t", tool.Errorf("no")}, {"", "t", tool.Result{}}}
	for f, want := range map[Format]string{
		Bedrock: `[{"role":"user","content":[{"toolResult":{"toolUseId":"a","status":"success","content":[{"json":{"z":1,"a":2}}]}},` +
			`{"toolResult":{"toolUseId":"b","status":"error","content":[{"text":"no"}]}},{"toolResult":{"toolUseId":"","status":"success","content":[{"text":"(no output)"}]}}]}]`,
		Anthropic: `[{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[{"type":"text","text":"{\"z\":1,\"a\":2}"}]},` +
			`{"type":"tool_result","tool_use_id":"b","is_error":true,"content":[{"type":"text","text":"no"}]},{"type":"tool_result","tool_use_id":""}]}]`,
		OpenAI: `[{"role":"tool","tool_call_id":"a","content":"{\"z\":1,\"a\":2}"},{"role":"tool","tool_call_id":"b","content":"Error: no"},` +
			`{"role":"tool","tool_call_id":"","content":"(no output)"}]`,
		OpenAIResponses: `[{"type":"function_call_output","call_id":"a","output":"{\"z\":1,\"a\":2}"},` +
			`{"type":"function_call_output","call_id":"b","output":"Error: no"},{"type":"function_call_output","call_id":"","output":""}]`,
		Gemini: `[{"role":"user","parts":[{"functionResponse":{"id":"a","name":"t","response":{"output":{"z":1,"a":2}}}},` +
			`{"functionResponse":{"id":"b","name":"t","response":{"error":"no"}}},{"functionResponse":{"name":"t","response":{"output":""}}}]}]`,
	} {
		if got := EncodeMessages(f, answers); string(got) != want {
			t.Errorf("%s:\n got %s\nwant %s", f, got, want)
		}
		if got := EncodeMessages(f, nil); string(got) != "[]" {
			t.Errorf("%s without answers: got %s", f, got)
		}
	}
	if got := EncodeToolResult("t1", tool.Text("42")); string(got) != `{"toolUseId":"t1","status":"success","content":[{"text":"42"}]}` {
		t.Errorf("got %s", got)
	}
	if got := EncodeMessages(Anthropic, []Answer{{"a", "browser::click", tool.Errorf("no")}}); !bytes.Contains(got, []byte(`"toolset_name":"browser"`)) {
		t.Errorf("the toolset is not echoed: %s", got)
	}
}

func TestValuesArriveAsReturned(t *testing.T) {
	for _, f := range turnFormats() {
		for _, value := range []string{`[7,8]`, `7`, `null`, `{"order":1234567890123456789}`, `{"a":[{"$ref":"#/x"}]}`, `{"a":1,"a":2}`, `{"a":1e999}`} {
			if got := seenBy(t, f, tool.JSON([]byte(value)))[0]; got.Text != value {
				t.Errorf("%s: got %q, want %q", f, got.Text, value)
			}
		}
		if got := seenBy(t, f, tool.Text("a\x00<ü>\n"))[0]; got.Text != "a\x00<ü>\n" {
			t.Errorf("%s: got %q", f, got.Text)
		}
	}
}

func TestGeminiGetsAsAStringWhatItWouldChange(t *testing.T) {
	for value, fits := range map[string]bool{
		`{"n":1234567890123456789}`: false, `[0.1234567890123456789]`: false, `{"\u0024ref":1}`: false, strings.Repeat("[", 30) + strings.Repeat("]", 30): false,
		`{"n":9007199254740992,"x":0.30000000000000004,"s":"$ref","ok":[true,false,null]}`: true,
	} {
		if got := geminiValue([]piece{{json: []byte(value)}}); (got != nil) != fits {
			t.Errorf("%s: got %s", value, got)
		}
	}
}

func TestMedia(t *testing.T) {
	picture := tool.Binary("image/png", pngOf(1))
	for name, c := range map[string]struct {
		result tool.Result
		// want is a file type or a piece of text, for each of turnFormats.
		want [5]string
	}{
		"image":       {resultOf(picture), [5]string{"png", "image/png", "cannot take it", "image/png", "image/png"}},
		"mislabelled": {resultOf(tool.Binary("image/jpeg", pngOf(1))), [5]string{"png", "image/png", "left out", "image/png", "image/png"}},
		"not an image": {
			resultOf(tool.Binary("image/png", []byte("<html>"))),
			[5]string{"not of that type", "not of that type", "left out", "not of that type", "not of that type"},
		},
		"too wide":  {resultOf(tool.Binary("image/png", pngOf(8001))), [5]string{"8000 pixels", "8000 pixels", "left out", "image/png", "image/png"}},
		"too large": {resultOf(tool.Binary("image/png", append(pngOf(1), make([]byte, 4e6)...))), [5]string{"3750000 bytes", "3750000 bytes", "left out", "image/png", "image/png"}},
		"gif":       {resultOf(tool.Binary("image/gif", []byte("GIF89a"))), [5]string{"gif", "image/gif", "left out", "image/gif", "left out"}},
		"pdf":       {resultOf(document("a.pdf", "pdf", "%PDF-1.7")), [5]string{"pdf", "application/pdf", "a.pdf (application/pdf, 8 bytes) left out", "application/pdf", "application/pdf"}},
		"csv":       {resultOf(document("a.csv", "csv", "x,y")), [5]string{"csv", "text/plain", "x,y", "x,y", "text/plain"}},
		"audio":     {resultOf(tool.Binary("audio/wav", []byte("RIFF"))), [5]string{"audio/wav", "audio/wav", "audio/wav", "audio/wav", "audio/wav"}},
		"link":      {resultOf(tool.Content{Resource: &tool.Resource{URI: "db://a"}}), [5]string{"db://a", "db://a", "db://a", "db://a", "db://a"}},
		"blob":      {resultOf(tool.Content{Resource: &tool.Resource{URI: "db://a", MIMEType: "image/png", Blob: pngOf(1)}}), [5]string{"png", "image/png", "db://a", "image/png", "image/png"}},
		"in an error": {
			tool.Result{Outcome: tool.ToolError, Content: []tool.Content{picture}},
			[5]string{"only text", "only text", "left out", "only text", "only text"},
		},
	} {
		for i, f := range turnFormats() {
			if got := seenBy(t, f, c.result)[0]; !slices.Equal(got.Files, c.want[i:i+1]) && (got.Files != nil || !strings.Contains(got.Text, c.want[i]) || c.want[i] == "png" || strings.HasPrefix(c.want[i], "image/")) {
				t.Errorf("%s in %s: got %+v, want %q", name, f, got, c.want[i])
			}
		}
	}
}

func TestBedrockCountsFilesAcrossAMessage(t *testing.T) {
	both := resultOf(tool.Binary("image/png", pngOf(1)), document("Q1  report.v2.csv", "csv", "x"))
	for i, got := range seenBy(t, Bedrock, slices.Repeat([]tool.Result{both}, 22)...) {
		if slices.Contains(got.Files, "png") != (i < 20) || slices.Contains(got.Files, "csv") != (i < 5) || (got.Text == "") != (i < 5) {
			t.Errorf("result %d: got %+v", i, got)
		}
	}
}

func TestResponsesOutputIsBounded(t *testing.T) {
	if got := seenBy(t, OpenAIResponses, tool.Text(strings.Repeat("x", 10<<20+1)))[0]; !strings.HasSuffix(got.Text, "no longer result.]") {
		t.Errorf("got %d bytes without a mark", len(got.Text))
	}
}

func blocks() *rapid.Generator[tool.Content] {
	return rapid.OneOf(
		rapid.Map(rapid.String(), func(text string) tool.Content { return tool.Content{Text: text} }),
		rapid.Map(rapid.String(), func(name string) tool.Content { return document(name, "md", "# Title") }),
		rapid.SampledFrom([]tool.Content{
			{}, {Text: " \n\u00a0"}, {Text: "\xff"}, {JSON: []byte("{\n\"$ref\": 1}")}, {JSON: []byte(`[1]`)}, {JSON: []byte(`{"a":`)},
			tool.Binary("image/png", pngOf(1)), tool.Binary("image/png", nil), tool.Binary("image/svg+xml", []byte("<svg/>")),
			tool.Binary("audio/mpeg", []byte("ID3")), document("", "pdf", "%PDF-1.7"), document("", "pdf", "?"), document("", "txt", "\xff"),
			document(strings.Repeat("long ", 50), "xlsx", "PK"), document("a", "application/zip", "PK"),
			{Resource: &tool.Resource{URI: "a:b"}}, {Resource: &tool.Resource{URI: "a:b", Text: "x"}}, {Resource: &tool.Resource{Blob: []byte{0}}},
		}))
}

func TestEveryResultIsAcceptedByEveryProvider(t *testing.T) {
	results := rapid.Custom(func(t *rapid.T) tool.Result {
		outcome := rapid.SampledFrom([]tool.Outcome{"", tool.Success, tool.Timeout}).Draw(t, "outcome")
		return tool.Result{Outcome: outcome, Content: rapid.SliceOfN(blocks(), 0, 5).Draw(t, "content")}
	})
	rapid.Check(t, func(t *rapid.T) {
		turn := rapid.SliceOfN(results, 1, 6).Draw(t, "turn")
		for _, f := range turnFormats() {
			conversation := providertest.Conversation{Format: string(f)}
			for _, round := range []string{"first", "second"} {
				for i, got := range deliver(t, &conversation, round, turn...) {
					if got.Failed != turn[i].Failed() {
						t.Fatalf("%s: result %d reads as %+v", f, i, got)
					}
				}
			}
		}
	})
}

func TestPreviewOfALongLine(t *testing.T) {
	const limit = 100 << 10
	picture := tool.Binary("image/png", pngOf(1))
	r := tool.Result{Outcome: tool.ToolError, Content: []tool.Content{{JSON: []byte(`"` + strings.Repeat("語", 1<<20) + `"`)}, picture}}
	got := Preview(r, limit, "c1")
	text := ResultText(got)
	if len(text) > limit || len(text) < limit-200 || !utf8.ValidString(text) || got.Outcome != r.Outcome || got.Content[1].Image != picture.Image {
		t.Errorf("got %d bytes, outcome %s", len(text), got.Outcome)
	}
	if head, _, _ := strings.Cut(text, "\n"); !strings.HasSuffix(text, fmt.Sprintf(`read_result with {"callId":"c1","offset":%d}]`, len(head))) {
		t.Errorf("the preview ends in %q", text[len(text)-200:])
	}
}

func TestPreviewAndTheRestAreTheWholeText(t *testing.T) {
	mark := regexp.MustCompile(`\n\n\[Truncated: .*"offset":(\d+)}]$`)
	rapid.Check(t, func(t *rapid.T) {
		r := resultOf(rapid.SliceOf(blocks()).Draw(t, "content")...)
		limit := rapid.IntRange(1, 60).Draw(t, "limit")
		whole, shown := ResultText(r), ResultText(Preview(r, limit, "c"))
		if len(whole) <= limit {
			if shown != whole {
				t.Fatalf("%q became %q", whole, shown)
			}
			return
		}
		found := mark.FindStringSubmatch(shown)
		if found == nil {
			t.Fatalf("no mark in %q", shown)
		}
		offset, _ := strconv.Atoi(found[1])
		if head := strings.TrimSuffix(shown, found[0]); head+whole[offset:] != whole || offset > limit || !utf8.RuneStart(whole[offset]) {
			t.Fatalf("%q became %q", whole, shown)
		}
	})
}
