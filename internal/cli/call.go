package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tool-gateway/gateway/internal/client"
	"github.com/tool-gateway/gateway/internal/idle"
	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/tool"
)

const (
	// pollInterval is the least time between two looks at what has not changed.
	pollInterval = 500 * time.Millisecond
	// outagePatience is how long a wait for a call outlasts the gateway.
	outagePatience = time.Minute
)

type callCommand struct {
	Remote         `embed:""`
	ToolName       `embed:""`
	Arguments      []string `arg:"" optional:"" sep:"none" name:"key=value" help:"The input. A value takes the type in the tool's schema. Also key=@FILE and key:=JSON; repeat a key for a list."`
	Input          string   `short:"i" placeholder:"JSON" help:"The input as a JSON object, @FILE, or @- for standard input. Arguments override its keys."`
	Conversation   string   `env:"GATEWAY_CONVERSATION" placeholder:"ID" help:"The conversation that the call belongs to. The workspace tools need one."`
	Context        []string `sep:"none" placeholder:"KEY=VALUE" help:"A fact that the model must not choose, such as user=u1. May be repeated."`
	IdempotencyKey filled   `placeholder:"KEY" help:"Makes the command safe to repeat: the tool runs once for each key."`
	NoWait         bool     `help:"Print the call's id and return at once."`
}

func (c *callCommand) Run(s *session) error {
	input, err := c.input(s)
	if err != nil {
		return err
	}
	facts, err := s.parseArguments(c.Context, nil)
	if err != nil {
		return err
	}
	// An answer at once gives the call's id, with which the wait survives a restart.
	params := &client.InvokeToolParams{IdempotencyKey: string(c.IdempotencyKey), GatewayConversation: c.Conversation, Prefer: "respond-async"}
	if facts != nil {
		params.GatewayContext = printable(string(facts.JSON()))
	}
	waiting, stop := interruptible(s.ctx)
	defer stop()
	// The generated client's encoder would respell the input's <, > and &.
	use := rawjson.Object{{Name: "name", Value: rawjson.String(c.Name)}, {Name: "input", Value: input}}.JSON()
	accepted, err := read[struct{}](s.api.InvokeToolWithBody(s.ctx, params, jsonType, bytes.NewReader(use)))
	if err != nil {
		return err
	}
	id := accepted.header.Get("Gateway-Call-Id")
	if accepted.header.Get("Idempotent-Replayed") == "true" {
		s.notef("The key was used before: this is call %s, and nothing runs again.", id)
	}
	if c.NoWait {
		call, err := s.getCall(s.ctx, id, "")
		if err != nil {
			return exitf(exitUncertain, "call %s was accepted, but: %w", id, err)
		}
		if err := s.confirm(call.raw, "%s", id); err != nil || !final(call.value) {
			return err
		}
		return verdict(call.value)
	}
	call, err := s.await(waiting, id)
	if err != nil && waiting.Err() != nil {
		stop()
		return s.abandon(id)
	}
	if err != nil {
		return err
	}
	if err := s.show(call.raw, func() error { return s.printResult(call.value) }); err != nil {
		return err
	}
	return verdict(call.value)
}

func (c *callCommand) input(s *session) (json.RawMessage, error) {
	var input rawjson.Object
	if c.Input != "" {
		text, err := s.expand(c.Input)
		if err != nil {
			return nil, fmt.Errorf("--input: %w", err)
		}
		value := jsontext.Value(text)
		if err := value.Compact(jsontext.AllowDuplicateNames(false)); err != nil {
			return nil, exitf(exitUsage, "--input is not valid JSON: %w", err)
		}
		if input, err = rawjson.ParseObject(value); err != nil {
			return nil, exitf(exitUsage, "--input must be a JSON object")
		}
	}
	if len(c.Arguments) == 0 {
		return input.JSON(), nil
	}
	tools, err := s.listed()
	if err != nil {
		return nil, err
	}
	arguments, err := s.parseArguments(c.Arguments, tools[c.Name].InputSchema)
	for _, argument := range arguments {
		input.Set(argument.Name, argument.Value)
	}
	return input.JSON(), err
}

func final(call client.Call) bool { return tool.Outcome(call.Outcome).Final() }

func (s *session) getCall(ctx context.Context, id, wait string) (reply[client.Call], error) {
	return read[client.Call](s.api.GetCall(ctx, id, &client.GetCallParams{Wait: wait}))
}

// await returns a call once it has finished, and meanwhile says what it waits for.
func (s *session) await(ctx context.Context, id string) (reply[client.Call], error) {
	stopProgress := func() {}
	defer func() { stopProgress() }()
	var shown client.Outcome
	for wait, heard := "", time.Now(); ; wait = "1s" {
		asked := time.Now()
		call, err := s.getCall(ctx, id, wait)
		switch {
		case err == nil && final(call.value):
			return call, nil
		case err != nil && (exitCode(err) != exitUnavailable || ctx.Err() != nil):
			return call, err
		case err != nil && time.Since(heard) > outagePatience:
			return call, exitf(exitUncertain, "lost touch with call %s, which may still run: %w", id, err)
		case err == nil:
			heard = time.Now()
			if call.value.Outcome != shown {
				stopProgress()
				shown, stopProgress = call.value.Outcome, s.progress(s.announce(call.value))
			}
		}
		if wait != "" {
			idle.For(ctx, pollInterval-time.Since(asked))
		}
	}
}

// announce says what a person must do for a call, and returns a label for the wait.
func (s *session) announce(call client.Call) string {
	if call.Outcome != client.OutcomePendingApproval {
		return "Waiting for " + call.Tool
	}
	s.notef("The call of %s is waiting for approval until %s. A caller other than %s can run:", call.Tool, timestamp(call.Approval.ExpiresAt), call.Caller)
	s.notef("  gateway approve %s", call.ID)
	return "Waiting for approval"
}

// abandon keeps a call that a person gave up on from running hours later.
func (s *session) abandon(id string) error {
	if _, err := read[client.Call](s.api.CancelCall(s.ctx, id)); err != nil {
		return exitf(exitInterrupted, "could not cancel the call: %w\nFor its result, run: gateway calls show --wait %s", err, id)
	}
	return exitf(exitInterrupted, "canceled call %s before it started", id)
}

// verdict is nil for a call that succeeded.
func verdict(call client.Call) error {
	code := exitCallFailed
	switch tool.Outcome(call.Outcome) {
	case tool.Success:
		return nil
	case tool.UnknownTool:
		code = exitNotFound
	case tool.Unavailable:
		code = exitUnavailable
	case tool.Timeout, tool.Interrupted:
		code = exitUncertain
	}
	return exitf(code, "call %s ended in %s", call.ID, call.Outcome)
}

// printResult gives a file or a pipe a successful result exactly. An error result is for the person.
func (s *session) printResult(call client.Call) error {
	out, failed := s.stdout, call.Outcome != client.OutcomeSuccess
	if failed {
		out = s.stderr
	}
	_, onScreen := terminal(out)
	if blocks := call.Result.Content; !failed && !onScreen && len(blocks) == 1 && binary(blocks[0]) != nil {
		_, err := out.Write(binary(blocks[0]))
		return err
	}
	text := resultText(call.Result, onScreen)
	if onScreen || failed {
		text = printable(text)
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	_, err := io.WriteString(out, text)
	return err
}

func binary(block client.Content) []byte {
	for _, data := range [][]byte{block.Image.Source.Bytes, block.Document.Source.Bytes, block.Audio.Source.Bytes, block.Resource.Blob} {
		if len(data) > 0 {
			return data
		}
	}
	return nil
}

func resultText(result client.ToolResult, indent bool) string {
	var parts []string
	for _, block := range result.Content {
		switch {
		case block.JSON != nil:
			value := jsontext.Value(block.JSON).Clone()
			if indent {
				_ = value.Indent(jsontext.WithIndent("  ")) // it was just decoded
			}
			parts = append(parts, string(value))
		case binary(block) != nil:
			kind := block.Image.Format + block.Document.Format + block.Audio.Format + block.Resource.MimeType
			parts = append(parts, fmt.Sprintf("[%s, %s]", kind, humanize.IBytes(uint64(len(binary(block))))))
		case block.Resource.URI != "" && block.Resource.Text == "":
			parts = append(parts, block.Resource.URI)
		default:
			parts = append(parts, block.Text+block.Resource.Text)
		}
	}
	return strings.Join(parts, "\n")
}
