package outbound

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"
)

// A request that crosses the server's closing of an idle connection cannot be told from
// one that was read and dropped. Node, Apache and uvicorn close after 5 s, so we close first.
const idleTimeout = 4 * time.Second

// pool keeps HTTP/1.1 connections between requests.
type pool struct {
	dial func(ctx context.Context, network, address string) (net.Conn, error)
	tls  *tls.Config

	mu sync.Mutex
	// idle lists each server's connections, the longest idle first.
	idle map[server][]*conn
	// reaping says that a timer will close the connections that idle too long.
	reaping bool

	// Connections borrow their buffers, so that an idle one holds none.
	readers, writers sync.Pool
}

func newPool(transport *http.Transport) *pool {
	return &pool{
		dial: transport.DialContext, tls: transport.TLSClientConfig.Clone(), idle: map[server][]*conn{},
		readers: sync.Pool{New: func() any { return bufio.NewReader(nil) }},
		writers: sync.Pool{New: func() any { return bufio.NewWriter(nil) }},
	}
}

type server struct{ scheme, host string }

func serverOf(address *url.URL) server { return server{address.Scheme, address.Host} }

// conn is used by one request at a time.
type conn struct {
	net.Conn
	// socket is Conn without TLS.
	socket net.Conn
	server server
	// input counts what is read, and bounds the headers.
	input     io.LimitedReader
	reader    *bufio.Reader
	idleSince time.Time
}

// get returns a live connection. Nothing has been sent when it fails.
func (p *pool) get(ctx context.Context, address *url.URL) (c *conn, reused bool, err error) {
	if err := ctx.Err(); err != nil {
		return nil, false, err
	}
	for c := p.takeIdle(address); c != nil; c = p.takeIdle(address) {
		if time.Since(c.idleSince) < idleTimeout && !hungUp(c.socket) {
			return c, true, nil
		}
		c.close()
	}
	c, err = p.connect(ctx, address)
	return c, false, err
}

func (p *pool) takeIdle(address *url.URL) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := serverOf(address)
	idle := p.idle[key]
	if len(idle) == 0 {
		return nil
	}
	c := idle[len(idle)-1]
	p.idle[key] = slices.Delete(idle, len(idle)-1, len(idle))
	return c
}

func (p *pool) connect(ctx context.Context, address *url.URL) (*conn, error) {
	hostPort, err := httpguts.PunycodeHostPort(hostAndPort(address))
	if err != nil {
		return nil, err
	}
	c := &conn{server: serverOf(address)}
	if c.socket, err = p.dial(ctx, "tcp", hostPort); err != nil {
		return nil, err
	}
	if c.Conn = c.socket; address.Scheme == "https" {
		config := p.tls.Clone()
		config.ServerName, _, _ = net.SplitHostPort(hostPort) // it has just been dialled
		config.NextProtos = []string{"http/1.1"}
		secure := tls.Client(c.socket, config)
		ctx, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		if err := secure.HandshakeContext(ctx); err != nil {
			c.close()
			return nil, err
		}
		c.Conn = secure
	}
	c.input.R = c.Conn
	return c, nil
}

// close skips TLS's farewell, which can block.
func (c *conn) close() { _ = c.socket.Close() }

func (p *pool) put(c *conn) {
	p.readers.Put(c.reader)
	c.reader, c.idleSince = nil, time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle[c.server] = append(p.idle[c.server], c)
	if !p.reaping {
		p.reaping = true
		time.AfterFunc(idleTimeout, p.reap)
	}
}

func (p *pool) reap() {
	p.closeIdle(idleTimeout)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reaping = len(p.idle) > 0; p.reaping {
		time.AfterFunc(idleTimeout/4, p.reap)
	}
}

// closeIdle closes the connections that have idled for at least that long.
func (p *pool) closeIdle(atLeast time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for key, idle := range p.idle {
		old := 0
		for ; old < len(idle) && time.Since(idle[old].idleSince) >= atLeast; old++ {
			idle[old].close()
		}
		if p.idle[key] = slices.Delete(idle, 0, old); old == len(idle) {
			delete(p.idle, key)
		}
	}
}
