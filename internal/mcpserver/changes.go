package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/registry"
)

const (
	// recheckEvery is how often the key behind a stream or a waiting call is checked again.
	recheckEvery = time.Second
	// settle lets a burst of changes cost one encoding of the list, and one notice.
	settle = 50 * time.Millisecond
)

// watcher follows one caller's list of tools.
type watcher struct {
	server   *Server
	exchange *exchange
	snapshot *registry.Snapshot
	etag     string
}

func (s *Server) newWatcher(x *exchange) (*watcher, error) {
	snapshot, err := s.Registry.Current(x.http.Context())
	if err != nil {
		return nil, err
	}
	listing, err := listingOf(snapshot, x.request.View)
	return &watcher{s, x, snapshot, listing.ETag}, err
}

// revoked returns an error once the request's key no longer works. A database outage is not that.
func (s *Server) revoked(ctx context.Context, x *exchange) error {
	if _, err := s.Authenticate(ctx, x.http.Header.Get("Authorization")); errors.Is(err, auth.ErrUnauthenticated) {
		return err
	}
	return nil
}

// next waits for a moment or for a new snapshot, and reports whether the list changed.
// It fails when ctx ends or the key is revoked.
func (w *watcher) next(ctx context.Context) (changed bool, err error) {
	select {
	case <-ctx.Done():
		return false, ctx.Err()
	case <-time.After(recheckEvery):
		return false, w.server.revoked(ctx, w.exchange)
	case <-w.snapshot.Superseded():
	}
	time.Sleep(settle)
	w.snapshot = w.server.Registry.Latest()
	if err := w.server.revoked(ctx, w.exchange); err != nil {
		return false, err
	}
	listing, err := listingOf(w.snapshot, w.exchange.request.View)
	changed, w.etag = listing.ETag != w.etag, listing.ETag
	return changed, err
}

// listen has the SDK hold a subscription open, for as long as its key works.
func (s *Server) listen(ctx context.Context, x *exchange, hold func(context.Context) (mcp.Result, error)) (mcp.Result, error) {
	if x.sdk == s.sdk {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "a subscription must be well formed, and not part of a batch"}
	}
	watcher, err := s.newWatcher(x)
	if err != nil {
		return nil, s.fail(x, err)
	}
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watching.Go(func() {
		defer cancel()
		for {
			changed, err := watcher.next(ctx)
			if err != nil {
				return
			}
			if changed {
				// Adding a tool is the one way to make the SDK send the notice. This server lists nothing.
				x.sdk.AddTool(&mcp.Tool{Name: "changed", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
			}
		}
	})
	return hold(ctx)
}

// opensLegacyStream recognises how clients subscribed before 2026-07-28. Without sessions the SDK refuses that.
func (x *exchange) opensLegacyStream() bool {
	return x.http.Method == http.MethodGet && x.revision < stateless &&
		strings.Contains(strings.Join(x.http.Header.Values("Accept"), ","), "text/event-stream")
}

func (s *Server) streamChanges(w http.ResponseWriter, x *exchange) error {
	const (
		keepAlive = ":\n\n"
		notice    = "event: message\ndata: {\"jsonrpc\":\"2.0\",\"method\":\"notifications/tools/list_changed\"}\n\n"
	)
	watcher, err := s.newWatcher(x)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache, no-transform")
	w.Header().Set("X-Accel-Buffering", "no")
	var written time.Time
	send := func(event string) error {
		written = time.Now()
		_, _ = io.WriteString(w, event) // the flush reports a failure
		return http.NewResponseController(w).Flush()
	}
	for ended := send(keepAlive); ended == nil; {
		var changed bool
		switch changed, ended = watcher.next(x.http.Context()); {
		case ended != nil:
		case changed:
			ended = send(notice)
		case time.Since(written) > mcp.DefaultStreamKeepAlive:
			ended = send(keepAlive)
		}
	}
	return nil
}
