package main

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

//go:embed load.lua
var loadScript string

// freshID stands for an id that is new in each request. It is as long as the seed and counter that replace it.
const freshID = "FRESHIDFRESHIDFRESHIDX"

// A load is a request for wrk to repeat, and what each one must bring about.
type load struct {
	method, path, body string
	headers            []string
	admin              bool
	calls              int // in one request

	// A right answer holds marker at least markers times.
	marker  string
	markers int
	// outcome is that of each call's record, or empty if calls leave none.
	outcome string
}

// at repeats the load on this many connections.
func (l load) at(connections int) probe {
	return func(in *instance, length time.Duration) (sample, error) {
		before, err := in.usage()
		if err != nil {
			return sample{}, err
		}
		run, err := l.run(in, connections, length)
		if err != nil {
			return sample{}, err
		}
		after, err := in.usage()
		if err != nil {
			return sample{}, err
		}
		calls := float64(run.requests * l.calls)
		in.expectRecords(l.outcome, run.requests*l.calls, connections*l.calls)
		return sample{
			rate: calls / float64(run.micros) * 1e6, p50: float64(run.p50) / 1000, p99: float64(run.p99) / 1000,
			cpu: (after.cpu - before.cpu) / calls, postgresCPU: (after.postgresCPU - before.postgresCPU) / calls,
			allocated: (after.allocated - before.allocated) / calls,
			memory:    after.memory, postgresMemory: after.postgresMemory,
		}, nil
	}
}

func (l load) text(in *instance) string {
	lines := append([]string{l.method + " " + l.path + " HTTP/1.1", "Host: " + in.address}, l.headers...)
	if key := in.key(l.admin); key != "" {
		lines = append(lines, "Authorization: Bearer "+key)
	}
	return strings.Join(append(lines, "Content-Length: "+strconv.Itoa(len(l.body)), "", l.body), "\r\n")
}

// wrkRun has its times in microseconds.
type wrkRun struct{ requests, micros, p50, p99, wrong, unanswered int }

func (l load) run(in *instance, connections int, length time.Duration) (run wrkRun, err error) {
	script, err := in.writeFile("load.lua", loadScript)
	if err != nil {
		return run, err
	}
	request, err := in.writeFile("request.txt", l.text(in))
	if err != nil {
		return run, err
	}
	output, err := exec.CommandContext(in.lab.ctx, "wrk", "--threads=1", "--timeout=30s", "--script="+script,
		fmt.Sprintf("--connections=%d", connections), fmt.Sprintf("--duration=%.0fs", length.Seconds()),
		"http://"+in.address, "--", request, freshID, rand.Text()[:12], l.marker, strconv.Itoa(l.markers)).CombinedOutput()
	if err != nil {
		return run, fmt.Errorf("wrk: %w\n%s", err, output)
	}
	_, report, _ := strings.Cut(string(output), "\nRESULT ")
	figures, example, _ := strings.Cut(report, "\n")
	if _, err := fmt.Sscan(figures, &run.requests, &run.micros, &run.p50, &run.p99, &run.wrong, &run.unanswered); err != nil {
		return run, fmt.Errorf("wrk's report: %w\n%s", err, output)
	}
	switch {
	case run.wrong > 0:
		return run, fmt.Errorf("%d of %d answers were wrong, such as: %s", run.wrong, run.requests, example)
	case run.unanswered > 0 || run.requests == 0:
		return run, fmt.Errorf("%d requests were answered, and %d failed or timed out", run.requests, run.unanswered)
	}
	return run, nil
}
