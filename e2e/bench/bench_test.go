package main

import (
	"encoding/json"
	"encoding/xml"
	"strings"
	"testing"
)

func TestRatioIsTheMedianOfTheRounds(t *testing.T) {
	r := result{
		row: versus("id", "Work <here>", side{label: "gateway"}, side{label: "peer"}, 2),
		// The ratio of the medians would be 2, and meet the goal.
		rounds: []round{{{rate: 1500}, {rate: 1000}}, {{rate: 4000}, {rate: 2000}}, {{rate: 4500}, {rate: 3000}}},
	}
	const want = "| Work <here> | 4,000/s | peer: 2,000/s | 1.5× | ≥ 2×, **missed** |"
	if got := markdown([]result{r}); !strings.Contains(got, want) {
		t.Errorf("want %s in:\n%s", want, got)
	}
	var drawn struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal([]byte(chart([]result{r})), &drawn); err != nil || len(drawn.Texts) != 4 || drawn.Texts[1] != r.work {
		t.Errorf("the chart has the texts %q: %v", drawn.Texts, err)
	}
}

func TestLedgerMustAgreeWithTheAnswers(t *testing.T) {
	for _, c := range []struct {
		recorded map[string]int
		agrees   bool
	}{
		{map[string]int{"success": 100}, true},
		{map[string]int{"success": 102, "canceled": 2}, true},
		{map[string]int{"success": 99, "running": 1}, false},
		{map[string]int{"success": 105}, false},
		{nil, false},
	} {
		if err := compareRecords(c.recorded, map[string]int{"success": 100}, 4); (err == nil) != c.agrees {
			t.Errorf("%v: got %v", c.recorded, err)
		}
	}
}

func TestTable(t *testing.T) {
	for _, r := range table() {
		if chosen, err := choose(table(), []string{r.id}); err != nil || len(chosen) != 1 {
			t.Errorf("%s names %d rows: %v", r.id, len(chosen), err)
		}
		// This panics if a figure reads a side that its row lacks.
		markdown([]result{{r, []round{make(round, len(r.sides))}}})
	}
	for _, format := range turnFormats() {
		if body := format.turn("lookup").body; !json.Valid([]byte(body)) || strings.Count(body, freshID) != turnSize {
			t.Errorf("the turn for %s is %s", format.name, body)
		}
	}
}
