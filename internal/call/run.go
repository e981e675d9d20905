package call

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"github.com/tool-gateway/gateway/internal/budget"
	"github.com/tool-gateway/gateway/internal/ledger"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/tool"
)

// run takes a screened call to its answer: its own result, or that of the earlier call it repeats.
func (p *Pipeline) run(ctx context.Context, a *attempt) (answer Answer, err error) {
	if p.Tracer != nil {
		var end func(*Answer, *error)
		ctx, end = p.trace(ctx, a)
		defer end(&answer, &err)
	}
	identified := a.record.Identity != uuid.Nil
	for {
		if a.earlier == nil {
			if answer, err = p.tryOnce(ctx, a); err != nil || a.earlier == nil {
				answer.Identified = identified
				return answer, err
			}
		}
		earlier := a.earlier
		if !earlier.Outcome.Final() {
			if earlier, err = p.await(ctx, earlier.ID); err != nil {
				return answer, err
			}
			if again, err := p.runsAgain(ctx, a, earlier); err != nil {
				return answer, err
			} else if again {
				continue
			}
		}
		return p.replay(ctx, a, earlier, identified)
	}
}

// runsAgain readies a repeatable call to run after the one it waited for died with its gateway.
func (p *Pipeline) runsAgain(ctx context.Context, a *attempt, earlier *store.Call) (bool, error) {
	if earlier.Outcome != tool.Interrupted || !ledger.MayRunAgain(earlier) || !a.record.Repeatable || a.refusal != nil {
		return false, nil
	}
	a.earlier = nil
	if !a.screened {
		if err := p.screen(ctx, a); err != nil {
			return false, err
		}
	}
	return !a.waitsForApproval(), nil
}

// await waits for a stored call to finish, for as long as the request lasts.
func (p *Pipeline) await(ctx context.Context, id uuid.UUID) (*store.Call, error) {
	call, err := p.Ledger.Wait(ctx, id)
	if err == nil && !call.Outcome.Final() {
		err = context.Cause(ctx)
	}
	return call, withCallID(id, err)
}

func (p *Pipeline) replay(ctx context.Context, a *attempt, earlier *store.Call, identified bool) (Answer, error) {
	p.Metrics.Replays.WithLabelValues(earlier.Tool).Inc()
	answer, err := p.answerOf(ctx, a.request, earlier)
	answer.Identified, answer.Replayed, a.earlier = identified, true, nil
	return answer, err
}

// tryOnce runs and records a call, unless it meets an earlier one, which it leaves in a.earlier.
func (p *Pipeline) tryOnce(ctx context.Context, a *attempt) (Answer, error) {
	if a.refusal != nil {
		return p.concludeUnstarted(a, *a.refusal)
	}
	if held, err := p.awaitSlots(ctx, a); err != nil || a.earlier != nil {
		return Answer{}, err
	} else if !held {
		return p.concludeUnstarted(a, neverStarted(ctx))
	}
	if ctx.Err() != nil {
		a.ready.Slots.Release()
		return p.concludeUnstarted(a, neverStarted(ctx))
	}
	if a.readOnly() {
		return p.perform(ctx, a, false)
	}
	a.record.Outcome, a.record.Result = tool.Running, nil
	if err := p.create(a); err != nil || a.earlier != nil {
		a.ready.Slots.Release()
		return Answer{}, err
	}
	defer p.Ledger.JoinableOnHangUp(ctx, &a.record)()
	return p.perform(p.detach(ctx), a, true)
}

// awaitSlots waits in line for the tool. A slot may be held by the very call that this one repeats,
// so once the wait is long enough to be worth a query, it looks for that call and leaves it in a.earlier.
func (p *Pipeline) awaitSlots(ctx context.Context, a *attempt) (held bool, err error) {
	const shortWait = 100 * time.Millisecond
	slots := a.ready.Slots
	if slots.TryAcquire() {
		return true, nil
	}
	inLine, leave := context.WithCancel(ctx)
	defer leave()
	looked := make(chan error, 1)
	look := time.AfterFunc(shortWait, func() {
		err := p.findEarlier(ctx, a)
		if err != nil || a.earlier != nil {
			leave()
		}
		looked <- err
	})
	held = slots.Acquire(inLine) == nil
	if !look.Stop() {
		err = <-looked
	}
	if held && (err != nil || a.earlier != nil) {
		slots.Release()
		return false, err
	}
	return held, err
}

func neverStarted(ctx context.Context) tool.Result {
	if errors.Is(context.Cause(ctx), ErrStopping) {
		return tool.Failf(tool.Unavailable, "The call did not run: the gateway is shutting down. It is safe to try again.")
	}
	return tool.Failf(tool.Canceled, "The call did not run: its caller hung up.")
}

// perform executes a call that holds its slots, gives them back, asks the hooks and records the result.
func (p *Pipeline) perform(ctx context.Context, a *attempt, claimed bool) (Answer, error) {
	if a.memory == nil {
		a.memory = &budget.Account{Memory: p.Memory}
		defer func() {
			a.memory.Release()
			a.memory = nil
		}()
	}
	result := p.execute(budget.WithAccount(ctx, a.memory), a)
	a.ready.Slots.Release()
	harmless := result.Outcome.Refused() || result.Outcome == tool.Canceled && a.readOnly()
	if !harmless {
		result = p.askAfter(ctx, a, result)
	}
	return p.conclude(a, result, harmless, claimed)
}

// concludeUnstarted records why a call that was never claimed did not run.
func (p *Pipeline) concludeUnstarted(a *attempt, why tool.Result) (Answer, error) {
	return p.conclude(a, why, true, false)
}

// conclude records a result. A harmless one, of a call that did nothing, leaves a retry free to run.
// A claimed call is on record already. Any other is stored now, and may yet meet an earlier one.
func (p *Pipeline) conclude(a *attempt, result tool.Result, harmless, claimed bool) (Answer, error) {
	if harmless && !claimed && a.refusal == nil && result.Outcome != tool.Canceled {
		// Stored without its identity, this would never meet a first try that did get a result.
		if err := p.findEarlier(context.WithoutCancel(p.life), a); err != nil || a.earlier != nil {
			return Answer{}, err
		}
	}
	if a.parent != nil {
		a.result, result = result, a.parent.maskVerdict(result)
	}
	result = a.secrets.Scrubber().Result(result)
	if err := ledger.SetResult(&a.record, result); err != nil {
		result = tool.Errorf("The tool ran, but its result holds malformed JSON.")
		_ = ledger.SetResult(&a.record, result) // text always encodes
	}
	if harmless {
		a.record.Identity = uuid.Nil
	}
	a.record.Duration = time.Since(a.started)
	var err error
	if claimed {
		err = withCallID(a.record.ID, p.Ledger.Finish(&a.record))
	} else {
		a.record.JoinKey = uuid.Nil
		err = p.create(a)
	}
	// The rest of a turn may take long, and only the preview is needed from here on.
	a.record.Result = nil
	if a.earlier != nil || err != nil && !errors.Is(err, store.ErrDatabase) {
		return Answer{}, err
	}
	p.observe(a)
	return p.answer(a.request, &a.record, &a.details, result), err
}

// create stores a new record, or sets a.earlier.
func (p *Pipeline) create(a *attempt) (err error) {
	a.record.Details = a.details.encode()
	a.earlier, err = p.Ledger.Create(&a.record)
	if err != nil && a.earlier != nil {
		return withCallID(a.earlier.ID, err)
	}
	if a.record.Outcome == tool.Running && errors.Is(err, store.ErrDatabase) {
		// Nothing ran, so there is no call to point to.
		return err
	}
	return withCallID(a.record.ID, err)
}

// observe puts a finished call in the metrics and the log.
func (p *Pipeline) observe(a *attempt) {
	p.Metrics.CallFinished(a.label(), a.record.Outcome, time.Since(a.started))
	if len(a.details.Repairs) > 0 {
		p.Metrics.Repairs.WithLabelValues(a.label()).Inc()
	}
	level := slog.LevelDebug
	if a.record.Outcome == tool.Interrupted || a.record.Outcome == tool.Timeout {
		level = slog.LevelWarn
	}
	if p.Log.Enabled(p.life, level) {
		p.Log.Log(p.life, level, "call finished", "call", a.record.ID, "tool", a.label(), "caller", a.record.Caller,
			"outcome", a.record.Outcome, "duration", a.record.Duration.String())
	}
}
