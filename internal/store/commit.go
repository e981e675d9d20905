package store

import (
	"bytes"
	"context"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// leased keeps a replica that has been written off from claiming calls, which no sweep would look for.
const leased = `EXISTS (SELECT FROM replicas r WHERE r.id = $1 AND r.lease_until > now())`

// In a select list, unnest hands over each row as it goes. In FROM it would first copy each array into a table.
const insertCalls = `
	INSERT INTO calls (id, identity, fingerprint, parent, tool_use_key, tool_use_id, tool, version, repeatable, caller,
		conversation, input, details, outcome, result, created_at, duration_us, job, after, expires_at, finished_at, owner)
	SELECT id, identity, fingerprint, parent, tool_use_key, coalesce(tool_use_id, ''), coalesce(tool, ''), version, repeatable, coalesce(caller, ''),
		conversation, coalesce(input, ''), details, outcome, result, created_at, duration_us, job, after::uuid[],
		now() + ttl_us * interval '1 microsecond',
		CASE WHEN result IS NOT NULL THEN now() END,
		CASE WHEN outcome = 'running' THEN $1::uuid END
	FROM (SELECT unnest($2::uuid[]) AS id, unnest($3::uuid[]) AS identity, unnest($4::uuid[]) AS fingerprint, unnest($5::uuid[]) AS parent,
		unnest($6::uuid[]) AS join_key, unnest($7::bigint[]) AS tool_use_key, unnest($8::bytea[]) AS tool_use_id, unnest($9::text[]) AS tool,
		unnest($10::bigint[]) AS version, unnest($11::boolean[]) AS repeatable, unnest($12::text[]) AS caller, unnest($13::text[]) AS conversation,
		unnest($14::bytea[]) AS input, unnest($15::bytea[]) AS details, unnest($16::text[]) AS outcome, unnest($17::bytea[]) AS result,
		unnest($18::timestamptz[]) AS created_at, unnest($19::bigint[]) AS duration_us, unnest($20::bytea[]) AS job, unnest($21::text[]) AS after,
		unnest($22::bigint[]) AS ttl_us) new
	WHERE (outcome <> 'running' OR ` + leased + `) AND (join_key IS NULL OR join_key <> ALL (ARRAY(
		SELECT a.join_key FROM abandoned_calls a
		WHERE a.join_key = ANY ($6) AND (SELECT finished_at IS NULL FROM calls WHERE id = a.call_id))))
	ON CONFLICT DO NOTHING
	RETURNING id`

// Only the owner finishes a call. It may do so again, or after the call was marked interrupted.
// BETWEEN cannot be hashed or merged, so even a plan kept since the table was empty looks each row up by its key.
const finishCalls = `
	UPDATE calls
	SET outcome = done.outcome, result = done.result, duration_us = done.duration_us, finished_at = now(), job = NULL,
		identity = CASE WHEN done.keep_identity THEN identity END
	FROM (SELECT unnest($2::uuid[]) AS id, unnest($3::text[]) AS outcome, unnest($4::bytea[]) AS result,
		unnest($5::bigint[]) AS duration_us, unnest($6::boolean[]) AS keep_identity) done
	WHERE calls.id BETWEEN done.id AND done.id AND owner = $1`

// The lock timeout turns a wait on one row into an error, after which the others can go ahead.
const commitSettings = durably + `, ` + plannedOnce + `, set_config('enable_bitmapscan', 'off', true), set_config('lock_timeout', '1s', true)`

// CommitCalls stores new calls and the results of claimed ones in a single durable transaction.
// It returns the ids of the new calls that were stored; for the others, see [Store.Rival].
// A claim is stored only while owner has a lease. A finished call whose Identity is zero gives up the identity it had.
func (s *Store) CommitCalls(ctx context.Context, owner uuid.UUID, created, finished []*Call) (map[uuid.UUID]bool, error) {
	stored := make(map[uuid.UUID]bool, len(created))
	batch := &pgx.Batch{}
	batch.Queue(commitSettings)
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
	if len(finished) > 0 {
		batch.Queue(finishCalls, nullable(owner),
			column(finished, func(c *Call) (pgtype.UUID, bool) { return idCell(c.ID) }),
			column(finished, func(c *Call) (pgtype.Text, bool) { return textCell(string(c.Outcome)) }),
			column(finished, func(c *Call) (bytea, bool) { return bytesCell(c.Result) }),
			column(finished, func(c *Call) (pgtype.Int8, bool) { return durationCell(c.Duration) }),
			column(finished, func(c *Call) (pgtype.Bool, bool) { return boolCell(c.Identity != uuid.Nil) }))
	}
	return stored, s.ledgerPool.SendBatch(ctx, batch).Close()
}

func insertArguments(owner uuid.UUID, calls []*Call) []any {
	return []any{
		nullable(owner),
		column(calls, func(c *Call) (pgtype.UUID, bool) { return idCell(c.ID) }),
		column(calls, func(c *Call) (pgtype.UUID, bool) { return idCell(c.Identity) }),
		column(calls, func(c *Call) (pgtype.UUID, bool) { return pgtype.UUID{Bytes: c.Fingerprint, Valid: true}, true }),
		column(calls, func(c *Call) (pgtype.UUID, bool) { return idCell(c.Parent) }),
		column(calls, func(c *Call) (pgtype.UUID, bool) { return idCell(c.JoinKey) }),
		column(calls, func(c *Call) (pgtype.Int8, bool) { return intCell(toolUseKey(c.ToolUseID)) }),
		column(calls, func(c *Call) (bytea, bool) { return bytea(c.ToolUseID), c.ToolUseID != "" }),
		column(calls, func(c *Call) (pgtype.Text, bool) { return textCell(c.Tool) }),
		column(calls, func(c *Call) (pgtype.Int8, bool) { return intCell(int64(c.Version)) }),
		column(calls, func(c *Call) (pgtype.Bool, bool) { return boolCell(c.Repeatable) }),
		column(calls, func(c *Call) (pgtype.Text, bool) { return textCell(c.Caller) }),
		column(calls, func(c *Call) (pgtype.Text, bool) { return textCell(c.Conversation) }),
		column(calls, func(c *Call) (bytea, bool) { return bytesCell(c.Input) }),
		column(calls, func(c *Call) (bytea, bool) { return bytesCell(c.Details) }),
		column(calls, func(c *Call) (pgtype.Text, bool) { return textCell(string(c.Outcome)) }),
		column(calls, func(c *Call) (bytea, bool) { return bytesCell(c.Result) }),
		column(calls, func(c *Call) (pgtype.Timestamptz, bool) { return timeCell(c.CreatedAt) }),
		column(calls, func(c *Call) (pgtype.Int8, bool) { return durationCell(c.Duration) }),
		column(calls, func(c *Call) (bytea, bool) { return bytesCell(c.Job) }),
		column(calls, func(c *Call) (pgtype.Text, bool) { return listCell(c.After) }),
		column(calls, func(c *Call) (pgtype.Int8, bool) { return durationCell(c.ApprovalTTL) }),
	}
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
