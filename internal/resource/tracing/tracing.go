// Package tracing makes OpenTelemetry spans, and carries W3C's traceparent in and out.
//
// Only a request or a job's run needs a Tracer: the rest find theirs in the context. Names and
// attributes come from fixed sets, settings and numbers, and a failure is only its code, so
// that no span holds a document's text.
package tracing

import (
	"context"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"quire/internal/document"
)

const (
	scope        = "quire"
	parentHeader = "traceparent"
)

var w3c propagation.TraceContext

// Tracer starts the first span of a piece of work. The zero value records nothing, and still passes a caller's trace on.
type Tracer struct{ Provider trace.TracerProvider }

// Request continues the trace that a request's headers name, if any.
func (t Tracer) Request(ctx context.Context, name string, header http.Header) (context.Context, trace.Span) {
	return t.resume(ctx, name, trace.SpanKindServer, propagation.HeaderCarrier(header))
}

// Resume continues the trace that Parent gave, perhaps on another replica.
func (t Tracer) Resume(ctx context.Context, name, parent string) (context.Context, trace.Span) {
	return t.resume(ctx, name, trace.SpanKindConsumer, propagation.MapCarrier{parentHeader: parent})
}

func (t Tracer) resume(
	ctx context.Context, name string, kind trace.SpanKind, from propagation.TextMapCarrier,
) (context.Context, trace.Span) {
	if t.Provider == nil {
		t.Provider = noop.NewTracerProvider()
	}
	return t.Provider.Tracer(scope).Start(w3c.Extract(ctx, from), name, trace.WithSpanKind(kind))
}

// Parent is the traceparent of work that ctx leaves for later, or "".
func Parent(ctx context.Context) string {
	carrier := propagation.MapCarrier{}
	w3c.Inject(ctx, carrier)
	return carrier[parentHeader]
}

// Inject passes the trace on in a request's headers.
func Inject(ctx context.Context, header http.Header) {
	w3c.Inject(ctx, propagation.HeaderCarrier(header))
}

func tracerOf(ctx context.Context) trace.Tracer {
	return trace.SpanFromContext(ctx).TracerProvider().Tracer(scope)
}

// Page starts the span of one page's stages.
func Page(ctx context.Context, index int) (context.Context, trace.Span) {
	return tracerOf(ctx).Start(ctx, "page", trace.WithAttributes(attribute.Int("quire.page", index)))
}

// ModelCall starts the span of a call to a model server.
func ModelCall(ctx context.Context, task string) (context.Context, trace.Span) {
	return tracerOf(ctx).Start(ctx, "model "+task, trace.WithSpanKind(trace.SpanKindClient))
}

// Stage adds a span for a stage that has just ended. It leaves out the briefest, most of which are waits that were none.
func Stage(ctx context.Context, name string, took time.Duration) {
	const briefest = 100 * time.Microsecond
	if took >= briefest && trace.SpanFromContext(ctx).IsRecording() {
		_, span := tracerOf(ctx).Start(ctx, name, trace.WithTimestamp(time.Now().Add(-took)))
		span.End()
	}
}

// End ends a span, as failed unless err is nil.
func End(span trace.Span, err error) {
	if err != nil {
		span.SetAttributes(attribute.String("error.type", string(document.CodeOf(err))))
		span.SetStatus(codes.Error, "")
	}
	span.End()
}
