package ledger

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/internal/store"
)

func TestBacklogHandsOutEachWriteOnceAndInOrder(t *testing.T) {
	large := make([]byte, maxBatchBytes/2)
	rapid.Check(t, func(t *rapid.T) {
		b := &backlog{patience: time.AfterFunc(time.Hour, func() {})}
		defer b.patience.Stop()
		var added, taken []*write
		writers := 0
		take := func(batch []*write) {
			if batch != nil {
				taken, writers = append(taken, batch...), writers+1
			}
			if writers > maxWriters || writers == 0 && len(taken) < len(added) || writers < maxWriters && len(added)-len(taken) >= worthwhile {
				t.Fatalf("%d writers have taken %d of %d writes", writers, len(taken), len(added))
			}
		}
		for _, step := range rapid.SliceOf(rapid.SampledFrom([]string{"small", "large", "crowd", "committed", "slow"})).Draw(t, "steps") {
			switch step {
			case "small", "large":
				w := &write{call: &store.Call{}}
				if added = append(added, w); step == "large" {
					w.call.Input = large
				}
				take(b.add(w))
			case "crowd":
				for range worthwhile - 1 {
					added = append(added, &write{call: &store.Call{}})
					take(b.add(added[len(added)-1]))
				}
			case "committed":
				if writers > 0 {
					writers--
					take(b.afterCommit())
				}
			default:
				if take(b.afterDelay()); writers < maxWriters && len(taken) < len(added) {
					t.Fatal("a write waits behind a slow commit, although a writer is free")
				}
			}
		}
		for writers > 0 {
			writers--
			take(b.afterCommit())
		}
		if !slices.Equal(taken, added) {
			t.Fatalf("took %v, want %v", taken, added)
		}
	})
}
