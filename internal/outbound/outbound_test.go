package outbound

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAddressGuard(t *testing.T) {
	for address, allowed := range map[string]bool{
		"169.254.169.254:80": false, "[::ffff:169.254.0.1]:80": false, "[fe80::1%eth0]:80": false,
		"[64:ff9b::a9fe:a9fe]:80": false, "[fd00:ec2::254]:80": false, "100.100.100.200:80": false, "nonsense": false,
		"127.0.0.1:80": true, "10.0.0.1:443": true, "[::1]:80": true, "192.0.2.1:80": true, "[64:ff9b::c000:201]:80": true,
	} {
		if err := checkAddress(address); (err == nil) != allowed {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestOriginIgnoresSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"HTTPS://u:p@Shop.Example/a": "https://shop.example:443", "http://[::1]": "http://[::1]:80", "http://a:81": "http://a:81",
	} {
		if u, err := ParseURL(text); err != nil || Origin(u) != want {
			t.Errorf("%s gave %v, %v", text, u, err)
		}
	}
}

func TestBreakerOpensAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var breakers Breakers
		down := errors.New("down")
		try := func(origin string, result, want error) {
			t.Helper()
			if err := breakers.For(origin).Do(t.Context(), func() error { return result }); !errors.Is(err, want) {
				t.Fatalf("got %v, want %v", err, want)
			}
		}
		for range failuresToOpen {
			try("a", down, down)
		}
		try("a", nil, ErrCircuitOpen)
		try("b", nil, nil)
		time.Sleep(openFor + time.Millisecond)
		try("a", down, down)
		try("a", nil, ErrCircuitOpen)
		time.Sleep(openFor + time.Millisecond)
		try("a", nil, nil)
		try("a", down, down)
		try("a", nil, nil)
	})
}

func TestBreakerCountsTimeoutsButNotCancellations(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, cancels := range []bool{true, false} {
			breaker := newBreaker()
			for range failuresToOpen {
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				_ = breaker.Do(ctx, func() error {
					if cancels {
						cancel()
					}
					<-ctx.Done()
					return errors.New("gave up")
				})
				cancel()
			}
			if err := breaker.Do(t.Context(), func() error { return nil }); (err == nil) != cancels {
				t.Errorf("cancels=%v: got %v", cancels, err)
			}
		}
	})
}

func TestClosedKeepAliveConnectionCostsNoCall(t *testing.T) {
	var arrivals atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrivals.Add(1) }))
	defer server.Close()
	client := NewClient()
	defer client.Close()
	for i, c := range [][2]string{{"POST", "first"}, {"POST", "body"}, {"POST", ""}, {"GET", ""}, {"DELETE", ""}} {
		req, _ := http.NewRequestWithContext(t.Context(), c[0], server.URL, strings.NewReader(c[1]))
		resp, err := client.Do(req, newBreaker(), false)
		if err != nil || int(arrivals.Load()) != i+1 {
			t.Fatalf("%q: %v, with %d arrivals", c, err, arrivals.Load())
		}
		_ = resp.Body.Close()
		server.CloseClientConnections()
		for idle := client.pool.idle[serverOf(req.URL)][0]; !hungUp(idle.socket); {
			runtime.Gosched()
		}
	}
}
