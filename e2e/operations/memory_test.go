package operations

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

const large = 200 << 10

// send opens a connection and writes a request's head and as much body as is given. It reads nothing.
func send(t *testing.T, c harness.Client, path string, length int, body string) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(c.URL, "http://"))
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n"+
		"Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n\r\n%s", path, c.Key, length, body)
	must(t, err)
	return conn
}

func awaitCounted(t *testing.T, g *harness.Gateway, least int) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint(least, " bytes to be counted"), func() bool { return g.Metric("gateway_in_flight_bytes") >= float64(least) })
}

func awaitReleased(t *testing.T, g *harness.Gateway) {
	t.Helper()
	harness.Eventually(t, "all memory to be given back", func() bool { return g.Metric("gateway_in_flight_bytes") == 0 })
}

// The result is counted while a hook looks at it, whichever executor read it.
func TestEveryExecutorCountsItsResult(t *testing.T) {
	t.Parallel()
	text, proceed := strings.Repeat("x", large), make(chan struct{})
	server := mcp.NewServer(&mcp.Implementation{Name: "large"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "large", Description: "Large."}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
	})
	routes := http.NewServeMux()
	for path, plain := range map[string]bool{"/json": true, "/events": false} {
		routes.Handle(path, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{JSONResponse: plain}))
	}
	routes.HandleFunc("/large", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(large))
		_, _ = io.WriteString(w, text)
	})
	routes.HandleFunc("/hook", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case <-proceed:
		case <-r.Context().Done():
		}
		// A large verdict must not wait for the memory that its own call holds.
		_, _ = fmt.Fprintf(w, `{"decision":"allow","reason":%q}`, text)
	})
	upstream := httptest.NewServer(routes)
	t.Cleanup(upstream.Close)
	g := harness.Start(t, harness.Flags("--max-in-flight-bytes=100KiB"), harness.Tools(fmt.Sprintf(`
tools:
  - { name: webhook_large, description: Large., webhook: { url: "%[1]s/large" } }
  - { name: command_large, description: Large., command: [cat, %[2]q] }
  - { name: review, description: Waits., webhook: { url: "%[1]s/hook" } }
sources:
  - { name: json, mcp: { url: "%[1]s/json" } }
  - { name: events, mcp: { url: "%[1]s/events" } }
hooks:
  - { name: review, when: postToolCall, matcher: "*_large", tool: review }
`, upstream.URL, harness.WriteFile(t, "text", text))))
	harness.Eventually(t, "the sources' tools", func() bool { return len(g.Get("/v1/tools?q=large").Strings("tools.#.name")) == 4 })

	for _, name := range []string{"webhook_large", "command_large", "json_large", "events_large"} {
		var call sync.WaitGroup
		call.Go(func() { g.Invoke(name, nil).Want(tool.Success, "xxx") })
		awaitCounted(t, g, large)
		proceed <- struct{}{}
		call.Wait()
		awaitReleased(t, g)
	}
}

func TestLargeReadsAreRefusedWhileMemoryIsFull(t *testing.T) {
	t.Parallel()
	text, id := strings.Repeat("x", large), harness.NewID()
	g := harness.Start(t, harness.Flags("--max-in-flight-bytes=512KiB"), harness.Tools(fmt.Sprintf(`
tools:
  - { name: large, description: Large., command: [cat, %q] }
  - { name: guarded, description: Waits., approval: true, parameters: { text: { type: string } }, command: ["true"] }
`, harness.WriteFile(t, "text", text))))
	agent := g.Agent("bot", "*")
	record := agent.InvokeID(id, "large", nil).Want(tool.Success).CallID
	agent.MustPut("/v1/conversations/c/files/large.txt", text)
	awaitReleased(t, g)

	// A request that waits for approval gives its body's share back.
	var waiter sync.WaitGroup
	waiter.Go(func() { agent.Invoke("guarded", map[string]string{"text": text}).Want(tool.Success) })
	harness.Eventually(t, "the call to be stored", func() bool { return g.Metric("gateway_approvals_pending") == 1 })
	awaitReleased(t, g)
	pending := g.AwaitCall("outcome=pending_approval").ID
	awaitReleased(t, g)

	sender := send(t, agent, "/v1/invoke", large+1, text)
	awaitCounted(t, g, 512<<10)
	reads := []string{"/v1/calls/" + record, "/v1/calls?tool=large", "/v1/conversations/c/files/large.txt"}
	for _, path := range reads {
		agent.Get(path).Problem(http.StatusTooManyRequests, "--max-in-flight-bytes")
	}
	g.Post("/v1/calls/"+pending+"/approve", nil).Problem(http.StatusTooManyRequests)
	// Small requests go on, and so do calls that have run.
	agent.Call(agent.Invoke("calc", sum).Want(tool.Success).CallID)
	agent.InvokeID(id, "large", nil).Want(tool.Success, "xxx")
	agent.Invoke("read_result", map[string]string{"callId": record}).Want(tool.Success, "xxx")

	must(t, sender.Close())
	for _, path := range reads {
		if awaitReleased(t, g); !strings.Contains(string(agent.Get(path).Want(http.StatusOK).Body), text) {
			t.Errorf("%s lacks the whole value", path)
		}
	}
	awaitReleased(t, g)
	g.Post("/v1/calls/"+pending+"/approve", nil).Want(http.StatusOK)
	waiter.Wait()
}

func TestAnswerIsCountedUntilItsReaderGoes(t *testing.T) {
	t.Parallel()
	const size = 8 << 20 // more than a socket buffers
	image := harness.WriteFile(t, "image", "\x89PNG\r\n\x1a\n"+strings.Repeat("\xff", size))
	g := harness.Start(t, harness.Tools(fmt.Sprintf(`tools: [{ name: image, description: Large., command: [cat, %q] }]`, image)))
	// MCP carries media of any size.
	body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"image"}}`
	reader := send(t, g.Client, "/mcp", len(body), body)
	_, err := reader.Read(make([]byte, 1))
	must(t, err)
	if counted := g.Metric("gateway_in_flight_bytes"); counted < size {
		t.Errorf("%.0f bytes are counted", counted)
	}
	must(t, reader.Close())
	awaitReleased(t, g)
}

func TestConnectionsPastTheLimitWait(t *testing.T) {
	t.Parallel()
	g := harness.Start(t, harness.Flags("--max-connections=2"))
	first, _ := send(t, g.Client, "/v1/invoke", 1, ""), send(t, g.Client, "/v1/invoke", 1, "")
	body := g.Use("a", "calc", sum)
	third := send(t, g.Client, "/v1/invoke", len(body), body)
	must(t, third.SetReadDeadline(time.Now().Add(200*time.Millisecond)))
	if _, err := third.Read(make([]byte, 1)); !os.IsTimeout(err) {
		t.Fatalf("the third connection did not wait: %v", err)
	}
	must(t, first.Close())
	must(t, third.SetReadDeadline(time.Now().Add(time.Minute)))
	// Among so many, it is closed after its answer.
	if answer, err := io.ReadAll(third); err != nil || !strings.Contains(string(answer), `"42"`) {
		t.Errorf("got %q, %v", answer, err)
	}
}
