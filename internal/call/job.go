package call

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"go.opentelemetry.io/otel/propagation"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/ledger"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/secret"
)

// job is what a stored call needs, beyond its record, to run on any replica.
type job struct {
	Pins      []registry.Pin         `json:"pins"`
	Input     jsontext.Value         `json:"input"`
	Role      auth.Role              `json:"role"`
	Toolsets  []string               `json:"toolsets,omitempty"`
	Concealed []string               `json:"concealed,omitempty"`
	Trace     propagation.MapCarrier `json:"trace,omitempty"`
}

// A job that holds what its record masks is stored encrypted, behind this byte.
const sealedJob = 0

func (p *Pipeline) encodeJob(ctx context.Context, a *attempt) ([]byte, error) {
	principal := a.request.Principal
	j := job{Pins: a.entry.Pins(), Input: a.input, Role: principal.Role, Toolsets: principal.Toolsets, Trace: propagation.MapCarrier{}}
	if a.masked {
		j.Concealed = a.secrets.Concealed()
	}
	propagation.TraceContext{}.Inject(ctx, j.Trace)
	encoded, err := json.Marshal(j, ledger.Verbatim)
	if err != nil || !a.masked {
		return encoded, err
	}
	return append([]byte{sealedJob}, p.Keyring.Seal(a.record.ID.String(), encoded)...), nil
}

// ResealJobs encrypts the masked inputs of waiting calls again, with the first secret key.
func (p *Pipeline) ResealJobs(ctx context.Context) error {
	p.sealing.Lock()
	defer p.sealing.Unlock()
	return p.Ledger.Store.RewriteJobs(ctx, sealedJob, func(id uuid.UUID, stored []byte) ([]byte, error) {
		sealed, err := p.Keyring.Reseal(id.String(), stored[1:])
		return append([]byte{sealedJob}, sealed...), err
	})
}

// resume rebuilds the attempt that was stored, with the tool as it was then and today's secrets and hooks.
func (p *Pipeline) resume(ctx context.Context, id uuid.UUID) (*attempt, propagation.MapCarrier, error) {
	stored, err := p.Ledger.Store.Job(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	masked := stored[0] == sealedJob
	if masked {
		if stored, err = p.Keyring.Open(id.String(), stored[1:]); err != nil {
			return nil, nil, fmt.Errorf("its input cannot be read: %w", err)
		}
	}
	var j job
	if err := json.Unmarshal(stored, &j, ledger.Verbatim); err != nil {
		return nil, nil, err
	}
	record, err := p.Ledger.Get(id)
	if err == nil {
		record, err = p.Ledger.Whole(ctx, record) // counted with the job
	}
	if err != nil {
		return nil, nil, err
	}
	a := &attempt{record: *record, input: j.Input, masked: masked, started: time.Now()}
	if a.details, err = decodeDetails(record); err != nil {
		return nil, nil, err
	}
	a.request = &Request{Conversation: record.Conversation}
	a.request.Principal = &auth.Principal{Caller: record.Caller, Role: j.Role, Toolsets: j.Toolsets}
	if a.details.Context != nil {
		if err := json.Unmarshal(a.details.Context, &a.request.Context); err != nil {
			return nil, nil, err
		}
	}
	// The call may have been admitted by a replica that was ahead of this one.
	if a.snapshot, err = p.Registry.Refresh(ctx); err != nil {
		return nil, nil, err
	}
	a.secrets = &secret.Scope{Keyring: p.Keyring, Sealed: a.snapshot, User: a.request.endUser()}
	for _, value := range j.Concealed {
		a.secrets.Conceal(value)
	}
	if a.entry, err = p.Registry.Pinned(ctx, j.Pins); err != nil {
		return nil, nil, err
	}
	a.compile()
	return a, j.Trace, nil
}
