package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// serveCommand holds the settings of a gateway.
type serveCommand struct {
	Listen       string     `env:"GATEWAY_LISTEN" default:"127.0.0.1:8080" help:"The address to serve on."`
	DatabaseURL  string     `env:"GATEWAY_DATABASE_URL" placeholder:"URL" help:"A Postgres 15 or newer. Without one, a private Postgres runs in the data directory."`
	DataDir      string     `env:"GATEWAY_DATA_DIR" default:"${dataDir}" type:"path" help:"Where keys and the private Postgres are kept."`
	Tools        []string   `env:"GATEWAY_TOOLS" placeholder:"FILE" help:"A YAML file of tools, reloaded when it changes. May be repeated."`
	AllowCommand []string   `env:"GATEWAY_ALLOW_COMMAND" placeholder:"PATH" help:"A program, or a directory of programs, that tools registered over REST may run. May be repeated."`
	LogLevel     slog.Level `env:"GATEWAY_LOG_LEVEL" default:"info" help:"debug, info, warn or error."`

	Drain      time.Duration `env:"GATEWAY_DRAIN" default:"30s" group:"Operation" help:"How long running calls get to finish after SIGTERM."`
	DrainDelay time.Duration `env:"GATEWAY_DRAIN_DELAY" default:"1s" group:"Operation" help:"How long a replica goes on taking calls after it fails readiness, for load balancers to notice."`
	Retention  age           `env:"GATEWAY_RETENTION" placeholder:"AGE" group:"Operation" help:"Remove records and idle workspaces older than this, such as 30d. By default all are kept."`

	ApprovalTimeout  time.Duration `env:"GATEWAY_APPROVAL_TIMEOUT" default:"24h" group:"Approvals" help:"How long a call waits for approval before it is denied."`
	ApprovalNotifier string        `env:"GATEWAY_APPROVAL_NOTIFIER" placeholder:"TOOL" group:"Approvals" help:"A tool to call whenever a call needs approval."`

	TLSCert            string            `env:"GATEWAY_TLS_CERT" name:"tls-cert" type:"path" and:"tls" placeholder:"FILE" group:"Security" help:"Serve HTTPS with this PEM certificate chain."`
	TLSKey             string            `env:"GATEWAY_TLS_KEY" name:"tls-key" type:"path" and:"tls" placeholder:"FILE" group:"Security" help:"The certificate's PEM private key."`
	PublicURL          string            `env:"GATEWAY_PUBLIC_URL" placeholder:"URL" group:"Security" help:"The address that clients use, if a proxy stands in front."`
	AllowOrigin        []string          `env:"GATEWAY_ALLOW_ORIGIN" placeholder:"ORIGIN" group:"Security" help:"A web origin, besides loopback ones, that may use /mcp. May be repeated."`
	UnconfinedCommands bool              `env:"GATEWAY_UNCONFINED_COMMANDS" group:"Security" help:"Let commands read the gateway's keys and memory. Only for systems that cannot confine them."`
	OIDCIssuer         string            `env:"GATEWAY_OIDC_ISSUER" name:"oidc-issuer" placeholder:"URL" group:"Security" help:"Also accept JWTs from this issuer."`
	OIDCAudience       string            `env:"GATEWAY_OIDC_AUDIENCE" name:"oidc-audience" placeholder:"AUDIENCE" group:"Security" help:"The audience that a JWT must name."`
	OIDCCallerClaim    string            `env:"GATEWAY_OIDC_CALLER_CLAIM" name:"oidc-caller-claim" default:"sub" group:"Security" help:"The claim that names the caller."`
	OIDCRoleClaim      string            `env:"GATEWAY_OIDC_ROLE_CLAIM" name:"oidc-role-claim" default:"gateway_role" group:"Security" help:"The claim that gives the role. Without it a token is an agent's."`
	OIDCToolsetsClaim  string            `env:"GATEWAY_OIDC_TOOLSETS_CLAIM" name:"oidc-toolsets-claim" default:"gateway_toolsets" group:"Security" help:"The claim that lists the toolsets."`
	OIDCContext        map[string]string `env:"GATEWAY_OIDC_CONTEXT" name:"oidc-context" default:"user=sub" mapsep:"," placeholder:"NAME=CLAIM" group:"Security" help:"Context taken from claims. By default user=sub."`

	MaxBody          size  `env:"GATEWAY_MAX_BODY" default:"8MiB" group:"Limits" help:"The largest request body."`
	MaxUpload        size  `env:"GATEWAY_MAX_UPLOAD" default:"64MiB" group:"Limits" help:"The largest upload or OpenAPI document."`
	MaxDepth         count `env:"GATEWAY_MAX_DEPTH" default:"64" group:"Limits" help:"The deepest nesting of JSON."`
	MaxTurnCalls     count `env:"GATEWAY_MAX_TURN_CALLS" default:"128" group:"Limits" help:"The most calls in one turn."`
	MaxResult        size  `env:"GATEWAY_MAX_RESULT" default:"16MiB" group:"Limits" help:"The largest result read from a tool."`
	MaxPreview       size  `env:"GATEWAY_MAX_PREVIEW" default:"100KiB" group:"Limits" help:"The most text shown to a model. The record keeps all of it."`
	MaxInFlight      count `env:"GATEWAY_MAX_IN_FLIGHT" default:"4096" group:"Limits" help:"The most calls in flight."`
	MaxInFlightBytes size  `env:"GATEWAY_MAX_IN_FLIGHT_BYTES" default:"512MiB" group:"Limits" help:"The most memory for requests and results in flight."`
	MaxConnections   count `env:"GATEWAY_MAX_CONNECTIONS" default:"10000" group:"Limits" help:"The most open connections from clients. The rest wait to be accepted."`
	MaxCommands      count `env:"GATEWAY_MAX_COMMANDS" default:"64" group:"Limits" help:"The most commands running at once. The rest wait."`
	MaxWorkspace     size  `env:"GATEWAY_MAX_WORKSPACE" default:"256MiB" group:"Limits" help:"The quota of one conversation's files."`
	MaxFiles         count `env:"GATEWAY_MAX_FILES" default:"1000" group:"Limits" help:"The most files in one conversation."`
}

// Validate is called by kong.
func (c *serveCommand) Validate() error {
	if c.ApprovalTimeout < time.Millisecond || c.Drain < 0 || c.DrainDelay < 0 {
		return errors.New("--approval-timeout must be positive, and --drain and --drain-delay must not be negative")
	}
	return nil
}

// sole reports whether no other gateway can be using the database.
func (c *serveCommand) sole() bool { return c.DatabaseURL == "" }

// size is a positive number of bytes, with an optional unit.
type size int64

func (s *size) UnmarshalText(text []byte) error {
	bytes, err := humanize.ParseBytes(string(text))
	if err != nil || bytes == 0 || bytes > math.MaxInt64/16 {
		return fmt.Errorf("%q is not a size such as 8MiB", text)
	}
	*s = size(bytes)
	return nil
}

// count is a positive number.
type count int

func (c *count) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(string(text))
	if err != nil || n < 1 {
		return fmt.Errorf("%q is not a positive number", text)
	}
	*c = count(n)
	return nil
}

// age is a duration that may also be given in days. Zero means for ever.
type age time.Duration

func (a *age) UnmarshalText(text []byte) error {
	duration, err := time.ParseDuration(string(text))
	if days, ok := strings.CutSuffix(string(text), "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		duration = time.Duration(n) * 24 * time.Hour
	}
	if err != nil && len(text) > 0 || duration < 0 {
		return fmt.Errorf("%q is not an age such as 30d or 12h", text)
	}
	*a = age(duration)
	return nil
}
