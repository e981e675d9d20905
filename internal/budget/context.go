package budget

import (
	"context"
	"io"
)

type accountKey struct{}

type grower interface {
	Grow(ctx context.Context, n int) error
}

// WithAccount returns a context whose results are counted against a.
func WithAccount(ctx context.Context, a *Account) context.Context {
	return context.WithValue(ctx, accountKey{}, a)
}

// Refusing is WithAccount for a request that can be repeated at no cost, so that it is refused rather than kept waiting.
func Refusing(ctx context.Context, a *Account) context.Context {
	return context.WithValue(ctx, accountKey{}, refusing{a})
}

type refusing struct{ account *Account }

func (r refusing) Grow(_ context.Context, n int) error { return r.account.Take(n) }

// Grow counts n more bytes of a result against the account in ctx, if there is one.
func Grow(ctx context.Context, n int) error {
	if account, ok := ctx.Value(accountKey{}).(grower); ok {
		return account.Grow(ctx, n)
	}
	return nil
}

// Growing returns a reader of a result that calls [Grow] for what it reads.
func Growing(ctx context.Context, r io.Reader) io.Reader {
	return Counted(r, func(n int) error { return Grow(ctx, n) })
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
