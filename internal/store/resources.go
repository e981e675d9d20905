package store

import (
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
)

// Kind is a kind of resource.
type Kind string

// The kinds of resource.
const (
	KindTool    Kind = "tool"
	KindSource  Kind = "source"
	KindToolset Kind = "toolset"
	KindHook    Kind = "hook"
	KindKey     Kind = "key"
	KindSecret  Kind = "secret"
)

const changeChannel = "gateway_configuration"

// Resource is one piece of configuration. A nil Body means that it was deleted.
type Resource struct {
	Kind     Kind
	Name     string
	Version  int
	Origin   string
	Body     []byte
	Revision int64
}

// Change is an entry in the audit trail. Only a tool's has a Body.
type Change struct {
	ID      int64
	At      time.Time
	Actor   string
	Kind    Kind
	Name    string
	Version int
	Deleted bool
	Body    []byte
}

// ResourcesSince returns what changed after a revision.
func (s *Store) ResourcesSince(ctx context.Context, revision int64) ([]Resource, error) {
	return resourcesSince(ctx, s.ledgerPool, revision)
}

func resourcesSince(ctx context.Context, db querier, revision int64) ([]Resource, error) {
	return read(ctx, db, pgx.RowToStructByPos[Resource],
		`SELECT kind, name, version, origin, body, revision FROM resources WHERE revision > $1 ORDER BY revision`, revision)
}

// Edit changes resources while no other replica can. The edit is given what changed after the
// known revision, and the revision that its writes will have.
func (s *Store) Edit(ctx context.Context, actor string, known int64, edit func(missed []Resource, revision int64) ([]Resource, error)) error {
	return s.transact(ctx, func(tx pgx.Tx) error {
		var revision int64
		if err := tx.QueryRow(ctx, `SELECT revision + 1 FROM configuration FOR UPDATE`).Scan(&revision); err != nil {
			return err
		}
		missed, err := resourcesSince(ctx, tx, known)
		if err != nil {
			return err
		}
		writes, err := edit(missed, revision)
		if err != nil || len(writes) == 0 {
			return err
		}
		var kinds, names, origins []string
		var versions []int
		var bodies [][]byte
		for _, w := range writes {
			kinds, names, origins = append(kinds, string(w.Kind)), append(names, w.Name), append(origins, w.Origin)
			versions, bodies = append(versions, w.Version), append(bodies, w.Body)
		}
		_, err = tx.Exec(ctx, `
			WITH written AS (
				INSERT INTO resources (kind, name, version, origin, body, revision)
				SELECT *, $6::bigint FROM unnest($1::text[], $2::text[], $3::int[], $4::text[], $5::bytea[])
				ON CONFLICT (kind, name) DO UPDATE
				SET version = excluded.version, origin = excluded.origin, body = excluded.body, revision = excluded.revision
				RETURNING *
			), audited AS (
				INSERT INTO changes (actor, kind, name, version, deleted, body)
				SELECT $7, kind, name, version, body IS NULL, CASE WHEN kind = 'tool' THEN body END FROM written
			), advanced AS (
				UPDATE configuration SET revision = $6
			)
			SELECT pg_notify($8, '')`,
			kinds, names, versions, origins, bodies, revision, actor, changeChannel)
		return err
	})
}

// ListenForChanges calls changed after each edit on any replica, until ctx ends or the connection
// breaks. It hears nothing through a pooler, so callers poll as well.
func (s *Store) ListenForChanges(ctx context.Context, changed func()) error {
	config := s.pool.Config().ConnConfig
	config.OnNotification = nil
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, "LISTEN "+changeChannel); err != nil {
		return err
	}
	for {
		if _, err := conn.WaitForNotification(ctx); err != nil {
			return err
		}
		changed()
	}
}

// ChangeFilter selects changes. Zero fields select everything.
type ChangeFilter struct {
	Kind    Kind
	Name    string
	Version int
	Before  int64
	Limit   int
}

// Changes lists changes, newest first.
func (s *Store) Changes(ctx context.Context, filter ChangeFilter) ([]Change, error) {
	var where conditions
	if filter.Kind != "" {
		where.add("kind = ?", string(filter.Kind))
	}
	if filter.Name != "" {
		where.add("name = ?", filter.Name)
	}
	if filter.Version != 0 {
		where.add("version = ?::bigint", filter.Version)
	}
	if filter.Before != 0 {
		where.add("id < ?", filter.Before)
	}
	return read(ctx, s.pool, pgx.RowToStructByPos[Change],
		`SELECT id, at, actor, kind, name, version, deleted, body FROM changes WHERE `+where.String()+` ORDER BY id DESC`+limit(filter.Limit),
		where.plannedAfresh()...)
}

func limit(rows int) string {
	if rows <= 0 {
		return ""
	}
	return " LIMIT " + strconv.Itoa(rows)
}
