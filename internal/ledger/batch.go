package ledger

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/tool-gateway/gateway/internal/store"
)

const (
	// A batch gathers while the one before it commits, so no write waits for a timer. A commit has a fixed
	// cost, so the second writer steps in only for a batch that is worth it, or when a commit is slow.
	maxWriters     = 2
	worthwhile     = 64
	slowCommit     = 10 * time.Millisecond
	maxBatchWrites = 512
	maxBatchBytes  = 4 << 20
	commitTimeout  = 10 * time.Second
)

// write is one call's part in a shared commit.
type write struct {
	call *store.Call
	// finish marks the result of a claimed call, as opposed to a new record.
	finish bool
	stored bool
	err    error
	done   sync.WaitGroup
}

func (w *write) settle(stored bool, err error) {
	w.stored, w.err = stored, err
	w.done.Done()
}

// backlog holds the writes that wait for a commit. Its methods return the batch, if any, that their caller must now commit.
type backlog struct {
	mu      sync.Mutex
	waiting []*write
	writers int
	// patience runs while writes wait, and sets overdue.
	patience *time.Timer
	overdue  bool
}

// commit makes one try at a write, and reports whether a new record was stored.
// If no commit is under way it makes its own, which spares a lone call two changes of thread.
func (l *Ledger) commit(call *store.Call, finish bool) (stored bool, err error) {
	w := &write{call: call, finish: finish}
	w.done.Add(1)
	if batch := l.backlog.add(w); batch != nil {
		l.writeBatch(batch)
		if next := l.backlog.afterCommit(); next != nil {
			go l.writeFrom(next)
		}
	}
	w.done.Wait()
	return w.stored, w.err
}

// writeFrom commits batch, and further ones for as long as they are due.
func (l *Ledger) writeFrom(batch []*write) {
	for ; batch != nil; batch = l.backlog.afterCommit() {
		l.writeBatch(batch)
	}
}

func (b *backlog) add(w *write) []*write {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting = append(b.waiting, w); len(b.waiting) == 1 && b.writers > 0 {
		b.patience.Reset(slowCommit)
	}
	return b.takeDue()
}

func (b *backlog) afterCommit() []*write {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.writers--
	return b.takeDue()
}

func (b *backlog) afterDelay() []*write {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.overdue = len(b.waiting) > 0
	return b.takeDue()
}

func (b *backlog) takeDue() []*write {
	if len(b.waiting) == 0 || b.writers == maxWriters || b.writers > 0 && !b.overdue && len(b.waiting) < worthwhile {
		return nil
	}
	n := 0
	for size := 0; n < min(len(b.waiting), maxBatchWrites) && size < maxBatchBytes; n++ {
		size += b.waiting[n].call.Size()
	}
	batch := slices.Clone(b.waiting[:n])
	b.waiting = slices.Delete(b.waiting, 0, n)
	b.writers++
	if b.overdue = false; len(b.waiting) > 0 {
		b.patience.Reset(slowCommit)
	} else {
		b.patience.Stop()
	}
	return batch
}

// fail spares the waiting writes from each sitting out the same outage in turn.
func (b *backlog) fail(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, w := range b.waiting {
		w.settle(false, err)
	}
	b.waiting, b.overdue = nil, false
}

// writeBatch halves a batch that fails because of its rows, so that calls never share a failure.
func (l *Ledger) writeBatch(batch []*write) {
	created, finished := make([]*store.Call, 0, len(batch)), make([]*store.Call, 0, len(batch))
	for _, w := range batch {
		if w.finish {
			finished = append(finished, w.call)
		} else {
			created = append(created, w.call)
		}
	}
	ctx, cancel := context.WithTimeout(l.life, commitTimeout)
	started := time.Now()
	stored, err := l.Store.CommitCalls(ctx, l.replica, created, finished)
	cancel()
	l.Metrics.Committed(len(batch), time.Since(started), err)
	if len(batch) > 1 && store.RowsAtFault(err) {
		l.writeBatch(batch[:len(batch)/2])
		l.writeBatch(batch[len(batch)/2:])
		return
	}
	if err != nil && !store.RowsAtFault(err) {
		l.backlog.fail(err)
	}
	for _, w := range batch {
		w.settle(err == nil && stored[w.call.ID], err)
	}
}
