package main

// A figure is one line of the table: a reading of the gateway, and what it is held against.
type figure struct {
	label, unit string
	ours        reading
	against     string
	theirs      reading // nil if the figure stands alone
	goal        goal
}

// A reading takes one number from a round.
type reading func(round) float64

func rate(side int) reading   { return func(r round) float64 { return r[side].rate } }
func p50(side int) reading    { return func(r round) float64 { return r[side].p50 } }
func p99(side int) reading    { return func(r round) float64 { return r[side].p99 } }
func memory(side int) reading { return func(r round) float64 { return r[side].memory } }

func fixed(value float64) reading { return func(round) float64 { return value } }

func (f figure) ratio(r round) float64 { return f.ours(r) / f.theirs(r) }

// A goal bounds the ratio of ours to theirs. The zero value sets none.
type goal struct{ atLeast, atMost float64 }

func (g goal) met(ratio float64) bool {
	return ratio >= g.atLeast && (g.atMost == 0 || ratio <= g.atMost)
}

func (g goal) String() string {
	switch {
	case g.atLeast != 0:
		return "≥ " + number(g.atLeast) + "×"
	case g.atMost != 0:
		return "≤ " + number(g.atMost) + "×"
	}
	return ""
}

const perSecond = "/s"

// versus is a row that compares the rates of two sides. A factor of 0 sets no goal.
func versus(id, work string, ours, theirs side, factor float64, more ...figure) row {
	rates := figure{unit: perSecond, ours: rate(0), against: theirs.label, theirs: rate(1), goal: goal{atLeast: factor}}
	return row{id, work, []side{ours, theirs}, append([]figure{rates}, more...)}
}

// within holds a reading to a fixed budget.
func within(label, unit string, ours reading, budget float64) figure {
	return figure{label, unit, ours, "budget", fixed(budget), goal{atMost: 1}}
}
