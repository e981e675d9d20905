package shape_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/internal/dialect"
	"github.com/tool-gateway/gateway/internal/schema"
	"github.com/tool-gateway/gateway/internal/shape"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/tool"
)

type rules struct{ errorWhen, selection, output string }

func (r rules) compile() (shape.Rules, error) {
	var output []byte
	if r.output != "" {
		output = []byte(r.output)
	}
	return shape.Compile(spec.Settings{ErrorWhen: r.errorWhen, Select: r.selection}, output, schema.Limits{})
}

func (r rules) apply(ctx context.Context, t *testing.T, result tool.Result) (text string, failed bool) {
	compiled, err := r.compile()
	if err != nil {
		t.Fatal(err)
	}
	result = compiled.Apply(ctx, result)
	return dialect.ResultText(result), result.Failed()
}

func json(text string) tool.Result { return tool.JSON([]byte(text)) }

func TestSuccesses(t *testing.T) {
	for _, c := range []struct {
		rules
		result tool.Result
		want   string
	}{
		{rules{errorWhen: ".error"}, json(`{"z":1.50,"error":null}`), `{"z":1.50,"error":null}`},
		{rules{errorWhen: ".error"}, tool.Text("plain"), "plain"},
		{rules{selection: ".a"}, json(`{"a":[12345678901234567890123,0.10000000000000000001,"<é>"]}`), `[12345678901234567890123,0.10000000000000000001,"<é>"]`},
		{rules{selection: ".a"}, tool.Text("{\"a\":1}\n"), `1`},
		{rules{selection: ".a"}, tool.Result{}, ``},
		{rules{selection: ".[].id"}, json(`[{"id":1},{"id":2}]`), `[1,2]`},
		{rules{selection: ".[].id"}, json(`[]`), `[]`},
		{rules{selection: "[env, $ENV]"}, json(`1`), `[{},{}]`},
		{rules{selection: ".a", output: `{"type":"integer"}`}, json(`{"a":1}`), `1`},
		{rules{output: `{"type":"object"}`}, tool.Text("{\"a\":1}\n"), `{"a":1}`},
		{rules{output: `{"type":"string"}`}, tool.Text("plain"), `plain`},
		{rules{output: `{"type":"string"}`}, tool.Text("42"), `42`},
		{rules{output: `{"type":"string"}`}, tool.Text(`"quoted"`), `"quoted"`},
	} {
		if got, failed := c.apply(t.Context(), t, c.result); failed || got != c.want {
			t.Errorf("%+v gave %s, want %s", c.rules, got, c.want)
		}
	}
}

func TestFailuresKeepWhatTheToolSaid(t *testing.T) {
	for _, c := range []struct {
		rules
		result tool.Result
		cause  string
	}{
		{rules{errorWhen: ".ok == false", selection: ".data"}, json(`{"ok":false}`), ""},
		{rules{errorWhen: ".[].error"}, json(`[{},{"error":"x"}]`), ""},
		{rules{errorWhen: ".ok"}, json(`[1]`), "`errorWhen` failed"},
		{rules{selection: ".a"}, tool.Text("plain"), "not JSON"},
		{rules{selection: `repeat("x" * 4000000)`}, json(`1`), "too much"},
		{rules{output: `{"required":["id"]}`}, json(`{}`), "/id"},
		{rules{output: `{"required":["id"]}`}, tool.Text(`{}`), "/id"},
		{rules{output: `{"type":"string"}`}, json(`42`), "expected string"},
		{rules{output: `{"properties":{"id":{"type":"integer"}}}`}, json(`{"id":"1"}`), "/id"},
		{rules{output: `{"type":"object"}`}, tool.Text("plain"), "not the JSON"},
		{rules{output: `{"type":"object"}`, selection: ".a"}, tool.Errorf("refused"), ""},
	} {
		got, failed := c.apply(t.Context(), t, c.result)
		if !failed || !strings.Contains(got, c.cause) || !strings.HasSuffix(got, dialect.ResultText(c.result)) {
			t.Errorf("%+v gave %s, failed: %v", c.rules, got, failed)
		}
	}
}

func TestEndlessExpressionEndsWithItsCall(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if got, failed := (rules{selection: "def f: f; f"}).apply(ctx, t, json(`1`)); !failed {
		t.Errorf("got %s", got)
	}
}

func TestMistakesNameTheirField(t *testing.T) {
	for r, want := range map[rules]string{{errorWhen: "("}: "errorWhen", {selection: "input"}: "select", {selection: `import "a" as a; .`}: "select", {output: `{"type":1}`}: "outputSchema"} {
		_, err := r.compile()
		if mistake, ok := errors.AsType[*spec.FieldError](err); !ok || mistake.Field != want {
			t.Errorf("%+v gave %v", r, err)
		}
	}
}
