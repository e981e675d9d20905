package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// sample is a schema, a valid value, that value as a careless model sends it, and as a record shows it.
type sample struct{ schema, clean, careless, masked string }

func quote(text string) string { return string(appendQuoted(nil, text)) }

func drawSample(t *rapid.T, depth int, defs *[]string) sample {
	var s sample
	kinds := []string{"integer", "boolean", "string", "secret", "array", "object"}
	if depth == 0 {
		kinds = kinds[:4]
	}
	scalar := func(schema, text string) sample { return sample{schema, text, text, text} }
	kind := rapid.SampledFrom(kinds).Draw(t, "kind")
	switch kind {
	case "integer":
		s = scalar(`{"type":"integer"}`, rapid.StringMatching(`-?[1-9][0-9]{0,30}`).Draw(t, "digits"))
	case "boolean":
		s = scalar(`{"type":"boolean"}`, strconv.FormatBool(rapid.Bool().Draw(t, "flag")))
	case "string":
		s = scalar(`{"type":"string"}`, quote(rapid.SampledFrom([]string{"3", "true", "[4,5]", "null", "", "a\x00é"}).Draw(t, "text")))
	case "secret":
		s = sample{`{"type":"string","format":"password"}`, `"hunter2"`, `"hunter2"`, `"[masked]"`}
	case "array":
		item := drawSample(t, depth-1, defs)
		s = sample{`{"type":"array","items":` + item.schema + `}`, "[" + item.clean + "," + item.clean + "]", "[" + item.clean + "," + item.careless + "]", "[" + item.masked + "," + item.masked + "]"}
	case "object":
		s = drawObject(t, depth, defs)
	}
	if kind != "string" && kind != "secret" && rapid.Bool().Draw(t, "quoted") {
		s.careless = quote(s.careless)
	}
	switch rapid.IntRange(0, 3).Draw(t, "wrapper") {
	case 1:
		s.schema = `{"allOf":[` + s.schema + `]}`
	case 2:
		s.schema = `{"anyOf":[{"type":"null"},` + s.schema + `]}`
	case 3:
		*defs = append(*defs, fmt.Sprintf(`"d%d":%s`, len(*defs), s.schema))
		s.schema = fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, len(*defs)-1)
	}
	return s
}

func drawObject(t *rapid.T, depth int, defs *[]string) sample {
	schema := []string{`"unused":{"type":"integer"}`}
	var clean, careless, masked []string
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"z", "a/b", "", "é", "\x00"}), 0, 3, rapid.ID).Draw(t, "names") {
		member, key := drawSample(t, depth-1, defs), quote(name)+":"
		schema, clean = append(schema, key+member.schema), append(clean, key+member.clean)
		careless, masked = append(careless, key+member.careless), append(masked, key+member.masked)
	}
	if rapid.Bool().Draw(t, "null") {
		careless = append(careless, `"unused":null`)
	}
	object := func(members []string) string { return "{" + strings.Join(members, ",") + "}" }
	return sample{`{"type":"object","additionalProperties":false,"properties":` + object(schema) + `}`, object(clean), object(careless), object(masked)}
}

func TestRepairAndMaskOnGeneratedSchemas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var defs []string
		c := drawObject(t, 4, &defs)
		s, err := Compile([]byte(`{"$defs":{`+strings.Join(defs, ",")+`},`+c.schema[1:]), Limits{})
		if err != nil {
			t.Fatal(err)
		}
		for _, input := range []string{c.clean, c.careless, quote(c.careless)} {
			got, err := s.Prepare([]byte(input))
			if err != nil || string(got.Input) != c.clean || (got.Repairs == nil) != (input == c.clean) {
				t.Fatalf("%s: got %s, %q, %v; want %s", input, got.Input, got.Repairs, err, c.clean)
			}
			if masked, _ := s.Mask([]byte(input)); bytes.Contains(masked, []byte("hunter2")) || input == c.clean && string(masked) != c.masked {
				t.Fatalf("%s was masked as %s", input, masked)
			}
		}
	})
}

// checkPrepare asserts what holds for any schema and any input.
func checkPrepare(t *testing.T, s *Schema, input []byte) {
	t.Helper()
	original := bytes.Clone(input)
	got, err := s.Prepare(input)
	masked, _ := s.Mask(input)
	if !bytes.Equal(input, original) {
		t.Fatalf("the input was overwritten with %q", input)
	}
	if !bytes.Equal(masked, input) && !json.Valid(masked) {
		t.Fatalf("masked as %q", masked)
	}
	valid := s.Validate(input) == nil
	if acceptedAsAMember(s, input) != valid {
		t.Fatalf("the library's verdict on %q is %v, and the shortcut's is not", input, valid)
	}
	wasValid := valid && bytes.HasPrefix(bytes.TrimSpace(input), []byte("{"))
	if err != nil {
		if _, ok := errors.AsType[*Invalid](err); !ok || wasValid || isVague(err) || !utf8.ValidString(err.Error()) {
			t.Fatalf("valid as sent: %v; got %q", wasValid, err)
		}
		return
	}
	if err := s.Validate(got.Input); err != nil {
		t.Fatalf("prepared %s, which is invalid: %v", got.Input, err)
	}
	if wasValid && (got.Repairs != nil || !s.first.root.fills && !bytes.Equal(got.Input, input)) {
		t.Fatalf("a valid input became %s with %q", got.Input, got.Repairs)
	}
}

func FuzzPrepare(f *testing.F) {
	schemas := []*Schema{mustCompile(f, booking), mustCompile(f, skuOrBarcode), mustCompile(f, login), mustCompile(f, filter(""))}
	for _, seed := range []string{
		``, `{"a":`, `{"seats":"[\"4\",5]","note":null,"count":"1e2"}`, `"{\"maybe\":{\"name\":\"\\u0000\",\"age\":\"3\"}}"`,
		`{"sku":null,"barcode":"42"}`, `{"proxy":"{\"password\":\"x\"}","others":[{"pin":"1"}]}`, string(nestedFilter(3, `{"op":"and","n":"1"}`)),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, s := range schemas {
			checkPrepare(t, s, input)
		}
	})
}

func FuzzCompile(f *testing.F) {
	for _, schema := range []string{booking, skuOrBarcode, login, filter(""), filter(draft7 + ","), filter(`"unevaluatedProperties":false,`)} {
		f.Add([]byte(schema), []byte(`{"op":"or","args":[{"op":"and","n":"1"}],"note":null}`))
	}
	f.Fuzz(func(t *testing.T, schema, input []byte) {
		s, err := Compile(schema, Limits{})
		if err == nil {
			checkPrepare(t, s, input)
		} else if isVague(err) || strings.Contains(err.Error(), "cannot load it") {
			t.Fatal(err)
		}
	})
}
