package tool_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/schema"
	"github.com/tool-gateway/gateway/tool"
)

// mirror is a tool with this input schema that answers with the use it got.
type mirror string

func (m mirror) Spec() tool.Spec {
	return tool.Spec{Name: "base", Description: "The base.", InputSchema: json.RawMessage(m), ReadOnly: true}
}

func (mirror) Invoke(_ context.Context, use tool.Use) tool.Result {
	return tool.Text(fmt.Sprintf("%s %s %s", use.ID, use.Name, use.Input))
}

const deploy = mirror(`{"type":"object","properties":{"site":{"type":"string"},"target":{"enum":["staging","live"]},` +
	`"user":{"type":"integer"},"force":{"type":"boolean"}},"required":["site","target"],` +
	`"if":{"properties":{"target":{"const":"live"}}},"then":{"properties":{"force":{"const":false}}}}`)

func mustBind(t testing.TB, base tool.Tool, values map[string]any, options ...tool.Option) tool.Tool {
	t.Helper()
	bound, err := tool.Bind(base, values, options...)
	if err != nil {
		t.Fatal(err)
	}
	return bound
}

func late(value string) tool.Late {
	return func(context.Context) (json.RawMessage, *tool.Result) { return json.RawMessage(value), nil }
}

func TestBoundNamesVanish(t *testing.T) {
	for name, c := range map[string]struct{ base, want string }{
		"order is kept": {
			`{"properties":{"z":{},"x":{},"a":{"properties":{"x":{}},"maximum":12345678901234567890}},"required":["z","x"],"minProperties":2}`,
			`{"properties":{"z":{},"a":{"properties":{"x":{}},"maximum":12345678901234567890}},"required":["z"],"minProperties":1}`,
		},
		"allOf": {
			`{"allOf":[{"properties":{"x":{},"y":{}}},{"required":["x"]}],"examples":[{"\u0078":1}]}`,
			`{"allOf":[{"properties":{"y":{}}},{}]}`,
		},
		"a satisfied anyOf": {
			`{"properties":{"x":{},"y":{}},"anyOf":[{"required":["x"]},{"required":["y"]}]}`,
			`{"properties":{"y":{}}}`,
		},
		"a discriminator": {
			`{"oneOf":[{"properties":{"x":{"const":1},"a":{}}},{"properties":{"x":{"const":2},"b":{}}}]}`,
			`{"anyOf":[{"properties":{"a":{}}}]}`,
		},
		"$ref": {
			`{"$ref":"#/$defs/In","$defs":{"In":{"type":"object","properties":{"x":{},"y":{"$ref":"#/$defs/Y"}},"required":["x"]},"Y":{}}}`,
			`{"$defs":{"Y":{}},"type":"object","properties":{"y":{"$ref":"#/$defs/Y"}}}`,
		},
		"nested values keep the name": {
			`{"properties":{"x":{},"child":{"$ref":"#"}},"required":["x"]}`,
			`{"properties":{"child":{"$ref":"#/$defs/shared1"}},"$defs":{"shared1":{"properties":{"x":{},"child":{"$ref":"#/$defs/shared1"}},"required":["x"]}}}`,
		},
		"a reference to the bound property": {
			`{"properties":{"x":{"type":"integer"},"y":{"$ref":"#/properties/x"}}}`,
			`{"properties":{"y":{"$ref":"#/$defs/shared1"}},"$defs":{"shared1":{"type":"integer"}}}`,
		},
		"dependentRequired": {
			`{"properties":{"x":{}},"required":["a"],"dependentRequired":{"x":["a","b"],"c":["x"],"d":["x","a"]}}`,
			`{"properties":{},"required":["a","b"],"dependentRequired":{"d":["a"]}}`,
		},
	} {
		bound := mustBind(t, mirror(c.base), map[string]any{"x": 1})
		if got := string(bound.Spec().InputSchema); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestBindRefuses(t *testing.T) {
	const nested = mirror(`{"allOf":[{"$ref":"#/$defs/a"}],"$defs":{"a":{"properties":{"n":{"$ref":"#/$defs/n"}}},"n":{"minimum":1}}}`)
	for _, c := range []struct {
		base      mirror
		parameter string
		value     any
		want      string
	}{
		{deploy, "taget", "live", "no such parameter; it has [site, target, user, force]"},
		{deploy, "target", "moon", "staging"},
		{deploy, "user", "7", "integer"},
		{deploy, "user", nil, "integer"},
		{deploy, "user", json.RawMessage(`{`), "EOF"},
		{deploy, "user", make(chan int), "chan"},
		{deploy, "user", tool.Late(nil), "nil"},
		{nested, "n", 0, "1"},
	} {
		_, err := tool.Bind(c.base, map[string]any{c.parameter: c.value})
		if refusal, ok := errors.AsType[*tool.BindError](err); !ok || refusal.Parameter != c.parameter || !strings.Contains(refusal.Err.Error(), c.want) {
			t.Errorf("%s = %v: got %v, want %q", c.parameter, c.value, err, c.want)
		}
	}
}

func TestBoundInvoke(t *testing.T) {
	live := mustBind(t, deploy, map[string]any{"target": "live"}, tool.Named("go_live", ""))
	if spec := live.Spec(); spec.Name != "go_live" || spec.Description != "The base." || !spec.ReadOnly {
		t.Errorf("spec %+v", spec)
	}
	mine := mustBind(t, live, map[string]any{"user": late(`"1234567890123456789"`)}, tool.Named("mine", "Mine."))
	for input, want := range map[string]string{
		`{"site":"a"}`:                    `success: t1 base {"site":"a","user":1234567890123456789,"target":"live"}`,
		`{"site":"a","user":1}`:           `invalid_input: "user" is not a parameter`,
		`{"site":"a","target":"staging"}`: `invalid_input: "target" is not a parameter`,
		`{"site":"a","\u0075ser":null}`:   `invalid_input: "user" is not a parameter`,
		`{"site":"a","Target":"staging"}`: `invalid_input: "Target" is not a parameter`,
		`{"site":"a","force":true}`:       `invalid_input`,
		`{"site":"a","site":"b"}`:         `invalid_input`,
		`[]`:                              `invalid_input`,
		``:                                `invalid_input`,
	} {
		if got := call(t.Context(), mine, input); !strings.HasPrefix(got, want) {
			t.Errorf("%s\n got %s\nwant %s", input, got, want)
		}
	}
	if _, err := tool.Bind(live, map[string]any{"target": "staging"}); err == nil {
		t.Error("a bound parameter was bound again")
	}
}

func TestLateValues(t *testing.T) {
	for want, value := range map[string]tool.Late{
		`success: t1 base {"site":"a","target":"live","user":7}`: late(`7`),
		"invalid_input":               late(`"seven"`),
		"denied: the tool cannot run": late(`null`),
		"denied: the tool cannot":     late(`1,"force":true`),
		"denied: no user": func(context.Context) (json.RawMessage, *tool.Result) {
			return nil, new(tool.Failf(tool.Denied, "no user"))
		},
	} {
		bound := mustBind(t, deploy, map[string]any{"site": "a", "target": json.RawMessage(`"live"`), "user": value})
		if got := call(t.Context(), bound, "null"); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// Binding must never take away a call that the base allows, nor let through one that it refuses.
func TestBindAgreesWithTheBase(t *testing.T) {
	name := rapid.SampledFrom([]string{"x", "y", "z"})
	var rule func(t *rapid.T, depth int) string
	rule = func(t *rapid.T, depth int) string {
		a, b, n := name.Draw(t, "a"), name.Draw(t, "b"), rapid.IntRange(0, 2).Draw(t, "n")
		forms := []string{
			fmt.Sprintf(`{"required":[%q]}`, a),
			fmt.Sprintf(`{"properties":{%q:{"const":%d}}}`, a, n),
			fmt.Sprintf(`{"properties":{%q:{},%q:{}},"additionalProperties":false}`, a, b+b),
			fmt.Sprintf(`{"dependentRequired":{%q:[%q]}}`, a, b),
			fmt.Sprintf(`{"minProperties":%d}`, n),
			`{"$ref":"#/$defs/hasX"}`,
		}
		if depth > 0 {
			forms = append(forms, `{"allOf":[@,@]}`, `{"anyOf":[@,@]}`, `{"oneOf":[@,@]}`, `{"not":@}`,
				`{"if":@,"then":@,"else":@}`, fmt.Sprintf(`{"dependentSchemas":{%q:@}}`, a))
		}
		form := forms[len(forms)-1-rapid.IntRange(0, len(forms)-1).Draw(t, "form")]
		for strings.Contains(form, "@") {
			form = strings.Replace(form, "@", rule(t, depth-1), 1)
		}
		return form
	}
	rapid.Check(t, func(t *rapid.T) {
		root, _ := rawjson.ParseObject([]byte(rule(t, 2)))
		root.Set("properties", json.RawMessage(`{"x":{},"y":{},"z":{}}`))
		root.Set("$defs", json.RawMessage(`{"hasX":{"required":["x"]}}`))
		base := mirror(root.JSON())
		full, err := schema.Compile([]byte(base), schema.Limits{})
		if err != nil {
			t.Fatal(err)
		}
		bound, bindErr := tool.Bind(base, map[string]any{"x": 1})
		var visible *schema.Schema
		if bindErr == nil {
			shown := bound.Spec().InputSchema
			if visible, err = schema.Compile(shown, schema.Limits{}); err != nil || strings.Contains(string(shown), `"x"`) {
				t.Fatalf("%s became %s: %v", base, shown, err)
			}
		}
		for _, input := range []string{`{}`, `{"y":0}`, `{"y":1}`, `{"z":2}`, `{"y":1,"z":1}`, `{"y":2,"z":0}`} {
			merged, _ := rawjson.ParseObject([]byte(input))
			merged.Set("x", json.RawMessage("1"))
			allowed := full.Validate(merged.JSON()) == nil
			runs := bindErr == nil && visible.Validate([]byte(input)) == nil && strings.HasPrefix(call(t.Context(), bound, input), "success")
			if runs != allowed {
				t.Fatalf("%s with %s: allowed %v, runs %v (%v)", base, input, allowed, runs, bindErr)
			}
		}
	})
}
