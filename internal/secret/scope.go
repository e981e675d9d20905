package secret

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Label names a stored secret: the shared one if user is empty, or else that end user's.
func Label(name, user string) string {
	if user == "" {
		return name
	}
	return name + "/" + user
}

// ParseLabel undoes [Label]. A secret's name holds no slash.
func ParseLabel(label string) (name, user string) {
	name, user, _ = strings.Cut(label, "/")
	return name, user
}

// Sealed finds stored secrets.
type Sealed interface {
	// SealedSecret returns nil if nothing is stored under the label.
	SealedSecret(label string) []byte
}

// Scope gives one call its secrets and remembers them, to scrub them later.
type Scope struct {
	Keyring *Keyring
	Sealed  Sealed
	// User is the end user, whose own value of a secret comes before the shared one.
	User string

	mu   sync.Mutex
	used []string
}

// Secret returns a secret's value.
func (s *Scope) Secret(name string) (string, error) {
	label := Label(name, s.User)
	sealed := s.Sealed.SealedSecret(label)
	if sealed == nil {
		label, sealed = name, s.Sealed.SealedSecret(name)
	}
	if sealed == nil {
		return "", fmt.Errorf("the secret %q has not been set", name)
	}
	opened, err := s.Keyring.Open(label, sealed)
	if err != nil {
		return "", fmt.Errorf("the secret %q cannot be read: %w", name, err)
	}
	value := string(opened)
	s.Conceal(value)
	return value, nil
}

// Conceal has a value scrubbed like a secret.
func (s *Scope) Conceal(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// HTTP trims a header's value, and shells a command's output.
	if value = strings.TrimSpace(value); value != "" && !slices.Contains(s.used, value) {
		s.used = append(s.used, value)
	}
}

// Concealed lists the values to scrub.
func (s *Scope) Concealed() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.used)
}
