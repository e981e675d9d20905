package e2e_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

// checkPreview returns the input for read_result that the preview's mark gives.
func checkPreview(t *testing.T, result harness.Result, whole string, limit int) string {
	t.Helper()
	text := result.Want(tool.Success, "Truncated", "read_result").Text()
	readOn := regexp.MustCompile(`\{"callId".*?\}`).FindString(text)
	offset := gjson.Get(readOn, "offset").Int()
	if len(text) > limit || offset < int64(limit/2) || !strings.HasPrefix(text, whole[:offset]) || strings.ContainsRune(text, '\uFFFD') {
		t.Fatalf("a preview of %d bytes, for a limit of %d, says to read on with %s", len(text), limit, readOn)
	}
	return readOn
}

func TestLongResultsArePreviewedAndPaged(t *testing.T) {
	t.Parallel()
	whole := longLine()[:300_000]
	g := script(t, "cat "+harness.WriteFile(t, "long", whole), "", `"readOnly":true`)
	g.MustPut("/v1/toolsets/one", `{"tools":["run"]}`)
	agent, id := g.Agent("bot", "one"), harness.NewID()
	result := agent.InvokeID(id, "run", nil)
	readOn := checkPreview(t, result, whole, 100<<10)
	equal(t, "the record", agent.Call(result.CallID).Result.Text(), whole)
	equal(t, "a retry's preview", agent.InvokeID(id, "run", nil).Text(), result.Text())

	for read := whole[:gjson.Get(readOn, "offset").Int()]; read != whole; {
		page := agent.Invoke("read_result", fmt.Sprintf(`{"callId":%q,"offset":%d}`, result.CallID, len(read))).Want(tool.Success)
		if read += page.Content[0].Text; !strings.HasPrefix(whole, read) {
			t.Fatalf("the pages went astray by byte %d", len(read))
		}
	}
	g.Agent("other", "*").Invoke("read_result", readOn).Want(tool.ToolError, "no stored result")
	g.Invoke("read_result", readOn).Want(tool.ToolError, "no stored result")

	g.Register(`{"name":"brief","tool":"run","maxResultBytes":2000}`)
	checkPreview(t, g.Invoke("brief", nil), whole, 2000)
	g.Register(`{"name":"brief","tool":"run","maxResultBytes":1}`)
	g.Invoke("brief", nil).Want(tool.Success, "read_result")

	// A page must fit under a lower limit, or it would be previewed in its turn.
	g.Restart(harness.Flags("--max-preview=4KiB"))
	readOn = checkPreview(t, agent.Invoke("run", nil), whole, 4<<10)
	omits(t, "a page", agent.Invoke("read_result", readOn).Want(tool.Success, "next offset").Text(), "Truncated")
}

func TestEveryKindOfResultSuitsEveryProvider(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	files := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", r.URL.Path[1:])
		_, _ = w.Write(map[string][]byte{"/image/png": picture.Bytes(), "/application/pdf": []byte("%PDF-1.4\n%%EOF\n"), "/audio/wav": []byte("RIFF\x00\xff")}[r.URL.Path])
	}))
	g.Register(s.puppet("speak", `"readOnly":true`))
	for name, path := range map[string]string{"picture": "/image/png", "paper": "/application/pdf", "sound": "/audio/wav"} {
		g.Register(fmt.Sprintf(`{"name":%q,"webhook":{"url":%q}}`, name, files+path))
	}
	for _, value := range []string{`[7,8]`, `7`, `null`, ``} {
		if content := g.Invoke("speak", say(value)).Want(tool.Success, value).Content; len(content) != 1 || content[0].Text == "" {
			t.Errorf("%q must be one block of text, and is %+v", value, content)
		}
	}
	for _, format := range turnFormats {
		results := runTurn(t, g.Client, format, "",
			use("speak", say(`[7,8]`)), use("speak", say(`7`)), use("speak", say(`null`)), use("speak", say(``)), use("speak", say(`{"a":1}`)),
			use("speak", `{"type":"text/plain","say":" \n"}`), use("speak", `{"status":500,"say":"broken"}`),
			use("picture", `{}`), use("paper", `{}`), use("sound", `{}`))
		for i, want := range map[int]string{0: `[7,8]`, 1: `7`, 2: `null`, 4: `{"a":1}`, 6: "broken", 9: "audio/wav"} {
			mentions(t, fmt.Sprint(format, " result ", i), results[i].Text, want)
			equal(t, fmt.Sprint(format, " result ", i, " failed"), results[i].Failed, i == 6)
		}
		for _, file := range results[7:9] {
			if format == "openai" {
				mentions(t, "the note for a file", file.Text, "left out")
			} else {
				equal(t, format+" files", len(file.Files), 1)
			}
		}
	}
}
