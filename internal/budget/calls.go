// Package budget bounds the calls and the memory that are in flight.
package budget

import (
	"errors"
	"fmt"
	"sync"
)

// ErrOverloaded marks a refusal that a later try may not meet.
var ErrOverloaded = errors.New("the gateway is overloaded")

// Calls bounds the calls in flight, and keeps room for others when one tool or caller is busy.
type Calls struct {
	limit int

	mu     sync.Mutex
	counts map[share]int
}

// share counts the calls of a caller, of a tool, of both together, or of everyone.
type share struct{ caller, tool string }

// NewCalls allows limit calls at once.
func NewCalls(limit int) *Calls { return &Calls{limit: limit, counts: map[share]int{}} }

func sharesOf(caller, tool string) [4]share {
	return [...]share{{}, {caller: caller}, {tool: tool}, {caller, tool}}
}

// Admit takes a place for a call of each tool, or for none of them.
func (c *Calls) Admit(caller string, tools ...string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(caller, tools, 1)
	limits := [...]int{c.limit, c.limit - c.limit/8, c.limit - c.limit/8, c.limit - c.limit/4}
	scopes := [...]string{"", " for one caller", " for one tool", " for one caller of one tool"}
	for _, tool := range tools {
		for i, s := range sharesOf(caller, tool) {
			if c.counts[s] > limits[i] {
				c.add(caller, tools, -1)
				return fmt.Errorf("%w: at most %d calls may be in flight%s (--max-in-flight)", ErrOverloaded, limits[i], scopes[i])
			}
		}
	}
	return nil
}

// Release undoes Admit.
func (c *Calls) Release(caller string, tools ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(caller, tools, -1)
}

func (c *Calls) add(caller string, tools []string, delta int) {
	for _, tool := range tools {
		for _, s := range sharesOf(caller, tool) {
			if count := c.counts[s] + delta; count == 0 {
				delete(c.counts, s)
			} else {
				c.counts[s] = count
			}
		}
	}
}
