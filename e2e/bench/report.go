package main

import (
	"fmt"
	"html"
	"math"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// markdown gives two tables: the figures against their goals, and what each side's calls cost.
func markdown(results []result) string {
	var out strings.Builder
	line := func(cells ...string) { fmt.Fprintf(&out, "| %s |\n", strings.Join(cells, " | ")) }

	line("Work", "Gateway", "Against", "Ratio", "Goal")
	line("---", "--:", "---", "--:", "---")
	for _, r := range results {
		for _, f := range r.figures {
			work, against, ratio, goal := r.work, "", "", f.goal.String()
			if f.label != "" {
				work += ": " + f.label
			}
			if f.theirs != nil {
				against = f.against + ": " + quantity(r.median(f.theirs), f.unit)
				ratio = number(r.median(f.ratio)) + "×"
				if !f.goal.met(r.median(f.ratio)) {
					goal += ", **missed**"
				}
			}
			line(work, quantity(r.median(f.ours), f.unit), against, ratio, goal)
		}
	}

	out.WriteString("\n")
	line("Row", "Side", "Calls/s", "p50 ms", "p99 ms", "CPU µs a call", "Postgres µs a call", "Peak MiB", "Postgres MiB")
	line("---", "---", "--:", "--:", "--:", "--:", "--:", "--:", "--:")
	for _, r := range results {
		for i, s := range r.sides {
			cell := func(field func(sample) float64) string {
				if value := r.median(func(samples round) float64 { return field(samples[i]) }); value != 0 {
					return number(value)
				}
				return ""
			}
			line(r.id, s.label,
				cell(func(s sample) float64 { return s.rate }),
				cell(func(s sample) float64 { return s.p50 }),
				cell(func(s sample) float64 { return s.p99 }),
				cell(func(s sample) float64 { return s.cpu * 1000 }),
				cell(func(s sample) float64 { return s.postgresCPU * 1000 }),
				cell(func(s sample) float64 { return s.memory }),
				cell(func(s sample) float64 { return s.postgresMemory }))
		}
	}
	return out.String()
}

// number keeps about three digits, and all those before the point.
func number(value float64) string {
	switch {
	case math.Abs(value) >= 100:
		return message.NewPrinter(language.English).Sprintf("%.0f", value)
	case math.Abs(value) >= 1:
		return fmt.Sprintf("%.3g", value)
	}
	return fmt.Sprintf("%.2g", value)
}

func quantity(value float64, unit string) string {
	if unit == perSecond || unit == "%" {
		return number(value) + unit
	}
	return number(value) + " " + unit
}

// chart draws the rates that have a goal as pairs of bars. Each pair has its own scale.
func chart(results []result) string {
	const width, left, longest, pitch = 760, 16, 480, 58
	var marks strings.Builder
	y := 44
	bar := func(y int, share float64, colour, label string) {
		length := max(1, longest*share)
		fmt.Fprintf(&marks, `<rect x="%d" y="%d" width="%.0f" height="13" fill="%s"/><text x="%.0f" y="%d">%s</text>`+"\n",
			left, y, length, colour, left+length+6, y+11, html.EscapeString(label))
	}
	for _, r := range results {
		f := r.figures[0]
		if f.unit != perSecond || f.goal.atLeast < 1 {
			continue
		}
		ours, theirs := r.median(f.ours), r.median(f.theirs)
		fmt.Fprintf(&marks, `<text x="%d" y="%d" font-weight="600">%s</text>`+"\n", left, y+10, html.EscapeString(strings.ReplaceAll(r.work, "`", "")))
		bar(y+16, ours/max(ours, theirs), "#1f6feb", fmt.Sprintf("Tool Gateway %s (%s×)", quantity(ours, f.unit), number(r.median(f.ratio))))
		bar(y+31, theirs/max(ours, theirs), "#9aa4af", f.against+" "+quantity(theirs, f.unit))
		y += pitch
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12" fill="#1f2328">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="%d" y="26" font-size="15" font-weight="600">Calls or listings a second (longer is better; each pair has its own scale)</text>
%s</svg>
`, width, y, left, marks.String())
}
