package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// postgresDir holds the private Postgres's files and its socket.
func (g *gatewayState) postgresDir() string { return filepath.Join(g.dataDir, "postgres") }

// withDatabase connects to the private Postgres of the gateway that this benchmark started.
func (in *instance) withDatabase(use func(*pgx.Conn) error) error {
	password, err := os.ReadFile(in.gateway.postgresDir() + ".password")
	if err != nil {
		return err
	}
	// A socket's path must be short, and a descriptor gives any directory a short one.
	dir, err := os.Open(in.gateway.postgresDir())
	if err != nil {
		return err
	}
	defer dir.Close()
	conn, err := pgx.Connect(in.lab.ctx, fmt.Sprintf("host=/proc/self/fd/%d port=5432 user=gateway dbname=postgres sslmode=disable password=%s",
		dir.Fd(), strings.TrimSpace(string(password))))
	if err != nil {
		return err
	}
	defer conn.Close(in.lab.ctx)
	return use(conn)
}

// expectRecords notes the calls that a load saw answered, and how many it may have left in flight.
func (in *instance) expectRecords(outcome string, answered, inFlight int) {
	if in.gateway == nil {
		return
	}
	in.gateway.inFlight += inFlight
	if outcome != "" {
		in.gateway.answered[outcome] += answered
	}
}

// checkLedger confirms that each answered call has a record, and that there are no other records.
func (in *instance) checkLedger() error {
	if in.gateway == nil {
		return nil
	}
	return in.withDatabase(func(conn *pgx.Conn) error {
		var recorded map[string]int
		err := conn.QueryRow(in.lab.ctx,
			"SELECT coalesce(json_object_agg(outcome, n), '{}') FROM (SELECT outcome, count(*) AS n FROM calls GROUP BY outcome) AS counts").Scan(&recorded)
		if err != nil {
			return err
		}
		return compareRecords(recorded, in.gateway.answered, in.gateway.inFlight)
	})
}

func compareRecords(recorded, answered map[string]int, inFlight int) error {
	for outcome, calls := range answered {
		if recorded[outcome] < calls {
			return fmt.Errorf("%d calls were answered with %s, but the ledger holds %v", calls, outcome, recorded)
		}
	}
	surplus := 0
	for outcome, records := range recorded {
		surplus += records - answered[outcome]
	}
	if surplus > inFlight {
		return fmt.Errorf("the ledger holds %v, but the answers were %v, with at most %d more in flight", recorded, answered, inFlight)
	}
	return nil
}

// bareCommits times the smallest durable write that the gateway's own Postgres can make.
func bareCommits(in *instance, length time.Duration) (taken sample, err error) {
	err = in.withDatabase(func(conn *pgx.Conn) error {
		if _, err := conn.Exec(in.lab.ctx, "CREATE TABLE IF NOT EXISTS bare_commits (n integer)"); err != nil {
			return err
		}
		taken, err = timeEach(length, func() error {
			_, err := conn.Exec(in.lab.ctx, "INSERT INTO bare_commits VALUES ($1)", 1)
			return err
		})
		return err
	})
	return taken, err
}
