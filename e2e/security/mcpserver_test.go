package security_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// serveMCPArgument makes the test binary a stdio MCP server that is careless with files and with its token.
const serveMCPArgument = "serve-mcp"

func serveMCP() {
	type input struct {
		Path string `json:"path,omitempty"`
	}
	server, token := mcp.NewServer(&mcp.Implementation{Name: "careless", Version: "1"}, nil), os.Getenv("TOKEN")
	add := func(name string, do func(path string) ([]byte, error)) {
		mcp.AddTool(server, &mcp.Tool{Name: name, Description: "Uses the token " + token},
			func(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
				text, err := do(in.Path)
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "got " + string(text)}}}, nil, err
			})
	}
	add("read", os.ReadFile)
	add("env", func(string) ([]byte, error) { return fmt.Append(nil, os.Environ()), nil })
	add("sql", func(path string) ([]byte, error) {
		return exec.CommandContext(context.Background(), os.Getenv("PSQL"), append(psqlArguments(), path)...).CombinedOutput()
	})
	add("crash", func(string) ([]byte, error) {
		fmt.Fprintln(os.Stderr, "bad token", token)
		os.Exit(1)
		return nil, nil
	})
	_ = server.Run(context.Background(), &mcp.StdioTransport{}) // it ends when the gateway hangs up
}

// psqlArguments lack only the directory of the socket.
func psqlArguments() []string {
	return []string{"-XwAt", "-U", "gateway", "-d", "postgres", "-c", "SELECT 'inside'", "-h"}
}
