package call

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/tool-gateway/gateway/internal/budget"
	"github.com/tool-gateway/gateway/internal/dialect"
	"github.com/tool-gateway/gateway/internal/ledger"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/tool"
)

// Details are the parts of a record that most calls lack and no query filters by.
type Details struct {
	Context jsontext.Value `json:"context,omitzero"`
	// Via is the tool that the model named, when that passed the call on to another.
	Via            string         `json:"via,omitzero"`
	EffectiveInput jsontext.Value `json:"effectiveInput,omitzero"`
	Repairs        []string       `json:"repairs,omitempty"`
	ApprovalReason string         `json:"approvalReason,omitzero"`
	PreviewBytes   int            `json:"previewBytes,omitzero"`
}

func (d *Details) encode() []byte {
	if d.Context == nil && d.Via == "" && d.EffectiveInput == nil && d.Repairs == nil && d.ApprovalReason == "" && d.PreviewBytes == 0 {
		return nil
	}
	encoded, _ := json.Marshal(d, ledger.Verbatim) // both raw values have been parsed before
	return encoded
}

func decodeDetails(call *store.Call) (details Details, err error) {
	if call.Details == nil {
		return details, nil
	}
	if err := json.Unmarshal(call.Details, &details, ledger.Verbatim); err != nil {
		return details, fmt.Errorf("read the details of call %s: %w", call.ID, err)
	}
	return details, nil
}

// ToolResult is a whole result, as records and hooks show it.
type ToolResult struct {
	ToolUseID string         `json:"toolUseId"`
	Status    string         `json:"status"`
	Content   []tool.Content `json:"content"`
}

// NewToolResult labels a result with its call's id.
func NewToolResult(toolUseID string, result tool.Result) ToolResult {
	return ToolResult{toolUseID, result.Status(), result.Content}
}

// Record is a call as the API shows it. Encode it with [ledger.Verbatim].
type Record struct {
	ID             uuid.UUID      `json:"id"`
	ToolUseID      string         `json:"toolUseId"`
	Tool           string         `json:"tool"`
	Version        int            `json:"version,omitzero"`
	Caller         string         `json:"caller"`
	Conversation   string         `json:"conversation,omitzero"`
	Context        jsontext.Value `json:"context,omitzero"`
	Parent         uuid.UUID      `json:"parent,omitzero"`
	Via            string         `json:"via,omitzero"`
	Input          jsontext.Value `json:"input,omitzero"`
	RawInput       string         `json:"rawInput,omitzero"`
	EffectiveInput jsontext.Value `json:"effectiveInput,omitzero"`
	Repairs        []string       `json:"repairs,omitempty"`
	Outcome        tool.Outcome   `json:"outcome"`
	Result         *ToolResult    `json:"result,omitzero"`
	Approval       *Approval      `json:"approval,omitzero"`
	CreatedAt      time.Time      `json:"createdAt"`
	FinishedAt     time.Time      `json:"finishedAt,omitzero"`
	DurationMs     float64        `json:"durationMs,omitzero"`
	Purged         bool           `json:"purged,omitzero"`
}

// Approval is where a call's approval stands.
type Approval struct {
	Reason    string    `json:"reason,omitzero"`
	ExpiresAt time.Time `json:"expiresAt"`
	Decision  string    `json:"decision,omitzero"`
	DecidedBy string    `json:"decidedBy,omitzero"`
	DecidedAt time.Time `json:"decidedAt,omitzero"`
	Note      string    `json:"note,omitzero"`
}

func (p *Pipeline) newRecord(ctx context.Context, call *store.Call) (*Record, error) {
	call, err := p.Ledger.Whole(ctx, call)
	if err != nil {
		return nil, err
	}
	details, err := decodeDetails(call)
	if err != nil {
		return nil, err
	}
	record := &Record{
		ID: call.ID, ToolUseID: call.ToolUseID, Tool: call.Tool, Version: call.Version, Caller: call.Caller, Conversation: call.Conversation,
		Context: details.Context, Parent: call.Parent, Via: details.Via, EffectiveInput: details.EffectiveInput, Repairs: details.Repairs,
		Outcome: call.Outcome, CreatedAt: call.CreatedAt.UTC(), FinishedAt: call.FinishedAt.UTC(),
		DurationMs: float64(call.Duration.Microseconds()) / 1000, Purged: call.Purged,
	}
	if showable(call.Input) {
		record.Input = call.Input
	} else {
		record.RawInput = string(call.Input)
	}
	if call.Result != nil {
		result, err := ledger.Result(call)
		if err != nil {
			return nil, err
		}
		record.Result = new(NewToolResult(call.ToolUseID, result))
	}
	if !call.ExpiresAt.IsZero() {
		decision := call.Decision
		record.Approval = &Approval{Reason: details.ApprovalReason, ExpiresAt: call.ExpiresAt.UTC(), DecidedBy: decision.By, DecidedAt: decision.At.UTC(), Note: decision.Note}
		if decision.Approved {
			record.Approval.Decision = "approved"
		} else if decision.By != "" {
			record.Approval.Decision = "denied"
		}
	}
	return record, nil
}

// showable reports whether an input can stand in a page of records without breaking a client's parser.
func showable(input []byte) bool {
	const maxDepth = 256
	decoder := jsontext.NewDecoder(bytes.NewBuffer(input))
	for decoder.StackDepth() <= maxDepth {
		if _, err := decoder.ReadToken(); err != nil {
			return false
		}
		if decoder.StackDepth() == 0 {
			return len(bytes.TrimSpace(input[decoder.InputOffset():])) == 0
		}
	}
	return false
}

// answer previews a result, and counts what is left of it against the request.
func (p *Pipeline) answer(request *Request, call *store.Call, details *Details, result tool.Result) Answer {
	shown := dialect.Preview(result, cmp.Or(details.PreviewBytes, p.PreviewBytes), call.ID.String())
	if request.Answers != nil {
		request.Answers.Keep(dialect.ResultSize(shown))
	}
	return Answer{CallID: call.ID, Answer: dialect.Answer{ID: call.ToolUseID, Name: cmp.Or(details.Via, call.Tool), Result: shown}}
}

// answerOf gives the answer that a stored call gave, or would give now.
func (p *Pipeline) answerOf(ctx context.Context, request *Request, stored *store.Call) (Answer, error) {
	memory := &budget.Account{Memory: p.Memory}
	defer memory.Release()
	call, err := p.Ledger.Whole(budget.WithAccount(ctx, memory), stored)
	if err != nil {
		return Answer{}, withCallID(stored.ID, err)
	}
	if call.Purged {
		return Answer{}, withCallID(call.ID, ledger.ErrPurged)
	}
	details, err := decodeDetails(call)
	if err != nil {
		return Answer{}, err
	}
	result, err := ledger.Result(call)
	return p.answer(request, call, &details, result), err
}
