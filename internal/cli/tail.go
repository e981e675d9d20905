package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tool-gateway/gateway/internal/client"
	"github.com/tool-gateway/gateway/internal/idle"
	"github.com/tool-gateway/gateway/internal/rawjson"
)

// sweepRest is how many times its own duration a sweep is followed by rest.
const sweepRest = 5

type callsTail struct {
	CallFilter `embed:""`
	Last       uint `short:"n" default:"10" help:"How many earlier calls to start with."`
}

// tail follows the ledger. Its list is in order of arrival, so a call can finish behind newer
// ones in two ways: one that was seen unfinished is watched until it ends, and one that is stored
// only when it ends is found by a sweep back to the horizon.
type tail struct {
	*session
	// filter has no outcome, since a call that does not match now may later.
	filter  CallFilter
	outcome client.Outcome

	// seen holds the finished calls from the horizon on, and open those that are unfinished.
	seen            map[string]bool
	open            map[string]client.Outcome
	newest, horizon string
	nextSweep       time.Time
}

func (c *callsTail) Run(s *session) error {
	ctx, stop := interruptible(s.ctx)
	defer stop()
	s.ctx = ctx
	t := &tail{session: s, filter: c.CallFilter, outcome: c.Outcome, seen: map[string]bool{}, open: map[string]client.Outcome{}}
	t.filter.Outcome = ""
	err := t.start(c)
	for away := false; err == nil && idle.For(ctx, pollInterval); {
		err = t.poll()
		lost := exitCode(err) == exitUnavailable && ctx.Err() == nil
		if lost && !away {
			s.notef("Lost the gateway. Calls made meanwhile will be shown when it is back.")
		}
		if away = lost; lost {
			err = nil
		}
	}
	if ctx.Err() != nil {
		return nil // an interrupt is how a tail ends
	}
	return err
}

// start notes how things stand, and then prints the last calls.
func (t *tail) start(c *callsTail) error {
	first, err := t.listCalls(t.filter, "", 1)
	if err != nil {
		return err
	}
	t.horizon = first.horizon
	recent, _, err := t.since(t.horizon)
	if err != nil {
		return err
	}
	unfinished, err := t.unfinished()
	if err != nil {
		return err
	}
	for _, call := range slices.Concat(unfinished, recent) {
		t.note(call.value)
	}
	var last []reply[client.Call]
	if c.Last > 0 {
		if last, _, err = t.collectCalls(c.CallFilter, c.Last); err != nil {
			return err
		}
	}
	t.notef("Following calls. Press Ctrl-C to stop.")
	if !t.json {
		err = t.printRow(strings.Fields(callHeadings))
	}
	for _, call := range slices.Backward(last) {
		t.note(call.value)
		err = cmp.Or(err, t.print(call))
	}
	return err
}

func (t *tail) poll() error {
	floor, started := t.newest, time.Now()
	sweep := started.After(t.nextSweep)
	if sweep || floor < t.horizon {
		floor = t.horizon
	}
	calls, horizon, err := t.since(floor)
	if err != nil {
		return err
	}
	if err := t.report(calls); err != nil {
		return err
	}
	if sweep {
		t.horizon, t.nextSweep = max(t.horizon, horizon), time.Now().Add(sweepRest*time.Since(started))
		maps.DeleteFunc(t.seen, func(id string, _ bool) bool { return id < t.horizon })
	}
	return t.watchOpen()
}

// since returns the calls from an id on, and the horizon as it was before they were read.
func (t *tail) since(floor string) (calls []reply[client.Call], horizon string, _ error) {
	for cursor, size := "", 8; ; size = min(size*8, maxPageSize) {
		page, err := t.listCalls(t.filter, cursor, size)
		if err != nil {
			return nil, "", err
		}
		if cursor == "" {
			horizon = page.horizon
		}
		for _, call := range page.calls {
			if call.value.ID < floor {
				return calls, horizon, nil
			}
			if !t.seen[call.value.ID] {
				calls = append(calls, call)
			}
		}
		if cursor = page.next; cursor == "" {
			return calls, horizon, nil
		}
	}
}

// unfinished asks in the order in which calls move, so that none slips between two lists.
func (t *tail) unfinished() (all []reply[client.Call], _ error) {
	filter := t.filter
	for _, filter.Outcome = range []client.Outcome{client.OutcomePendingApproval, client.OutcomeQueued, client.OutcomeRunning} {
		calls, _, err := t.collectCalls(filter, 0)
		if err != nil {
			return nil, err
		}
		all = append(all, calls...)
	}
	return all, nil
}

// watchOpen fetches the calls that have left the lists of unfinished ones.
func (t *tail) watchOpen() error {
	if len(t.open) == 0 {
		return nil
	}
	calls, err := t.unfinished()
	if err != nil {
		return err
	}
	ended := maps.Clone(t.open)
	for _, call := range calls {
		delete(ended, call.value.ID)
	}
	for id := range ended {
		call, err := t.getCall(t.ctx, id, "")
		if exitCode(err) == exitNotFound { // retention has removed it
			delete(t.open, id)
			continue
		}
		if err != nil {
			return err
		}
		calls = append(calls, call)
	}
	return t.report(calls)
}

// note reports whether a call's outcome is news.
func (t *tail) note(call client.Call) bool {
	if t.seen[call.ID] || t.open[call.ID] == call.Outcome {
		return false
	}
	if final(call) {
		delete(t.open, call.ID)
		t.seen[call.ID] = true
	} else {
		t.open[call.ID] = call.Outcome
	}
	t.newest = max(t.newest, call.ID)
	return true
}

func (t *tail) report(calls []reply[client.Call]) error {
	slices.SortStableFunc(calls, func(a, b reply[client.Call]) int { return strings.Compare(a.value.ID, b.value.ID) })
	for _, call := range calls {
		if t.note(call.value) {
			if err := t.print(call); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tail) print(call reply[client.Call]) error {
	notable := final(call.value) || call.value.Outcome == client.OutcomePendingApproval
	switch {
	case t.outcome == "" && !notable, t.outcome != "" && t.outcome != call.value.Outcome:
		return nil
	case t.json:
		return t.println(string(rawjson.Compact(call.raw)))
	}
	return t.printRow(callRow(call.value))
}

// printRow has fixed widths, since later rows are not known.
func (t *tail) printRow(cells []string) error {
	var line strings.Builder
	for i, width := range []int{36, 19, 20, 12, 16, 7, 0} {
		fmt.Fprintf(&line, "%-*s  ", width, cmp.Or(oneLine(cells[i]), "-"))
	}
	return t.println(strings.TrimSuffix(line.String(), "  "))
}
