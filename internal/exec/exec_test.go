package exec

import (
	"reflect"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/tool"
)

func TestEncodeUse(t *testing.T) {
	for input, want := range map[string]string{``: `{}`, `{"n":1234567890123456789}`: `{"n":1234567890123456789}`} {
		got := EncodeUse(tool.Use{ID: `t"1`, Name: "calc", Input: []byte(input)})
		if string(got) != `{"toolUseId":"t\"1","name":"calc","input":`+want+`}` {
			t.Errorf("got %s", got)
		}
	}
}

func TestDecodeResult(t *testing.T) {
	for body, want := range map[string]tool.Result{
		`{"toolUseId":"t","status":"success","content":[{"text":"hi"},{"text":""}]}`: tool.Text("hi"),
		"\uFEFF" + `{"content":[{"json":1234567890123456789}]}` + "\r\n":             tool.JSON([]byte("1234567890123456789")),
		`{"status":"error","content":[{"text":"no"}]}`:                               tool.Errorf("no"),
		`{"status":"success"}`: tool.Text(""),
		`{"content":[{"image":{"format":"png","source":{"bytes":"AQI="}}}]}`: {
			Outcome: tool.Success, Content: []tool.Content{tool.Binary("image/png", []byte{1, 2})},
		},
	} {
		if got := DecodeResult([]byte(body)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v", body, got)
		}
	}
	for _, body := range []string{``, `plain`, `{}`, `{"status":"fine"}`, `{"content":[{"txt":"a"}]}`, `{"content":"a"}`} {
		got := DecodeResult([]byte(body))
		if got.Outcome != tool.ToolError || !strings.HasSuffix(got.Content[0].Text, "\n"+body) {
			t.Errorf("%s gave %+v", body, got)
		}
	}
}
