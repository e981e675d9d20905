package spec

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// MaxNameLength is the longest tool name that every provider accepts.
const MaxNameLength = 64

var namePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)

// CheckName refuses a name that some provider would not accept for a tool.
// Sources, toolsets, hooks and secrets follow the same rule.
func CheckName(name string) error {
	if name == "" {
		return Errorf("name", "is required")
	}
	if !namePattern.MatchString(name) {
		return Errorf("name", "%.80q must start with a letter or _, hold only letters, digits, _ and -, and have at most %d characters", name, MaxNameLength)
	}
	return nil
}

// FoldName gives the same value for names that collide, such as a-b and a_b.
func FoldName(name string) string { return strings.ReplaceAll(name, "-", "_") }

// Match reports whether a name fits a glob that has passed [CheckGlobs].
func Match(glob, name string) bool {
	// Names from a source may hold slashes, which are nothing special here.
	matched, _ := path.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return matched
}

// CheckGlobs refuses malformed globs in a list under field.
func CheckGlobs(field string, globs []string) error {
	for i, glob := range globs {
		if err := checkGlob(field+"."+strconv.Itoa(i), glob); err != nil {
			return err
		}
	}
	return nil
}

func checkGlob(field, glob string) error {
	if _, err := path.Match(glob, ""); err != nil || glob == "" {
		return Errorf(field, "%q is not a name or a glob such as crm_*", glob)
	}
	return nil
}

type key struct {
	name string
	set  bool
}

func namesSet(keys ...key) []string {
	var names []string
	for _, k := range keys {
		if k.set {
			names = append(names, k.name)
		}
	}
	return names
}

func exactlyOne(choices string, keys ...key) error {
	switch set := namesSet(keys...); len(set) {
	case 0:
		return Errorf("", "needs one of %s", choices)
	case 1:
		return nil
	default:
		return Errorf(set[1], "cannot be combined with %s", set[0])
	}
}

// onlyWhen refuses keys that would have no effect.
func onlyWhen(applies bool, what string, keys ...key) error {
	if set := namesSet(keys...); !applies && len(set) > 0 {
		return Errorf(set[0], "applies only to %s", what)
	}
	return nil
}

// Check finds the mistakes that show without compiling the tool.
func (t *Tool) Check() error {
	isCommand := t.Command != nil
	return cmp.Or(
		CheckName(t.Name),
		exactlyOne("webhook, command, builtin or tool, to say what runs",
			key{"webhook", t.Webhook != nil}, key{"command", isCommand}, key{"builtin", t.Builtin != ""},
			key{"tool", t.Base != ""}, key{"mcp", t.MCP != nil}),
		onlyWhen(isCommand, "a command", key{"dir", t.Dir != ""}, key{"env", t.Env != nil}, key{"stdin", t.Stdin != ""},
			key{"okExitCodes", t.OKExitCodes != nil}, key{"sandbox", t.Sandbox != nil}),
		onlyWhen(isCommand || t.Webhook != nil, "a command or a webhook", key{"protocol", t.Protocol != ""}),
		onlyWhen(t.Base != "", "a tool that names its base under `tool`", key{"bind", t.Bind != nil}),
		onlyWhen(t.Base == "", "a tool that binds no other", key{"parameters", t.Parameters != nil}, key{"inputSchema", t.InputSchema != nil}),
		onlyWhen(t.InputSchema == nil, "a tool without inputSchema", key{"parameters", t.Parameters != nil}),
		t.checkValues(),
	)
}

func (t *Tool) checkValues() error {
	switch {
	case t.Protocol != "" && t.Protocol != ProtocolToolUse:
		return Errorf("protocol", "must be %s, or left out", ProtocolToolUse)
	case t.MaxResultBytes < 0:
		return Errorf("maxResultBytes", "must be positive")
	case t.MaxConcurrency < 0:
		return Errorf("maxConcurrency", "must be positive")
	}
	return nil
}

// Check finds the mistakes that show without reaching the source.
func (s *Source) Check() error {
	err := cmp.Or(
		CheckName(s.Name),
		exactlyOne("mcp, openapi or builtin", key{"mcp", s.MCP != nil}, key{"openapi", s.OpenAPI != nil}, key{"builtin", s.Builtin != ""}),
		CheckGlobs("include", s.Include),
		CheckGlobs("exclude", s.Exclude),
	)
	switch {
	case err != nil:
		return err
	case s.MCP != nil && (s.MCP.URL == "") == (len(s.MCP.Command) == 0):
		return Errorf("mcp", "needs either url or command")
	case s.OpenAPI != nil && (s.OpenAPI.URL == "") == (s.OpenAPI.Document == nil):
		return Errorf("openapi", "needs either url or document")
	}
	isProcess := s.MCP != nil && s.MCP.URL == ""
	return cmp.Or(
		onlyWhen(isProcess, "an MCP server that is started as a command", key{"env", s.Env != nil}, key{"sandbox", s.Sandbox != nil}),
		onlyWhen(!isProcess && s.Builtin == "", "a source that is reached over HTTP", key{"headers", s.Headers != nil}, key{"oauth2", s.OAuth2 != nil}),
	)
}

// Check finds the mistakes in a toolset.
func (t *Toolset) Check() error {
	if t.Tools == nil {
		return Errorf("tools", "is required: a list of tool names and globs")
	}
	return cmp.Or(CheckName(t.Name), CheckGlobs("tools", t.Tools))
}

// Check finds the mistakes in a hook.
func (h *Hook) Check() error {
	if h.When != PreToolCall && h.When != PostToolCall {
		return Errorf("when", "must be %s or %s", PreToolCall, PostToolCall)
	}
	return cmp.Or(CheckName(h.Name), checkGlob("matcher", h.Matcher))
}
