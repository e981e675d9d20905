package e2e_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

const driveAPI = `openapi: 3.0.3
info: {title: Drive, version: "1"}
servers: [{url: /api}]
paths:
  /folders/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get:
      operationId: getFolder
      parameters:
        - {name: fields, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: X-Trace, in: header, schema: {type: string}}
      responses: {"200": {description: ok}}
    put:
      operationId: putFolder
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Folder"}}}}
      responses: {"200": {description: ok}}
    post:
      operationId: upload
      requestBody: {content: {multipart/form-data: {schema: {type: object}}}}
      responses: {"200": {description: ok}}
components:
  schemas:
    Folder:
      type: object
      required: [name]
      properties:
        name: {type: string}
        note: {type: string, nullable: true}
        colour: {type: string, enum: [red, blue], nullable: true}
        children: {type: array, items: {$ref: "#/components/schemas/Folder"}}
`

func TestOpenAPIOperationsBecomeTools(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	source := g.Put("/v1/sources/drive", fmt.Sprintf(`{"openapi":{"document":%s,"baseUrl":%q},"headers":{"X-Team":"a"}}`, quote(driveAPI), s.URL)).Want(201)
	equalLists(t, "the tools", source.Strings("tools"), "drive_getFolder", "drive_putFolder")
	mentions(t, "the warnings", source.Get("warnings").Raw, "upload", "multipart")
	equalLists(t, "which are readOnly", g.Get("/v1/tools?toolset=drive").Strings("tools.#(readOnly==true)#.name"), "drive_getFolder")

	g.Invoke("drive_getFolder", `{"id":7,"fields":["a","b"],"X-Trace":"t"}`).Want(tool.Success)
	got := s.last()
	equalLists(t, "the request", []string{got.Method, got.URI, got.Header.Get("X-Trace"), got.Header.Get("X-Team")}, "GET", "/folders/7?fields=a,b", "t", "a")

	const tree = `"name":"a","note":null,"colour":null,"children":[{"name":"b","children":[{"name":"c","colour":null}]}]}`
	equal(t, "the body", g.Invoke("drive_putFolder", `{"id":7,`+tree).Want(tool.Success).Text(), "{"+tree)
	g.Invoke("drive_putFolder", `{"id":7,"name":"a","children":[{"name":"b","children":[{}]}]}`).Want(tool.InvalidInput, "/children/0/children/0/name")
	omits(t, "the stored schema", g.Get("/v1/tools/drive_putFolder").Get("inputSchema").Raw, "nullable")
	for _, format := range turnFormats {
		list(t, g.Client, format, "")
	}
}

func TestBrokenDescriptionLeavesEarlierTools(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	var description atomic.Pointer[string]
	description.Store(new(driveAPI))
	url := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/openapi.yaml":
			fmt.Fprint(w, *description.Load())
		case "/api/folders/7":
			fmt.Fprint(w, "seven")
		default:
			http.NotFound(w, r)
		}
	}))
	g.MustPut("/v1/sources/drive", `{"openapi":{"url":"`+url+`/openapi.yaml"}}`)
	g.Put("/v1/sources/drive", `{"openapi":{"url":"`+url+`/moved.yaml"}}`).Problem(422, "404")
	g.Put("/v1/sources/drive", `{"openapi":{"document":"a: ["}}`).Problem(422, "openapi.document")
	description.Store(new("<html>Sign in</html>"))
	g.Post("/v1/sources/drive/refresh", nil).Problem(422, "openapi")
	g.Restart()
	g.Invoke("drive_getFolder", `{"id":7}`).Want(tool.Success, "seven")

	description.Store(new(strings.Replace(driveAPI, "putFolder", "saveFolder", 1)))
	equalLists(t, "the tools after a refresh", g.Post("/v1/sources/drive/refresh", nil).Want(200).Strings("tools"), "drive_getFolder", "drive_saveFolder")
}

func TestGatewayImportsItself(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	g.MustPut("/v1/secrets/self", map[string]string{"value": g.Key})
	source := g.MustPut("/v1/sources/self", `{"openapi":{"url":"`+g.URL+`/openapi.yaml"},"headers":{"Authorization":"Bearer {{secret.self}}"}}`)
	for _, operation := range harness.Operations(t) {
		mentions(t, "the tools and warnings", source.Get("tools").Raw+source.Get("warnings").Raw, operation.ID)
	}
	equal(t, "the warnings, of which the binary upload earns one", source.Get("warnings.#").Int(), 1)
	for _, format := range turnFormats {
		list(t, g.Client, format, "")
	}
	g.Invoke("self_createTool", `{"name":"sum","builtin":"calc"}`).Want(tool.Success, `"version":1`)
	g.Invoke("self_invokeTool", `{"toolUseId":"inner","name":"sum","input":{"expression":"6*7"}}`).Want(tool.Success, `"42"`)
	g.Invoke("self_listCalls", `{"tool":"sum"}`).Want(tool.Success, `"inner"`)
	g.Invoke("self_deleteTool", `{"name":"sum"}`).Want(tool.Success)
	g.Invoke("self_getTool", `{"name":"sum"}`).Want(tool.ToolError, "404")
}

// With -v this also reports times and memory. It is not parallel, so that they mean something.
func TestGitHubDescription(t *testing.T) {
	path := os.Getenv("GITHUB_OPENAPI")
	if path == "" {
		t.Skip("set GITHUB_OPENAPI to generated/api.github.com.json of npm's @octokit/openapi")
	}
	document, err := os.ReadFile(path)
	must(t, err)
	g, s := harness.Start(t), newService(t)
	measure := func(what string, work func()) {
		started := time.Now()
		work()
		took := time.Since(started)
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", g.Process().PID()))
		t.Logf("%s: %v, CPU so far %.2f s, %s", what, took.Round(time.Millisecond), g.Metric("process_cpu_seconds_total"), regexp.MustCompile(`VmHWM:.*`).Find(status))
	}
	var names []string
	measure("import", func() {
		names = g.Put("/v1/sources/github", fmt.Sprintf(`{"openapi":{"baseUrl":%q,"document":%s}}`, s.URL, document)).Want(201).Strings("tools")
	})
	if operations := int(gjson.GetBytes(document, "paths.@values.#.@values.#.operationId|@flatten|#").Int()); operations < 1000 || len(names)*100 < operations*99 {
		t.Errorf("%d tools from %d operations", len(names), operations)
	}
	g.Stop()
	measure("restart", func() { g.Restart() })
	equalLists(t, "the tools after a restart", added(toolNames(g.Client, "toolset=github&format=anthropic"), names))
	g.Invoke("github_issues_create", `{"owner":"a","repo":"b","title":"Hello"}`).Want(tool.Success)
	equal(t, "the request", s.last().URI+" "+s.last().Body, `/repos/a/b/issues {"title":"Hello"}`)
	equalLists(t, "a search", toolNames(g.Client, "q=create+an+issue&limit=1"), "github_issues_create")
	for _, format := range turnFormats {
		list(t, g.Client, format, "&q=pull+request&limit=100")
	}
}
