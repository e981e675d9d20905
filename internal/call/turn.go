package call

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/tool-gateway/gateway/internal/dialect"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/internal/telemetry"
	"github.com/tool-gateway/gateway/tool"
)

// Invoke runs one call.
func (p *Pipeline) Invoke(ctx context.Context, request *Request, use tool.Use) (Answer, error) {
	answers, err := p.Turn(ctx, request, []dialect.Call{{Use: use}})
	if err != nil {
		return Answer{}, err
	}
	return answers[0], nil
}

// Turn runs the calls of one model turn, and answers each. The turn is admitted or refused as a whole.
// If the calls have to wait, their inputs are dropped once they are stored.
func (p *Pipeline) Turn(ctx context.Context, request *Request, calls []dialect.Call) ([]Answer, error) {
	if len(calls) == 0 {
		return nil, nil
	}
	if len(calls) > p.MaxTurnCalls {
		return nil, fmt.Errorf("%w: %d, and the limit is %d (--max-turn-calls)", ErrTooManyCalls, len(calls), p.MaxTurnCalls)
	}
	snapshot, err := p.Registry.Having(ctx, func(s *registry.Snapshot) bool {
		return !slices.ContainsFunc(calls, func(c dialect.Call) bool { return find(s, request.View, c.Name) == nil })
	})
	if err != nil {
		return nil, err
	}
	leave, err := p.enterTurn(snapshot, request, calls)
	if err != nil {
		return nil, err
	}
	defer leave()

	attempts := make([]*attempt, len(calls))
	for i, call := range calls {
		p.Memory.Parse(call.Input, func() { attempts[i] = p.admit(snapshot, request, i, call) })
	}
	answers, queued, err := p.start(ctx, request, attempts)
	for i := range answers {
		answers[i].ID, answers[i].Name = calls[i].ID, calls[i].Name
	}
	if err != nil || !queued {
		return answers, err
	}
	// Stored calls take up no room here, and a drain need not wait for them.
	leave()
	for i, a := range attempts {
		calls[i].Input, attempts[i] = nil, &attempt{position: a.position, record: store.Call{ToolUseID: a.record.ToolUseID, JoinKey: a.record.JoinKey}}
	}
	return answers, p.awaitQueued(ctx, request, attempts, answers)
}

func (p *Pipeline) enterTurn(snapshot *registry.Snapshot, request *Request, calls []dialect.Call) (leave func(), err error) {
	if limiter := request.Principal.Limiter; limiter != nil {
		if len(calls) > limiter.Burst() {
			return nil, fmt.Errorf("%w: %d, and this key's rateLimit allows %d at once", ErrTooManyCalls, len(calls), limiter.Burst())
		}
		if wait := spend(limiter, len(calls)); wait > 0 {
			return nil, &RateError{wait}
		}
	}
	tools := make([]string, len(calls))
	for i, call := range calls {
		if tools[i] = call.Name; find(snapshot, request.View, call.Name) == nil {
			tools[i] = telemetry.UnknownTool
		}
	}
	return p.enter(request.Principal.Caller, tools...)
}

// start runs admitted calls, or stores them all if any of them has to wait.
func (p *Pipeline) start(ctx context.Context, request *Request, attempts []*attempt) (answers []Answer, queued bool, err error) {
	defer func() {
		for _, a := range attempts {
			p.Ledger.End(a.record.ID)
		}
	}()
	if err := p.screenTurn(ctx, attempts); err != nil {
		return nil, false, err
	}
	answers = make([]Answer, len(attempts))
	if request.Async || slices.ContainsFunc(attempts, (*attempt).waitsForApproval) {
		return answers, true, p.enqueue(ctx, request, attempts, answers)
	}
	for stage := range stages(attempts, request.Parallel) {
		err := each(len(stage), func(i int) (err error) {
			a := stage[i]
			if answers[a.position], err = p.run(ctx, a); err == nil {
				request.answered(a, answers[a.position])
			}
			return err
		})
		if err != nil {
			return nil, false, err
		}
	}
	return answers, false, nil
}

func (a *attempt) waitsForApproval() bool {
	return a.needsApproval && a.refusal == nil && a.earlier == nil
}

func (r *Request) answered(a *attempt, answer Answer) {
	if r.OnAnswer != nil && answer.Result.Outcome.Final() {
		answer.ID = a.record.ToolUseID
		r.OnAnswer(a.position, answer)
	}
}

func (p *Pipeline) screenTurn(ctx context.Context, attempts []*attempt) error {
	hooked := slices.ContainsFunc(attempts, func(a *attempt) bool { return len(a.hooks(spec.PreToolCall)) > 0 })
	// A conflict that only a later call's claim revealed would come after earlier calls had acted.
	if len(attempts) > 1 && (hooked || slices.ContainsFunc(attempts, func(a *attempt) bool { return !a.readOnly() || a.needsApproval })) {
		records := make([]*store.Call, len(attempts))
		for i, a := range attempts {
			records[i] = &a.record
		}
		if err := p.Ledger.CheckIdentities(ctx, records); err != nil {
			return err
		}
	}
	if hooked {
		return each(len(attempts), func(i int) error { return p.screen(ctx, attempts[i]) })
	}
	for _, a := range attempts {
		if err := p.screen(ctx, a); err != nil {
			return err
		}
	}
	return nil
}

// stages yields the groups of calls that run together. A call with side effects is alone in its
// stage, so that it sees what came before it and what follows sees it.
func stages(attempts []*attempt, parallel bool) iter.Seq[[]*attempt] {
	// A refused retry can still turn out to be waiting on an earlier call with side effects.
	alone := func(a *attempt) bool {
		return !parallel && (!a.readOnly() || a.earlier != nil && !a.earlier.Outcome.Final())
	}
	return func(yield func([]*attempt) bool) {
		for rest := attempts; len(rest) > 0; {
			n := 1
			for !alone(rest[0]) && n < len(rest) && !alone(rest[n]) {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}
