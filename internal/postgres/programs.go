package postgres

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

const (
	oldestMajor   = 15
	downloadMajor = 17

	// rootDownloads is outside the data directory, where the account that runs Postgres cannot see programs.
	rootDownloads = "/var/cache/tool-gateway"
)

// programSource is where Postgres's programs come from.
type programSource struct {
	// installed lists directories that may hold them, the preferred first.
	installed []string
	download  embeddedpostgres.BinaryProvider
	// cache is where download puts them.
	cache string
}

func machinePrograms(dataDir string) *programSource {
	source := &programSource{cache: filepath.Join(dataDir, "postgres.download")}
	if os.Geteuid() == 0 {
		source.cache = rootDownloads
	}
	source.download = embeddedpostgres.DownloadProvider{CacheDir: source.cache}
	if path, err := exec.LookPath("postgres"); err == nil {
		if path, err = filepath.EvalSymlinks(path); err == nil {
			source.installed = append(source.installed, filepath.Dir(path))
		}
	}
	for _, pattern := range []string{
		"/usr/lib/postgresql/*/bin", // Debian, Ubuntu
		"/usr/pgsql-*/bin",          // RHEL, Fedora
		"/usr/libexec/postgresql*",  // Alpine
		"/opt/homebrew/opt/postgresql*/bin",
		"/usr/local/opt/postgresql*/bin",
		"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
		"/Applications/Postgres.app/Contents/Versions/*/bin",
		"/usr/local/pgsql/bin",
	} {
		dirs, _ := filepath.Glob(pattern) // only a malformed pattern fails
		slices.Reverse(dirs)              // newest first
		source.installed = append(source.installed, dirs...)
	}
	return source
}

// findPrograms settles on programs of the given major version, or of any supported one for 0.
func (c *Cluster) findPrograms(ctx context.Context, source *programSource, major int) error {
	for _, dir := range source.installed {
		found, err := c.programVersion(ctx, dir)
		if err == nil && found >= oldestMajor && (major == 0 || found == major) {
			c.binDir = dir
			return nil
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	problem := fmt.Sprintf("the cluster in %s needs Postgres %d, which is not installed", c.dir, major)
	packages := fmt.Sprintf("apt install postgresql-%[1]d, dnf install postgresql%[1]d-server or brew install postgresql@%[1]d", major)
	if major == 0 {
		major = downloadMajor
		problem = fmt.Sprintf("no Postgres %d or newer is installed", oldestMajor)
		packages = fmt.Sprintf("apt install postgresql, dnf install postgresql-server or brew install postgresql@%d", major)
	}
	if err := c.download(ctx, source, major); err != nil {
		return fmt.Errorf("%s, and downloading it failed: %w\nInstall it (%s), or give --database-url", problem, err, packages)
	}
	return nil
}

// programVersion asks as the cluster's account, so programs that it cannot run are passed over.
func (c *Cluster) programVersion(ctx context.Context, dir string) (int, error) {
	if _, err := os.Stat(filepath.Join(dir, "initdb")); err != nil {
		return 0, err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(dir, "postgres"), "--version")
	cmd.Dir, cmd.Env = "/", environment()
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.account}
	output, err := cmd.CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("%s: %w: %s", cmd.Path, err, strings.TrimSpace(string(output)))
	}
	_, version, _ := strings.Cut(string(output), "(PostgreSQL) ")
	var major int
	if _, err := fmt.Sscanf(version, "%d", &major); err != nil {
		return 0, fmt.Errorf("%s reports its version as %q", cmd.Path, output)
	}
	return major, nil
}

func (c *Cluster) download(ctx context.Context, source *programSource, major int) error {
	version, ok := map[int]embeddedpostgres.PostgresVersion{
		15: embeddedpostgres.V15, 16: embeddedpostgres.V16, 17: embeddedpostgres.V17, 18: embeddedpostgres.V18,
	}[major]
	if !ok {
		return fmt.Errorf("no release of Postgres %d is known", major)
	}
	c.log.Info("no suitable Postgres is installed; using a downloaded one", "version", version, "dir", source.cache)
	installation, err := source.download.Acquire(ctx, embeddedpostgres.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH})
	if err != nil {
		return err
	}
	if installation.Release != nil {
		c.releases = append(c.releases, installation.Release)
	}
	if c.account != nil {
		if err := publish(source.cache, filepath.Dir(installation.Dir)); err != nil {
			return err
		}
	}
	c.binDir = filepath.Join(installation.Dir, "bin")
	// The programs need some of the system's libraries.
	_, err = c.programVersion(ctx, c.binDir)
	return err
}

// publish lets other accounts read and run a download, which is unpacked for its owner alone.
func publish(cache, download string) error {
	if info, err := os.Stat(download); err != nil || info.Mode()&0o001 != 0 {
		return err
	}
	if err := os.Chmod(cache, 0o755); err != nil {
		return err
	}
	return changeTree(download, func(path string, entry fs.DirEntry) error {
		info, err := entry.Info()
		if err != nil || entry.Type()&fs.ModeSymlink != 0 {
			return err
		}
		if info.Mode()&0o100 != 0 {
			return os.Chmod(path, 0o755)
		}
		return os.Chmod(path, 0o644)
	})
}
