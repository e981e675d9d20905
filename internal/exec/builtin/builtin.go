// Package builtin holds the tools that run inside the gateway's process.
package builtin

import (
	"context"
	"time"
	_ "time/tzdata" // a container image may have no zone files

	"github.com/tool-gateway/gateway/tool"
)

// Echo answers with its message.
func Echo() tool.Tool {
	type input struct {
		Message string `json:"message" jsonschema_description:"The text to send back."`
	}
	return tool.Func("echo", "Answer with the given message, unchanged.",
		func(_ context.Context, in input) (string, error) { return in.Message, nil }, tool.ReadOnly())
}

// CurrentTime tells the time in RFC 3339 form.
func CurrentTime() tool.Tool {
	type input struct {
		Timezone string `json:"timezone,omitempty" jsonschema_description:"An IANA time zone, such as Europe/Oslo. UTC if left out."`
	}
	return tool.Func("get_current_time", "Get the current date and time in ISO 8601 form, with the offset from UTC.",
		func(_ context.Context, in input) (tool.Result, error) {
			zone, err := time.LoadLocation(in.Timezone)
			// "Local" would be the gateway's zone, which a model takes for the user's.
			if err != nil || in.Timezone == "Local" {
				return tool.Errorf("unknown time zone %.80q; give an IANA name such as America/New_York, or UTC", in.Timezone), nil //nolint:nilerr // the result is the error
			}
			return tool.Text(time.Now().In(zone).Format(time.RFC3339)), nil
		}, tool.ReadOnly())
}
