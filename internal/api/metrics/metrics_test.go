package metrics_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"quire/internal/api/metrics"
	"quire/internal/document"
)

func scrape(m *metrics.Metrics) string {
	reply := httptest.NewRecorder()
	m.Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return reply.Body.String()
}

func TestReportsBecomeSeries(t *testing.T) {
	m := metrics.New()
	m.Request("POST /v1/ocr", http.StatusOK, time.Second)
	m.Error(document.CodeTooLarge)
	m.Page("claims", &document.Page{Engine: "paddle"})
	m.Page("claims", &document.Page{Engine: "paddle", Unread: "the worker died"})
	m.Page("claims", &document.Page{Blank: true})
	m.Stage("render", 250*time.Millisecond)
	m.CPU("read", 1500*time.Millisecond)
	m.WorkerRestart("raster", "crash")
	m.Fallback("paddle", "tesseract")
	m.Watch(metrics.MemoryBudget, func() float64 { return 1024 })

	page := scrape(m)
	for _, line := range []string{
		`quire_requests_total{route="POST /v1/ocr",status="200"} 1`,
		`quire_request_duration_seconds_sum{route="POST /v1/ocr"} 1`,
		`quire_errors_total{code="too_large"} 1`,
		`quire_pages_total{engine="paddle",outcome="read"} 1`,
		`quire_pages_total{engine="paddle",outcome="unread"} 1`,
		`quire_pages_total{engine="none",outcome="blank"} 1`,
		`quire_team_pages_total{engine="none",outcome="blank",team="claims"} 1`,
		`quire_stage_duration_seconds_sum{stage="render"} 0.25`,
		`quire_stage_cpu_seconds_total{stage="read"} 1.5`,
		`quire_worker_restarts_total{kind="raster",reason="crash"} 1`,
		`quire_fallbacks_total{from="paddle",to="tesseract"} 1`,
		`quire_memory_budget_bytes 1024`,
	} {
		assert.Contains(t, page, line+"\n")
	}
	assert.Contains(t, page, "go_goroutines ")
	assert.Contains(t, page, "process_open_fds ")
	assert.NotContains(t, scrape(metrics.New()), "quire_errors_total", "registries share nothing")
}

func TestLogLinesCarryTheRequestID(t *testing.T) {
	var out strings.Builder
	log := slog.New(metrics.LogHandler(slog.NewTextHandler(&out, nil))).With("part", "raster")

	log.InfoContext(t.Context(), "outside")
	assert.NotContains(t, out.String(), "request_id")

	log.InfoContext(metrics.WithRequestID(t.Context(), "abc"), "inside")
	assert.Contains(t, out.String(), "msg=inside part=raster request_id=abc")
}
