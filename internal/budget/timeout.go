package budget

import (
	"context"
	"errors"
	"sync"
	"time"
)

// maxStall bounds the time that a result may spend waiting for memory on top of its tool's timeout.
const maxStall = 5 * time.Minute

// stall adds up the time that a result has waited for memory.
type stall struct {
	mu      sync.Mutex
	readers int
	since   time.Time
	past    time.Duration
}

func (s *stall) begin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.readers++; s.readers == 1 {
		s.since = time.Now()
	}
}

func (s *stall) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.readers--; s.readers == 0 {
		s.past += time.Since(s.since)
	}
}

func (s *stall) total() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.readers > 0 {
		return min(s.past+time.Since(s.since), maxStall)
	}
	return min(s.past, maxStall)
}

// WithTimeout is like [context.WithTimeout], but its clock stands still while the account waits for
// memory. That wait is the gateway's doing, and must not cost a tool that has answered its result.
func (a *Account) WithTimeout(parent context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	c := &timed{deadline: time.Now().Add(timeout), stall: &a.stall}
	c.Context, c.cancel = context.WithCancelCause(parent)
	timer := time.AfterFunc(timeout, c.expire)
	return c, func() {
		timer.Stop()
		c.cancel(nil)
	}
}

type timed struct {
	context.Context
	cancel   context.CancelCauseFunc
	deadline time.Time
	stall    *stall
}

func (c *timed) expire() {
	const soonest = 10 * time.Millisecond
	if left := time.Until(c.deadline.Add(c.stall.total())); left > 0 && c.Context.Err() == nil {
		time.AfterFunc(max(left, soonest), c.expire)
		return
	}
	c.cancel(context.DeadlineExceeded)
}

// Deadline is the one that holds unless there is a wait.
func (c *timed) Deadline() (time.Time, bool) { return c.deadline, true }

func (c *timed) Err() error {
	err := c.Context.Err()
	if err != nil && errors.Is(context.Cause(c.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return err
}
