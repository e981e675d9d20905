package store

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// leased keeps a replica that has been written off from claiming calls, which no sweep would look for.
const leased = `EXISTS (SELECT FROM replicas r WHERE r.id = $1 AND r.lease_until > now())`

const insertCalls = `
	INSERT INTO calls (id, identity, fingerprint, parent, tool_use_key, tool_use_id, tool, version, repeatable, caller,
		conversation, input, details, outcome, result, created_at, duration_us, job, after, expires_at, finished_at, owner)
	SELECT id, identity, fingerprint, parent, tool_use_key, tool_use_id, tool, version, repeatable, caller,
		nullif(conversation, ''), coalesce(input, ''), details, outcome, result, created_at, duration_us, job, nullif(after, '')::uuid[],
		now() + nullif(ttl_ms, 0) * interval '1 millisecond',
		CASE WHEN result IS NOT NULL THEN now() END,
		CASE WHEN outcome = 'running' THEN $1::uuid END
	FROM unnest($2::uuid[], $3::uuid[], $4::uuid[], $5::uuid[], $6::uuid[], $7::bigint[], $8::bytea[], $9::text[], $10::bigint[], $11::boolean[],
		$12::text[], $13::text[], $14::bytea[], $15::bytea[], $16::text[], $17::bytea[], $18::timestamptz[], $19::bigint[], $20::bytea[], $21::text[], $22::bigint[])
		AS new (id, identity, fingerprint, parent, join_key, tool_use_key, tool_use_id, tool, version, repeatable,
			caller, conversation, input, details, outcome, result, created_at, duration_us, job, after, ttl_ms)
	WHERE (new.outcome <> 'running' OR ` + leased + `) AND (new.join_key IS NULL OR NOT EXISTS (
		SELECT FROM abandoned_calls a
		WHERE a.join_key = new.join_key AND (SELECT finished_at IS NULL FROM calls WHERE id = a.call_id)))
	ON CONFLICT DO NOTHING
	RETURNING id`

// Only the owner finishes a call. It may do so again, or after the call was marked interrupted.
const finishCalls = `
	UPDATE calls
	SET outcome = done.outcome, result = done.result, duration_us = done.duration_us, finished_at = now(), job = NULL,
		identity = CASE WHEN done.keep_identity THEN identity END
	FROM unnest($2::uuid[], $3::text[], $4::bytea[], $5::bigint[], $6::boolean[]) AS done (id, outcome, result, duration_us, keep_identity)
	WHERE calls.id = done.id AND owner = $1`

// Results are joined to their rows by primary key. The lock timeout turns a wait on one row into
// an error, after which the others can go ahead.
const commitSettings = durably + `, set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true),
	set_config('lock_timeout', '1s', true)`

// The join is planned afresh for this many results. Should the kept plan date from an empty table
// and be slow, batches grow to this size and leave it behind.
const manyResults = 32

const planAfresh = `SELECT set_config('plan_cache_mode', 'force_custom_plan', true)`

// CommitCalls stores new calls and the results of claimed ones in a single durable transaction.
// It returns the ids of the new calls that were stored; for the others, see [Store.Rival].
// A claim is stored only while owner has a lease. A finished call whose Identity is zero gives up the identity it had.
func (s *Store) CommitCalls(ctx context.Context, owner uuid.UUID, created, finished []*Call) (map[uuid.UUID]bool, error) {
	stored := make(map[uuid.UUID]bool, len(created))
	batch := &pgx.Batch{}
	batch.Queue(commitSettings + `, ` + plannedOnce)
	if len(created) > 0 {
		// Every writer takes identities in the same order, so that none deadlock.
		slices.SortStableFunc(created, func(a, b *Call) int { return bytes.Compare(a.Identity[:], b.Identity[:]) })
		batch.Queue(insertCalls, insertArguments(owner, created)...).Query(func(rows pgx.Rows) error {
			var id pgtype.UUID
			_, err := pgx.ForEachRow(rows, []any{&id}, func() error {
				stored[id.Bytes] = true
				return nil
			})
			return err
		})
	}
	if len(finished) >= manyResults {
		batch.Queue(planAfresh)
	}
	if len(finished) > 0 {
		batch.Queue(finishCalls, nullable(owner),
			column(finished, func(c *Call) pgtype.UUID { return nullable(c.ID) }),
			column(finished, func(c *Call) string { return string(c.Outcome) }),
			column(finished, func(c *Call) []byte { return c.Result }),
			column(finished, func(c *Call) int64 { return c.Duration.Microseconds() }),
			column(finished, func(c *Call) bool { return c.Identity != uuid.Nil }))
	}
	return stored, s.ledgerPool.SendBatch(ctx, batch).Close()
}

func insertArguments(owner uuid.UUID, calls []*Call) []any {
	return []any{
		nullable(owner),
		column(calls, func(c *Call) pgtype.UUID { return nullable(c.ID) }),
		column(calls, func(c *Call) pgtype.UUID { return nullable(c.Identity) }),
		column(calls, func(c *Call) pgtype.UUID { return pgtype.UUID{Bytes: c.Fingerprint, Valid: true} }),
		column(calls, func(c *Call) pgtype.UUID { return nullable(c.Parent) }),
		column(calls, func(c *Call) pgtype.UUID { return nullable(c.JoinKey) }),
		column(calls, func(c *Call) int64 { return toolUseKey(c.ToolUseID) }),
		column(calls, func(c *Call) []byte { return []byte(c.ToolUseID) }),
		column(calls, func(c *Call) string { return c.Tool }),
		column(calls, func(c *Call) int64 { return int64(c.Version) }),
		column(calls, func(c *Call) bool { return c.Repeatable }),
		column(calls, func(c *Call) string { return c.Caller }),
		column(calls, func(c *Call) string { return c.Conversation }),
		column(calls, func(c *Call) []byte { return c.Input }),
		column(calls, func(c *Call) []byte { return c.Details }),
		column(calls, func(c *Call) string { return string(c.Outcome) }),
		column(calls, func(c *Call) []byte { return c.Result }),
		column(calls, func(c *Call) time.Time { return c.CreatedAt }),
		column(calls, func(c *Call) int64 { return c.Duration.Microseconds() }),
		column(calls, func(c *Call) []byte { return c.Job }),
		column(calls, func(c *Call) string { return arrayLiteral(c.After) }),
		column(calls, func(c *Call) int64 { return c.ApprovalTTL.Milliseconds() }),
	}
}

func column[T any](calls []*Call, field func(*Call) T) pgtype.FlatArray[T] {
	values := make(pgtype.FlatArray[T], len(calls))
	for i, call := range calls {
		values[i] = field(call)
	}
	return values
}

// arrayLiteral lets lists of different lengths travel in one array.
func arrayLiteral(ids []uuid.UUID) string {
	if len(ids) == 0 {
		return ""
	}
	return "{" + strings.Join(uuid.UUIDs(ids).Strings(), ",") + "}"
}

// ReleaseIdentity lets a retry of a call that timed out or was interrupted run again.
func (s *Store) ReleaseIdentity(ctx context.Context, id uuid.UUID) error {
	_, err := write(ctx, s.pool, `UPDATE calls SET identity = NULL WHERE id = $1 AND outcome IN ('timeout', 'interrupted')`, nullable(id))
	return err
}

// Abandon lets calls with joinKey join the given one while it is unfinished.
func (s *Store) Abandon(ctx context.Context, joinKey, id uuid.UUID) error {
	_, err := write(ctx, s.pool, `INSERT INTO abandoned_calls VALUES ($1, $2) ON CONFLICT DO NOTHING`, nullable(joinKey), nullable(id))
	return err
}
