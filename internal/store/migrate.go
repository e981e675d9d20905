package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/tool-gateway/gateway/internal/idle"
	"github.com/tool-gateway/gateway/migrations"
)

const (
	migrationLock     = 0x746f6f6c67617465
	migrationLockPoll = 50 * time.Millisecond
)

// migrate takes turns with other replicas through a lock that belongs to a transaction. goose's
// own lock belongs to a session, which a pooler does not preserve. The lock is polled so that
// waiting replicas cannot use up a pooler's connections.
func (s *Store) migrate(ctx context.Context) error {
	for {
		var locked bool
		err := pgx.BeginFunc(ctx, s.ledgerPool, func(tx pgx.Tx) error {
			if err := tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock($1)`, int64(migrationLock)).Scan(&locked); err != nil || !locked {
				return err
			}
			return s.applyMigrations(ctx)
		})
		if err != nil {
			return fmt.Errorf("migrate the database: %w", err)
		}
		if locked {
			return nil
		}
		if !idle.For(ctx, migrationLockPoll) {
			return ctx.Err()
		}
	}
}

func (s *Store) applyMigrations(ctx context.Context) error {
	db := stdlib.OpenDBFromPool(s.pool)
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations.Files,
		goose.WithTableName("gateway_migrations"), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err == nil && stored > known {
		return fmt.Errorf("its schema is at version %d and this gateway knows only up to %d; run a newer gateway", stored, known)
	}
	return err
}
