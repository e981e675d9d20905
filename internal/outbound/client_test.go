package outbound

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// dropper reads each request to /drop and then drops it. Over TLS it offers HTTP/2.
func dropper(t *testing.T, secure bool) (*httptest.Server, *Client, chan *http.Request) {
	arrivals := make(chan *http.Request, 64)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if arrivals <- r; r.URL.Path == "/drop" {
			panic(http.ErrAbortHandler)
		}
	}))
	client := NewClient()
	if server.EnableHTTP2 = secure; secure {
		server.StartTLS()
		roots := server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
		client.pool.tls.RootCAs, client.repeatable.TLSClientConfig.RootCAs = roots, roots
	} else {
		server.Start()
	}
	t.Cleanup(server.Close)
	t.Cleanup(client.Close)
	return server, client, arrivals
}

func send(t *testing.T, client *Client, method, address, body string, repeatable bool) error {
	req, _ := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	req.Header.Set("Idempotency-Key", "k")
	req.Header.Set("X-Idempotency-Key", "k")
	resp, err := client.Do(req, newBreaker(), repeatable)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func TestSideEffectIsNeverResent(t *testing.T) {
	for _, secure := range []bool{false, true} {
		server, client, arrivals := dropper(t, secure)
		for _, method := range []string{"GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"} {
			for _, body := range []string{"", "{}"} {
				t.Run(fmt.Sprintf("tls=%v %s body=%s", secure, method, body), func(t *testing.T) {
					// Go resends only on a connection that it has used before.
					if err := send(t, client, method, server.URL, body, false); err != nil {
						t.Fatal(err)
					}
					warm := <-arrivals
					err := send(t, client, method, server.URL+"/drop", body, false)
					if err == nil || errors.As(err, new(NotSentError)) || len(arrivals) != 1 {
						t.Fatalf("got %v after %d arrivals", err, len(arrivals))
					}
					r := <-arrivals
					if r.RemoteAddr != warm.RemoteAddr || r.ProtoMajor != 1 {
						t.Errorf("it came by %s from %s, not on the connection from %s", r.Proto, r.RemoteAddr, warm.RemoteAddr)
					}
					needsLength := strings.HasPrefix(method, "P") || body != ""
					if r.Header.Get("Idempotency-Key") != "k" || r.TransferEncoding != nil || (r.Header["Content-Length"] != nil) != needsLength {
						t.Errorf("it came with %v and transfer encoding %q", r.Header, r.TransferEncoding)
					}
				})
			}
		}
	}
}

func TestOnlyRepeatableRequestsUseHTTP2(t *testing.T) {
	server, client, arrivals := dropper(t, true)
	for _, repeatable := range []bool{true, false} {
		if err := send(t, client, "POST", server.URL, "{}", repeatable); err != nil {
			t.Fatal(err)
		}
		if r := <-arrivals; (r.ProtoMajor == 2) != repeatable {
			t.Errorf("repeatable=%v came by %s", repeatable, r.Proto)
		}
	}
}

func TestUntrustedCertificateSendsNothing(t *testing.T) {
	server, _, arrivals := dropper(t, true)
	if err := send(t, NewClient(), "POST", server.URL, "{}", false); !errors.As(err, new(NotSentError)) || len(arrivals) > 0 {
		t.Errorf("got %v after %d arrivals", err, len(arrivals))
	}
}
