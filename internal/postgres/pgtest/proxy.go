package pgtest

import (
	"bytes"
	"net"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// readyForQuery ends Postgres's reply to a transaction, and is sent only after the commit.
const readyForQuery = "Z\x00\x00\x00\x05I"

// Proxy is a faulty network between a client and Postgres. Its methods may be called concurrently.
type Proxy struct {
	// URL reaches the database through the proxy.
	URL string

	target string

	mu       sync.Mutex
	changed  *sync.Cond
	stalled  bool
	refusing bool
	links    map[*link]bool
	traps    []*trap
}

// link is one client's connection.
type link struct {
	client, server net.Conn
	sprung         atomic.Pointer[trap]
}

type trap struct {
	marker []byte
	then   func()
}

// NewProxy passes everything on to the database at databaseURL, which must not use TLS, until the test ends.
func NewProxy(t testing.TB, databaseURL string) *Proxy {
	t.Helper()
	u, err := url.Parse(databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{target: u.Host, links: map[*link]bool{}}
	p.changed = sync.NewCond(&p.mu)
	u.Host = listener.Addr().String()
	p.URL = u.String()
	t.Cleanup(func() {
		_ = listener.Close()
		p.Refuse()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
	return p
}

// Stall holds all traffic, as a partition does. Heal delivers it, even if its sender has gone.
func (p *Proxy) Stall() { p.set(true, false) }

// Refuse closes every connection, and each new one.
func (p *Proxy) Refuse() { p.set(false, true) }

// Heal ends a Stall or a Refuse.
func (p *Proxy) Heal() { p.set(false, false) }

func (p *Proxy) set(stalled, refusing bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stalled, p.refusing = stalled, refusing; refusing {
		for l := range p.links {
			l.close()
		}
	}
	p.changed.Broadcast()
}

// LoseReply lets the next transaction that holds marker commit, calls then, and closes the connection in place of the reply.
func (p *Proxy) LoseReply(marker string, then func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traps = append(p.traps, &trap{[]byte(marker), then})
}

func (p *Proxy) serve(client net.Conn) {
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		_ = client.Close()
		return
	}
	l := &link{client: client, server: server}
	p.mu.Lock()
	if p.links[l] = true; p.refusing {
		l.close()
	}
	p.mu.Unlock()

	go func() {
		p.relay(client, func(request []byte) bool {
			p.spring(l, request)
			_, err := server.Write(request)
			return err == nil
		})
		// Postgres still carries out what it has been sent.
		_ = server.(*net.TCPConn).CloseWrite()
	}()
	p.relay(server, func(reply []byte) bool {
		if trap := l.sprung.Load(); trap == nil {
			_, _ = client.Write(reply)
		} else if bytes.HasSuffix(reply, []byte(readyForQuery)) {
			trap.then()
			l.sprung.Store(nil)
			return false
		}
		return true
	})
	l.close()

	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
	if trap := l.sprung.Load(); trap != nil {
		p.traps = append(p.traps, trap) // the connection broke before the commit
	}
}

// relay hands on what it reads until the reading or deliver fails.
func (p *Proxy) relay(from net.Conn, deliver func([]byte) bool) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		p.mu.Lock()
		for p.stalled {
			p.changed.Wait()
		}
		p.mu.Unlock()
		if err != nil || !deliver(buffer[:n]) {
			return
		}
	}
}

func (p *Proxy) spring(l *link, request []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.traps, func(t *trap) bool { return bytes.Contains(request, t.marker) })
	if i >= 0 && l.sprung.CompareAndSwap(nil, p.traps[i]) {
		p.traps = slices.Delete(p.traps, i, i+1)
	}
}

func (l *link) close() {
	_ = l.client.Close()
	_ = l.server.Close()
}
