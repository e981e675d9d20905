package webhook

import (
	"compress/gzip"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/internal/exec"
	"github.com/tool-gateway/gateway/tool"
)

func TestAnswers(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n\x00"
	binary := func(mediaType, data string) tool.Result {
		return tool.Result{Outcome: tool.Success, Content: []tool.Content{tool.Binary(mediaType, []byte(data))}}
	}
	for _, c := range []struct {
		status            int
		contentType, body string
		want              tool.Result
	}{
		{200, "application/json", "\uFEFF{\"n\":1234567890123456789}\r\n", tool.JSON([]byte(`{"n":1234567890123456789}`))},
		{201, "Application/vnd.api+JSON; charset=UTF-8", `[7,8]`, tool.JSON([]byte(`[7,8]`))},
		{200, "application/json; charset=iso-8859-1", "\"caf\xe9\"", tool.JSON([]byte(`"café"`))},
		{200, "application/json", `{"cut":`, tool.Text(`{"cut":`)},
		{200, "", `{"a":"é"}`, tool.JSON([]byte(`{"a":"é"}`))},
		{200, "text/plain", "7 \x00é\n", tool.Text("7 \x00é\n")},
		{200, "text/plain; charset=Shift_JIS", "\x93\xfa\x96\x7b", tool.Text("日本")},
		{200, "text/plain", "\xff\xfeh\x00i\x00", tool.Text("hi")},
		{200, "text/plain; charset=utf-8", "a\xffb", tool.Text("a\uFFFDb")},
		{200, "application/yaml", "a: 1", tool.Text("a: 1")},
		{200, "image/png", png, binary("image/png", png)},
		{200, "", png, binary("image/png", png)},
		{200, "application/pdf", "%PDF-1.7", binary("application/pdf", "%PDF-1.7")},
		{204, "application/json", "", tool.Text("")},
		{200, "text/plain", strings.Repeat("x", testLimit), tool.Text(strings.Repeat("x", testLimit))},
		{200, "text/plain", strings.Repeat("x", testLimit+1), exec.TooLarge(testLimit)},
		{
			422, "application/json", `{"problems":["date is in the past"]}`,
			tool.Errorf(`HTTP 422 Unprocessable Entity` + "\n" + `{"problems":["date is in the past"]}`),
		},
		{503, "", "", tool.Errorf("HTTP 503 Service Unavailable")},
	} {
		u := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header()["Content-Type"] = []string{c.contentType}
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		if got := invoke(t, u.tool(t, `"url":"/"`), `{}`); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%d %s %.40q gave %.200v", c.status, c.contentType, c.body, got)
		}
	}
}

func TestCompressedAnswersMeetTheLimitExpanded(t *testing.T) {
	u := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		_, _ = io.WriteString(zipped, "small")
		if r.URL.Path == "/bomb" {
			_, _ = zipped.Write(make([]byte, 16*testLimit))
		}
		_ = zipped.Close()
	})
	wantResult(t, invoke(t, u.tool(t, `"url":"/"`), `{}`), tool.Success, "small")
	wantResult(t, invoke(t, u.tool(t, `"url":"/bomb"`), `{}`), tool.ToolError, "larger than the limit")
}

func TestToolUseProtocolReadsAToolResult(t *testing.T) {
	u := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"status":"error","content":[{"text":"sold out"}]}`)
	})
	if got := invoke(t, u.tool(t, `"url":"/"`, toolUse), `{}`); !reflect.DeepEqual(got, tool.Errorf("sold out")) {
		t.Errorf("got %+v", got)
	}
}
