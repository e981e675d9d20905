package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/tool-gateway/gateway/internal/idle"
	"github.com/tool-gateway/gateway/internal/store"
)

const (
	identityLifetime = 7 * 24 * time.Hour
	purgeBatch       = 500
	// Between full passes only the newly due calls are read, not a week of kept identities.
	fullPassEvery = time.Hour
)

// Retain removes what is older than retention, in small batches, until the ledger closes.
// Each of the others is given the same cutoff.
func (l *Ledger) Retain(retention time.Duration, others ...func(ctx context.Context, cutoff time.Time) error) {
	var cursor uuid.UUID
	var passStarted time.Time
	interval := min(max(retention/4, 250*time.Millisecond), 10*time.Second)
	l.every(interval, "apply retention", func(context.Context) error {
		if time.Since(passStarted) > min(fullPassEvery, 2*retention) {
			cursor, passStarted = uuid.Nil, time.Now()
		}
		cutoff := time.Now().Add(-retention)
		err := l.purge(&cursor, cutoff)
		for _, other := range others {
			err = errors.Join(err, l.query(func(ctx context.Context) error { return other(ctx, cutoff) }))
		}
		return err
	})
}

func (l *Ledger) purge(cursor *uuid.UUID, cutoff time.Time) error {
	for {
		started := time.Now()
		err := l.query(func(ctx context.Context) error {
			last, err := l.Store.PurgeCalls(ctx, *cursor, purgeBatch, cutoff, started.Add(-identityLifetime))
			if err == nil {
				*cursor = last
			}
			return err
		})
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		// Resting as long as the batch took leaves the database to live calls.
		if err != nil || !idle.For(l.life, time.Since(started)) {
			return err
		}
	}
}
