// Package telemetry exports OpenTelemetry traces and metrics, if the standard
// variables name a collector. Otherwise nothing is built, and observing costs a
// comparison.
//
// It uses the official SDK with its own OTLP/HTTP JSON exporter. The official exporters link gRPC and protobuf, whose
// start-up time every hook call would pay even with telemetry off.
package telemetry

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"remit/internal/fault"
	"remit/internal/version"
)

const name = "remit"

type providers struct {
	tracer trace.Tracer
	meter  metric.Meter // nil if metrics are off
	stops  []func(context.Context) error
}

var (
	started sync.Once
	running *providers // nil while telemetry is off
)

// Enabled reports whether anything is exported. The first call sets that up.
func Enabled() bool {
	started.Do(start)
	return running != nil
}

func start() {
	traces, metrics := collectorFor("TRACES"), collectorFor("METRICS")
	if traces == nil && metrics == nil {
		return
	}
	var once sync.Once // a collector that is down would otherwise fill the log
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		once.Do(func() { slog.Warn("telemetry could not be exported", "error", err) })
	}))
	self, err := resource.New(context.Background(), resource.WithTelemetrySDK(),
		resource.WithAttributes(attribute.String("service.name", name), attribute.String("service.version", version.String()),
			attribute.String("service.instance.id", uuid.NewString())), // several processes must not look like one counter
		resource.WithFromEnv())
	if err != nil {
		otel.Handle(err) // what could be read is used
	}
	running = &providers{tracer: noop.Tracer{}}
	if traces != nil {
		p := sdktrace.NewTracerProvider(sdktrace.WithResource(self), sdktrace.WithBatcher(spanExporter{traces}))
		running.tracer = p.Tracer(name)
		running.stops = append(running.stops, p.Shutdown)
	}
	if metrics != nil {
		p := sdkmetric.NewMeterProvider(sdkmetric.WithResource(self), sdkmetric.WithReader(sdkmetric.NewPeriodicReader(metricExporter{metrics})))
		running.meter = p.Meter(name)
		running.stops = append(running.stops, p.Shutdown)
	}
}

// Shutdown exports what is left, and waits only briefly for a collector.
func Shutdown() {
	started.Do(func() {})
	if running == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	var all sync.WaitGroup
	for _, stop := range running.stops {
		all.Go(func() {
			if err := stop(ctx); err != nil {
				otel.Handle(err)
			}
		})
	}
	all.Wait()
}

// Operation is something that gets a span, and a point in a histogram of seconds.
// Nothing in it may be a person's or an agent's text.
type Operation struct {
	Span, Metric string
	Labels       map[string]string // for both, so each must have few values
	Details      map[string]string // for the span alone
	// Parent holds the W3C traceparent and tracestate of a caller in another
	// process. If it is not nil, the span is a server's.
	Parent map[string]string
}

// Observe starts an operation, which done ends. Of an error only the code is exported.
func Observe(ctx context.Context, op Operation) (_ context.Context, done func(error)) {
	if !Enabled() {
		return ctx, func(error) {}
	}
	kind, began, labels := trace.SpanKindInternal, time.Now(), attributes(op.Labels)
	if op.Parent != nil {
		kind, ctx = trace.SpanKindServer, propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier(op.Parent))
	}
	ctx, span := running.tracer.Start(ctx, op.Span, trace.WithSpanKind(kind), trace.WithAttributes(slices.Concat(labels, attributes(op.Details))...))
	return ctx, func(err error) {
		if err != nil {
			failure := attribute.String("error.type", string(fault.From(err).Code))
			labels = append(labels, failure)
			span.SetAttributes(failure)
			span.SetStatus(codes.Error, "")
		}
		span.End()
		if running.meter == nil {
			return
		}
		seconds, err := running.meter.Float64Histogram(op.Metric, metric.WithUnit("s"),
			metric.WithExplicitBucketBoundaries(0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 900))
		if err != nil {
			otel.Handle(err)
		}
		seconds.Record(context.WithoutCancel(ctx), time.Since(began).Seconds(), metric.WithAttributes(labels...))
	}
}

func attributes(values map[string]string) (list []attribute.KeyValue) {
	for key, value := range values {
		if value != "" {
			list = append(list, attribute.String(key, value))
		}
	}
	return list
}
