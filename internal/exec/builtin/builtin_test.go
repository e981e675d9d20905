package builtin_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/internal/exec/builtin"
	"github.com/tool-gateway/gateway/tool"
)

func invoke(ctx context.Context, t tool.Tool, input string) tool.Result {
	return t.Invoke(ctx, tool.Use{Name: t.Spec().Name, Input: json.RawMessage(input)})
}

func textOf(result tool.Result) string {
	var text strings.Builder
	for _, block := range result.Content {
		text.WriteString(block.Text)
	}
	return text.String()
}

func TestSpecs(t *testing.T) {
	for name, built := range map[string]tool.Tool{
		"echo": builtin.Echo(), "calc": builtin.Calc(), "get_current_time": builtin.CurrentTime(), "read_result": builtin.ReadResult(100<<10, nil),
	} {
		if spec := built.Spec(); spec.Name != name || !spec.ReadOnly || spec.Description == "" || spec.OutputSchema != nil {
			t.Errorf("%s has the spec %+v", name, spec)
		}
	}
}

func TestEcho(t *testing.T) {
	if got := textOf(invoke(t.Context(), builtin.Echo(), `{"message":"<日本>\u0000\n"}`)); got != "<日本>\x00\n" {
		t.Errorf("got %q", got)
	}
}

func TestCurrentTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for input, want := range map[string]string{
			`{}`:                            "2000-01-01T00:00:00Z",
			`{"timezone":"Asia/Kathmandu"}`: "2000-01-01T05:45:00+05:45",
			`{"timezone":"Mars/Olympus"}`:   "unknown time zone",
			`{"timezone":"../UTC"}`:         "unknown time zone",
			`{"timezone":"Local"}`:          "unknown time zone",
		} {
			if got := textOf(invoke(t.Context(), builtin.CurrentTime(), input)); !strings.HasPrefix(got, want) {
				t.Errorf("%s gave %q, want %q", input, got, want)
			}
		}
	})
}

func TestGuard(t *testing.T) {
	for name, c := range map[string]struct {
		body    func(context.Context) error
		outcome tool.Outcome
		text    string
	}{
		"returns":           {func(context.Context) error { return nil }, tool.Success, "done"},
		"fails":             {func(context.Context) error { return errors.New("no stock") }, tool.ToolError, "no stock"},
		"panics":            {func(context.Context) error { panic("boom") }, tool.ToolError, "boom"},
		"exits":             {func(context.Context) error { runtime.Goexit(); return nil }, tool.ToolError, "without a result"},
		"heeds its context": {func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }, tool.Timeout, "may have"},
		"ignores it":        {func(context.Context) error { time.Sleep(time.Minute); return nil }, tool.Timeout, "may have"},
	} {
		synctest.Test(t, func(t *testing.T) {
			guarded := builtin.Guard(tool.Func("work", "", func(ctx context.Context, _ struct{}) (string, error) { return "done", c.body(ctx) }))
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if got := invoke(ctx, guarded, `{}`); got.Outcome != c.outcome || !strings.Contains(textOf(got), c.text) {
				t.Errorf("a tool that %s gave %+v", name, got)
			}
			time.Sleep(time.Hour) // on the fake clock, to let an abandoned tool end
		})
	}
}

func TestReadResultPagesThroughEverything(t *testing.T) {
	var text string
	reader := builtin.ReadResult(100<<10, func(context.Context, string) (string, bool, error) { return text, true, nil })
	rapid.Check(t, func(t *rapid.T) {
		repeat := rapid.SampledFrom([]int{1, 5000}).Draw(t, "repeat")
		text = strings.Repeat(rapid.StringN(1, 20, -1).Draw(t, "text"), repeat)
		limit := repeat * rapid.IntRange(1, 20).Draw(t, "limit")
		var read string
		for {
			result := invoke(t.Context(), reader, fmt.Sprintf(`{"callId":"c","offset":%d,"limit":%d}`, len(read), limit))
			page, note := result.Content[0].Text, result.Content[1].Text
			if !utf8.ValidString(page) || len(page) > max(limit, utf8.UTFMax) || len(page)+len(note) > 48<<10 {
				t.Fatalf("bad page of %d bytes: %s", len(page), note)
			}
			if read += page; strings.Contains(note, "the end") {
				break
			}
			if !strings.Contains(note, fmt.Sprintf("next offset: %d]", len(read))) {
				t.Fatalf("after %d bytes: %s", len(read), note)
			}
		}
		if read != text {
			t.Fatalf("read %d bytes that differ from the %d stored", len(read), len(text))
		}
	})
}

func TestReadResultEdges(t *testing.T) {
	reader := builtin.ReadResult(100<<10, func(_ context.Context, id string) (string, bool, error) {
		if id == "down" {
			return "", false, errors.New("connection refused")
		}
		return "a日b", id == "c", nil
	})
	for input, want := range map[string]string{
		`{"callId":"c"}`:             "success: a日b[bytes 0 to 5 of 5; this is the end]",
		`{"callId":"c","offset":2}`:  "success: 日b[bytes 1 to 5",
		`{"callId":"c","offset":5}`:  "success: [bytes 5 to 5 of 5; this is the end]",
		`{"callId":"c","offset":6}`:  "tool_error: offset 6 is past the end",
		`{"callId":"c","offset":-1}`: "invalid_input",
		`{"callId":"other"}`:         "tool_error: no stored result",
		`{"callId":"down"}`:          "unavailable",
	} {
		result := invoke(t.Context(), reader, input)
		if got := fmt.Sprintf("%s: %s", result.Outcome, textOf(result)); !strings.HasPrefix(got, want) {
			t.Errorf("%s gave %q, want %q", input, got, want)
		}
	}
}
