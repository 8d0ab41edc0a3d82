//go:build model

// Package model_test runs the service against a real vision model behind a real
// server. The model is tiny, so this tests the protocol and not accuracy.
package model_test

import (
	"bytes"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

func startModel(t *testing.T) (url string) {
	dir, addr := filepath.Join(testenv.Root(), ".cache", "vision"), testenv.FreeAddr(t)
	host, port, err := net.SplitHostPort(addr)
	require.NoError(t, err)
	cmd := exec.Command(filepath.Join(dir, "bin", "llama-server"), "--host", host, "--port", port, "--offline",
		"--model", filepath.Join(dir, "model.gguf"), "--mmproj", filepath.Join(dir, "mmproj.gguf"),
		"--ctx-size", "8192", "--parallel", "1", "--threads", "1", "--no-warmup")
	var log bytes.Buffer
	cmd.Stdout, cmd.Stderr = &log, &log
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(t, cmd.Start(), "run `make test-model`")
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("the end of llama-server's log:\n%s", log.Bytes()[max(0, log.Len()-3000):])
		}
	})

	url = "http://" + addr
	require.Eventually(t, func() bool {
		reply, err := harness.Client{URL: url}.Try(harness.Request{Path: "/health"})
		return err == nil && reply.Status == http.StatusOK
	}, harness.Patience, 200*time.Millisecond)
	return url
}

func sheet(lines ...string) testdoc.Page {
	page := testdoc.Text(lines...)
	page.FontSize, page.Width, page.Height = 20, 400, 400
	return page
}

func TestARealModel(t *testing.T) {
	// This copy of the model sees 512 pixels.
	srv := harness.Start(t, harness.Settings{
		"vlm.url": startModel(t), "vlm.model": "SmolVLM-256M-Instruct", "vlm.timeout_s": 500, "vlm.max_tokens": 200,
		"vlm.longest_side": 512, "page_memory.longest_side": 512, "page_memory.tag_mode": "text", "page_memory.vlm_max_inflight": 1,
		"page_memory.vlm_wait_timeout_seconds": 500, "ocr.fallback_engines": "off", "ocr.extract_max_tokens": 400,
	})

	t.Run("reads a page", func(t *testing.T) {
		doc := srv.OCR(t, sheet("The quick brown fox", "jumps over the lazy dog").PNG(), "engine", "vlm").Document(t)
		t.Logf("%+v", doc.Pages[0])
		assert.Equal(t, "vlm", doc.Engine)
		assert.Contains(t, strings.ToLower(doc.Text), "brown fox")
		assert.Equal(t, true, doc.Pages[0].Meta["confidence_measured"])
	})

	t.Run("builds sections", func(t *testing.T) {
		typed, scanned := sheet("Birds", "Swallows fly south in autumn."), sheet("Cats", "Cats sleep for most of the day.")
		typed.Bookmark, typed.Content, scanned.Bookmark = "Birds", testdoc.BornDigital, "Cats"
		reply := srv.Do(t, harness.Upload("/v1/sections", testdoc.PDF(typed, scanned)))
		t.Logf("%s", reply.Body)
		var out struct {
			Rows []struct{ Path, Content, Summary string }
		}
		reply.Expect(t, http.StatusOK).Decode(t, &out)
		require.Len(t, out.Rows, 2)
		for i, word := range []string{"swallows", "sleep"} {
			assert.Contains(t, strings.ToLower(out.Rows[i].Content), word)
			assert.NotContains(t, []string{"", "EMPTY"}, out.Rows[i].Summary)
		}
	})

	t.Run("extracts an invoice's fields", func(t *testing.T) {
		invoice := sheet("Invoice number: INV-2041", "Seller: Acme Ltd", "Buyer: Rossi Srl", "Total: 120.50 EUR")
		reply := srv.OCR(t, testdoc.TextPDF(invoice), "structured", "true", "schema", "invoice")
		var out struct{ Structured map[string]any }
		reply.Expect(t, http.StatusOK).Decode(t, &out)
		t.Logf("%v", out.Structured)
		assert.Subset(t, out.Structured["fields"], map[string]any{"invoice_number": "INV-2041"})
		assert.NotContains(t, out.Structured, "_validation_error")
	})
}
