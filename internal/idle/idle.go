// Package idle has the two ways in which a background loop rests: for a time, or until there is work.
package idle

import (
	"context"
	"time"
)

// For reports whether the whole duration passed before ctx ended.
func For(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
	return ctx.Err() == nil
}

// Bell wakes the loop that receives from it. Rings that come while the loop is busy wake it once.
type Bell chan struct{}

// NewBell returns a bell that has not rung.
func NewBell() Bell { return make(Bell, 1) }

// Ring never blocks.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}
