package e2e_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func TestMalformedRequestsRunAndStoreNothing(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	for body, cause := range map[string]string{
		``:                               "empty",
		`{"name":"echo"`:                 "not valid JSON",
		`{"name":"echo"} {}`:             "not valid JSON",
		`name=echo`:                      "not valid JSON",
		`[]`:                             "object",
		`{"input":{}}`:                   "name",
		`{"name":7}`:                     "name",
		`{"name":"echo","toolUseId":7}`:  "toolUseId",
		`{"name":"echo","arguments":{}}`: "arguments",
		`{"name":"echo","name":"calc"}`:  "duplicate",
	} {
		g.Post("/v1/invoke", body).Problem(400, cause)
	}
	valid := g.Use("t1", "echo", `{"message":"x"}`)
	for _, header := range [][2]string{
		{"Gateway-Context", "user=1"}, {"Gateway-Context", "null"}, {"Gateway-Context", `{"a":"` + strings.Repeat("x", 17<<10) + `"}`},
		{"Gateway-Conversation", strings.Repeat("x", 1000)}, {"Gateway-Conversation", "\xff"},
	} {
		g.With(header[0], header[1]).Post("/v1/invoke", valid).Problem(400, header[0])
	}
	equal(t, "the records", len(g.Calls("")), 0)

	g.Post("/v1/invoke", "\uFEFF\r\n"+valid+"\r\n").Result().Want(tool.Success)
	g.With("Content-Type", "application/x-www-form-urlencoded").Post("/v1/invoke", valid).Result().Want(tool.Success)
	long := strings.Repeat("é", 20_000)
	equal(t, "a long id", g.InvokeID(long, "echo", `{"message":"x"}`).Want(tool.Success).ToolUseID, long)
	equal(t, "the answer to a long name is short", len(g.Invoke(long+"\x00", nil).Want(tool.UnknownTool).Text()) < 1000, true)
}

func TestDefaultLimits(t *testing.T) {
	t.Parallel()
	g := script(t, `exec yes`, "", `"readOnly":true`)
	before := g.Get("/v1/audit").Body
	oversize := strings.Repeat(" ", 8<<20+1)
	for _, route := range []string{"/v1/invoke", "/v1/turns?format=openai", "/v1/tools"} {
		g.Post(route, oversize).Problem(413, "8388608", "--max-body")
	}
	equal(t, "the status for a client that reads only after sending", sendThenRead(t, g.Client, strings.Repeat(oversize, 3)), 413)
	equal(t, "the same without a key", sendThenRead(t, g.As(""), oversize), 401)
	g.Put("/v1/tools/deep", `{"builtin":"echo","inputSchema":{"default":`+nested(100_000)+`}}`).Problem(400, "64", "--max-depth")
	equal(t, "the audit trail", string(g.Get("/v1/audit").Body), string(before))
	equal(t, "the records", len(g.Calls("")), 0)
	g.Invoke("run", nil).Want(tool.ToolError, "16")

	message := strings.Repeat("x", 8<<20-100)
	largest := g.InvokeID("t1", "echo", `{"message":"`+message+`"}`).Want(tool.Success, "Truncated")
	page := g.Get("/v1/calls").Want(200)
	equalLists(t, "a page that a large record ends", page.Strings("calls.#.id"), largest.CallID)
	equal(t, "the record is whole", page.Get("calls.0.result.content.0.text").String() == message, true)
	equal(t, "the next page", g.Get("/v1/calls?cursor="+page.Get("next").String()).Get("calls.0.tool").String(), "run")
}

func sendThenRead(t *testing.T, c harness.Client, body string) (status int) {
	request, err := http.NewRequest(http.MethodPost, c.URL+"/v1/invoke", strings.NewReader(body))
	must(t, err)
	request.Header.Set("Authorization", "Bearer "+c.Key)
	conn, err := net.Dial("tcp", request.Host)
	must(t, err)
	defer conn.Close()
	must(t, request.Write(conn))
	response, err := http.ReadResponse(bufio.NewReader(conn), request)
	must(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestLimitsAreFlags(t *testing.T) {
	t.Parallel()
	s := newService(t)
	g := harness.Start(t, harness.Flags("--max-body=2KiB", "--max-upload=4KiB", "--max-depth=8", "--max-result=1000"), harness.Env("GATEWAY_MAX_TURN_CALLS=2"))
	g.Register(s.puppet("speak", ""))
	padded := func(body string, size int) string { return body + strings.Repeat(" ", size-len(body)) }
	g.Post("/v1/invoke", padded(`{"name":"speak"}`, 2048)).Want(200)
	g.Post("/v1/invoke", padded(`{"name":"speak"}`, 2049)).Problem(413, "2048", "--max-body")
	chunked := io.MultiReader(strings.NewReader(padded(`{"name":"speak"}`, 2049)))
	g.Post("/v1/invoke", chunked).Problem(413, "--max-body")
	g.Put("/v1/sources/find", padded(`{"builtin":"search"}`, 4097)).Problem(413, "4096", "--max-upload")
	g.Put("/v1/sources/find", padded(`{"builtin":"search"}`, 4096)).Want(201)
	g.Invoke("speak", `{"a":`+nested(7)+`}`).Want(tool.Success)
	g.Invoke("speak", `{"a":`+nested(8)+`}`).Want(tool.InvalidInput, "8")
	g.Invoke("speak", say(strings.Repeat("x", 1000))).Want(tool.Success)
	g.Invoke("speak", say(strings.Repeat("x", 1001))).Want(tool.ToolError, "1000")
	postTurn(g.Client, "openai", "", use("speak", `{}`), use("speak", `{}`), use("speak", `{}`)).Problem(413, "limit is 2")
}
