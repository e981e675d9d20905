package mcpclient

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/tool-gateway/gateway/internal/outbound"
	"github.com/tool-gateway/gateway/internal/process"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
	"github.com/tool-gateway/gateway/tool"
)

// Allowed checks the program of a source that came over REST. A refusal wraps [spec.ErrCommandNotAllowed].
func Allowed(src spec.Source, allow process.Allowlist) error {
	if src.MCP == nil || len(src.MCP.Command) == 0 {
		return nil
	}
	return allow.Check(programOf(src))
}

func programOf(src spec.Source) process.Program {
	return process.Program{
		Name: src.MCP.Command[0], Dir: src.MCP.Dir, Env: src.Env, Sandbox: src.Sandbox,
		NameField: "mcp.command.0", DirField: "mcp.dir",
	}
}

// upstream is one definition of a server, with a slot for each set of credentials that it is called with.
type upstream struct {
	pool   *Pool
	source spec.Source
	// contextNames are the context values that the credentials use.
	contextNames []string

	credentials *outbound.Credentials // over HTTP
	breaker     *outbound.Breaker
	env         process.Env // over stdio

	slots map[string]*slot // by fingerprint
	// byOpener finds the slot that an end user's changed secret has made obsolete.
	byOpener map[string]*slot
	retired  bool
}

func newUpstream(p *Pool, src spec.Source) (*upstream, error) {
	if src.MCP == nil || (src.MCP.URL == "") == (len(src.MCP.Command) == 0) {
		return nil, spec.Errorf("mcp", "needs either url or command")
	}
	u := &upstream{pool: p, source: src, slots: map[string]*slot{}, byOpener: map[string]*slot{}}
	prepare := u.prepareHTTP
	if u.isStdio() {
		prepare = u.prepareStdio
	}
	if err := prepare(); err != nil {
		return nil, err
	}
	texts := slices.AppendSeq(slices.Collect(maps.Values(src.Headers)), maps.Values(src.Env))
	if src.OAuth2 != nil {
		texts = append(texts, src.OAuth2.ClientID, src.OAuth2.ClientSecret)
	}
	for _, text := range texts {
		parsed, _ := template.Parse(text) // checked above
		for _, part := range parsed.Parts() {
			if part.Kind == template.Context {
				u.contextNames = append(u.contextNames, part.Name)
			}
		}
	}
	return u, nil
}

func (u *upstream) isStdio() bool { return u.source.MCP.URL == "" }

func (u *upstream) prepareHTTP() error {
	src := u.source
	if len(src.Env) > 0 || src.Sandbox != nil || src.MCP.Dir != "" {
		return spec.Errorf("mcp.url", "cannot be combined with env, sandbox or dir, which are for a command")
	}
	if err := refusePlaceholder("mcp.url", src.MCP.URL, "headers"); err != nil {
		return err
	}
	endpoint, err := outbound.ParseURL(src.MCP.URL)
	if err != nil {
		return &spec.FieldError{Field: "mcp.url", Err: err}
	}
	u.breaker = u.pool.http.Breakers.For(outbound.Origin(endpoint) + endpoint.Path)
	headers, err := outbound.ParseHeaders(src.Headers, nil)
	if err != nil {
		return err
	}
	u.credentials, err = u.pool.http.Credentials(headers, src.OAuth2)
	return err
}

func (u *upstream) prepareStdio() (err error) {
	src := u.source
	if len(src.Headers) > 0 || src.OAuth2 != nil {
		return spec.Errorf("mcp.command", "cannot be combined with headers or oauth2, which are for a url")
	}
	for i, argument := range src.MCP.Command {
		if err := refusePlaceholder(fmt.Sprintf("mcp.command.%d", i), argument, "env"); err != nil {
			return err
		}
	}
	u.env, err = process.ParseEnv(src.Env, nil)
	return err
}

// refusePlaceholder keeps what was meant as a template from being sent as it stands.
func refusePlaceholder(field, text, instead string) error {
	if parsed, _ := template.Parse(text); parsed.Uses(template.Secret) || parsed.Uses(template.Context) {
		return spec.Errorf(field, "is not a template; pass secrets and context in %s", instead)
	}
	return nil
}

// serves reports whether src reaches the same server in the same way. Filters and overrides may differ.
func (u *upstream) serves(src spec.Source) bool {
	own := u.source
	return src.Name == own.Name && src.MCP != nil &&
		src.MCP.URL == own.MCP.URL && src.MCP.Dir == own.MCP.Dir && slices.Equal(src.MCP.Command, own.MCP.Command) &&
		maps.Equal(src.Headers, own.Headers) && maps.Equal(src.Env, own.Env) &&
		reflect.DeepEqual(src.OAuth2, own.OAuth2) && reflect.DeepEqual(src.Sandbox, own.Sandbox)
}

// identity is who a call is to the server. Calls share a connection only if it cannot tell them apart.
type identity struct {
	header      http.Header
	env         []string
	fingerprint string
	// opener is the end user and context that the credentials were resolved for.
	opener string
}

// identify resolves the credentials for every call, so that the call's own scrubber learns them.
func (u *upstream) identify(ctx context.Context) (identity, error) {
	values, err := template.NewValues(ctx, nil)
	if err != nil {
		return identity{}, err
	}
	var id identity
	if u.isStdio() {
		id.env, err = u.env.Append(nil, values)
		id.fingerprint = strings.Join(id.env, "\x00")
	} else {
		id.header = http.Header{}
		err = u.credentials.Apply(ctx, values, id.header)
		var wire strings.Builder
		_ = id.header.Write(&wire)
		id.fingerprint = wire.String()
	}
	facts := tool.CallFrom(ctx).Context
	id.opener = string(facts["user"])
	for _, name := range u.contextNames {
		id.opener += "\x00" + string(facts[name])
	}
	return id, err
}
