package tool

import (
	"encoding/json"
	"fmt"
)

// Outcome says how a call ended, or where it stands.
type Outcome string

// Outcomes of a finished call.
const (
	Success      Outcome = "success"
	ToolError    Outcome = "tool_error"
	InvalidInput Outcome = "invalid_input"
	UnknownTool  Outcome = "unknown_tool"
	Denied       Outcome = "denied"
	Unavailable  Outcome = "unavailable" // nothing was sent
	Timeout      Outcome = "timeout"
	Interrupted  Outcome = "interrupted" // may have run
	Canceled     Outcome = "canceled"
)

// Outcomes of a call that is on its way.
const (
	PendingApproval Outcome = "pending_approval"
	Queued          Outcome = "queued"
	Running         Outcome = "running"
)

// Outcomes lists every outcome.
func Outcomes() []Outcome {
	return []Outcome{
		Success, ToolError, InvalidInput, UnknownTool, Denied, Unavailable,
		Timeout, Interrupted, Canceled, PendingApproval, Queued, Running,
	}
}

// Final reports whether the call has finished.
func (o Outcome) Final() bool { return o != PendingApproval && o != Queued && o != Running }

// Refused reports whether the outcome says that the tool did nothing. A tool
// that returns such an outcome lets a retry of the same call run.
func (o Outcome) Refused() bool {
	return o == InvalidInput || o == UnknownTool || o == Denied || o == Unavailable
}

// Result is what a call gave.
type Result struct {
	// Outcome may be left empty for success.
	Outcome Outcome
	Content []Content
}

// Failed reports whether the model should read the result as an error.
func (r Result) Failed() bool { return r.Outcome != Success && r.Outcome != "" }

// Status is "success" or "error", as a ToolResult spells it.
func (r Result) Status() string {
	if r.Failed() {
		return "error"
	}
	return "success"
}

// Text is a successful result. Empty text gives a result without content.
func Text(text string) Result {
	if text == "" {
		return Result{Outcome: Success}
	}
	return Result{Outcome: Success, Content: []Content{{Text: text}}}
}

// JSON is a successful result. The value must be valid JSON.
func JSON(value json.RawMessage) Result {
	return Result{Outcome: Success, Content: []Content{{JSON: value}}}
}

// Errorf is the result of a tool that ran and failed.
func Errorf(format string, args ...any) Result { return Failf(ToolError, format, args...) }

// Failf is an error result with the given outcome.
func Failf(outcome Outcome, format string, args ...any) Result {
	return Result{Outcome: outcome, Content: []Content{{Text: fmt.Sprintf(format, args...)}}}
}
