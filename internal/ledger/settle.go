package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/tool-gateway/gateway/internal/store"
)

// A dead replica's calls settle within lease + sweepEvery.
const (
	lease        = 8 * time.Second
	renewEvery   = time.Second
	sweepEvery   = time.Second
	choreTimeout = 30 * time.Second
)

// Interruption is what a model reads when a call's gateway stopped under it.
const Interruption = "The gateway stopped while this call was running, so its result is unknown. It may have taken effect; check before repeating it."

func (l *Ledger) renewLease(ctx context.Context) error {
	// A renewal that hangs is given up in time to try another connection.
	ctx, cancel := context.WithTimeout(ctx, lease/3)
	defer cancel()
	return l.Store.RenewLease(ctx, l.replica, l.attempts.oldest(), lease)
}

// sweep finishes the calls that nobody else will.
func (l *Ledger) sweep(ctx context.Context) error {
	interrupted, interruptErr := l.Store.InterruptOrphans(ctx, l.watchers.ids(), note(Interruption))
	if interruptErr == nil && len(interrupted) > 0 {
		l.Log.Warn("marked the calls of a stopped replica as interrupted", "calls", len(interrupted))
		l.count(interrupted)
	}
	expired, expireErr := l.Store.ExpireApprovals(ctx, note("The call did not run: nobody approved it in time."))
	if expireErr == nil {
		l.count(expired)
	}
	backlog, backlogErr := l.Store.Backlog(ctx)
	if backlogErr == nil {
		l.Metrics.PendingApproval.Set(float64(backlog.PendingApproval))
		l.Metrics.Queued.Set(float64(backlog.Queued))
	}
	return errors.Join(interruptErr, expireErr, backlogErr, l.Store.ForgetAbandoned(ctx))
}

func (l *Ledger) count(settled []store.Settled) {
	for _, call := range settled {
		l.Metrics.CallSettled(call.Tool, call.Outcome)
	}
}

// Decide approves or denies a call. It returns store.ErrNotFound unless the call awaits approval.
func (l *Ledger) Decide(ctx context.Context, id uuid.UUID, decision store.Decision) (*store.Call, error) {
	denial := "The call did not run: an approver denied it."
	if decision.Note != "" {
		denial += " Reason: " + decision.Note
	}
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	return l.settled(l.Store.Decide(ctx, id, decision, note(denial)))
}

// Cancel ends a call. It returns store.ErrNotFound unless the call has yet to start.
func (l *Ledger) Cancel(ctx context.Context, id uuid.UUID) (*store.Call, error) {
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	return l.settled(l.Store.Cancel(ctx, id, note("The call was canceled before it ran.")))
}

func (l *Ledger) settled(call *store.Call, err error) (*store.Call, error) {
	if err == nil && call.Outcome.Final() {
		l.Metrics.CallSettled(call.Tool, call.Outcome)
		l.watchers.wake(call.ID)
	}
	return call, unreachable(err)
}
