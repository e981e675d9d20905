// Package cli is the command line: flags, subcommands, and the wiring of a running gateway.
package cli

import (
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"github.com/tool-gateway/gateway/internal/process"
	"github.com/tool-gateway/gateway/tool"
)

type commands struct {
	Serve serveCommand `cmd:"" help:"Run the gateway."`
	MCP   mcpCommand   `cmd:"" name:"mcp" help:"Offer a gateway's tools over stdio, to a desktop MCP client."`

	Tools    toolsCommand    `cmd:"" help:"List, show, apply, delete and roll back tools."`
	Sources  sourcesCommand  `cmd:"" help:"Take tools from MCP servers and OpenAPI descriptions."`
	Toolsets toolsetsCommand `cmd:"" help:"Name groups of tools."`
	Hooks    hooksCommand    `cmd:"" help:"Run tools before or after other tools."`
	Check    checkCommand    `cmd:"" help:"Find the mistakes in tools files, without a gateway."`
	Schema   schemaCommand   `cmd:"" help:"Print the JSON Schema of a tools file, for editors."`

	Call    callCommand    `cmd:"" help:"Call a tool and print its result."`
	Calls   callsCommand   `cmd:"" help:"List, show and follow calls."`
	Approve approveCommand `cmd:"" help:"Let a call that awaits approval run."`
	Deny    denyCommand    `cmd:"" help:"Refuse a call that awaits approval."`
	Cancel  cancelCommand  `cmd:"" help:"Cancel a call that has not started."`

	Keys    keysCommand    `cmd:"" help:"Make, list and revoke keys."`
	Secrets secretsCommand `cmd:"" help:"Store the secrets that tools use."`
	Audit   auditCommand   `cmd:"" help:"List changes to the configuration, newest first."`

	Backup  backupCommand  `cmd:"" help:"Save the private Postgres to a file. Keep secret.key and admin.key as well."`
	Restore restoreCommand `cmd:"" help:"Load a backup into a new data directory."`

	Completion completionCommand `cmd:"" help:"Print shell code for tab completion."`
	Version    versionCommand    `cmd:"" help:"Print the version."`
}

// program is what every command may need.
type program struct {
	// tools are the Go tools of this build.
	tools          []tool.Tool
	stdin          io.Reader
	stdinUsed      bool
	stdout, stderr io.Writer
}

const listFormats = "bedrock, anthropic, openai, openai-responses, gemini, strands, mcp"

// variables are what the tags of flags refer to.
func variables() kong.Vars {
	var outcomes []string
	for _, outcome := range tool.Outcomes() {
		outcomes = append(outcomes, string(outcome))
	}
	return kong.Vars{"dataDir": defaultDataDir(), "formats": listFormats, "outcomes": strings.Join(outcomes, ",")}
}

// Main runs the command in args and returns the exit code.
func Main(args []string, tools []tool.Tool) int {
	process.Init()
	p := &program{tools: tools, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	err := p.run(args)
	if err != nil {
		fmt.Fprintln(p.stderr, "gateway:", printable(err.Error()))
	}
	code := exitCode(err)
	if code == exitUsage {
		fmt.Fprintln(p.stderr, "Add --help for usage.")
	}
	return code
}

func (p *program) run(args []string) error {
	parser := kong.Must(&commands{},
		kong.Name("gateway"),
		kong.Description("Tool Gateway stands between LLM agents and their tools."),
		kong.ConfigureHelp(kong.HelpOptions{NoExpandSubcommands: true, Compact: true}),
		kong.Bind(p),
		variables())
	p.answerShell(parser)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	// The parser would quietly replace such bytes.
	if i := slices.IndexFunc(args, func(arg string) bool { return !utf8.ValidString(arg) }); i >= 0 {
		return exitf(exitUsage, "argument %d is not UTF-8 text", i+1)
	}
	command, err := parser.Parse(args)
	if err != nil {
		return err
	}
	return command.Run()
}

type versionCommand struct {
	JSON bool `help:"Print JSON, for scripts."`
}

func (c *versionCommand) Run(p *program) error {
	if c.JSON {
		return p.printJSON(map[string]string{"version": version()})
	}
	return p.println("gateway " + version())
}

// release is set by the linker in a release build.
var release string

// version is the release, or else what the Go toolchain stamped from the module's tag or commit.
func version() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
