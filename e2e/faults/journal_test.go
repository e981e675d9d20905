//go:build linux

package faults

import (
	"fmt"
	"sync"
	"time"

	"github.com/tool-gateway/gateway/tool"
)

// An invariant is a promise that a run checks.
type invariant string

const (
	atMostOneEffect     invariant = "no identity has two effects"
	effectsAreRecorded  invariant = "every effect has a record"
	answersMatchRecords invariant = "every answer equals its record"
	resultsAreReal      invariant = "every success is the one result of its own effect"
	everyCallSettles    invariant = "every call settles"
	revokedKeysStop     invariant = "a revoked key stops within 5 s"
	noProcessIsLeft     invariant = "no process is left"
	noOtherRefusal      invariant = "only an outage or a revoked key refuses a request"
)

const effectsCounter = "effects"

// answer is what a client was told of one call.
type answer struct {
	recordID string
	outcome  tool.Outcome
	text     string
	replayed bool
}

// history is all that was seen of one call from outside the gateways.
type history struct {
	tool    string
	effects []string
	answers []answer
}

// journal is written by clients, faults and the upstream while a run lasts.
type journal struct {
	mu         sync.Mutex
	calls      map[int]*history
	counters   map[string]int
	violations map[invariant][]string
	// oldestKey is the longest time after its revocation that a key was accepted.
	oldestKey time.Duration
}

func newJournal() *journal {
	return &journal{calls: map[int]*history{}, counters: map[string]int{}, violations: map[invariant][]string{}}
}

func (j *journal) locked(write func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	write()
}

func (j *journal) count(what string) { j.locked(func() { j.counters[what]++ }) }

func (j *journal) counted(what string) (n int) {
	j.locked(func() { n = j.counters[what] })
	return n
}

func (j *journal) planned(r request) {
	j.locked(func() {
		for _, c := range r.calls {
			j.calls[c.number] = &history{tool: c.tool}
			j.counters["calls"]++
			j.counters["calls through "+string(r.door)]++
		}
	})
}

func (j *journal) acted(call int, result string) {
	j.locked(func() {
		j.calls[call].effects = append(j.calls[call].effects, result)
		j.counters[effectsCounter]++
	})
}

func (j *journal) answered(call int, a answer) {
	j.locked(func() { j.calls[call].answers = append(j.calls[call].answers, a) })
}

func (j *journal) keyAccepted(age time.Duration) {
	j.locked(func() { j.oldestKey = max(j.oldestKey, age) })
	if age >= revocationLimit {
		j.violated(revokedKeysStop, "a request sent %v after the revocation was accepted", age)
	}
}

func (j *journal) violated(promise invariant, format string, args ...any) {
	j.locked(func() { j.violations[promise] = append(j.violations[promise], fmt.Sprintf(format, args...)) })
}
