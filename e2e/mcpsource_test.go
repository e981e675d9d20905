package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/tool"
)

const (
	// serveMCPArgument turns the test binary into a stdio server.
	serveMCPArgument = "serve-mcp"
	lookupSchema     = `{"type":"object","x-vendor":1,"properties":{"z":{"maximum":1234567890123456789},"a":{"$ref":"#/$defs/a"}},"$defs":{"a":{"type":"string"}}}`
)

// longLine is 3 MB of three-byte characters.
func longLine() string { return strings.Repeat("語", 1_000_000) }

func addMCPTool(server *mcp.Server, name string, answer func() string) {
	server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(lookupSchema), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer()}}}, nil
		})
}

// newMCPServer has tools that answer with its label and their name.
func newMCPServer(label string, names ...string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: label}, nil)
	for _, name := range names {
		addMCPTool(server, name, func() string { return label + " " + name })
	}
	return server
}

// serveMCP notes its process id in dir/starts, and each call of "die" in dir/deaths.
func serveMCP(dir string) {
	note := func(name string) {
		file, _ := os.OpenFile(filepath.Join(dir, name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		fmt.Fprintln(file, os.Getpid())
	}
	note("starts")
	server := newMCPServer("stdio", "lookup")
	addMCPTool(server, "long", longLine)
	addMCPTool(server, "die", func() string {
		note("deaths")
		os.Exit(1)
		return ""
	})
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}

func mcpHandler(server *mcp.Server) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

func httpSource(t *testing.T, server *mcp.Server, keys string) string {
	return fmt.Sprintf(`{"mcp":{"url":%q}%s}`, serveHTTP(t, mcpHandler(server)), keys)
}

// stdioGateway has the source "local", which writes its notes in dir.
func stdioGateway(t *testing.T) (g *harness.Gateway, dir string) {
	self, err := os.Executable()
	must(t, err)
	g, dir = harness.Start(t, harness.Flags("--allow-command", self)), t.TempDir()
	g.MustPut("/v1/sources/local", fmt.Sprintf(`{"mcp":{"command":[%q,%q,%q]}}`, self, serveMCPArgument, dir))
	return g, dir
}

func TestMCPServerThatDiesCostsOnlyItsCall(t *testing.T) {
	t.Parallel()
	g, dir := stdioGateway(t)
	g.MustPut("/v1/sources/remote", httpSource(t, newMCPServer("remote", "lookup"), ""))
	listed, id := toolNames(g.Client, ""), harness.NewID()

	g.InvokeID(id, "local_die", nil).Want(tool.Interrupted)
	g.Invoke("remote_lookup", nil).Want(tool.Success, "remote lookup")
	equalLists(t, "the tools", toolNames(g.Client, ""), listed...)
	g.Invoke("local_lookup", nil).Want(tool.Success, "stdio lookup")
	equal(t, "a retry is replayed", g.InvokeID(id, "local_die", nil).Want(tool.Interrupted).Replayed, true)
	equal(t, "the runs", len(numbersIn(t, filepath.Join(dir, "deaths"))), 1)

	g.Delete("/v1/sources/local").Want(204)
	g.Invoke("local_lookup", nil).Want(tool.UnknownTool)
	harness.Eventually(t, "the servers to end", func() bool { return !slices.ContainsFunc(numbersIn(t, filepath.Join(dir, "starts")), exists) })
	g.Put("/v1/sources/other", `{"mcp":{"command":["/bin/cat"]}}`).Problem(403, "--allow-command")
}

func TestLongMCPResults(t *testing.T) {
	t.Parallel()
	g, _ := stdioGateway(t)
	remote := newMCPServer("remote", "lookup")
	addMCPTool(remote, "long", longLine)
	g.MustPut("/v1/sources/remote", httpSource(t, remote, ""))
	for _, source := range []string{"local", "remote"} {
		checkPreview(t, g.Invoke(source+"_long", nil), longLine(), 100<<10)
		g.Invoke(source+"_lookup", nil).Want(tool.Success, "lookup")
	}
}

func TestSourceNames(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	source, stem := "/v1/sources/"+strings.Repeat("s", 25), strings.Repeat("a.b.c", 10)+".get"
	definition := httpSource(t, newMCPServer("long", stem+"1", stem+"2"), "")
	names := g.Put(source, definition).Want(201).Strings("tools")
	var answers []string
	for _, name := range names {
		must(t, spec.CheckName(name))
		answers = append(answers, g.Invoke(name, nil).Want(tool.Success).Text())
	}
	slices.Sort(answers)
	equalLists(t, "the answers", answers, "long "+stem+"1", "long "+stem+"2")
	g.Delete(source).Want(204)
	equalLists(t, "the names a second time", g.Put(source, definition).Want(201).Strings("tools"), names...)

	for _, name := range []string{"wiki", "crm"} {
		g.MustPut("/v1/sources/"+name, httpSource(t, newMCPServer(name, "lookup"), ""))
	}
	g.Invoke("wiki_lookup", nil).Want(tool.Success, "wiki")
	g.Invoke("crm_lookup", nil).Want(tool.Success, "crm")
	equalLists(t, "a source's toolset", toolNames(g.Client, "toolset=crm"), "crm_lookup")
	g.Put("/v1/tools/crm_lookup", `{"builtin":"echo"}`).Problem(409, "crm")

	bare := g.MustPut("/v1/sources/bare", httpSource(t, newMCPServer("bare", "echo", "read", "write", "wipe"),
		`,"prefix":"","exclude":["wi*"],"overrides":{"write":{"name":"save","description":"Saves."}}`))
	equalLists(t, "the tools", bare.Strings("tools"), "read", "save")
	mentions(t, "the warnings", bare.Get("warnings").Raw, "echo")
	g.Invoke("save", nil).Want(tool.Success, "bare write")
	g.Invoke("echo", `{"message":"still mine"}`).Want(tool.Success, "still mine")
}

func TestMCPSourceFollowsItsServer(t *testing.T) {
	t.Parallel()
	g, server := harness.Start(t), newMCPServer("crm", "lookup")
	listener := httptest.NewServer(mcpHandler(server))
	defer listener.Close()
	defer listener.CloseClientConnections()
	g.MustPut("/v1/sources/crm", `{"mcp":{"url":"`+listener.URL+`"}}`)
	g.MustPut("/v1/sources/trusted", `{"mcp":{"url":"`+listener.URL+`","trustHints":true}}`)
	agent := g.Agent("bot", "*")
	equal(t, "the schema", agent.Get("/v1/tools/crm_lookup").Get("inputSchema").Raw, lookupSchema)
	equal(t, "an untrusted hint", agent.Get("/v1/tools/crm_lookup").Get("readOnly").Bool(), false)
	equal(t, "a trusted hint", agent.Get("/v1/tools/trusted_lookup").Get("readOnly").Bool(), true)
	agent.Invoke("crm_lookup", `{"a":1}`).Want(tool.InvalidInput, "/a")

	addMCPTool(server, "merge", func() string { return "merged" })
	server.RemoveTools("lookup")
	harness.Eventually(t, "the new list", func() bool { return slices.Equal(toolNames(agent, "toolset=crm"), []string{"crm_merge"}) })

	g.Put("/v1/sources/crm", `{"mcp":{"url":"`+serveHTTP(t, http.NotFoundHandler())+`"}}`).Problem(422, "mcp")
	agent.Invoke("crm_merge", nil).Want(tool.Success, "merged")
}

func TestMCPServerThatHangsCostsOnlyItsCall(t *testing.T) {
	t.Parallel()
	g, server, done := harness.Start(t), newMCPServer("crm", "lookup"), make(chan string)
	defer close(done)
	addMCPTool(server, "hang", func() string { return <-done })
	g.MustPut("/v1/sources/crm", httpSource(t, server, `,"overrides":{"hang":{"timeout":"500ms"}}`))
	g.Invoke("crm_lookup", nil).Want(tool.Success)
	g.Invoke("crm_hang", nil).Want(tool.Timeout, "may have taken effect")
	g.Register(`{"name":"mine","tool":"crm_lookup","bind":{"a":"x"}}`)
	g.Invoke("mine", nil).Want(tool.Success, "crm lookup")
	g.Delete("/v1/sources/crm").Problem(409, "mine")
}
