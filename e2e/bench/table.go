package main

import (
	"fmt"
	"slices"
)

const (
	busy      = 256 // connections, or calls in flight
	turnSize  = 8
	catalogue = 1000
)

func table() []row {
	return slices.Concat(callRows(), turnRows(), listRows(), scaleRows(), otherRows())
}

func shop() server { return gateway("gateway", 0) }

func ordering(connections int) side {
	return side{"gateway", shop(), invoke("order", orderInput).at(connections)}
}

func toolboxREST(connections int) side {
	return side{"Toolbox REST", toolbox(0), post("/api/tool/order/invoke", orderInput).at(connections)}
}

func callRows() []row {
	rows := []row{
		versus("webhook-256", "Webhook with side effects, 256 connections", ordering(busy), toolboxREST(busy), 2,
			figure{"p99", "ms", p99(0), "Toolbox REST", p99(1), goal{atMost: 0.5}},
			figure{"peak memory", "MiB", memory(0), "Toolbox REST", memory(1), goal{atMost: 0.6}},
			figure{label: "memory of Postgres", unit: "MiB", ours: func(r round) float64 { return r[0].postgresMemory }}),
		versus("webhook-64", "Webhook with side effects, 64 connections", ordering(64), toolboxREST(64), 1.5),
		versus("read-only", "`readOnly` webhook, 256 connections",
			side{"gateway", shop(), invoke("lookup", orderInput).at(busy)}, toolboxREST(busy), 2.7),
		versus("floor", "Webhook with side effects, 256 connections, against the floor",
			ordering(busy), side{"nginx as a plain proxy", nginxProxy(), post("/order", orderInput).at(busy)}, 0),
		versus("secret", "Agent key and a secret header, 256 connections",
			side{"gateway", withSecret(), invoke("order_signed_in", orderInput).at(busy)},
			side{"admin key, no secret", withSecret(), invoke("order", orderInput).asAdmin().at(busy)}, 0.95),
		versus("command", "Command (`/bin/echo`), confined, 64 connections",
			side{"gateway", shop(), invoke("say", sayInput).at(64)},
			side{"webhook", hookServer(), post("/hooks/say", sayInput).at(64)}, 1),
		{
			"latency", "One connection",
			[]side{ordering(1), {"upstream directly", upstream(), post("/order", orderInput).at(1)}, {"bare commit", shop(), bareCommits}},
			[]figure{{
				"time added", "ms", func(r round) float64 { return r[0].p50 - r[1].p50 },
				"two bare commits and 0.3 ms", func(r round) float64 { return 2*r[2].p50 + 0.3 }, goal{atMost: 1},
			}},
		},
	}
	for _, revision := range []string{olderMCP, newerMCP} {
		call := mcpCall(revision, "order").at(busy)
		rows = append(rows, versus("mcp-"+revision, "MCP "+revision+" `tools/call`, 256 connections",
			side{"gateway", shop(), call}, side{"Toolbox MCP", toolbox(0), call}, 2))
	}
	return rows
}

func turnRows() (rows []row) {
	for _, format := range turnFormats() {
		rows = append(rows, versus("turn-"+format.name, "Turns of 8 `readOnly` calls, 256 calls in flight, "+format.name,
			side{"gateway", shop(), format.turn("lookup").at(busy / turnSize)}, toolboxREST(busy), 4))
	}
	return rows
}

func listRows() (rows []row) {
	const connections = 8
	ours, theirs := gateway("gateway", catalogue), toolbox(catalogue)
	for _, format := range []string{"bedrock", "anthropic", "openai", "openai-responses", "gemini", "strands", "mcp"} {
		rows = append(rows, versus("list-"+format, "Listing 1,000 tools, "+format,
			side{"gateway", ours, get("/v1/tools?format=" + format).listing(catalogue).at(connections)},
			side{"Toolbox REST", theirs, get("/api/toolset").listing(catalogue).at(connections)}, 10))
	}
	overMCP := mcpRequest(olderMCP, "tools/list", "").listing(catalogue).at(connections)
	return append(rows,
		versus("list-over-mcp", "Listing 1,000 tools, MCP `tools/list`", side{"gateway", ours, overMCP}, side{"Toolbox MCP", theirs, overMCP}, 10),
		row{
			"search", "Searching 1,000 tools, 8 connections",
			[]side{{"gateway", ours, get("/v1/tools?q=archive+invoice").listing(20).at(connections)}},
			[]figure{{unit: perSecond, ours: rate(0)}, {label: "median", unit: "ms", ours: p50(0)}},
		})
}

func scaleRows() []row {
	crowded := gateway("crowded gateway", 10_000)
	many := versus("many-tools", "10,000 registered tools, 256 connections",
		side{"gateway", crowded, ordering(busy).probe}, side{"a handful of tools", shop(), ordering(busy).probe}, 0.95,
		within("one registration", "ms", p50(2), 20))
	many.sides = append(many.sides, side{"registration", crowded, registrations})

	return []row{many, sizeRow(), {
		"start", "Start to ready, with 1,000 tools and earlier calls",
		[]side{{"start", gateway("gateway", catalogue), restart}, {"calls between starts", gateway("gateway", catalogue), ordering(busy).probe}},
		[]figure{within("", "ms", p50(0), 500)},
	}, {
		"import", "Importing GitHub's OpenAPI description",
		[]side{{"import", shop(), importGitHub}, {"start", shop(), restart}},
		[]figure{
			within("time", "ms", p50(0), 5000),
			within("peak memory", "MiB", memory(0), 1024),
			{"operations imported", "%", func(r round) float64 { return 100 * r[0].share }, "all", fixed(100), goal{atLeast: 0.99}},
			within("start to ready afterwards", "ms", p50(1), 1000),
		},
	}}
}

// sizeRow takes growth as linear if ten times the size costs at most twelve times as much.
func sizeRow() row {
	r := row{id: "size", work: "Large inputs and results, one connection"}
	linear := goal{atMost: 12}
	for i, kilobytes := range []int{10, 100, 1000} {
		label := fmt.Sprintf("%s KB", number(float64(kilobytes)))
		r.sides = append(r.sides, side{label, gateway(label, 0), invoke("mirror", textInput(kilobytes*1000)).at(1)})
		if i > 0 {
			allocated := func(side int) reading { return func(r round) float64 { return r[side].allocated } }
			r.figures = append(r.figures,
				figure{"time at " + label, "ms", p50(i), r.sides[i-1].label, p50(i - 1), linear},
				figure{"memory allocated at " + label, "MiB", allocated(i), r.sides[i-1].label, allocated(i - 1), linear})
		}
	}
	return r
}

// otherRows have no goals. They show whether some less common work is out of line.
func otherRows() []row {
	const connections = 64
	unusual := func(id, work string, on server, l load) row {
		return versus(id, work+", 64 connections", side{"gateway", on, l.at(connections)},
			side{"a plain call", on, ordering(connections).probe}, 0)
	}
	direct := side{"that server directly", toolbox(0), mcpCall(olderMCP, "order").at(connections)}
	return []row{
		{
			"mcp-source", "A tool of an MCP source (Toolbox), 64 connections",
			[]side{direct, {"gateway", withSource(direct.server), invoke("shop_order", orderInput).at(connections)}},
			[]figure{{unit: perSecond, ours: rate(1), against: direct.label, theirs: rate(0)}},
		},
		unusual("nested", "A nested schema and 20 items", shop(), invoke("order_many", basketInput(20))),
		unusual("github", "An operation of GitHub's API", withGitHub(),
			invoke("github_issues_create", `{"owner":"shop","repo":"orders","title":"A-1042 is late","labels":["late","parcel"]}`)),
		unusual("tool-error", "Error results", shop(), invoke("refuse", orderInput).failing("tool_error", "sold out")),
		unusual("invalid-input", "Invalid input", shop(), invoke("order", `{"sku":"A-1"}`).failing("invalid_input", "count")),
		unusual("replay", "Replays of one call", shop(), replay("order", orderInput)),
		unusual("workspace", "Reading a workspace file", withWorkspace(), readFile()),
	}
}
