package call

import (
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
)

// These are for the calling program to handle. What the model should read is a result, not an error.
var (
	ErrStopping     = errors.New("this gateway is shutting down")
	ErrTooManyCalls = errors.New("the turn has too many calls")
	ErrNoSuchCall   = errors.New("there is no such call")
	ErrOwnCall      = errors.New("a call cannot be decided by its own caller")
	ErrWrongState   = errors.New("the call is not in a state for that")
	ErrBadHeader    = errors.New("bad header")
)

// Error is a failure that concerns a call which is, or may be, on record.
type Error struct {
	CallID uuid.UUID
	Err    error
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// withCallID wraps an error in an [Error]. Nil stays nil.
func withCallID(id uuid.UUID, err error) error {
	if err == nil {
		return nil
	}
	return &Error{id, err}
}

// RateError means that a key has used up its rate limit.
type RateError struct{ RetryAfter time.Duration }

func (e *RateError) Error() string {
	return fmt.Sprintf("this key has reached its rateLimit; try again in %s", e.RetryAfter.Round(time.Millisecond))
}
