package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"quire/internal/testkit/llmtest"
	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

const (
	olmOCRHead  = "---\nprimary_language: en\nis_rotation_valid: True\nrotation_correction: 0\nis_table: False\nis_diagram: False\n---\n"
	chandraPage = `<div data-bbox="0 0 1000 500" data-label="Text"><p>Caff` + "\uFFFD" + ` latte</p></div>` +
		`<div data-bbox="0 500 500 1000" data-label="Table"><table><tr><td>1</td></tr></table></div>` +
		`<div data-bbox="500 500 1000 1000" data-label="Figure"><img alt="a seal"></div>`
)

// TestContractOfModelEngines has each clause say what the model server will answer.
func TestContractOfModelEngines(t *testing.T) {
	var next atomic.Pointer[llmtest.Answer]
	model := llmtest.New(t, func(llmtest.Call) llmtest.Answer { return *next.Load() })
	settings := writeTemp(t, "quire.yaml", fmt.Appendf(nil, `
vlm: {url: %[1]q, model: scripted}
ocr:
  olmocr_server_url: %[1]q
  chandra_server_url: %[1]q
  fallback_engines: "off"
  engine_configs:
    - {id: coarse, engine: paddle, overrides: {dpi: 100}}
    - {id: gone, engine: olmocr, overrides: {olmocr_server_url: %[2]q}}
    - {id: odd, engine: nothing}
`, model.URL, "http://"+hangingUp(t)))
	server := harness.Start(t, nil, harness.Args("--config", settings))

	olmOCR, chandra := llmtest.Answer{Text: olmOCRHead + "# Title", Probability: 0.5}, llmtest.Answer{Text: chandraPage}
	fields := llmtest.Answer{Text: `{"total": 12.5}`}
	extract := func(data []byte, schema string) harness.Request {
		return ocr(data, "structured", "1", "schema", schema)
	}

	for _, c := range []struct {
		answer llmtest.Answer
		clause
	}{
		{olmOCR, clause{"olmocr by its alias", ocr(picture(), "engine", "AllenAI/olmOCR-2-7B-1025-FP8"), 200, keys{
			"engine": "olmocr", "lang_applied": false, "text": "# Title", "pages.0.lines.#": 0, "pages.0.regions.#": 0, "pages.0.tables.#": 0,
			"pages.0.meta.confidence": 0.5, "pages.0.meta.confidence_measured": true, "pages.0.meta.confidence_scope": "page",
			"pages.0.meta.primary_language": "en", "pages.0.meta.is_rotation_valid": true, "pages.0.meta.rotation_correction": 0,
			"pages.0.meta.is_table": false, "pages.0.meta.is_diagram": false, "pages.0.meta.model_attempts": absent{},
		}}},
		{olmOCR, clause{"layout on olmocr", ocr(picture(), "engine", "olmocr", "layout", "true"), 400, keys{"detail": containing("layout")}}},
		{chandra, clause{"chandra", ocr(picture(), "engine", "chandra", "layout", "true", "detect", "layout"), 200, keys{
			"engine": "chandra", "pages.0.regions.#": 3, "pages.0.tables.0.html": containing("<td>1</td>"),
			"pages.0.meta.confidence_measured": false, "pages.0.meta.labels.Table": 1,
			"stamps.#":           0, // a figure is none
			"pages.0.unreadable": 1, "pages.0.lines.0.unreadable": 1, "unreadable.count": 1, "unreadable.pages.0.count": 1,
			"unreadable.spots.0.offset": 4, "unreadable.spots.0.context": "Caff\uFFFD latte", "unreadable.truncated": absent{},
		}}},
		{
			llmtest.Answer{Text: olmOCRHead + "Cut o", Finish: "length"},
			clause{"a reply that is cut off", ocr(picture(), "engine", "olmocr", "max_tokens", "77", "max_continuations", "0"), 200, keys{
				"pages.0.meta.model_attempts.calls": 1, "pages.0.meta.model_attempts.cap": 77, "pages.0.meta.model_attempts.max_continuations": 0,
				"pages.0.meta.model_attempts.truncated": true, "pages.0.meta.model_attempts.complete": false,
			}},
		},
		{llmtest.Answer{}, clause{"nothing read", ocr(picture(), "engine", "chandra"), 502, keys{
			"error.type": "ocr_unread", "error.message": present{}, "num_pages": 1, "pages.#": 1,
			"unread_pages.0.page": 0, "unread_pages.0.why": present{},
		}}},
		{llmtest.Answer{}, clause{"nothing read, in a batch", batch([][]byte{picture()}, harness.Field("engine", "chandra")), 200, keys{
			"num_ok": 1, "results.0.unread_pages.#": 1,
		}}},
		{
			llmtest.Answer{Status: http.StatusNotFound},
			clause{"a model server's error", ocr(picture(), "engine", "olmocr"), 502, keys{"code": "model_failed"}},
		},
		{olmOCR, clause{"a model server that is down", ocr(picture(), "engine", "gone"), 503, keys{"code": "engine_unavailable"}}},

		{olmOCR, clause{
			"a named configuration",
			ocr(testdoc.PDF(testdoc.Page{Width: 72, Height: 72, Content: testdoc.BornDigital}), "engine", "coarse"), 200,
			keys{"engine": "coarse", "pages.0.width": 100},
		}},
		{olmOCR, clause{"configurations in the catalogue", harness.Request{Path: "/v1/ocr/engines"}, 200, keys{
			"data.7.id": "coarse", "data.7.kind": "config", "data.7.base_engine": "paddle", "data.7.overrides.dpi": 100,
			"data.9.id": "odd", "data.9.enabled": false, "data.9.reason": present{}, "data.9.instances": absent{},
		}}},

		{fields, clause{
			"a stored schema", extract(scan(), "invoice"), 200,
			keys{"structured.schema": "invoice", "structured.fields.total": 12.5},
		}},
		{fields, clause{"an inline schema", extract(scan(), `{"total": "a number"}`), 200, keys{"structured.schema": "inline"}}},
		{fields, clause{"no schema", extract(scan(), ""), 200, keys{"structured.schema": "auto"}}},
		{fields, clause{"an unknown schema", extract(scan(), "nope"), 400, keys{"detail": containing("nope")}}},
		{fields, clause{
			"no text to extract from", extract(testdoc.PDF(testdoc.Page{}), ""), 200,
			keys{"structured.fields": nil, "structured._note": present{}},
		}},
		{llmtest.Answer{Text: "Sorry"}, clause{"fields that are not JSON", extract(scan(), ""), 200, keys{
			"structured.fields": nil, "structured._parse_error": present{}, "structured._raw": "Sorry",
		}}},
		{llmtest.Answer{Text: `{"total": "lots"}`}, clause{"fields against their schema", extract(scan(), "invoice"), 200, keys{
			"structured.fields.total": "lots", "structured._validation_error": present{},
		}}},
		{fields, clause{
			"Mistral's annotation",
			mistralOCR(`{"document_url":"` + dataURI(scan()) + `"},` +
				`"document_annotation_format":{"type":"json_schema","json_schema":{"schema":{"type":"object"}}}`),
			200,
			keys{"document_annotation": `{"total":12.5}`},
		}},
	} {
		next.Store(&c.answer)
		c.check(t, server.Client)
	}

	next.Store(&olmOCR)
	for _, imageFormat := range []string{"PNG", "JPEG"} {
		server.OCR(t, picture(), "engine", "olmocr", "page_image_format", imageFormat).Expect(t, http.StatusOK)
		calls := model.Calls()
		assert.Equal(t, "image/"+strings.ToLower(imageFormat), calls[len(calls)-1].Images[0].MediaType)
	}
}

func TestContractOfFallbackAndRecovery(t *testing.T) {
	silent := llmtest.New(t, llmtest.Always(llmtest.Answer{}))
	server := harness.Start(t, harness.Settings{"ocr.chandra_server_url": silent.URL, "ocr.olmocr_server_url": "http://" + hangingUp(t)})
	for _, c := range []clause{
		{"a fallback", ocr(picture(), "engine", "olmocr"), 200, keys{"engine": "paddle", "text": greeting}},
		{"a page read again", ocr(picture(), "engine", "chandra"), 200, keys{
			"engine": "chandra", "text": greeting, "recovered_pages": "1 page(s) by paddle", "unread_pages": absent{},
			"pages.0.meta.degraded_retry.from": "chandra", "pages.0.meta.degraded_retry.to": "paddle",
			"pages.0.meta.degraded_retry.reason": "unread",
		}},
	} {
		c.check(t, server.Client)
	}
}

// hangingUp is the address of a server that closes every connection at once.
func hangingUp(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}
