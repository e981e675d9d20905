// Package spec holds what operators write: tools, sources, toolsets and hooks,
// in the one shape shared by the REST API, the tools file and the database.
package spec

import (
	"cmp"
	"encoding/json"
)

// ProtocolToolUse hands a command or webhook the whole ToolUse and expects a ToolResult.
const ProtocolToolUse = "toolUse"

// Tool defines one tool. Exactly one of Builtin, Webhook, Command, MCP and Base says what runs.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	// Parameters is shorthand for InputSchema.
	Parameters   json.RawMessage `json:"parameters,omitzero"`
	InputSchema  json.RawMessage `json:"inputSchema,omitzero"`
	OutputSchema json.RawMessage `json:"outputSchema,omitzero"`

	Settings

	Protocol string   `json:"protocol,omitzero"`
	Builtin  string   `json:"builtin,omitzero"`
	Webhook  *Webhook `json:"webhook,omitzero"`
	MCP      *MCPTool `json:"mcp,omitzero"`

	Command     []Argument        `json:"command,omitzero"`
	Dir         string            `json:"dir,omitzero"`
	Env         map[string]string `json:"env,omitzero"`
	Stdin       string            `json:"stdin,omitzero"`
	OKExitCodes []int             `json:"okExitCodes,omitzero"`
	Sandbox     *Sandbox          `json:"sandbox,omitzero"`

	Base string                     `json:"tool,omitzero"`
	Bind map[string]json.RawMessage `json:"bind,omitzero"`
}

// MCPTool points at a tool of an MCP source.
type MCPTool struct {
	Source string `json:"source"`
	// Tool is the name on the server.
	Tool string `json:"tool"`
}

// Settings are the keys that a tool can inherit: from its file's defaults, or from the tool it binds.
type Settings struct {
	ReadOnly       *bool    `json:"readOnly,omitzero"`
	Idempotent     *bool    `json:"idempotent,omitzero"`
	Approval       *bool    `json:"approval,omitzero"`
	Timeout        Duration `json:"timeout,omitzero"`
	ErrorWhen      string   `json:"errorWhen,omitzero"`
	Select         string   `json:"select,omitzero"`
	MaxResultBytes int      `json:"maxResultBytes,omitzero"`
	MaxConcurrency int      `json:"maxConcurrency,omitzero"`
	RateLimit      Rate     `json:"rateLimit,omitzero"`
}

// Over returns s with its unset keys taken from inherited.
func (s Settings) Over(inherited Settings) Settings {
	return Settings{
		ReadOnly:       cmp.Or(s.ReadOnly, inherited.ReadOnly),
		Idempotent:     cmp.Or(s.Idempotent, inherited.Idempotent),
		Approval:       cmp.Or(s.Approval, inherited.Approval),
		Timeout:        cmp.Or(s.Timeout, inherited.Timeout),
		ErrorWhen:      cmp.Or(s.ErrorWhen, inherited.ErrorWhen),
		Select:         cmp.Or(s.Select, inherited.Select),
		MaxResultBytes: cmp.Or(s.MaxResultBytes, inherited.MaxResultBytes),
		MaxConcurrency: cmp.Or(s.MaxConcurrency, inherited.MaxConcurrency),
		RateLimit:      cmp.Or(s.RateLimit, inherited.RateLimit),
	}
}
