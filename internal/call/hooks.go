package call

import (
	"bytes"
	"cmp"
	"context"
	jsonv1 "encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/tool-gateway/gateway/internal/exec"
	"github.com/tool-gateway/gateway/internal/ledger"
	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/shape"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/tool"
)

// event is the input of a hook, or of the tool that notifies approvers.
type event struct {
	When         string         `json:"when"`
	Tool         string         `json:"tool"`
	CallID       uuid.UUID      `json:"callId"`
	ToolUseID    string         `json:"toolUseId"`
	Caller       string         `json:"caller"`
	Conversation string         `json:"conversation,omitzero"`
	Context      jsontext.Value `json:"context,omitzero"`
	Input        jsontext.Value `json:"input"`
	Result       *ToolResult    `json:"result,omitzero"`
	Reason       string         `json:"reason,omitzero"`
	ExpiresAt    time.Time      `json:"expiresAt,omitzero"`
}

// verdict is a hook's answer.
type verdict struct {
	Decision string            `json:"decision"`
	Reason   string            `json:"reason"`
	Input    jsonv1.RawMessage `json:"input"`
	Result   jsonv1.RawMessage `json:"result"`
}

const (
	allow = "allow"
	deny  = "deny"
	ask   = "ask"
)

func (a *attempt) event(when string) event {
	return event{
		When: when, Tool: a.record.Tool, CallID: a.record.ID, ToolUseID: a.record.ToolUseID, Caller: a.record.Caller,
		Conversation: a.record.Conversation, Context: a.details.Context, Input: a.input,
	}
}

// askBefore lets each hook refuse the call, replace its input or ask for approval.
func (p *Pipeline) askBefore(ctx context.Context, a *attempt, hooks []spec.Hook) error {
	for _, hook := range hooks {
		if a.refusal != nil {
			break
		}
		answer, err := p.consult(ctx, a, hook, a.event(hook.When))
		if err != nil {
			return err
		}
		switch answer.Decision {
		case deny:
			a.refuse(tool.Denied, "The call was denied and did not run: %s", answer.Reason)
			return nil
		case ask:
			a.needsApproval, a.details.ApprovalReason = true, a.secrets.Scrubber().Text(answer.Reason)
		}
		if present(answer.Input) {
			if err := a.prepare(answer.Input); err != nil {
				a.refuse(tool.Denied, "The call was denied and did not run: the hook %s replaced its input with an invalid one. %v", hook.Name, err)
			}
			// The hook may have put in a secret of its own.
			shown := a.secrets.Scrubber().JSON(a.details.EffectiveInput)
			a.masked, a.details.EffectiveInput = a.masked || string(shown) != string(a.details.EffectiveInput), shown
		}
	}
	return nil
}

// askAfter lets each hook withhold or replace the result.
func (p *Pipeline) askAfter(ctx context.Context, a *attempt, result tool.Result) tool.Result {
	for _, hook := range a.hooks(spec.PostToolCall) {
		e := a.event(hook.When)
		e.Result = new(NewToolResult(a.record.ToolUseID, a.secrets.Scrubber().Result(result)))
		answer, err := p.consult(p.detach(ctx), a, hook, e)
		if err == nil && answer.Decision == allow && present(answer.Result) {
			result, err = replaced(result, answer.Result)
		}
		if err != nil {
			answer = brokenHook(hook)
		}
		if answer.Decision != allow {
			return tool.Failf(tool.Denied, "The tool ran, but its result was withheld: %s", answer.Reason)
		}
	}
	return result
}

// replaced keeps the outcome unless the hook gives another status.
func replaced(old tool.Result, replacement []byte) (tool.Result, error) {
	members, err := rawjson.ParseObject(replacement)
	if err != nil {
		return old, err
	}
	if members.Get("status") == nil {
		members.Set("status", rawjson.String(old.Status()))
	}
	result, err := exec.ParseResult(members.JSON())
	if result.Failed() && old.Failed() {
		result.Outcome = old.Outcome
	}
	return result, err
}

func present(value []byte) bool { return value != nil && !rawjson.IsNull(value) }

// brokenHook tells the model nothing of the hook's output. That is in the hook's own record.
func brokenHook(hook spec.Hook) verdict {
	return verdict{Decision: deny, Reason: fmt.Sprintf("the hook %s failed.", hook.Name)}
}

// consult runs a hook. One that fails, or answers anything but a verdict, denies.
func (p *Pipeline) consult(ctx context.Context, parent *attempt, hook spec.Hook, e event) (verdict, error) {
	a := p.admitChild(parent, hook.Tool, e)
	defer p.Ledger.End(a.record.ID)
	if a.waitsForApproval() {
		a.refuse(tool.Denied, "A hook cannot wait for approval.")
	}
	if err := p.screen(ctx, a); err != nil {
		return verdict{}, err
	}
	if _, err := p.run(ctx, a); err != nil {
		return verdict{}, err
	}
	return readVerdict(hook, a.result), nil
}

func readVerdict(hook spec.Hook, result tool.Result) (answer verdict) {
	value, _ := shape.JSON(result)
	if result.Failed() || json.Unmarshal(value, &answer) != nil || answer.Decision != allow && answer.Decision != deny && answer.Decision != ask {
		return brokenHook(hook)
	}
	if answer.Decision == ask && hook.When == spec.PostToolCall {
		answer.Decision = deny // it is too late to ask
	}
	if answer.Decision == deny {
		answer.Reason = cmp.Or(answer.Reason, fmt.Sprintf("the hook %s refused it.", hook.Name))
	}
	return answer
}

// admitChild admits a call that the gateway makes on another's behalf, whatever its caller may use.
// The two share their secrets, so that what either used is scrubbed from both.
func (p *Pipeline) admitChild(parent *attempt, name string, e event) *attempt {
	input, err := json.Marshal(e, ledger.Verbatim)
	a := p.newAttempt(parent.snapshot, parent.request, tool.Use{ID: parent.record.ToolUseID, Name: name, Input: input})
	a.parent, a.secrets, a.record.Parent = parent, parent.secrets, parent.record.ID
	a.memory = parent.memory
	p.Memory.Parse(input, func() { a.aimAt(parent.snapshot.Tools[name], input) })
	if parent.masked {
		e.Input = parent.shownInput()
		a.details.EffectiveInput = nil
		a.record.Input, _ = json.Marshal(e, ledger.Verbatim) // it fails only if the whole event did
	}
	if err != nil {
		// Given nothing to look at, a hook might allow what it would have stopped.
		a.record.Input = nil
		a.refuse(tool.InvalidInput, "The event could not be written as JSON.")
	}
	return a
}

// maskVerdict returns a hook's result as its record may show it: an input in it is masked like the call's own.
func (a *attempt) maskVerdict(result tool.Result) tool.Result {
	value, at := shape.JSON(result)
	members, err := rawjson.ParseObject(value)
	if err != nil || !present(members.Get("input")) {
		return result
	}
	if masked := a.mask(members.Get("input")); !bytes.Equal(masked, members.Get("input")) {
		members.Set("input", masked)
		result.Content = slices.Clone(result.Content)
		result.Content[at] = tool.Content{JSON: members.JSON()}
	}
	return result
}

// shownInput is what the tool will get, as the record shows it.
func (a *attempt) shownInput() []byte {
	if a.details.EffectiveInput != nil {
		return a.details.EffectiveInput
	}
	return a.record.Input
}
