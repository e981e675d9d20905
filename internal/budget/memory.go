package budget

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
)

const (
	// copies is how many times over a body is in memory on its way through decoding, scrubbing and the ledger.
	copies = 5
	// freeBytes of each body go uncounted: the limit on calls bounds those.
	freeBytes = 16 << 10
	// overdrafts is how many results may grow past the limit, so that half-read ones cannot block each other for ever.
	overdrafts = 2
)

// Memory bounds the bytes of the requests and results in flight.
type Memory struct {
	limit int64

	mu        sync.Mutex
	used      int64
	overdrawn int
	// freed is closed, and replaced, whenever bytes are given back.
	freed chan struct{}
}

// NewMemory allows about limit bytes at once.
func NewMemory(limit int64) *Memory { return &Memory{limit: limit, freed: make(chan struct{})} }

// Account is what one request or one result holds of a Memory. It is safe for concurrent use.
type Account struct {
	Memory *Memory

	seen      atomic.Int64
	held      int64
	overdrawn bool
}

// Take counts n more bytes of a request, or refuses them. A request that is alone is never refused.
func (a *Account) Take(n int) error {
	if a.seen.Add(int64(n)) <= freeBytes {
		return nil
	}
	m, cost := a.Memory, int64(n)*copies
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.used+cost > m.limit && m.used > a.held {
		return fmt.Errorf("%w: requests and results in flight take up its %d MiB (--max-in-flight-bytes)", ErrOverloaded, m.limit>>20)
	}
	m.used, a.held = m.used+cost, a.held+cost
	return nil
}

// Grow counts n more bytes of a result. The tool has run by then, so it waits rather than refuses.
func (a *Account) Grow(ctx context.Context, n int) error {
	if a.seen.Add(int64(n)) <= freeBytes {
		return nil
	}
	m, cost := a.Memory, int64(n)*copies
	m.mu.Lock()
	for m.used+cost > m.limit && !a.overdrawn {
		if m.overdrawn < overdrafts {
			m.overdrawn, a.overdrawn = m.overdrawn+1, true
			break
		}
		freed := m.freed
		m.mu.Unlock()
		select {
		case <-freed:
		case <-ctx.Done():
			return ctx.Err()
		}
		m.mu.Lock()
	}
	m.used, a.held = m.used+cost, a.held+cost
	m.mu.Unlock()
	return nil
}

// Release gives everything back.
func (a *Account) Release() {
	if a.seen.Swap(0) <= freeBytes {
		return
	}
	m := a.Memory
	m.mu.Lock()
	defer m.mu.Unlock()
	if a.overdrawn {
		m.overdrawn--
	}
	m.used, a.held, a.overdrawn = m.used-a.held, 0, false
	close(m.freed)
	m.freed = make(chan struct{})
}

type accountKey struct{}

// WithAccount returns a context whose results are counted against a.
func WithAccount(ctx context.Context, a *Account) context.Context {
	return context.WithValue(ctx, accountKey{}, a)
}

// Grow counts n more bytes of a result against the account in ctx, if there is one.
func Grow(ctx context.Context, n int) error {
	if a, ok := ctx.Value(accountKey{}).(*Account); ok {
		return a.Grow(ctx, n)
	}
	return nil
}

// Counted returns a reader that tells count how much each read gave, and fails when count does.
func Counted(r io.Reader, count func(n int) error) io.Reader { return &countedReader{r, count} }

type countedReader struct {
	io.Reader
	count func(int) error
}

func (c *countedReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if refusal := c.count(n); refusal != nil {
		return n, refusal
	}
	return n, err
}
