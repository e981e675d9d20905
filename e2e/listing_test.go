package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/internal/dialect/providertest"
	"github.com/tool-gateway/gateway/tool"
)

// list fails the test unless the provider would accept the listing.
func list(t *testing.T, c harness.Client, format, query string) (tools map[string]providertest.Tool, warnings string) {
	t.Helper()
	response := c.Get("/v1/tools?format=" + format + query).Want(200)
	listed, err := providertest.CheckTools(format, []byte(response.Get("tools").Raw))
	if err != nil {
		t.Fatalf("%s%s would be refused: %v", format, query, err)
	}
	tools = map[string]providertest.Tool{}
	for _, entry := range listed {
		tools[entry.Name] = entry
	}
	return tools, strings.Join(response.Strings("warnings"), "\n")
}

func TestListingsSuitEveryProvider(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), newService(t)
	const odd = `{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"kind":{"const":"a"},"note":{"type":["string","null"]},"list":{"type":"array"}}}`
	g.Register(s.tool("odd", `"inputSchema":`+odd))
	g.Register(`{"name":"bare","webhook":{"url":"` + s.URL + `"}}`)
	registered := g.Register(s.tool("stock", `"inputSchema":{"anyOf":[{"properties":{"sku":{"type":"string"}},"required":["sku"]},{"properties":{"barcode":{"type":"string"}},"required":["barcode"]}]}`))
	mentions(t, "the warnings at registration", registered.Get("warnings").Raw, "anyOf")
	g.MustPut("/v1/sources/files", `{"builtin":"workspace"}`)
	g.MustPut("/v1/sources/find", `{"builtin":"search"}`)
	count := len(toolNames(g.Client, ""))

	for _, format := range append([]string{"strands"}, turnFormats...) {
		tools, warnings := list(t, g.Client, format, "")
		equal(t, format+" tools", len(tools), count)
		mentions(t, format+" schema", string(tools["stock"].Schema), `"sku"`, `"barcode"`, `"type":"object"`)
		mentions(t, format+" warnings", warnings, "stock")
		if strings.HasPrefix(format, "openai") || format == "anthropic" || format == "bedrock" {
			tools, warnings = list(t, g.Client, format, "&strict=true")
			equalLists(t, format+" strictness", []bool{tools["calc"].Strict, tools["odd"].Strict}, true, false)
			mentions(t, format+" strict warnings", warnings, "odd")
		} else {
			g.Get("/v1/tools?strict=true&format="+format).Problem(400, "strict")
		}
	}
	equal(t, "the schema for MCP", g.Get("/v1/tools?format=mcp").Get(`tools.#(name=="odd").inputSchema`).Raw, odd)
	g.Invoke("stock", `{}`).Want(tool.InvalidInput, "sku", "barcode")
	g.Invoke("stock", `{"barcode":"1"}`).Want(tool.Success)
	equal(t, "the stored schema", g.Get("/v1/tools/odd").Get("inputSchema").Raw, odd)
	g.Get("/v1/tools?toolsets=files").Problem(400, `"toolsets"`, "toolset,")
	g.Get("/v1/tools?format=claude").Problem(400, "claude", "anthropic")
}

func TestStrictBudget(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	for i := range 22 {
		g.Register(fmt.Sprintf(`{"name":"t%02d","builtin":"echo"}`, i))
	}
	g.MustPut("/v1/toolsets/many", `{"tools":["t*"]}`)
	tools, warnings := list(t, g.Client, "anthropic", "&strict=true&toolset=many")
	equalLists(t, "strictness", []bool{tools["t19"].Strict, tools["t20"].Strict, tools["t21"].Strict}, true, false, false)
	mentions(t, "the warnings", warnings, "t20", "t21", "20 ")
}

func TestListingETags(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	g.MustPut("/v1/toolsets/math", `{"tools":["calc"]}`)
	agent, tags := g.Agent("bot", "*"), map[string]string{}
	for _, format := range append([]string{"", "strands", "mcp"}, turnFormats...) {
		route := "/v1/tools?format=" + format
		tags[route] = agent.Get(route).Want(200).Header.Get("ETag")
		agent.With("If-None-Match", tags[route]).Get(route).Want(304)
		agent.With("If-None-Match", `"other", W/`+tags[route]).Get(route).Want(304)
		agent.With("If-None-Match", tags[route]).Get(route + "&toolset=math").Want(200)
	}
	g.Restart()
	for route, tag := range tags {
		agent.With("If-None-Match", tag).Get(route).Want(304)
	}
	g.Register(`{"name":"echo","builtin":"echo","description":"Changed."}`)
	for route, tag := range tags {
		mentions(t, route, string(agent.With("If-None-Match", tag).Get(route).Want(200).Body), "Changed.")
	}
}
