package mcpclient

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tool-gateway/gateway/internal/budget"
	"github.com/tool-gateway/gateway/internal/process"
)

const (
	// exitGrace is how long a server has to exit by itself once its input is closed.
	exitGrace       = time.Second
	stderrKept      = 4 << 10
	lastWithSession = "2025-11-25"
)

// startError is the failure of a server that started but never spoke MCP.
type startError struct {
	error
	// stderr is for the operator who adds the source, not for a model.
	stderr string
}

func (s *session) connectStdio(ctx context.Context) (*mcp.ClientSession, error) {
	u := s.slot.upstream
	cmd, err := s.pool.config.Launcher.Prepare(programOf(u.source))
	if err != nil {
		return nil, err
	}
	cmd.Args, cmd.Env, cmd.Stdin = u.source.MCP.Command, append(cmd.Env, s.slot.env...), true
	// Older servers can die or fall silent at the first request of a newer revision, so that is tried second.
	client, err := s.startServer(ctx, cmd, lastWithSession)
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused {
		return s.startServer(ctx, cmd, "")
	}
	return client, err
}

func (s *session) startServer(ctx context.Context, cmd process.Command, revision string) (*mcp.ClientSession, error) {
	child, err := s.pool.config.Launcher.Start(ctx, cmd)
	if err != nil {
		return nil, fmt.Errorf("it could not be started: %w", err)
	}
	conn := newStdioConn(child, max(s.pool.config.MaxResultBytes, maxMessageBytes))
	// The SDK closes a connection only when it is quiet, which that of a hung server never is.
	stop := context.AfterFunc(s.ctx, func() { _ = conn.Close() })
	client, err := s.newClient().Connect(ctx, conn, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err == nil {
		return client, nil
	}
	stop()
	_ = conn.Close()
	if ctx.Err() == nil && (errors.Is(err, errClosed) || errors.Is(err, mcp.ErrConnectionClosed)) {
		return nil, startError{fmt.Errorf("it ended with %s before it answered", conn.exit), conn.stderr}
	}
	return nil, err
}

// stdioConn carries a message a line. Unlike the SDK's own, it survives stray
// output and a reply that is too large, and a write to a hung server can time out.
type stdioConn struct {
	child   *process.Process
	lines   *bufio.Reader
	maxLine int64
	writing chan struct{}
	// exit and stderr are set when ended is closed.
	ended  chan struct{}
	exit   process.Exit
	stderr string

	mu      sync.Mutex
	pending map[string]*exchange // by the request's id, as JSON
}

func newStdioConn(child *process.Process, maxLine int64) *stdioConn {
	c := &stdioConn{
		child: child, lines: bufio.NewReaderSize(child.Stdout, 64<<10), maxLine: maxLine,
		writing: make(chan struct{}, 1), ended: make(chan struct{}), pending: map[string]*exchange{},
	}
	go func() {
		defer close(c.ended)
		var reader sync.WaitGroup
		reader.Go(func() { c.stderr = lastLines(child.Stderr) })
		c.exit, _ = child.Wait()
		reader.Wait()
	}()
	return c
}

// lastLines keeps whole lines only, since part of a secret could not be scrubbed.
func lastLines(r io.Reader) string {
	var kept []byte
	cut := false
	for buffer := make([]byte, stderrKept); ; {
		n, err := r.Read(buffer)
		if kept = append(kept, buffer[:n]...); len(kept) > stderrKept {
			kept, cut = kept[len(kept)-stderrKept:], true
		}
		if err == nil {
			continue
		}
		if cut {
			_, kept, _ = bytes.Cut(kept, []byte("\n"))
		}
		return strings.ToValidUTF8(string(bytes.TrimSpace(kept)), "\uFFFD")
	}
}

func (c *stdioConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *stdioConn) SessionID() string { return "" }

func (c *stdioConn) Close() error {
	_ = c.child.Stdin.Close()
	select {
	case <-c.ended:
	case <-time.After(exitGrace):
		c.child.Kill()
		<-c.ended
	}
	c.child.Close()
	return nil
}

func (c *stdioConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	select {
	case c.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	var x *exchange
	if req, ok := msg.(*jsonrpc.Request); ok && req.IsCall() {
		if x = exchangeIn(ctx); x != nil {
			c.await(ctx, fmt.Sprint(req.ID.Raw()), x)
			x.setSent(true)
		}
	}
	// A line is finished even if its caller gives up, or the next would be garbled.
	written := make(chan error, 1)
	go func() {
		defer func() { <-c.writing }()
		n, err := c.child.Stdin.Write(append(data, '\n'))
		if n == 0 && x != nil {
			x.setSent(false)
		}
		written <- err
	}()
	select {
	case err := <-written:
		if err != nil {
			return errClosed
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// await routes the reply to x for as long as ctx lasts.
func (c *stdioConn) await(ctx context.Context, id string, x *exchange) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pending[id] = x
	context.AfterFunc(ctx, func() { c.take(id) })
}

func (c *stdioConn) take(id string) *exchange {
	c.mu.Lock()
	defer c.mu.Unlock()
	x := c.pending[id]
	delete(c.pending, id)
	return x
}

func (c *stdioConn) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, size, err := c.readLine()
		if err != nil {
			return nil, errClosed
		}
		if size > c.maxLine {
			id := idAtEdge.FindSubmatch(line)
			if id == nil {
				return nil, errTooLarge
			}
			if x := c.take(string(id[1]) + string(id[2])); x != nil {
				x.abort(errTooLarge)
			}
			continue
		}
		line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		if reply := parseReply(line); reply != nil {
			if x := c.take(string(reply.ID)); x != nil && size > x.limit {
				x.abort(errTooLarge)
				continue
			} else if x != nil {
				// Only now is it known whose reply this is. Waiting here holds back the server's next one.
				if err := budget.Grow(x.ctx, len(line)); err != nil {
					x.abort(err)
					continue
				}
				line = x.accept(reply, line)
			}
		}
		// Servers print banners and logs where they should not.
		if msg, err := jsonrpc.DecodeMessage(line); err == nil {
			return msg, nil
		}
	}
}

// idAtEdge finds the id of a reply whose middle is missing. Servers write it before or after the result.
var idAtEdge = regexp.MustCompile(`^\s*\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"id"\s*:\s*(\d+)|` +
	`"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$`)

// readLine returns the next line and its size. Of one that is too long it returns only both ends.
func (c *stdioConn) readLine() (line []byte, size int64, err error) {
	const edge = 128
	for {
		chunk, err := c.lines.ReadSlice('\n')
		size += int64(len(chunk))
		if line = append(line, chunk...); size > c.maxLine && len(line) > 2*edge {
			line = append(line[:edge:edge], line[len(line)-edge:]...)
		}
		if errors.Is(err, io.EOF) && size > 0 {
			return line, size, nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, size, err
		}
	}
}
