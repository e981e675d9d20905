// Package store holds all of the gateway's SQL.
//
// Nothing here depends on the state of a connection, so a pooler in transaction mode works.
package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrNotFound means that no row matched.
var ErrNotFound = errors.New("not found")

const (
	minServerVersion = 15
	ledgerPoolSize   = 4
	defaultPoolSize  = 8
	connectTimeout   = 5 * time.Second
)

// Store is a connection to the gateway's database.
type Store struct {
	pool *pgxpool.Pool
	// ledgerPool keeps commits and lease renewals from queueing behind slow reads.
	ledgerPool *pgxpool.Pool
}

// Open connects to url and brings the schema up to date.
func Open(ctx context.Context, url string) (*Store, error) {
	config, err := poolConfig(url)
	if err != nil {
		return nil, err
	}
	s := &Store{}
	if s.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	config = config.Copy()
	config.MaxConns = ledgerPoolSize
	if s.ledgerPool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		s.pool.Close()
		return nil, err
	}
	if err := s.prepare(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func poolConfig(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("read the database URL: %w", err)
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultPoolSize
	}
	connection := config.ConnConfig
	if !strings.Contains(url, "default_query_exec_mode") {
		// Named prepared statements are connection state.
		connection.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	if connection.ConnectTimeout == 0 {
		connection.ConnectTimeout = connectTimeout
	}
	// A pooler hands notifications to whoever holds the connection; pgx would keep them for ever.
	connection.OnNotification = func(*pgconn.PgConn, *pgconn.Notification) {}
	return config, nil
}

func (s *Store) prepare(ctx context.Context) error {
	var version int
	var encoding string
	err := s.pool.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding')`).Scan(&version, &encoding)
	switch {
	case err != nil:
		return fmt.Errorf("reach the database: %w", err)
	case version < minServerVersion:
		return fmt.Errorf("the database is Postgres %d; the gateway needs %d or newer", version, minServerVersion)
	case encoding != "UTF8" && encoding != "SQL_ASCII":
		return fmt.Errorf("the database's encoding is %s; create it with ENCODING 'UTF8'", encoding)
	}
	return s.migrate(ctx)
}

// Close waits for queries in progress and closes the connections.
func (s *Store) Close() {
	s.ledgerPool.Close()
	s.pool.Close()
}

// PoolStats reports on each connection pool, by name.
func (s *Store) PoolStats() map[string]*pgxpool.Stat {
	return map[string]*pgxpool.Stat{"general": s.pool.Stat(), "ledger": s.ledgerPool.Stat()}
}

// durably starts every write. For this transaction alone it makes the commit synchronous, without
// weakening remote_apply, and keeps a frozen replica from holding locks. It also rules out table
// scans: a plan made while a table was empty can outlive that state.
const durably = `
	SELECT CASE WHEN current_setting('synchronous_commit') IN ('off', 'local') THEN set_config('synchronous_commit', 'on', true) END,
	       set_config('idle_in_transaction_session_timeout', '30s', true),
	       set_config('enable_seqscan', 'off', true),
	       set_config('jit', 'off', true)`

// newWrite returns a batch whose statements commit together, durably, in one round trip.
func newWrite() *pgx.Batch {
	batch := &pgx.Batch{}
	batch.Queue(durably)
	return batch
}

// write runs one statement durably and returns the number of rows it touched.
func write(ctx context.Context, pool *pgxpool.Pool, sql string, args ...any) (rows int64, err error) {
	batch := newWrite()
	batch.Queue(sql, args...).Exec(func(tag pgconn.CommandTag) error {
		rows = tag.RowsAffected()
		return nil
	})
	err = pool.SendBatch(ctx, batch).Close()
	return rows, err
}

// writeReturning runs one statement durably and collects the rows it returns.
func writeReturning[T any](ctx context.Context, pool *pgxpool.Pool, scan pgx.RowToFunc[T], sql string, args ...any) (found []T, err error) {
	batch := newWrite()
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
		found, err = pgx.CollectRows(rows, scan)
		return err
	})
	err = pool.SendBatch(ctx, batch).Close()
	return found, err
}

// transact runs work in a durable transaction.
func (s *Store) transact(ctx context.Context, work func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, durably); err != nil {
			return err
		}
		return work(tx)
	})
}

type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

func read[T any](ctx context.Context, db querier, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	rows, err := db.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, scan)
}

// first returns the first row, or ErrNotFound.
func first[T any](found []T, err error) (row T, _ error) {
	if err != nil {
		return row, err
	}
	if len(found) == 0 {
		return row, ErrNotFound
	}
	return found[0], nil
}

// conditions builds a WHERE clause whose values travel as parameters.
type conditions struct {
	clauses []string
	args    []any
}

// add appends a clause in which ? stands for value.
func (c *conditions) add(clause string, value any) {
	c.args = append(c.args, value)
	c.clauses = append(c.clauses, strings.ReplaceAll(clause, "?", fmt.Sprintf("$%d", len(c.args))))
}

func (c *conditions) String() string { return strings.Join(append(c.clauses, "true"), " AND ") }

// plannedAfresh returns the arguments in a way that has Postgres plan for these very values.
func (c *conditions) plannedAfresh() []any {
	return append([]any{pgx.QueryExecModeCacheDescribe}, c.args...)
}
