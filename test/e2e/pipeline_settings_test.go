package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/llmtest"
	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

func TestMemoryAndWorkerSettingsTakeEffect(t *testing.T) {
	const mib = 1 << 20
	server := harness.Start(t, harness.Settings{
		"memory.limit_mb": 1500, "ocr.max_resident_mb": 8, "ocr.paddle_instances": 3, "ocr.tesseract_instances": 2,
		"ocr.raster_workers": 2, "workers.idle_exit_s": 0.5,
		"ocr.engine_configs": "[{id: narrow, engine: paddle, overrides: {instances: 1}}, " +
			"{id: wide, engine: tesseract, overrides: {instances: 9}}]",
	})
	for _, c := range []clause{
		{"the plan", harness.Request{Path: "/v1/status"}, 200, keys{
			"memory.limit_bytes": 1500 * mib, "memory.budget_bytes": 8 * mib, "workers.0.size": 3, "workers.1.size": 2,
		}},
		{"the catalogue", harness.Request{Path: "/v1/ocr/engines"}, 200, keys{
			"data.3.instances": 3, "data.5.instances": 2, "data.7.instances": 1, "data.8.instances": 3,
		}},
		{"a named configuration", ocr(scan(), "engine", "narrow"), 200, keys{"text": greeting}},
		{"a page above the budget", ocr(testdoc.PDF(testdoc.Prose(1, 1))), 200, keys{"unread_pages": absent{}}},
	} {
		c.check(t, server.Client)
	}
	server.AwaitMetric(t, 0, "quire_workers")
	assert.Empty(t, harness.Children(server.PID()))
}

func TestWindowAndConcurrencyBoundThePagesAtTheEngine(t *testing.T) {
	for _, setting := range []string{"ocr.page_window", "ocr.max_concurrency"} {
		t.Run(setting, func(t *testing.T) {
			server := startHeld(t, harness.Settings{setting: 2, "ocr.raster_workers": 1})
			reply := later(t, server.Client, ocr(testdoc.PDF(testdoc.Numbered(5)...), "engine", "vlm"))
			server.AwaitMetric(t, 2, "quire_pages_running")
			time.Sleep(300 * time.Millisecond) // for a third to show itself
			assert.EqualValues(t, 3, server.Metric(t, "quire_pages_waiting"))
			server.release()
			assert.Equal(t, 5, reply().Document(t).NumPages)
			assert.Zero(t, server.Metric(t, "quire_stage_cpu_seconds_total", `stage="raster"`), "raster_workers: 1 starts no process")
		})
	}
}

func TestAPagePastItsTimeIsA504(t *testing.T) {
	server := harness.Start(t, harness.Settings{"ocr.page_timeout_s": 0.001})
	refused(t, server.OCR(t, testdoc.Prose(1, testdoc.FullPage).PNG(), "quality", "best"),
		http.StatusGatewayTimeout, "timeout", "ocr.page_timeout_s")
}

func TestDefaultsForRequestsTakeEffect(t *testing.T) {
	model := llmtest.New(t, llmtest.Always(llmtest.Answer{Text: greeting}))
	server := harness.Start(t, harness.Settings{
		"ocr.text_layer": "off", "ocr.paddle_dpi": 100, "ocr.tesseract_dpi": 150, "ocr.vlm_dpi": 50,
		"vlm.url": model.URL, "vlm.model": "scripted",
		"ocr.paddle_lang": "it", "ocr.tesseract_lang": "de",
		"ocr.page_image_max_dpi_factor": 1.5, "ocr.blank_page_ink": 0.9, "ocr.blank_page_max_chars": 25,
	})
	page := testdoc.Text(greeting)
	page.Width, page.Height = 720, 72
	long := testdoc.Text(greeting, greeting)
	born := testdoc.TextPDF(page)
	for _, c := range []clause{
		{"paddle's", ocr(born), 200, keys{
			"pages.0.meta.source": "ocr", "pages.0.width": 1000, "lang": "it", "pages.0.meta.page_ink.threshold": 0.9,
		}},
		{"tesseract's", ocr(born, "engine", "tesseract"), 200, keys{"pages.0.width": 1500, "lang": "de"}},
		{"vlm's", ocr(born, "engine", "vlm"), 200, keys{"pages.0.width": 500}},
		{"a scan at twice the DPI", ocr(testdoc.PDF(page)), 200, keys{"pages.0.width": 1000}},
		{"a page with more characters", ocr(long.PNG()), 200, keys{"pages.0.meta.page_ink": absent{}}},
	} {
		c.check(t, server.Client)
	}
}

func TestShortPagesAreReadAgainUpToALimit(t *testing.T) {
	model := llmtest.New(t, llmtest.InTurn(llmtest.Answer{Text: "a"}, llmtest.Answer{Text: "b"}, llmtest.Answer{Text: greeting}))
	server := harness.Start(t, harness.Settings{
		"vlm.url": model.URL, "vlm.model": "scripted", "ocr.retry_degraded": "tesseract",
		"ocr.retry_short_pages_below": 0.5, "ocr.retry_short_pages_min_doc": 5, "ocr.retry_degraded_max_pages": 1,
	})
	clause{"five pages", ocr(testdoc.PDF(testdoc.Numbered(5)...), "engine", "vlm"), 200, keys{
		"recovered_pages": "1 page(s) by tesseract",
	}}.check(t, server.Client)
}

func TestWhenPaddleCannotLoadTesseractTakesOver(t *testing.T) {
	library := filepath.Join(t.TempDir(), "libonnxruntime.so")
	require.NoError(t, os.WriteFile(library, []byte("cut"), 0o600))

	server := harness.Start(t, harness.Settings{"runtime.library": library})
	clause{"with a fallback", ocr(scan()), 200, keys{"engine": "tesseract", "text": greeting}}.check(t, server.Client)
	assert.EqualValues(t, 1, server.Metric(t, "quire_fallbacks_total"))

	server = harness.Start(t, harness.Settings{"runtime.library": library, "ocr.fallback_engines": "off", "ocr.build_retry_cooldown_s": 9000})
	refused(t, server.OCR(t, scan()), http.StatusServiceUnavailable, "engine_unavailable", "paddle")
	wait, err := strconv.Atoi(server.OCR(t, scan()).Expect(t, http.StatusServiceUnavailable).Header.Get("Retry-After"))
	require.NoError(t, err)
	assert.Greater(t, wait, 8000)
}
