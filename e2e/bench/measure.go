package main

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// A row is one kind of work: the sides that do it, and the figures that compare them.
type row struct {
	id, work string
	sides    []side
	figures  []figure
}

// A side is a probe of a server. Within a row, sides whose servers have the same name share one.
type side struct {
	label  string
	server server
	probe  probe
}

// A probe measures a running server for about the given time.
type probe func(*instance, time.Duration) (sample, error)

// A sample is what one probe saw. Times are in milliseconds and sizes in MiB. What was not measured is 0.
type sample struct {
	rate                   float64 // calls a second
	p50, p99               float64
	cpu, postgresCPU       float64 // for each call
	allocated              float64 // for each call
	memory, postgresMemory float64
	share                  float64 // of the operations, that an import made into tools
}

// A round holds one sample for each side of a row.
type round []sample

type result struct {
	row
	rounds []round
}

// settle lets the calls that a load left in flight end before the next side's turn.
const settle = 250 * time.Millisecond

func (l *lab) measure(r row, rounds int, length time.Duration) (measured []round, err error) {
	running := map[string]*instance{}
	defer func() {
		for _, in := range running {
			if err == nil {
				err = in.checkLedger()
			}
			in.stop()
		}
	}()
	for _, s := range r.sides {
		if running[s.server.name] == nil {
			in := &instance{lab: l, peers: running}
			running[s.server.name] = in
			if err := s.server.start(in); err != nil {
				return nil, fmt.Errorf("start %s: %w", s.server.name, err)
			}
		}
	}

	play := func(length time.Duration, backwards bool) (round, error) {
		samples := make(round, len(r.sides))
		for i := range r.sides {
			if backwards {
				i = len(r.sides) - 1 - i
			}
			s := r.sides[i]
			taken, err := s.probe(running[s.server.name], length)
			if err := errors.Join(err, l.ctx.Err()); err != nil {
				return nil, fmt.Errorf("%s: %w", s.label, err)
			}
			samples[i] = taken
			time.Sleep(settle)
		}
		return samples, nil
	}
	if _, err := play(time.Second, false); err != nil { // to warm up
		return nil, err
	}
	for n := range rounds {
		samples, err := play(length, n%2 == 1)
		if err != nil {
			return nil, err
		}
		measured = append(measured, samples)
	}
	return measured, nil
}

// median applies read to each round.
func (r result) median(read reading) float64 {
	values := make([]float64, len(r.rounds))
	for i, samples := range r.rounds {
		values[i] = read(samples)
	}
	return median(values)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
