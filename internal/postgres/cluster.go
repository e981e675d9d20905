package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

const (
	role = "gateway"

	// maxSocketDir leaves room for "/.s.PGSQL.65535" in macOS's 103 bytes.
	maxSocketDir = 88

	accessRules = "local all all scram-sha-256\nhost all all 127.0.0.1/32 scram-sha-256\n"
)

// Cluster is an initialised Postgres data directory that this process has to itself.
type Cluster struct {
	dir        string
	socketDir  string // dir, or another way to it that fits in a socket address
	password   string
	binDir     string
	account    *syscall.Credential // who Postgres runs as; nil for this process's user
	disposable bool
	log        *slog.Logger
	releases   []func() error
}

// OpenCluster locks the data directory, finds Postgres and makes the cluster if there is none.
func OpenCluster(ctx context.Context, config Config) (*Cluster, error) {
	c := &Cluster{disposable: config.Disposable, log: cmp.Or(config.Log, slog.New(slog.DiscardHandler))}
	if err := c.open(ctx, config); err != nil {
		c.Close()
		return nil, fmt.Errorf("private Postgres: %w", err)
	}
	return c, nil
}

func (c *Cluster) open(ctx context.Context, config Config) error {
	if config.DataDir == "" {
		return errors.New("no data directory was given")
	}
	dataDir, err := filepath.Abs(config.DataDir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return err
	}
	lock, err := lockDataDir(dataDir)
	if err != nil {
		return err
	}
	c.releases = append(c.releases, lock.Close)
	c.dir = filepath.Join(dataDir, "postgres")

	major, err := clusterVersion(c.dir)
	if err != nil {
		return err
	}
	if c.account, err = accountFor(c.dir); err != nil {
		return err
	}
	if err := c.findPrograms(ctx, cmp.Or(config.programs, machinePrograms(dataDir)), major); err != nil {
		return err
	}
	if major == 0 {
		err = c.initialise(ctx)
	} else {
		err = handOver(c.dir, c.account)
	}
	if err != nil {
		return err
	}
	if err := c.loadPassword(ctx); err != nil {
		return err
	}
	return c.chooseSocketDir()
}

// Close frees the data directory. Any Process must have ended.
func (c *Cluster) Close() {
	for _, release := range c.releases {
		_ = release() // locks and aliases: nothing written can be lost
	}
	c.releases = nil
}

// BinDir holds postgres and its client programs.
func (c *Cluster) BinDir() string { return c.binDir }

// User is the superuser with its password.
func (c *Cluster) User() *url.Userinfo { return url.UserPassword(role, c.password) }

func (c *Cluster) socketURL(port int) string {
	// libpq does not read + as a space.
	host := strings.ReplaceAll(url.QueryEscape(c.socketDir), "+", "%20")
	return fmt.Sprintf("postgres://%s@/postgres?host=%s&port=%d&sslmode=disable", c.User(), host, port)
}

func (c *Cluster) chooseSocketDir() error {
	c.socketDir = c.dir
	// Clients and the server both read a comma as the end of one directory in a list.
	if len(c.dir) <= maxSocketDir && !strings.Contains(c.dir, ",") {
		return nil
	}
	alias, release, err := shortAlias(c.dir)
	if err != nil {
		return err
	}
	c.socketDir, c.releases = alias, append(c.releases, release)
	return nil
}

// clusterVersion is the major version of the cluster in dir, or 0 if dir is missing or empty.
func clusterVersion(dir string) (int, error) {
	text, err := os.ReadFile(filepath.Join(dir, "PG_VERSION"))
	if errors.Is(err, fs.ErrNotExist) {
		if entries, _ := os.ReadDir(dir); len(entries) > 0 {
			return 0, fmt.Errorf("%s holds files but no Postgres cluster: move it away or choose another --data-dir", dir)
		}
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	version := strings.TrimSpace(string(text))
	major, err := strconv.Atoi(version)
	if err != nil || major < oldestMajor {
		return 0, fmt.Errorf("the cluster in %s has version %q; Postgres %d or newer is needed", dir, version, oldestMajor)
	}
	return major, nil
}

// initialise builds the cluster beside its place and moves it there when it
// is whole. So what an interrupted start leaves has never held data.
func (c *Cluster) initialise(ctx context.Context) error {
	c.log.Info("creating the private Postgres", "dir", c.dir)
	draft := c.dir + ".new"
	if abandoned, err := c.awaitIdle(ctx, draft); err == nil {
		_ = abandoned.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := errors.Join(os.RemoveAll(draft), os.RemoveAll(c.passwordFile())); err != nil {
		return err
	}
	if err := os.Mkdir(draft, 0o700); err != nil {
		return err
	}
	if err := handOver(draft, c.account); err != nil {
		return err
	}
	// Every commit waits while Postgres fills a new log segment with zeros, so small ones make short stalls.
	args := []string{"--username=" + role, "--auth=reject", "--encoding=UTF8", "--locale=C", "--wal-segsize=2"}
	if c.disposable {
		args = append(args, "--no-sync")
	}
	if err := c.run(ctx, draft, "", "initdb", args...); err != nil {
		return err
	}
	if err := writeSynced(filepath.Join(draft, "pg_hba.conf"), accessRules); err != nil {
		return err
	}
	return renameSynced(draft, c.dir)
}

// writeSynced keeps the owner of an existing file.
func writeSynced(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Sync(), file.Close())
}

func renameSynced(from, to string) error {
	// Unlike os.Rename, the system call replaces an empty directory.
	if err := syscall.Rename(from, to); err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	parent, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}
