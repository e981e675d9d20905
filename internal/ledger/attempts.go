package ledger

import (
	"bytes"
	"context"
	"sync"

	"github.com/google/uuid"

	"github.com/tool-gateway/gateway/internal/store"
)

// attempts tracks the calls that this replica is working on.
type attempts struct {
	mu sync.Mutex
	// open counts the users of each id. The lowest id goes into the lease.
	open map[uuid.UUID]int
	// joinable holds, by join key and id, the request of each unfinished call without an identity.
	joinable map[uuid.UUID]map[uuid.UUID]context.Context
}

// Begin returns the id for a new call. Call End when nothing more will be written under it.
func (l *Ledger) Begin() uuid.UUID {
	l.attempts.mu.Lock()
	defer l.attempts.mu.Unlock()
	id := uuid.Must(uuid.NewV7())
	l.attempts.open[id] = 1
	return id
}

// End undoes Begin.
func (l *Ledger) End(id uuid.UUID) {
	l.attempts.mu.Lock()
	defer l.attempts.mu.Unlock()
	if l.attempts.open[id]--; l.attempts.open[id] <= 0 {
		delete(l.attempts.open, id)
	}
}

func (a *attempts) retain(id uuid.UUID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.open[id]++
}

// oldest is at or below every id that is open or that Begin will return.
func (a *attempts) oldest() uuid.UUID {
	a.mu.Lock()
	defer a.mu.Unlock()
	oldest := uuid.Must(uuid.NewV7())
	for id := range a.open {
		if bytes.Compare(id[:], oldest[:]) < 0 {
			oldest = id
		}
	}
	return oldest
}

// JoinableOnHangUp lets identical calls join a stored call if its request ends before stop is called.
func (l *Ledger) JoinableOnHangUp(request context.Context, call *store.Call) (stop func()) {
	key, id, a := call.JoinKey, call.ID, &l.attempts
	if key == uuid.Nil {
		return func() {}
	}
	a.mu.Lock()
	if a.joinable[key] == nil {
		a.joinable[key] = map[uuid.UUID]context.Context{}
	}
	a.joinable[key][id] = request
	a.mu.Unlock()
	marked := make(chan struct{})
	cancel := context.AfterFunc(request, func() {
		l.markAbandoned(key, id)
		close(marked)
	})
	return func() {
		if !cancel() {
			<-marked
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		if delete(a.joinable[key], id); len(a.joinable[key]) == 0 {
			delete(a.joinable, key)
		}
	}
}

// noticeHangUp keeps an instant retry from overtaking the mark that its first call's caller hung up.
func (l *Ledger) noticeHangUp(joinKey uuid.UUID) {
	if id, found := l.attempts.abandoned(joinKey); found {
		l.markAbandoned(joinKey, id)
	}
}

func (a *attempts) abandoned(joinKey uuid.UUID) (uuid.UUID, bool) {
	if joinKey == uuid.Nil {
		return uuid.Nil, false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for id, request := range a.joinable[joinKey] {
		if request.Err() != nil {
			return id, true
		}
	}
	return uuid.Nil, false
}

func (l *Ledger) markAbandoned(joinKey, id uuid.UUID) {
	err := l.retry(patience, func() error {
		return l.query(func(ctx context.Context) error { return l.Store.Abandon(ctx, joinKey, id) })
	})
	if err != nil {
		l.Log.Error("could not record that a caller hung up", "call", id, "error", err)
	}
}
