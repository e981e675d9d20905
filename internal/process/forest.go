package process

import (
	"errors"
	"sync"
	"syscall"
	"time"
)

// linger is how long descendants may outlive a child that exits by itself, so
// that a filter such as `exec > >(tee log)` can pass on the last of the output.
const linger = 200 * time.Millisecond

// tree is one child and its descendants.
type tree struct {
	pid    int
	killed bool
	exit   Exit
	// ended is closed when no process of the tree is left.
	ended chan struct{}
}

// orphan is a descendant that the spawner has adopted.
type orphan struct {
	pid int
	// mark says which tree it came from.
	mark uint64
}

// forest tracks the spawner's trees. It is the only reaper in its process.
type forest struct {
	orphanage *orphanage

	mu       sync.Mutex
	changed  sync.Cond
	lastMark uint64
	trees    map[uint64]*tree // by mark, until ended
	running  map[int]*tree    // by process id, until the child is reaped
	closed   bool
}

func newForest() (*forest, error) {
	orphanage, err := newOrphanage()
	if err != nil {
		return nil, err
	}
	f := &forest{orphanage: orphanage, trees: map[uint64]*tree{}, running: map[int]*tree{}}
	f.changed.L = &f.mu
	go f.reap()
	return f, nil
}

// start forks from the calling thread, which must live as long as the tree.
func (f *forest) start(t *tree, cmd Command, streams []int) (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed || t.killed {
		return errors.New("stopped before it started")
	}
	f.lastMark++
	if err := markChildren(f.lastMark); err != nil {
		return err
	}
	t.pid, err = syscall.ForkExec(cmd.Path, cmd.Args, &syscall.ProcAttr{
		Dir:   cmd.Dir,
		Env:   cmd.Env,
		Files: []uintptr{uintptr(streams[0]), uintptr(streams[1]), uintptr(streams[2])},
		Sys:   childAttr(),
	})
	if err != nil {
		return err
	}
	f.trees[f.lastMark], f.running[t.pid] = t, t
	f.changed.Broadcast()
	return nil
}

func (f *forest) kill(t *tree) {
	select {
	case <-t.ended:
		return
	default:
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.condemn(t)
	f.sweep()
}

func (f *forest) condemn(t *tree) {
	t.killed = true
	if f.running[t.pid] == t {
		_ = syscall.Kill(-t.pid, syscall.SIGKILL)
		_ = syscall.Kill(t.pid, syscall.SIGKILL) // it may have left its group
	}
}

// close kills every tree and waits until they are gone.
func (f *forest) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	for _, t := range f.trees {
		f.condemn(t)
	}
	f.sweep()
	for len(f.trees) > 0 {
		f.changed.Wait()
	}
}

func (f *forest) reap() {
	var seen uint64
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		f.mu.Lock()
		if err == nil {
			f.reaped(pid, status)
		}
		for errors.Is(err, syscall.ECHILD) && seen == f.lastMark {
			f.changed.Wait()
		}
		seen = f.lastMark
		f.mu.Unlock()
	}
}

func (f *forest) reaped(pid int, status syscall.WaitStatus) {
	t := f.running[pid]
	if t == nil {
		f.sweep()
		return
	}
	delete(f.running, pid)
	t.exit.Code = status.ExitStatus()
	if status.Signaled() {
		t.exit.Signal = status.Signal()
	}
	f.sweep()
	select {
	case <-t.ended:
	default:
		time.AfterFunc(linger, func() { f.kill(t) })
	}
}

// sweep kills the orphans of killed trees, and ends the trees that have nothing left.
// A dying orphan leaves its children to the spawner, so each reaping uncovers the next generation.
func (f *forest) sweep() {
	occupied := map[uint64]bool{}
	for _, orphan := range f.orphanage.list(f.running) {
		if t := f.trees[orphan.mark]; t == nil || t.killed {
			if err := syscall.Kill(orphan.pid, syscall.SIGKILL); err != nil {
				continue // it belongs to another user, and waiting would not help
			}
		}
		occupied[orphan.mark] = true
	}
	for mark, t := range f.trees {
		if f.running[t.pid] != t && !occupied[mark] {
			// Where orphans cannot be adopted, the process group is all that is known of them.
			_ = syscall.Kill(-t.pid, syscall.SIGKILL)
			delete(f.trees, mark)
			close(t.ended)
			if f.closed {
				f.changed.Broadcast()
			}
		}
	}
}
