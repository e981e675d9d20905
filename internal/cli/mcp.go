package cli

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/tool-gateway/gateway/internal/mcpserver/bridge"
)

type mcpCommand struct {
	Connection   `embed:""`
	Toolset      string `env:"GATEWAY_TOOLSET" help:"Offer only this toolset."`
	Conversation string `env:"GATEWAY_CONVERSATION" help:"The conversation that calls belong to. The workspace tools need one."`
}

func (c *mcpCommand) Run(p *program) error {
	address, key, err := c.Resolve()
	if err != nil {
		return err
	}
	config := bridge.Config{
		Endpoint: address + "/mcp",
		Header:   http.Header{"Authorization": {"Bearer " + key}},
		Log:      slog.New(slog.NewTextHandler(p.stderr, nil)),
	}
	if c.Toolset != "" {
		config.Endpoint += "/" + url.PathEscape(c.Toolset)
	}
	if c.Conversation != "" {
		config.Header.Set("Gateway-Conversation", c.Conversation)
	}
	return bridge.Run(context.Background(), config, p.stdin, p.stdout)
}
