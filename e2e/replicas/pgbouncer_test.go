//go:build full

package replicas

import (
	"fmt"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
)

func TestThroughPgBouncer(t *testing.T) {
	t.Parallel()
	for name, checks := range map[string][]func(*testing.T, *pair){
		"retries":         {checkRetriesWait, checkJoining, checkLostReplies, checkChangesSpread},
		"leases":          {checkDeath},
		"queue":           {checkQueueSurvives},
		"rolling restart": {checkRollingRestart},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPairOn(t, pooledDatabase(t))
			for _, check := range checks {
				check(t, p)
			}
		})
	}
	t.Run("migrations", func(t *testing.T) {
		t.Parallel()
		checkStartingTogether(t, pooledDatabase(t))
	})
}

// pooledDatabase returns the URL of an empty database behind PgBouncer in transaction mode.
// It has few connections, hands them out in turn and wipes each after every transaction,
// so that any reliance on a connection's state shows.
func pooledDatabase(t *testing.T) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer" // not on an ordinary user's PATH on Debian
	}
	database, err := url.Parse(harness.Postgres(t).NewDatabase(t))
	if err != nil {
		t.Fatal(err)
	}
	free := httptest.NewServer(nil)
	free.Close()
	address, _ := url.Parse(free.URL)
	password, _ := database.User.Password()
	config := fmt.Sprintf(`[databases]
%[1]s = host=%s port=%s dbname=%[1]s user=%[4]s password=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
server_reset_query_always = 1
`, strings.TrimPrefix(database.Path, "/"), database.Hostname(), database.Port(), database.User.Username(), password, address.Port())
	if os.Geteuid() == 0 {
		config += "user = nobody\n" // it refuses to run as root
	}
	path := filepath.Join(t.TempDir(), "pgbouncer.ini")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	process, err := harness.Launch(harness.Command(program, []string{path}))
	if err != nil {
		t.Fatalf("these tests need PgBouncer: %v", err)
	}
	t.Cleanup(func() {
		process.Signal(os.Kill)
		process.Wait()
	})
	harness.Eventually(t, "PgBouncer to listen", func() bool {
		if !process.Running() {
			t.Fatalf("PgBouncer ended:\n%s", process.Stderr())
		}
		conn, err := net.Dial("tcp", address.Host)
		return err == nil && conn.Close() == nil
	})
	database.Host = address.Host
	return database.String()
}
