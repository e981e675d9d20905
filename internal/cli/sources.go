package cli

import (
	"errors"
	"strconv"
	"strings"

	"github.com/tool-gateway/gateway/internal/client"
	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
)

type sourcesCommand struct {
	Remote  `embed:""`
	List    sourcesList    `cmd:"" default:"1" help:"List the sources."`
	Show    sourcesShow    `cmd:"" help:"Show a source, its tools and its warnings."`
	Set     sourcesSet     `cmd:"" help:"Add or replace a source. For more settings, use 'gateway tools apply'."`
	Refresh sourcesRefresh `cmd:"" help:"Discover a source's tools again."`
	Delete  sourcesDelete  `cmd:"" help:"Remove a source and its tools."`
}

// SourceName is the argument of a command about one source.
type SourceName struct {
	Name string `arg:"" help:"The source."`
}

type sourcesList struct{}

func (sourcesList) Run(s *session) error {
	list, err := read[client.SourceList](s.api.ListSources(s.ctx))
	if err != nil {
		return err
	}
	return s.show(list.raw, func() error {
		return table(s.program, "sources", "NAME TOOLS WARNINGS ORIGIN FROM", list.value.Sources, func(src client.Source) []string {
			return []string{src.Name, strconv.Itoa(len(src.Tools)), strconv.Itoa(len(src.Warnings)), src.Origin, summary(place(src))}
		})
	})
}

func place(src client.Source) string {
	switch {
	case src.Builtin != "":
		return "builtin " + src.Builtin
	case src.Mcp.URL != "" || src.Mcp.Command != nil:
		return "mcp " + src.Mcp.URL + strings.Join(src.Mcp.Command, " ")
	case src.Openapi.URL != "":
		return "openapi " + src.Openapi.URL
	}
	return "openapi document"
}

type sourcesShow struct {
	SourceName `embed:""`
}

func (c *sourcesShow) Run(s *session) error {
	src, err := read[client.Source](s.api.GetSource(s.ctx, c.Name))
	if err != nil {
		return err
	}
	return s.show(src.raw, func() error {
		defer s.warn(src.value.Warnings...)
		if err := s.printFields(src.raw, "tools", "warnings"); err != nil {
			return err
		}
		return s.println("tools:\n" + indented(strings.Join(src.value.Tools, "\n")))
	})
}

type sourcesSet struct {
	SourceName `embed:""`
	Command    []string          `arg:"" optional:"" sep:"none" help:"After --, a program that speaks MCP on its standard streams."`
	MCP        string            `name:"mcp" placeholder:"URL" help:"An MCP server."`
	OpenAPI    string            `name:"openapi" placeholder:"URL|FILE" predictor:"file" help:"An OpenAPI or Swagger description."`
	Builtin    string            `placeholder:"NAME" help:"A built-in source: workspace or search."`
	BaseURL    string            `placeholder:"URL" help:"With --openapi, where the API is."`
	Header     map[string]string `mapsep:"none" placeholder:"NAME=TEMPLATE" help:"A header for each request. May be repeated."`
	Include    []string          `placeholder:"GLOB" help:"Take only these tools."`
	Exclude    []string          `placeholder:"GLOB" help:"Leave out these tools."`
}

// Validate is called by kong.
func (c *sourcesSet) Validate() error {
	places := 0
	for _, given := range []bool{c.MCP != "", c.OpenAPI != "", c.Builtin != "", len(c.Command) > 0} {
		if given {
			places++
		}
	}
	if places != 1 {
		return errors.New("give one of --mcp, --openapi, --builtin and a command")
	}
	if c.BaseURL != "" && c.OpenAPI == "" {
		return errors.New("--base-url goes with --openapi")
	}
	return nil
}

func (c *sourcesSet) Run(s *session) error {
	src := spec.Source{Name: c.Name, Builtin: c.Builtin, Include: c.Include, Exclude: c.Exclude}
	if len(c.Header) > 0 {
		src.Headers = c.Header
	}
	switch {
	case strings.Contains(c.OpenAPI, "://"):
		src.OpenAPI = &spec.OpenAPISource{URL: c.OpenAPI, BaseURL: c.BaseURL}
	case c.OpenAPI != "":
		document, err := s.readText(c.OpenAPI)
		if err != nil {
			return err
		}
		src.OpenAPI = &spec.OpenAPISource{Document: rawjson.String(document), BaseURL: c.BaseURL}
	case c.Builtin == "":
		src.MCP = &spec.MCPServer{URL: c.MCP, Command: c.Command}
	}
	return s.set(declaration{store.KindSource, c.Name, src})
}

type sourcesRefresh struct {
	SourceName `embed:""`
}

func (c *sourcesRefresh) Run(s *session) error {
	stop := s.progress("Discovering the tools of " + c.Name)
	src, err := read[client.Source](s.api.RefreshSource(s.ctx, c.Name))
	if stop(); err != nil {
		return err
	}
	s.warn(src.value.Warnings...)
	return s.confirm(src.raw, "The source %s has %s.", c.Name, plural(len(src.value.Tools), "tool"))
}

type sourcesDelete struct {
	SourceName `embed:""`
	Forced     `embed:""`
}

func (c *sourcesDelete) Run(s *session) error {
	if err := finish(s.api.DeleteSource(s.ctx, c.Name, &client.DeleteSourceParams{Force: c.Force})); err != nil {
		return err
	}
	return s.confirm(nil, "Removed the source %s and its tools.", c.Name)
}
