package cli

import (
	"fmt"
	"log/slog"
	"os"
	"slices"

	"github.com/tool-gateway/gateway/internal/call"
	"github.com/tool-gateway/gateway/internal/exec/builtin"
	"github.com/tool-gateway/gateway/internal/exec/command"
	"github.com/tool-gateway/gateway/internal/exec/mcpclient"
	"github.com/tool-gateway/gateway/internal/exec/webhook"
	"github.com/tool-gateway/gateway/internal/process"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/schema"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/workspace"
	"github.com/tool-gateway/gateway/tool"
)

// executors are the ways to run a tool, and the builder that hands them to the registry.
type executors struct {
	builder  *registry.Builder
	allowed  process.Allowlist
	launcher *process.Launcher
	webhooks *webhook.Client
	mcp      *mcpclient.Pool
}

// newExecutors starts no process and opens no connection.
func newExecutors(c *serveCommand, log *slog.Logger, findSource func(string) (spec.Source, bool), sourceChanged func(string)) (*executors, error) {
	// A replica whose keys come from the environment may have no data directory, nor a way to make one.
	var hidden []string
	if os.MkdirAll(c.DataDir, 0o700) == nil {
		hidden = append(hidden, c.DataDir)
	}
	if c.TLSKey != "" {
		hidden = append(hidden, tlsKeyPlaces(c.TLSKey, c.DataDir, log)...)
	}
	allowed, err := process.NewAllowlist(c.AllowCommand)
	if err != nil {
		return nil, err
	}
	launcher, err := process.NewLauncher(process.Config{Hidden: hidden, Unconfined: c.UnconfinedCommands, Log: log})
	if err != nil {
		return nil, err
	}
	maxResult := int64(c.MaxResult)
	e := &executors{
		allowed:  allowed,
		launcher: launcher,
		webhooks: webhook.NewClient(webhook.Config{MaxResultBytes: maxResult}),
		mcp:      mcpclient.NewPool(mcpclient.Config{Launcher: launcher, MaxResultBytes: maxResult, Log: log, Source: findSource, Changed: sourceChanged}),
	}
	e.builder = &registry.Builder{
		Builtins:     map[string]tool.Tool{},
		Webhook:      e.webhooks.Tool,
		Command:      command.NewRunner(command.Config{Launcher: launcher, MaxResultBytes: maxResult}).Tool,
		MCP:          e.mcp.Tool,
		Permit:       func(definition spec.Tool) error { return command.Allowed(definition, allowed) },
		SchemaLimits: schema.Limits{MaxDepth: int(c.MaxDepth)},
		MaxCommands:  int(c.MaxCommands),
	}
	return e, nil
}

func (e *executors) permitSource(src spec.Source) error { return mcpclient.Allowed(src, e.allowed) }

func (e *executors) close() {
	e.mcp.Close()
	e.webhooks.Close()
	e.launcher.Close()
}

// builtinNames says how the built-in tools reach users.
type builtinNames struct {
	// starters are registered under their own names.
	starters []string
	// sources are the built-in sources and their tools.
	sources map[string][]string
}

// addBuiltins gives the builder the gateway's own tools and the program's, which may replace the samples.
func (e *executors) addBuiltins(pipeline *call.Pipeline, workspaces *workspace.Service, own []tool.Tool) (builtinNames, error) {
	add := func(tools ...tool.Tool) (names []string) {
		for _, t := range tools {
			e.builder.Builtins[t.Spec().Name] = t
			names = append(names, t.Spec().Name)
		}
		return names
	}
	names := builtinNames{
		starters: add(pipeline.ReadResult()),
		sources:  map[string][]string{"workspace": add(workspaces.Tools()...), "search": add(pipeline.SearchTools()...)},
	}
	for _, t := range own {
		if name := t.Spec().Name; e.builder.Builtins[name] != nil {
			return names, fmt.Errorf("the Go tool %q has the name of another built-in tool; rename it", name)
		}
		names.starters = append(names.starters, add(builtin.Guard(workspaces.Attach(t)))...)
	}
	samples := slices.DeleteFunc([]tool.Tool{builtin.Echo(), builtin.Calc(), builtin.CurrentTime()},
		func(t tool.Tool) bool { return e.builder.Builtins[t.Spec().Name] != nil })
	names.starters = append(names.starters, add(samples...)...)
	return names, nil
}
