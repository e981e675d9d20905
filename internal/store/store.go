// Package store holds all of the gateway's SQL.
//
// Behind a pooler nothing here depends on the state of a connection, so transaction mode works.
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
	cachedStatements = 128
	execModeSetting  = "default_query_exec_mode"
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
	direct, err := inspectServer(ctx, config.ConnConfig)
	if err != nil {
		return nil, err
	}
	if direct && !strings.Contains(url, execModeSetting) {
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheStatement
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
	if err := s.migrate(ctx); err != nil {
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
	if !strings.Contains(url, execModeSetting) {
		// Named prepared statements are connection state.
		connection.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	if !strings.Contains(url, "cache_capacity") {
		// pgx sets aside room for 512 of each on every connection.
		connection.StatementCacheCapacity, connection.DescriptionCacheCapacity = cachedStatements, cachedStatements
	}
	if connection.ConnectTimeout == 0 {
		connection.ConnectTimeout = connectTimeout
	}
	// A pooler hands notifications to whoever holds the connection; pgx would keep them for ever.
	connection.OnNotification = func(*pgconn.PgConn, *pgconn.Notification) {}
	return config, nil
}

// inspectServer refuses a server that will not do, and reports whether it is reached without a
// pooler, so that statements can stay prepared. A pooler makes up the process id that it announces.
func inspectServer(ctx context.Context, config *pgx.ConnConfig) (direct bool, err error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, fmt.Errorf("reach the database: %w", err)
	}
	defer func() { _ = conn.Close(ctx) }()
	var version int
	var encoding string
	var pid uint32
	err = conn.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding'), pg_backend_pid()`).
		Scan(&version, &encoding, &pid)
	switch {
	case err != nil:
		return false, fmt.Errorf("reach the database: %w", err)
	case version < minServerVersion:
		return false, fmt.Errorf("the database is Postgres %d; the gateway needs %d or newer", version, minServerVersion)
	case encoding != "UTF8" && encoding != "SQL_ASCII":
		return false, fmt.Errorf("the database's encoding is %s; create it with ENCODING 'UTF8'", encoding)
	}
	return pid == conn.PgConn().PID(), nil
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

// noScans holds for one transaction. A plan made while a table was empty can outlive that state.
const noScans = `set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)`

// plannedOnce keeps the plan of a prepared statement, since making it costs more than a short run.
const plannedOnce = `set_config('plan_cache_mode', 'force_generic_plan', true)`

// durably starts every write. For this transaction alone it makes the commit synchronous, without
// weakening remote_apply, and keeps a frozen replica from holding locks.
const durably = `
	SELECT CASE WHEN current_setting('synchronous_commit') IN ('off', 'local') THEN set_config('synchronous_commit', 'on', true) END,
	       set_config('idle_in_transaction_session_timeout', '30s', true), ` + noScans

// write runs one statement durably and returns the number of rows it touched.
func write(ctx context.Context, pool *pgxpool.Pool, sql string, args ...any) (rows int64, err error) {
	batch := &pgx.Batch{}
	batch.Queue(durably)
	batch.Queue(sql, args...).Exec(func(tag pgconn.CommandTag) error {
		rows = tag.RowsAffected()
		return nil
	})
	err = pool.SendBatch(ctx, batch).Close()
	return rows, err
}

// writeReturning runs one statement durably and collects the rows it returns.
func writeReturning[T any](ctx context.Context, pool *pgxpool.Pool, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	return collectUnder(ctx, pool, durably, scan, sql, args...)
}

// lookUp runs a query that finds its rows by key and has no join, so that no plan for it is a bad one.
func lookUp[T any](ctx context.Context, pool *pgxpool.Pool, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	return collectUnder(ctx, pool, `SELECT `+noScans+`, `+plannedOnce, scan, sql, args...)
}

// collectUnder runs a statement in one transaction, and one round trip, with the one that makes its settings.
func collectUnder[T any](ctx context.Context, pool *pgxpool.Pool, settings string, scan pgx.RowToFunc[T], sql string, args ...any) (found []T, err error) {
	batch := &pgx.Batch{}
	batch.Queue(settings)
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
