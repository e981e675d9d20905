package tool

import "cmp"

// Option changes what [Func] or [Bind] says about a tool.
type Option func(*Spec)

// ReadOnly promises that a call changes nothing.
func ReadOnly() Option { return func(s *Spec) { s.ReadOnly = true } }

// Idempotent promises that repeating a call changes nothing further.
func Idempotent() Option { return func(s *Spec) { s.Idempotent = true } }

// Named gives a tool a new name and description. An empty one keeps the old.
func Named(name, description string) Option {
	return func(s *Spec) { s.Name, s.Description = cmp.Or(name, s.Name), cmp.Or(description, s.Description) }
}
