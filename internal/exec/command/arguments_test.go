package command_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/internal/rawjson"
)

func printing(entries string) string {
	return `"command":["printf","[%s]","",` + entries + `]`
}

func TestArguments(t *testing.T) {
	f := setUp(t)
	const refused = "refused"
	for _, c := range []struct{ entries, input, want string }{
		{`"log",["--author","{{a}}"],"--oneline"`, `{}`, "[log][--oneline]"},
		{`"log",["--author","{{a}}"],"--oneline"`, `{"a":"-x y"}`, "[log][--author][-x y][--oneline]"},
		{`"{{a}}","--n={{a}}","{{b}}"`, `{"a":null,"b":""}`, "[]"},
		{`"{{a}}","--n={{a}}"`, `{"a":1234567890123456789}`, "[1234567890123456789][--n=1234567890123456789]"},
		{`"{{a}}","{{b}}"`, `{"a":"$(id); {{b}} *","b":{"k":[true]}}`, `[$(id); {{b}} *][{"k":[true]}]`},
		{`"{{a}}","x={{a}}"`, `{"a":["p q",-2]}`, `[p q][-2][x=["p q",-2]]`},
		{`["--tags","{{a}}"],"end"`, `{"a":[ ]}`, "[end]"},
		{`["-a","{{a}}",["-b","{{b}}"]]`, `{"a":"1"}`, "[-a][1]"},
		{`["-a","{{a}}",["-b","{{b}}"]]`, `{"b":"1"}`, ""},
		{`{"if":"on","args":["-v"]}`, `{"on":true}`, "[-v]"},
		{`{"if":"on","args":["-v"]},{"if":"a","args":["-a"]},{"if":"b","args":["-b"]}`, `{"on":false,"a":""}`, ""},
		{`"{{{{a}}"`, `{}`, "[{{a}}]"},

		{`"{{a}}"`, `{"a":"-rf"}`, refused},
		{`"{{a}}"`, `{"a":"-"}`, refused},
		{`"{{a}}.txt"`, `{"a":"-rf"}`, refused},
		{`"{{a}}{{b}}"`, `{"a":"","b":"-rf"}`, refused},
		{`"{{a}}-rf"`, `{"a":""}`, refused},
		{`"{{a}}"`, `{"a":["ok","-rf"]}`, refused},
		{`"-v","{{a}}"`, `{"a":"-rf"}`, refused},
		{`["-n=1","{{a}}"]`, `{"a":"-rf"}`, refused},
		{`["-n","{{a}}"]`, `{"a":["-1","-rf"]}`, refused},
		{`["-n","{{a}}"],"{{b}}"`, `{"a":"--","b":"-rf"}`, refused},
		{`["--","{{a}}"],"{{b}}"`, `{"b":"-rf"}`, refused},
		{`"{{context.user}}"`, `{}`, refused},
		{`"--","{{a}}"`, `{"a":["-rf","-x"]}`, "[--][-rf][-x]"},
		{`"{{mode}}","{{a}}","-{{b}}"`, `{"mode":"-l","a":-5,"b":"x"}`, "[-l][-5][-x]"},

		{`"x{{a}}"`, `{"a":"a\u0000b"}`, refused},
		{`"{{a}}"`, `{"a":["\u0000"]}`, refused},
	} {
		got := invoke(t.Context(), f.tool(printing(c.entries)), c.input)
		if strings.HasPrefix(got, "invalid_input|") {
			got = refused
		}
		if got = strings.TrimPrefix(got, "success|[]"); got != c.want {
			t.Errorf("%s with %s: got %q, want %q", c.entries, c.input, got, c.want)
		}
	}
}

func TestAValueArrivesAsOneArgumentOrIsRefused(t *testing.T) {
	f := setUp(t)
	printer := f.tool(printing(`"{{a}}"`))
	rapid.Check(t, func(r *rapid.T) {
		value := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("- \n\x00'\"$*{}a")))).Draw(r, "value")
		got := invoke(t.Context(), printer, `{"a":`+string(rawjson.String(value))+`}`)
		if strings.HasPrefix(value, "-") || strings.ContainsRune(value, 0) {
			if !strings.HasPrefix(got, "invalid_input|") {
				r.Fatalf("got %q, want a refusal", got)
			}
		} else if got != "success|[]["+value+"]" {
			r.Fatalf("got %q", got)
		}
	})
}

func TestPlaceholdersInCode(t *testing.T) {
	f := setUp(t)
	for entries, field := range map[string]string{
		`["sh","-c","echo {{a}}"]`:                           "command.2",
		`["/bin/bash","-euo","pipefail","-lc","{{a}}"]`:      "command.4",
		`["bash","-c","-e","--","{{secret.key}}"]`:           "command.4",
		`["bash",["-c","{{context.user}}"]]`:                 "command.1.1",
		`["sh","-c",{"if":"on","args":["date"]},"{{a}}"]`:    "command.3",
		`["docker","exec","web","sh","-c","cat {{a}}"]`:      "command.5",
		`["python3.12","-u","-c","print({{a}})"]`:            "command.3",
		`["python3","-cprint({{a}})"]`:                       "command.1",
		`["node","--eval={{a}}"]`:                            "command.1",
		`["perl","-e","1;","-ne","{{a}}"]`:                   "command.4",
		`["su","app","-c","{{a}}"]`:                          "command.3",
		`["awk","-F",",","/{{a}}/"]`:                         "command.3",
		`["ssh","-p","22","host","cat","{{a}}"]`:             "command.5",
		`["env","A=1","timeout","-s","KILL","5","{{a}}"]`:    "command.6",
		`["env","-S","{{a}}"]`:                               "command.2",
		`["sh","-e"],"stdin":"echo {{a}}"`:                   "stdin",
		`["sh","-c","echo \"$1\"","sh","{{a}}"]`:             "",
		`["sh","-c","cat"],"stdin":"{{a}}"`:                  "",
		`["sh","run.sh","-c","{{a}}"]`:                       "",
		`["python3","-m","report","-c","{{a}}"]`:             "",
		`["grep","-c","{{a}}"]`:                              "",
		`["awk","-v","x={{a}}","$1 == x","{{b}}"]`:           "",
		`["ssh","-l","{{a}}","{{b}}","uptime"]`:              "",
		`["env","A={{a}}","timeout","{{b}}","echo","{{a}}"]`: "",
	} {
		_, err := f.build(`"command":` + entries)
		// Not all of these programs are installed.
		if got := fieldOf(err); got != field && (field != "" || got != "command.0") {
			t.Errorf("%s: got %v, want a mistake in %q", entries, err, field)
		}
	}
}
