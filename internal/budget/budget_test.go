package budget

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"
)

func TestABusyCallerOrToolLeavesRoom(t *testing.T) {
	calls := NewCalls(16)
	fill := func(caller, tool string, want int, scope string) {
		t.Helper()
		for got := 0; ; got++ {
			if err := calls.Admit(caller, tool); err != nil {
				if got != want || !errors.Is(err, ErrOverloaded) || !strings.Contains(err.Error(), scope+" (--max-in-flight)") {
					t.Errorf("%s got %d calls of %s, want %d; then %v", caller, got, tool, want, err)
				}
				return
			}
		}
	}
	fill("busy", "slow", 12, "for one caller of one tool")
	fill("other", "slow", 2, "for one tool")
	calls.Release("other", "slow", "slow")
	fill("busy", "quick", 2, "for one caller")
	fill("other", "quick", 2, "in flight")
}

func TestTurnsAreAdmittedWholeAndLeaveNoTrace(t *testing.T) {
	type turn struct {
		caller string
		tools  []string
	}
	rapid.Check(t, func(t *rapid.T) {
		limit, name := rapid.IntRange(1, 12).Draw(t, "limit"), rapid.SampledFrom([]string{"a", "b", "c"})
		calls, inFlight := NewCalls(limit), 0
		var admitted []turn
		release := func() {
			calls.Release(admitted[0].caller, admitted[0].tools...)
			inFlight, admitted = inFlight-len(admitted[0].tools), admitted[1:]
		}
		for range 30 {
			next := turn{name.Draw(t, "caller"), rapid.SliceOfN(name, 1, 4).Draw(t, "tools")}
			if calls.Admit(next.caller, next.tools...) == nil {
				inFlight, admitted = inFlight+len(next.tools), append(admitted, next)
			} else if inFlight+len(next.tools) <= limit-limit/4 {
				t.Fatalf("refused with %d in flight", inFlight)
			} else if inFlight > 0 {
				release()
			}
			if inFlight > limit || calls.counts[share{}] != inFlight {
				t.Fatalf("%d are in flight, and %d are counted", inFlight, calls.counts[share{}])
			}
		}
		for inFlight > 0 {
			release()
		}
		if len(calls.counts) > 0 {
			t.Fatalf("left behind: %v", calls.counts)
		}
	})
}

const mebibyte = 1 << 20

func TestRequestsAreRefusedUnlessSmallOrAlone(t *testing.T) {
	memory := NewMemory(mebibyte)
	first, second := &Account{Memory: memory}, &Account{Memory: memory}
	if err := errors.Join(first.Take(mebibyte), first.Take(mebibyte), second.Take(FreeBytes)); err != nil {
		t.Fatal(err)
	}
	_, err := io.ReadAll(Counted(strings.NewReader("more"), second.Take))
	if !errors.Is(err, ErrOverloaded) || !strings.Contains(err.Error(), "--max-in-flight-bytes") {
		t.Errorf("got %v", err)
	}
	first.Release()
	first.Release()
	if err := second.Take(mebibyte); err != nil {
		t.Error(err)
	}
	if second.Release(); memory.used != 0 {
		t.Errorf("%d bytes are still counted", memory.used)
	}
}

func TestResultsWaitForRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memory := NewMemory(mebibyte)
		holders := [overdrafts]Account{}
		for i := range holders {
			holders[i].Memory = memory
			if err := holders[i].Grow(t.Context(), mebibyte); err != nil {
				t.Fatal(err)
			}
		}
		ended := make(chan error, 2)
		impatient, giveUp := context.WithCancel(t.Context())
		for _, ctx := range []context.Context{impatient, t.Context()} {
			go func() { ended <- Grow(WithAccount(ctx, &Account{Memory: memory}), mebibyte) }()
		}
		if synctest.Wait(); len(ended) > 0 {
			t.Fatal("a result did not wait")
		}
		if giveUp(); !errors.Is(<-ended, context.Canceled) {
			t.Error("a call that ended went on waiting")
		}
		if holders[0].Release(); <-ended != nil {
			t.Error("a result did not get the room that was freed")
		}
	})
}

func TestHalfReadResultsDoNotBlockEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memory := NewMemory(mebibyte)
		var results sync.WaitGroup
		for range 32 {
			results.Go(func() {
				account := &Account{Memory: memory}
				defer account.Release()
				for range 16 {
					if err := account.Grow(t.Context(), 64<<10); err != nil {
						t.Error(err)
					}
				}
			})
		}
		if results.Wait(); memory.used != 0 || memory.overdrawn != 0 {
			t.Errorf("%d bytes and %d overdrafts are still counted", memory.used, memory.overdrawn)
		}
	})
}
