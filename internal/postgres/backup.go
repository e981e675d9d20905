package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Backup writes an archive that pg_restore reads. A gateway may be running on the data directory, or not.
func Backup(ctx context.Context, dataDir string, archive io.Writer) error {
	dir := filepath.Join(dataDir, "postgres")
	major, err := clusterVersion(dir)
	if err != nil {
		return err
	}
	if major == 0 {
		return fmt.Errorf("there is no private Postgres in %s: give its --data-dir, or back up an external database with pg_dump", dataDir)
	}
	var cluster *Cluster
	switch server, err := Start(ctx, Config{DataDir: dataDir}); {
	case err == nil:
		defer func() { _ = server.Stop() }() // it was only read
		cluster = server.cluster
	case errors.Is(err, ErrInUse):
		cluster = &Cluster{dir: dir, log: slog.New(slog.DiscardHandler)}
		defer cluster.Close()
		if err := errors.Join(cluster.findPrograms(ctx, machinePrograms(dataDir), major), cluster.readPassword(), cluster.chooseSocketDir()); err != nil {
			return err
		}
	default:
		return err
	}
	return cluster.runClient(ctx, nil, archive, "pg_dump", "--format=custom")
}

// Restore loads an archive, whole or not at all, into a private Postgres that holds nothing yet.
func Restore(ctx context.Context, dataDir string, archive io.Reader) (err error) {
	server, err := Start(ctx, Config{DataDir: dataDir})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	conn, err := pgx.Connect(ctx, server.URL())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var used bool
	if err := conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'public')`).Scan(&used); err != nil {
		return err
	}
	if used {
		return fmt.Errorf("the private Postgres in %s already holds data: restore into a new --data-dir", dataDir)
	}
	if err := server.cluster.runClient(ctx, archive, nil, "pg_restore", "--single-transaction", "--no-owner", "--no-privileges"); err != nil {
		return err
	}
	_, err = conn.Exec(ctx, "ANALYZE")
	return err
}

// runClient runs one of Postgres's client programs against the running cluster.
func (c *Cluster) runClient(ctx context.Context, stdin io.Reader, stdout io.Writer, program string, args ...string) error {
	dir, err := os.Open(c.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, filepath.Join(c.binDir, program), append(args,
		"--host="+seenByChild(c.socketDir), "--port="+strconv.Itoa(socketPort), "--username="+role, "--dbname=postgres", "--no-password")...)
	cmd.Env, cmd.ExtraFiles = append(environment(), "PGPASSWORD="+c.password), []*os.File{dir}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, strings.TrimSpace(stderr.String()))
	}
	return nil
}
