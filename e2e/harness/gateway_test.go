package harness_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestReplicasShareKeysAndCalls(t *testing.T) {
	t.Parallel()
	g := harness.Start(t, harness.Tools("tools: [{name: sum, builtin: calc}]"))
	agent := g.Agent("bot", "*")
	replica := g.Replica()

	var calls sync.WaitGroup
	for range 60 { // more than a page
		calls.Go(func() { agent.On(replica).Invoke("sum", `{"expression":"6*7"}`).Want(tool.Success, "42") })
	}
	calls.Wait()
	if got := len(agent.Calls("tool=sum")); got != 60 {
		t.Errorf("got %d records, want 60", got)
	}
	if got := replica.Metric("gateway_tool_calls_total", "tool=sum", "outcome=success"); got != 60 {
		t.Errorf("the metric is %v, want 60", got)
	}
	agent.Get("/v1/keys").Problem(http.StatusForbidden)

	g.WriteTools("tools: [{name: total, builtin: calc}]")
	harness.Eventually(t, "the reload", func() bool { return g.Get("/v1/tools/total").Status == http.StatusOK })
}

func TestRestartKeepsAddressAndData(t *testing.T) {
	t.Parallel()
	g := harness.Start(t, harness.PrivatePostgres(), harness.Env("GATEWAY_ADMIN_KEY="))
	result := g.Invoke("echo", map[string]string{"message": "kept"}).Want(tool.Success)

	g.Kill()
	if _, err := g.Try(http.MethodGet, "/healthz", nil); err == nil {
		t.Fatal("a killed gateway answered")
	}
	if stderr := g.RestartFails(harness.Flags("--no-such-flag")); !strings.Contains(stderr, "--no-such-flag") {
		t.Errorf("the refusal was %q", stderr)
	}
	g.Restart()
	if got := g.Call(result.CallID).Result.Text(); got != "kept" {
		t.Errorf("the record holds %q", got)
	}
}
