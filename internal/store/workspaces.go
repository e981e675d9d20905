package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// WorkspaceKey names a workspace.
type WorkspaceKey struct{ Caller, Conversation string }

// File describes a file in a workspace.
type File struct {
	Path      string
	Size      int64
	Type      string
	UpdatedAt time.Time
}

// FileContent is a file with its bytes.
type FileContent struct {
	File
	Data []byte
}

const (
	fileColumns = `path, octet_length(data), type, updated_at`
	keyedFiles  = ` FROM workspace_files WHERE workspace = (SELECT id FROM workspaces WHERE caller = $1 AND conversation = $2)`
)

// Files lists a workspace in order of path.
func (s *Store) Files(ctx context.Context, key WorkspaceKey) ([]File, error) {
	return read(ctx, s.pool, pgx.RowToStructByPos[File],
		`SELECT `+fileColumns+keyedFiles+` ORDER BY path`, key.Caller, key.Conversation)
}

// File describes one file, or returns ErrNotFound. It has the file's bytes if there are at most small of them.
func (s *Store) File(ctx context.Context, key WorkspaceKey, path string, small int) (FileContent, error) {
	return first(read(ctx, s.pool, pgx.RowToStructByPos[FileContent],
		`SELECT `+fileColumns+`, CASE WHEN octet_length(data) <= $4 THEN data END`+keyedFiles+` AND path = $3`, key.Caller, key.Conversation, path, small))
}

// ReadFile returns one file, or ErrNotFound.
func (s *Store) ReadFile(ctx context.Context, key WorkspaceKey, path string) (FileContent, error) {
	return readFile(ctx, s.pool, key, path)
}

func readFile(ctx context.Context, db querier, key WorkspaceKey, path string) (FileContent, error) {
	return first(read(ctx, db, pgx.RowToStructByPos[FileContent],
		`SELECT `+fileColumns+`, data`+keyedFiles+` AND path = $3`, key.Caller, key.Conversation, path))
}

// Todos returns a workspace's to-do list as it was stored, or ErrNotFound.
func (s *Store) Todos(ctx context.Context, key WorkspaceKey) ([]byte, error) {
	return first(read(ctx, s.pool, pgx.RowTo[[]byte],
		`SELECT todos FROM workspaces WHERE caller = $1 AND conversation = $2 AND todos IS NOT NULL`, key.Caller, key.Conversation))
}

// LockedWorkspace is a workspace that nobody else can change.
type LockedWorkspace struct {
	tx  pgx.Tx
	key WorkspaceKey
	id  int64
}

// ChangeWorkspace locks a workspace, making it if need be, and commits what change does unless it fails.
func (s *Store) ChangeWorkspace(ctx context.Context, key WorkspaceKey, change func(*LockedWorkspace) error) error {
	return s.transact(ctx, func(tx pgx.Tx) error {
		w := &LockedWorkspace{tx: tx, key: key}
		err := tx.QueryRow(ctx, `
			INSERT INTO workspaces (caller, conversation, used_at) VALUES ($1, $2, now())
			ON CONFLICT (caller, conversation) DO UPDATE SET used_at = clock_timestamp()
			RETURNING id`, key.Caller, key.Conversation).Scan(&w.id)
		if err != nil {
			return err
		}
		return change(w)
	})
}

// Read returns one file, or ErrNotFound.
func (w *LockedWorkspace) Read(ctx context.Context, path string) (FileContent, error) {
	return readFile(ctx, w.tx, w.key, path)
}

// Usage is what a workspace holds, seen from one path.
type Usage struct {
	Files int
	Bytes int64
	// Exists and Size describe the file at the path.
	Exists bool
	Size   int64
	// Obstacle is a file that lies under the path, or that the path lies under.
	Obstacle string
}

// Usage measures the workspace before a write to path.
func (w *LockedWorkspace) Usage(ctx context.Context, path string) (Usage, error) {
	return first(read(ctx, w.tx, pgx.RowToStructByPos[Usage], `
		SELECT count(*), coalesce(sum(octet_length(data)), 0),
		       count(*) FILTER (WHERE path = $2) > 0,
		       coalesce(sum(octet_length(data)) FILTER (WHERE path = $2), 0),
		       coalesce(min(path) FILTER (WHERE starts_with(path, $2 || '/') OR starts_with($2, path || '/')), '')
		FROM workspace_files WHERE workspace = $1`, w.id, path))
}

// Put makes or replaces a file.
func (w *LockedWorkspace) Put(ctx context.Context, path, mediaType string, data []byte) (File, error) {
	return w.upsert(ctx, `type = excluded.type, data = excluded.data`, path, mediaType, data)
}

// Append adds to the end of a file. The media type is used only if the file is new.
func (w *LockedWorkspace) Append(ctx context.Context, path, mediaType string, data []byte) (File, error) {
	return w.upsert(ctx, `data = old.data || excluded.data`, path, mediaType, data)
}

func (w *LockedWorkspace) upsert(ctx context.Context, assignments, path, mediaType string, data []byte) (File, error) {
	return first(read(ctx, w.tx, pgx.RowToStructByPos[File], `
		INSERT INTO workspace_files AS old (workspace, path, type, updated_at, data)
		VALUES ($1, $2, $3, clock_timestamp(), coalesce($4::bytea, ''))
		ON CONFLICT (workspace, path) DO UPDATE SET updated_at = excluded.updated_at, `+assignments+`
		RETURNING `+fileColumns, w.id, path, mediaType, data))
}

// Delete removes a file, or returns ErrNotFound.
func (w *LockedWorkspace) Delete(ctx context.Context, path string) error {
	_, err := first(read(ctx, w.tx, pgx.RowTo[bool],
		`DELETE FROM workspace_files WHERE workspace = $1 AND path = $2 RETURNING true`, w.id, path))
	return err
}

// SetTodos replaces the to-do list.
func (w *LockedWorkspace) SetTodos(ctx context.Context, todos []byte) error {
	_, err := w.tx.Exec(ctx, `UPDATE workspaces SET todos = $2 WHERE id = $1`, w.id, todos)
	return err
}

// PurgeWorkspaces looks at up to rows workspaces last marked as used before cutoff, and returns how many it found.
// One whose conversation has had a call since then, or has an unfinished one, is marked anew. The rest are deleted.
func (s *Store) PurgeWorkspaces(ctx context.Context, cutoff time.Time, rows int) (int, error) {
	return first(writeReturning(ctx, s.pool, pgx.RowTo[int], `
		WITH page AS (
			SELECT id, (SELECT max(coalesce(finished_at, greatest(now(), $1))) FROM calls
			            WHERE calls.conversation = w.conversation AND calls.caller = w.caller) AS called_at
			FROM workspaces w WHERE used_at < $1 ORDER BY used_at LIMIT $2 FOR UPDATE SKIP LOCKED
		), kept AS (
			UPDATE workspaces SET used_at = called_at FROM page WHERE workspaces.id = page.id AND called_at >= $1
		), deleted AS (
			DELETE FROM workspaces WHERE id = ANY (ARRAY(SELECT id FROM page WHERE called_at IS NULL OR called_at < $1))
		)
		SELECT count(*) FROM page`, cutoff, rows))
}
