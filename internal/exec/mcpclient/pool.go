// Package mcpclient runs the tools of MCP servers, over stdio and streamable HTTP.
package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/tool-gateway/gateway/internal/outbound"
	"github.com/tool-gateway/gateway/internal/process"
	"github.com/tool-gateway/gateway/internal/spec"
)

const (
	connectLimit = 2 * time.Minute // npx may have to install the server first
	probeLimit   = 3 * time.Second
	idleLimit    = 10 * time.Minute
	tidyEvery    = time.Minute
)

// Config is what a [Pool] needs.
type Config struct {
	Launcher *process.Launcher
	// MaxResultBytes bounds a server's reply to a call.
	MaxResultBytes int64
	Log            *slog.Logger
	// Source returns a source's stored definition.
	Source func(name string) (spec.Source, bool)
	// Changed is told, on a goroutine of its own, that a source's tools may have changed.
	Changed func(source string)
}

// Pool holds the connections to MCP servers. They outlive the tools that use them.
type Pool struct {
	config     Config
	http       *outbound.Client
	probeLimit time.Duration
	ctx        context.Context
	stop       context.CancelFunc
	running    sync.WaitGroup

	// mu also guards the state of every upstream, slot and session.
	mu        sync.Mutex
	upstreams map[string][]*upstream
}

// NewPool returns a pool without connections.
func NewPool(config Config) *Pool {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	if config.Changed == nil {
		config.Changed = func(string) {}
	}
	p := &Pool{config: config, http: outbound.NewClient(), probeLimit: probeLimit, upstreams: map[string][]*upstream{}}
	p.ctx, p.stop = context.WithCancel(context.Background())
	p.running.Go(func() {
		for ticks := time.Tick(tidyEvery); ; {
			select {
			case now := <-ticks:
				p.tidy(now)
			case <-p.ctx.Done():
				return
			}
		}
	})
	return p
}

// Retain closes the connections of every definition but these, once their calls in flight end.
func (p *Pool) Retain(sources []spec.Source) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for name, upstreams := range p.upstreams {
		p.upstreams[name] = slices.DeleteFunc(upstreams, func(u *upstream) bool {
			if slices.ContainsFunc(sources, u.serves) {
				return false
			}
			u.retire()
			return true
		})
		if len(p.upstreams[name]) == 0 {
			delete(p.upstreams, name)
		}
	}
}

// Close ends every connection, with its calls and its processes, and waits for them.
func (p *Pool) Close() {
	p.mu.Lock()
	p.stop()
	p.mu.Unlock()
	p.running.Wait()
	p.http.Close()
}

// tidy drops definitions that were discovered but never stored, and connections that nobody uses.
func (p *Pool) tidy(now time.Time) {
	p.mu.Lock()
	var all []*upstream
	for _, upstreams := range p.upstreams {
		all = append(all, upstreams...)
	}
	p.mu.Unlock()
	for _, u := range all {
		keep := 0
		if p.stored(u) {
			keep = 1 // a server may hold state, and it announces changes over its connection
		}
		p.mu.Lock()
		u.trim(keep, now.Add(-idleLimit))
		p.mu.Unlock()
	}
}

func (p *Pool) stored(u *upstream) bool {
	src, ok := p.config.Source(u.source.Name)
	return ok && u.serves(src)
}

// upstream finds or makes the upstream for a definition.
func (p *Pool) upstream(src spec.Source) (*upstream, error) {
	if u := p.adopt(src, nil); u != nil {
		return u, nil
	}
	u, err := newUpstream(p, src)
	if err != nil {
		return nil, err
	}
	return p.adopt(src, u), nil
}

// adopt returns the upstream that serves src. Failing that it takes fresh, which may be nil.
func (p *Pool) adopt(src spec.Source, fresh *upstream) *upstream {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, u := range p.upstreams[src.Name] {
		if u.serves(src) {
			return u
		}
	}
	if fresh != nil {
		p.upstreams[src.Name] = append(p.upstreams[src.Name], fresh)
	}
	return fresh
}

var errStopping = errors.New("the gateway is stopping")
