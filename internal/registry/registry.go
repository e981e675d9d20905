// Package registry turns stored configuration into immutable snapshots of ready tools.
package registry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/idle"
	"github.com/tool-gateway/gateway/internal/store"
)

const (
	pollEvery = 500 * time.Millisecond
	// maxAge keeps a change, such as a revoked key, from going unseen for 5 seconds.
	maxAge = 4 * time.Second
	// refreshPatience is how long a request waits for a refresh.
	refreshPatience = 2 * time.Second
	refreshTimeout  = 5 * time.Second
)

// ErrStale means that the database could not confirm the configuration.
var ErrStale = errors.New("the database is unavailable, so the gateway cannot confirm its tools and keys")

// Registry keeps one replica's snapshot in step with the database.
type Registry struct {
	store   *store.Store
	builder *Builder
	log     *slog.Logger

	snapshot atomic.Pointer[Snapshot]
	// confirmed is when the last successful refresh began, as time since started.
	confirmed atomic.Int64
	started   time.Time

	// editing saves this replica's edits from each holding a connection while they queue.
	editing sync.Mutex

	wake idle.Bell
	mu   sync.Mutex
	// next is the refresh that has yet to begin. Everyone who asks for one shares it.
	next *refresh
}

type refresh struct {
	done chan struct{}
	err  error
}

// Open loads the configuration. Tools are compiled when first used.
func Open(ctx context.Context, db *store.Store, builder *Builder, log *slog.Logger) (*Registry, error) {
	r := &Registry{store: db, builder: builder, log: log, started: time.Now(), wake: idle.NewBell(), next: &refresh{done: make(chan struct{})}}
	r.snapshot.Store(emptySnapshot())
	return r, r.load(ctx)
}

// Run follows other replicas' changes until ctx ends.
func (r *Registry) Run(ctx context.Context) {
	var listener sync.WaitGroup
	defer listener.Wait()
	listener.Go(func() { r.listen(ctx) })
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-poll.C:
		case <-r.wake:
		}
		r.mu.Lock()
		current := r.next
		r.next = &refresh{done: make(chan struct{})}
		r.mu.Unlock()
		bounded, cancel := context.WithTimeout(ctx, refreshTimeout)
		current.err = r.load(bounded)
		cancel()
		close(current.done)
		if current.err != nil && !failing && ctx.Err() == nil {
			r.log.Error("could not read the configuration", "error", current.err)
		}
		failing = current.err != nil
	}
}

func (r *Registry) listen(ctx context.Context) {
	for {
		err := r.store.ListenForChanges(ctx, r.wake.Ring)
		if !idle.For(ctx, 2*pollEvery) {
			return
		}
		r.log.Debug("listening for changes again", "error", err)
	}
}

func (r *Registry) load(ctx context.Context) error {
	began, known := time.Since(r.started), r.Latest()
	changed, err := r.store.ResourcesSince(ctx, known.Revision)
	if err != nil {
		return err
	}
	next, err := known.advance(r.builder, changed)
	if err != nil {
		return err
	}
	r.publish(next)
	r.confirmed.Store(int64(began))
	return nil
}

// publish never goes back to an older revision.
func (r *Registry) publish(next *Snapshot) {
	for current := r.Latest(); next.Revision > current.Revision; current = r.Latest() {
		if r.snapshot.CompareAndSwap(current, next) {
			close(current.superseded)
		}
	}
}

// Latest returns the newest snapshot, however long ago it was confirmed.
func (r *Registry) Latest() *Snapshot { return r.snapshot.Load() }

// Current returns a snapshot that the database confirmed a moment ago. Normally it reads nothing.
func (r *Registry) Current(ctx context.Context) (*Snapshot, error) {
	if time.Since(r.started)-time.Duration(r.confirmed.Load()) < maxAge {
		return r.Latest(), nil
	}
	return r.Refresh(ctx)
}

// Refresh returns a snapshot with every change that any replica has committed so far.
func (r *Registry) Refresh(ctx context.Context) (*Snapshot, error) {
	r.mu.Lock()
	next := r.next
	r.mu.Unlock()
	r.wake.Ring()
	select {
	case <-next.done:
		if next.err != nil {
			return nil, fmt.Errorf("%w: %w", ErrStale, next.err)
		}
		return r.Latest(), nil
	case <-time.After(refreshPatience):
		return nil, ErrStale
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Having returns the current snapshot if it has what is wanted, and otherwise a refreshed one,
// so that what was just made on another replica is found.
func (r *Registry) Having(ctx context.Context, wanted func(*Snapshot) bool) (*Snapshot, error) {
	snapshot, err := r.Current(ctx)
	if err != nil || wanted(snapshot) {
		return snapshot, err
	}
	return r.Refresh(ctx)
}

// Key returns the stored key with an id, or nil.
func (r *Registry) Key(ctx context.Context, id string) (*auth.Key, error) {
	snapshot, err := r.Having(ctx, func(s *Snapshot) bool { return s.Keys[id] != nil })
	if err != nil || snapshot.Keys[id] == nil {
		return nil, err
	}
	return &snapshot.Keys[id].Value, nil
}
