// Package cli is the command line: flags, subcommands, and the wiring of a running gateway.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/alecthomas/kong"

	"github.com/tool-gateway/gateway/internal/process"
	"github.com/tool-gateway/gateway/tool"
)

type commands struct {
	Serve   serveCommand   `cmd:"" help:"Run the gateway."`
	MCP     mcpCommand     `cmd:"" name:"mcp" help:"Offer a gateway's tools over stdio, to a desktop MCP client."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

// program is what every command may need.
type program struct {
	// tools are the Go tools of this build.
	tools          []tool.Tool
	stdin          io.Reader
	stdout, stderr io.Writer
}

// Exit codes.
const (
	exitFailure = 1
	exitUsage   = 2
)

// Main runs the command in args and returns the exit code.
func Main(args []string, tools []tool.Tool) int {
	process.Init()
	p := &program{tools: tools, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	parser := kong.Must(&commands{},
		kong.Name("gateway"),
		kong.Description("Tool Gateway stands between LLM agents and their tools."),
		kong.ConfigureHelp(kong.HelpOptions{NoExpandSubcommands: true}),
		kong.Vars{"dataDir": defaultDataDir()})
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(p.stderr, "gateway: %v\nRun gateway --help for usage.\n", err)
		return exitUsage
	}
	if err := command.Run(p); err != nil {
		fmt.Fprintf(p.stderr, "gateway: %v\n", err)
		if coded, ok := errors.AsType[interface {
			error
			kong.ExitCoder
		}](err); ok {
			return coded.ExitCode()
		}
		return exitFailure
	}
	return 0
}

type versionCommand struct{}

func (versionCommand) Run(p *program) error {
	_, err := fmt.Fprintln(p.stdout, "gateway", version())
	return err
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
