package yamljson

import (
	"errors"
	"fmt"
	"strings"
)

// QuoteAdvice explains an unquoted template, which YAML reads as a mapping whose key is a mapping.
const QuoteAdvice = `a value with {{…}} needs quotes, as in "{{name}}"`

// ErrExpansion means that a converter has spent its budget, and will convert nothing more.
var ErrExpansion = errors.New("the file's aliases expand too far")

// Error is a mistake at a known line, which its text leaves out.
type Error struct {
	Line int
	// Field is the path to the key at fault, joined with dots.
	Field string
	Err   error
}

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Err.Error()
	}
	return e.Field + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Errorf reports a mistake at a line, or in the whole file if that is 0.
func Errorf(line int, format string, args ...any) error {
	return &Error{Line: line, Err: fmt.Errorf(format, args...)}
}

func within(key string, err error) error {
	const longestField = 200
	if e, ok := errors.AsType[*Error](err); ok {
		if e.Field = strings.TrimSuffix(key+"."+e.Field, "."); len(e.Field) > longestField {
			e.Field = key
		}
	}
	return err
}
