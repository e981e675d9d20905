// Command bench measures the gateway beside its peers, and prints the figures as Markdown.
//
//	go run ./e2e/bench [-rows webhook-256,turn-*] [-rounds 5] [-seconds 5] [-svg chart.svg]
//
// It needs Linux, nginx, wrk, webhook and npm, and keeps MCP Toolbox and GitHub's API
// description in the user's cache directory. All load goes to loopback.
//
// Each row gets fresh servers. The gateway has its default settings and its private Postgres.
// The sides of a row take turns, and a ratio is the median of the rounds' ratios. A wrong
// answer, or a ledger that disagrees with the answers, fails the row.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tool-gateway/gateway/internal/spec"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	globs := flag.String("rows", "*", "the rows to measure, as `globs` separated by commas")
	rounds := flag.Int("rounds", 5, "rounds for each row")
	seconds := flag.Int("seconds", 5, "length of each side's turn in a round")
	svg := flag.String("svg", "", "also write a chart to this `file`")
	binary := flag.String("gateway", "", "measure this `binary` instead of building one")
	list := flag.Bool("list", false, "list the rows and exit")
	flag.Parse()
	if *rounds < 1 || *seconds < 1 {
		return errors.New("-rounds and -seconds must be at least 1")
	}
	rows, err := choose(table(), strings.Split(*globs, ","))
	if err != nil {
		return err
	}
	if *list {
		for _, r := range rows {
			fmt.Printf("%-24s %s\n", r.id, r.work)
		}
		return nil
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	l, err := newLab(ctx, *binary)
	if err != nil {
		return err
	}
	defer l.close()

	var results []result
	var failures []error
	for i, r := range rows {
		if ctx.Err() != nil {
			break
		}
		log.Printf("[%d/%d] %s", i+1, len(rows), r.id)
		measured, err := l.measure(r, *rounds, time.Duration(*seconds)*time.Second)
		if err != nil {
			failures = append(failures, fmt.Errorf("row %s failed: %w", r.id, err))
			continue
		}
		results = append(results, result{r, measured})
	}
	fmt.Printf("%s Medians of %d rounds of %d s.\n\n%s", describeMachine(), *rounds, *seconds, markdown(results))
	if *svg != "" {
		failures = append(failures, os.WriteFile(*svg, []byte(chart(results)), 0o644))
	}
	return errors.Join(append(failures, ctx.Err())...)
}

func choose(rows []row, globs []string) ([]row, error) {
	for _, glob := range globs {
		if !slices.ContainsFunc(rows, func(r row) bool { return spec.Match(glob, r.id) }) {
			return nil, fmt.Errorf("no row matches %q; -list shows them", glob)
		}
	}
	return slices.DeleteFunc(rows, func(r row) bool {
		return !slices.ContainsFunc(globs, func(glob string) bool { return spec.Match(glob, r.id) })
	}), nil
}
