package outbound

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sony/gobreaker/v2"
)

const (
	failuresToOpen = 10
	openFor        = 2 * time.Second
)

// ErrCircuitOpen is the error of a request that an open breaker did not let through.
var ErrCircuitOpen = errors.New("its recent calls all failed, so its circuit breaker is open; try again in a few seconds")

// Breakers holds one circuit breaker for each upstream. The zero value is ready to use.
type Breakers struct {
	mu       sync.Mutex
	byOrigin map[string]*Breaker
}

// For returns the breaker of an upstream, usually named by its [Origin].
func (b *Breakers) For(origin string) *Breaker {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byOrigin == nil {
		b.byOrigin = map[string]*Breaker{}
	}
	if b.byOrigin[origin] == nil {
		b.byOrigin[origin] = newBreaker()
	}
	return b.byOrigin[origin]
}

// Breaker stops calls to an upstream that keeps failing to answer, then lets one through to try it.
type Breaker struct {
	circuit *gobreaker.CircuitBreaker[struct{}]
}

func newBreaker() *Breaker {
	return &Breaker{gobreaker.NewCircuitBreaker[struct{}](gobreaker.Settings{
		Timeout:     openFor,
		ReadyToTrip: func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= failuresToOpen },
		IsExcluded:  func(err error) bool { return errors.Is(err, context.Canceled) },
	})}
}

// Do runs call and returns its error, or returns [ErrCircuitOpen] without running it.
// call returns nil whenever the upstream answered, even with an error of its own.
// A failure does not count against the upstream if ctx was canceled, or had ended beforehand.
func (b *Breaker) Do(ctx context.Context, call func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	result := ErrCircuitOpen
	_, _ = b.circuit.Execute(func() (struct{}, error) {
		if result = call(); result != nil && ctx.Err() != nil {
			return struct{}{}, ctx.Err()
		}
		return struct{}{}, result
	})
	return result
}
