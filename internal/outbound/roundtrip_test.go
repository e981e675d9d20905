package outbound

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func post(ctx context.Context, client *Client, url, body string) (string, error) {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	resp, err := client.Do(req, newBreaker(), false)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	return fmt.Sprint(resp.StatusCode, " ", string(answer)), err
}

// scripted answers every request with the same bytes, and counts its connections.
func scripted(t *testing.T, answer string) (url string, connections *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	connections = new(atomic.Int32)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			go func() {
				defer conn.Close()
				requests := bufio.NewReader(conn)
				for req, err := http.ReadRequest(requests); err == nil; req, err = http.ReadRequest(requests) {
					_, _ = io.Copy(io.Discard, req.Body)
					if _, _ = io.WriteString(conn, answer); strings.HasPrefix(answer, "HTTP/1.0") {
						return
					}
				}
			}()
		}
	}()
	return "http://" + listener.Addr().String(), connections
}

func TestAConnectionIsReusedOnlyAfterAWholeAnswer(t *testing.T) {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write([]byte("hi"))
	_ = zipper.Close()
	const ok = "HTTP/1.1 200 OK\r\n"
	for name, c := range map[string]struct {
		answer, want string
		connections  int32
	}{
		"length":         {ok + "Content-Length: 2\r\n\r\nhi", "200 hi", 1},
		"chunks":         {ok + "Transfer-Encoding: chunked\r\n\r\n1\r\nh\r\n1\r\ni\r\n0\r\nSum: 1\r\n\r\n", "200 hi", 1},
		"gzip":           {fmt.Sprintf(ok+"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s", zipped.Len(), &zipped), "200 hi", 1},
		"interim":        {"HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n", "204 ", 1},
		"told to close":  {ok + "Connection: close\r\nContent-Length: 2\r\n\r\nhi", "200 hi", 3},
		"ends by close":  {"HTTP/1.0 200 OK\r\n\r\nhi", "200 hi", 3},
		"second answer":  {ok + "Content-Length: 2\r\n\r\nhi" + ok + "Content-Length: 2\r\n\r\nno", "200 hi", 3},
		"cut short":      {"HTTP/1.0 200 OK\r\nContent-Length: 9\r\n\r\nhi", "unexpected EOF", 3},
		"endless header": {ok + "A: " + strings.Repeat("a", 2*maxHeaderBytes), errLongHeaders.Error(), 3},
	} {
		t.Run(name, func(t *testing.T) {
			url, connections := scripted(t, c.answer)
			client := NewClient()
			defer client.Close()
			for range 3 {
				got, err := post(t.Context(), client, url, "{}")
				if err != nil {
					got = err.Error()
				}
				if got != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
			}
			if connections.Load() != c.connections {
				t.Errorf("%d connections, want %d", connections.Load(), c.connections)
			}
		})
	}
}

func TestAServerMayAnswerBeforeItHasReadALongBody(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/refuse" {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			return
		}
		_ = http.NewResponseController(w).EnableFullDuplex()
		_, _ = io.Copy(w, r.Body)
	}))
	defer server.Close()
	client, body := NewClient(), strings.Repeat("x", 16<<20)
	defer client.Close()
	for path, want := range map[string]string{"/refuse": "413 ", "/echo": "200 " + body} {
		if got, err := post(t.Context(), client, server.URL+path, body); err != nil || got != want {
			t.Errorf("%s: got %.20q, %v", path, got, err)
		}
	}
}

func TestAnEndedContextStopsTheWaitForAnAnswer(t *testing.T) {
	for _, headersFirst := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if headersFirst {
				_ = http.NewResponseController(w).Flush()
			}
			cancel()
			<-r.Context().Done()
		}))
		if _, err := post(ctx, NewClient(), server.URL, ""); !errors.Is(err, context.Canceled) || errors.As(err, new(NotSentError)) {
			t.Errorf("headers first: %v: got %v", headersFirst, err)
		}
		server.Close()
	}
}
