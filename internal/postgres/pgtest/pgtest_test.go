package pgtest_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tool-gateway/gateway/internal/postgres/pgtest"
)

func TestServer(t *testing.T) {
	server, err := pgtest.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	run := func(url, statement string) error {
		conn, err := pgx.Connect(t.Context(), url)
		if err != nil {
			return err
		}
		defer conn.Close(t.Context())
		_, err = conn.Exec(t.Context(), statement)
		return err
	}

	first, second := server.NewDatabase(t), server.NewDatabase(t)
	for _, url := range []string{first, second} {
		if err := run(url, "CREATE TABLE notes AS SELECT 'committed before the crash' AS note"); err != nil {
			t.Fatalf("the database was not empty and usable: %v", err)
		}
	}
	server.Crash()
	if run(first, "SELECT 1") == nil {
		t.Fatal("a crashed server answered")
	}
	if err := server.Restart(); err != nil {
		t.Fatal(err)
	}
	dump, err := exec.CommandContext(t.Context(), filepath.Join(server.BinDir(), "pg_dump"), first).CombinedOutput()
	if err != nil || !strings.Contains(string(dump), "committed before the crash") {
		t.Fatalf("pg_dump after a restart: %v\n%s", err, dump)
	}
}
