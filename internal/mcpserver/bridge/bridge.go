// Package bridge connects an MCP client that speaks stdio to a gateway's HTTP endpoint.
// Messages pass through as bytes, so digits and large results arrive as they were sent.
package bridge

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/tool-gateway/gateway/internal/rawjson"
)

// grace is how long requests may still take after the client has closed its end.
const grace = 5 * time.Second

// Config says where the gateway is.
type Config struct {
	// Endpoint is the URL of /mcp or /mcp/{toolset}.
	Endpoint string
	// Header goes with every request. It holds the key.
	Header http.Header
	Log    *slog.Logger
}

type bridge struct {
	Config
	requests, streams sync.WaitGroup

	writing sync.Mutex
	out     io.Writer

	mu sync.Mutex
	// revision is what initialize agreed on. From 2026-07-28, each message names its own.
	revision string
	inFlight map[string]context.CancelFunc
}

// message is what the bridge needs to know of a JSON-RPC message, in either direction.
type message struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params struct {
		Name          string         `json:"name"`
		Arguments     jsontext.Value `json:"arguments"`
		RequestID     jsontext.Value `json:"requestId"`
		Meta          jsontext.Value `json:"_meta"`
		Notifications struct {
			ToolsListChanged bool `json:"toolsListChanged"`
		} `json:"notifications"`
	} `json:"params"`
	Result struct {
		ProtocolVersion string `json:"protocolVersion"`
	} `json:"result"`
	Error struct {
		Code int64 `json:"code"`
	} `json:"error"`

	raw []byte
}

// parse reads as much as it can. Judging the message is left to the gateway.
func parse(raw []byte) *message {
	m := &message{raw: raw}
	_ = json.Unmarshal(raw, m, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return m
}

// Run relays messages until in or ctx ends.
func Run(ctx context.Context, config Config, in io.Reader, out io.Writer) error {
	b := &bridge{Config: config, out: out, inFlight: map[string]context.CancelFunc{}}
	ctx, cancel := context.WithCancel(ctx)
	defer b.streams.Wait()
	defer b.requests.Wait()
	defer cancel()

	lines, ended := make(chan []byte), make(chan error, 1)
	go func() { ended <- readLines(ctx, in, lines) }()
	for {
		select {
		case line := <-lines:
			b.dispatch(ctx, parse(line))
		case err := <-ended:
			defer time.AfterFunc(grace, cancel).Stop()
			b.requests.Wait()
			return err
		case <-ctx.Done():
			return nil
		}
	}
}

func readLines(ctx context.Context, in io.Reader, lines chan<- []byte) error {
	for reader := bufio.NewReader(in); ; {
		line, err := reader.ReadBytes('\n')
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(line) > 0 {
			select {
			case lines <- line:
			case <-ctx.Done():
				return nil
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("read standard input: %w", err)
		}
	}
}

func (b *bridge) dispatch(ctx context.Context, m *message) {
	switch {
	case m.Method == "initialize":
		b.relay(ctx, m, func(line []byte) {
			b.mu.Lock()
			b.revision = cmp.Or(parse(line).Result.ProtocolVersion, b.revision)
			b.mu.Unlock()
			b.send(line)
		})
	case m.Method == "notifications/initialized":
		// The client's first listing must come after the stream is open, or a change could be missed.
		tried := make(chan struct{})
		b.streams.Go(func() { b.followLegacy(ctx, sync.OnceFunc(func() { close(tried) })) })
		<-tried
	case m.Method == "notifications/cancelled":
		b.hangUp(m.Params.RequestID)
	case m.Method == "subscriptions/listen" && m.Params.Notifications.ToolsListChanged:
		b.start(ctx, &b.streams, m, b.followSubscription)
	default:
		b.start(ctx, &b.requests, m, func(ctx context.Context, m *message) { b.relay(ctx, m, b.send) })
	}
}

// start handles a message in the background, until the client cancels it.
func (b *bridge) start(ctx context.Context, group *sync.WaitGroup, m *message, handle func(context.Context, *message)) {
	ctx, cancel := context.WithCancel(ctx)
	b.mu.Lock()
	b.inFlight[string(m.ID)] = cancel
	b.mu.Unlock()
	group.Go(func() {
		defer cancel()
		handle(ctx, m)
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.inFlight, string(m.ID))
	})
}

func (b *bridge) hangUp(id jsontext.Value) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if cancel := b.inFlight[string(id)]; cancel != nil {
		cancel()
	}
}

// relay passes a message on and delivers what comes back. A request is always answered, unless it was cancelled.
func (b *bridge) relay(ctx context.Context, m *message, deliver func(line []byte)) {
	if err := b.post(ctx, m, deliver); err != nil && ctx.Err() == nil {
		b.fail(m, err)
	}
}

func (b *bridge) fail(m *message, err error) {
	b.Log.Error("could not relay a message", "method", m.Method, "error", err)
	ids := []jsontext.Value{m.ID}
	for _, item := range rawjson.Items(m.raw) {
		ids = append(ids, parse(item).ID)
	}
	for _, id := range ids {
		if id != nil {
			b.send(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id, jsonrpc.CodeInternalError, rawjson.String(err.Error())))
		}
	}
}

func (b *bridge) send(line []byte) {
	b.writing.Lock()
	defer b.writing.Unlock()
	if _, err := b.out.Write(append(line, '\n')); err != nil {
		b.Log.Error("could not write to the client", "error", err)
	}
}
