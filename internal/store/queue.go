package store

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// ReadyCall is a queued call that waits for no other.
type ReadyCall struct {
	ID     uuid.UUID
	Tool   string
	Caller string
	Size   int64
}

// ReadyCalls returns the oldest ready calls of each tool and caller, so that one backlog hides no other.
func (s *Store) ReadyCalls(ctx context.Context, each int) ([]ReadyCall, error) {
	return read(ctx, s.pool, pgx.RowToStructByPos[ReadyCall], `
		SELECT id, tool, caller, size FROM (
			SELECT id, tool, caller, octet_length(job) AS size, row_number() OVER (PARTITION BY tool, caller ORDER BY id) AS place
			FROM calls c
			WHERE notable = 'queued' AND (after IS NULL OR NOT EXISTS (SELECT FROM calls p WHERE p.id = ANY (c.after) AND p.finished_at IS NULL))
		) ready WHERE place <= $1 ORDER BY id`, pgx.QueryExecModeCacheDescribe, each)
}

// Job returns what a queued call needs in order to run.
func (s *Store) Job(ctx context.Context, id uuid.UUID) ([]byte, error) {
	return first(read(ctx, s.pool, pgx.RowTo[[]byte], `SELECT job FROM calls WHERE id = $1 AND outcome = 'queued'`, nullable(id)))
}

// ClaimQueued reports whether owner now holds a queued call. Asking again gives the same answer.
func (s *Store) ClaimQueued(ctx context.Context, owner, id uuid.UUID) (bool, error) {
	rows, err := write(ctx, s.pool, `
		UPDATE calls SET outcome = 'running', owner = $1
		WHERE id = $2 AND ((outcome = 'queued' AND `+leased+`) OR (outcome = 'running' AND owner = $1))`, nullable(owner), nullable(id))
	return rows == 1, err
}

// Decide queues a call that awaits approval, or denies it with the given result.
// It returns ErrNotFound if the call awaits none.
func (s *Store) Decide(ctx context.Context, id uuid.UUID, decision Decision, denial []byte) (*Call, error) {
	return first(writeReturning(ctx, s.pool, scanCall, `
		UPDATE calls SET approved = $2, decided_by = $3, decision_note = $4, decided_at = now(),
			outcome = CASE WHEN $2 THEN 'queued' ELSE 'denied' END,
			job = CASE WHEN $2 THEN job END,
			result = CASE WHEN NOT $2 THEN $5::bytea END,
			finished_at = CASE WHEN NOT $2 THEN now() END
		WHERE id = $1 AND outcome = 'pending_approval' AND expires_at > now()
		RETURNING `+callColumns, nullable(id), decision.Approved, decision.By, []byte(decision.Note), denial))
}

// Cancel ends a call that has not started. It returns ErrNotFound for any other.
func (s *Store) Cancel(ctx context.Context, id uuid.UUID, result []byte) (*Call, error) {
	return first(writeReturning(ctx, s.pool, scanCall, `
		UPDATE calls SET outcome = 'canceled', result = $2, finished_at = now(), job = NULL
		WHERE id = $1 AND outcome IN ('pending_approval', 'queued')
		RETURNING `+callColumns, nullable(id), result))
}

// ExpireApprovals denies the calls that nobody decided in time.
func (s *Store) ExpireApprovals(ctx context.Context, result []byte) ([]Settled, error) {
	return writeReturning(ctx, s.pool, pgx.RowToStructByPos[Settled], `
		UPDATE calls SET outcome = 'denied', result = $1, finished_at = now(), job = NULL
		WHERE id = ANY (ARRAY(SELECT id FROM calls WHERE notable = 'pending_approval' AND expires_at <= now() FOR UPDATE SKIP LOCKED))
		RETURNING tool, outcome`, result)
}

// Backlog counts the calls that have not started.
type Backlog struct {
	PendingApproval int
	Queued          int
}

// Backlog counts across all replicas.
func (s *Store) Backlog(ctx context.Context) (Backlog, error) {
	return first(read(ctx, s.pool, pgx.RowToStructByPos[Backlog], `
		SELECT (SELECT count(*) FROM calls WHERE notable = 'pending_approval'), (SELECT count(*) FROM calls WHERE notable = 'queued')`,
		pgx.QueryExecModeCacheDescribe))
}

// RewriteJobs replaces each job that starts with the given byte.
func (s *Store) RewriteJobs(ctx context.Context, marker byte, rewrite func(id uuid.UUID, job []byte) ([]byte, error)) error {
	type waiting struct {
		ID  uuid.UUID
		Job []byte
	}
	return s.transact(ctx, func(tx pgx.Tx) error {
		jobs, err := read(ctx, tx, pgx.RowToStructByPos[waiting], `
			SELECT id, job FROM calls WHERE notable IN ('pending_approval', 'queued') AND get_byte(job, 0) = $1 FOR UPDATE`, int(marker))
		if err != nil {
			return err
		}
		updates := &pgx.Batch{}
		for _, old := range jobs {
			job, err := rewrite(old.ID, old.Job)
			if err != nil {
				return err
			}
			updates.Queue(`UPDATE calls SET job = $2 WHERE id = $1`, nullable(old.ID), job)
		}
		return tx.SendBatch(ctx, updates).Close()
	})
}
