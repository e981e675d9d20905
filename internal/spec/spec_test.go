package spec_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/internal/spec"
)

type checker interface{ Check() error }

func TestMistakesNameTheirField(t *testing.T) {
	for _, c := range []struct {
		target     checker
		keys, want string
	}{
		{&spec.Tool{}, `"builtin":"a","colour":1`, "colour: unknown key; the keys here are name, description, parameters"},
		{&spec.Tool{}, `"Builtin":"a"`, "Builtin: unknown key"},
		{&spec.Tool{}, `"webhook":{"uri":""}`, "webhook.uri: unknown key; the keys here are method, url"},
		{&spec.Tool{}, `"webhook":"http://a"`, "webhook: must be an object"},
		{&spec.Tool{}, `"command":"ls -l"`, "command: must be a list"},
		{&spec.Tool{}, `"timeout":5`, "timeout: must be a duration with its unit"},
		{&spec.Tool{}, `"timeout":"0s"`, `timeout: "0s" is not a positive duration`},
		{&spec.Tool{}, `"rateLimit":"10/d"`, `rateLimit: "10/d" is not a rate`},
		{&spec.Tool{}, `"readOnly":1`, "readOnly: must be true or false"},
		{&spec.Tool{}, `"maxConcurrency":1.5`, "maxConcurrency: must be a whole number"},
		{&spec.Tool{}, `"maxConcurrency":"2"`, "maxConcurrency: must be a whole number"},
		{&spec.Tool{}, `"env":{"A":1}`, "env.A: must be a string"},
		{&spec.Tool{}, `"description":"x"`, "needs one of webhook, command, builtin or tool"},
		{&spec.Tool{}, `"builtin":"a","tool":"b"`, "tool: cannot be combined with builtin"},
		{&spec.Tool{}, `"builtin":"a","bind":{}`, "bind: applies only to"},
		{&spec.Tool{}, `"builtin":"a","parameters":{},"inputSchema":{}`, "parameters: applies only to"},
		{&spec.Tool{}, `"tool":"a","inputSchema":{}`, "inputSchema: applies only to"},
		{&spec.Tool{}, `"command":["a"],"protocol":"mcp"`, "protocol: must be toolUse"},
		{&spec.Source{}, `"mcp":{}`, "mcp: needs either url or command"},
		{&spec.Source{}, `"openapi":{"url":"u","document":{}}`, "openapi: needs either url or document"},
		{&spec.Source{}, `"mcp":{"url":"u"},"env":{}`, "env: applies only to"},
		{&spec.Source{}, `"mcp":{"command":["a"]},"headers":{}`, "headers: applies only to"},
		{&spec.Source{}, `"builtin":"a","exclude":["a","x["]`, "exclude.1: "},
		{&spec.Toolset{}, `"tools":null`, "tools: is required"},
		{&spec.Hook{}, `"when":"before"`, "when: must be preToolCall or postToolCall"},
		{&spec.Hook{}, `"when":"preToolCall"`, "matcher: "},
	} {
		err := spec.Decode([]byte(`{"name":"n",`+c.keys+`}`), c.target)
		if err == nil {
			err = c.target.Check()
		}
		if _, ok := errors.AsType[*spec.FieldError](err); !ok || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%s gave %v, want %s", c.keys, err, c.want)
		}
	}
}

func TestResolveInput(t *testing.T) {
	const closed = `,"additionalProperties":false}`
	for keys, want := range map[string]string{
		``:                  `{"type":"object","properties":{}` + closed,
		`"parameters":null`: `{"type":"object","properties":{}` + closed,
		`"parameters":{"z":{"maximum":1234567890123456789},"a":{"required":false},"m":{"required":["x"]}}`: `{"type":"object","properties":` +
			`{"z":{"maximum":1234567890123456789},"a":{},"m":{"required":["x"]}},"required":["z","m"]` + closed,
		`"inputSchema":{"json":{"type":"object"}}`: `{"type":"object"}`,
		`"inputSchema":{"properties":{"json":{}}}`: `{"properties":{"json":{}}}`,
		`"inputSchema":{"type":["object","null"]}`: `{"type":["object","null"]}`,
	} {
		var definition spec.Tool
		if err := spec.Decode([]byte("\uFEFF{"+keys+"}\r\n"), &definition); err != nil {
			t.Fatal(err)
		}
		if got, err := definition.ResolveInput(); err != nil || string(got) != want {
			t.Errorf("%s:\n got %s, %v\nwant %s", keys, got, err, want)
		}
	}
}

func TestMatch(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"crm_*", "crm_find"}: true, {"crm_*", "my_crm_find"}: false, {"*", "issues/create"}: true,
		{"issues/*", "issues/a/b"}: true, {"get_?", "get_a"}: true, {"get", "GET"}: false,
	} {
		if got := spec.Match(pair[0], pair[1]); got != want {
			t.Errorf("Match(%q, %q) = %v", pair[0], pair[1], got)
		}
	}
}

func TestUnitsSurviveStorage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]time.Duration{1, time.Millisecond, time.Second, time.Minute, time.Hour}).Draw(t, "unit")
		want := spec.Settings{
			Timeout:   spec.Duration(unit * time.Duration(rapid.IntRange(1, 100_000).Draw(t, "count"))),
			RateLimit: spec.Rate{Calls: rapid.IntMin(1).Draw(t, "calls"), Per: max(unit, time.Second)},
		}
		var got spec.Settings
		encoded, err := spec.Encode(want)
		if err = errors.Join(err, spec.Decode(encoded, &got)); err != nil || got != want {
			t.Fatalf("%s came back as %+v, %v", encoded, got, err)
		}
	})
}

// What cannot be read back would stop every gateway on the database from loading its tools.
func FuzzStoredToolReadsBack(f *testing.F) {
	f.Add(`{"name":"a","command":["x",["-n",1],{"if":"v","args":["-v"]}],"timeout":"90s","parameters":{"v":{"required":false}}}`)
	f.Add(`{"name":"a","webhook":{"url":"u","body":null,"query":{}},"rateLimit":"1/h","inputSchema":{"json":{}},"outputSchema":null}`)
	f.Add(`{"name":"a","tool":"b","bind":{"x":null},"timeout":null}`)
	f.Fuzz(func(t *testing.T, text string) {
		var sent, stored spec.Tool
		if spec.Decode([]byte(text), &sent) != nil || sent.Check() != nil {
			return
		}
		_, _ = sent.ResolveInput()
		first, err := spec.Encode(sent)
		if err = errors.Join(err, spec.Decode(first, &stored), stored.Check()); err != nil {
			t.Fatalf("%s: %v", first, err)
		}
		if second, _ := spec.Encode(stored); !bytes.Equal(first, second) {
			t.Fatalf("%s became %s", first, second)
		}
	})
}
