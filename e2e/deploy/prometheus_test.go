//go:build full

package deploy_test

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func TestAlertRules(t *testing.T) {
	t.Parallel()
	tests := shipped(t, "prometheus/alerts_test.yaml")
	run(t, "promtool", "test", "rules", tests)
	cases, manual := read(t, tests), read(t, filepath.Join(harness.Root(t), "docs/observability.md"))
	for _, alert := range regexp.MustCompile(`- alert: (\w+)`).FindAllStringSubmatch(read(t, shipped(t, "prometheus/alerts.yaml")), -1) {
		equal(t, alert[1]+" is tested", strings.Contains(cases, "alertname: "+alert[1]+"\n"), true)
		equal(t, alert[1]+" is in the manual", strings.Contains(manual, "`"+alert[1]+"`"), true)
	}
}

// metricsKey makes a key as the Compose file does, and returns its file.
func metricsKey(t *testing.T, g *harness.Gateway) string {
	path := harness.WriteFile(t, "metrics.key", "revoked")
	renew := func() string {
		output(t, harness.Command("sh", []string{shipped(t, "compose/metrics-key.sh"), g.URL, path}, "GATEWAY_ADMIN_KEY="+g.Key))
		return read(t, path)
	}
	key := renew()
	equal(t, "a working key is kept", renew() == key, true)
	g.As(key).Get("/v1/calls").Problem(http.StatusForbidden)
	return path
}

// startPrometheus uses the Compose file's configuration. It returns a reader of its API, which gives nothing until that is up.
func startPrometheus(t *testing.T, one, two *harness.Gateway) (get func(path string) gjson.Result) {
	config := strings.NewReplacer("15s", "500ms", "/keys/metrics.key", metricsKey(t, one),
		"/etc/prometheus/alerts.yaml", shipped(t, "prometheus/alerts.yaml"),
		"gateway-1:8080", strings.TrimPrefix(one.URL, "http://"), "gateway-2:8080", strings.TrimPrefix(two.URL, "http://"),
	).Replace(read(t, shipped(t, "compose/prometheus.yaml")))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := listener.Addr().String()
	must(t, listener.Close())
	process, err := harness.Launch(harness.Command("prometheus", []string{
		"--config.file", harness.WriteFile(t, "prometheus.yaml", config), "--storage.tsdb.path", t.TempDir(), "--web.listen-address", address,
	}))
	must(t, err)
	t.Cleanup(func() { process.Stop() })
	return func(path string) gjson.Result {
		if !process.Running() {
			t.Fatalf("Prometheus ended:\n%s", process.Stderr())
		}
		response, err := http.Get("http://" + address + "/api/v1/" + path)
		if err != nil {
			return gjson.Result{}
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		must(t, err)
		if response.StatusCode == http.StatusBadRequest {
			t.Fatalf("%s: %s", path, body)
		}
		return gjson.GetBytes(body, "data")
	}
}

func TestEveryPanelShowsALoadedGateway(t *testing.T) {
	t.Parallel()
	one := harness.Start(t, harness.Tools(`tools:
  - {name: count, description: Counts., parameters: {to: {type: integer}}, command: [echo, "{{to}}"]}
  - {name: broken, description: Fails., parameters: {}, command: ["false"]}
  - {name: guarded, builtin: echo, approval: true}`))
	two := one.Replica()
	get := startPrometheus(t, one, two)
	query := func(expr string) []gjson.Result {
		return get("query?query=" + url.QueryEscape(expr)).Get("result").Array()
	}
	agent := one.Agent("bot", "*")
	agent.With("Prefer", "respond-async").Post("/v1/invoke", one.Use(harness.NewID(), "guarded", `{"message":"hello"}`)).Want(202)
	load := func() {
		for _, client := range []harness.Client{agent, agent.On(two)} {
			id := harness.NewID()
			client.InvokeID(id, "count", `{"to":"3"}`).Want(tool.Success)
			client.InvokeID(id, "count", `{"to":"3"}`).Want(tool.Success)
			client.Invoke("count", `{"to":"many"}`).Want(tool.InvalidInput)
			client.Invoke("broken", nil).Want(tool.ToolError)
			client.Invoke("invented", nil).Want(tool.UnknownTool)
		}
	}

	dashboard := read(t, shipped(t, "grafana/dashboard.json"))
	equal(t, "the dashboard is JSON", gjson.Valid(dashboard), true)
	variables := strings.NewReplacer("$job", "tool-gateway", "$tool", ".*", "$__rate_interval", "1m", "$__range", "1h")
	shown := map[string][]gjson.Result{}
	for _, panel := range gjson.Get(dashboard, `panels.#(type!="row")#`).Array() {
		title := panel.Get("title").String()
		for _, expr := range panel.Get("targets.#.expr").Array() {
			harness.Eventually(t, "data for "+title, func() bool {
				load()
				shown[title] = query(variables.Replace(expr.String()))
				return slices.ContainsFunc(shown[title], func(series gjson.Result) bool { return series.Get("value.1").String() != "NaN" })
			})
		}
		equal(t, title+" has a query", len(shown[title]) > 0, true)
	}
	equal(t, "the tool with invalid input", shown["Share of wrong calls"][0].Get("metric.tool").String(), "count")
	equal(t, "the failing tool", shown["Failures by tool"][0].Get("metric.tool").String(), "broken")
	harness.Eventually(t, "both replicas to report the approval", func() bool { return len(query("gateway_approvals_pending == 1")) == 2 })

	// A query can hide a misspelt name behind a default, and an alert would stay silent.
	for _, name := range regexp.MustCompile(`\bgateway_\w+`).FindAllString(dashboard+read(t, shipped(t, "prometheus/alerts.yaml")), -1) {
		harness.Eventually(t, "a series of "+name, func() bool { return len(query(name)) > 0 })
	}
	manual := read(t, filepath.Join(harness.Root(t), "docs/observability.md"))
	for _, family := range regexp.MustCompile(`# TYPE (gateway_\w+)`).FindAllStringSubmatch(string(one.Get("/metrics").Body), -1) {
		equal(t, family[1]+" is in the manual", strings.Contains(manual, "`"+family[1]+"`"), true)
	}
	harness.Eventually(t, "every rule to be evaluated", func() bool {
		health := get("rules").Get("groups.#.rules.#.health|@flatten").Array()
		return len(health) > 0 && !slices.ContainsFunc(health, func(h gjson.Result) bool { return h.String() != "ok" })
	})
}
