package stress

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
)

const heldTools = 4

// site is a gateway with tools of each weight, and the server behind them.
type site struct {
	*harness.Gateway
	key string
	// held counts the calls that have reached the tools held_N, which answer after release.
	held    atomic.Int64
	release func()
}

// newSite uses the private Postgres at full size. Its large tools give resultBytes that do not compress.
func newSite(t *testing.T, resultBytes int, options ...harness.Option) *site {
	random := make([]byte, resultBytes)
	_, _ = rand.Read(random)
	text := []byte(base64.StdEncoding.EncodeToString(random)[:resultBytes])
	image := append([]byte("\x89PNG\r\n\x1a\n"), random[8:]...)

	released := make(chan struct{})
	s := &site{release: sync.OnceFunc(func() { close(released) })}
	routes := http.NewServeMux()
	serve := func(path, mediaType string, body []byte) {
		routes.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", mediaType)
			w.Header().Set("Content-Length", strconv.Itoa(len(body)))
			_, _ = w.Write(body)
		})
	}
	serve("/small", "application/json", []byte(`{"id":7,"status":"shipped"}`))
	serve("/text", "text/plain", text)
	serve("/image", "image/png", image)
	routes.HandleFunc("/held", func(http.ResponseWriter, *http.Request) {
		s.held.Add(1)
		<-released
	})
	upstream := httptest.NewServer(routes)
	t.Cleanup(upstream.Close)
	t.Cleanup(s.release)

	tools := fmt.Sprintf(`
sources:
  - { name: files, builtin: workspace }
tools:
  - { name: small, description: Small., webhook: { url: "%[1]s/small" } }
  - { name: text, description: Large text., webhook: { url: "%[1]s/text" } }
  - { name: image, description: Large image., webhook: { url: "%[1]s/image" } }
  - { name: print, description: Large output., command: [cat, %[2]q] }
  - name: rows
    description: Takes many values.
    inputSchema: { type: object, properties: { rows: { type: array, items: { type: object, required: [b] } } } }
    webhook: { url: "%[1]s/small" }
`, upstream.URL, harness.WriteFile(t, "output", string(text)))
	for i := range heldTools {
		tools += fmt.Sprintf("  - { name: held_%d, description: Waits., timeout: 5m, webhook: { url: \"%s/held\" } }\n", i, upstream.URL)
	}
	if options = append(options, harness.Tools(tools)); *full {
		options = append(options, harness.PrivatePostgres())
	}
	s.Gateway = harness.Start(t, options...)
	s.key = s.Agent("bot", "*").Key
	return s
}

func (s *site) awaitIdle(t *testing.T) {
	t.Helper()
	harness.Eventually(t, "nothing to be in flight", func() bool {
		return s.Metric("gateway_in_flight_bytes")+s.Metric("gateway_tool_calls_in_flight") == 0
	})
}
