package telemetry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// collector is where one signal goes.
type collector struct {
	url     string
	header  http.Header
	timeout time.Duration
	client  http.Client
}

// collectorFor reads the standard variables for TRACES or METRICS. It returns nil unless they name an endpoint, so
// remit sends nothing by default.
func collectorFor(signal string) *collector {
	const prefix = "OTEL_EXPORTER_OTLP_"
	setting := func(name string) string { return cmp.Or(os.Getenv(prefix+signal+"_"+name), os.Getenv(prefix+name)) }
	exporters := strings.Split(cmp.Or(os.Getenv("OTEL_"+signal+"_EXPORTER"), "otlp"), ",")
	if setting("ENDPOINT") == "" || !slices.Contains(exporters, "otlp") || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return nil
	}
	if setting("PROTOCOL") == "grpc" {
		slog.Warn("telemetry is off: remit exports OTLP over HTTP, and the settings ask for gRPC", "signal", strings.ToLower(signal))
		return nil
	}
	c := &collector{header: parseHeaders(setting("HEADERS")), timeout: 10 * time.Second}
	c.url = cmp.Or(os.Getenv(prefix+signal+"_ENDPOINT"), strings.TrimRight(os.Getenv(prefix+"ENDPOINT"), "/")+"/v1/"+strings.ToLower(signal))
	if ms, err := strconv.Atoi(setting("TIMEOUT")); err == nil && ms > 0 {
		c.timeout = time.Duration(ms) * time.Millisecond
	}
	return c
}

// parseHeaders reads "name=value,name=value", whose values are percent-encoded.
func parseHeaders(list string) http.Header {
	header := http.Header{}
	for pair := range strings.SplitSeq(list, ",") {
		name, encoded, paired := strings.Cut(pair, "=")
		if value, err := url.PathUnescape(strings.TrimSpace(encoded)); paired && err == nil {
			header.Set(strings.TrimSpace(name), value)
		}
	}
	header.Set("Content-Type", "application/json")
	return header
}

// send posts a request, and retries temporary failures until the timeout, never sooner than the collector asks.
func (c *collector) send(ctx context.Context, request object) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		err := c.post(ctx, body)
		busy, again := errors.AsType[*busyError](err)
		if !again {
			return err
		}
		wait := max(pause, busy.retryAfter)
		if deadline, _ := ctx.Deadline(); wait >= time.Until(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(wait):
		}
	}
}

// busyError is an answer after which the request may be sent again.
type busyError struct {
	error
	retryAfter time.Duration
}

func (c *collector) post(ctx context.Context, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return errors.New("the collector's endpoint is not a URL")
	}
	req.Header = c.header.Clone()
	res, err := c.client.Do(req)
	if err != nil {
		return errors.Unwrap(err) // Unwrap drops the URL; no retry, so that a missing collector does not delay exit
	}
	res.Body.Close()
	if res.StatusCode/100 == 2 {
		return nil
	}
	err = fmt.Errorf("the collector answered %d", res.StatusCode)
	switch res.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return &busyError{err, retryAfter(res.Header.Get("Retry-After"))}
	}
	return err
}

// retryAfter reads the header of that name, which is a number of seconds or a date.
func retryAfter(value string) time.Duration {
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseUint(value, 10, 31) // without one, the usual backoff applies
	return time.Duration(seconds) * time.Second
}
