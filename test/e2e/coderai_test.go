package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/llmtest"
	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

// testdata/coderai.json has every key of coderai's ocr block, in which OCR is off until it is turned on.
func TestCoderaisWholeBlockServes(t *testing.T) {
	home := t.TempDir()
	schemas := filepath.Join(home, ".coderai", "ocr_schemas")
	require.NoError(t, os.MkdirAll(schemas, 0o700))
	for name, text := range map[string]string{
		"lease.json":   "\ufeff" + `{"name": "lease", "description": "A lease", "type": "template", "schema": {"rent": "per month"}}`,
		"invoice.json": `{"properties": {"due": {"type": "string"}}}`,
		"._lease.json": "\x00",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(schemas, name), []byte(text), 0o600))
	}
	changes := writeTemp(t, "mine.yaml",
		[]byte("ocr: {enabled: true, detect_mode: both, engine_configs: [{id: long, engine: surya, overrides: {surya_max_tokens: 9000}}]}"))
	server := harness.Start(t, nil, func(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, "HOME="+home) }, harness.Args(
		"--config", filepath.Join(testenv.Root(), "configs", "coderai.yaml"),
		"--config", filepath.Join(testenv.Root(), "test", "e2e", "testdata", "coderai.json"), "--config", changes))

	pen, _ := testdoc.Letter()
	pen.Stamp(450, 1700, 150, 150)
	pen.Sign(1000, 1700)
	readBy := func(engine string) keys {
		return keys{"text": greeting, "engine": engine, "pages.0.meta.engine": "paddle"}
	}
	for _, c := range []clause{
		{"a page", ocr(scan()), 200, keys{"text": greeting, "lang": "it", "stamps.#": 0, "signatures.#": 0}},
		{"doctr", ocr(scan(), "engine", "doctr"), 200, readBy("doctr")},
		{"surya's alias", ocr(scan(), "engine", "Datalab-to/surya-ocr-2"), 200, readBy("surya")},
		{"a configuration of surya", ocr(scan(), "engine", "long"), 200, readBy("long")},
		{"both finds each once", ocr(pen.PNG()), 200, keys{"stamps.#": 1, "signatures.#": 1, "signatures.0.source": "detector"}},
		{"layout", ocr(pen.PNG(), "detect", "layout"), 200, keys{"stamps.#": 1, "signatures.#": 1, "stamps.0.source": "layout"}},
		{"a schema file", harness.Request{Path: "/v1/ocr/schemas/lease"}, 200, keys{"description": "A lease", "schema.rent": "per month"}},
		{
			"it hides a built-in one",
			harness.Request{Path: "/v1/ocr/schemas"},
			200,
			keys{"schemas.1.name": "invoice", "schemas.1.source": "shared"},
		},
		{"it stays", del("/v1/ocr/schemas/lease"), 404, keys{"detail": containing("shared")}},
	} {
		c.check(t, server.Client)
	}
	assert.Contains(t, server.Log(), "ocr.pod_pipeline")
}

func TestSuryaReadsOnItsServerOnceItHasOne(t *testing.T) {
	const block = `<div data-bbox="0 0 500 500" data-label="Text">Perché</div>`
	model := llmtest.New(t, llmtest.InTurn(llmtest.Answer{Text: block, ByteTokens: true, Probability: 0.9}, llmtest.Answer{Loop: "abcd"}))
	server := harness.Start(t, harness.Settings{
		"ocr.stand_in_engine": "paddle", "ocr.surya_server_url": model.URL, "ocr.surya_instances": 2, "ocr.surya_lanes": 3, "ocr.surya_dpi": 144,
		"ocr.surya_max_retries": 3, "ocr.fallback_engines": "off",
	})
	page := testdoc.Text(greeting)
	page.Width, page.Height = 700, 700
	pen, _ := testdoc.Letter()
	pen.Sign(1000, 1700)
	for _, c := range []clause{
		{"accents", ocr(testdoc.TextPDF(page), "engine", "surya", "text_layer", "off"), 200, keys{
			"text": "Perché", "pages.0.meta.engine": "surya", "pages.0.meta.accents_repaired.recovered": 1, "pages.0.width": 1400,
		}},
		{
			"a loop, and the detector", ocr(pen.PNG(), "engine", "surya", "detect", "detector"), 200,
			keys{"pages.0.meta.retries": 3, "signatures.#": 1},
		},
		{"the catalogue", harness.Request{Path: "/v1/ocr/engines"}, http.StatusOK, keys{"data.4.instances": 6, "data.4.kind": "pipeline"}},
	} {
		c.check(t, server.Client)
	}
	assert.Subset(t, model.Calls()[0].Fields, map[string]any{"model": "datalab-to/surya-ocr-2", "max_tokens": 12288.0, "temperature": 0.0})
}
