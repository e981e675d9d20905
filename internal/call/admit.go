package call

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/time/rate"

	"github.com/tool-gateway/gateway/internal/budget"
	"github.com/tool-gateway/gateway/internal/dialect"
	"github.com/tool-gateway/gateway/internal/ledger"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/secret"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/internal/telemetry"
	"github.com/tool-gateway/gateway/tool"
)

const (
	// maxRecordedName bounds a name that the model invented.
	maxRecordedName = 128
	// A shorter masked value is not scrubbed from results, where it would match innocent text.
	minConcealed = 6
	// maxConcealed bounds the masked values to scrub: each costs a search of the result, and the model chooses how many there are.
	maxConcealed = 64
)

// attempt is one request's try at a call, on its way through the pipeline. A retry is another attempt.
type attempt struct {
	request  *Request
	snapshot *registry.Snapshot
	position int
	started  time.Time

	record  store.Call
	details Details
	secrets *secret.Scope
	// memory counts the result. A hook that runs after the tool shares it, or would wait for its own parent.
	memory *budget.Account

	// entry and ready are nil for a tool that is unknown or does not compile.
	entry *registry.Entry
	ready *registry.Ready
	// input is what the tool will get. masked says that the record shows less than that.
	input  []byte
	masked bool

	// refusal, if set, is the result, and the tool does not run.
	refusal *tool.Result
	// earlier, if set, is the call that answers for this one.
	earlier       *store.Call
	needsApproval bool
	// screened is false if an earlier call spared this one the hooks, which it must pass before it runs.
	screened bool

	// parent is set on a call that the gateway makes for another. Its result goes to that one whole.
	parent *attempt
	result tool.Result
}

func (a *attempt) refuse(outcome tool.Outcome, format string, args ...any) {
	a.refusal = new(tool.Failf(outcome, format, args...))
}

// readOnly reports whether the attempt can change nothing, which is true of a refused one too.
func (a *attempt) readOnly() bool { return a.refusal != nil || a.ready.Spec.ReadOnly }

// label is the tool's name in metrics.
func (a *attempt) label() string {
	if a.entry == nil {
		return telemetry.UnknownTool
	}
	return a.entry.Name
}

// hooks has none for a call that the gateway makes for another, or hooks would call hooks without end.
func (a *attempt) hooks(when string) []spec.Hook {
	if a.record.Parent != uuid.Nil {
		return nil
	}
	return a.snapshot.HooksFor(when, a.record.Tool)
}

// newAttempt starts a record. The caller ends it with Ledger.End.
func (p *Pipeline) newAttempt(snapshot *registry.Snapshot, request *Request, use tool.Use) *attempt {
	a := &attempt{request: request, snapshot: snapshot, started: time.Now()}
	a.secrets = &secret.Scope{Keyring: p.Keyring, Sealed: snapshot, User: request.endUser()}
	a.details.Context = request.encodedContext()
	a.record = store.Call{
		ID:           p.Ledger.Begin(),
		Fingerprint:  ledger.Fingerprint(use.Name, use.Input, a.details.Context),
		ToolUseID:    use.ID,
		Tool:         recordedName(use.Name),
		Caller:       request.Principal.Caller,
		Conversation: request.Conversation,
		Input:        use.Input,
		CreatedAt:    a.started,
	}
	return a
}

// recordedName makes a name fit for a text column.
func recordedName(name string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(name[:min(len(name), maxRecordedName)], "\x00", "\uFFFD"), "\uFFFD")
}

// admit finds a call's tool and checks its input. It reads nothing but the snapshot.
func (p *Pipeline) admit(snapshot *registry.Snapshot, request *Request, position int, call dialect.Call) *attempt {
	a := p.newAttempt(snapshot, request, call.Use)
	a.position = position
	a.record.Identity = ledger.Identity(a.record.Caller, request.IdempotencyKey, position, call.ID)

	a.aimAt(find(snapshot, request.View, call.Name), call.Input)
	if a.refusal == nil && a.entry.Value.Builtin == callToolName {
		a.unwrap()
	}
	if call.Problem != "" {
		a.refuse(tool.InvalidInput, "%s", call.Problem)
	}
	if a.record.Identity == uuid.Nil && !a.readOnly() {
		a.record.JoinKey = ledger.JoinKey(a.record.Caller, a.record.Conversation, a.record.Fingerprint)
	}
	return a
}

// find returns the tool if the view has it. Every view has read_result, to read on in its own results.
func find(snapshot *registry.Snapshot, view registry.View, name string) *registry.Entry {
	if entry := snapshot.Tools[name]; name == readResultName && entry != nil && entry.Value.Builtin == readResultName {
		return entry
	}
	return snapshot.Find(view, name)
}

// aimAt points the attempt at a tool, and checks the input for it.
func (a *attempt) aimAt(entry *registry.Entry, input []byte) {
	a.entry, a.ready, a.record.Input, a.record.Version = entry, nil, input, 0
	if entry == nil {
		a.refuse(tool.UnknownTool, "There is no tool named %q. Use one of the tools that you were given.", a.record.Tool)
		return
	}
	a.record.Version = entry.Version
	if a.compile(); a.refusal != nil {
		// Without the schema there is no telling what in the input should be masked.
		a.record.Input = nil
		return
	}
	a.needsApproval = a.needsApproval || a.ready.NeedsApproval()
	a.record.Repeatable, a.details.PreviewBytes = a.ready.Spec.Repeatable(), a.ready.Settings.MaxResultBytes
	a.record.Input = a.mask(input)
	if a.parent != nil && entry.Value.Builtin == "" && entry.Value.Base == "" && !entry.Value.DeclaresInput() {
		// A hook that declares no input takes the whole event.
		a.input = input
		return
	}
	if err := a.prepare(input); err != nil {
		a.refuse(tool.InvalidInput, "The tool %s did not run. %v", entry.Name, err)
	}
}

func (a *attempt) compile() {
	var err error
	if a.ready, err = a.entry.Ready(); err != nil {
		a.refuse(tool.Unavailable, "The tool %s is not working on this gateway, and did not run: %v", a.entry.Name, err)
	}
}

// prepare repairs an input, fills in its defaults and validates it.
func (a *attempt) prepare(input []byte) error {
	prepared, err := a.ready.Input.Prepare(input)
	if err != nil {
		return err
	}
	a.input, a.details.EffectiveInput = prepared.Input, nil
	a.details.Repairs = append(a.details.Repairs, prepared.Repairs...)
	if bytes.Equal(a.input, a.record.Input) {
		return nil
	}
	if shown := a.mask(a.input); !bytes.Equal(shown, a.record.Input) {
		a.details.EffectiveInput = shown
	}
	return nil
}

// mask returns an input as the record may show it.
func (a *attempt) mask(input []byte) []byte {
	masked, hidden := a.ready.Input.Mask(input)
	a.masked = a.masked || !bytes.Equal(masked, input)
	hidden = slices.DeleteFunc(hidden, func(value string) bool { return len(value) < minConcealed })
	for _, value := range hidden[:min(len(hidden), maxConcealed)] {
		a.secrets.Conceal(value)
	}
	return masked
}

// screen does the part of admission that has effects: it spends the rate limit and asks the hooks.
// A retry of a stored call gets that call's answer instead, whatever has changed since.
func (p *Pipeline) screen(ctx context.Context, a *attempt) error {
	if a.refusal == nil && a.ready.Limiter != nil {
		if wait := spend(a.ready.Limiter, 1); wait > 0 {
			a.refuse(tool.Unavailable, "The tool %s has reached its rate limit of %s and did not run. Try again in %s.",
				a.entry.Name, a.ready.Settings.RateLimit, wait.Round(time.Millisecond))
		}
	}
	hooks := a.hooks(spec.PreToolCall)
	if a.refusal != nil || len(hooks) > 0 {
		if err := p.findEarlier(ctx, a); err != nil || a.earlier != nil {
			return err
		}
	}
	a.screened = true
	return p.askBefore(ctx, a, hooks)
}

// findEarlier sets a.earlier if a stored call answers for this one. Storing the record finds that
// out too, so this is only for the paths on which that would come too late.
func (p *Pipeline) findEarlier(ctx context.Context, a *attempt) error {
	earlier, err := p.Ledger.Earlier(ctx, &a.record)
	if err != nil && earlier != nil {
		return withCallID(earlier.ID, err)
	}
	if earlier != nil && (a.refusal != nil || !a.record.Repeatable || !ledger.MayRunAgain(earlier)) {
		a.earlier = earlier
	}
	return err
}

// spend takes n calls, at most its burst, from a limiter, or says how long until it could.
func spend(limiter *rate.Limiter, n int) time.Duration {
	now := time.Now()
	reservation := limiter.ReserveN(now, n)
	wait := reservation.DelayFrom(now)
	if wait > 0 {
		reservation.CancelAt(now)
	}
	return wait
}
