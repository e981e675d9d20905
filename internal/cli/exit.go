package cli

import (
	"errors"
	"fmt"

	"github.com/alecthomas/kong"
)

// Exit codes, as docs/cli.md lists them.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitCallFailed  = 3
	exitNotFound    = 4
	exitForbidden   = 5
	exitUnavailable = 6
	exitUncertain   = 7
	exitInterrupted = 130
)

// exitError is a failure that has an exit code of its own.
type exitError struct {
	code int
	err  error
}

func exitf(code int, format string, args ...any) error {
	return &exitError{code, fmt.Errorf(format, args...)}
}

func (e *exitError) Error() string { return e.err.Error() }
func (e *exitError) Unwrap() error { return e.err }

func exitCode(err error) int {
	if coded, ok := errors.AsType[*exitError](err); ok {
		return coded.code
	}
	if _, ok := errors.AsType[*kong.ParseError](err); ok {
		return exitUsage
	}
	if err != nil {
		return exitFailure
	}
	return 0
}
