// Package ledger records calls durably and decides which attempt at a call may run.
//
// A call is claimed before it runs and finished afterwards, in commits shared with other calls.
// Each attempt has a record of its own, and at most one of them holds the call's identity.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/tool-gateway/gateway/internal/idle"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/internal/telemetry"
)

var (
	// ErrConflict means that an identity was first used for a different call.
	ErrConflict = errors.New("this call's id or Idempotency-Key was first used with another tool, input or context")
	// ErrPurged means that a call ran, but retention has removed its result.
	ErrPurged = errors.New("this call has already run, and its result is past the retention period")
)

// Config is what a Ledger needs.
type Config struct {
	Store   *store.Store
	Metrics *telemetry.Metrics
	Log     *slog.Logger
	// Sole says that no other replica can be using the database, so that leases found there are void.
	Sole bool
}

// Ledger is one replica's access to the record of calls.
type Ledger struct {
	Config
	replica uuid.UUID
	backlog backlog
	readers chan struct{}

	// life ends when the ledger closes. Writes follow it, not their caller's context.
	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup

	held      sync.WaitGroup
	heldBytes atomic.Int64

	attempts attempts
	watchers watchers
}

// Open takes a lease and starts the chores.
func Open(ctx context.Context, config Config) (*Ledger, error) {
	l := &Ledger{Config: config, replica: uuid.New()}
	l.attempts.open, l.attempts.joinable = map[uuid.UUID]int{}, map[uuid.UUID]map[uuid.UUID]context.Context{}
	l.readers = make(chan struct{}, max(l.Store.PoolStats()["general"].MaxConns()-spareConnections, 1))
	l.watchers.waiting = map[uuid.UUID]*watch{}
	if config.Sole {
		if err := l.Store.EndLease(ctx, uuid.Nil); err != nil {
			return nil, fmt.Errorf("end old leases: %w", err)
		}
	}
	if err := l.renewLease(ctx); err != nil {
		return nil, fmt.Errorf("take a lease: %w", err)
	}
	l.life, l.end = context.WithCancel(context.WithoutCancel(ctx))
	l.backlog.patience = time.AfterFunc(slowCommit, func() { l.writeFrom(l.backlog.afterDelay()) })
	l.every(renewEvery, "renew the lease", l.renewLease)
	l.every(sweepEvery, "settle overdue calls", l.sweep)
	l.every(watchEvery, "check on awaited calls", l.wakeFinished)
	return l, nil
}

// Close gives held results until ctx ends to reach Postgres, and then gives up the lease.
func (l *Ledger) Close(ctx context.Context) {
	stop := context.AfterFunc(ctx, l.end)
	l.held.Wait()
	stop()
	l.end()
	l.workers.Wait()
	if err := l.Store.EndLease(ctx, l.replica); err != nil {
		l.Log.Warn("could not give up the lease; it will expire", "error", err)
	}
}

// every runs a chore until the ledger closes, and logs only the first failure in a row.
func (l *Ledger) every(interval time.Duration, chore string, run func(context.Context) error) {
	l.workers.Go(func() {
		for failing := false; idle.For(l.life, interval); {
			ctx, cancel := context.WithTimeout(l.life, choreTimeout)
			err := run(ctx)
			cancel()
			if err != nil && !failing && l.life.Err() == nil {
				l.Log.Error("could not "+chore, "error", err)
			}
			failing = err != nil
		}
	})
}

func unreachable(err error) error {
	if err == nil || errors.Is(err, store.ErrNotFound) {
		return err
	}
	return fmt.Errorf("%w: %w", store.ErrDatabase, err)
}
