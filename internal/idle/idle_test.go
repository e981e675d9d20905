package idle

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestForLastsUntilTheEarlierOfItsTimeAndItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		if whole := For(ctx, time.Minute); !whole || time.Since(started) != time.Minute {
			t.Errorf("got %v after %s, want true after 1m", whole, time.Since(started))
		}
		if whole := For(ctx, time.Minute); whole || time.Since(started) != 90*time.Second {
			t.Errorf("got %v after %s, want false after 1m30s", whole, time.Since(started))
		}
		if For(ctx, 0) {
			t.Error("a loop with no time to rest went on after its context had ended")
		}
	})
}

func TestRingsWhileBusyWakeOnce(t *testing.T) {
	bell := NewBell()
	bell.Ring()
	bell.Ring()
	if len(bell) != 1 {
		t.Errorf("%d wake-ups are waiting, want 1", len(bell))
	}
}
