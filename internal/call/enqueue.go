package call

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/tool"
)

// enqueue stores a turn's calls, each to run after the stages before it, on any replica.
func (p *Pipeline) enqueue(ctx context.Context, request *Request, attempts []*attempt, answers []Answer) error {
	defer p.queue.wake.Ring()
	var before []uuid.UUID
	for stage := range stages(attempts, request.Parallel) {
		err := each(len(stage), func(i int) (err error) {
			stage[i].record.After = before
			answers[stage[i].position], err = p.enqueueCall(ctx, stage[i])
			return err
		})
		if err != nil {
			return err
		}
		for _, a := range stage {
			if answer := answers[a.position]; !answer.Result.Outcome.Final() {
				before = append(slices.Clip(before), answer.CallID)
			}
		}
	}
	return nil
}

func (p *Pipeline) enqueueCall(ctx context.Context, a *attempt) (answer Answer, err error) {
	if a.refusal != nil && a.earlier == nil {
		return p.run(ctx, a)
	}
	identified := a.record.Identity != uuid.Nil
	if a.earlier == nil {
		if a.needsApproval {
			a.record.ApprovalTTL = p.ApprovalTTL
		}
		if err := p.storeJob(ctx, a); err != nil {
			return answer, err
		}
	}
	if a.earlier != nil {
		return p.replay(ctx, a, a.earlier, identified)
	}
	if a.needsApproval {
		p.notifyApprovers(ctx, a)
	}
	answer = p.answer(a.request, &a.record, &a.details, tool.Result{Outcome: a.record.Outcome})
	answer.Identified = identified
	return answer, nil
}

// storeJob puts a call in the queue, or sets a.earlier.
func (p *Pipeline) storeJob(ctx context.Context, a *attempt) (err error) {
	if a.record.Outcome = tool.Queued; a.record.ApprovalTTL > 0 {
		a.record.Outcome = tool.PendingApproval
	}
	if a.masked {
		p.sealing.RLock()
		defer p.sealing.RUnlock()
	}
	if a.record.Job, err = p.encodeJob(ctx, a); err != nil {
		return err
	}
	return p.create(a)
}

// notifyApprovers queues the notice, so that a slow or failing notifier holds nothing up.
func (p *Pipeline) notifyApprovers(ctx context.Context, parent *attempt) {
	if p.ApprovalNotifier == "" {
		return
	}
	e := parent.event("approvalRequested")
	e.Input, e.Reason, e.ExpiresAt = parent.shownInput(), parent.details.ApprovalReason, time.Now().Add(p.ApprovalTTL).UTC()
	a := p.admitChild(parent, p.ApprovalNotifier, e)
	defer p.Ledger.End(a.record.ID)
	var err error
	if a.refusal != nil {
		_, err = p.run(ctx, a)
	} else {
		err = p.storeJob(ctx, a)
	}
	if err != nil || a.refusal != nil {
		p.Log.Error("could not notify approvers", "call", parent.record.ID, "notice", a.record.ID, "outcome", a.record.Outcome, "error", err)
	}
}

// awaitQueued fills in the answers of stored calls as they finish.
func (p *Pipeline) awaitQueued(ctx context.Context, request *Request, attempts []*attempt, answers []Answer) error {
	if request.OnQueued != nil {
		request.OnQueued(slices.Clone(answers))
	}
	return each(len(answers), func(i int) error {
		answer := &answers[i]
		if !answer.Result.Outcome.Final() && (!request.Async || request.Wait > 0) {
			defer p.Ledger.JoinableOnHangUp(ctx, &store.Call{ID: answer.CallID, JoinKey: attempts[i].record.JoinKey})()
			var call *store.Call
			var err error
			if request.Async {
				call, err = p.waitUpTo(ctx, answer.CallID, request.Wait)
			} else {
				call, err = p.await(ctx, answer.CallID)
			}
			if err != nil {
				return err
			}
			stored, err := p.answerOf(ctx, request, call)
			if err != nil {
				return err
			}
			answer.Result = stored.Result
		}
		request.answered(attempts[i], *answer)
		return nil
	})
}

// waitUpTo returns a call once it has finished, or as it stands after patience.
func (p *Pipeline) waitUpTo(ctx context.Context, id uuid.UUID, patience time.Duration) (*store.Call, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	call, err := p.Ledger.Wait(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, ErrNoSuchCall
	}
	return call, withCallID(id, err)
}
