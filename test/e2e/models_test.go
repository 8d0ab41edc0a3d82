package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/llmtest"
	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

// switchable is a model server that gives whatever answer was stored last.
func switchable(t *testing.T) (*llmtest.Server, *atomic.Pointer[llmtest.Answer]) {
	next := new(atomic.Pointer[llmtest.Answer])
	return llmtest.New(t, func(llmtest.Call) llmtest.Answer { return *next.Load() }), next
}

func TestNoFaultOfAModelServerIsAQuiet200(t *testing.T) {
	model, next := switchable(t)
	server := harness.Start(t, harness.Settings{
		"vlm.url": model.URL, "ocr.olmocr_server_url": model.URL, "ocr.chandra_server_url": model.URL, "ocr.fallback_engines": "off",
		"vlm.timeout_s": 2, "ocr.olmocr_timeout": 2, "ocr.chandra_timeout": 2,
	})
	requests := map[string]harness.Request{
		"vlm": ocr(picture(), "engine", "vlm"), "olmocr": ocr(picture(), "engine", "olmocr"), "chandra": ocr(picture(), "engine", "chandra"),
		"extraction": ocr(testdoc.TextPDF(testdoc.Text(greeting)), "structured", "true"), "sections": oneTag(),
	}
	marks := map[string]string{"loop": `"repeat_detected":true|"_parse_error"`, "cut off": `"truncated":true|"_parse_error"`}

	for fault, answer := range llmtest.Faults() {
		next.Store(&answer)
		replies := map[string]func() *harness.Reply{}
		for name, request := range requests {
			replies[name] = later(t, server.Client, request)
		}
		for name, await := range replies {
			switch reply := await(); {
			case fault == "429":
				assert.Equal(t, []any{http.StatusServiceUnavailable, "7"}, []any{reply.Status, reply.Header.Get("Retry-After")}, name)
			case reply.Status == http.StatusOK && marks[fault] != "" && name != "sections":
				assert.Regexp(t, marks[fault], string(reply.Body), "%s: %s", name, fault)
			default:
				assert.Equal(t, http.StatusBadGateway, reply.Status, "%s: %s: %s", name, fault, reply.Body)
			}
		}
	}
	assert.NotContains(t, server.Log(), "first half", "the log holds no text of a reply")
	awaitIdle(t, server)
}

func TestModelEngineSettingsTakeEffect(t *testing.T) {
	model, next := switchable(t)
	settings := harness.Settings{
		"vlm.url": model.URL, "vlm.model": "served", "vlm.longest_side": 280, "ocr.vlm_instances": 3, "ocr.fallback_engines": "off",
		"ocr.olmocr_longest_side": 280, "ocr.olmocr_retry_rotation": false,
		"ocr.chandra_top_p": 0.5, "ocr.chandra_max_retries": 0, "ocr.chandra_layout": false, "ocr.chandra_include_furniture": false,
		"ocr.early_loop_min_chars": 300, "ocr.early_loop_step": 100, "ocr.early_loop_persistence": 3,
	}
	prefixes := map[string]string{"vlm": "vlm.", "olmocr": "ocr.olmocr_", "chandra": "ocr.chandra_"}
	for engine, prefix := range prefixes {
		own := harness.Settings{
			"api_key": engine + "-key", "max_tokens": 900, "temperature": 0.7, "logprobs": false, "max_continuations": 1,
			"context_tokens": llmtest.Call{Prompt: "As " + engine, Images: make([]llmtest.Image, 1)}.PromptTokens() + 500,
			"extra_fields":   "{seed: 7}", "prompt_file": writeTemp(t, "prompt", []byte("\ufeffAs "+engine)),
		}
		if engine != "vlm" {
			own["server_url"], own["model"], own["model_id"], own["instances"] = model.URL, "served", engine+"-id", 3
		}
		for key, value := range own {
			settings[prefix+key] = value
		}
	}
	server := harness.Start(t, settings)
	read := func(engine string, answer llmtest.Answer) (harness.Document, []llmtest.Call) {
		next.Store(&answer)
		before := len(model.Calls())
		return server.OCR(t, picture(), "engine", engine).Document(t), model.Calls()[before:]
	}

	for engine := range prefixes {
		doc, calls := read(engine, llmtest.Answer{Text: "Four", Finish: "length"})
		require.Len(t, calls, 2, engine)
		assert.Subset(t, calls[0].Fields, map[string]any{"model": "served", "max_tokens": 900.0, "temperature": 0.7, "seed": 7.0}, engine)
		assert.NotContains(t, calls[0].Fields, "logprobs", engine)
		assert.Equal(t, []string{"Bearer " + engine + "-key", "As " + engine}, []string{calls[0].Header.Get("Authorization"), calls[0].Prompt})
		assert.Equal(t, 499.0, calls[1].Fields["max_tokens"], engine)
		assert.Subset(t, doc.Pages[0].Meta["model_attempts"], map[string]any{"max_continuations": 1.0}, engine)
		if engine == "chandra" {
			assert.Equal(t, 0.5, calls[0].Fields["top_p"])
		} else {
			assert.Equal(t, 280, calls[0].Images[0].Width, engine)
		}

		doc, calls = read(engine, llmtest.Answer{Loop: "abcd"})
		assert.Len(t, doc.Text, 500, engine)
		assert.Len(t, calls, 1, engine)
	}
	_, calls := read("olmocr-id", llmtest.Answer{Text: "rotation_correction: 90\n---\nText"})
	assert.Len(t, calls, 1)
	doc, _ := read("chandra-id", llmtest.Answer{Text: `<div data-label="Page-Header">Acme</div><p>Body</p>`})
	assert.Equal(t, "Body", doc.Text)
	server.OCR(t, picture(), "engine", "chandra", "layout", "true").Expect(t, http.StatusBadRequest)
	assert.Equal(t, 3, strings.Count(string(server.Get(t, "/v1/ocr/engines").Body), `"instances":3`))
}

func TestExtractionSettingsTakeEffect(t *testing.T) {
	model := llmtest.New(t, func(call llmtest.Call) llmtest.Answer {
		if call.Task == "ocr.vlm" {
			return llmtest.Answer{Text: strings.Repeat("abcd", 1000), Finish: "stop"}
		}
		return llmtest.Answer{Text: `{"total":"not a number"}`}
	})
	server := harness.Start(t, harness.Settings{
		"vlm.url": model.URL, "ocr.extract_model_id": "clerk", "ocr.extract_schema": "invoice", "ocr.extract_max_tokens": 99,
		"ocr.extract_max_chars": 100, "ocr.extract_max_parts": 2, "ocr.extract_validate": false,
		"ocr.early_loop_abort": false, "ocr.fallback_engines": "off", "ocr.olmocr_server_url": model.URL, "ocr.olmocr_enabled": false,
	})
	page := testdoc.Text("This line and the one below it take up", "more than half of a part between them")
	assert.Equal(t, map[string]any{"schema": "invoice", "fields": map[string]any{"total": "not a number"}, "_parts": 2.0},
		call(t, server.Client, ocr(testdoc.TextPDF(page, page), "structured", "true")).Object(t)["structured"])
	assert.Subset(t, model.Calls()[0].Fields, map[string]any{"model": "clerk", "max_tokens": 99.0})
	refused(t, server.OCR(t, testdoc.TextPDF(page, page, page), "structured", "true"),
		http.StatusRequestEntityTooLarge, "too_large", "extract_max_parts")

	assert.Len(t, server.OCR(t, picture(), "engine", "vlm").Document(t).Text, 4000, "the loop is not hung up on")
	assert.Contains(t, string(server.OCR(t, picture(), "engine", "olmocr").Expect(t, http.StatusBadRequest).Body), "ocr.olmocr_enabled")
	off := harness.Start(t, harness.Settings{"vlm.url": model.URL, "ocr.extract_enabled": false})
	refused(t, off.OCR(t, picture(), "structured", "true"), http.StatusBadRequest, "not_configured", "ocr.extract_enabled")
}
