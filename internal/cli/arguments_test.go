package cli

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/source/file"
)

const typedSchema = `{"type":"object","$defs":{"id":{"type":"integer"},"loop":{"$ref":"#/$defs/loop"}},
	"allOf":[{"properties":{"inherited":{"type":"boolean"}}}],
	"properties":{
		"text":{"type":"string"}, "n":{"type":"integer"}, "x":{"type":"number"}, "flag":{"type":"boolean"},
		"id":{"$ref":"#/$defs/id"}, "loop":{"$ref":"#/$defs/loop"}, "any":true, "level":{"enum":[1,2]},
		"maybe":{"anyOf":[{"type":"integer"},{"type":"null"}]}, "either":{"type":["string","integer"]},
		"words":{"type":"array","items":{"type":"string"}}, "ids":{"type":"array","items":{"$ref":"#/$defs/id"}},
		"to":{"type":["string","array"],"items":{"type":"string"}}, "options":{"type":"object"}}}`

func TestArgumentsTakeTheTypesOfTheSchema(t *testing.T) {
	path := filepath.Join(t.TempDir(), "value")
	if err := os.WriteFile(path, []byte("\uFEFF{\"b\": 1.10,\r\n \"a\": 2}\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		`text=007 n=12345678901234567890123 x=1.10`: `{"text":"007","n":12345678901234567890123,"x":1.10}`,
		`text=true flag=true inherited=false`:       `{"text":"true","flag":true,"inherited":false}`,
		`text=a=b,c any=1 other=2 loop=3`:           `{"text":"a=b,c","any":"1","other":"2","loop":"3"}`,
		`id=7 level=2 maybe=null either=5`:          `{"id":7,"level":2,"maybe":null,"either":"5"}`,
		`n=seven flag=1 text=`:                      `{"n":"seven","flag":"1","text":""}`,
		`words=1 ids=1 ids=2`:                       `{"words":["1"],"ids":[1,2]}`,
		`words=["a","b"] ids=[1,`:                   `{"words":["a","b"],"ids":"[1,"}`,
		`words=[draft] to=a`:                        `{"words":["[draft]"],"to":"a"}`,
		`to=a to=b`:                                 `{"to":["a","b"]}`,
		`either:=5 any:={"a":[1e400]}`:              `{"either":5,"any":{"a":[1e400]}}`,
		`text=@@home options=@` + path:              `{"text":"@home","options":{"b":1.10,"a":2}}`,
		`text=@-`:                                   `{"text":"piped\n"}`,

		`text`:           `"text" is not key=value`,
		`=1`:             `"=1" is not key=value`,
		`n=1 n=2`:        `n is given twice, and only a list may be`,
		`n=1 n:=2`:       `n is given twice, and only a list may be`,
		`n:=one`:         `n: "one" is not valid JSON`,
		`text=@- any=@-`: `any: standard input can be read only once (write @@ for a value that starts with @)`,
	} {
		p := &program{stdin: strings.NewReader("piped\n")}
		arguments, err := p.parseArguments(strings.Fields(line), []byte(typedSchema))
		got := string(arguments.JSON())
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}

func FuzzArguments(f *testing.F) {
	f.Add("ids=1", "ids=[", typedSchema)
	f.Add("a:={}", "b=2", `{"$ref":"#","anyOf":[{"$ref":"#/anyOf/0"}],"additionalProperties":{"type":["array",1]}}`)
	f.Fuzz(func(t *testing.T, first, second, schema string) {
		if strings.Contains(first+second, "@") || asJSON(schema) == nil {
			return
		}
		arguments, err := (&program{}).parseArguments([]string{strings.ToValidUTF8(first, "?"), strings.ToValidUTF8(second, "?")}, []byte(schema))
		if err == nil && asJSON(string(arguments.JSON())) == nil {
			t.Errorf("made %s", arguments.JSON())
		}
	})
}

func TestPrintableTextIsInertAndKeepsTheMeaningOfJSON(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.OneOf(rapid.Rune(), rapid.RuneFrom(nil, unicode.Cc, unicode.Cf))).Draw(t, "text")
		if line := oneLine(text); strings.ContainsFunc(line, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			t.Fatalf("%q became %q", text, line)
		}
		var decoded string
		if err := json.Unmarshal([]byte(printable(string(rawjson.String(text)))), &decoded); err != nil || decoded != text {
			t.Fatalf("%q became %q: %v", text, decoded, err)
		}
	})
}

func TestDependencyOrder(t *testing.T) {
	for text, want := range map[string]string{
		`{tools: [{name: c, tool: b}, {name: b, tool: a}, {name: a, builtin: calc}]}`: "a b c",
		`{tools: [{name: a, tool: b}, {name: b, tool: a}]}`:                           "b a",
		`{toolsets: [{name: set, tools: [a]}], sources: [{name: src, builtin: workspace}],
		  hooks: [{name: hook, when: preToolCall, matcher: "*", tool: guard}],
		  tools: [{name: bound, tool: src_ls}, {name: a, builtin: calc}, {name: guard, builtin: echo}]}`: "guard hook a src bound set",
	} {
		f, err := file.Parse("tools.yaml", []byte(strings.ReplaceAll(text, "\t", " ")))
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, d := range inDependencyOrder(f) {
			names = append(names, d.name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
