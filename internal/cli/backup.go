package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/tool-gateway/gateway/internal/postgres"
)

// Archive holds the arguments of backup and restore.
type Archive struct {
	File    string `arg:"" type:"path" help:"An archive in pg_dump's custom format."`
	DataDir string `env:"GATEWAY_DATA_DIR" default:"${dataDir}" type:"path" help:"Where the private Postgres is kept."`
}

// Validate keeps a forgotten private Postgres from being taken for the database in use.
func (Archive) Validate() error {
	if os.Getenv("GATEWAY_DATABASE_URL") != "" {
		return errors.New("GATEWAY_DATABASE_URL is set: use pg_dump and pg_restore for an external database")
	}
	return nil
}

type backupCommand struct{ Archive }

// Run replaces the file only once the new archive is whole.
func (c *backupCommand) Run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if info, err := os.Stat(c.File); err == nil && !info.Mode().IsRegular() {
		return errors.New(c.File + " is not a regular file")
	}
	file, err := renameio.NewPendingFile(c.File, renameio.WithTempDir(filepath.Dir(c.File)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }() // only a draft is at stake
	if err := postgres.Backup(ctx, c.DataDir, file.File); err != nil {
		return err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return syncDir(c.File)
}

type restoreCommand struct{ Archive }

func (c *restoreCommand) Run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	return postgres.Restore(ctx, c.DataDir, file)
}
