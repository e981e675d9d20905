package cli

import "github.com/tool-gateway/gateway/internal/client"

type approveCommand struct {
	Remote `embed:""`
	CallID `embed:""`
	Reason string `short:"r" help:"A note for the record."`
}

func (c *approveCommand) Run(s *session) error {
	call, err := read[client.Call](s.api.ApproveCall(s.ctx, c.ID, client.Decision{Reason: c.Reason}))
	return s.decided("Approved", call, err)
}

type denyCommand struct {
	Remote `embed:""`
	CallID `embed:""`
	Reason string `short:"r" help:"Why. The model reads it."`
}

func (c *denyCommand) Run(s *session) error {
	call, err := read[client.Call](s.api.DenyCall(s.ctx, c.ID, client.Decision{Reason: c.Reason}))
	return s.decided("Denied", call, err)
}

type cancelCommand struct {
	Remote `embed:""`
	CallID `embed:""`
}

func (c *cancelCommand) Run(s *session) error {
	call, err := read[client.Call](s.api.CancelCall(s.ctx, c.ID))
	return s.decided("Canceled", call, err)
}

func (s *session) decided(verb string, call reply[client.Call], err error) error {
	if err != nil {
		return err
	}
	return s.confirm(call.raw, "%s the call of %s by %s.", verb, call.value.Tool, call.value.Caller)
}
