package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tool-gateway/gateway/internal/rawjson"
)

const cellWidth = 72

// printJSON keeps the digits and the order of keys of a [jsontext.Value].
func (p *program) printJSON(value any) error {
	encoded, err := json.Marshal(value, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return p.println(string(encoded))
}

func (p *program) println(text string) error {
	_, err := fmt.Fprintln(p.stdout, printable(text))
	return err
}

// show prints the gateway's answer for a script, or else what forPeople makes of it.
func (s *session) show(raw []byte, forPeople func() error) error {
	if s.json {
		return s.printJSON(jsontext.Value(raw))
	}
	return forPeople()
}

// confirm reports a change. A script gets the gateway's answer, if there was one.
func (s *session) confirm(raw []byte, format string, args ...any) error {
	if s.json && raw == nil {
		return nil
	}
	return s.show(raw, func() error { return s.println(oneLine(fmt.Sprintf(format, args...))) })
}

// table prints one row for each entry, under headings that are separated by spaces.
func table[T any](p *program, what, headings string, entries []T, row func(T) []string) error {
	if len(entries) == 0 {
		p.notef("No %s.", what)
		return nil
	}
	out := newColumns(p.stdout)
	fmt.Fprintln(out, strings.ReplaceAll(headings, " ", "\t"))
	for _, entry := range entries {
		cells := row(entry)
		for i, cell := range cells {
			cells[i] = cmp.Or(oneLine(cell), "-")
		}
		fmt.Fprintln(out, strings.Join(cells, "\t"))
	}
	return out.Flush()
}

func newColumns(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) }

// printFields prints a JSON object's members, one a line, and nothing of them left out.
func (p *program) printFields(object []byte, except ...string) error {
	out := newColumns(p.stdout)
	for _, member := range rawjson.Members(object) {
		if !slices.Contains(except, member.Name) {
			fmt.Fprintf(out, "%s:\t%s\n", oneLine(member.Name), oneLine(rawjson.Text(member.Value)))
		}
	}
	return out.Flush()
}

// summary is the start of a text, to fit a table.
func summary(text string) string { return clip(strings.Join(strings.Fields(text), " "), cellWidth) }

func clip(text string, width int) string {
	count, cut := 0, 0
	for i := range text {
		if count++; count == width {
			cut = i
		} else if count > width {
			return text[:cut] + "…"
		}
	}
	return text
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// indented sets untrusted text apart, so that it cannot pass for the lines around it.
func indented(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimRight(printable(text), "\n"), "\n", "\n  ")
}
