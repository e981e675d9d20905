package postgres

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

func TestFailedDownloadNamesThePackage(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"404":              http.NotFound,
		"SHA-256 mismatch": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "not the pinned release") },
	} {
		mirror := httptest.NewServer(handler)
		t.Cleanup(mirror.Close)
		cache := t.TempDir()
		source := &programSource{cache: cache, download: embeddedpostgres.DownloadProvider{CacheDir: cache, BaseURL: mirror.URL}}
		expectRefusal(t, Config{DataDir: t.TempDir(), programs: source}, want, "apt install postgresql", "--database-url")
	}
}

// No archive but the real one passes the checksum, so scripts that call the installed Postgres stand in for it.
func TestRunsADownloadedPostgres(t *testing.T) {
	t.Parallel()
	installed := &Cluster{log: slog.New(slog.DiscardHandler)}
	must(t, installed.findPrograms(t.Context(), &programSource{
		installed: machinePrograms("").installed,
		download:  embeddedpostgres.DownloadProvider{CacheDir: t.TempDir(), Offline: true},
	}, 0))

	cache, err := os.MkdirTemp("/tmp", "postgres-download-") //nolint:usetesting // another account must be able to reach it
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(cache)) })
	release := filepath.Join(cache, "entry", "release")
	must(t, os.MkdirAll(filepath.Join(release, "bin"), 0o700))
	for _, program := range []string{"postgres", "initdb", "pg_ctl", "psql", "createdb"} {
		script := fmt.Sprintf("#!/bin/sh\nexec '%s' \"$@\"\n", filepath.Join(installed.binDir, program))
		must(t, os.WriteFile(filepath.Join(release, "bin", program), []byte(script), 0o700))
	}

	source := &programSource{cache: cache, download: embeddedpostgres.LocalProvider(release)}
	server := start(t, Config{DataDir: t.TempDir(), Disposable: true, programs: source})
	expect(t, server, writeNote, "kept")
	if got := server.cluster.BinDir(); got != filepath.Join(release, "bin") {
		t.Errorf("it ran the programs in %s", got)
	}
}
