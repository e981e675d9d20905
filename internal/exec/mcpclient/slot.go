package mcpclient

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	maxProcesses = 64
	maxSessions  = 1024

	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 15 * time.Second
	// patience is the longest backoff that a call waits out rather than fails on.
	patience = time.Second
)

// slot is the place of one identity's connection, through all its reconnections.
type slot struct {
	identity
	upstream *upstream
	current  *session
	lastUsed time.Time
	// failures counts the connections lost or never made since the server last answered a call.
	failures int
	failedAt time.Time
	lastErr  error
}

func (s *slot) backoff() time.Duration {
	if s.failures < 2 {
		return 0
	}
	return time.Until(s.failedAt.Add(min(firstBackoff<<min(s.failures-2, 10), maxBackoff)))
}

// acquire returns a connected session, which the caller releases. Discovery ignores the backoff.
func (u *upstream) acquire(ctx context.Context, id identity, discovering bool) (*session, error) {
	s, err := u.join(id, discovering)
	if err != nil {
		return nil, err
	}
	select {
	case <-s.ready:
		err = s.err
	case <-ctx.Done():
		err = fmt.Errorf("it did not finish connecting in time: %w", ctx.Err())
	}
	if err != nil {
		s.release(false)
		return nil, err
	}
	return s, nil
}

func (u *upstream) join(id identity, discovering bool) (*session, error) {
	p := u.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return nil, errStopping
	}
	if obsolete := u.byOpener[id.opener]; obsolete != nil && obsolete.fingerprint != id.fingerprint {
		u.drop(obsolete)
	}
	place := u.slots[id.fingerprint]
	if place == nil {
		room := maxSessions
		if u.isStdio() {
			room = maxProcesses
		}
		if u.trim(room-1, time.Now()); len(u.slots) >= room {
			return nil, fmt.Errorf("it is busy with its limit of %d end users at once", room)
		}
		place = &slot{identity: id, upstream: u}
		u.slots[id.fingerprint], u.byOpener[id.opener] = place, place
	}
	place.lastUsed = time.Now()
	if place.current == nil {
		wait := place.backoff()
		if discovering {
			wait = 0
		} else if wait > patience {
			return nil, fmt.Errorf("%w; the next attempt to connect is in %s", place.lastErr, wait.Round(time.Second))
		}
		place.current = place.open(wait, place.failures > 0 && !discovering)
	}
	s := place.current
	s.users++
	if u.retired {
		u.drop(place)
	}
	return s, nil
}

// trim drops the longest unused slots that were idle at a time, until only keep are left.
func (u *upstream) trim(keep int, idleAt time.Time) {
	if len(u.slots) <= keep {
		return
	}
	for _, place := range slices.SortedFunc(maps.Values(u.slots), func(a, b *slot) int { return a.lastUsed.Compare(b.lastUsed) }) {
		busy := place.current != nil && place.current.users > 0
		if len(u.slots) > keep && !busy && !place.lastUsed.After(idleAt) {
			u.drop(place)
		}
	}
}

func (u *upstream) drop(place *slot) {
	delete(u.slots, place.fingerprint)
	if u.byOpener[place.opener] == place {
		delete(u.byOpener, place.opener)
	}
	if place.current != nil {
		place.current.detach()
	}
}

func (u *upstream) retire() {
	u.retired = true
	for _, place := range u.slots {
		u.drop(place)
	}
}
