package call

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/propagation"

	"github.com/tool-gateway/gateway/internal/budget"
	"github.com/tool-gateway/gateway/internal/idle"
	"github.com/tool-gateway/gateway/internal/store"
)

const (
	queuePollEvery   = 250 * time.Millisecond
	queueSearchLimit = 5 * time.Second
	// queueShare is how many of one caller's queued calls of one tool a replica takes on at a time.
	queueShare = 64
	// A call that this replica cannot read is left to the others for a while.
	unreadablePause = 5 * time.Second
)

// queue tracks the stored calls that this replica is trying to run.
type queue struct {
	wake  idle.Bell
	mu    sync.Mutex
	taken map[uuid.UUID]bool
}

func (q *queue) take(id uuid.UUID) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.taken[id] {
		return false
	}
	q.taken[id] = true
	return true
}

func (q *queue) drop(id uuid.UUID) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.taken, id)
}

// RunQueue runs approved and asynchronous calls, whichever replica stored them, until draining begins.
func (p *Pipeline) RunQueue() {
	poll := time.NewTicker(queuePollEvery)
	defer poll.Stop()
	for {
		started := time.Now()
		p.dispatch()
		// However often it is nudged, the search of a long queue takes at most a third of the time.
		time.Sleep(min(2*time.Since(started), queuePollEvery))
		select {
		case <-p.accepting.Done():
			return
		case <-poll.C:
		case <-p.queue.wake:
		}
	}
}

func (p *Pipeline) dispatch() {
	ctx, cancel := context.WithTimeout(p.accepting, queueSearchLimit)
	defer cancel()
	// An outage is reported by the ledger's own chores.
	ready, _ := p.Ledger.Store.ReadyCalls(ctx, queueShare)
	for _, call := range ready {
		if !p.queue.take(call.ID) {
			continue
		}
		memory := &budget.Account{Memory: p.Memory}
		err := memory.Take(int(call.Size))
		var leave func()
		if err == nil {
			leave, err = p.enter(call.Caller, call.Tool)
		}
		if err != nil {
			memory.Release()
			p.queue.drop(call.ID)
			continue
		}
		go func() {
			err := p.runQueued(call.ID)
			memory.Release()
			leave()
			if err != nil && !errors.Is(err, store.ErrNotFound) && p.accepting.Err() == nil {
				p.Log.Error("could not run a queued call", "call", call.ID, "tool", call.Tool, "error", err)
				time.AfterFunc(unreadablePause, func() { p.queue.drop(call.ID) })
				return
			}
			p.queue.drop(call.ID)
			p.queue.wake.Ring()
		}()
	}
}

// runQueued claims a call only once it can start, so that a crash or a drain before then costs it nothing.
func (p *Pipeline) runQueued(id uuid.UUID) (err error) {
	a, trace, err := p.resume(p.accepting, id)
	if err != nil {
		return err
	}
	if a.refusal == nil {
		if err := a.ready.Slots.Acquire(p.accepting); err != nil {
			return err
		}
	}
	if claimed, err := p.Ledger.ClaimQueued(p.life, id); !claimed {
		if a.refusal == nil {
			a.ready.Slots.Release()
		}
		return err
	}
	var answer Answer
	ctx := p.life
	if p.Tracer != nil {
		var end func(*Answer, *error)
		ctx, end = p.trace(propagation.TraceContext{}.Extract(ctx, trace), a)
		defer end(&answer, &err)
	}
	if a.refusal != nil {
		answer, err = p.conclude(a, *a.refusal, true, true)
	} else {
		answer, err = p.perform(ctx, a, true)
	}
	return err
}
