package template

import "context"

// Secrets gives one call its secrets, and remembers them so that they can be
// scrubbed from whatever the call produces. It is safe for concurrent use.
type Secrets interface {
	// Secret returns the value stored under name, for the call's end user if there is one.
	Secret(name string) (string, error)
	// Conceal has a value derived from a secret, such as an access token, scrubbed too.
	Conceal(value string)
}

type secretsKey struct{}

// WithSecrets returns a context in which templates can use secrets.
func WithSecrets(ctx context.Context, secrets Secrets) context.Context {
	return context.WithValue(ctx, secretsKey{}, secrets)
}
