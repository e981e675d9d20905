package openapi

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/internal/exec/webhook"
	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/schema"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/tool"
)

const refused = "refused"

func inline(document, baseURL string) spec.Source {
	return spec.Source{OpenAPI: &spec.OpenAPISource{Document: rawjson.String(document), BaseURL: baseURL}}
}

func read(tb testing.TB, path string) string {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

// echo answers with the parts of a request that an import decides.
func echo(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		parts := []string{r.Method, r.RequestURI}
		for _, name := range []string{"Id", "X-Key", "Cookie", "Content-Type"} {
			parts = append(parts, r.Header[name]...)
		}
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, strings.TrimSpace(strings.Join(append(parts, string(body)), " ")))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func load(t *testing.T, src spec.Source) (map[string]spec.Tool, []string) {
	t.Helper()
	tools, warnings, err := Import(t.Context(), src, &http.Client{})
	if err != nil {
		t.Fatal(err)
	}
	byName := map[string]spec.Tool{}
	for _, def := range tools {
		byName[def.Name] = def
	}
	if len(byName) != len(tools) {
		t.Fatal("a name is repeated")
	}
	return byName, warnings
}

type call struct{ tool, input, want string }

// check validates and runs each call, as the gateway would.
func check(t *testing.T, tools map[string]spec.Tool, calls []call) {
	t.Helper()
	client := webhook.NewClient(webhook.Config{})
	defer client.Close()
	for _, c := range calls {
		def := tools[c.tool]
		made, err := client.Tool(def, tool.Spec{InputSchema: def.InputSchema})
		if err != nil {
			t.Fatalf("%s: %v", c.tool, err)
		}
		compiled, err := schema.Compile(def.InputSchema, schema.Limits{})
		if err != nil {
			t.Fatal(err)
		}
		got := refused
		prepared, err := compiled.Prepare([]byte(c.input))
		if err == nil {
			got = made.Invoke(t.Context(), tool.Use{Input: prepared.Input}).Content[0].Text
		}
		if got != c.want {
			t.Errorf("%s %s (%v)\n got %s\nwant %s", c.tool, c.input, err, got, c.want)
		}
	}
}

func TestOpenAPI30(t *testing.T) {
	document := "\uFEFF\r\n" + strings.ReplaceAll(read(t, "testdata/drive.yaml"), "\n", "\r\n")
	src := inline(document, echo(t)+"/v1/")
	src.Headers = map[string]string{"x-key": "k"}
	tools, warnings := load(t, src)
	const tree = `"children":[{"name":"b","children":[{"name":"c"}]}]`
	check(t, tools, []call{
		{"createFolder", `{"name":"a",` + tree + `}`, `POST /v1/folders k application/json {"name":"a",` + tree + `}`},
		{"createFolder", `{"name":"a","children":[{"name":"b","children":[{"name":7.5}]}]}`, refused},
		{"createFolder", `{"name":"a","id":1}`, refused},
		{
			"createFolder", `{"name":"a","note":null,"colour":null,"owner":null}`,
			`POST /v1/folders k application/json {"name":"a","note":null,"colour":null,"owner":null}`,
		},
		{"createFolder", `{"name":"a","colour":"mauve"}`, refused},
		{"createFolder", `{"name":"a","quota":0}`, refused},
		{"createFolder", `{"name":"a","quota":12345678901234567891}`, `POST /v1/folders k application/json {"name":"a","quota":12345678901234567891}`},
		{"createFolder", `{"name":"a","quota":12345678901234567892}`, refused},
		{"get_folders", `{"ids":[1,2],"filter":{"a":"b"},"where":{"n":1},"page[size]":5,"secret_x":"y"}`,
			`GET /v1/folders?filter%5Ba%5D=b&ids=1,2&page%5Bsize%5D=5&secret.x=y&where=%7B%22n%22%3A1%7D k`},
		{"get_folders", `{"X-Key":"mine"}`, refused},
		{
			"update", `{"id":1,"query_id":"q","header_id":"h","cookie_id":"c","body_id":"b"}`,
			`PATCH /v1/folders/1?id=q h k id=c application/merge-patch+json {"id":"b"}`,
		},
		{"update_2", `{"id":1}`, `DELETE /v1/folders/1 k`},
		{"update_2", `{}`, refused},
		{"share", `{"ids":[1,2],"body":{"name":"a"}}`, `POST /v1/share/;ids=1;ids=2 k application/json {"name":"a"}`},
		{"share", `{"ids":[1],"body":{}}`, refused},
		{"login", `{"user":"a b","tags":["x","y"]}`, `POST /v1/login k application/x-www-form-urlencoded user=a%20b&tags=x%7Cy`},
		{"render", `{"kind":"x","body":"{{a}}"}`, `PUT /v1/render/%7Bx%7D/%7B%7B k text/markdown {{a}}`},
	})
	for i, want := range []string{"upload (POST /upload): request body: it is multipart/form-data", "outside", "nowhere", "circle"} {
		if len(warnings) != 4 || !strings.Contains(warnings[i], want) {
			t.Fatalf("warnings are %q, want %q among four", warnings, want)
		}
	}
	for name, def := range tools {
		if readOnly := def.ReadOnly != nil && *def.ReadOnly; readOnly != (name == "get_folders") || def.Idempotent != nil {
			t.Errorf("%s has %+v", name, def.Settings)
		}
	}
	var definitions []string
	for _, member := range rawjson.Members(rawjson.Members(tools["createFolder"].InputSchema).Get("$defs")) {
		definitions = append(definitions, member.Name)
	}
	if got := tools["createFolder"].Description; !slices.Equal(definitions, []string{"Folder", "User"}) || got != "Make one.\n\nAnywhere." {
		t.Errorf("createFolder has $defs %q and description %q", definitions, got)
	}
}

func TestOpenAPI31(t *testing.T) {
	tools, _ := load(t, spec.Source{OpenAPI: &spec.OpenAPISource{BaseURL: echo(t) + "?key=1", Document: []byte(`{
		"openapi":"3.1.0", "paths":{"/a":{"$ref":"#/components/pathItems/a"}},
		"components":{
			"pathItems":{"a":{"post":{"parameters":[{"name":"key","in":"query","required":true}],
				"requestBody":{"content":{"application/json":{"schema":{"properties":{
					"n":{"$ref":"#/components/schemas/N","maximum":5}, "s":{"type":["string","null"]}}}}}}}}},
			"schemas":{"N":{"$id":"urn:n","type":"integer","exclusiveMinimum":1}}}}`)}})
	check(t, tools, []call{
		{"post_a", `{"n":5,"s":null}`, `POST /a?key=1 application/json {"n":5,"s":null}`},
		{"post_a", `{"n":6}`, refused},
		{"post_a", `{"n":1}`, refused},
	})
}

func TestSwagger2(t *testing.T) {
	tools, warnings := load(t, inline(read(t, "testdata/swagger.yaml"), echo(t)))
	check(t, tools, []call{
		{"find", `{"csv":[1,2],"multi":[3,4],"tabs":[5,6]}`, `GET /pets?csv=1,2&multi=3&multi=4&tabs=5%096`},
		{"add", `{"name":"a","mother":{"name":"b"}}`, `POST /pets application/json {"mother":{"name":"b"},"name":"a"}`},
		{"add", `{"name":"a","mother":{}}`, refused},
		{"tag", `{"id":1,"tags":["a","b"]}`, `POST /pets/1 application/x-www-form-urlencoded tags=a,b`},
		{"tag", `{"id":1}`, refused},
	})
	if len(warnings) != 1 || !strings.Contains(warnings[0], "photo") {
		t.Errorf("warnings are %q", warnings)
	}
	tools, _ = load(t, inline(read(t, "testdata/swagger.yaml"), ""))
	if got := tools["find"].Webhook.URL; got != "https://pets.example/api/pets" {
		t.Errorf("the URL is %s", got)
	}
}

func TestTheGatewaysOwnDescription(t *testing.T) {
	tools, _ := load(t, inline(read(t, "../../../api/openapi.yaml"), echo(t)))
	for name, def := range tools {
		if strings.HasSuffix(def.Webhook.URL, "/v1/invoke") {
			check(t, tools, []call{{name, `{"name":"calc"}`, `POST /v1/invoke application/json {"name":"calc"}`}})
			return
		}
	}
	t.Error("no tool posts to /v1/invoke")
}

func TestBadDescriptionsAreRefusedWithTheCause(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
	}
	for document, want := range map[string]string{
		"":                       "empty",
		`{"openapi":`:            "not valid JSON",
		"a: [":                   "not valid YAML",
		"<html></html>":          "not an API description",
		"a: 1\na: 2":             "line 2",
		"a: &a [*a]":             "*a",
		laughs:                   "alias",
		"swagger: 2\npaths: [1]": "cannot be converted",

		`{"swagger":"2.0","paths":{"/a":{"get":{"parameters":[null]}}}}`:                       "cannot be converted",
		`{"openapi":"3.0.0","paths":{"/a":{"get":{}}}}`:                                        "set baseUrl",
		`{"openapi":"3.0.0","servers":[{"url":"http://a"}],"paths":{"@b.example":{"get":{}}}}`: "does not start with /",
		strings.Repeat(" ", maxDocumentBytes+1):                                                "64 MiB",
	} {
		if _, _, err := Import(t.Context(), inline(document, ""), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gave %v, want %q", document, err, want)
		}
	}
}

func FuzzImport(f *testing.F) {
	f.Add(read(f, "testdata/drive.yaml"))
	f.Add(read(f, "testdata/swagger.yaml"))
	f.Fuzz(func(t *testing.T, document string) {
		tools, _, _ := Import(t.Context(), inline(document, "http://api.example"), nil)
		for _, def := range tools {
			if !strings.HasPrefix(def.Webhook.URL, "http://api.example/") {
				t.Errorf("%s goes to %s", def.Name, def.Webhook.URL)
			}
		}
	})
}
