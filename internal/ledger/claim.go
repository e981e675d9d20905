package ledger

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/tool-gateway/gateway/internal/idle"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/tool"
)

var errNoRival = errors.New("the call was not stored: another had its identity a moment ago, or this replica has no lease")

// Create stores a new record: a claim, a queued call or a finished one. If an earlier call answers
// for it, nothing is stored and that call is returned, finished or not.
//
// After an error a claim's tool must not run. A finished record is held and stored later.
func (l *Ledger) Create(call *store.Call) (earlier *store.Call, err error) {
	l.noticeHangUp(call.JoinKey)
	inDoubt := false
	try := func(call *store.Call) (earlier *store.Call, err error) {
		stored, err := l.commit(call, false)
		if stored || err != nil {
			inDoubt = inDoubt || err != nil && !store.NeverSent(err)
			return nil, err
		}
		return l.rival(call)
	}
	err = l.retry(patience, func() (err error) {
		earlier, err = try(call)
		return err
	})
	switch {
	case err == nil && earlier != nil:
		if inDoubt && call.Outcome == tool.Running && earlier.ID != call.ID {
			// The first try could still land, should the earlier call give up its identity.
			l.withdraw(*call)
		}
		return earlier, answersFor(earlier, call)
	case err != nil && call.Outcome.Final():
		held := *call
		l.hold(&held, func() error {
			_, err := try(&held)
			return err
		})
	case err != nil && inDoubt && call.Outcome == tool.Running:
		l.withdraw(*call)
	}
	return nil, unreachable(err)
}

// rival finds out why call was not stored. It returns nil if call had been stored after all.
func (l *Ledger) rival(call *store.Call) (rival *store.Call, err error) {
	err = l.queryInTurn(context.Background(), func(ctx context.Context) (err error) {
		rival, err = l.Store.Rival(ctx, call, true)
		switch {
		case errors.Is(err, store.ErrNotFound):
			return errNoRival
		case err != nil:
			return err
		case rival.ID == call.ID:
			// The reply to an earlier commit was lost. A claim that has since been written off must not run.
			if call.Outcome != tool.Running || rival.Outcome == tool.Running {
				rival = nil
			}
		case rival.Fingerprint == call.Fingerprint && call.Repeatable && MayRunAgain(rival):
			return cmp.Or(l.Store.ReleaseIdentity(ctx, rival.ID), errNoRival)
		}
		return nil
	})
	return rival, err
}

// MayRunAgain reports whether a finished call left no answer and is harmless to repeat.
func MayRunAgain(call *store.Call) bool {
	return call.Repeatable && (call.Outcome == tool.Timeout || call.Outcome == tool.Interrupted)
}

func answersFor(earlier, call *store.Call) error {
	switch {
	case earlier.Fingerprint != call.Fingerprint:
		return ErrConflict
	case earlier.Purged:
		return ErrPurged
	}
	return nil
}

// withdraw settles a claim that may or may not have been committed and whose tool never ran. The
// insert blocks a commit that is still on its way; the update undoes one that has landed.
func (l *Ledger) withdraw(call store.Call) {
	call.Identity, call.JoinKey = uuid.Nil, uuid.Nil
	call.Outcome, call.Result = tool.Unavailable, note("The call did not run: the gateway could not reach its database. It is safe to try again.")
	l.hold(&call, func() error {
		stored, err := l.commit(&call, false)
		if err == nil && !stored {
			_, err = l.commit(&call, true)
		}
		return err
	})
}

// Earlier returns the call that Create would return, but stores nothing.
func (l *Ledger) Earlier(ctx context.Context, call *store.Call) (earlier *store.Call, err error) {
	if call.Identity == uuid.Nil && call.JoinKey == uuid.Nil {
		return nil, nil
	}
	l.noticeHangUp(call.JoinKey)
	err = l.read(ctx, func(ctx context.Context) (err error) {
		earlier, err = l.Store.Rival(ctx, call, false)
		return err
	})
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return earlier, answersFor(earlier, call)
}

// CheckIdentities fails as Create would for any of the calls, but stores nothing.
func (l *Ledger) CheckIdentities(ctx context.Context, calls []*store.Call) error {
	byIdentity := make(map[uuid.UUID]*store.Call, len(calls))
	for _, call := range calls {
		if call.Identity == uuid.Nil {
			continue
		}
		if twin := byIdentity[call.Identity]; twin != nil && twin.Fingerprint != call.Fingerprint {
			return ErrConflict
		}
		byIdentity[call.Identity] = call
	}
	if len(byIdentity) == 0 {
		return nil
	}
	var holders []store.Holder
	err := l.read(ctx, func(ctx context.Context) (err error) {
		holders, err = l.Store.Holders(ctx, slices.Collect(maps.Keys(byIdentity)))
		return err
	})
	if err != nil {
		return err
	}
	for _, holder := range holders {
		if err := answersFor(&store.Call{Fingerprint: holder.Fingerprint, Purged: holder.Purged}, byIdentity[holder.Identity]); err != nil {
			return err
		}
	}
	return nil
}

// ClaimQueued reports whether this replica now holds a queued call. It waits out an outage until
// the gateway stops, because a try whose reply was lost may have taken the call.
func (l *Ledger) ClaimQueued(running context.Context, id uuid.UUID) (claimed bool, err error) {
	for {
		err = l.retry(patience, func() error {
			return l.query(func(ctx context.Context) (err error) {
				claimed, err = l.Store.ClaimQueued(ctx, l.replica, id)
				return err
			})
		})
		if err == nil || !idle.For(running, maxBackoff) {
			return claimed && err == nil, unreachable(err)
		}
	}
}

// Finish records the result of a claimed call. After an error the result is held and stored later.
func (l *Ledger) Finish(call *store.Call) error {
	try := func(call *store.Call) error {
		_, err := l.commit(call, true)
		if err == nil {
			l.watchers.wake(call.ID)
		}
		return err
	}
	err := l.retry(patience, func() error { return try(call) })
	if err != nil {
		held := *call
		if store.Rejected(err) {
			// The call has to end all the same, or its retries would wait for ever.
			l.Log.Error("the database refused a call's result", "call", call.ID, "tool", call.Tool, "error", err)
			held.Outcome, held.Result = tool.Interrupted, note("The tool ran, but its result could not be recorded. It may have taken effect; check before repeating it.")
		}
		l.hold(&held, func() error { return try(&held) })
	}
	return unreachable(err)
}
