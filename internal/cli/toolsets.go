package cli

import (
	"strings"

	"github.com/tool-gateway/gateway/internal/client"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
)

type toolsetsCommand struct {
	Remote `embed:""`
	List   toolsetsList   `cmd:"" default:"1" help:"List the toolsets."`
	Set    toolsetsSet    `cmd:"" help:"Add or replace a toolset."`
	Delete toolsetsDelete `cmd:"" help:"Remove a toolset. Its tools stay."`
}

type toolsetsList struct{}

func (toolsetsList) Run(s *session) error {
	list, err := read[client.ToolsetList](s.api.ListToolsets(s.ctx))
	if err != nil {
		return err
	}
	return s.show(list.raw, func() error {
		return table(s.program, "toolsets", "NAME ORIGIN TOOLS", list.value.Toolsets, func(t client.Toolset) []string {
			return []string{t.Name, t.Origin, strings.Join(t.Tools, ", ")}
		})
	})
}

type toolsetsSet struct {
	Name  string   `arg:"" help:"The toolset."`
	Tools []string `arg:"" predictor:"tool" help:"Names and globs, such as 'crm_*'."`
}

func (c *toolsetsSet) Run(s *session) error {
	return s.set(declaration{store.KindToolset, c.Name, spec.Toolset{Name: c.Name, Tools: c.Tools}})
}

type toolsetsDelete struct {
	Name   string `arg:"" help:"The toolset."`
	Forced `embed:""`
}

func (c *toolsetsDelete) Run(s *session) error {
	if err := finish(s.api.DeleteToolset(s.ctx, c.Name, &client.DeleteToolsetParams{Force: c.Force})); err != nil {
		return err
	}
	return s.confirm(nil, "Removed the toolset %s.", c.Name)
}
