package schema

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"testing"
)

const draft7 = `"$schema":"http://json-schema.org/draft-07/schema#"`

func TestCompileRefuses(t *testing.T) {
	for schema, want := range map[string]string{
		``:                                      "cut off",
		`[]`:                                    "(root): expected object or boolean, got array",
		`{"type":"string","type":"number"}`:     "/type: is a duplicate key",
		`{"properties":{"a":{"type":"strng"}}}`: `/properties/a/type: must be one of "array"`,
		`{"minLength":-1}`:                      "/minLength: must be at least 0",
		`{"properties":{"a":null}}`:             "/properties/a: expected object or boolean, got null",
		`{"required":true}`:                     "/required: expected array",
		`{"maximum":1e999999}`:                  "/maximum: is a number whose exponent",
		`{"items":{"pattern":"("}}`:             "/items/pattern: is not a regular expression",
		`{"items":{"$ref":"#/$defs/none"}}`:     `/items/$ref: "#/$defs/none" does not lead to a schema`,
		`{"$defs":{"a":{"$ref":"#nowhere"}}}`:   "/$defs/a/$ref",
		`{"$ref":"#"}`:                          "/$ref: leads back to itself",
		`{"anyOf":[{"$ref":"#"},true]}`:         "leads back to itself",
		`{"$schema":"urn:example:mine"}`:        "/$schema: names an unknown dialect",
		`{"$schema":"https://json-schema.org/draft/2020-12/meta/core"}`:                        "/$schema: names an unknown dialect",
		`{"$ref":"#/x/a","x":{"a":{"type":5}}}`:                                                "/x/a/type",
		`{` + draft7 + `,"$defs":{"a":{"type":"strng"}}}`:                                      "/$defs/a/type",
		`{"$schema":"https://json-schema.org/draft/2019-09/schema","items":[{"minItems":-1}]}`: "/items/0/minItems",
		`{"patternProperties":{"(?!x)":{}},"unevaluatedProperties":false}`:                     "must be RE2 syntax",
	} {
		if _, err := Compile([]byte(schema), Limits{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", schema, err, want)
		}
	}
}

func TestCompileFetchesNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("fetched %s", r.URL) }))
	defer server.Close()
	for _, keyword := range []string{"$ref", "$dynamicRef", "$schema"} {
		if _, err := Compile(fmt.Appendf(nil, `{%q:"%s/s.json"}`, keyword, server.URL), Limits{}); err == nil {
			t.Errorf("a remote %s was accepted", keyword)
		}
	}
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct{ name, schema, valid, invalid string }{
		{"lookahead", `{"pattern":"^(?!tmp)[a-z]+$"}`, `"report"`, `"tmpfile"`},
		{"ECMAScript escapes and counts", `{"pattern":"^\\u0041{1,2000}\\_?$"}`, `"AA"`, `"AA\n"`},
		{"pattern and format", `{"pattern":"^(?=a)","format":"email"}`, `"a@example.com"`, `"a"`},
		{"anyOf without a type", `{"anyOf":[{"type":"array","items":{"type":"string"}},{"type":"null"}]}`, `null`, `[1]`},
		{"unknown format", `{"type":"integer","format":"int64"}`, `1`, `1.5`},
		{"a known format on another type", `{"format":"uuid"}`, `1`, `"1"`},
		{"regex format", `{"format":"regex"}`, `"(?!a)"`, `"("`},
		{"content keywords", `{"type":"string","contentMediaType":"image/png","contentEncoding":"base64"}`, `"?"`, `1`},
		{"empty enum", `{"items":{"enum":[]}}`, `[]`, `[1]`},
		{"big integers", `{"maximum":9007199254740992}`, `9007199254740992`, `9007199254740993`},
		{"the range of float64", `{"exclusiveMinimum":0}`, `5e-324`, `-1.7976931348623157e308`},
		{"one $id", `{"$id":"https://example.com/s","type":"string"}`, `""`, `1`},
		{"the same $id again", `{"$id":"https://example.com/s","type":"number"}`, `1`, `""`},
		{"a pointer with a namesake nearby", `{"properties":{"a":{"type":"string"},"o":{"properties":{"a":{"type":"number"},"b":{"$ref":"#/properties/a"}}}}}`,
			`{"o":{"b":""}}`, `{"o":{"b":1}}`},
		{"components", `{"$ref":"#/components/schemas/F","components":{"schemas":{"F":{"type":"array","items":{"$ref":"#/components/schemas/F"}}}}}`, `[[[]]]`, `[[1]]`},
		{"$defs and definitions", `{"$defs":{"a":{"type":"string"}},"definitions":{"a":{"type":"number"}},"$ref":"#/definitions/a"}`, `1`, `""`},
		{"true evaluates nothing", `{"oneOf":[true],"unevaluatedProperties":false}`, `{}`, `{"a":1}`},
		{"draft 4", `{"$schema":"http://json-schema.org/draft-04/schema#","minimum":1,"exclusiveMinimum":true}`, `2`, `1`},
		{"draft 6", `{"$schema":"https://json-schema.org/draft-06/schema","items":[{"const":1}]}`, `[1,2]`, `[2]`},
		{"draft 2019-09", `{"$schema":"https://json-schema.org/draft/2019-09/schema","$recursiveAnchor":true,"type":"array","items":{"$recursiveRef":"#"}}`, `[[]]`, `[[1]]`},
		{"the latest draft", `{"$schema":"http://json-schema.org/schema#","type":"null"}`, `null`, `1`},
		{"BOM and CRLF", "\ufeff{\r\n\"type\":\"null\"}\r\n", `null`, `1`},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := mustCompile(t, c.schema)
			if err := s.Validate([]byte(c.valid)); err != nil {
				t.Errorf("%s: %v", c.valid, err)
			}
			if err := s.Validate([]byte(c.invalid)); err == nil || isVague(err) {
				t.Errorf("%s: got %v", c.invalid, err)
			}
		})
	}
}

func TestSlowPatternIsRefusedEvenUnderNot(t *testing.T) {
	t.Parallel()
	s := mustCompile(t, `{"items":{"not":{"pattern":"^(?!b)(a|aa)+\\1$"}}}`)
	item := `"` + strings.Repeat("a", 80) + `!"`
	if err := s.Validate([]byte("[" + strings.Repeat(item+",", 100) + item + "]")); err == nil || !strings.Contains(err.Error(), "takes too long") {
		t.Errorf("got %v", err)
	}
	if err := s.Validate([]byte(`["b"]`)); err != nil {
		t.Errorf("afterwards: %v", err)
	}
}

// filter is a recursive choice, both of whose branches go into "args".
func filter(extra string) string {
	branch := `{"type":"object","required":["op"],"properties":{"op":{"const":%q},"n":{"type":"integer"},"on":{"default":true},"args":{"items":{"$ref":"#"}}}}`
	return `{` + extra + `"anyOf":[` + fmt.Sprintf(branch, "and") + "," + fmt.Sprintf(branch, "or") + `]}`
}

func nestedFilter(depth int, leaf string) []byte {
	return []byte(strings.Repeat(`{"op":"or","args":[`, depth) + leaf + strings.Repeat(`]}`, depth))
}

func TestRecursiveChoiceIsNotExponential(t *testing.T) {
	s := mustCompile(t, filter(""))
	got, err := s.Prepare(nestedFilter(30, `{"op":"and","n":"1"}`))
	if err != nil || len(got.Repairs) != 1 || strings.Count(string(got.Input), `"on":true`) != 31 {
		t.Errorf("got %s, %q, %v", got.Input, got.Repairs, err)
	}
	_, err = s.Prepare(nestedFilter(30, `{"op":"and","n":[]}`))
	if want := strings.Repeat("/args/0", 30) + "/n: expected integer, got array"; err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestStepBudget(t *testing.T) {
	s := mustCompile(t, strings.ReplaceAll(filter(`"$dynamicAnchor":"f",`), `"$ref":"#"`, `"$dynamicRef":"#f"`))
	if err := s.Validate(nestedFilter(30, `{"op":"and"}`)); err == nil || !strings.Contains(err.Error(), "too complex") {
		t.Errorf("deep: got %v", err)
	}
	if err := s.Validate(nestedFilter(1, strings.Repeat(`{"op":"or"},`, baseSteps)+`{"op":"or"}`)); err != nil {
		t.Errorf("wide: %v", err)
	}
}

func TestConcurrentUse(t *testing.T) {
	for _, schema := range []string{
		`{"properties":{"a":{"type":"integer"},"b":{"pattern":"^x","writeOnly":true},"d":{"default":[1]}}}`,
		`{"properties":{"a":{"$ref":"#/$defs/n"},"b":{"pattern":"^(?=x)","writeOnly":true},"d":{"default":[1]}},
			"patternProperties":{"^b":{}},"unevaluatedProperties":false,"$defs":{"n":{"type":"integer"}}}`,
	} {
		s := mustCompile(t, schema)
		var group sync.WaitGroup
		for range 32 {
			group.Go(func() {
				for range 20 {
					got, err := s.Prepare([]byte(`{"a":"1","b":"x"}`))
					masked, _ := s.Mask(got.Input)
					if err != nil || string(masked) != `{"a":1,"b":"[masked]","d":[1]}` || s.Validate([]byte(`{"b":"y"}`)) == nil {
						t.Errorf("got %s, %v", masked, err)
					}
				}
			})
		}
		group.Wait()
	}
}

func TestCopiesOutliveCollections(t *testing.T) {
	s := mustCompile(t, booking)
	for range 3 {
		runtime.GC()
		if err := s.Validate([]byte(`{}`)); err != nil {
			t.Fatal(err)
		}
	}
	if copies := s.copies.Load(); copies != 1 {
		t.Errorf("compiled %d times", copies)
	}
}

func TestPatternsAndPropertiesTogether(t *testing.T) {
	s := mustCompile(t, `{"properties":{"ab":{"type":"integer"}},"patternProperties":{"^a":{"minimum":1},"(?<=a)b":{"maximum":5}},"additionalProperties":{"type":"string"}}`)
	for input, valid := range map[string]bool{`{"ab":3,"ax":9,"z":""}`: true, `{"ab":0}`: false, `{"ab":6}`: false, `{"ab":2.5}`: false, `{"z":1}`: false} {
		if err := s.Validate([]byte(input)); (err == nil) != valid || isVague(err) {
			t.Errorf("%s: got %v", input, err)
		}
	}
}

func TestRepeatedReferencesAreNotExponential(t *testing.T) {
	defs := `"d40":{"type":"integer"}`
	for i := range 40 {
		defs += fmt.Sprintf(`,"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1)
	}
	s := mustCompile(t, `{"properties":{"a":{"$ref":"#/$defs/d0"}},"$defs":{`+defs+`}}`)
	if got, err := s.Prepare([]byte(`{"a":"1"}`)); err != nil || string(got.Input) != `{"a":1}` {
		t.Errorf("got %s, %v", got.Input, err)
	}
	if _, err := s.Prepare([]byte(`{"a":[[]]}`)); err == nil || err.Error() != "/a: expected integer, got array" {
		t.Errorf("got %v", err)
	}
}
