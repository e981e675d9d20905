package store

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tool-gateway/gateway/internal/postgres/pgtest"
)

// A connection keeps its plan while the table grows, so the plan must not follow from the table being small.
func TestResultsFindTheirRowsByKeyInATinyTable(t *testing.T) {
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	server, err := pgtest.Start()
	must(err)
	t.Cleanup(func() { must(server.Stop()) })
	s, err := Open(t.Context(), server.NewDatabase(t))
	must(err)
	defer s.Close()

	for i, state := range []string{`SELECT`, `VACUUM ANALYZE calls`, `
		INSERT INTO calls (id, fingerprint, created_at, tool_use_key, version, repeatable, tool, caller, outcome, tool_use_id)
		VALUES (gen_random_uuid(), gen_random_uuid(), now(), 0, 1, false, 't', 'c', 'running', ''); ANALYZE calls`,
	} {
		_, err := s.pool.Exec(t.Context(), state)
		must(err)
		must(pgx.BeginFunc(t.Context(), s.pool, func(tx pgx.Tx) error {
			if _, err := tx.Exec(t.Context(), fmt.Sprintf(`%s; PREPARE finish%d AS %s`, commitSettings, i, finishCalls)); err != nil {
				return err
			}
			lines, err := read(t.Context(), tx, pgx.RowTo[string], fmt.Sprintf(`EXPLAIN EXECUTE finish%d (NULL, NULL, NULL, NULL, NULL, NULL)`, i))
			if plan := strings.Join(lines, "\n"); !strings.Contains(plan, "Index Scan using calls_pkey") || !strings.Contains(plan, "Index Cond: ((id >=") {
				t.Errorf("after %s, the plan is:\n%s", state, plan)
			}
			return err
		}))
	}
}
