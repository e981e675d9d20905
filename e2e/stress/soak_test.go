package stress

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tool-gateway/gateway/e2e/harness"
)

// TestSoak compares the second fifth of a long mixed load with its last.
func TestSoak(t *testing.T) {
	const samples = 60
	s := newSite(t, 200<<10, harness.Flags("--retention", sized("1s", "1m")))
	l := newLoad(t, s.URL)
	mix := []func(id string){
		func(string) { l.invoke(s.key, "calc", `{"expression":"6*7"}`) },
		func(id string) { l.invoke(s.key, "invented_"+id, `{}`) },
		func(string) { l.invoke(s.key, "rows", `{"rows":[{}]}`) },
		func(id string) {
			for range 2 {
				l.send(s.key, http.MethodPost, "/v1/invoke", use(id, "small", `{}`), "Gateway-Conversation", id)
			}
		},
		func(id string) {
			l.send(s.key, http.MethodPost, "/v1/turns?format=anthropic", `{"role":"assistant","content":[{"type":"tool_use","id":"`+id+`","name":"small","input":{}}]}`)
		},
		func(string) {
			l.send(s.key, http.MethodPost, "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"small"}}`,
				"Content-Type", "application/json", "Accept", "application/json, text/event-stream")
		},
		func(string) { l.send(s.key, http.MethodGet, "/v1/calls?tool=small&limit=5", "") },
	}
	rarer := []func(id string){
		func(string) { l.invoke(s.key, "text", `{}`) },
		func(string) { l.invoke(s.key, "print", `{}`) },
		func(string) { l.invoke(s.key, "small", `{}`, "Prefer", "respond-async, wait=60") },
		func(id string) {
			l.send(s.key, http.MethodPut, "/v1/conversations/"+id+"/files/notes.txt", strings.Repeat("note ", 1000))
		},
		func(id string) {
			l.send(s.Key, http.MethodPut, "/v1/tools/changing", `{"description":"`+id+`","builtin":"calc"}`)
		},
	}
	var stops []func()
	for pause, kinds := range map[time.Duration][]func(string){100 * time.Millisecond: mix, time.Second: rarer} {
		for _, kind := range kinds {
			stops = append(stops, repeatedly(pause, func() { kind(harness.NewID()) }))
		}
	}

	// Each gauge may rise by a fixed amount, for caches and pools that fill late. The heap's target follows what is live.
	allowed := map[string]float64{"process_resident_memory_bytes": 16 << 20, "go_memstats_next_gc_bytes": 8 << 20, "go_goroutines": 10, "process_open_fds": 5}
	readings := map[string][]float64{}
	for range samples {
		time.Sleep(sized(time.Second, 10*time.Minute) / samples)
		for gauge := range allowed {
			readings[gauge] = append(readings[gauge], s.Metric(gauge))
		}
	}
	together(len(stops), func(i int) { stops[i]() })
	l.want(t, "requests", "success", "unknown_tool", "invalid_input", "200", "201")
	for gauge, values := range readings {
		early, late := median(values[samples/5:2*samples/5]), median(values[4*samples/5:])
		if t.Logf("%s: %.0f early, %.0f late", gauge, early, late); *full && late > early+allowed[gauge] {
			t.Errorf("%s grew: %.0f", gauge, values)
		}
	}
	s.awaitIdle(t)
}
