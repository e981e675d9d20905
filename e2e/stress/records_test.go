package stress

import (
	"hash/fnv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tool-gateway/gateway/internal/postgres"
	"github.com/tool-gateway/gateway/internal/store"
)

// insertRecords makes a month of traffic from 200 tools and 50 callers, a few of each far busier than
// the rest, in conversations of ten calls. It also holds what misleads a planner: a tool and a caller that
// were busy only long ago, and a busy caller, "steady", that has one tool to itself and never fails.
const insertRecords = `
	INSERT INTO calls (id, identity, fingerprint, parent, created_at, finished_at, tool_use_key, tool_use_id,
		duration_us, version, repeatable, tool, caller, conversation, outcome, input, result)
	SELECT id, CASE WHEN NOT recurring AND outcome <> 'invalid_input' THEN noise END, noise, CASE WHEN n % 40 = 7 THEN noise END, at, at,
		CASE WHEN recurring THEN $2 WHEN n = 1 THEN $3 ELSE hash END,
		CASE WHEN recurring THEN 'call_0' WHEN n = 1 THEN 'toolu_first' ELSE 'toolu_01' || to_hex(hash) || 'aBcDeF' END::bytea,
		500 + n % 90000, 1, n % 2 = 0,
		CASE WHEN n <= 3 THEN 'rare' WHEN steady THEN 'steady' WHEN n < $1 / 5 THEN 'retired' ELSE 'tool_' || floor(200 * x * x * x) END,
		CASE WHEN n <= 3 THEN 'rare' WHEN steady THEN 'steady' WHEN n < $1 / 5 THEN 'retired' ELSE 'caller_' || floor(50 * y * y * y) END,
		CASE WHEN n % 1000 < 100 THEN 'shared' WHEN n % 1000 < 800 THEN 'conversation_' || n / 10 END, outcome,
		('{"customer":' || n || ',"fields":"status,total,items","note":"asked by the support desk"}')::bytea,
		('[{"json":{"id":' || n || ',"status":"shipped","total":"129.90","currency":"EUR","items":[{"sku":"A-1042","count":2},{"sku":"B-77","count":1}]}}]')::bytea
	FROM (
		SELECT *, encode(int8send(ms << 16 | 28672) || int8send(hash), 'hex')::uuid AS id, to_timestamp(ms / 1000.0::float8) AS at,
			encode(int8send(hash) || int8send(n), 'hex')::uuid AS noise, n % 10 = 5 AS recurring,
			CASE WHEN n = 2 THEN 'interrupted' WHEN steady OR n % 101 > 6 THEN 'success' WHEN n % 101 < 4 THEN 'tool_error'
			     WHEN n % 101 < 6 THEN 'invalid_input' ELSE 'timeout' END AS outcome
		FROM (
			SELECT n, $4::bigint + n * 2592000000 / $1 AS ms, hashint8extended(n, 0) AS hash, random() AS x,
				(hashint8(n / 10) & 65535) / 65536.0::float8 AS y, n / 10 % 5 = 4 AS steady
			FROM (SELECT generate_series(1, $1::bigint) AS n) numbers OFFSET 0
		) seeds OFFSET 0
	) records`

// loadRecords fills the private Postgres in dataDir, unless it has been filled before.
func loadRecords(t *testing.T, dataDir string, records int) {
	ctx, started := t.Context(), time.Now()
	server, err := postgres.Start(ctx, postgres.Config{DataDir: dataDir})
	must(t, err)
	defer func() { must(t, server.Stop()) }()
	migrated, err := store.Open(ctx, server.URL())
	must(t, err)
	migrated.Close()
	conn, err := pgx.Connect(ctx, server.URL())
	must(t, err)
	defer conn.Close(ctx)
	exec := func(sql string, args ...any) {
		t.Helper()
		_, err := conn.Exec(ctx, sql, args...)
		must(t, err)
	}

	var filled bool
	must(t, conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM calls)`).Scan(&filled))
	if filled {
		return
	}
	var drop, create, size string
	must(t, conn.QueryRow(ctx, `
		SELECT string_agg('DROP INDEX ' || indexname, ';'), string_agg(indexdef, ';')
		FROM pg_indexes WHERE tablename = 'calls' AND indexname <> 'calls_pkey'`).Scan(&drop, &create))
	exec(`BEGIN; SET LOCAL maintenance_work_mem = '1GB'; TRUNCATE calls;` + drop)
	exec(insertRecords, int64(records), toolUseKey("call_0"), toolUseKey("toolu_first"), started.Add(-30*24*time.Hour-time.Minute).UnixMilli())
	exec(create + `; COMMIT`)
	exec(`VACUUM ANALYZE calls`)
	must(t, conn.QueryRow(ctx, `SELECT pg_size_pretty(pg_total_relation_size('calls'))`).Scan(&size))
	t.Logf("loaded %d records, %s with indexes, in %v", records, size, time.Since(started).Round(time.Second))
}

func toolUseKey(id string) int64 {
	hash := fnv.New64a()
	hash.Write([]byte(id))
	return int64(hash.Sum64())
}
