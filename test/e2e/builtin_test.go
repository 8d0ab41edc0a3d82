package e2e

import (
	"bytes"
	"image/png"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

func TestTheBuiltinModelsReadWithNothingDownloaded(t *testing.T) {
	server := harness.Start(t, harness.Settings{"models.dir": t.TempDir(), "memory.limit_mb": 320})
	assert.Equal(t, 1, strings.Count(server.Log(), "reading with the built-in models alone"))
	for _, c := range []clause{
		{"by default", ocr(scan()), 200, keys{"engine": "paddle", "text": greeting}},
		{"by name, at its best", ocr(scan(), "engine", "paddle", "quality", "best"), 200, keys{"text": greeting}},
		{"a PDF's own text", ocr(testdoc.TextPDF(testdoc.Prose(1, 3))), 200, keys{"pages.0.meta.source": "text"}},
	} {
		c.check(t, server.Client)
	}
	refused(t, server.OCR(t, scan(), "lang", "zh"), http.StatusBadRequest, "unsupported_language", "quire setup")
	refused(t, server.OCR(t, scan(), "engine", "tesseract"), http.StatusBadRequest, "unknown_engine", "406 MiB")

	t.Run("word_list", func(t *testing.T) {
		img, truth := testdoc.Noisy(12)
		var file bytes.Buffer
		require.NoError(t, png.Encode(&file, img.Std()))
		wrong := func(list string) (count int) {
			text := server.OCR(t, file.Bytes(), "quality", "fast", "format", "text", "word_list", list).Expect(t, http.StatusOK).Body
			for word := range strings.FieldsSeq(string(text)) {
				if !slices.Contains(strings.Fields(truth), word) {
					count++
				}
			}
			return count
		}
		assert.Less(t, wrong("true"), wrong("false"))
	})
}

func TestInstalledModelsAreUsedOnlyWhereTheyFit(t *testing.T) {
	server := harness.Start(t, harness.Settings{"memory.limit_mb": 350})
	assert.Contains(t, server.Log(), "the memory limit has no room for PP-OCRv6")
	clause{"a scan", ocr(scan()), 200, keys{"engine": "paddle", "text": greeting}}.check(t, server.Client)
}

func TestTheBuiltinModelsUseTwoCoresIn512MiB(t *testing.T) {
	server := harness.Start(t, harness.Settings{"models.dir": t.TempDir(), "memory.limit_mb": 512})
	status := harness.Request{Path: "/v1/status"}
	clause{"three workers fit", status, 200, keys{"workers.0.size": min(3, runtime.NumCPU())}}.check(t, server.Client)
	clause{"Tesseract fits too", ocr(scan(), "engine", "tesseract"), 200, keys{"text": greeting}}.check(t, server.Client)
}
