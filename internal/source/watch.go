package source

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/source/file"
)

const longestRetry = 30 * time.Second

// content is one reading of a tools file.
type content struct {
	path   string
	origin registry.Origin
	data   []byte
	err    error
}

func (c content) equal(other content) bool {
	return bytes.Equal(c.data, other.data) && (c.err == nil) == (other.err == nil)
}

// readFiles reads a file that is named twice only once. Links stay unresolved in an origin,
// because Kubernetes points them somewhere new at each update.
func readFiles(paths []string) (contents []content) {
	for _, path := range paths {
		absolute, err := filepath.Abs(path)
		c := content{path: path, origin: registry.FileOrigin(absolute), err: err}
		if slices.ContainsFunc(contents, func(other content) bool { return other.origin == c.origin }) {
			continue
		}
		if err == nil {
			c.data, c.err = readFile(path)
		}
		contents = append(contents, c)
	}
	return contents
}

func readFile(path string) ([]byte, error) {
	// A pipe could be read only once, and opening it might block.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: not a regular file", path)
	}
	f, err := os.Open(path) //nolint:gosec // the operator names the file
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return io.ReadAll(io.LimitReader(f, file.MaxBytes+1))
}

// watcher decides from successive readings when the files are to be applied. Reading by path,
// rather than awaiting events, is indifferent to renames, swapped links and network file systems.
type watcher struct {
	pace pace
	// applied is in force. seen is the latest reading.
	applied, seen []content
	// due is when seen is to be applied. It is zero if there is nothing to do.
	due     time.Time
	backoff time.Duration
}

// ready takes a reading and reports whether to apply it.
func (w *watcher) ready(contents []content, now time.Time) bool {
	if slices.EqualFunc(contents, w.seen, content.equal) {
		return !w.due.IsZero() && !now.Before(w.due)
	}
	w.seen, w.due, w.backoff = contents, now.Add(w.pace.poll), w.pace.retry
	for i, c := range contents {
		// The first part of a file can be valid by itself, and applying it would delete the rest.
		if len(c.data) < len(w.applied[i].data) {
			w.due = now.Add(w.pace.shrunk)
		}
	}
	return false
}

func (m *Manager) watchFiles(ctx context.Context) {
	w := watcher{pace: m.pace, applied: m.loaded, seen: m.loaded}
	poll := time.NewTicker(m.pace.poll)
	defer poll.Stop()
	for logged := ""; ; {
		select {
		case <-ctx.Done():
			return
		case <-poll.C:
		}
		if !w.ready(readFiles(m.config.Files), time.Now()) {
			continue
		}
		w.due = time.Time{}
		files, err := parseFiles(w.seen)
		if err == nil {
			// What stands in the way of a well-formed file may pass: an outage, a missing secret, a tool in use.
			if err = m.apply(ctx, files, actorFor(w.seen, w.applied), false); err != nil {
				w.due, w.backoff = time.Now().Add(w.backoff), min(2*w.backoff, longestRetry)
			}
		}
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			w.applied, logged = w.seen, ""
			m.config.Log.Info("reloaded the tools files")
		case err.Error() != logged:
			logged = err.Error()
			m.config.Log.Error("could not reload the tools files; the earlier tools keep serving", "error", err)
		}
		m.config.ReloadFailed(err != nil)
	}
}
