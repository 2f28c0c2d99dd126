//go:build unix

package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	metricspb "go.opentelemetry.io/proto/slim/otlp/metrics/v1"
	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
)

func TestTelemetryIsValidOTLPAndHoldsNoText(t *testing.T) {
	r := dashRepo(t, "")
	var got sync.Map
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		// The protocol's own types refuse a field that it does not have.
		message := map[string]proto.Message{"/v1/traces": &tracepb.TracesData{}, "/v1/metrics": &metricspb.MetricsData{}}[req.URL.Path]
		if err := protojson.Unmarshal(body, message); err != nil || req.Header.Get("X-Key") != "a b" {
			t.Errorf("%s, with %v: %v", req.URL, req.Header, err)
		}
		earlier, _ := got.LoadOrStore(req.URL.Path, "")
		got.Store(req.URL.Path, earlier.(string)+string(body))
	}))
	defer collector.Close()
	r.Env = append(r.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL, "OTEL_EXPORTER_OTLP_HEADERS=x-key=a%20b", "OTEL_SERVICE_NAME=gate",
		"OTEL_BSP_SCHEDULE_DELAY=50", "OTEL_METRIC_EXPORT_INTERVAL=100")
	c := r.Connect()
	const traceID, spanID = "0123456789abcdef0123456789abcdef", "00000000000000aa"
	if _, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: "list_intents", Meta: mcp.Meta{"traceparent": "00-" + traceID + "-" + spanID + "-01"}}); err != nil {
		t.Fatal(err)
	}
	c.Refused(fault.ScopeViolation, "write_to_file", remittest.Args{"intent_id": "INT-1", "path": "private.txt", "content": "private"})
	for path, parts := range map[string][]string{
		"/v1/traces":  {`"tools/call write_to_file"`, `"traceId":"` + traceID, `"parentSpanId":"` + spanID, `"status":{"code":2}`, `"gate"`},
		"/v1/metrics": {`"mcp.server.operation.duration"`, `"count":"1"`, `"SCOPE_VIOLATION"`, `"list_intents"`},
	} {
		for _, part := range parts {
			remittest.Eventually(t, path+" has "+part, func() bool {
				text, _ := got.LoadOrStore(path, "")
				return strings.Contains(text.(string), part)
			})
		}
		if text, _ := got.Load(path); strings.Contains(text.(string), "private") {
			t.Errorf("an argument was exported: %s", text)
		}
	}
	c.Close()
}
