package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode"
	"unicode/utf16"

	"golang.org/x/term"
)

const progressInterval = 400 * time.Millisecond

// terminal returns the descriptor of a stream that is a terminal.
func terminal(stream any) (fd int, ok bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// printable spells out the characters that would command a terminal, or hide or reorder text, in
// the notation of JSON. Line breaks and tabs stay, so JSON keeps its meaning.
func printable(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		joiner := r == '\u200c' || r == '\u200d' // some scripts and emoji need them
		if r == '\n' || r == '\t' || joiner || !unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// oneLine is printable for a place where a line break could pass for another entry.
func oneLine(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(printable(text), "\n", `\n`), "\t", `\t`)
}

// notef tells the person something, apart from the command's output.
func (p *program) notef(format string, args ...any) {
	fmt.Fprintln(p.stderr, oneLine(fmt.Sprintf(format, args...)))
}

func (p *program) warn(warnings ...string) {
	for _, warning := range warnings {
		p.notef("warning: %s", warning)
	}
}

// progress shows on a terminal that slow work goes on. Print nothing until stop, which may be repeated.
func (p *program) progress(label string) (stop func()) {
	fd, ok := terminal(p.stderr)
	if !ok || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	const clearLine = "\r\x1b[K"
	stopped, started := make(chan struct{}), time.Now()
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for erase := ""; ; erase = clearLine {
			select {
			case <-stopped:
				fmt.Fprint(p.stderr, erase)
				return
			case <-time.After(progressInterval):
				// A line that wraps could not be erased.
				width, _, _ := term.GetSize(fd)
				fmt.Fprintf(p.stderr, "%s%s (%s)", clearLine, clip(oneLine(label), max(width-14, 20)), time.Since(started).Truncate(time.Second))
			}
		}
	})
	return sync.OnceFunc(func() {
		close(stopped)
		drawing.Wait()
	})
}

func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}
