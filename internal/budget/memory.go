package budget

import (
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

const (
	// copies is how many times over a body is in memory on its way through decoding, scrubbing and the ledger.
	copies = 5
	// answerCopies is the same for an answer on its way out.
	answerCopies = 3
	// FreeBytes of each body go uncounted: the limit on calls bounds those.
	FreeBytes = 16 << 10
	// overdrafts is how many results may grow past the limit, so that half-read ones cannot block each other for ever.
	overdrafts = 2
)

// Memory bounds the bytes of the requests and results in flight.
type Memory struct {
	limit  int64
	values *semaphore.Weighted

	mu   sync.Mutex
	used int64
	// kept is the part of used that is answers waiting for their readers.
	kept      int64
	overdrawn int
	// freed is closed, and replaced, whenever bytes are given back.
	freed chan struct{}
}

// NewMemory allows about limit bytes at once.
func NewMemory(limit int64) *Memory {
	return &Memory{limit: limit, values: semaphore.NewWeighted(parsedValues), freed: make(chan struct{})}
}

// Used is how much is counted now.
func (m *Memory) Used() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.used
}

func (m *Memory) refusal() error {
	return fmt.Errorf("%w: requests and results in flight take up its %d MiB (--max-in-flight-bytes)", ErrOverloaded, m.limit>>20)
}

// Account is what one request or one result holds of a Memory. It is safe for concurrent use.
type Account struct {
	Memory *Memory

	seen       atomic.Int64
	held, kept int64
	overdrawn  bool
	stall      stall
}

// Take counts n more bytes of a request, or refuses them. A request that is alone is never refused.
func (a *Account) Take(n int) error {
	if a.seen.Add(int64(n)) <= FreeBytes {
		return nil
	}
	m, cost := a.Memory, int64(n)*copies
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.used+cost > m.limit && m.used > a.held {
		return m.refusal()
	}
	m.used, a.held = m.used+cost, a.held+cost
	return nil
}

// Grow counts n more bytes of a result. The tool has run by then, so it waits rather than refuses.
func (a *Account) Grow(ctx context.Context, n int) error {
	if a.seen.Add(int64(n)) <= FreeBytes {
		return nil
	}
	m, cost := a.Memory, int64(n)*copies
	for {
		m.mu.Lock()
		// Without the bound on kept, each overdraft could leave an answer behind for a slow reader.
		fits, mayOverdraw := a.overdrawn || m.used+cost <= m.limit, m.overdrawn < overdrafts && m.kept <= m.limit/2
		switch {
		case a.seen.Load() <= FreeBytes: // released meanwhile: an executor's reader can outlast its call
		case fits:
			m.used, a.held = m.used+cost, a.held+cost
		case mayOverdraw:
			m.used, a.held = m.used+cost, a.held+cost
			m.overdrawn, a.overdrawn = m.overdrawn+1, true
		default:
			freed := m.freed
			m.mu.Unlock()
			if err := a.await(ctx, freed); err != nil {
				return err
			}
			continue
		}
		m.mu.Unlock()
		return nil
	}
}

func (a *Account) await(ctx context.Context, freed <-chan struct{}) error {
	a.stall.begin()
	defer a.stall.end()
	select {
	case <-freed:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", a.Memory.refusal(), ctx.Err())
	}
}

// Keep counts an answer of n bytes, which is in memory already, until its reader has taken it.
func (a *Account) Keep(n int) {
	if a.seen.Add(int64(n)) <= FreeBytes {
		return
	}
	m, cost := a.Memory, int64(n)*answerCopies
	m.mu.Lock()
	defer m.mu.Unlock()
	m.used, a.held = m.used+cost, a.held+cost
	m.kept, a.kept = m.kept+cost, a.kept+cost
}

// Release gives everything back. Nothing is counted against the account after that.
func (a *Account) Release() {
	if a.seen.Swap(math.MinInt64) <= FreeBytes {
		return
	}
	m := a.Memory
	m.mu.Lock()
	defer m.mu.Unlock()
	if a.overdrawn {
		m.overdrawn--
	}
	m.used, m.kept = m.used-a.held, m.kept-a.kept
	a.held, a.kept, a.overdrawn = 0, 0, false
	close(m.freed)
	m.freed = make(chan struct{})
}
