package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Bucket sums up the calls that arrived in one stretch of time.
type Bucket struct {
	Start  time.Time
	Calls  int
	Errors int
	P50Ms  float64
	P95Ms  float64
}

// Traffic sums up the calls since a time, oldest bucket first. It reads only the newest rows of them.
func (s *Store) Traffic(ctx context.Context, since time.Time, width time.Duration, rows int) ([]Bucket, error) {
	return read(ctx, s.pool, pgx.RowToStructByPos[Bucket], `
		SELECT date_bin($2, created_at, $3), count(*), count(*) FILTER (WHERE finished_at IS NOT NULL AND outcome <> 'success'),
			coalesce(percentile_cont(0.5) WITHIN GROUP (ORDER BY nullif(duration_us, 0)), 0) / 1000,
			coalesce(percentile_cont(0.95) WITHIN GROUP (ORDER BY nullif(duration_us, 0)), 0) / 1000
		FROM (SELECT created_at, finished_at, outcome, duration_us FROM calls WHERE id >= $1 ORDER BY id DESC LIMIT $4) recent
		GROUP BY 1 ORDER BY 1`, pgx.QueryExecModeCacheDescribe, nullable(FirstIDAt(since)), width, since, rows)
}
