package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// PurgeCalls looks at up to rows calls after the given id that were made before cutoff. Of those that
// had finished by then, it deletes the ones whose identity is absent or older than identityCutoff,
// and empties the others. It returns the last id it looked at, or ErrNotFound when none are left.
func (s *Store) PurgeCalls(ctx context.Context, after uuid.UUID, rows int, cutoff, identityCutoff time.Time) (uuid.UUID, error) {
	return first(writeReturning(ctx, s.pool, scanID, `
		WITH page AS (
			SELECT id, finished_at < $3 AS due, identity IS NULL OR finished_at < $4 AS forgettable, input IS NULL AS emptied
			FROM calls WHERE id > $1 AND id < $2 ORDER BY id LIMIT $5
		), deleted AS (
			DELETE FROM calls WHERE id = ANY (ARRAY(SELECT id FROM page WHERE due AND forgettable))
		), emptied AS (
			UPDATE calls SET input = NULL, details = NULL, result = NULL, decision_note = NULL
			WHERE id = ANY (ARRAY(SELECT id FROM page WHERE due AND NOT forgettable AND NOT emptied))
		)
		SELECT id FROM page ORDER BY id DESC LIMIT 1`,
		after, nullable(FirstIDAt(cutoff)), cutoff, identityCutoff, rows))
}
