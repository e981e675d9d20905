package cli

import (
	"cmp"
	jsonv1 "encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tool-gateway/gateway/internal/client"
	"github.com/tool-gateway/gateway/internal/rawjson"
)

type toolsCommand struct {
	Remote   `embed:""`
	List     toolsList     `cmd:"" default:"withargs" help:"List or search the tools."`
	Show     toolsShow     `cmd:"" help:"Show a tool and its parameters."`
	Apply    toolsApply    `cmd:"" help:"Register or replace what a tools file declares."`
	Delete   toolsDelete   `cmd:"" help:"Remove a tool. Its versions and calls are kept."`
	Versions toolsVersions `cmd:"" help:"List a tool's versions."`
	Rollback toolsRollback `cmd:"" help:"Restore an earlier version of a tool."`
}

// ToolName is the argument of a command about one tool.
type ToolName struct {
	Name string `arg:"" predictor:"tool" help:"The tool."`
}

// Forced is the flag of a command that removes what a tools file can declare.
type Forced struct {
	Force bool `help:"Remove it although it came from a tools file that is no longer loaded."`
}

type toolsList struct {
	Toolset string `help:"Only the tools of this toolset."`
	Search  string `short:"s" placeholder:"WORDS" help:"Only the best matches for these words."`
	Format  string `predictor:"format" help:"Print the listing as a provider takes it: ${formats}."`
	Strict  bool   `help:"With --format, use the provider's strict mode."`
}

const searchResults = 20

func (c *toolsList) Run(s *session) error {
	params := &client.ListToolsParams{Toolset: c.Toolset, Q: c.Search, Limit: searchResults, Format: client.ListFormat(c.Format), Strict: c.Strict}
	list, err := read[client.ToolList](s.api.ListTools(s.ctx, params))
	if err != nil {
		return err
	}
	return s.show(list.raw, func() error {
		defer s.warn(list.value.Warnings...)
		if c.Format != "" {
			return s.printJSON(list.value.Tools)
		}
		tools, err := decodeAll[client.Tool](list.value.Tools)
		if err != nil {
			return err
		}
		return table(s.program, "tools", "NAME VERSION RUNS EFFECTS DESCRIPTION", tools, func(t client.Tool) []string {
			return []string{t.Name, strconv.Itoa(t.Version), runs(t), effects(t), summary(t.Description)}
		})
	})
}

func decodeAll[T any](raws []jsonv1.RawMessage) (values []T, err error) {
	err = json.Unmarshal(rawjson.Array(raws...), &values)
	return values, err
}

// runs is empty for an agent, who is not told.
func runs(t client.Tool) string {
	switch {
	case t.Builtin != "":
		return "builtin"
	case t.Webhook.URL != "":
		return "webhook"
	case t.Command != nil:
		return "command"
	case t.Mcp.Source != "":
		return "mcp"
	case t.Tool != "":
		return "bound"
	}
	return ""
}

func effects(t client.Tool) string {
	switch {
	case t.ReadOnly:
		return "read-only"
	case t.Idempotent:
		return "idempotent"
	}
	return "side effects"
}

// listed returns the tools as listed, where built-in and bound ones have their schemas too.
func (s *session) listed() (map[string]client.Tool, error) {
	list, err := read[struct {
		Tools []client.Tool `json:"tools"`
	}](s.api.ListTools(s.ctx, &client.ListToolsParams{Limit: searchResults}))
	tools := map[string]client.Tool{}
	for _, t := range list.value.Tools {
		tools[t.Name] = t
	}
	return tools, err
}

type toolsShow struct {
	ToolName `embed:""`
}

func (c *toolsShow) Run(s *session) error {
	stored, err := read[client.Tool](s.api.GetTool(s.ctx, c.Name))
	if err != nil {
		return err
	}
	return s.show(stored.raw, func() error {
		tools, err := s.listed()
		if err != nil {
			return err
		}
		resolved := tools[stored.value.Name]
		if err := s.printFields(stored.raw, "description", "parameters", "inputSchema"); err != nil {
			return err
		}
		if resolved.Description != "" {
			fmt.Fprintf(s.stdout, "\n%s\n", indented(resolved.Description))
		}
		fmt.Fprintln(s.stdout)
		input := newShape(resolved.InputSchema)
		return table(s.program, "parameters", "PARAMETER TYPE REQUIRED DEFAULT DESCRIPTION", input.propertyNames(), func(name string) []string {
			parameter, required := input.property(name), "no"
			if input.requires(name) {
				required = "yes"
			}
			return []string{name, summary(typeName(parameter)), required, string(parameter.first("default")), rawjson.Text(parameter.first("description"))}
		})
	})
}

func typeName(s shape) string {
	var choices []string
	for _, choice := range s.choices() {
		choices = append(choices, rawjson.Text(choice))
	}
	if choices != nil {
		return strings.Join(choices, "|")
	}
	types := s.types()
	if i, items := slices.Index(types, "array"), s.items().types(); i >= 0 && len(items) == 1 {
		types[i] = "array of " + items[0]
	}
	return cmp.Or(strings.Join(types, "|"), "any")
}

type toolsDelete struct {
	ToolName `embed:""`
	Forced   `embed:""`
}

func (c *toolsDelete) Run(s *session) error {
	if err := finish(s.api.DeleteTool(s.ctx, c.Name, &client.DeleteToolParams{Force: c.Force})); err != nil {
		return err
	}
	return s.confirm(nil, "Removed the tool %s.", c.Name)
}

type toolsVersions struct {
	ToolName `embed:""`
}

func (c *toolsVersions) Run(s *session) error {
	list, err := read[client.ToolVersionList](s.api.ListToolVersions(s.ctx, c.Name))
	if err != nil {
		return err
	}
	return s.show(list.raw, func() error {
		specs := map[int]rawjson.Object{}
		for i, raw := range rawjson.Items(rawjson.Members(list.raw).Get("versions")) {
			specs[list.value.Versions[i].Version] = rawjson.Members(rawjson.Members(raw).Get("spec"))
		}
		return table(s.program, "versions", "VERSION TIME BY CHANGE", list.value.Versions, func(v client.ToolVersion) []string {
			return []string{strconv.Itoa(v.Version), timestamp(v.At), v.Actor, describeChange(specs[v.Version-1], specs[v.Version])}
		})
	})
}

// describeChange names the keys in which two versions differ.
func describeChange(before, after rawjson.Object) string {
	if after == nil {
		return "deleted"
	}
	if before == nil {
		return "created"
	}
	var keys []string
	for _, member := range slices.Concat(after, before) {
		if !slices.Equal(before.Get(member.Name), after.Get(member.Name)) {
			keys = appendNew(keys, member.Name)
		}
	}
	return strings.Join(keys, ", ")
}

type toolsRollback struct {
	ToolName `embed:""`
	Version  count `arg:"" help:"The version to restore, from 'gateway tools versions'."`
}

func (c *toolsRollback) Run(s *session) error {
	restored, err := read[client.Tool](s.api.RollbackTool(s.ctx, c.Name, client.Rollback{Version: int(c.Version)}))
	if err != nil {
		return err
	}
	s.warn(restored.value.Warnings...)
	return s.confirm(restored.raw, "Restored version %d of %s, as version %d.", c.Version, c.Name, restored.value.Version)
}
