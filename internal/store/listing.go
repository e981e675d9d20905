package store

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/tool-gateway/gateway/tool"
)

// CallFilter selects calls. Zero fields select everything.
type CallFilter struct {
	Tool         string
	Outcome      tool.Outcome
	Caller       string
	Conversation string
	ToolUseID    string
	Parent       uuid.UUID
	// TopLevel leaves out the calls that the gateway made for hooks and notices.
	TopLevel bool
	Before   uuid.UUID
}

// fewCalls is how many calls can be read in a moment, wherever they lie.
const fewCalls = 1000

// Calls returns up to rows calls, newest first.
func (s *Store) Calls(ctx context.Context, filter CallFilter, rows int) ([]*Call, error) {
	index := filter.index()
	// A name that many callers share leads to many more calls than a new caller has.
	if filter.Caller != "" && (slices.Contains(index, "conversation") || slices.Contains(index, "tool_use_key")) {
		named, own := CallFilter{ToolUseID: filter.ToolUseID}, CallFilter{Caller: filter.Caller}
		if index[0] == "conversation" {
			named = CallFilter{Conversation: filter.Conversation}
		}
		if !s.hasFew(ctx, named) && s.hasFew(ctx, own) {
			index = own.index()
		}
	}
	return readByIndex(ctx, s, scanCall, callColumns, filter, index, limit(rows))
}

// hasFew only guides the choice of an index, so a failure is left for the listing to report.
func (s *Store) hasFew(ctx context.Context, filter CallFilter) bool {
	beyond, _ := readByIndex(ctx, s, scanID, "id", filter, filter.index(), limit(1)+" OFFSET "+strconv.Itoa(fewCalls))
	return len(beyond) == 0
}

func readByIndex[T any](ctx context.Context, s *Store, scan pgx.RowToFunc[T], columns string, filter CallFilter, index []string, bounds string) ([]T, error) {
	where, order := filter.plan(index)
	// Its values decide the best plan, so it is made afresh.
	const settings = `SELECT set_config('enable_sort', 'off', true), set_config('enable_incremental_sort', 'off', true), set_config('jit', 'off', true),
		set_config('plan_cache_mode', 'force_custom_plan', true)`
	return collectUnder(ctx, s.pool, settings, scan, `SELECT `+columns+` FROM calls WHERE `+where.String()+` ORDER BY `+order+bounds, where.args...)
}

// index names the columns before id in the narrowest index for the filter.
func (f CallFilter) index() []string {
	switch {
	case f.Outcome == tool.Running: // only the newest calls can be
		return nil
	case f.Parent != uuid.Nil:
		return []string{"parent"}
	case f.Conversation != "" && len(f.ToolUseID) < minRandomID:
		return []string{"conversation"}
	case f.ToolUseID != "":
		return []string{"tool_use_key"}
	}
	var columns []string
	if f.Caller != "" {
		columns = append(columns, "caller")
	}
	if f.Tool != "" && (f.Caller == "" || !f.notable()) {
		columns = append(columns, "tool")
	}
	if f.notable() {
		columns = append(columns, "notable")
	}
	return columns
}

// A shorter tool-use id, such as call_0, recurs in many conversations.
const minRandomID = 20

func (f CallFilter) notable() bool {
	return f.Outcome != "" && f.Outcome != tool.Success && f.Outcome != tool.Running
}

// plan asks for an order that only the chosen index can give. Left to itself, the planner looks for a common
// value by walking back through all calls, which takes minutes if that value was common only long ago.
func (f CallFilter) plan(index []string) (where *conditions, order string) {
	where = &conditions{}
	match := func(column string, value any) {
		// With "=" the planner would drop the column from the order.
		switch {
		case len(index) > 0 && column == index[len(index)-1]:
			where.add(column+" BETWEEN ? AND ?", value)
		case len(index) > 0 && column == index[0]:
			where.add(column+" = ANY (ARRAY[?])", value)
		default:
			where.add(column+" = ?", value)
		}
	}
	if f.Tool != "" {
		match("tool", f.Tool)
	}
	if f.Caller != "" {
		match("caller", f.Caller)
	}
	if f.Conversation != "" {
		match("conversation", f.Conversation)
	}
	if f.ToolUseID != "" {
		match("tool_use_key", toolUseKey(f.ToolUseID))
		match("tool_use_id", []byte(f.ToolUseID))
	}
	if f.Parent != uuid.Nil {
		match("parent", nullable(f.Parent))
	}
	if f.TopLevel {
		where.clauses = append(where.clauses, "parent IS NULL")
	}
	if f.Before != uuid.Nil {
		where.add("id < ?", nullable(f.Before))
	}
	switch {
	case f.notable():
		match("notable", string(f.Outcome))
	case f.Outcome == tool.Running:
		where.add(`outcome = ? AND id >= least(
			(SELECT oldest_call FROM replicas ORDER BY oldest_call LIMIT 1),
			(SELECT id FROM calls WHERE notable BETWEEN 'running' AND 'running' ORDER BY notable, id LIMIT 1))`, string(f.Outcome))
	case f.Outcome != "":
		match("outcome", string(f.Outcome))
	}
	return where, strings.Join(append(index, "id DESC"), " DESC, ")
}
