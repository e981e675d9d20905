package cli

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/tool-gateway/gateway/internal/idle"
)

const (
	readHeaderTimeout = 10 * time.Second
	readTimeout       = time.Minute
	idleTimeout       = 2 * time.Minute
	maxHeaderBytes    = 64 << 10
	// closeTimeout is how long each last step of a stop may take, such as answering or recording.
	closeTimeout = 5 * time.Second
)

// Run serves until SIGTERM or an interrupt. A second signal cuts the drain short.
func (c *serveCommand) Run(p *program) error {
	log := slog.New(slog.NewJSONHandler(p.stderr, &slog.HandlerOptions{Level: c.LogLevel}))
	tuneCollector(int64(c.MaxInFlightBytes))
	signalled, stopSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stopSignals()

	g := &gateway{settings: c, log: log}
	defer g.close()
	if err := g.open(signalled, p.tools); err != nil {
		return err
	}
	server := &http.Server{
		Handler:           g.api,
		BaseContext:       func(net.Listener) context.Context { return g.pipeline.Life() },
		ConnState:         g.api.ConnState,
		ReadHeaderTimeout: readHeaderTimeout,
		ReadTimeout:       readTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(g.listener) }()
	g.announce(p.stdout)

	var err error
	select {
	case <-signalled.Done():
	case err = <-failed:
	}
	hurried, stopHurry := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stopHurry()
	g.drain(hurried)
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		_ = server.Close()
	}
	return err
}

// drain keeps the listener open, so that probes and late callers get a clear 503.
func (g *gateway) drain(ctx context.Context) {
	g.log.Info("draining", "limit", g.settings.Drain.String())
	g.api.FailReadiness()
	if !g.settings.sole() {
		idle.For(ctx, g.settings.DrainDelay)
	}
	ctx, cancel := context.WithTimeout(ctx, g.settings.Drain)
	defer cancel()
	g.pipeline.Drain(ctx)
}

// tuneCollector trades a little memory for fewer collections while the heap is small, and has the
// collector work harder as it nears what the in-flight limit allows. GOGC and GOMEMLIMIT win.
func tuneCollector(inFlightBytes int64) {
	const gcPercent, baseBytes = 175, 192 << 20
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(inFlightBytes + baseBytes)
	}
}

// listen sets the listener and the address at which it can be reached from this machine.
func (g *gateway) listen() (err error) {
	if g.listener, err = net.Listen("tcp", g.settings.Listen); err != nil {
		return fmt.Errorf("%w; give --listen a free address such as 127.0.0.1:8081", err)
	}
	g.onClose(func() { _ = g.listener.Close() })
	address := *g.listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	g.url = "http://" + address.String()
	if g.settings.TLSCert != "" {
		config, err := renewingTLS(g.settings.TLSCert, g.settings.TLSKey, g.log)
		if err != nil {
			return err
		}
		g.listener = tls.NewListener(g.listener, config)
		g.url = "https://" + address.String()
	}
	// The other commands find the gateway by this file. Without a data directory they are given --url.
	if path := filepath.Join(g.settings.DataDir, urlFile); os.WriteFile(path, []byte(g.url+"\n"), 0o600) == nil {
		g.onClose(func() { _ = os.Remove(path) })
	}
	return nil
}
