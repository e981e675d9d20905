package stress

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

const memoryCap = 1 << 30

// overload is one gateway under one kind of too much.
type overload struct {
	*site
	// At full size the first three are the default limits.
	inFlight, resultBytes, bodyBytes, crowd int
}

func TestOverload(t *testing.T) {
	for _, scenario := range []struct {
		name string
		run  func(overload, *testing.T)
	}{
		{"calls", overload.calls},
		{"results", overload.results},
		{"stored values", overload.storedValues},
		{"slow readers", overload.slowReaders},
		{"slow senders", overload.slowSenders},
		{"dense inputs", overload.denseInputs},
	} {
		t.Run(scenario.name, func(t *testing.T) {
			o := overload{inFlight: sized(32, 4096), resultBytes: sized(256<<10, 16<<20), bodyBytes: sized(128<<10, 8<<20), crowd: sized(16, 200)}
			o.site = newSite(t, o.resultBytes, harness.Flags(sized([]string{"--max-in-flight=32", "--max-in-flight-bytes=4MiB", "--max-connections=80"}, nil)...))
			scenario.run(o, t)

			o.awaitIdle(t)
			o.As(o.key).Invoke("text", nil).Want(tool.Success)
			if *full {
				peak := peakMemory(t, o.Process().PID())
				if t.Logf("peak memory: %d MiB", peak>>20); peak > memoryCap {
					t.Errorf("that is over the cap of %d MiB", memoryCap>>20)
				}
			}
		})
	}
}

func peakMemory(t *testing.T, pid int) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(t, err)
	kibibytes, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	must(t, err)
	return kibibytes << 10
}

// bystander makes small calls until the function it returns is called. They must all succeed.
func (o overload) bystander(t *testing.T) (stop func()) {
	l := newLoad(t, o.URL)
	halt := repeatedly(20*time.Millisecond, func() { l.invoke(o.key, "small", `{}`) })
	return func() {
		halt()
		l.want(t, "small calls meanwhile", "success")
	}
}

// calls offers ten times the limit while no tool answers, over more connections than the gateway accepts.
func (o overload) calls(t *testing.T) {
	var keys [heldTools]string
	for i := range keys {
		keys[i] = o.Agent(fmt.Sprint("caller_", i), "*").Key
	}
	l, offered := newLoad(t, o.URL), 10*o.inFlight
	descriptors := make(chan struct{}, 3*o.inFlight)
	stop := repeatedly(10*time.Millisecond, func() {
		if l.total()+int(o.held.Load()) >= offered {
			o.release()
		}
	})
	together(offered, func(i int) {
		descriptors <- struct{}{}
		defer func() { <-descriptors }()
		l.invoke(keys[i%heldTools], fmt.Sprint("held_", i%heldTools), `{}`)
	})
	stop()
	if l.want(t, "calls", "429", "503", "success"); l.count("success") != o.inFlight {
		t.Errorf("%d calls ran, but the limit is %d", l.count("success"), o.inFlight)
	}
	l.client.CloseIdleConnections()
}

func (o overload) results(t *testing.T) {
	defer o.bystander(t)()
	l := newLoad(t, o.URL)
	together(o.crowd, func(i int) { l.invoke(o.key, []string{"text", "text", "image", "print"}[i%4], `{}`) })
	l.want(t, "largest results", "success")
}

func (o overload) storedValues(t *testing.T) {
	const file = "/v1/conversations/c/files/large.bin"
	agent, id := o.As(o.key), harness.NewID()
	record := agent.InvokeID(id, "text", `{}`).Want(tool.Success).CallID
	agent.MustPut(file, make([]byte, 4*o.resultBytes))
	defer o.bystander(t)()
	reads, calls := newLoad(t, o.URL), newLoad(t, o.URL)
	together(o.crowd, func(i int) {
		switch i % 5 {
		case 0:
			calls.send(o.key, http.MethodPost, "/v1/invoke", use(id, "text", `{}`))
		case 1:
			calls.invoke(o.key, "read_result", `{"callId":"`+record+`"}`)
		default:
			reads.send(o.key, http.MethodGet, []string{file, "/v1/calls?tool=text", "/v1/calls/" + record}[i%5-2], "")
		}
	})
	if reads.count("429") == 0 {
		reads.want(t, "records and downloads", "200")
	} else {
		reads.want(t, "records and downloads", "429", "200")
	}
	calls.want(t, "replays and read_result", "success", "429", "timeout", "unavailable")
}

// stall opens a connection, sends text and reads nothing.
func (o overload) stall(t *testing.T, text ...string) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(o.URL, "http://"))
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(2*time.Minute)))
	for _, part := range text {
		_, _ = io.WriteString(conn, part) // the gateway may have refused it by now
	}
	return conn
}

func (o overload) head(path string, length int) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n"+
		"Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n\r\n", path, o.key, length)
}

// slowReaders ask for images over MCP, which carries them whole, and never read. The gateway has to hang up on them.
func (o overload) slowReaders(t *testing.T) {
	defer o.bystander(t)()
	const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"image"}}`
	conns := make([]net.Conn, o.crowd)
	for i := range conns {
		conns[i] = o.stall(t, o.head("/mcp", len(body)), body)
	}
	ended := func(labels ...string) int {
		return int(o.Metric("gateway_tool_calls_total", append(labels, "tool=image")...))
	}
	// At full size that is more answers than fit in memory, so some readers must have been dropped.
	harness.Eventually(t, "the first answers", func() bool { return ended() >= sized(1, 16) })
	for _, conn := range conns {
		_ = conn.Close()
	}
	harness.Eventually(t, "every call to end", func() bool { return ended() == o.crowd })
	if lost := ended("outcome=timeout"); lost > 0 {
		t.Errorf("%d calls timed out because other callers would not read", lost)
	}
}

// slowSenders stop just short of the largest body, or in the headers. At full size the gateway has to hang up on them.
func (o overload) slowSenders(t *testing.T) {
	defer o.bystander(t)()
	body := strings.Repeat(" ", o.bodyBytes-1)
	conns := make([]net.Conn, sized(2, 20)*o.crowd)
	together(len(conns), func(i int) {
		if i < o.crowd {
			conns[i] = o.stall(t, o.head("/v1/invoke", o.bodyBytes), body)
		} else {
			conns[i] = o.stall(t, "POST /v1/invoke HTTP/1.1\r\nHost: ")
		}
	})
	started := time.Now()
	for _, conn := range conns {
		if !*full {
			_ = conn.Close()
		} else if _, err := conn.Read(make([]byte, 1)); os.IsTimeout(err) {
			t.Fatal("a slow sender was neither answered nor dropped")
		}
	}
	t.Logf("%d slow senders were gone after %v", len(conns), time.Since(started).Round(time.Second))
}

// denseInputs are the costliest to check: tiny objects that are all wrong. Some are just small enough to be explained.
func (o overload) denseInputs(t *testing.T) {
	defer o.bystander(t)()
	l := newLoad(t, o.URL)
	largest := (o.bodyBytes - 200) / len(`{"a":1},`)
	var inputs []string
	for _, rows := range []int{largest, largest / 5} {
		inputs = append(inputs, `{"rows":[`+strings.Repeat(`{"a":1},`, rows)+`{}]}`)
	}
	together(o.crowd/8, func(i int) { l.invoke(o.key, "rows", inputs[i%2]) })
	l.want(t, "dense inputs", "invalid_input", "429")
}
