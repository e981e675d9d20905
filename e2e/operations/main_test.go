// Package operations tests what an operator relies on: memory limits, retention, backups and stored data.
package operations

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tool-gateway/gateway/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sql runs statements behind a gateway's back.
func sql(t *testing.T, databaseURL, statements string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), databaseURL)
	must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), statements)
	must(t, err)
}

// runPostgres runs one of Postgres's client programs and returns its output.
func runPostgres(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	output, err := exec.Command(filepath.Join(harness.Postgres(t).BinDir(), program), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
	return output
}
