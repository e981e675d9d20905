// Package workspace gives each conversation files and a to-do list, and holds the tools that work on them.
package workspace

import (
	"cmp"
	"context"
	"hash/maphash"
	"log/slog"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/tool"
)

// The quota of a workspace, unless Limits says otherwise.
const (
	DefaultMaxBytes = 256 << 20
	DefaultMaxFiles = 1000
)

const (
	// These bound the total size of the files that the built-in tools have loaded at once.
	// Small files have their own share, so that a slow search of a large one does not hold them up.
	memoryForLarge = 64 << 20
	memoryForSmall = 16 << 20
	smallFile      = 1 << 20
	// purgeBatch is small because one workspace may be large.
	purgeBatch = 8
)

// Limits is the quota of each workspace. Zero stands for the default.
type Limits struct {
	MaxBytes int64
	MaxFiles int
}

// Service holds every workspace.
type Service struct {
	// Log, if set before first use, gets the database errors that the tools keep from the model.
	Log *slog.Logger

	db           *store.Store
	limits       Limits
	large, small *semaphore.Weighted
	// Writers to one workspace queue here first, so that they do not each hold a connection while they wait.
	turns [256]*semaphore.Weighted
	seed  maphash.Seed
}

// New returns the workspaces that db holds.
func New(db *store.Store, limits Limits) *Service {
	s := &Service{
		Log:    slog.New(slog.DiscardHandler),
		db:     db,
		limits: Limits{MaxBytes: cmp.Or(limits.MaxBytes, DefaultMaxBytes), MaxFiles: cmp.Or(limits.MaxFiles, DefaultMaxFiles)},
		large:  semaphore.NewWeighted(memoryForLarge),
		small:  semaphore.NewWeighted(memoryForSmall),
		seed:   maphash.MakeSeed(),
	}
	for i := range s.turns {
		s.turns[i] = semaphore.NewWeighted(1)
	}
	return s
}

// Of returns one conversation's workspace. It exists from its first write.
func (s *Service) Of(caller, conversation string) *Workspace {
	return &Workspace{service: s, key: store.WorkspaceKey{Caller: caller, Conversation: conversation}}
}

// Attach returns t with tool.WorkspaceFrom working in it.
func (s *Service) Attach(t tool.Tool) tool.Tool { return attached{Tool: t, service: s} }

type attached struct {
	tool.Tool
	service *Service
}

func (a attached) Invoke(ctx context.Context, use tool.Use) tool.Result {
	if call := tool.CallFrom(ctx); call.Conversation != "" {
		ctx = tool.WithWorkspace(ctx, a.service.Of(call.Caller, call.Conversation))
	}
	return a.Tool.Invoke(ctx, use)
}

// PurgeIdle deletes the workspaces whose conversations have had neither a write nor a call since cutoff.
func (s *Service) PurgeIdle(ctx context.Context, cutoff time.Time) error {
	for {
		found, err := s.db.PurgeWorkspaces(ctx, cutoff, purgeBatch)
		if err != nil || found < purgeBatch {
			return err
		}
	}
}

// holding runs work once there is memory for a file of the given size.
func (s *Service) holding(ctx context.Context, size int64, work func() error) error {
	memory := s.small
	if size > smallFile {
		memory, size = s.large, min(size, memoryForLarge)
	}
	if err := memory.Acquire(ctx, size); err != nil {
		return err
	}
	defer memory.Release(size)
	return work()
}
