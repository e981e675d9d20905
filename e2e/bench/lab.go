package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tool-gateway/gateway/e2e/harness"
)

// lab is what all rows share.
type lab struct {
	ctx      context.Context
	cache    string
	dir      string
	gateway  string // the binary
	upstream *instance
	mirror   *httptest.Server // answers with the request's body, which nginx cannot
}

func newLab(ctx context.Context, binary string) (*lab, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	l := &lab{ctx: ctx, cache: filepath.Join(cache, "tool-gateway", "bench"), gateway: binary}
	if err := os.MkdirAll(l.cache, 0o755); err != nil {
		return nil, err
	}
	// Not in the temporary directory: that may be in memory, where commits cost nothing.
	if l.dir, err = os.MkdirTemp(l.cache, "run-"); err != nil {
		return nil, err
	}
	l.mirror = httptest.NewServer(http.HandlerFunc(mirror))
	l.upstream = &instance{lab: l}
	if err := startUpstream(l.upstream); err != nil {
		l.close()
		return nil, err
	}
	if binary == "" {
		log.Print("building the gateway")
		l.gateway = filepath.Join(l.dir, "gateway")
		// Releases have no cgo, which makes each thread dearer to start.
		if err := harness.Compile("cmd/gateway", l.gateway, "CGO_ENABLED=0"); err != nil {
			l.close()
			return nil, err
		}
	}
	return l, nil
}

func (l *lab) close() {
	l.upstream.stop()
	l.mirror.Close()
	_ = os.RemoveAll(l.dir)
}

func mirror(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body)
}

// fromNPM returns the path of one file of an npm package, which it fetches once.
func (l *lab) fromNPM(pkg, file string) (string, error) {
	path := filepath.Join(l.cache, strings.NewReplacer("@", "", "/", "-").Replace(pkg)+"-"+filepath.Base(file))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	log.Print("fetching ", pkg)
	run := func(program string, args ...string) (string, error) {
		cmd := exec.CommandContext(l.ctx, program, args...)
		cmd.Dir, cmd.Stderr = l.dir, os.Stderr
		output, err := cmd.Output()
		return strings.TrimSpace(string(output)), err
	}
	archive, err := run("npm", "pack", "--loglevel=error", pkg)
	if err != nil {
		return "", fmt.Errorf("npm pack %s: %w", pkg, err)
	}
	if _, err := run("tar", "-xzf", archive, "package/"+file); err != nil {
		return "", fmt.Errorf("unpack %s: %w", archive, err)
	}
	return path, os.Rename(filepath.Join(l.dir, "package", file), path)
}

// A server knows how to start a program under test.
type server struct {
	name  string
	start func(*instance) error
}

// An instance is a running server.
type instance struct {
	lab     *lab
	peers   map[string]*instance // the row's servers, by name
	dir     string
	address string
	process *harness.Process
	gateway *gatewayState // nil for any other program
}

func (in *instance) writeFile(name, content string) (path string, err error) {
	if in.dir == "" {
		if in.dir, err = os.MkdirTemp(in.lab.dir, ""); err != nil {
			return "", err
		}
	}
	path = filepath.Join(in.dir, name)
	return path, os.WriteFile(path, []byte(content), 0o600)
}

// pickPort is for programs that cannot choose a free port themselves.
func (in *instance) pickPort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	in.address = listener.Addr().String()
	_, port, err := net.SplitHostPort(in.address)
	return port, errors.Join(err, listener.Close())
}

// launch starts a program and waits until it listens.
func (in *instance) launch(program string, args ...string) error {
	process, err := harness.Launch(harness.Command(program, args))
	if err != nil {
		return err
	}
	in.process = process
	for deadline := time.Now().Add(time.Minute); process.Running() && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", in.address); err == nil {
			return conn.Close()
		}
	}
	return fmt.Errorf("%s does not listen:\n%s%s", program, process.Stdout(), process.Stderr())
}

func (in *instance) stop() {
	if in.process != nil {
		in.process.Stop()
	}
	_ = os.RemoveAll(in.dir)
}
