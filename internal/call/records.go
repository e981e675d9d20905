package call

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/budget"
	"github.com/tool-gateway/gateway/internal/store"
)

// maxPageBytes ends a page of records early, so that large results cannot exhaust memory.
const maxPageBytes = 8 << 20

// mayRead keeps hooks' records from an agent: they hold results as they were before redaction.
func mayRead(principal *auth.Principal, call *store.Call) bool {
	return principal.Role != auth.Agent || principal.Caller == call.Caller && call.Parent == uuid.Nil
}

// read returns a call that the principal may see, after waiting up to patience for it to finish.
func (p *Pipeline) read(ctx context.Context, principal *auth.Principal, id uuid.UUID, patience time.Duration) (*store.Call, error) {
	call, err := p.waitUpTo(ctx, id, 0)
	switch {
	case err != nil:
		return nil, err
	case !mayRead(principal, call):
		return nil, ErrNoSuchCall
	case patience > 0 && !call.Outcome.Final():
		return p.waitUpTo(ctx, id, patience)
	}
	return call, nil
}

// Record returns a call's record, after waiting up to patience for the call to finish.
func (p *Pipeline) Record(ctx context.Context, principal *auth.Principal, id uuid.UUID, patience time.Duration) (*Record, error) {
	call, err := p.read(ctx, principal, id, patience)
	if err != nil {
		return nil, err
	}
	return p.newRecord(ctx, call)
}

// Answers returns the answers of stored calls, after waiting up to patience for them to finish.
func (p *Pipeline) Answers(ctx context.Context, request *Request, ids []uuid.UUID, patience time.Duration) ([]Answer, error) {
	deadline := time.Now().Add(patience)
	answers := make([]Answer, len(ids))
	for i, id := range ids {
		call, err := p.read(ctx, request.Principal, id, time.Until(deadline))
		if err == nil {
			answers[i], err = p.answerOf(ctx, request, call)
		}
		if err != nil {
			return nil, err
		}
	}
	return answers, nil
}

// Page is a part of the ledger, newest call first. Next is the cursor for the rest, if there is more.
type Page struct {
	Calls []*Record `json:"calls"`
	Next  uuid.UUID `json:"next,omitzero"`
	// Horizon is an id below which no further call will appear.
	Horizon uuid.UUID `json:"horizon,omitzero"`
}

// Records lists the calls that the principal may see.
func (p *Pipeline) Records(ctx context.Context, principal *auth.Principal, filter store.CallFilter, limit int) (page Page, err error) {
	if principal.Role == auth.Agent {
		if filter.Caller != "" && filter.Caller != principal.Caller {
			return page, nil
		}
		filter.Caller, filter.TopLevel = principal.Caller, true
	}
	// Read first, so that it holds for this very page.
	if page.Horizon, err = p.Ledger.Store.Horizon(ctx); err != nil {
		return page, fmt.Errorf("%w: %w", store.ErrDatabase, err)
	}
	calls, err := p.Ledger.Store.Calls(ctx, filter, limit+1)
	if err != nil {
		return page, fmt.Errorf("%w: %w", store.ErrDatabase, err)
	}
	size := 0
	for i, call := range calls {
		if i == limit || size > maxPageBytes {
			page.Next = calls[i-1].ID
			break
		}
		size += call.Size() + call.Omitted
		record, err := p.newRecord(ctx, call)
		if err != nil {
			return page, err
		}
		page.Calls = append(page.Calls, record)
	}
	return page, nil
}

// Decide approves or denies a call that awaits approval. The model reads the reason of a denial.
func (p *Pipeline) Decide(ctx context.Context, principal *auth.Principal, id uuid.UUID, approve bool, reason string) (*Record, error) {
	return p.change(ctx, principal, id, "is not awaiting approval", func(call *store.Call) (*store.Call, error) {
		if call.Caller == principal.Caller {
			return nil, ErrOwnCall
		}
		return p.Ledger.Decide(ctx, id, store.Decision{Approved: approve, By: principal.Caller, Note: reason})
	})
}

// Cancel ends a call that has not started.
func (p *Pipeline) Cancel(ctx context.Context, principal *auth.Principal, id uuid.UUID) (*Record, error) {
	return p.change(ctx, principal, id, "has already started or ended", func(*store.Call) (*store.Call, error) {
		return p.Ledger.Cancel(ctx, id)
	})
}

func (p *Pipeline) change(ctx context.Context, principal *auth.Principal, id uuid.UUID, otherwise string, change func(*store.Call) (*store.Call, error)) (*Record, error) {
	call, err := p.read(ctx, principal, id, 0)
	if err != nil {
		return nil, err
	}
	// The memory for the answer is found first: a refusal must mean that nothing changed.
	if err := budget.Grow(ctx, call.Omitted); err != nil {
		return nil, err
	}
	changed, err := change(call)
	if errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("%w: it %s", ErrWrongState, otherwise)
	}
	if err != nil {
		return nil, err
	}
	// Either this call or those after it in its turn may now be ready.
	p.queue.wake.Ring()
	return p.newRecord(p.life, changed)
}
