package template

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/tool"
)

type secrets map[string]string

func (s secrets) Secret(name string) (string, error) {
	if value, ok := s[name]; ok {
		return value, nil
	}
	return "", errors.New("it is not set")
}

func (secrets) Conceal(string) {}

func values(t *testing.T) *Values {
	t.Helper()
	ctx := WithSecrets(t.Context(), secrets{"key": "s3cret"})
	ctx = tool.WithCall(ctx, tool.Call{Context: map[string]json.RawMessage{
		"user": []byte(`"ann"`), "tenant": []byte(`7`), "unset": []byte(`null`),
	}})
	v, err := NewValues(ctx, []byte(` {"s" : "a\u0000é", "n":1234567890123456789, "list":[1.0,"x"], "nil":null,
		"sly":"{{secret.key}}", "a.b-c[0]":true, "empty":""}`))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func parse(t *testing.T, text string) Template {
	t.Helper()
	parsed, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestFilling(t *testing.T) {
	const absent = "<absent>"
	for _, c := range []struct{ template, text, whole string }{
		{"", "", `""`},
		{"{{s}}", "a\x00é", `"a\u0000é"`},
		{"{{ n }}", "1234567890123456789", "1234567890123456789"},
		{"#{{n}}", "#1234567890123456789", `"#1234567890123456789"`},
		{"{{list}}", `[1.0,"x"]`, `[1.0,"x"]`},
		{"{{a.b-c[0]}}", "true", "true"},
		{"{{empty}}", "", `""`},
		{"{{sly}}!", "{{secret.key}}!", `"{{secret.key}}!"`},
		{"{{secret.key}}", "s3cret", `"s3cret"`},
		{"{{context.user}}/{{context.tenant}}", "ann/7", `"ann/7"`},
		{"{{context.tenant}}", "7", "7"},
		{"{{{{.Name}}", "{{.Name}}", `"{{.Name}}"`},
		{"{{{context.tenant}}}", "{7}", `"{7}"`},
		{"{{nil}}", absent, "null"},
		{"x{{nil}}", absent, absent},
		{"{{missing}}", absent, absent},
	} {
		parsed := parse(t, c.template)
		text, present, err := parsed.Text(values(t))
		if !present {
			text = absent
		}
		if err != nil || text != c.text {
			t.Errorf("Text of %q = %q, %v; want %q", c.template, text, err, c.text)
		}
		whole, present, err := parsed.Whole(values(t))
		if !present {
			whole = []byte(absent)
		}
		if err != nil || string(whole) != c.whole {
			t.Errorf("Whole of %q = %s, %v; want %s", c.template, whole, err, c.whole)
		}
	}
}

func TestMalformedTemplatesPointToTheEscape(t *testing.T) {
	for _, text := range []string{"{{", "{{a}", "{{}}", "{{ }}", "{{secret.}}", "{{context.}}", "{{a{b}}", "{{a}b}}"} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), "{{{{") {
			t.Errorf("Parse(%q) = %v", text, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		template string
		outcome  tool.Outcome
		mention  string
	}{
		{"{{context.org}}", tool.Denied, `"org" in the Gateway-Context`},
		{"x{{context.unset}}", tool.Denied, `"unset"`},
		{"{{secret.other}}", tool.Unavailable, `"other"`},
	} {
		_, _, err := parse(t, c.template).Whole(values(t))
		if got := Refusal(err); got.Outcome != c.outcome || !strings.Contains(got.Content[0].Text, c.mention) {
			t.Errorf("%s gave %+v", c.template, got)
		}
	}
	if _, err := NewValues(t.Context(), []byte(`[1]`)); Refusal(err).Outcome != tool.InvalidInput {
		t.Errorf("an array as input gave %v", err)
	}
}

func TestNestedTemplate(t *testing.T) {
	nested, err := ParseJSON([]byte(`{"gone":"{{missing}}", "z":"{{n}}", "a":["{{missing}}", 1e400, "{{nil}}", "{{missing}}"],
		"{{s}}":{"who":"by {{context.user}}", "gone":"{{missing}}"}}`))
	if err != nil {
		t.Fatal(err)
	}
	got, present, err := nested.Render(values(t))
	if want := `{"z":1234567890123456789,"a":[1e400,null],"{{s}}":{"who":"by ann"}}`; string(got) != want || !present || err != nil {
		t.Errorf("got %s, %v, %v; want %s", got, present, err, want)
	}
	if count := len(nested.Templates()); count != 7 {
		t.Errorf("found %d templates, want 7", count)
	}
	for _, bad := range []string{`{"a":`, `{"a":["{{"]}`} {
		if _, err := ParseJSON([]byte(bad)); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}

func TestParamsOf(t *testing.T) {
	params := ParamsOf([]byte(`{
		"properties": {"mode":{"$ref":"#/$defs/mode"}, "tries":{"default":3}, "any":true,
			"modes":{"type":"array","items":{"$ref":"#/$defs/mode"}}, "untyped":{"items":{"enum":["a"]}},
			"maybe":{"anyOf":[{"const":"a"},{"type":"null"}]}, "open":{"anyOf":[{"const":"a"},{"type":"string"}]}},
		"required": ["mode"],
		"allOf": [{"$ref":"#/$defs/base"}, {"$ref":"#"}],
		"oneOf": [{"properties":{"sku":{"enum":["-a"]}},"required":["sku","both"]}, {"properties":{"both":{}},"required":["both"]}],
		"$defs": {"mode":{"enum":["-a"]}, "base":{"properties":{"id":{}},"required":["id"]}}}`))
	want := Params{
		"mode": {Required: true, Enumerated: true}, "tries": {Defaulted: true}, "any": {}, "modes": {Enumerated: true},
		"untyped": {}, "maybe": {Enumerated: true}, "open": {}, "id": {Required: true}, "sku": {}, "both": {Required: true},
	}
	if !reflect.DeepEqual(params, want) {
		t.Errorf("got %+v", params)
	}
	if _, err := params.Parse("{{sku}} {{secret.x}} {{context.y}}"); err != nil {
		t.Error(err)
	}
	if _, err := params.Parse("{{skew}}"); err == nil || !strings.Contains(err.Error(), "{{skew}} names no parameter") {
		t.Errorf("an unknown parameter gave %v", err)
	}
}

func TestLiteralsSurviveBesideAPlaceholder(t *testing.T) {
	v := values(t)
	rapid.Check(t, func(t *rapid.T) {
		braces := rapid.StringOf(rapid.SampledFrom([]rune("{}a ")))
		before, after := braces.Draw(t, "before"), braces.Draw(t, "after")
		parsed, err := Parse(Literal(before) + "{{context.user}}" + Literal(after))
		if got, _, _ := parsed.Text(v); err != nil || got != before+"ann"+after {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a{{b}}c", "{{{{{{x}}}", "{{ secret.a }}", "{{context. a}}", "{{{", "}}{"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if parts := parse(t, Literal(text)).Parts(); text != "" && !slices.Equal(parts, []Part{{Text: text}}) {
			t.Fatalf("the literal became %+v", parts)
		}
		parsed, err := Parse(text)
		if err != nil {
			return
		}
		var written strings.Builder
		for _, part := range parsed.Parts() {
			written.WriteString(part.String())
		}
		if again := parse(t, written.String()); !slices.Equal(again.Parts(), parsed.Parts()) {
			t.Fatalf("%+v was read back as %+v", parsed, again)
		}
	})
}
