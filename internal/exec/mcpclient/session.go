package mcpclient

import (
	"context"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var errClosed = errors.New("the connection was closed")

// session is one connection to a server. A goroutine owns it from connecting to closing.
type session struct {
	slot *slot
	pool *Pool
	// ctx ends when the connection is to be closed.
	ctx   context.Context
	close context.CancelFunc
	// ready is closed once client or err is set.
	ready  chan struct{}
	client *mcp.ClientSession
	err    error

	users   int
	probing bool
}

// open starts connecting after a wait. The attempt belongs to no one call, so a caller who gives up fails no other.
func (s *slot) open(wait time.Duration, reconnecting bool) *session {
	p := s.upstream.pool
	opened := &session{slot: s, pool: p, ready: make(chan struct{})}
	opened.ctx, opened.close = context.WithCancel(p.ctx)
	p.running.Go(func() { opened.run(wait, reconnecting) })
	return opened
}

func (s *session) run(wait time.Duration, reconnecting bool) {
	defer s.close()
	select {
	case <-time.After(wait):
	case <-s.ctx.Done():
	}
	connect := s.connectHTTP
	if s.slot.upstream.isStdio() {
		connect = s.connectStdio
	}
	ctx, cancel := context.WithTimeout(s.ctx, connectLimit)
	if s.client, s.err = connect(ctx); s.err != nil {
		s.fail(s.err)
	}
	cancel()
	close(s.ready)
	if s.err != nil {
		return
	}
	if reconnecting {
		s.announceChange()
	}
	s.pool.running.Go(func() {
		_ = s.client.Wait()
		s.fail(errClosed)
	})
	<-s.ctx.Done()
	_ = s.client.Close()
}

func (s *session) newClient() *mcp.Client {
	client := mcp.NewClient(&mcp.Implementation{Name: "tool-gateway", Version: "1"}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{},
		// The SDK would send a call again when the server asks for more input.
		MultiRoundTrip:         &mcp.MultiRoundTripOptions{Disabled: true},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { s.announceChange() },
	})
	// A listing served from the SDK's cache would not pass the transport, where its raw form is taken.
	client.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, req)
			if listing, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				listing.TTLMs = 0
			}
			return result, err
		}
	})
	return client
}

func (s *session) announceChange() { go s.pool.config.Changed(s.slot.upstream.source.Name) }

// release ends one use. An answer shows that the server works, which resets its backoff.
func (s *session) release(answered bool) {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	s.users--
	if s.slot.current != s {
		s.detach()
	} else if answered {
		s.slot.failures = 0
	}
}

// detach gives the session no more calls, and closes it once it has none. The pool is locked.
func (s *session) detach() {
	if s.slot.current == s {
		s.slot.current = nil
	}
	if s.users == 0 {
		s.close()
	}
}

// fail has the next call connect anew. Calls in flight may still finish.
func (s *session) fail(cause error) {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if s.slot.current != s {
		return
	}
	s.slot.failures++
	s.slot.failedAt, s.slot.lastErr = time.Now(), cause
	s.detach()
	if s.pool.ctx.Err() == nil {
		// The cause is left out: it can quote the server, and so a secret.
		s.pool.config.Log.Warn("no connection to an MCP server", "source", s.slot.upstream.source.Name, "failures", s.slot.failures)
	}
}

// probe tells a slow tool from a hung server, after a request went unanswered.
func (s *session) probe() {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if s.probing || s.slot.current != s || s.pool.ctx.Err() != nil {
		return
	}
	s.probing = true
	s.pool.running.Go(func() {
		ctx, cancel := context.WithTimeout(s.ctx, s.pool.probeLimit)
		defer cancel()
		// Revisions without ping answer with an error, which is as good a sign of life.
		if err := s.client.Ping(ctx, nil); err != nil && ctx.Err() != nil {
			s.fail(errors.New("it stopped answering"))
		}
		s.pool.mu.Lock()
		defer s.pool.mu.Unlock()
		s.probing = false
	})
}
