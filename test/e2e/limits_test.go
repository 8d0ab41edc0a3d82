package e2e

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/llmtest"
	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

// padded is the scan, with white space after it up to a size.
func padded(size int) []byte {
	return slices.Concat(scan(), bytes.Repeat([]byte("\n"), size-len(scan())))
}

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestSizeLimitsNameTheirSetting(t *testing.T) {
	const mib = 1 << 20
	server := harness.Start(t, harness.Settings{
		"ocr.max_upload_mb": 1, "ocr.max_batch_mb": 2, "ocr.max_batch_files": 3, "ocr.max_pages": 2, "ocr.max_image_megapixels": 1,
	})
	tooLarge := func(name string, request harness.Request, setting string) clause {
		return clause{name, request, 413, keys{"code": "too_large", "detail": containing(setting)}}
	}
	for _, c := range []clause{
		{"a file at the limit", ocr(padded(mib)), 200, keys{"text": greeting}},
		tooLarge("a file over it", ocr(padded(mib+1)), "ocr.max_upload_mb"),
		tooLarge("a data URI", mistralOCR(`{"document_url":"`+dataURI(padded(mib+1))+`"}`), "ocr.max_upload_mb"),
		tooLarge("a stored file", harness.Upload("/v1/files", padded(mib+1)), "ocr.max_upload_mb"),
		tooLarge("a raw body", process(padded(mib+1), "scan.pdf", ""), "ocr.max_upload_mb"),
		tooLarge("pages", ocr(testdoc.TextPDF(testdoc.Numbered(3)...)), "ocr.max_pages"),
		tooLarge("pixels", ocr(testdoc.Prose(1, 1).PNG()), "ocr.max_image_megapixels"),
		tooLarge("a batch's files", batch([][]byte{scan(), scan(), scan(), scan()}), "ocr.max_batch_files"),
		tooLarge("a batch's bytes", batch([][]byte{padded(mib), padded(mib), scan()}), "ocr.max_batch_mb"),
		{"one file of a batch", batch([][]byte{padded(mib + 1), scan()}), 200, keys{
			"num_ok": 1, "results.0.error": containing("ocr.max_upload_mb"), "results.0.status": absent{}, "results.1.text": greeting,
		}},
	} {
		c.check(t, server.Client)
	}

	t.Run("a declared length is refused before the upload", func(t *testing.T) {
		refused(t, begin(t, server, ocr(padded(3*mib)), 0).reply(t), http.StatusRequestEntityTooLarge, "too_large", "ocr.max_upload_mb")
	})
	t.Run("an endless upload", func(t *testing.T) {
		for _, start := range []harness.Request{ocr(scan()), batch([][]byte{scan()})} {
			req, err := server.Build(t.Context(), start)
			require.NoError(t, err)
			req.Body, req.ContentLength = io.NopCloser(io.MultiReader(bytes.NewReader(start.Body[:500]), endless{})), -1
			resp, err := http.DefaultClient.Do(req)
			require.NoError(t, err)
			assert.Equal(t, http.StatusRequestEntityTooLarge, resp.StatusCode)
			require.NoError(t, resp.Body.Close())
		}
	})
	awaitIdle(t, server)
}

func TestAFullOrMissingSpoolIsReportedAndRecoveredFrom(t *testing.T) {
	spool := filepath.Join(t.TempDir(), "spool")
	server := harness.Start(t, harness.Settings{"spool.dir": spool, "spool.max_mb": 1})
	refused(t, call(t, server.Client, ocr(padded(2<<20))), http.StatusInsufficientStorage, "storage_full", "spool.max_mb")
	var fits []byte
	for pages := 1; len(fits) < 600<<10; pages++ {
		fits = testdoc.PDF(testdoc.ProsePages(1, pages, 12)...)
	}
	server.OCR(t, fits, "pages", "0").Expect(t, http.StatusOK)
	// Its repaired copy does not.
	refused(t, call(t, server.Client, ocr(fits[len("%PDF-1.7"):], "pages", "0")),
		http.StatusInsufficientStorage, "storage_full", "spool.max_mb")
	awaitIdle(t, server)

	// A file in the folder's place stops even root from writing there.
	require.NoError(t, os.RemoveAll(spool))
	require.NoError(t, os.WriteFile(spool, nil, 0o600))
	refused(t, call(t, server.Client, ocr(scan())), http.StatusServiceUnavailable, "unavailable", "spool.dir")
	refused(t, call(t, server.Client, harness.Request{Path: "/readyz"}), http.StatusServiceUnavailable, "unavailable", "spool.dir")

	require.NoError(t, os.Remove(spool))
	server.OCR(t, scan()).Expect(t, http.StatusOK)
}

func TestSwitches(t *testing.T) {
	t.Run("ocr.enabled", func(t *testing.T) {
		server := harness.Start(t, harness.Settings{"ocr.enabled": false})
		refused(t, call(t, server.Client, ocr(scan())), http.StatusBadRequest, "not_configured", "ocr.enabled")
	})

	silent := llmtest.New(t, llmtest.Always(llmtest.Answer{}))
	for _, status := range []int{0, http.StatusFailedDependency} {
		t.Run("ocr.unread_status", func(t *testing.T) {
			server := harness.Start(t,
				harness.Settings{"ocr.unread_status": status, "ocr.chandra_server_url": silent.URL, "ocr.retry_degraded": "off"})
			reply := call(t, server.Client, ocr(picture(), "engine", "chandra")).Expect(t, max(status, http.StatusOK))
			keys{"unread_pages.#": 1}.check(t, reply)
		})
	}
}

func TestWithoutTokensOtherSitesAreKeptOut(t *testing.T) {
	server := harness.Start(t, nil)
	refused(t, call(t, server.Client, ocr(scan()).With("Sec-Fetch-Site", "cross-site")), http.StatusForbidden, "cross_origin",
		"server.cors_origins")
	server.Do(t, ocr(scan()).With("Sec-Fetch-Site", "same-origin")).Expect(t, http.StatusOK)
}
