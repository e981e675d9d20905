package cli

import (
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/tool-gateway/gateway/api"
	"github.com/tool-gateway/gateway/internal/call"
	"github.com/tool-gateway/gateway/internal/dialect"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/source"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/workspace"
	"github.com/tool-gateway/gateway/tool"
)

type checkCommand struct {
	Files []string `arg:"" name:"file" sep:"none" predictor:"file" help:"Tools files, checked together as 'gateway serve' would load them."`
	JSON  bool     `help:"Print JSON, for scripts."`
}

type checkReport struct {
	Valid     bool        `json:"valid"`
	Mistakes  []string    `json:"mistakes"`
	Warnings  []string    `json:"warnings"`
	Unchecked []string    `json:"unchecked"`
	Tools     []tool.Spec `json:"tools"`
	Sources   []string    `json:"sources"`
	Toolsets  []string    `json:"toolsets"`
	Hooks     []string    `json:"hooks"`
}

func (c *checkCommand) Run(p *program) error {
	stop := p.progress("Checking")
	report, err := c.check(p.tools)
	stop()
	if c.JSON {
		if report.Valid = err == nil; err != nil {
			report.Mistakes = strings.Split(err.Error(), "\n")
		}
		return errors.Join(err, p.printJSON(report))
	}
	if err != nil {
		return err
	}
	p.warn(report.Warnings...)
	for _, unchecked := range report.Unchecked {
		p.notef("not checked: %s", unchecked)
	}
	return p.println("No mistakes in " + strings.Join([]string{
		plural(len(report.Tools), "tool"), plural(len(report.Sources), "source"), plural(len(report.Toolsets), "toolset"),
	}, ", ") + " and " + plural(len(report.Hooks), "hook") + ".")
}

func (c *checkCommand) check(own []tool.Tool) (report checkReport, _ error) {
	var defaults serveCommand
	if err := kong.ApplyDefaults(&defaults, variables()); err != nil {
		return report, err
	}
	// Only the limits matter here. Without a data directory, none is made.
	settings := &serveCommand{MaxDepth: defaults.MaxDepth, MaxResult: defaults.MaxResult, MaxCommands: defaults.MaxCommands}
	e, err := newExecutors(settings, slog.New(slog.DiscardHandler), func(string) (spec.Source, bool) { return spec.Source{}, false }, func(string) {})
	if err != nil {
		return report, err
	}
	defer e.close()
	// The built-in tools are described but never run, so nothing stands behind them.
	pipeline := &call.Pipeline{Config: call.Config{PreviewBytes: int(defaults.MaxPreview)}}
	builtins, err := e.addBuiltins(pipeline, workspace.New(nil, workspace.Limits{}), own)
	if err != nil {
		return report, err
	}
	found, err := source.Check(source.Config{Builder: e.builder, Builtin: builtins.sources, Files: c.Files}, builtins.starters)
	if err != nil {
		return report, err
	}
	report.Unchecked = found.Unchecked
	report.Toolsets, report.Hooks = slices.Sorted(maps.Keys(found.Toolsets)), slices.Sorted(maps.Keys(found.Hooks))
	for _, src := range found.Sources.Sorted() {
		report.Sources = append(report.Sources, src.Name)
		for _, warning := range src.Value.Warnings {
			report.Warnings = append(report.Warnings, src.Name+": "+warning)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(found.Tools)) {
		if entry := found.Tools[name]; entry.Origin != registry.OriginBuiltin {
			described, err := entry.Spec()
			if err != nil {
				return report, err
			}
			report.Tools = append(report.Tools, described)
			report.Warnings = append(report.Warnings, dialect.Warnings(described)...)
		}
	}
	return report, nil
}

type schemaCommand struct{}

func (schemaCommand) Run(p *program) error {
	_, err := p.stdout.Write(api.ToolsFileSchema())
	return err
}
