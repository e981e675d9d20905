package ledger

import (
	"context"
	"time"

	"github.com/tool-gateway/gateway/internal/store"
)

const (
	// A batch gathers while the one before it commits, so no write waits for a timer. The second writer
	// steps in only when a commit is slow: two quick ones side by side cost Postgres a third more.
	writers        = 2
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
	done   chan error
}

// commit makes one try at a write, and reports whether a new record was stored.
func (l *Ledger) commit(call *store.Call, finish bool) (stored bool, err error) {
	w := &write{call: call, finish: finish, done: make(chan error, 1)}
	select {
	case l.writes <- w:
	case <-l.life.Done():
		return false, l.life.Err()
	}
	select {
	case err := <-w.done:
		return w.stored, err
	case <-l.life.Done():
		return false, l.life.Err()
	}
}

func (l *Ledger) writeBatches() {
	batch := make([]*write, 0, maxBatchWrites)
	for {
		l.turn.Lock()
		select {
		case w := <-l.writes:
			batch = l.gather(append(batch[:0], w))
			slow := time.AfterFunc(slowCommit, l.turn.Unlock)
			l.writeBatch(batch)
			if clear(batch); slow.Stop() {
				l.turn.Unlock()
			}
		case <-l.life.Done():
			l.turn.Unlock()
			return
		}
	}
}

// gather adds the writes that are already waiting.
func (l *Ledger) gather(batch []*write) []*write {
	for size := batch[0].call.Size(); len(batch) < maxBatchWrites && size < maxBatchBytes; {
		select {
		case w := <-l.writes:
			batch, size = append(batch, w), size+w.call.Size()
		default:
			return batch
		}
	}
	return batch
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
	for _, w := range batch {
		w.stored = err == nil && stored[w.call.ID]
		w.done <- err
	}
	if err != nil && !store.RowsAtFault(err) {
		l.failWaiting(err)
	}
}

// failWaiting spares queued writes from each waiting out the same outage in turn.
func (l *Ledger) failWaiting(err error) {
	for range len(l.writes) {
		select {
		case w := <-l.writes:
			w.done <- err
		default:
			return
		}
	}
}
