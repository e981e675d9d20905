// Package telemetry defines the gateway's metrics and sets up tracing.
package telemetry

import (
	"net/http"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tool-gateway/gateway/tool"
)

// UnknownTool is the label for every name that is not a tool, so that a model cannot create series.
const UnknownTool = "(unknown)"

// Metrics are one gateway's Prometheus metrics.
type Metrics struct {
	InFlight        prometheus.Gauge
	Replays         *prometheus.CounterVec
	Repairs         *prometheus.CounterVec
	HeldResults     prometheus.Gauge
	PendingApproval prometheus.Gauge
	Queued          prometheus.Gauge
	ReloadFailed    prometheus.Gauge

	registry        *prometheus.Registry
	calls           *prometheus.CounterVec
	callDuration    *prometheus.HistogramVec
	commitDuration  prometheus.Histogram
	commitSize      prometheus.Histogram
	commitFailures  prometheus.Counter
	requests        *prometheus.CounterVec
	requestDuration *prometheus.HistogramVec
}

// NewMetrics creates the metrics in a registry of their own.
func NewMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	gauge := func(name, help string) prometheus.Gauge {
		return factory.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histograms := func(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	}
	seconds := []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 120}
	m := &Metrics{
		InFlight:        gauge("gateway_tool_calls_in_flight", "Calls admitted and not yet answered."),
		Replays:         counters("gateway_tool_call_replays_total", "Retries answered with the first call's result.", "tool"),
		Repairs:         counters("gateway_tool_call_repairs_total", "Calls whose input was repaired.", "tool"),
		HeldResults:     gauge("gateway_ledger_held_results", "Results kept in memory until Postgres takes them."),
		PendingApproval: gauge("gateway_approvals_pending", "Calls awaiting approval, across all replicas."),
		Queued:          gauge("gateway_tool_calls_queued", "Calls queued to run, across all replicas."),
		ReloadFailed:    gauge("gateway_tools_file_reload_failed", "1 while the tools files on disk hold a mistake."),

		registry:        registry,
		calls:           counters("gateway_tool_calls_total", "Finished calls. Replays are not counted again.", "tool", "outcome"),
		callDuration:    histograms("gateway_tool_call_duration_seconds", "Time from a call's admission to its recorded result.", seconds, "tool"),
		commitDuration:  histograms("gateway_ledger_commit_duration_seconds", "Time that a shared commit took.", append([]float64{.00025, .0005}, seconds[:13]...)).WithLabelValues().(prometheus.Histogram),
		commitSize:      histograms("gateway_ledger_commit_batch_size", "Claims and results in one shared commit.", prometheus.ExponentialBuckets(1, 2, 10)).WithLabelValues().(prometheus.Histogram),
		commitFailures:  counters("gateway_ledger_commit_failures_total", "Shared commits that failed.").WithLabelValues(),
		requests:        counters("gateway_http_requests_total", "HTTP requests.", "route", "method", "code"),
		requestDuration: histograms("gateway_http_request_duration_seconds", "Time to answer an HTTP request.", seconds, "route"),
	}
	return m
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// CallFinished counts a call that this replica saw through.
func (m *Metrics) CallFinished(name string, outcome tool.Outcome, took time.Duration) {
	m.CallSettled(name, outcome)
	m.callDuration.WithLabelValues(name).Observe(took.Seconds())
}

// CallSettled counts a call that ended without a run to time.
func (m *Metrics) CallSettled(name string, outcome tool.Outcome) {
	m.calls.WithLabelValues(name, string(outcome)).Inc()
}

// Committed counts one shared commit.
func (m *Metrics) Committed(size int, took time.Duration, err error) {
	if err != nil {
		m.commitFailures.Inc()
		return
	}
	m.commitSize.Observe(float64(size))
	m.commitDuration.Observe(took.Seconds())
}

// RequestServed counts an HTTP request under its route's pattern.
func (m *Metrics) RequestServed(route, method string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, method, strconv.Itoa(status)).Inc()
	m.requestDuration.WithLabelValues(route).Observe(took.Seconds())
}

// WatchMemory reports the bytes that count towards --max-in-flight-bytes.
func (m *Metrics) WatchMemory(used func() int64) {
	options := prometheus.GaugeOpts{Name: "gateway_in_flight_bytes", Help: "Memory counted for requests, results and answers in flight."}
	m.registry.MustRegister(prometheus.NewGaugeFunc(options, func() float64 { return float64(used()) }))
}

// WatchPools reports on database connection pools at each scrape.
func (m *Metrics) WatchPools(stats func() map[string]*pgxpool.Stat) {
	connections := prometheus.NewDesc("gateway_db_pool_connections", "Database connections.", []string{"pool", "state"}, nil)
	capacity := prometheus.NewDesc("gateway_db_pool_max_connections", "The most connections that a pool opens.", []string{"pool"}, nil)
	waited := prometheus.NewDesc("gateway_db_pool_wait_seconds_total", "Time spent waiting for a free connection.", []string{"pool"}, nil)
	m.registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		for pool, stat := range stats() {
			out <- prometheus.MustNewConstMetric(connections, prometheus.GaugeValue, float64(stat.AcquiredConns()), pool, "in_use")
			out <- prometheus.MustNewConstMetric(connections, prometheus.GaugeValue, float64(stat.IdleConns()), pool, "idle")
			out <- prometheus.MustNewConstMetric(capacity, prometheus.GaugeValue, float64(stat.MaxConns()), pool)
			out <- prometheus.MustNewConstMetric(waited, prometheus.CounterValue, stat.EmptyAcquireWaitTime().Seconds(), pool)
		}
	}))
}
