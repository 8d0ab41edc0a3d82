// Package tracing makes OpenTelemetry spans, and carries W3C's traceparent in and out. Until app has set an exporter up,
// spans cost next to nothing and a caller's traceparent is only passed on. Names and attributes never come from a document.
package tracing

import (
	"context"
	"net/http"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"quire/internal/document"
)

var (
	tracer = otel.Tracer("quire")
	w3c    propagation.TraceContext
)

// Start begins a span, which End must end.
func Start(ctx context.Context, name string, kind trace.SpanKind, attributes ...attribute.KeyValue) (context.Context, trace.Span) {
	return tracer.Start(ctx, name, trace.WithSpanKind(kind), trace.WithAttributes(attributes...))
}

// End records only a failure's code, since a message may quote what was sent.
func End(span trace.Span, err error) {
	if code := string(document.CodeOf(err)); code != "" {
		span.SetAttributes(attribute.String("error.type", code))
		span.SetStatus(codes.Error, code)
	}
	span.End()
}

// Stage adds a span for a step that has just ended.
func Stage(ctx context.Context, stage string, took time.Duration) {
	if trace.SpanFromContext(ctx).IsRecording() && (stage != "wait" || took >= time.Millisecond) { // most waits are for nothing
		_, span := tracer.Start(ctx, stage, trace.WithTimestamp(time.Now().Add(-took)))
		span.End()
	}
}

// FromHeader continues the trace that a request names.
func FromHeader(ctx context.Context, header http.Header) context.Context {
	return w3c.Extract(ctx, propagation.HeaderCarrier(header))
}

// ToHeader passes the trace on.
func ToHeader(ctx context.Context, header http.Header) {
	w3c.Inject(ctx, propagation.HeaderCarrier(header))
}

// Parent is the traceparent to store with work that is done later, or empty.
func Parent(ctx context.Context) string {
	carrier := propagation.MapCarrier{}
	w3c.Inject(ctx, carrier)
	return carrier["traceparent"]
}

// FromParent continues the trace of a Parent.
func FromParent(ctx context.Context, parent string) context.Context {
	return w3c.Extract(ctx, propagation.MapCarrier{"traceparent": parent})
}
