package tool

import (
	"context"
	"errors"
	"time"
)

// Workspace holds the files of one conversation. The built-in workspace tools and the
// files routes see the same files. Paths are separated by slashes, and directories need no making.
// The error for a missing file matches [io/fs.ErrNotExist].
type Workspace interface {
	// List describes every file, in order of path.
	List(ctx context.Context) ([]File, error)
	Read(ctx context.Context, path string) ([]byte, error)
	// Write makes or replaces a file.
	Write(ctx context.Context, path string, data []byte) error
	// Update replaces a file with what change makes of it, with no other write in between.
	// A file that does not exist is given as nil. If change fails, nothing is written.
	// Other writers wait for change, so it must be quick and must not use the workspace.
	Update(ctx context.Context, path string, change func(old []byte) ([]byte, error)) error
	Delete(ctx context.Context, path string) error
}

// File describes a file in a [Workspace].
type File struct {
	// Path has no leading slash.
	Path string `json:"path"`
	// Size is in bytes.
	Size int64 `json:"size"`
	// Type is a media type.
	Type      string    `json:"type"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// ErrNoConversation means that a call has no workspace, because its request named no conversation.
var ErrNoConversation = errors.New("this tool works on a conversation's workspace, but the request named no conversation: send the Gateway-Conversation header")

type workspaceKey struct{}

// WithWorkspace returns a context that carries w. Tests of a tool use it to stand in for the gateway.
func WithWorkspace(ctx context.Context, w Workspace) context.Context {
	return context.WithValue(ctx, workspaceKey{}, w)
}

// WorkspaceFrom returns the workspace of the call that ctx belongs to, or [ErrNoConversation].
func WorkspaceFrom(ctx context.Context) (Workspace, error) {
	if w, ok := ctx.Value(workspaceKey{}).(Workspace); ok {
		return w, nil
	}
	return nil, ErrNoConversation
}
