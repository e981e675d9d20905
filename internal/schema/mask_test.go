package schema

import (
	"slices"
	"testing"
)

const login = `{"type":"object","properties":{
	"user":{"type":"string"},
	"password":{"type":"string","format":"password"},
	"pin":{"allOf":[{"type":"integer"},{"writeOnly":true}]},
	"card":{"type":"object","writeOnly":true},
	"proxy":{"anyOf":[{"$ref":"#"},{"type":"string"}]},
	"others":{"type":"array","items":{"$ref":"#"}},
	"env":{"type":"object","properties":{"HOME":{}},"patternProperties":{"^PUBLIC":{}},"additionalProperties":{"writeOnly":true}}}}`

func TestMask(t *testing.T) {
	s := mustCompile(t, login)
	for _, c := range []struct {
		input, want string
		hidden      []string
	}{
		{`{"password":"a\"b","user":"u","n":1.10}`, `{"password":"[masked]","user":"u","n":1.10}`, []string{`a"b`}},
		{`{"pin":1234,"card":{"no":"x","l":["y"]}}`, `{"pin":"[masked]","card":"[masked]"}`, []string{"1234", "x", "y"}},
		{`{"proxy":{"others":[{"password":"x"},{}]}}`, `{"proxy":{"others":[{"password":"[masked]"},{}]}}`, []string{"x"}},
		{`{"env":{"HOME":"h","PUBLIC_A":"p","KEY":"x"}}`, `{"env":{"HOME":"h","PUBLIC_A":"p","KEY":"[masked]"}}`, []string{"x"}},
		{`{"proxy":"{\"password\":\"x\"}"}`, `{"proxy":"{\"password\":\"[masked]\"}"}`, []string{"x"}},
		{`"{\"password\":\"x\"}"`, `"{\"password\":\"[masked]\"}"`, []string{"x"}},
		{`{"proxy":"{\"password\":\"x"}`, `{"proxy":"[masked]"}`, []string{`{"password":"x`}},
		{`"password=x"`, `"[masked]"`, []string{"password=x"}},
		{`[{"password":"x"}]`, `[{"password":"[masked]"}]`, []string{"x"}},
		{`{"others":{"password":"x"}}`, `{"others":{"password":"[masked]"}}`, []string{"x"}},
		{`{"password":"x`, `"[masked]"`, nil},
		{`{"password":"x","password":"y"}`, `"[masked]"`, nil},
	} {
		if masked, hidden := s.Mask([]byte(c.input)); string(masked) != c.want || !slices.Equal(hidden, c.hidden) {
			t.Errorf("%s: got %s and %q, want %s and %q", c.input, masked, hidden, c.want, c.hidden)
		}
	}
}

func TestMaskReturnsInputWithNothingToHide(t *testing.T) {
	for schema, inputs := range map[string][]string{
		login:   {`{ "user":"u", "proxy":"http://example.com", "password":null }`, `null`, `""`, ` `},
		booking: {`{"password":"x"}`, `{"cut":`},
	} {
		for _, text := range inputs {
			input := []byte(text)
			if masked, hidden := mustCompile(t, schema).Mask(input); &masked[0] != &input[0] || len(masked) != len(input) || hidden != nil {
				t.Errorf("%s: got %s and %q", input, masked, hidden)
			}
		}
	}
}

func TestMaskIsFreeWithoutSecrets(t *testing.T) {
	s, input := mustCompile(t, booking), []byte(`{"note":"x"}`)
	if allocations := testing.AllocsPerRun(10, func() { s.Mask(input) }); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestMaskFollowsDynamicReferences(t *testing.T) {
	s := mustCompile(t, `{"$id":"https://example.com/root","$ref":"box","$defs":{
		"mine":{"$dynamicAnchor":"content","writeOnly":true},
		"box":{"$id":"box","properties":{"a":{"$dynamicRef":"#content"}},"$defs":{"any":{"$dynamicAnchor":"content"}}}}}`)
	if masked, _ := s.Mask([]byte(`{"a":"x"}`)); string(masked) != `{"a":"[masked]"}` {
		t.Errorf("got %s", masked)
	}
}
