package main

import (
	"context"
	"fmt"
	"time"

	"github.com/tool-gateway/gateway/tool"
)

type event struct {
	Message string `json:"message" jsonschema_description:"What happened."`
	Level   string `json:"level" jsonschema:"enum=info,enum=warning,enum=error,default=info"`
}

func appendEvent(ctx context.Context, e event) (string, error) {
	workspace, err := tool.WorkspaceFrom(ctx)
	if err != nil {
		return "", err
	}
	caller := tool.CallFrom(ctx).Caller
	err = workspace.Update(ctx, "events.log", func(old []byte) ([]byte, error) {
		return fmt.Appendf(old, "%s %s %s %q\n", time.Now().UTC().Format(time.RFC3339), e.Level, caller, e.Message), nil
	})
	return "Logged.", err
}
