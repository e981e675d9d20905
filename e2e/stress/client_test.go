package stress

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tool-gateway/gateway/e2e/harness"
)

// load sends requests as cheaply as it can, and tallies how they ended. Unlike the harness it checks no bodies.
type load struct {
	url    string
	client *http.Client

	mu    sync.Mutex
	times map[string][]time.Duration // by ending
}

func newLoad(t *testing.T, url string) *load {
	var dials atomic.Uint32
	transport := &http.Transport{MaxIdleConnsPerHost: 1024, Dial: func(network, address string) (net.Conn, error) {
		var dialer net.Dialer
		if *full && runtime.GOOS == "linux" { // one address has too few ports
			dialer.LocalAddr = &net.TCPAddr{IP: net.IPv4(127, 0, 0, byte(2+dials.Add(1)%64))}
		}
		return dialer.Dial(network, address)
	}}
	t.Cleanup(transport.CloseIdleConnections)
	return &load{url: url, client: &http.Client{Transport: transport, Timeout: 5 * time.Minute}, times: map[string][]time.Duration{}}
}

// send returns how a request ended: its outcome, or else its status, or else its error.
func (l *load) send(key, method, path, body string, headers ...string) string {
	request, err := http.NewRequest(method, l.url+path, strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	request.Header.Set("Authorization", "Bearer "+key)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	started := time.Now()
	ending := endingOf(l.client.Do(request))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.times[ending] = append(l.times[ending], time.Since(started))
	return ending
}

func endingOf(response *http.Response, err error) string {
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		return err.Error()
	}
	if response.StatusCode == http.StatusTooManyRequests && response.Header.Get("Retry-After") == "" {
		return "429 without Retry-After"
	}
	if outcome := response.Header.Get("Gateway-Outcome"); outcome != "" {
		return outcome
	}
	return fmt.Sprint(response.StatusCode)
}

func use(id, name, input string) string {
	return `{"toolUseId":"` + id + `","name":"` + name + `","input":` + input + `}`
}

func (l *load) invoke(key, name, input string, headers ...string) string {
	return l.send(key, http.MethodPost, "/v1/invoke", use(harness.NewID(), name, input), headers...)
}

func (l *load) count(ending string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.times[ending])
}

func (l *load) total() (requests int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, times := range l.times {
		requests += len(times)
	}
	return requests
}

// want logs the tally, and fails unless the first of the endings occurred and none but these did.
func (l *load) want(t *testing.T, what string, endings ...string) {
	t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.times[endings[0]]) == 0 {
		t.Errorf("%s: none ended in %s", what, endings[0])
	}
	for ending, times := range l.times {
		slices.Sort(times)
		report := t.Logf
		if !slices.Contains(endings, ending) {
			report = t.Errorf
		}
		report("%s: %d × %s, median %v, slowest %v", what, len(times), ending, median(times).Round(time.Millisecond), times[len(times)-1].Round(time.Millisecond))
	}
}

func median[T float64 | time.Duration](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// together runs work for 0 to n-1 at once.
func together(n int, work func(i int)) {
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { work(i) })
	}
	group.Wait()
}

// repeatedly runs work, with a pause after each time, until stop is called.
func repeatedly(pause time.Duration, work func()) (stop func()) {
	var stopped atomic.Bool
	var group sync.WaitGroup
	group.Go(func() {
		for work(); !stopped.Load(); work() {
			time.Sleep(pause)
		}
	})
	return func() {
		stopped.Store(true)
		group.Wait()
	}
}
