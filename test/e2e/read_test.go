package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

func TestSixteenScansAtOnceComeBackWholeAndInOrder(t *testing.T) {
	server := shared.Server(t)
	text := func(doc, page int) string { return fmt.Sprintf("Document %d has page %d", 20+doc, 50+page) }

	replies := make([]func() *harness.Reply, 16)
	for i := range replies {
		replies[i] = later(t, server.Client, ocr(testdoc.PDF(testdoc.Text(text(i, 0)), testdoc.Text(text(i, 1)), testdoc.Text(text(i, 2)))))
	}
	for i, reply := range replies {
		doc := reply().Document(t)
		assert.Equal(t, "paddle", doc.Engine)
		assert.Equal(t, text(i, 0)+"\n\n"+text(i, 1)+"\n\n"+text(i, 2), doc.Text)
		for index, page := range doc.Pages {
			assert.Equal(t, index, page.Index)
		}
	}
	awaitIdle(t, server)
}

func writeTemp(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestABadUploadIsToldWhyAndTheNextIsServed(t *testing.T) {
	server := shared.Server(t)
	encrypted := testenv.Output(t, "qpdf", "--encrypt", "sesame", "owner", "256", "--", writeTemp(t, "scan.pdf", scan()), "-")
	for name, c := range map[string]struct {
		data        []byte
		code, cause string
	}{
		"empty":           {nil, "empty_upload", "empty upload"},
		"hopelessly cut":  {scan()[:40], "corrupt_document", "PDF"},
		"encrypted":       {encrypted, "password_required", "password"},
		"not a document":  {[]byte("Dear Sir or Madam"), "unsupported_format", "PDF"},
		"a cut-off image": {picture()[:20], "corrupt_document", "PNG"},
	} {
		t.Run(name, func(t *testing.T) {
			refused(t, call(t, server.Client, ocr(c.data)), http.StatusBadRequest, c.code, c.cause)
			assert.Equal(t, greeting, server.OCR(t, scan()).Document(t).Text)
		})
	}
	assert.Equal(t, greeting, server.OCR(t, encrypted, "password", "sesame").Document(t).Text)
	awaitIdle(t, server)
}

func TestABadFormIsToldWhy(t *testing.T) {
	server := shared.Server(t)
	cut, unbounded := ocr(scan()), ocr(scan()).With("Content-Type", "multipart/form-data")
	cut.Body = cut.Body[:len(cut.Body)/2]
	file := harness.File("file", "scan.pdf", scan())

	for cause, request := range map[string]harness.Request{
		"cut short":            cut,
		"malformed":            unbounded,
		"takes one file":       harness.Form("/v1/ocr", file, file),
		"headers are too long": harness.Form("/v1/ocr", harness.File("file", strings.Repeat("x", 1<<16), scan())),
	} {
		refused(t, call(t, server.Client, request), http.StatusBadRequest, "invalid_request", cause)
	}

	long := strings.Repeat("x", 100<<10)
	assert.Contains(t, string(call(t, server.Client, ocr(scan(), "lang", long)).Expect(t, http.StatusUnprocessableEntity).Body), "64 KiB")
	call(t, server.Client, ocr(scan(), "unknown", long, "dpi", "150")).Expect(t, http.StatusOK)
	awaitIdle(t, server)
}

func TestMetricsAndTheLogFollowARequest(t *testing.T) {
	server := shared.Server(t)
	counts := func() map[string]float64 {
		all := map[string]float64{
			"requests": server.Metric(t, "quire_requests_total", `route="POST /v1/ocr"`, `status="200"`),
			"pages":    server.Metric(t, "quire_pages_total", `engine="paddle"`),
			"errors":   server.Metric(t, "quire_errors_total", `code="empty_upload"`),
			"cpu":      server.Metric(t, "quire_stage_cpu_seconds_total"),
		}
		for _, stage := range []string{"spool", "price", "wait", "render", "read"} {
			all[stage] = server.Metric(t, "quire_stage_duration_seconds_count", `stage="`+stage+`"`)
		}
		return all
	}
	before := counts()
	reply := server.Do(t, ocr(scan()).With("X-Request-Id", "traced-1")).Expect(t, http.StatusOK)
	server.OCR(t, nil)
	server.Get(t, "/made/up/path")
	server.AwaitMetric(t, before["requests"]+1, "quire_requests_total", `route="POST /v1/ocr"`, `status="200"`)
	for name, after := range counts() {
		assert.Greater(t, after, before[name], name)
	}
	assert.Positive(t, server.Metric(t, "quire_memory_budget_bytes"))
	assert.Positive(t, server.Metric(t, "quire_memory_used_bytes"))
	assert.NotContains(t, string(server.Get(t, "/metrics").Body), "made/up")

	assert.Equal(t, "traced-1", reply.Header.Get("X-Request-Id"))
	assert.Eventually(t, func() bool { return strings.Contains(server.Log(), "request_id=traced-1") }, harness.Patience, 10*time.Millisecond)
	assert.NotContains(t, server.Log(), greeting)
	assert.NotContains(t, server.Log(), server.Token)

	var status struct {
		Memory  map[string]float64
		Workers []struct{ Pool string }
	}
	call(t, server.Client, harness.Request{Path: "/v1/status"}).Expect(t, http.StatusOK).Decode(t, &status)
	assert.Equal(t, server.Metric(t, "quire_memory_budget_bytes"), status.Memory["budget_bytes"])
	assert.Len(t, status.Workers, 2)
}
