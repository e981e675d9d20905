package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/tool-gateway/gateway/internal/idle"
)

const (
	pollInterval = 2 * time.Millisecond
	idleTimeout  = 2 * time.Minute
)

// ErrInUse means that another gateway is running on the data directory.
var ErrInUse = errors.New("another gateway is using the data directory")

// lockDataDir takes a lock that ends with this process, however it ends.
func lockDataDir(dataDir string) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(dataDir, "postgres.lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	locked, err := tryLock(file)
	if locked {
		return file, nil
	}
	_ = file.Close()
	if err == nil {
		err = fmt.Errorf("%w %s: stop it, choose another --data-dir, or share a database with --database-url", ErrInUse, dataDir)
	}
	return nil, err
}

// awaitIdle opens dir and locks it. Every Postgres program that is started
// here inherits such a lock, and so do its children. Getting it therefore
// proves that all earlier ones are gone, which a process id cannot.
func (c *Cluster) awaitIdle(ctx context.Context, dir string) (*os.File, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, idleTimeout)
	defer cancel()
	for first := true; ; first = false {
		locked, err := tryLock(file)
		if locked {
			return file, nil
		}
		if err == nil {
			if first {
				c.log.Info("waiting for an earlier Postgres to end", "dir", dir)
			}
			idle.For(ctx, pollInterval)
			err = ctx.Err()
		}
		if err != nil {
			_ = file.Close()
			return nil, fmt.Errorf("wait for earlier Postgres processes in %s to end: %w", dir, err)
		}
	}
}

func tryLock(file *os.File) (bool, error) {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	if err != nil {
		return false, &os.PathError{Op: "lock", Path: file.Name(), Err: err}
	}
	return true, nil
}

// Lines of postmaster.pid; a socket's lock file starts the same way.
const (
	pidLine     = 0
	dataDirLine = 1
	statusLine  = 7
)

// clearStaleLocks removes the lock files of a killed server from an idle
// directory. Postgres would trust them if a zombie or a newer process had the
// same id, as is usual in a container. Those of a server that someone started
// by hand name another path and stay, since that one may be alive.
func clearStaleLocks(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		socketLock := strings.HasPrefix(name, ".s.PGSQL.") && strings.HasSuffix(name, ".lock")
		if name != "postmaster.pid" && !socketLock {
			continue
		}
		path := filepath.Join(dir, name)
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if lines := strings.Split(string(text), "\n"); len(lines) <= dataDirLine || lines[dataDirLine] == inheritedDir {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	return nil
}
