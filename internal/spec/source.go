package spec

import "encoding/json"

// Source brings many tools from one place. Exactly one of MCP, OpenAPI and Builtin is set.
type Source struct {
	Name    string         `json:"name"`
	MCP     *MCPServer     `json:"mcp,omitzero"`
	OpenAPI *OpenAPISource `json:"openapi,omitzero"`
	Builtin string         `json:"builtin,omitzero"`

	// Headers and Env are templates that may use secrets and context.
	Headers map[string]string `json:"headers,omitzero"`
	Env     map[string]string `json:"env,omitzero"`
	OAuth2  *OAuth2           `json:"oauth2,omitzero"`
	Sandbox *Sandbox          `json:"sandbox,omitzero"`

	// Prefix starts each tool's name. Unset, it is the source's name and an underscore.
	Prefix *string `json:"prefix,omitzero"`
	// Include and Exclude are globs, and the keys of Overrides are names, as the source spells them.
	Include   []string            `json:"include,omitzero"`
	Exclude   []string            `json:"exclude,omitzero"`
	Overrides map[string]Override `json:"overrides,omitzero"`
}

// MCPServer is reached at URL, or started with Command.
type MCPServer struct {
	URL     string   `json:"url,omitzero"`
	Command []string `json:"command,omitzero"`
	Dir     string   `json:"dir,omitzero"`
	// TrustHints believes the server's readOnlyHint and idempotentHint.
	TrustHints bool `json:"trustHints,omitzero"`
}

// OpenAPISource is an API description, fetched from URL or given as Document.
type OpenAPISource struct {
	URL string `json:"url,omitzero"`
	// Document is the description itself, or a string that holds its JSON or YAML.
	Document json.RawMessage `json:"document,omitzero"`
	BaseURL  string          `json:"baseUrl,omitzero"`
}

// Override changes one tool of a source.
type Override struct {
	Name        string `json:"name,omitzero"`
	Description string `json:"description,omitzero"`
	Settings
}

// Toolset is a named group of tools, given by names and globs.
type Toolset struct {
	Name  string   `json:"name"`
	Tools []string `json:"tools"`
}

// The moments at which a hook can run.
const (
	PreToolCall  = "preToolCall"
	PostToolCall = "postToolCall"
)

// Hook runs Tool before or after each call of the tools that Matcher, a glob, names.
type Hook struct {
	Name    string `json:"name"`
	When    string `json:"when"`
	Matcher string `json:"matcher"`
	Tool    string `json:"tool"`
}
