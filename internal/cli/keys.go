package cli

import (
	"cmp"
	"strings"
	"time"

	"github.com/tool-gateway/gateway/internal/client"
)

type keysCommand struct {
	Remote `embed:""`
	List   keysList   `cmd:"" default:"1" help:"List the keys, without their values."`
	Create keysCreate `cmd:"" help:"Make a key, and print it this once."`
	Revoke keysRevoke `cmd:"" help:"Revoke a key."`
}

type keysList struct{}

func (keysList) Run(s *session) error {
	list, err := read[client.KeyList](s.api.ListKeys(s.ctx))
	if err != nil {
		return err
	}
	return s.show(list.raw, func() error {
		return table(s.program, "keys", "ID CALLER ROLE TOOLSETS CREATED EXPIRES", list.value.Keys, func(k client.Key) []string {
			return []string{k.ID, k.Caller, string(k.Role), strings.Join(k.Toolsets, ","), timestamp(k.CreatedAt), cmp.Or(timestamp(k.ExpiresAt), "never")}
		})
	})
}

type keysCreate struct {
	Caller    string      `arg:"" help:"Who holds the key. Calls, retries and workspaces belong to this name."`
	Role      client.Role `enum:"agent,approver,metrics,admin" default:"agent" help:"agent, approver, metrics or admin."`
	Toolset   []string    `placeholder:"NAME" help:"A toolset that an agent may use, or '*' for every tool. May be repeated."`
	Context   []string    `sep:"none" placeholder:"KEY=VALUE" help:"A fact that holds for each of its calls. May be repeated."`
	ExpiresIn *age        `placeholder:"AGE" help:"How long it lasts, such as 90d. By default, for ever."`
	RateLimit string      `placeholder:"RATE" help:"The most calls on each replica, such as 10/s."`
}

func (c *keysCreate) Run(s *session) error {
	facts, err := s.parseArguments(c.Context, nil)
	if err != nil {
		return err
	}
	request := client.KeyRequest{Caller: c.Caller, Role: c.Role, Toolsets: c.Toolset, RateLimit: c.RateLimit, Context: client.Context{}}
	for _, fact := range facts {
		request.Context[fact.Name] = fact.Value
	}
	if c.ExpiresIn != nil {
		if *c.ExpiresIn == 0 {
			return exitf(exitUsage, "--expires-in must be an age such as 90d, or be left out")
		}
		request.ExpiresAt = time.Now().Add(time.Duration(*c.ExpiresIn)).UTC()
	}
	key, err := read[client.Key](s.api.CreateKey(s.ctx, request))
	if err != nil {
		return err
	}
	if c.Role == client.RoleAgent && len(c.Toolset) == 0 {
		s.warn("this key has no tools; --toolset grants some, and --toolset '*' all")
	}
	return s.show(key.raw, func() error {
		s.notef("Made the %s key %s for %s. It is shown only this once.", key.value.Role, key.value.ID, key.value.Caller)
		return s.println(key.value.Key)
	})
}

type keysRevoke struct {
	ID string `arg:"" help:"The key's id, from 'gateway keys list'."`
}

func (c *keysRevoke) Run(s *session) error {
	if err := finish(s.api.RevokeKey(s.ctx, c.ID)); err != nil {
		return err
	}
	return s.confirm(nil, "Revoked the key %s.", c.ID)
}
