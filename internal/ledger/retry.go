package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/tool-gateway/gateway/internal/store"
)

const (
	// patience is how long a request waits out a database fault before it is answered 503.
	patience     = 3 * time.Second
	firstBackoff = 20 * time.Millisecond
	maxBackoff   = 500 * time.Millisecond

	// Past maxHeldBytes of unwritten results no new call starts.
	maxHeldBytes = 128 << 20
	heldOverhead = 8 << 10
)

// retry repeats try until it succeeds, can never succeed, or limit has passed. A zero limit means
// until the ledger closes.
func (l *Ledger) retry(limit time.Duration, try func() error) error {
	started := time.Now()
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		err := try()
		if err == nil || errors.Is(err, store.ErrNotFound) || store.Rejected(err) || limit > 0 && time.Since(started) > limit || !sleep(l.life, backoff) {
			return err
		}
	}
}

// query bounds one statement by the ledger's life and not by any caller's.
func (l *Ledger) query(statement func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(l.life, commitTimeout)
	defer cancel()
	return statement(ctx)
}

// read waits out a short fault, and fails with store.ErrNotFound or ErrDatabase.
func (l *Ledger) read(statement func(context.Context) error) error {
	return unreachable(l.retry(patience, func() error { return l.query(statement) }))
}

// hold keeps trying a write in the background, after its request has been told of the failure.
func (l *Ledger) hold(call *store.Call, try func() error) {
	size := int64(call.Size() + heldOverhead)
	l.attempts.retain(call.ID)
	l.heldBytes.Add(size)
	l.Metrics.HeldResults.Inc()
	l.held.Go(func() {
		defer l.End(call.ID)
		defer l.heldBytes.Add(-size)
		defer l.Metrics.HeldResults.Dec()
		if err := l.retry(0, try); err != nil {
			l.Log.Error("a call's result could not be recorded", "call", call.ID, "tool", call.Tool, "outcome", call.Outcome, "error", err)
		}
	})
}

// Accepting reports whether new calls may start.
func (l *Ledger) Accepting() bool { return l.heldBytes.Load() < maxHeldBytes }
