package builtin

import (
	"context"
	"errors"

	"github.com/tool-gateway/gateway/tool"
)

// Guard makes someone else's Go tool safe to serve: a panic is an error result,
// and Invoke returns when its context ends. Code that ignores the context
// cannot be stopped, so it runs on and its result is dropped.
func Guard(t tool.Tool) tool.Tool { return guarded{t} }

type guarded struct{ tool.Tool }

func (g guarded) Invoke(ctx context.Context, use tool.Use) tool.Result {
	if ctx.Err() != nil {
		return tool.Failf(tool.Unavailable, "the call ended before the tool was started")
	}
	done := make(chan tool.Result, 1)
	go func() {
		var result tool.Result
		returned := false
		defer func() {
			if cause := recover(); cause != nil {
				result = tool.Errorf("the tool panicked: %v", cause)
			} else if !returned { // runtime.Goexit
				result = tool.Errorf("the tool ended without a result")
			}
			done <- result
		}()
		result = g.Tool.Invoke(ctx, use)
		returned = true
	}()
	select {
	case result := <-done:
		// A tool that gives up with its context reports an ordinary error.
		if ctx.Err() == nil || result.Outcome != tool.ToolError {
			return result
		}
	case <-ctx.Done():
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return tool.Failf(tool.Timeout, "the tool did not finish in time; it may have taken effect")
	}
	return tool.Failf(tool.Interrupted, "the tool was interrupted; it may have taken effect")
}
