package harness

import (
	"bytes"
	"net/http"
	"slices"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/tidwall/gjson"
)

// MustPut stores a tool, toolset, source, hook, secret or file, and fails the test if that is refused.
func (c Client) MustPut(path string, body any) *Response {
	c.t.Helper()
	return c.Put(path, body).Want(http.StatusOK, http.StatusCreated, http.StatusNoContent)
}

// Register is MustPut for a tool, under the name in its spec.
func (c Client) Register(spec any) *Response {
	c.t.Helper()
	body := c.encode(spec)
	return c.MustPut("/v1/tools/"+gjson.GetBytes(body, "name").String(), body)
}

// NewKey makes a key from a request such as {"caller":"ops","role":"approver"}. It returns a client that uses the key, and the key's id.
func (c Client) NewKey(request any) (holder Client, id string) {
	c.t.Helper()
	response := c.Post("/v1/keys", request).Want(http.StatusCreated)
	return c.As(response.Get("key").String()), response.Get("id").String()
}

// Agent returns a client with a new agent key for these toolsets, where "*" is every tool.
func (c Client) Agent(caller string, toolsets ...string) Client {
	c.t.Helper()
	agent, _ := c.NewKey(map[string]any{"caller": caller, "toolsets": toolsets})
	return agent
}

// Metric sums the series of a metric that have all these labels, each as name=value.
// A histogram gives its number of observations, and a metric that is absent gives 0.
func (c Client) Metric(name string, labels ...string) float64 {
	c.t.Helper()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(c.Get("/metrics").Want(http.StatusOK).Body))
	must(c.t, err)
	var sum float64
	for _, series := range families[name].GetMetric() {
		if hasLabels(series, labels) {
			sum += series.GetCounter().GetValue() + series.GetGauge().GetValue() + float64(series.GetHistogram().GetSampleCount())
		}
	}
	return sum
}

func hasLabels(series *dto.Metric, labels []string) bool {
	for _, label := range labels {
		if !slices.ContainsFunc(series.GetLabel(), func(pair *dto.LabelPair) bool { return pair.GetName()+"="+pair.GetValue() == label }) {
			return false
		}
	}
	return true
}
