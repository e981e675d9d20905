package cli

import (
	"github.com/tool-gateway/gateway/internal/client"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
)

type hooksCommand struct {
	Remote `embed:""`
	List   hooksList   `cmd:"" default:"1" help:"List the hooks."`
	Set    hooksSet    `cmd:"" help:"Add or replace a hook."`
	Delete hooksDelete `cmd:"" help:"Remove a hook."`
}

type hooksList struct{}

func (hooksList) Run(s *session) error {
	list, err := read[client.HookList](s.api.ListHooks(s.ctx))
	if err != nil {
		return err
	}
	return s.show(list.raw, func() error {
		return table(s.program, "hooks", "NAME WHEN MATCHER TOOL ORIGIN", list.value.Hooks, func(h client.Hook) []string {
			return []string{h.Name, string(h.When), h.Matcher, h.Tool, h.Origin}
		})
	})
}

type hooksSet struct {
	Name    string `arg:"" help:"The hook."`
	When    string `required:"" enum:"preToolCall,postToolCall" help:"preToolCall or postToolCall."`
	Matcher string `required:"" placeholder:"GLOB" help:"The tools whose calls it sees."`
	Tool    string `required:"" predictor:"tool" help:"The tool to run."`
}

func (c *hooksSet) Run(s *session) error {
	return s.set(declaration{store.KindHook, c.Name, spec.Hook(*c)})
}

type hooksDelete struct {
	Name   string `arg:"" help:"The hook."`
	Forced `embed:""`
}

func (c *hooksDelete) Run(s *session) error {
	if err := finish(s.api.DeleteHook(s.ctx, c.Name, &client.DeleteHookParams{Force: c.Force})); err != nil {
		return err
	}
	return s.confirm(nil, "Removed the hook %s.", c.Name)
}
