package e2e

import (
	"context"
	"encoding/hex"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"quire/internal/testkit/llmtest"
	"quire/test/harness"
)

// collector keeps the spans that it is sent.
type collector struct {
	otlp.UnimplementedTraceServiceServer

	mu    sync.Mutex
	names map[string][]string // by trace
	text  string
}

func (c *collector) Export(_ context.Context, batch *otlp.ExportTraceServiceRequest) (*otlp.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.text += batch.String()
	for _, resource := range batch.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				id := hex.EncodeToString(span.GetTraceId())
				c.names[id] = append(c.names[id], span.GetName())
			}
		}
	}
	return &otlp.ExportTraceServiceResponse{}, nil
}

// listen returns the collector's endpoint.
func (c *collector) listen(t *testing.T, protocol string) string {
	if protocol == "grpc" {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		require.NoError(t, err)
		server := grpc.NewServer()
		otlp.RegisterTraceServiceServer(server, c)
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(server.Stop)
		return "http://" + listener.Addr().String()
	}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		batch := new(otlp.ExportTraceServiceRequest)
		assert.NoError(t, proto.Unmarshal(body, batch))
		_, _ = c.Export(r.Context(), batch)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestATraceIsPassedOnAndExportedWithoutText(t *testing.T) {
	t.Parallel()
	const direct, queued = "0af7651916cd43dd8448eb211c80319c", "4bf92f3577b34da6a3ce929d0e0e4736"
	for _, protocol := range []string{"http/protobuf", "grpc", "disabled"} {
		model, spans := llmtest.New(t, llmtest.Always(llmtest.Answer{Text: greeting})), &collector{names: map[string][]string{}}
		endpoint := spans.listen(t, protocol)
		server := harness.Start(t, harness.Settings{"vlm.url": model.URL, "vlm.model": "scripted"}, func(cmd *exec.Cmd) {
			cmd.Env = append(cmd.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+endpoint, "OTEL_SERVICE_NAME=our-ocr", "OTEL_EXPORTER_OTLP_PROTOCOL="+protocol)
			if protocol == "disabled" {
				cmd.Env = append(cmd.Env, "OTEL_EXPORTER_OTLP_PROTOCOL=", "OTEL_SDK_DISABLED=true")
			}
		})
		send := func(path, trace string) *harness.Reply {
			form := harness.Form(path, harness.File("file", "Confidential.pdf", scan()), harness.Field("engine", "vlm"))
			return server.Do(t, form.With("Traceparent", "00-"+trace+"-b7ad6b7169203331-01"))
		}
		send("/v1/ocr", direct).Expect(t, http.StatusOK)
		send("/v1/jobs", queued).Expect(t, http.StatusAccepted)
		server.Get(t, "/healthz").Expect(t, http.StatusOK)
		server.Get(t, "/v1/ocr/schemas/Confidential").Expect(t, http.StatusBadRequest)
		server.AwaitMetric(t, 1, "quire_jobs_total", `outcome="done"`)
		server.Terminate()
		require.NoError(t, server.Wait())

		assert.Contains(t, server.Log(), direct)
		for _, trace := range []string{direct, queued} {
			assert.True(t, slices.ContainsFunc(model.Calls(), func(call llmtest.Call) bool {
				parent := call.Header.Get("Traceparent")
				return len(parent) > 35 && parent[3:35] == trace
			}), protocol)
		}
		spans.mu.Lock()
		if protocol == "disabled" {
			assert.Empty(t, spans.names)
		} else {
			assert.Subset(t, spans.names[direct], []string{"POST /v1/ocr", "spool", "price", "read", "model call"})
			assert.Subset(t, spans.names[queued], []string{"POST /v1/jobs", "job slice", "read", "model call"})
			assert.Contains(t, spans.text, "our-ocr")
			assert.NotRegexp(t, "/healthz|/metrics|Confidential|"+greeting, spans.text)
		}
		spans.mu.Unlock()
	}
}
