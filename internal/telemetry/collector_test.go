package telemetry

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestStandardVariables(t *testing.T) {
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=http://localhost:1/ "
	for variables, want := range map[string]string{
		"":       "",
		endpoint: "http://localhost:1/v1/traces",
		endpoint + "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://localhost:2/own": "http://localhost:2/own",
		"OTEL_EXPORTER_OTLP_METRICS_ENDPOINT=http://localhost:1":               "",
		endpoint + "OTEL_TRACES_EXPORTER=none":                                 "",
		endpoint + "OTEL_SDK_DISABLED=TRUE":                                    "",
		endpoint + "OTEL_EXPORTER_OTLP_PROTOCOL=grpc":                          "",
	} {
		t.Run("", func(t *testing.T) {
			for _, name := range strings.Fields("SDK_DISABLED TRACES_EXPORTER EXPORTER_OTLP_ENDPOINT EXPORTER_OTLP_TRACES_ENDPOINT EXPORTER_OTLP_PROTOCOL EXPORTER_OTLP_TRACES_PROTOCOL") {
				t.Setenv("OTEL_"+name, "")
			}
			for _, pair := range strings.Fields(variables) {
				name, value, _ := strings.Cut(pair, "=")
				t.Setenv(name, value)
			}
			got := ""
			if c := collectorFor("TRACES"); c != nil {
				got = c.url
			}
			if got != want {
				t.Errorf("%s: traces go to %q, want %q", variables, got, want)
			}
		})
	}
}

func FuzzHeaders(f *testing.F) {
	f.Add("Basic a+b==, c", "broken,x=%zz")
	f.Fuzz(func(t *testing.T, value, others string) {
		if got := parseHeaders(others + ", key =" + url.PathEscape(value)).Get("Key"); got != value {
			t.Errorf("%q came back as %q", value, got)
		}
	})
}

type answerFunc func() *http.Response

func (f answerFunc) RoundTrip(*http.Request) (*http.Response, error) { return f(), nil }

func TestRetryAfter(t *testing.T) {
	for header, want := range map[string][]time.Duration{
		"": {0, 250 * time.Millisecond}, "soon": {0, 250 * time.Millisecond}, "3": {0, 3 * time.Second},
		"Sat, 01 Jan 2000 00:00:05 GMT": {0, 5 * time.Second}, // the fake clock starts at midnight
		"60":                            {0}, "99999999999999999999": {0},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			var sent []time.Duration
			c := collector{url: "http://collector.test", timeout: 10 * time.Second, header: http.Header{}}
			c.client.Transport = answerFunc(func() *http.Response {
				if sent = append(sent, time.Since(start)); len(sent) > 1 {
					return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}
				}
				return &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {header}}, Body: http.NoBody}
			})
			err := c.send(t.Context(), object{})
			if !slices.Equal(sent, want) || (err == nil) != (len(want) == 2) || time.Since(start) != want[len(want)-1] {
				t.Errorf("Retry-After %q: sent at %v, want %v; ended at %v with %v", header, sent, want, time.Since(start), err)
			}
		})
	}
}
