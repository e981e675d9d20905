//go:build linux

package faults

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"github.com/tool-gateway/gateway/internal/ledger"
	"github.com/tool-gateway/gateway/tool"
)

// settleLimit is the promise for a dead gateway's calls.
const settleLimit = 15 * time.Second

// record is a row of the ledger, read from Postgres and not through a gateway.
type record struct {
	ID      string
	Outcome tool.Outcome
	Input   []byte
	Result  []byte
}

func (r record) text() string { return gjson.GetBytes(r.Result, "0.text").String() }

// report stops the gateways, checks every invariant and logs the run's figures.
func (w *world) report(took time.Duration) {
	await(settleLimit, func() bool {
		var unfinished bool
		err := w.db.QueryRow(context.Background(), `SELECT EXISTS (SELECT FROM calls WHERE finished_at IS NULL)`).Scan(&unfinished)
		return err == nil && !unfinished
	})
	records := w.records()
	for _, r := range w.replicas {
		r.gateway.Load().Stop()
	}
	if !await(settleLimit, func() bool { return len(w.processes()) == 0 }) {
		w.journal.violated(noProcessIsLeft, "still running: %q", w.processes())
	}
	w.upstream.Close()
	w.readCommandEffects()

	j := w.journal
	for _, number := range slices.Sorted(maps.Keys(j.calls)) {
		j.checkEffects(number, j.calls[number], records[number])
		j.checkAnswers(number, j.calls[number], records[number])
	}
	var figures strings.Builder
	for _, name := range slices.Sorted(maps.Keys(j.counters)) {
		fmt.Fprintf(&figures, "%8d %s\n", j.counters[name], name)
	}
	w.t.Logf("seed %d, %v; a revoked key lasted %v at most\n%s", *seed, took.Round(time.Second), j.oldestKey.Round(time.Millisecond), &figures)
	for promise, cases := range j.violations {
		w.t.Errorf("%d violations of %q, such as:\n%s", len(cases), promise, strings.Join(cases[:min(len(cases), 3)], "\n"))
	}
	if succeeded := j.counters["records: success"]; succeeded < j.counters["calls"]/2 {
		w.t.Errorf("only %d calls succeeded, which proves little", succeeded)
	}
}

// records returns the whole ledger, by the number of the call.
func (w *world) records() map[int][]record {
	rows, _ := w.db.Query(context.Background(), `SELECT id::text, outcome, input, result FROM calls`)
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[record])
	if err != nil {
		w.t.Fatal(err)
	}
	byCall := map[int][]record{}
	for _, r := range all {
		number := int(gjson.GetBytes(r.Input, "call").Int())
		byCall[number] = append(byCall[number], r)
		w.journal.count("records: " + string(r.Outcome))
		if !r.Outcome.Final() {
			w.journal.violated(everyCallSettles, "call %d is still %s", number, r.Outcome)
		}
	}
	return byCall
}

// processes lists those that run in the gateways' directory or name it.
func (w *world) processes() (commandLines []string) {
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		// Either read fails if the process has just ended.
		cwd, _ := os.Readlink(dir + "/cwd")
		commandLine, _ := os.ReadFile(dir + "/cmdline")
		if cwd == w.dir || strings.Contains(string(commandLine), w.dir) {
			commandLines = append(commandLines, dir+" "+string(commandLine))
		}
	}
	return commandLines
}

func (w *world) readCommandEffects() {
	lines, err := os.ReadFile(filepath.Join(w.dir, "effects"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.t.Fatal(err)
	}
	for _, line := range strings.Fields(string(lines)) {
		number, err := strconv.Atoi(line)
		if err != nil {
			w.t.Fatal(err)
		}
		w.journal.acted(number, "effect of "+line)
		w.journal.count("effects of commands")
	}
}

func (j *journal) checkEffects(number int, call *history, records []record) {
	if len(call.effects) > 1 && !repeatable(call.tool) {
		j.violated(atMostOneEffect, "call %d of %s had %d", number, call.tool, len(call.effects))
	}
	// A record that says that nothing ran does not account for an effect.
	mayHaveRun := slices.ContainsFunc(records, func(r record) bool { return !r.Outcome.Refused() && r.Outcome != tool.Canceled })
	if len(call.effects) > 0 && call.tool != readOnlyTool && !mayHaveRun {
		j.violated(effectsAreRecorded, "call %d of %s acted, and its records are %s", number, call.tool, records)
	}
	for _, r := range records {
		if r.Outcome == tool.Success && !slices.Contains(call.effects, r.text()) {
			j.violated(resultsAreReal, "call %d of %s has the result %q and the effects %q", number, call.tool, r.text(), call.effects)
		}
	}
}

func (j *journal) checkAnswers(number int, call *history, records []record) {
	successes := map[string]bool{}
	for _, a := range call.answers {
		if j.count("answers"); a.replayed {
			j.count("answers replayed")
		}
		if a.outcome == tool.Success {
			successes[a.text] = true
		}
		switch i := slices.IndexFunc(records, func(r record) bool { return r.ID == a.recordID }); {
		case i < 0:
			j.violated(answersMatchRecords, "call %d was answered %+v, which has no record", number, a)
		case a.outcome == tool.Queued, a.outcome == records[i].Outcome && a.text == records[i].text():
		case a.outcome == tool.Interrupted && a.replayed && a.text == ledger.Interruption:
			// This is the one change that a finished record may undergo.
			j.count("answers of interrupted, replaced by a late result")
		default:
			j.violated(answersMatchRecords, "call %d was answered %+v, and its record is %s", number, a, records[i])
		}
	}
	// An idempotent call that was written off runs again, and the first try's late result still goes to its own request.
	if ranAgain := call.tool == idempotentTool && len(records) >= len(successes); len(successes) > 1 && !ranAgain {
		j.violated(resultsAreReal, "call %d of %s was answered with each of %q", number, call.tool, slices.Collect(maps.Keys(successes)))
	}
}
