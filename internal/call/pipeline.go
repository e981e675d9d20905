// Package call is the one pipeline that every tool call goes through, whichever door it came by.
//
// It has two halves. Admission finds the tool, checks the input and asks the hooks. Running claims
// the call, executes it and records the result. A call that has to wait is stored between the two,
// and any replica can run it.
//
// To follow a call, start at [Pipeline.Turn]: enterTurn, admit and screen admit it; run, tryOnce,
// perform and conclude run it. One that waits leaves by enqueue and comes back by runQueued.
package call

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/trace"

	"github.com/tool-gateway/gateway/internal/budget"
	"github.com/tool-gateway/gateway/internal/dialect"
	"github.com/tool-gateway/gateway/internal/idle"
	"github.com/tool-gateway/gateway/internal/ledger"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/secret"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/internal/telemetry"
)

// Config is what a Pipeline needs.
type Config struct {
	Registry *registry.Registry
	Ledger   *ledger.Ledger
	Keyring  *secret.Keyring
	Memory   *budget.Memory
	Metrics  *telemetry.Metrics
	// Tracer is nil when tracing is off.
	Tracer trace.Tracer
	Log    *slog.Logger

	MaxInFlight  int
	MaxTurnCalls int
	// PreviewBytes is how much text a model is shown, unless the tool says otherwise.
	PreviewBytes int
	ApprovalTTL  time.Duration
	// ApprovalNotifier names the tool that tells approvers of a waiting call, if there is one.
	ApprovalNotifier string
}

// Pipeline admits and runs calls.
type Pipeline struct {
	Config
	inFlight *budget.Calls

	// life ends when draining has run out of time.
	life context.Context
	end  context.CancelCauseFunc
	// accepting ends when draining begins. The entering lock keeps that from racing with enter.
	accepting     context.Context
	stopAccepting context.CancelFunc
	entering      sync.RWMutex
	active        sync.WaitGroup

	queue queue
	// sealing keeps a rotation from missing a job that has the old key and is not stored yet.
	sealing sync.RWMutex
}

// Request is what a door knows about a call or turn, apart from what the model wrote.
type Request struct {
	registry.View
	Conversation   string
	Context        map[string]json.RawMessage
	IdempotencyKey string
	// Parallel runs all of a turn's calls together, even those with side effects.
	Parallel bool
	// Async answers after Wait at the latest, even if calls are unfinished.
	Async bool
	Wait  time.Duration
	// Answers, if set, counts the answers' memory. The door releases it once they are sent.
	Answers *budget.Account
	// OnAnswer, if set, is told of each finished call by its position. It is called concurrently.
	OnAnswer func(position int, answer Answer)
	// OnQueued, if set, is called once the calls are stored, if they have to wait.
	OnQueued func(answers []Answer)
}

// Answer is a call's result as the model should see it. An unfinished call's has only an outcome.
type Answer struct {
	dialect.Answer
	CallID uuid.UUID
	// Identified says that a retry would be recognised, and Replayed that this was one.
	Identified, Replayed bool
}

// New returns a pipeline. Calls that wait in the queue are run only after [Pipeline.RunQueue].
func New(config Config) *Pipeline {
	p := &Pipeline{Config: config, inFlight: budget.NewCalls(config.MaxInFlight)}
	p.life, p.end = context.WithCancelCause(context.Background())
	p.accepting, p.stopAccepting = context.WithCancel(p.life)
	p.queue.wake, p.queue.taken = idle.NewBell(), map[uuid.UUID]bool{}
	return p
}

// Life ends when the pipeline has stopped. Requests' contexts must derive from it.
func (p *Pipeline) Life() context.Context { return p.life }

// Drain refuses new calls and lets running ones finish until ctx ends. It then interrupts the rest,
// and returns once they are recorded. Queued calls stay queued.
func (p *Pipeline) Drain(ctx context.Context) {
	p.entering.Lock()
	p.stopAccepting()
	p.entering.Unlock()
	defer p.end(ErrStopping)
	defer context.AfterFunc(ctx, func() { p.end(ErrStopping) })()
	p.active.Wait()
}

// enter takes a place for a call of each tool. The function it returns gives them back, once.
func (p *Pipeline) enter(caller string, tools ...string) (leave func(), err error) {
	if !p.Ledger.Accepting() {
		return nil, store.ErrDatabase
	}
	p.entering.RLock()
	defer p.entering.RUnlock()
	if p.accepting.Err() != nil {
		return nil, ErrStopping
	}
	if err := p.inFlight.Admit(caller, tools...); err != nil {
		return nil, err
	}
	p.active.Add(1)
	p.Metrics.InFlight.Add(float64(len(tools)))
	left := false
	return func() {
		if !left {
			left = true
			p.Metrics.InFlight.Sub(float64(len(tools)))
			p.inFlight.Release(caller, tools...)
			p.active.Done()
		}
	}, nil
}

// each runs work for 0 to n-1 at once, and returns the first error in that order.
func each(n int, work func(i int) error) error {
	if n == 1 {
		return work(0)
	}
	errs := make([]error, n)
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { errs[i] = work(i) })
	}
	group.Wait()
	return cmp.Or(errs...)
}
