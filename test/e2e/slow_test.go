package e2e

import (
	"bufio"
	"bytes"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document/pdffile"
	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

func TestGoodPagesDoNotPayForASlowOne(t *testing.T) {
	server := harness.Start(t, harness.Settings{"ocr.page_timeout_s": 5, "memory.limit_mb": 512})
	pdf := testdoc.Report{Pages: 6, Slow: []int{0}}.PDF()
	killed := func() float64 { return server.Metric(t, "quire_worker_restarts_total", `kind="raster"`) }

	some := server.OCR(t, pdf, "pages", "1-3").Expect(t, http.StatusOK)
	assert.Equal(t, 3, strings.Count(string(some.Body), `"source":"text"`))
	assert.Zero(t, killed(), "the slow page was not selected")

	all := server.OCR(t, pdf).Expect(t, http.StatusOK)
	assert.Equal(t, 5, strings.Count(string(all.Body), `"source":"text"`))
	require.Len(t, all.Document(t).UnreadPages, 1)
	assert.Contains(t, string(all.Body), "ocr.page_timeout_s")
	assert.EqualValues(t, 1, killed())
}

func TestOpeningIsHeldToThePagesTime(t *testing.T) {
	server := harness.Start(t, harness.Settings{"ocr.page_timeout_s": 0.5})
	refused(t, server.OCR(t, testdoc.SlowToOpen()), http.StatusGatewayTimeout, "timeout",
		"opening the file took longer than the 500ms of ocr.page_timeout_s")
}

func TestTheFirstStartSaysThatItCompiles(t *testing.T) {
	const line = "compiling the PDF renderer"
	cmd := exec.Command(harness.Binary(t), "serve")
	cmd.Env = harness.Settings{"data.dir": t.TempDir()}.Complete(t).Environ()
	log, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	lines := bufio.NewScanner(log)
	for lines.Scan() && !strings.Contains(lines.Text(), line) && !strings.Contains(lines.Text(), "listening") {
		t.Log(lines.Text())
	}
	require.NoError(t, cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
	assert.Contains(t, lines.Text(), line)

	harness.Start(t, nil).Kill() // which fills the shared cache, if no other test has
	assert.NotContains(t, harness.Start(t, nil).Log(), line)
}

func TestAPageWithTooMuchTextIsRefusedAndNotSentToOCR(t *testing.T) {
	server := harness.Start(t, nil)
	pdf := testdoc.Report{Pages: 2, Dense: []int{1}}.PDF()
	refused(t, server.OCR(t, pdf, "pages", "1"), http.StatusRequestEntityTooLarge, "too_large", "25000 words")
	both := server.OCR(t, pdf).Expect(t, http.StatusOK)
	assert.Len(t, both.Document(t).UnreadPages, 1)
	assert.Contains(t, string(both.Body), testdoc.ReportLine(0))
}

func TestAPageThatBreaksOffKeepsItsTextAndIsReported(t *testing.T) {
	server := harness.Start(t, nil)
	var pdf bytes.Buffer
	w := pdffile.NewWriter(&pdf)
	tree := w.Reserve()
	page := w.Add("<</Type/Page/Parent %v/MediaBox[0 0 300 60]/Resources<</Font<</F<</Subtype/Type1/BaseFont/Helvetica>>>>>>/Contents %v>>",
		tree, w.AddDeflated("", []byte("BT /F 14 Tf 20 35 Td (The first line is whole) Tj 0 -20 Td (but the sec")))
	w.Put(tree, "<</Type/Pages/Count 1/Kids[%v]>>", page)
	require.NoError(t, w.Finish(w.Add("<</Type/Catalog/Pages %v>>", tree)))
	for _, layer := range []string{"auto", "off"} {
		reply := server.OCR(t, pdf.Bytes(), "text_layer", layer).Expect(t, http.StatusOK)
		assert.Len(t, reply.Document(t).UnreadPages, 1, layer)
		assert.Contains(t, string(reply.Body), "first line", layer)
		assert.Contains(t, string(reply.Body), "content is damaged", layer)
	}
}
