package ledger

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/tool-gateway/gateway/internal/budget"
	"github.com/tool-gateway/gateway/internal/store"
)

const (
	watchEvery = 50 * time.Millisecond
	// recheckEvery has a waiter read its call even without a signal, and so notice an outage.
	recheckEvery = 10 * time.Second
	// memoryPatience bounds the wait for room to read a large call.
	memoryPatience = 30 * time.Second
)

// watchers lets any number of waiting requests share one poll.
type watchers struct {
	mu      sync.Mutex
	waiting map[uuid.UUID]*watch
}

type watch struct {
	finished chan struct{}
	waiters  int
}

// Get returns a call as it stands.
func (l *Ledger) Get(id uuid.UUID) (*store.Call, error) { return l.get(context.Background(), id) }

func (l *Ledger) get(request context.Context, id uuid.UUID) (call *store.Call, err error) {
	err = l.read(request, func(ctx context.Context) (err error) {
		call, err = l.Store.Call(ctx, id)
		return err
	})
	return call, err
}

// Whole returns a call with its large values, once the account in ctx has room for them.
func (l *Ledger) Whole(ctx context.Context, call *store.Call) (whole *store.Call, err error) {
	if call.Omitted == 0 {
		return call, nil
	}
	waiting, cancel := context.WithTimeout(ctx, memoryPatience)
	defer cancel()
	if err := budget.Grow(waiting, call.Omitted); err != nil {
		return nil, err
	}
	err = l.read(ctx, func(ctx context.Context) (err error) {
		whole, err = l.Store.WholeCall(ctx, call.ID)
		return err
	})
	if errors.Is(err, store.ErrNotFound) {
		// Retention has removed it since it was first read.
		purged := *call
		purged.Purged, purged.Omitted = true, 0
		return &purged, nil
	}
	return whole, err
}

// Wait returns a call once it has finished on any replica, or as it stands when ctx ends.
func (l *Ledger) Wait(ctx context.Context, id uuid.UUID) (*store.Call, error) {
	for {
		// Watching starts before the read, so that no finish falls between them.
		w := l.watchers.add(id)
		call, err := l.get(ctx, id)
		if errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, store.ErrDatabase) {
			call, err = l.Get(id) // the time to wait is up, but an answer is still wanted
		}
		if err != nil || call.Outcome.Final() || ctx.Err() != nil {
			l.watchers.remove(id, w)
			return call, err
		}
		select {
		case <-w.finished:
		case <-ctx.Done():
		case <-time.After(recheckEvery):
		}
		l.watchers.remove(id, w)
	}
}

func (l *Ledger) wakeFinished(ctx context.Context) error {
	awaited := l.watchers.ids()
	if len(awaited) == 0 {
		return nil
	}
	unfinished, err := l.Store.Unfinished(ctx, awaited)
	if err != nil {
		return err
	}
	still := make(map[uuid.UUID]bool, len(unfinished))
	for _, id := range unfinished {
		still[id] = true
	}
	for _, id := range awaited {
		if !still[id] {
			l.watchers.wake(id)
		}
	}
	return nil
}

func (ws *watchers) add(id uuid.UUID) *watch {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w := ws.waiting[id]
	if w == nil {
		w = &watch{finished: make(chan struct{})}
		ws.waiting[id] = w
	}
	w.waiters++
	return w
}

func (ws *watchers) remove(id uuid.UUID, w *watch) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if w.waiters--; w.waiters == 0 && ws.waiting[id] == w {
		delete(ws.waiting, id)
	}
}

func (ws *watchers) wake(id uuid.UUID) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if w := ws.waiting[id]; w != nil {
		close(w.finished)
		delete(ws.waiting, id)
	}
}

func (ws *watchers) ids() []uuid.UUID {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return slices.Collect(maps.Keys(ws.waiting))
}
