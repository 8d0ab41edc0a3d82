package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"
)

// wireTracing exports spans only if OpenTelemetry's variables name where to, or ask for that. The SDK reads the rest of them itself.
func (a *App) wireTracing(ctx context.Context) (err error) {
	const flushTime = 2 * time.Second
	otlp := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	var exporter trace.SpanExporter
	switch kind, protocol := os.Getenv("OTEL_TRACES_EXPORTER"), otlp("PROTOCOL"); {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), kind == "none", kind == "" && otlp("ENDPOINT") == "":
		return nil
	case kind != "" && kind != "otlp", protocol != "" && protocol != "grpc" && protocol != "http/protobuf":
		a.logger.WarnContext(ctx, "no spans are exported: OTEL_TRACES_EXPORTER must be otlp, and its protocol grpc or http/protobuf")
		return nil
	case protocol == "grpc":
		exporter, err = otlptracegrpc.New(ctx)
	default:
		exporter, err = otlptracehttp.New(ctx)
	}
	if err != nil {
		return fmt.Errorf("export spans: %w", err)
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { a.logger.Warn("spans were not exported", "error", err) }))
	// A variable that is malformed leaves the rest, and the provider reports it.
	service, _ := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "quire")), resource.WithFromEnv(),
		resource.WithTelemetrySDK())
	provider := trace.NewTracerProvider(trace.WithBatcher(exporter), trace.WithResource(service))
	otel.SetTracerProvider(provider)
	a.onClose(func() {
		flushing, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTime)
		defer cancel()
		_ = provider.Shutdown(flushing) // spans are not worth a late stop
	})
	return nil
}
