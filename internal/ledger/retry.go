package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/tool-gateway/gateway/internal/idle"
	"github.com/tool-gateway/gateway/internal/store"
)

const (
	// patience is how long a request waits out a database fault before it is answered 503.
	patience     = 3 * time.Second
	firstBackoff = 20 * time.Millisecond
	maxBackoff   = 500 * time.Millisecond

	// spareConnections are left to sweeps and edits, however many requests are reading.
	spareConnections = 2

	// Past maxHeldBytes of unwritten results no new call starts.
	maxHeldBytes = 128 << 20
	heldOverhead = 8 << 10
)

var errLeft = errors.New("the request ended")

// retry repeats try until it succeeds, can never succeed, or limit has passed. A zero limit means
// until the ledger closes.
func (l *Ledger) retry(limit time.Duration, try func() error) error {
	started := time.Now()
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		err := try()
		if err == nil || errors.Is(err, store.ErrNotFound) || errors.Is(err, errLeft) || store.Rejected(err) ||
			limit > 0 && time.Since(started) > limit || !idle.For(l.life, backoff) {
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

// read waits out a short fault, and fails with store.ErrNotFound or store.ErrDatabase.
func (l *Ledger) read(request context.Context, statement func(context.Context) error) error {
	err := l.retry(patience, func() error { return l.queryInTurn(request, statement) })
	if errors.Is(err, errLeft) {
		return context.Cause(request)
	}
	return unreachable(err)
}

// queryInTurn queues for a connection only while the request lasts. Otherwise the reads of clients
// that timed out would make their retries time out too. A statement that has begun is not
// canceled, because that costs its connection.
func (l *Ledger) queryInTurn(request context.Context, statement func(context.Context) error) error {
	return l.query(func(ctx context.Context) error {
		select {
		case l.readers <- struct{}{}:
		default:
			select {
			case l.readers <- struct{}{}:
			case <-request.Done():
				return errLeft
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		defer func() { <-l.readers }()
		return statement(ctx)
	})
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
