package budget

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheClockStandsStillWhileAResultWaitsForMemory(t *testing.T) {
	for _, c := range []struct {
		name          string
		full, expires time.Duration
	}{
		{"no wait", 0, 30 * time.Second},
		{"a wait longer than the timeout", time.Minute, 90 * time.Second},
		{"a wait without end", time.Hour, 30*time.Second + maxStall},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				memory := NewMemory(1 << 20)
				answer, result := &Account{Memory: memory}, &Account{Memory: memory}
				answer.Keep(1 << 20)
				defer time.AfterFunc(c.full, answer.Release).Stop()

				started := time.Now()
				ctx, cancel := result.WithTimeout(t.Context(), 30*time.Second)
				defer cancel()
				if err := result.Grow(ctx, 100<<10); (err != nil) != (c.full > maxStall) {
					t.Errorf("Grow: %v", err)
				}
				<-ctx.Done()
				if took := time.Since(started); took != c.expires || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
					t.Errorf("ended after %v with %v, want a deadline after %v", took, ctx.Err(), c.expires)
				}
			})
		})
	}
}
