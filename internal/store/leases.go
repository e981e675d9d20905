package store

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/tool-gateway/gateway/tool"
)

// Settled names a call that was finished by someone other than its owner.
type Settled struct {
	Tool    string
	Outcome tool.Outcome
}

// RenewLease keeps a replica's calls from being marked interrupted for a while, by the database's clock.
func (s *Store) RenewLease(ctx context.Context, replica, oldestCall uuid.UUID, lease time.Duration) error {
	_, err := write(ctx, s.ledgerPool, `
		INSERT INTO replicas VALUES ($1, now() + $2::interval, $3)
		ON CONFLICT (id) DO UPDATE SET lease_until = excluded.lease_until, oldest_call = excluded.oldest_call`,
		nullable(replica), lease, nullable(oldestCall))
	return err
}

// EndLease gives up a replica's lease, or every lease if replica is zero.
func (s *Store) EndLease(ctx context.Context, replica uuid.UUID) error {
	_, err := write(ctx, s.ledgerPool, `UPDATE replicas SET lease_until = '-infinity' WHERE id = coalesce($1, id)`, nullable(replica))
	return err
}

// Horizon is an id below which no further call will be stored. It is zero if no replica has a lease.
func (s *Store) Horizon(ctx context.Context) (uuid.UUID, error) {
	return first(read(ctx, s.pool, scanID, `SELECT (SELECT oldest_call FROM replicas ORDER BY oldest_call LIMIT 1)`))
}

// InterruptOrphans gives result to the running calls of replicas whose lease has ended. It looks at
// the suspects too. A replica is forgotten only a little later, in case a last claim was being committed.
func (s *Store) InterruptOrphans(ctx context.Context, suspects []uuid.UUID, result []byte) ([]Settled, error) {
	return writeReturning(ctx, s.pool, pgx.RowToStructByPos[Settled], `
		WITH dead AS (
			SELECT id, oldest_call FROM replicas WHERE id NOT IN (SELECT id FROM live_replicas)
		), forgotten AS (
			DELETE FROM replicas WHERE id IN (SELECT id FROM dead) AND lease_until < now() - interval '3 seconds'
		), candidates AS (
			SELECT c.id FROM dead, LATERAL (
				SELECT id FROM calls WHERE id >= dead.oldest_call AND owner = dead.id AND outcome = 'running' OFFSET 0) c
			UNION SELECT id FROM calls WHERE notable = 'running'
			UNION SELECT unnest($1::uuid[])
		), orphans AS (
			SELECT id FROM calls
			WHERE id = ANY (ARRAY(SELECT id FROM candidates)) AND outcome = 'running' AND owner NOT IN (SELECT id FROM live_replicas)
			FOR UPDATE SKIP LOCKED
		)
		UPDATE calls SET outcome = 'interrupted', result = $2, finished_at = now(), job = NULL
		WHERE id = ANY (ARRAY(SELECT id FROM orphans))
		RETURNING tool, outcome`, idArray(suspects), result)
}

// ForgetAbandoned drops the marks of abandoned calls that have finished.
func (s *Store) ForgetAbandoned(ctx context.Context) error {
	_, err := write(ctx, s.pool, `DELETE FROM abandoned_calls WHERE NOT EXISTS (SELECT FROM calls WHERE id = call_id AND finished_at IS NULL OFFSET 0)`)
	return err
}
