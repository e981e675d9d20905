// Package command runs tools that are programs. No shell is involved.
package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/tool-gateway/gateway/internal/exec"
	"github.com/tool-gateway/gateway/internal/process"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
	"github.com/tool-gateway/gateway/tool"
)

// Config is what a [Runner] needs.
type Config struct {
	Launcher *process.Launcher
	// MaxResultBytes bounds standard output and standard error together.
	MaxResultBytes int64
}

// Runner makes command tools.
type Runner struct{ config Config }

// NewRunner returns a runner.
func NewRunner(config Config) *Runner { return &Runner{config: config} }

// Allowed checks the program of a spec that came over REST. A refusal wraps [spec.ErrCommandNotAllowed].
func Allowed(def spec.Tool, allow process.Allowlist) error {
	if def.Command == nil {
		return nil
	}
	program, err := programOf(def)
	if err != nil {
		return err
	}
	return allow.Check(program)
}

func programOf(def spec.Tool) (process.Program, error) {
	if len(def.Command) == 0 {
		return process.Program{}, spec.Errorf("command", "needs at least a program")
	}
	const field = "command.0"
	if def.Command[0].IsList() {
		return process.Program{}, spec.Errorf(field, "the program must be a string")
	}
	parsed, err := template.Parse(def.Command[0].Text)
	if err != nil {
		return process.Program{}, &spec.FieldError{Field: field, Err: err}
	}
	name, fixed := leadingText(parsed)
	if !fixed {
		return process.Program{}, spec.Errorf(field, "the program cannot hold a placeholder")
	}
	return process.Program{
		Name: name, Dir: def.Dir, Env: def.Env, Sandbox: def.Sandbox, NameField: field, DirField: "dir",
	}, nil
}

type command struct {
	Config
	spec      tool.Spec
	base      process.Command
	arguments []entry
	env       process.Env
	stdin     template.Template
	toolUse   bool
	okCodes   []int
}

// Tool checks def and returns its tool, whose Spec is s.
func (r *Runner) Tool(def spec.Tool, s tool.Spec) (tool.Tool, error) {
	program, err := programOf(def)
	if err != nil {
		return nil, err
	}
	c := &command{Config: r.config, spec: s, toolUse: def.Protocol == spec.ProtocolToolUse, okCodes: def.OKExitCodes}
	if len(c.okCodes) == 0 {
		c.okCodes = []int{0}
	}
	if i := slices.IndexFunc(c.okCodes, func(code int) bool { return code < 0 || code > 255 }); i >= 0 {
		return nil, spec.Errorf(fmt.Sprintf("okExitCodes.%d", i), "an exit code is between 0 and 255")
	}
	params := template.ParamsOf(s.InputSchema)
	entries, err := parseEntries(def.Command, "command", params, false)
	if err != nil {
		return nil, err
	}
	c.arguments = entries[1:]
	if c.env, err = process.ParseEnv(def.Env, params); err != nil {
		return nil, err
	}
	if c.toolUse && def.Stdin != "" {
		return nil, spec.Errorf("stdin", "cannot be set with protocol toolUse, which sends the ToolUse there")
	}
	if c.stdin, err = params.Parse(def.Stdin); err != nil {
		return nil, &spec.FieldError{Field: "stdin", Err: err}
	}
	if err := refusePlaceholdersInCode(entries, c.stdin); err != nil {
		return nil, err
	}
	if c.base, err = r.config.Launcher.Prepare(program); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *command) Spec() tool.Spec { return c.spec }

func (c *command) Invoke(ctx context.Context, use tool.Use) tool.Result {
	cmd, stdin, err := c.fill(ctx, use)
	if err != nil {
		return template.Refusal(err)
	}
	child, err := c.Launcher.Start(ctx, cmd)
	switch {
	case errors.Is(err, syscall.E2BIG):
		return tool.Failf(tool.InvalidInput, "the values are too long to be a command's arguments or environment; send shorter ones")
	case errors.Is(err, process.ErrLost):
		return tool.Failf(tool.Interrupted, "%v, which may have taken effect", err)
	case err != nil:
		return tool.Failf(tool.Unavailable, "the command could not be started: %v", err)
	}
	defer child.Close()
	defer context.AfterFunc(ctx, child.Kill)()
	return c.result(ctx, collect(ctx, child, stdin, c.MaxResultBytes))
}

// fill puts one call's values into the templates.
func (c *command) fill(ctx context.Context, use tool.Use) (cmd process.Command, stdin []byte, err error) {
	values, err := template.NewValues(ctx, use.Input)
	if err != nil {
		return cmd, nil, err
	}
	cmd = c.base
	line := commandLine{values: values, args: append(make([]string, 0, len(c.arguments)+1), cmd.Args...)}
	if err := line.addAll(c.arguments); err != nil {
		return cmd, nil, err
	}
	cmd.Args = line.args
	if cmd.Env, err = c.env.Append(cmd.Env, values); err != nil {
		return cmd, nil, err
	}
	if c.toolUse {
		stdin = append(exec.EncodeUse(use), '\n')
	}
	// An absent value leaves a gap here; dropping all the input would lose the other values.
	for _, part := range c.stdin.Parts() {
		text, _, err := values.Text(part)
		if err != nil {
			return cmd, nil, err
		}
		stdin = append(stdin, text...)
	}
	cmd.Stdin = len(stdin) > 0
	return cmd, stdin, nil
}
