package schema

import (
	"strings"
	"testing"
)

func TestMessages(t *testing.T) {
	const shapes = `{"oneOf":[
		{"properties":{"kind":{"const":"circle"},"radius":{"type":"number"}},"required":["kind","radius"]},
		{"properties":{"kind":{"const":"square"},"side":{"type":"number"}},"required":["kind","side"]}]}`
	for _, c := range []struct{ schema, input, want string }{
		{`{"required":["a","b"],"properties":{"a":{"enum":["x",12345678901234567890]},"c":{"maximum":1.5},"d":{"minLength":9}}}`, `{"d":"SECRET","c":77}`,
			"/a: is required (one of \"x\", 12345678901234567890)\n/b: is required\n/d: must have at least 9 characters\n/c: must be at most 1.5"},
		{`{"properties":{"to":{},"cc":{}},"additionalProperties":false}`, `{"t/o":"SECRET"}`, "/t~1o: is an unknown property; the known ones are to, cc"},
		{`{"allOf":[{"properties":{"a":{}}}],"unevaluatedProperties":false}`, `{"b":1}`, "/b: is an unknown property; the known ones are a"},
		{`{"patternProperties":{"^x-":{}},"additionalProperties":false}`, `{"b":1,"x-":1}`, "/b: is an unknown property; the known ones are names matching ^x-"},
		{`{"enum":["a","<b>"]}`, `"SECRET"`, `(root): must be one of "a", "<b>"`},
		{`{"type":"string","enum":["a"]}`, `1`, `(root): expected string, got number; must be one of "a"`},
		{`{"format":"date"}`, `"SECRET"`, "(root): must have the format date, such as 2006-01-02"},
		{`{"anyOf":[{"type":"array"},{"type":"null"}]}`, `"SECRET"`, "(root): expected array or null, got string"},
		{`{"anyOf":[{"required":["sku"]},{"required":["barcode"]}]}`, `{}`, "(root): must satisfy one of: (1) sku is required; (2) barcode is required"},
		{`{"oneOf":[{"required":["a"]},{"required":["b"]}]}`, `{"a":1,"b":1}`,
			"(root): must match exactly one of its oneOf alternatives, but matches several: oneOf/0 (with a), oneOf/1 (with b)"},
		{shapes, `{"kind":"square","radius":1}`, "/side: is required (number)"},
		{shapes, `{"kind":"SECRET","radius":1,"side":1}`, `(root): must satisfy one of: (1) kind must be "circle"; (2) kind must be "square"`},
		{`{"anyOf":[{"required":["a"]},true],"if":{"required":["a"]},"else":{"required":["b"]}}`, `{}`, "/b: is required"},
		{`{"dependentRequired":{"a":["b"]},"dependentSchemas":{"a":{"required":["c"]}}}`, `{"a":1}`, "/b: is required when \"a\" is given\n/c: is required"},
		{`{"propertyNames":{"maxLength":1}}`, `{"ab":1}`, "/ab: this property's name must have at most 1 character"},
		{`{"uniqueItems":true,"contains":{"type":"number"}}`, `["SECRET","SECRET"]`,
			"(root): must contain at least 1 matching item (number)\n(root): must have unique items, but items 0 and 1 are equal"},
		{`{"not":{"required":["a","b"]}}`, `{"a":1,"b":1}`, `(root): must not match the schema under "not" (with a and b)`},
		{`{"unevaluatedItems":{"items":{"type":"integer"}}}`, `[[1,2],["SECRET"]]`, "/1/0: expected integer, got string"},
	} {
		if err := mustCompile(t, c.schema).Validate([]byte(c.input)); err == nil || err.Error() != c.want {
			t.Errorf("%s against %s:\n got %v\nwant %s", c.input, c.schema, err, c.want)
		}
	}
}

func TestMessagesAreCapped(t *testing.T) {
	s := mustCompile(t, `{"additionalProperties":{"items":{"type":"string"}}}`)
	err := s.Validate([]byte(`{"a":[` + strings.Repeat("1,", 999) + `1]}`))
	if lines := strings.Split(err.Error(), "\n"); len(lines) != 51 || lines[50] != "(root): has 950 more problems" {
		t.Errorf("got %d lines, ending in %q", len(lines), lines[len(lines)-1])
	}
	err = s.Validate([]byte(`{"` + strings.Repeat("é", 50_000) + `":[1]}`))
	if text := err.Error(); len(text) > 400 || strings.ToValidUTF8(text, "") != text {
		t.Errorf("got %.500q", text)
	}
}
