package ledger

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/internal/postgres/pgtest"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/internal/telemetry"
	"github.com/tool-gateway/gateway/tool"
)

func TestOnPostgres(t *testing.T) {
	server, err := pgtest.Start()
	must(t, err)
	t.Cleanup(func() { must(t, server.Stop()) })
	for name, test := range map[string]func(*testing.T, string){
		"claims follow the rules of retries":         testClaimsFollowTheRules,
		"one of many rivals wins each identity":      testOneRivalWins,
		"a poison row fails alone":                   testPoisonRowFailsAlone,
		"a locked row holds up no other":             testLockedRowFailsAlone,
		"a result that is refused still ends a call": testRefusedResultEndsItsCall,
		"only the owner finishes a call":             testOnlyTheOwnerFinishes,
		"a replica without a lease claims nothing":   testNoClaimWithoutALease,
		"a joiner gets a result that has just come":  testJoinerGetsFreshResult,
		"a request that ends stops queueing to read": testEndedRequestLeavesTheQueue,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, server.NewDatabase(t))
		})
	}
}

func must(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, url string) *Ledger {
	db, err := store.Open(t.Context(), url)
	must(t, err)
	t.Cleanup(db.Close)
	l, err := Open(t.Context(), Config{Store: db, Metrics: telemetry.NewMetrics(), Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		l.Close(ctx)
	})
	return l
}

func connect(t *testing.T, url string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func newClaim(l *Ledger, identity uuid.UUID) *store.Call {
	return &store.Call{
		ID: l.Begin(), Identity: identity, Fingerprint: Fingerprint("act", nil, nil),
		Tool: "act", Caller: "bot", Outcome: tool.Running, CreatedAt: time.Now(),
	}
}

func mustClaim(t *testing.T, l *Ledger) *store.Call {
	call := newClaim(l, uuid.New())
	if earlier, err := l.Create(call); err != nil || earlier != nil {
		t.Fatalf("a new identity gave %v, %v", earlier, err)
	}
	return call
}

func ended(call *store.Call, outcome tool.Outcome, text string) *store.Call {
	call.Outcome, call.Result = outcome, note(text)
	return call
}

func wantOutcome(t *testing.T, l *Ledger, id uuid.UUID, want tool.Outcome) {
	t.Helper()
	call, err := l.Get(id)
	if must(t, err); call.Outcome != want {
		t.Errorf("the call is %s, want %s", call.Outcome, want)
	}
}

// testClaimsFollowTheRules plays one identity on two replicas against a model: the call that holds it.
func testClaimsFollowTheRules(t *testing.T, url string) {
	replicas := []*Ledger{open(t, url), open(t, url)}
	rapid.Check(t, func(t *rapid.T) {
		identity := uuid.New()
		var holder *store.Call
		var owner *Ledger
		for range 8 {
			if holder != nil && holder.Outcome == tool.Running && rapid.Bool().Draw(t, "finish") {
				outcome := rapid.SampledFrom([]tool.Outcome{tool.Timeout, tool.Interrupted, tool.Unavailable, tool.Success, tool.ToolError}).Draw(t, "outcome")
				if outcome.Refused() {
					holder.Identity = uuid.Nil
				}
				if must(t, owner.Finish(ended(holder, outcome, "result"))); outcome.Refused() {
					holder = nil
				}
				continue
			}
			l := replicas[rapid.IntRange(0, 1).Draw(t, "replica")]
			call := newClaim(l, identity)
			call.Repeatable = rapid.Bool().Draw(t, "repeatable")
			call.Fingerprint = Fingerprint(rapid.SampledFrom([]string{"act", "act", "act", "other"}).Draw(t, "tool"), nil, nil)
			earlier, err := l.Create(call)
			switch {
			case holder != nil && holder.Fingerprint != call.Fingerprint:
				if !errors.Is(err, ErrConflict) {
					t.Fatalf("want a conflict, got %v", err)
				}
			case holder == nil || holder.Repeatable && call.Repeatable && (holder.Outcome == tool.Timeout || holder.Outcome == tool.Interrupted):
				if holder, owner = call, l; earlier != nil || err != nil {
					t.Fatalf("want it to run, got %+v, %v", earlier, err)
				}
			case err != nil || earlier == nil || earlier.ID != holder.ID || earlier.Outcome != holder.Outcome:
				t.Fatalf("want %+v, got %+v, %v", holder, earlier, err)
			}
		}
	})
}

func testOneRivalWins(t *testing.T, url string) {
	const identities, rivalsEach = 100, 3
	var rivals sync.WaitGroup
	var winners [identities]atomic.Int32
	for _, l := range []*Ledger{open(t, url), open(t, url)} {
		for n := range identities * rivalsEach {
			rivals.Go(func() {
				earlier, err := l.Create(newClaim(l, Identity("bot", "key", n%identities, "")))
				if err != nil {
					t.Error(err)
				} else if earlier == nil {
					winners[n%identities].Add(1)
				}
			})
		}
	}
	rivals.Wait()
	for i := range winners {
		if n := winners[i].Load(); n != 1 {
			t.Errorf("identity %d was claimed %d times", i, n)
		}
	}
}

// shareCommit writes exactly these as one batch, and checks that only the one at fault fails.
func shareCommit(t *testing.T, l *Ledger, batch []*write, atFault int) {
	t.Helper()
	for _, w := range batch {
		w.done.Add(1)
	}
	l.writeBatch(batch)
	for i, w := range batch {
		if w.done.Wait(); (w.err != nil) != (i == atFault) {
			t.Errorf("write %d: got %v", i, w.err)
		} else if w.err == nil {
			wantOutcome(t, l, w.call.ID, w.call.Outcome)
		}
	}
}

func testPoisonRowFailsAlone(t *testing.T, url string) {
	l := open(t, url)
	for poisoned := 0; poisoned < 7; poisoned += 2 {
		batch := make([]*write, 7)
		for i := range batch {
			if batch[i] = (&write{call: newClaim(l, uuid.New())}); i%2 == 1 {
				batch[i] = &write{call: ended(mustClaim(t, l), tool.Success, "result"), finish: true}
			}
		}
		batch[poisoned].call.Conversation = "no text column takes \x00"
		shareCommit(t, l, batch, poisoned)
	}
}

func testLockedRowFailsAlone(t *testing.T, url string) {
	l := open(t, url)
	locked := mustClaim(t, l)
	_, err := connect(t, url).Exec(t.Context(), fmt.Sprintf(`BEGIN; SELECT FROM calls WHERE id = '%s' FOR UPDATE`, locked.ID))
	must(t, err)
	shareCommit(t, l, []*write{{call: ended(locked, tool.Success, "result"), finish: true}, {call: newClaim(l, uuid.New())}}, 0)
}

func testRefusedResultEndsItsCall(t *testing.T, url string) {
	l := open(t, url)
	_, err := connect(t, url).Exec(t.Context(), `ALTER TABLE calls ADD CHECK (position('poison'::bytea IN result) = 0)`)
	must(t, err)
	call := mustClaim(t, l)
	if err := l.Finish(ended(call, tool.Success, "poison")); err == nil {
		t.Fatal("the result passed for recorded")
	}
	l.held.Wait()
	wantOutcome(t, l, call.ID, tool.Interrupted)
}

func testOnlyTheOwnerFinishes(t *testing.T, url string) {
	owner, other := open(t, url), open(t, url)
	call := ended(mustClaim(t, owner), tool.Success, "result")
	must(t, other.Finish(call))
	wantOutcome(t, other, call.ID, tool.Running)
	must(t, owner.Finish(call))
	wantOutcome(t, other, call.ID, tool.Success)
}

// testNoClaimWithoutALease plays the commits of a dead replica, which the network delivers late.
func testNoClaimWithoutALease(t *testing.T, url string) {
	l, ctx, dead := open(t, url), t.Context(), uuid.New()
	claims := func() (*store.Call, bool) {
		call := newClaim(l, uuid.New())
		stored, err := l.Store.CommitCalls(ctx, dead, []*store.Call{call}, nil)
		must(t, err)
		return call, stored[call.ID]
	}
	must(t, l.Store.RenewLease(ctx, dead, l.attempts.oldest(), time.Hour))
	orphan, stored := claims()
	if !stored {
		t.Fatal("a replica with a lease could not claim")
	}
	queued := newClaim(l, uuid.New())
	queued.Outcome, queued.Job = tool.Queued, []byte("{}")
	_, err := l.Create(queued)
	must(t, err)

	must(t, l.Store.EndLease(ctx, dead))
	for _, when := range []string{"before", "after"} {
		if _, stored := claims(); stored {
			t.Errorf("%s the sweep, it claimed a call", when)
		}
		if claimed, err := l.Store.ClaimQueued(ctx, dead, queued.ID); claimed || err != nil {
			t.Errorf("%s the sweep, claiming a queued call gave %t, %v", when, claimed, err)
		}
		settled, err := l.Wait(ctx, orphan.ID)
		if must(t, err); settled.Outcome != tool.Interrupted {
			t.Errorf("its running call is %s", settled.Outcome)
		}
	}
}

func testJoinerGetsFreshResult(t *testing.T, url string) {
	l, joinKey := open(t, url), uuid.New()
	first := mustClaim(t, l)
	must(t, l.Store.Abandon(t.Context(), joinKey, first.ID))
	// The lock keeps a sweep from forgetting the mark.
	_, err := connect(t, url).Exec(t.Context(), `BEGIN; SELECT FROM abandoned_calls FOR UPDATE`)
	must(t, err)

	joiner := newClaim(l, uuid.Nil)
	joiner.JoinKey = joinKey
	if stored, err := l.commit(joiner, false); stored || err != nil {
		t.Fatalf("the joiner's claim gave %t, %v", stored, err)
	}
	must(t, l.Finish(ended(first, tool.Success, "result")))
	if rival, err := l.rival(joiner); err != nil || rival.ID != first.ID {
		t.Errorf("it joined %+v, %v", rival, err)
	}
	// One that comes only now is a call of its own.
	if earlier, err := l.Earlier(t.Context(), joiner); earlier != nil || err != nil {
		t.Errorf("a later call would join %+v, %v", earlier, err)
	}
	if earlier, err := l.Create(joiner); earlier != nil || err != nil {
		t.Errorf("a later call joined %+v, %v", earlier, err)
	}
}

func testEndedRequestLeavesTheQueue(t *testing.T, url string) {
	l := open(t, url)
	call := mustClaim(t, l)
	for range cap(l.readers) {
		l.readers <- struct{}{}
	}
	ended, hangUp := context.WithCancel(t.Context())
	hangUp()
	_, waitErr := l.Wait(ended, call.ID)
	_, earlierErr := l.Earlier(ended, call)
	for _, err := range []error{waitErr, earlierErr, l.CheckIdentities(ended, []*store.Call{call})} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}
