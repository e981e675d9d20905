package store

import (
	"context"
	"encoding/binary"
	"hash/fnv"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tool-gateway/gateway/tool"
)

// Call is the record of one call. A zero UUID or time stands for none.
type Call struct {
	ID uuid.UUID
	// Identity is held by at most one call; a retry finds the first call by it.
	Identity    uuid.UUID
	Fingerprint uuid.UUID
	Parent      uuid.UUID
	ToolUseID   string
	Tool        string
	Version     int
	Repeatable  bool

	Caller       string
	Conversation string
	Input        []byte
	Details      []byte
	Outcome      tool.Outcome
	Result       []byte
	// Purged means that retention has removed Input, Details and Result.
	Purged bool
	// Omitted is the size of Input, Details and Result if they were too large to be read unasked. See [Store.WholeCall].
	Omitted int

	CreatedAt  time.Time
	FinishedAt time.Time
	Duration   time.Duration

	ExpiresAt time.Time
	Decision  Decision

	// The rest is written with a new call and not read back with it.

	// JoinKey keeps the call from being stored while an abandoned call with that key is unfinished.
	JoinKey uuid.UUID
	// Job is what a queued call needs in order to run, once the calls in After have finished.
	Job         []byte
	After       []uuid.UUID
	ApprovalTTL time.Duration
}

// Decision is an approver's answer.
type Decision struct {
	Approved bool
	By       string
	At       time.Time
	Note     string
}

// Size is roughly the memory that the record takes.
func (c *Call) Size() int {
	return len(c.ToolUseID) + len(c.Input) + len(c.Details) + len(c.Result) + len(c.Job)
}

const (
	factColumns = `id, identity, fingerprint, parent, tool_use_id, tool, version, repeatable, caller, coalesce(conversation, ''),
		outcome, input IS NULL, created_at, finished_at, coalesce(duration_us, 0), expires_at,
		coalesce(approved, false), coalesce(decided_by, ''), decided_at, decision_note`
	valueBytes = `coalesce(octet_length(input), 0) + coalesce(octet_length(details), 0) + coalesce(octet_length(result), 0)`
	ifSmall    = `CASE WHEN ` + valueBytes + ` <= 16384 THEN `
	// callColumns leaves large values in the database, so that a reader can first find the memory for them.
	callColumns = factColumns + `, ` + ifSmall + `input END, ` + ifSmall + `details END, ` + ifSmall + `result END, ` + ifSmall + `0 ELSE ` + valueBytes + ` END`
)

func scanCall(row pgx.CollectableRow) (*Call, error) {
	var c Call
	var id, identity, fingerprint, parent pgtype.UUID
	var finishedAt, expiresAt, decidedAt pgtype.Timestamptz
	var toolUseID, note []byte
	var microseconds int64
	err := row.Scan(&id, &identity, &fingerprint, &parent, &toolUseID, &c.Tool, &c.Version, &c.Repeatable, &c.Caller, &c.Conversation,
		&c.Outcome, &c.Purged, &c.CreatedAt, &finishedAt, &microseconds, &expiresAt,
		&c.Decision.Approved, &c.Decision.By, &decidedAt, &note, &c.Input, &c.Details, &c.Result, &c.Omitted)
	c.ID, c.Identity, c.Fingerprint, c.Parent = id.Bytes, identity.Bytes, fingerprint.Bytes, parent.Bytes
	c.FinishedAt, c.ExpiresAt, c.Decision.At = finishedAt.Time, expiresAt.Time, decidedAt.Time
	c.ToolUseID, c.Decision.Note, c.Duration = string(toolUseID), string(note), time.Duration(microseconds)*time.Microsecond
	return &c, err
}

func scanID(row pgx.CollectableRow) (uuid.UUID, error) {
	var id pgtype.UUID
	err := row.Scan(&id)
	return id.Bytes, err
}

// nullable sends the zero UUID as NULL, and spares pgx a detour through text.
func nullable(id uuid.UUID) pgtype.UUID { return pgtype.UUID{Bytes: id, Valid: id != uuid.Nil} }

func idArray(ids []uuid.UUID) pgtype.FlatArray[pgtype.UUID] {
	array := make(pgtype.FlatArray[pgtype.UUID], len(ids))
	for i, id := range ids {
		array[i] = nullable(id)
	}
	return array
}

func toolUseKey(id string) int64 {
	hash := fnv.New64a()
	hash.Write([]byte(id))
	return int64(hash.Sum64())
}

// FirstIDAt is the lowest id that a call made at t can have.
func FirstIDAt(t time.Time) uuid.UUID {
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:], uint64(max(t.UnixMilli(), 1))<<16)
	return id
}

// Call returns one record.
func (s *Store) Call(ctx context.Context, id uuid.UUID) (*Call, error) {
	return first(lookUp(ctx, s.pool, scanCall, `SELECT `+callColumns+` FROM calls WHERE id = $1`, nullable(id)))
}

// WholeCall returns one record with nothing omitted.
func (s *Store) WholeCall(ctx context.Context, id uuid.UUID) (*Call, error) {
	return first(lookUp(ctx, s.pool, scanCall, `SELECT `+factColumns+`, input, details, result, 0 FROM calls WHERE id = $1`, nullable(id)))
}

// Rival returns the record that kept call from being stored: its own, if an earlier commit's
// reply was lost; the holder of its identity; or the abandoned call that it joins. If call has
// just been turned down, that abandoned call counts even though it may have finished since.
func (s *Store) Rival(ctx context.Context, call *Call, turnedDown bool) (*Call, error) {
	return first(lookUp(ctx, s.pool, scanCall, `SELECT `+callColumns+` FROM calls WHERE id = coalesce(
			(SELECT id FROM calls WHERE id = $1),
			(SELECT id FROM calls WHERE identity = $2),
			(SELECT id FROM calls WHERE id = ANY (ARRAY(SELECT call_id FROM abandoned_calls WHERE join_key = $3)) AND (finished_at IS NULL OR $4)
				ORDER BY finished_at DESC NULLS FIRST LIMIT 1))`,
		nullable(call.ID), nullable(call.Identity), nullable(call.JoinKey), turnedDown))
}

// Holder is what is known of an identity without reading its call's input and result.
type Holder struct {
	Identity    uuid.UUID
	Fingerprint uuid.UUID
	Purged      bool
}

// Holders returns those of the identities that a call holds.
func (s *Store) Holders(ctx context.Context, identities []uuid.UUID) ([]Holder, error) {
	return lookUp(ctx, s.pool, pgx.RowToStructByPos[Holder],
		`SELECT identity, fingerprint, input IS NULL FROM calls WHERE identity = ANY($1)`, idArray(identities))
}

// Unfinished returns those of the calls that are still on their way.
func (s *Store) Unfinished(ctx context.Context, ids []uuid.UUID) ([]uuid.UUID, error) {
	return lookUp(ctx, s.pool, scanID, `SELECT id FROM calls WHERE id = ANY($1) AND finished_at IS NULL`, idArray(ids))
}
