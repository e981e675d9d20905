//go:build linux

package faults

import (
	"flag"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tool-gateway/gateway/e2e/harness"
)

var (
	seed       = flag.Uint64("seed", 1, "chooses the calls and the order of the faults")
	callCount  = flag.Int("calls", 800, "the least number of distinct calls")
	faultCount = flag.Int("faults", len(faultKinds()), "the number of faults")
)

// faultEvery is shorter than many faults last, so they overlap.
const faultEvery = 1500 * time.Millisecond

func TestMain(m *testing.M) { harness.Main(m) }

func TestPromisesHoldUnderFaults(t *testing.T) {
	w := newWorld(t)
	started := time.Now()
	var planned atomic.Int64
	var injected atomic.Bool
	var load sync.WaitGroup
	load.Go(func() { w.sendLoad(&planned, &injected) })
	w.injectFaults(&planned)
	injected.Store(true)
	load.Wait()
	w.report(time.Since(started))
}

// sendLoad keeps an even pace until all calls are sent and all faults are over.
func (w *world) sendLoad(planned *atomic.Int64, injected *atomic.Bool) {
	var clients sync.WaitGroup
	defer clients.Wait()
	pause := faultEvery * time.Duration(max(*faultCount, 1)) / time.Duration(*callCount)
	// About a second's requests may be open, which slows the load to what the machine can take.
	open := make(chan struct{}, 50+time.Second/pause)
	due := time.Now()
	for n := uint64(0); planned.Load() < int64(*callCount) || !injected.Load(); n++ {
		random := rand.New(rand.NewPCG(*seed, n))
		r := newRequest(random, int(planned.Load()))
		planned.Add(int64(len(r.calls)))
		open <- struct{}{}
		clients.Go(func() {
			defer func() { <-open }()
			w.play(r, random)
		})
		// A load that has fallen behind catches up on one second at most.
		if due = due.Add(pause * time.Duration(len(r.calls))); time.Since(due) > time.Second {
			due = time.Now().Add(-time.Second)
		}
		time.Sleep(time.Until(due))
	}
}

// injectFaults spreads the faults evenly over the calls, in shuffled rounds of every kind.
func (w *world) injectFaults(planned *atomic.Int64) {
	var running sync.WaitGroup
	defer running.Wait()
	order := rand.New(rand.NewPCG(^*seed, 0))
	var round []fault
	for n := range *faultCount {
		if len(round) == 0 {
			round = faultKinds()
			order.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
			// The slow ones go first, so that the others happen during them.
			slices.SortStableFunc(round, func(a, b fault) int { return b.slowness - a.slowness })
		}
		next, random := round[0], rand.New(rand.NewPCG(order.Uint64(), 0))
		round = round[1:]
		for planned.Load() < int64((2*n+1)**callCount/(2**faultCount)) {
			time.Sleep(10 * time.Millisecond)
		}
		running.Go(func() {
			next.inject(w, random)
			w.journal.count("fault: " + next.name)
		})
	}
}
