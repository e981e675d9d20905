package deploy_test

import (
	"context"
	"encoding/hex"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"

	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/tool-gateway/gateway/e2e/harness"
)

// collector receives OTLP over both of its protocols.
type collector struct {
	collectorpb.UnimplementedTraceServiceServer
	httpURL, grpcURL string

	mu    sync.Mutex
	spans []span
	wire  []byte
}

// span has its resource's attributes as well as its own.
type span struct {
	*tracepb.Span
	attributes map[string]string
}

func (s span) traceparent() string {
	return "00-" + hex.EncodeToString(s.TraceId) + "-" + hex.EncodeToString(s.SpanId) + "-01"
}

// parent is the traceparent that the span continues.
func (s span) parent() string {
	return "00-" + hex.EncodeToString(s.TraceId) + "-" + hex.EncodeToString(s.ParentSpanId) + "-01"
}

func newCollector(t *testing.T) *collector {
	c := &collector{}
	c.httpURL = serve(t, func(w http.ResponseWriter, r *http.Request) {
		var request collectorpb.ExportTraceServiceRequest
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path != "/v1/traces" || proto.Unmarshal(body, &request) != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		_, _ = c.Export(r.Context(), &request)
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := grpc.NewServer()
	collectorpb.RegisterTraceServiceServer(server, c)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	c.grpcURL = "http://" + listener.Addr().String()
	return c
}

func serve(t *testing.T, handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(handler)
	// server.Close would wait for the stream that a gateway keeps open to an MCP server.
	t.Cleanup(func() { _ = server.Config.Close() })
	return server.URL
}

// receive sends a gateway's spans here without delay.
func (c *collector) receive() harness.Option {
	return harness.Env("OTEL_EXPORTER_OTLP_ENDPOINT="+c.httpURL, "OTEL_BSP_SCHEDULE_DELAY=10")
}

func (c *collector) Export(_ context.Context, request *collectorpb.ExportTraceServiceRequest) (*collectorpb.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resource := range request.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			for _, s := range scope.Spans {
				c.spans = append(c.spans, span{s, attributes(slices.Concat(resource.Resource.Attributes, s.Attributes))})
			}
		}
	}
	var err error
	c.wire, err = proto.MarshalOptions{}.MarshalAppend(c.wire, request)
	return &collectorpb.ExportTraceServiceResponse{}, err
}

func attributes(pairs []*commonpb.KeyValue) map[string]string {
	values := map[string]string{}
	for _, pair := range pairs {
		values[pair.Key] = pair.Value.GetStringValue()
		if flag, ok := pair.Value.Value.(*commonpb.AnyValue_BoolValue); ok {
			values[pair.Key] = strconv.FormatBool(flag.BoolValue)
		}
	}
	return values
}

func (c *collector) received() (spans []span, wire string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.spans), string(c.wire)
}

// await returns the first span that has this attribute.
func (c *collector) await(t *testing.T, key, value string) (found span) {
	t.Helper()
	harness.Eventually(t, "a span with "+key+"="+value, func() bool {
		spans, _ := c.received()
		at := slices.IndexFunc(spans, func(s span) bool { return s.attributes[key] == value })
		if at >= 0 {
			found = spans[at]
		}
		return at >= 0
	})
	return found
}
