package file

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/internal/yamljson"
)

const sample = `defaults: { timeout: 5s, readOnly: true, approval: false }
tools:
  - &deploy
    name: deploy
    description: |
      Publie le café.
      Twice.
    parameters:
      target: { type: string, enum: [on, no, 2024-01-02] }
      id: { type: integer, default: 123456789012345678901234567890 }
    command: [chmod, 0755, 1.10, true, {if: id, args: [007]}]
    env: { PORT: 8080, DEBUG: True, TAB: "a	b" }
  - <<: *deploy
    name: again
    timeout: 1m
  - { name: bound, tool: deploy, bind: { id: 0x10 } }
  - { name: sum, builtin: calc }
`

func encodedTools(t testing.TB, text string) string {
	t.Helper()
	f, err := Parse("tools.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	raw, err := spec.Encode(f.Tools)
	if err != nil {
		t.Fatal(err)
	}
	return string(raw)
}

func TestValuesArriveAsWritten(t *testing.T) {
	const body = `"description":"Publie le café.\nTwice.\n","parameters":{"target":{"type":"string","enum":["on","no","2024-01-02"]},` +
		`"id":{"type":"integer","default":123456789012345678901234567890}},"readOnly":true,"approval":false,"timeout":"%s",` +
		`"command":["chmod","0755","1.10","true",{"if":"id","args":["007"]}],"env":{"DEBUG":"True","PORT":"8080","TAB":"a\tb"}`
	want := fmt.Sprintf(`[{"name":"deploy",`+body+`},{"name":"again",`+body+`},{"name":"bound","tool":"deploy","bind":{"id":16}},`+
		`{"name":"sum","approval":false,"timeout":"5s","builtin":"calc"}]`, "5s", "1m")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	for form, text := range map[string]string{
		"plain": sample, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "BOM": "\uFEFF" + sample, "UTF-16": wide,
		"markers": "\n---\n" + sample + "\n\n---\n# end\n", "JSON": "\uFEFF{\n\t\"tools\": " + want + "}",
	} {
		if got := encodedTools(t, text); got != want {
			t.Errorf("%s:\n got %s\nwant %s", form, got, want)
		}
	}
}

func TestScalars(t *testing.T) {
	for written, want := range map[string]string{
		"+1": "1", ".5": "0.5", "-1.": "-1", "1.50e400": "1.50e400", "0o17": "15", "1_000": `"1_000"`, "12:30": `"12:30"`,
		"~": "null", "TRUE": "true", "yes": `"yes"`, `"1"`: `"1"`, "!!str 1": `"1"`, "{1: a, <<: [{1: b, c: d}, {c: e}]}": `{"1":"a","c":"d"}`,
	} {
		if got := encodedTools(t, "tools:\n- name: a\n  tool: b\n  bind:\n    v: "+written); !strings.Contains(got, `{"v":`+want+`}`) {
			t.Errorf("%s gave %s, want %s", written, got, want)
		}
	}
	if got := encodedTools(t, `{"tools":[{"name":"a","builtin":"\ud83d\ude00\/"}]}`); !strings.Contains(got, "😀/") {
		t.Errorf("JSON escapes gave %s", got)
	}
}

func TestMistakesSayWhereTheyAre(t *testing.T) {
	const x = "tools:\n  - name: x\n"
	for text, want := range map[string]string{
		x + "    webhook:\n      url: a\n      hedaers: {}\n":      `t.yaml:5: tool "x": webhook.hedaers: unknown key`,
		x + "    builtin: calc\n    timeout: 30\n":                 `t.yaml:4: tool "x": timeout: must be a duration`,
		x + "    builtin: calc\n    approval: yes\n":               `t.yaml:4: tool "x": approval: must be true or false`,
		x + "    builtin: calc\n    builtin: echo\n":               `t.yaml:4: tool "x": builtin: the key is repeated; it is also on line 3`,
		x + "    command: [a, {{b}}]\n":                            `t.yaml:3: tool "x": command.1: a value with {{…}} needs quotes`,
		x + "    command: [\"a\", --n={{b}}]\n":                    `needs quotes`,
		x + "    stdin: {{b}}/c\n":                                 `needs quotes`,
		x + "    command: [ls, ~]\n":                               `t.yaml:3: tool "x": command.1: a bare ~`,
		x + "    command: [a]\n    env:\n      COLOR: #fff\n":      `t.yaml:5: tool "x": env.COLOR: has no value`,
		x + "    tool: y\n    bind: {zip: 01234}\n":                `t.yaml:4: tool "x": bind.zip: 01234 could be text, decimal or octal`,
		x + "    tool: y\n    bind: {n: .inf}\n":                   `bind.n: JSON has no number .inf`,
		x + "    builtin: !env CALC\n":                             `t.yaml:3: tool "x": builtin: the YAML tag !env`,
		x + "    builtin: calc\n  - {name: x, builtin: echo}\n":    `t.yaml:4: tool "x": name: is already declared at t.yaml:2`,
		x + "    builtin: calc\n  - {builtin: echo}\n":             `t.yaml:4: tool number 2: name: is required`,
		x + "    builtin: calc\n---\ntools: []\n":                  `t.yaml:4: a second YAML document`,
		x + "    description: caf\xe9\n":                           `t.yaml:3: this is not UTF-8`,
		x + "   builtin: calc\n":                                   `t.yaml:3: `,
		x + "    parameters: &p {a: *p}\n":                         `an alias holds itself`,
		x + "    parameters: &p {<<: *p}\n":                        `an alias holds itself`,
		x + "  - name: y\n":                                        "say what runs\nt.yaml:3: tool \"y\": needs one of",
		"sources:\n- name: s\n  overrides:\n    a.b:\n      no: 1": `t.yaml:5: source "s": overrides.a.b.no: unknown key`,
		"{\n\"tools\": [\n{\"name\": \"x\",\n\"name\": \"x\"}]}":   `t.yaml:4: tool "x": name: the key is repeated`,
		x + "\tbuiltin: calc\n":                                    "on line 3, YAML is indented with spaces",
		"tools:\n- name:\u00a0x\n  builtin: calc":                  "on line 2, there is a no-break space",
		"```yaml\ntools: []\n```":                                  "on line 1, remove the Markdown fence",
		"// none\n{\n\"tools\": []}":                               "a comment starts with #",
		"toolsets: [{name: a, tools: [*_get]}]":                    "a glob that starts with * needs quotes",
		"defaults:\n  name: x\n":                                   `t.yaml:2: defaults: name: unknown key`,
		"\ntool: []\n":                                             `t.yaml:2: tool: unknown key`,
		"tools:\n":                                                 `t.yaml:1: tools: must be a list`,
		"- name: x\n":                                              `t.yaml:1: must be a mapping`,
		"# nothing\n":                                              `t.yaml: the file is empty`,
	} {
		if _, err := Parse("t.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestLocateFollowsMergesAndDefaults(t *testing.T) {
	f, err := Parse("t.yaml", []byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	for field, line := range map[string]int{"timeout": 15, "parameters.id.default": 10, "parameters.other": 8, "readOnly": 1, "dir": 13, "": 13} {
		got := f.Locate(store.KindTool, "again", spec.Errorf(field, "wrong")).Error()
		if want := fmt.Sprintf(`t.yaml:%d: tool "again": %s`, line, field); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAliasesCannotExpandWithoutBound(t *testing.T) {
	for _, level := range []string{"[*a%[1]d, *a%[1]d, *a%[1]d]", "{<<: [*a%[1]d, *a%[1]d, *a%[1]d]}"} {
		text := "tools:\n- name: x\n  tool: y\n  bind:\n    a0: &a0 {word: " + strings.Repeat("ha", 50) + "}\n"
		for i := range 30 {
			text += fmt.Sprintf("    a%[2]d: &a%[2]d "+level+"\n", i, i+1)
		}
		if _, err := Parse("t.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), yamljson.ErrExpansion.Error()) {
			t.Errorf("%s gave %v", level, err)
		}
	}
}

func TestTextAndDigitsSurvive(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text, number := rapid.String().Draw(r, "text"), rapid.StringMatching(`-?[1-9][0-9]{0,40}(\.[0-9]{1,30})?`).Draw(r, "number")
		for _, written := range []string{
			fmt.Sprintf("tools:\n- name: a\n  tool: b\n  description: %+q\n  bind: {n: %s}", text, number),
			fmt.Sprintf(`{"tools":[{"name":"a","tool":"b","description":%s,"bind":{"n":%s}}]}`, rawjson.String(text), number),
		} {
			f, err := Parse("t", []byte(written))
			if err != nil || f.Tools[0].Description != text || string(f.Tools[0].Bind["n"]) != number {
				r.Fatalf("%s gave %+v, %v", written, f, err)
			}
		}
	})
}

// FuzzParse checks that a mistake names the file, and that what is accepted means the same when written as JSON.
func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add(`{"tools":[{"name":"a","webhook":{"url":"u","query":{"n":1}}}],"toolsets":[{"name":"b","tools":["a*"]}]}`)
	f.Add("sources: [{name: s, mcp: {url: u}, overrides: {a.b: {rateLimit: 1/s}}}]\nhooks: [{name: h, when: preToolCall, matcher: a, tool: a}]")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse("t.yaml", []byte(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "t.yaml:") {
				t.Fatalf("the mistake has no place: %v", err)
			}
			return
		}
		first, err := spec.Encode(parsed.Tools)
		if err != nil || !jsontext.Value(first).IsValid() {
			t.Fatalf("cannot be stored: %v", err)
		}
		if second := encodedTools(t, `{"tools":`+string(first)+`}`); second != string(first) {
			t.Fatalf("%s became %s", first, second)
		}
	})
}
