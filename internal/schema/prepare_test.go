package schema

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

const booking = `{"type":"object","additionalProperties":false,"properties":{
	"seats":{"type":"array","items":{"type":"integer"}},
	"note":{"type":"string"},
	"count":{"type":"integer","minimum":1},
	"paid":{"type":"boolean"},
	"code":{"pattern":"^[a-z]+$"},
	"level":{"enum":[1,2]},
	"either":{"type":["string","integer"],"maxLength":2},
	"maybe":{"anyOf":[{"$ref":"#/$defs/guest"},{"type":"null"}]},
	"guests":{"type":"array","items":{"$ref":"#/$defs/guest"}},
	"scores":{"type":"object","additionalProperties":{"type":"number"}}},
	"$defs":{"guest":{"type":"object","required":["name"],"properties":{"name":{"type":"string"},"age":{"type":"integer"}}}}}`

const skuOrBarcode = `{"oneOf":[
	{"properties":{"sku":{"type":"string"}},"required":["sku"],"additionalProperties":false},
	{"properties":{"barcode":{"type":"integer"}},"required":["barcode"],"additionalProperties":false}]}`

func TestRepair(t *testing.T) {
	for _, c := range []struct {
		name, schema, input, want string
		repaired                  []string // paths
	}{
		{"only the value that fails", booking, `{"seats":"[4,5]","note":"[4,5]"}`, `{"seats":[4,5],"note":"[4,5]"}`, []string{"/seats"}},
		{"scalars", booking, `{"paid":"true","count":"3","level":"2"}`, `{"paid":true,"count":3,"level":2}`, []string{"/paid", "/count", "/level"}},
		{"digits, order, escapes and NUL", booking, `{"note":"a\u0000\u00e9","count":"12345678901234567890123","scores":{"z":1.10,"a":1E2}}`,
			`{"note":"a\u0000\u00e9","count":12345678901234567890123,"scores":{"z":1.10,"a":1E2}}`, []string{"/count"}},
		{"quoted inside quoted", booking, `{"seats":"[\"4\",5]"}`, `{"seats":[4,5]}`, []string{"/seats", "/seats/0"}},
		{"the whole input", booking, `"{\"count\":2}"`, `{"count":2}`, []string{"(root)"}},
		{"the whole input and a part", booking, `"{\"count\":\"2\"}"`, `{"count":2}`, []string{"(root)", "/count"}},
		{"through anyOf and $ref", booking, `{"maybe":"{\"name\":\"7\",\"age\":\"7\"}"}`, `{"maybe":{"name":"7","age":7}}`, []string{"/maybe", "/maybe/age"}},
		{"null where allowed stays", booking, `{"maybe":null,"note":null}`, `{"maybe":null}`, []string{"/note"}},
		{"null at depth", booking, `{"guests":[{"name":"a","age":null}],"maybe":{"age":null,"name":"b"}}`,
			`{"guests":[{"name":"a"}],"maybe":{"name":"b"}}`, []string{"/guests/0/age", "/maybe/age"}},
		{"map values", booking, `{"scores":{"a/b":"1.5"}}`, `{"scores":{"a/b":1.5}}`, []string{"/scores/a~1b"}},
		{"null for another branch's property", skuOrBarcode, `{"sku":null,"barcode":"42"}`, `{"barcode":42}`, []string{"/sku", "/barcode"}},
		{"the branch with the fewest repairs",
			`{"anyOf":[{"properties":{"a":{"type":"integer"},"b":{"type":"integer"}}},{"properties":{"a":{"type":"string"},"b":{"type":"integer"}}}]}`,
			`{"a":"1","b":"2"}`, `{"a":"1","b":2}`, []string{"/b"}},
		{"a repair that makes a condition hold",
			`{"properties":{"on":{"type":"boolean"}},"if":{"properties":{"on":{"const":true}}},"then":{"properties":{"n":{"type":"integer"}}}}`,
			`{"on":"true","n":"1"}`, `{"on":true,"n":1}`, []string{"/on", "/n"}},
		{"allOf", `{"allOf":[{"properties":{"a":{"type":"integer"}}},{"properties":{"b":{"type":"integer"}}}]}`,
			`{"b":"2","a":"1"}`, `{"b":2,"a":1}`, []string{"/b", "/a"}},
		{"patternProperties", `{"patternProperties":{"^(?!x)":{"type":"integer"}}}`, `{"a":"1","x":"1"}`, `{"a":1,"x":"1"}`, []string{"/a"}},
		{"null, then the default", `{"properties":{"n":{"type":"integer","default":3}}}`, `{"n":null}`, `{"n":3}`, []string{"/n"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := mustCompile(t, c.schema).Prepare([]byte(c.input))
			if err != nil {
				t.Fatal(err)
			}
			var paths []string
			for _, note := range got.Repairs {
				path, _, _ := strings.Cut(note, ": ")
				paths = append(paths, path)
			}
			if string(got.Input) != c.want || !slices.Equal(paths, c.repaired) {
				t.Errorf("got %s with %q, want %s with repairs at %q", got.Input, got.Repairs, c.want, c.repaired)
			}
		})
	}
}

func TestWhatIsNotRepaired(t *testing.T) {
	s := mustCompile(t, booking)
	for input, want := range map[string]string{
		`{"note":3}`:                            "/note: expected string, got number",
		`{"count":"three"}`:                     "/count: expected integer, got string",
		`{"count":"0"}`:                         "/count: must be at least 1",
		`{"count":"1.5"}`:                       "/count: expected integer, got a number with a fraction",
		`{"count":"1e999999"}`:                  "/count: expected integer, got string",
		`{"code":"123"}`:                        "/code: must match the pattern ^[a-z]+$",
		`{"either":"1.55"}`:                     "/either: must have at most 2 characters",
		`{"seats":4}`:                           "/seats: expected array, got number",
		`{"seats":[null]}`:                      "/seats/0: expected integer, got null",
		`{"scores":{"a":null}}`:                 "/scores/a: expected number, got null",
		`{"guests":[{"name":null}]}`:            "/guests/0/name: expected string, got null",
		`{"maybe":{"age":"3"},"count":"3"}`:     "/maybe/name: is required (string)",
		`{"maybe":"{\"name\":1,\"age\":null}"}`: "/maybe/name: expected string, got number",
	} {
		if _, err := s.Prepare([]byte(input)); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", input, err, want)
		}
	}
}

func TestEmptyInput(t *testing.T) {
	s := mustCompile(t, `{"type":"object","additionalProperties":false}`)
	for _, input := range []string{``, `null`, `""`, " \r\n", `" "`} {
		if got, err := s.Prepare([]byte(input)); err != nil || string(got.Input) != "{}" || got.Repairs != nil {
			t.Errorf("%q: got %s, %q, %v", input, got.Input, got.Repairs, err)
		}
	}
}

func TestValidInputIsTheSameBytes(t *testing.T) {
	input := []byte(" {\"note\" : \"3\",\r\n\"count\":1.0} ")
	got, err := mustCompile(t, booking).Prepare(input)
	if err != nil || len(got.Input) != len(input) || &got.Input[0] != &input[0] || got.Repairs != nil {
		t.Errorf("got %q, %q, %v", got.Input, got.Repairs, err)
	}
}

func TestBadInput(t *testing.T) {
	s := mustCompile(t, `true`)
	for input, want := range map[string]string{
		`{"a":`:                                  "cut off",
		`"{\"a\":"`:                              "cut off",
		`{"a":{"b":1,"b":2}}`:                    "/a/b: is a duplicate key",
		`{"b":1,"\u0062":2}`:                     "/b: is a duplicate key",
		"{\"a\":\"x\xff\"}":                      "/a: is not valid JSON: invalid UTF-8 at byte 7",
		`{"a":"\ud800x"}`:                        "surrogate pair",
		`{"a":1,}`:                               "syntax error at byte",
		`{"a":[1}}`:                              "syntax error at byte",
		`{} {}`:                                  "more text follows",
		`[1]`:                                    "(root): expected object, got array",
		`"hello"`:                                "(root): expected object, got string",
		`{"a":[1e999999]}`:                       "/a/0: is a number whose exponent",
		`{"a":1e-999999}`:                        "/a: is a number whose exponent",
		`{"a":1e99999999999999999999}`:           "/a: is a number whose exponent",
		`{"a":` + strings.Repeat("9", 401) + `}`: "/a: is too long a number",
		`{"a":` + strings.Repeat("[", 1_000_000): "depth limit is 64",
	} {
		_, err := s.Prepare([]byte(input))
		if _, ok := errors.AsType[*Invalid](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", input, err, want)
		}
	}
}

func TestDepthLimit(t *testing.T) {
	s, err := Compile([]byte(`{"properties":{"a":{"type":"array"}}}`), Limits{MaxDepth: 3})
	if err != nil {
		t.Fatal(err)
	}
	for input, valid := range map[string]bool{`{"a":[[]]}`: true, `{"a":[[[]]]}`: false, `{"a":"[[]]"}`: true, `{"a":"[[[]]]"}`: false} {
		if _, err := s.Prepare([]byte(input)); (err == nil) != valid {
			t.Errorf("%s: got %v", input, err)
		}
	}
}

func TestDefaults(t *testing.T) {
	const retry = `{"type":"object","properties":{"n":{"default":3}}}`
	for _, c := range []struct{ name, schema, input, want string }{
		{"in the author's order and digits", `{"properties":{"z":{"default":12345678901234567890.10},"a":{"default":{"y":1,"x":2}},"m":{"default":1}}}`,
			`{"m":0}`, `{"m":0,"z":12345678901234567890.10,"a":{"y":1,"x":2}}`},
		{"absent input", retry, ``, `{"n":3}`},
		{"null as a default", `{"properties":{"a":{"default":null}}}`, `{}`, `{"a":null}`},
		{"a valid null stays", retry, `{"n":null}`, `{"n":null}`},
		{"allOf and $ref", `{"allOf":[{"$ref":"#/$defs/r"}],"properties":{"a":{"$ref":"#/$defs/a"}},"$defs":{"a":{"default":1},"r":` + retry + `}}`, `{}`, `{"a":1,"n":3}`},
		{"present objects and items", `{"properties":{"o":` + retry + `,"absent":` + retry + `,"l":{"items":` + retry + `}}}`,
			`{"o":{},"l":[{},{"n":1}]}`, `{"o":{"n":3},"l":[{"n":3},{"n":1}]}`},
		{"the matching branch", `{"properties":{"o":{"anyOf":[{"required":["x"],"properties":{"y":{"default":1}}},` + retry + `]}}}`, `{"o":{}}`, `{"o":{"n":3}}`},
		{"a condition on a default", `{"properties":{"m":{"default":"b"}},"if":{"properties":{"m":{"const":"a"}}},"then":{"properties":{"x":{"default":1}}},"else":` + retry + `}`,
			`{}`, `{"m":"b","n":3}`},
		{"required", `{"required":["n"],"properties":{"n":{"default":3}}}`, `{}`, `{"n":3}`},
		{"one that fails its schema", `{"properties":{"bad":{"type":"integer","default":"x"},"n":{"default":3}}}`, `{}`, `{"n":3}`},
		{"one that clashes", `{"properties":{"a":{"default":1},"n":{"default":3}},"dependentRequired":{"a":["b"]}}`, `{}`, `{"n":3}`},
		{"recursive", `{"properties":{"next":{"$ref":"#","default":{}}}}`, `{}`, `{"next":{}}`},
		{"beside a draft 7 $ref", `{"$schema":"http://json-schema.org/draft-07/schema#","properties":{"n":{"$ref":"#/definitions/n","default":3}},"definitions":{"n":{"type":"integer"}}}`, `{}`, `{"n":3}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := mustCompile(t, c.schema).Prepare([]byte(c.input))
			if err != nil || string(got.Input) != c.want || got.Repairs != nil {
				t.Errorf("got %s, %q, %v; want %s", got.Input, got.Repairs, err, c.want)
			}
		})
	}
}

func TestValidateNeitherRepairsNorFills(t *testing.T) {
	s := mustCompile(t, `{"required":["n"],"properties":{"n":{"type":"integer","default":3}}}`)
	for _, output := range []string{`{}`, `{"n":"3"}`, ``} {
		if _, ok := errors.AsType[*Invalid](s.Validate([]byte(output))); !ok {
			t.Errorf("%q was accepted", output)
		}
	}
}
