package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tool-gateway/gateway/internal/call"
	"github.com/tool-gateway/gateway/internal/idle"
	"github.com/tool-gateway/gateway/tool"
)

type notifier func(*mcp.ProgressNotificationParams) error

// waiter attends to a call that takes long. It reports progress, if the client asked for that,
// and hangs up for a client whose key is revoked.
type waiter struct {
	server   *Server
	exchange *exchange
	notify   notifier
	hangUp   context.CancelCauseFunc

	reports int
	halt    func()
}

func (w *waiter) queued(answers []call.Answer) {
	if answer := answers[0]; answer.Result.Outcome == tool.PendingApproval {
		w.start(fmt.Sprintf("Waiting for call %s, which needs approval.", answer.CallID), 0)
	}
}

// start begins reports with this text after a delay, in place of any earlier ones.
func (w *waiter) start(text string, delay time.Duration) {
	w.stop()
	ctx, cancel := context.WithCancel(w.exchange.http.Context())
	done := make(chan struct{})
	timer := time.AfterFunc(delay, func() {
		defer close(done)
		for w.report(ctx, text) {
			if !idle.For(ctx, recheckEvery) {
				return
			}
		}
	})
	w.halt = func() {
		if cancel(); !timer.Stop() {
			<-done
		}
	}
}

// stop returns once no more reports can follow.
func (w *waiter) stop() {
	if w.halt != nil {
		w.halt()
	}
}

func (w *waiter) report(ctx context.Context, text string) (goOn bool) {
	if err := w.server.revoked(ctx, w.exchange); err != nil {
		w.hangUp(err)
		return false
	}
	token := w.exchange.message.progressToken()
	if token == nil {
		return true
	}
	w.reports++
	return w.notify(&mcp.ProgressNotificationParams{
		ProgressToken: json.RawMessage(token), Progress: float64(w.reports), Message: text,
	}) == nil
}

const sessionHeader = "Mcp-Session-Id"

// nameSession gives a client of an earlier revision a name to send back. Nothing is kept under it.
// Such a client gives up on a call by naming its request, and all clients use the same request ids.
func nameSession(x *exchange) {
	if x.revision < stateless {
		x.response.Header().Set(sessionHeader, rand.Text())
	}
}

type requestName struct{ caller, session, id string }

func (x *exchange) name(id []byte) requestName {
	return requestName{x.request.Principal.Caller, x.http.Header.Get(sessionHeader), string(id)}
}

// allowCancel lets notifications/cancelled find a call, until forget is called.
func (s *Server) allowCancel(x *exchange, hangUp context.CancelCauseFunc) (forget func()) {
	if x.http.Header.Get(sessionHeader) == "" || x.message.ID == (span{}) {
		return func() {}
	}
	name, entry := x.name(x.at(x.message.ID)), new(func() { hangUp(nil) })
	s.cancellable.Store(name, entry)
	return func() { s.cancellable.CompareAndDelete(name, entry) }
}

// cancel treats the named request as one whose client hung up.
func (s *Server) cancel(x *exchange) {
	entry, _ := s.cancellable.Load(x.name(x.message.Params.RequestID))
	if hangUp, ok := entry.(*func()); ok {
		(*hangUp)()
	}
}
