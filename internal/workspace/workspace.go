package workspace

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"

	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/tool"
)

// Errors that the caller can put right. Any other is the database's.
var (
	ErrNotFound error = notFoundError{}
	ErrQuota          = errors.New("the workspace's quota would be exceeded")
	ErrBadPath        = errors.New("bad path")
)

// notFoundError matches fs.ErrNotExist without being it: so does the error for a missing database socket.
type notFoundError struct{}

func (notFoundError) Error() string        { return "no such file" }
func (notFoundError) Is(target error) bool { return target == fs.ErrNotExist }

// File describes a file.
type File = tool.File

// Workspace is the files and the to-do list of one caller's conversation.
type Workspace struct {
	service *Service
	key     store.WorkspaceKey
}

// List describes every file, in order of path.
func (w *Workspace) List(ctx context.Context) ([]File, error) {
	if err := checkKey(w.key); err != nil {
		return nil, err
	}
	rows, err := w.service.db.Files(ctx, w.key)
	files := make([]File, len(rows))
	for i, row := range rows {
		files[i] = fileOf(row)
	}
	return files, err
}

// Get returns a file and its bytes.
func (w *Workspace) Get(ctx context.Context, path string) (File, []byte, error) {
	path, err := w.locate(path)
	if err != nil {
		return File{}, nil, err
	}
	row, err := w.service.db.ReadFile(ctx, w.key, path)
	return fileOf(row.File), row.Data, naming(path, err)
}

// Read returns a file's bytes.
func (w *Workspace) Read(ctx context.Context, path string) ([]byte, error) {
	_, data, err := w.Get(ctx, path)
	return data, err
}

// Stat describes a file without reading it.
func (w *Workspace) Stat(ctx context.Context, path string) (File, error) {
	file, _, err := w.peek(ctx, path, 0)
	return file, err
}

// peek also reads a file of at most small bytes.
func (w *Workspace) peek(ctx context.Context, path string, small int) (File, []byte, error) {
	path, err := w.locate(path)
	if err != nil {
		return File{}, nil, err
	}
	row, err := w.service.db.File(ctx, w.key, path, small)
	return fileOf(row.File), row.Data, naming(path, err)
}

// Put makes or replaces a file. If mediaType says nothing, the type is worked out from the name and the bytes.
func (w *Workspace) Put(ctx context.Context, path, mediaType string, data []byte) (File, error) {
	return w.changeFile(ctx, path, func(locked *store.LockedWorkspace, path string) (store.File, error) {
		return w.replace(ctx, locked, path, mediaType, data)
	})
}

// Write makes or replaces a file.
func (w *Workspace) Write(ctx context.Context, path string, data []byte) error {
	_, err := w.Put(ctx, path, "", data)
	return err
}

// Append adds to the end of a file, making it if need be.
func (w *Workspace) Append(ctx context.Context, path string, data []byte) (File, error) {
	return w.changeFile(ctx, path, func(locked *store.LockedWorkspace, path string) (store.File, error) {
		usage, err := locked.Usage(ctx, path)
		if err == nil {
			err = w.service.limits.admit(path, usage, int64(len(data)))
		}
		if err != nil {
			return store.File{}, err
		}
		return locked.Append(ctx, path, typeOf(path, "", data), data)
	})
}

// Update implements tool.Workspace.
func (w *Workspace) Update(ctx context.Context, path string, change func(old []byte) ([]byte, error)) error {
	_, err := w.changeFile(ctx, path, func(locked *store.LockedWorkspace, path string) (store.File, error) {
		old, err := locked.Read(ctx, path)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return store.File{}, err
		}
		data, err := change(old.Data)
		if err != nil {
			return store.File{}, err
		}
		return w.replace(ctx, locked, path, old.Type, data)
	})
	return err
}

// Delete removes a file.
func (w *Workspace) Delete(ctx context.Context, path string) error {
	_, err := w.changeFile(ctx, path, func(locked *store.LockedWorkspace, path string) (store.File, error) {
		return store.File{}, naming(path, locked.Delete(ctx, path))
	})
	return err
}

func (w *Workspace) replace(ctx context.Context, locked *store.LockedWorkspace, path, mediaType string, data []byte) (store.File, error) {
	usage, err := locked.Usage(ctx, path)
	if err == nil {
		err = w.service.limits.admit(path, usage, int64(len(data))-usage.Size)
	}
	if err != nil {
		return store.File{}, err
	}
	return locked.Put(ctx, path, typeOf(path, mediaType, data), data)
}

// admit decides on a write that adds growth bytes. A workspace above its quota may still shrink.
func (l Limits) admit(path string, usage store.Usage, growth int64) error {
	switch {
	case len(usage.Obstacle) > len(path):
		return fmt.Errorf("%w: %q is a directory, holding %q", ErrBadPath, path, usage.Obstacle)
	case usage.Obstacle != "":
		return fmt.Errorf("%w: %q is a file, so it cannot hold %q", ErrBadPath, usage.Obstacle, path)
	case !usage.Exists && usage.Files >= l.MaxFiles:
		return fmt.Errorf("%w: it may hold %d files, and has %d", ErrQuota, l.MaxFiles, usage.Files)
	case growth > 0 && usage.Bytes+growth > l.MaxBytes:
		return fmt.Errorf("%w: it may hold %d bytes and has %d, and this would add %d", ErrQuota, l.MaxBytes, usage.Bytes, growth)
	}
	return nil
}

// changeFile calls change with the workspace locked and the path in its stored form.
func (w *Workspace) changeFile(ctx context.Context, path string, change func(*store.LockedWorkspace, string) (store.File, error)) (File, error) {
	path, err := filePath(path)
	if err != nil {
		return File{}, err
	}
	var row store.File
	err = w.change(ctx, func(locked *store.LockedWorkspace) (err error) {
		row, err = change(locked, path)
		return err
	})
	return fileOf(row), err
}

func (w *Workspace) change(ctx context.Context, change func(*store.LockedWorkspace) error) error {
	if err := checkKey(w.key); err != nil {
		return err
	}
	s := w.service
	turn := s.turns[maphash.Comparable(s.seed, w.key)%uint64(len(s.turns))]
	if err := turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer turn.Release(1)
	return s.db.ChangeWorkspace(ctx, w.key, change)
}

func (w *Workspace) locate(path string) (string, error) {
	if err := checkKey(w.key); err != nil {
		return "", err
	}
	return filePath(path)
}

func fileOf(row store.File) File {
	row.UpdatedAt = row.UpdatedAt.UTC()
	return File(row)
}

// naming turns the store's ErrNotFound into one that names the file.
func naming(path string, err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("%q: %w", path, ErrNotFound)
	}
	return err
}
