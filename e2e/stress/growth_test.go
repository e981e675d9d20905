package stress

import (
	"cmp"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/internal/postgres"
	"github.com/tool-gateway/gateway/internal/store"
)

const (
	firstPageLimit = 50 * time.Millisecond
	leastRateShare = 0.8
)

func TestGrowth(t *testing.T) {
	dir := cmp.Or(*ledgerDir, t.TempDir())
	loadRecords(t, dir, sized(5000, 10_000_000))
	t.Run("chores", func(t *testing.T) { chores(t, dir) })
	grown := newSite(t, 16, harness.DataDir(dir), harness.PrivatePostgres())
	t.Run("listings", func(t *testing.T) { listings(t, grown.For(t)) })
	t.Run("rate", func(t *testing.T) { compareRates(t, newSite(t, 16), grown) })
	t.Run("retention", func(t *testing.T) { retentionUnderLoad(t, grown) })
}

// chores times the queries that every replica makes each second, or more often.
func chores(t *testing.T, dir string) {
	ctx := t.Context()
	server, err := postgres.Start(ctx, postgres.Config{DataDir: dir})
	must(t, err)
	defer func() { must(t, server.Stop()) }()
	db, err := store.Open(ctx, server.URL())
	must(t, err)
	defer db.Close()
	for name, chore := range map[string]func() (any, error){
		"poll the queue":    func() (any, error) { return db.ReadyCalls(ctx, 64) },
		"find orphans":      func() (any, error) { return db.InterruptOrphans(ctx, nil, []byte("[]")) },
		"expire approvals":  func() (any, error) { return db.ExpireApprovals(ctx, []byte("[]")) },
		"count the backlog": func() (any, error) { return db.Backlog(ctx) },
		"forget hang-ups":   func() (any, error) { return nil, db.ForgetAbandoned(ctx) },
	} {
		var times []time.Duration
		for range 9 {
			started := time.Now()
			_, err := chore()
			must(t, err)
			times = append(times, time.Since(started))
		}
		if t.Logf("%s: median %v", name, median(times)); *full && median(times) > firstPageLimit {
			t.Errorf("that is over %v", firstPageLimit)
		}
	}
}

func listings(t *testing.T, admin harness.Client) {
	const page = 50
	old := admin.Get("/v1/calls?toolUseId=toolu_first").Get("calls.0.id").String()
	for _, c := range []struct {
		agent, query string
		want         int
	}{
		{"", "", page}, {"", "cursor=" + old, 0},
		{"", "tool=tool_0", page}, {"", "tool=retired", page}, {"", "tool=rare", 3}, {"", "tool=absent", 0},
		{"", "caller=caller_0", page}, {"", "caller=retired", page}, {"", "caller=rare", 3}, {"", "caller=absent", 0},
		{"", "outcome=success", page}, {"", "outcome=tool_error", page}, {"", "outcome=interrupted", 1}, {"", "outcome=denied", 0},
		{"", "outcome=running", 0}, {"", "outcome=pending_approval", 0},
		{"", "conversation=shared", page}, {"", "conversation=conversation_20", 10}, {"", "conversation=absent", 0},
		{"", "toolUseId=call_0", page}, {"", "toolUseId=toolu_first", 1}, {"", "toolUseId=absent", 0},
		{"", "parent=" + old, 0}, {"", "tool=steady&outcome=tool_error", 0}, {"", "tool=steady&cursor=" + old, 0},
		{"steady", "", page}, {"retired", "", page}, {"rare", "", 3}, {"absent", "", 0},
		{"steady", "tool=steady", page}, {"steady", "tool=tool_0", 0}, {"caller_0", "tool=steady", 0}, {"steady", "tool=absent", 0},
		{"steady", "tool=steady&cursor=" + old, 0},
		{"steady", "outcome=success", page}, {"steady", "outcome=tool_error", 0}, {"steady", "outcome=running", 0},
		{"steady", "conversation=shared", page}, {"steady", "conversation=conversation_24", 9}, {"steady", "conversation=absent", 0},
		{"absent", "conversation=shared", 0}, {"rare", "conversation=shared", 3},
		{"steady", "toolUseId=call_0", page}, {"steady", "toolUseId=toolu_first", 0}, {"absent", "toolUseId=call_0", 0},
	} {
		reader, path := admin, "/v1/calls?"+c.query
		if c.agent != "" {
			reader = admin.Agent(c.agent, "*")
		}
		first, usual := timeReads(t, reader, path)
		t.Logf("%-8s %-40.40s first %8v, median %8v", cmp.Or(c.agent, "admin"), c.query, first, usual)
		if *full && usual > firstPageLimit {
			t.Errorf("that is over %v", firstPageLimit)
		}
		if got := reader.Get(path).Want(http.StatusOK).Get("calls.#").Int(); int(got) != c.want {
			t.Errorf("got %d calls, want %d", got, c.want)
		}
	}
	for _, window := range []string{"1h", "720h"} {
		first, usual := timeReads(t, admin, "/v1/stats?window="+window)
		t.Logf("stats over %s: first %v, median %v", window, first, usual)
	}
}

func timeReads(t *testing.T, reader harness.Client, path string) (first, usual time.Duration) {
	l := newLoad(t, reader.URL)
	for range 5 {
		if ending := l.send(reader.Key, http.MethodGet, path, ""); ending != "200" {
			t.Fatalf("%s: %s", path, ending)
		}
	}
	return l.times["200"][0].Round(10 * time.Microsecond), median(l.times["200"]).Round(10 * time.Microsecond)
}

// rate is the calls a second that 32 clients get from a tool with side effects.
func (s *site) rate(t *testing.T) float64 {
	l, started := newLoad(t, s.URL), time.Now()
	defer l.client.CloseIdleConnections()
	together(32, func(int) {
		conversation := strings.ToLower(harness.NewID())
		for time.Since(started) < sized(100*time.Millisecond, 2*time.Second) {
			if ending := l.invoke(s.key, "small", `{}`, "Gateway-Conversation", conversation); ending != "success" {
				t.Errorf("a call ended in %s", ending)
				return
			}
		}
	})
	return float64(l.count("success")) / time.Since(started).Seconds()
}

// compareRates takes turns, so that a noisy machine slows both alike.
func compareRates(t *testing.T, empty, grown *site) {
	var before, after, shares []float64
	for round := range sized(1, 15) {
		before, after = append(before, empty.rate(t)), append(after, grown.rate(t))
		shares = append(shares, after[round]/before[round])
	}
	t.Logf("calls a second: %.0f on an empty ledger, %.0f on the full one; shares by round %.2f", median(before), median(after), shares)
	if t.Logf("median share: %.2f", median(shares)); *full && median(shares) < leastRateShare {
		t.Errorf("that is under %.2f", leastRateShare)
	}
}

// retentionUnderLoad turns retention on with four weeks of records overdue.
func retentionUnderLoad(t *testing.T, s *site) {
	before := s.rate(t)
	s.Restart(harness.Flags("--retention", sized("1s", "48h")))
	harness.Eventually(t, "the oldest records to go", func() bool { return len(s.For(t).Calls("tool=rare")) == 0 })
	var during []float64
	for range sized(1, 5) {
		during = append(during, s.rate(t))
	}
	t.Logf("calls a second: %.0f before, %.0f while records are removed", before, median(during))
}
