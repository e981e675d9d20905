package command

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/tool-gateway/gateway/internal/budget"
	"github.com/tool-gateway/gateway/internal/exec"
	"github.com/tool-gateway/gateway/internal/process"
	"github.com/tool-gateway/gateway/tool"
)

// run is what a finished child left.
type run struct {
	stdout, stderr bytes.Buffer
	exit           process.Exit
	lost           error
	// room is how many more bytes may be printed. It is negative after a flood.
	room atomic.Int64
}

// collect feeds the child and reads its output until its whole tree has ended.
func collect(ctx context.Context, child *process.Process, stdin []byte, limit int64) *run {
	r := &run{}
	r.room.Store(limit)
	if child.Stdin != nil {
		go func() {
			_, _ = child.Stdin.Write(stdin) // a child need not read its input
			_ = child.Stdin.Close()
		}()
	}
	var readers sync.WaitGroup
	var unread [2]error
	readers.Go(func() { _, unread[0] = r.stdout.ReadFrom(metered{budget.Growing(ctx, child.Stdout), &r.room, child}) })
	readers.Go(func() { _, unread[1] = r.stderr.ReadFrom(metered{budget.Growing(ctx, child.Stderr), &r.room, child}) })
	r.exit, r.lost = child.Wait()
	readers.Wait()
	// The child may have exited well while the end of its output waited for memory.
	if err := errors.Join(unread[:]...); r.lost == nil && errors.Is(err, budget.ErrOverloaded) {
		r.lost = errors.New("there was no memory for all the output of the command")
	}
	return r
}

// metered kills a child that prints more than there is room for.
type metered struct {
	stream io.Reader
	room   *atomic.Int64
	child  *process.Process
}

func (m metered) Read(buffer []byte) (int, error) {
	n, err := m.stream.Read(buffer)
	if m.room.Add(-int64(n)) < 0 {
		m.child.Kill()
		return 0, io.EOF
	}
	return n, err
}

func (c *command) result(ctx context.Context, r *run) tool.Result {
	switch {
	case r.room.Load() < 0:
		return exec.TooLarge(c.MaxResultBytes)
	case r.lost != nil:
		return r.failure(tool.Interrupted, r.lost.Error()+", which may have taken effect")
	case r.exit.Signal != 0 && ctx.Err() != nil:
		return r.failure(tool.Interrupted, "the command was stopped before it finished")
	case !slices.Contains(c.okCodes, r.exit.Code):
		return r.failure(tool.ToolError, "the command failed with "+r.exit.String())
	}
	var result tool.Result
	if c.toolUse {
		if result = exec.DecodeResult(r.stdout.Bytes()); !result.Failed() {
			return result
		}
	} else {
		result = printed(r.stdout.Bytes())
	}
	if r.stderr.Len() > 0 {
		result.Content = append(result.Content, tool.Content{Text: "stderr:\n" + text(r.stderr.Bytes())})
	}
	return result
}

func (r *run) failure(outcome tool.Outcome, message string) tool.Result {
	if r.stdout.Len() > 0 {
		message += "\nstdout:\n" + text(r.stdout.Bytes())
	}
	if r.stderr.Len() > 0 {
		message += "\nstderr:\n" + text(r.stderr.Bytes())
	}
	return tool.Result{Outcome: outcome, Content: []tool.Content{{Text: message}}}
}

// printed is standard output as a result: text, unless it is a picture or a PDF.
func printed(stdout []byte) tool.Result {
	if !utf8.Valid(stdout) {
		switch mediaType := http.DetectContentType(stdout); mediaType {
		case "image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf":
			return tool.Result{Outcome: tool.Success, Content: []tool.Content{tool.Binary(mediaType, stdout)}}
		}
	}
	return tool.Text(text(stdout))
}

func text(output []byte) string { return strings.ToValidUTF8(string(output), "\uFFFD") }
