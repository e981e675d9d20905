package spec

import (
	"errors"
	"fmt"
)

// FieldError is a mistake in a spec.
type FieldError struct {
	// Field is the path to the key at fault, joined with dots: "webhook.url", "command.2".
	Field string
	Err   error
}

func (e *FieldError) Error() string {
	if e.Field == "" {
		return e.Err.Error()
	}
	return e.Field + ": " + e.Err.Error()
}

func (e *FieldError) Unwrap() error { return e.Err }

// Errorf reports a mistake in field.
func Errorf(field, format string, args ...any) error {
	return &FieldError{Field: field, Err: fmt.Errorf(format, args...)}
}

// ErrCommandNotAllowed marks a program that the REST API may not register.
var ErrCommandNotAllowed = errors.New("the program is not under an --allow-command path")
