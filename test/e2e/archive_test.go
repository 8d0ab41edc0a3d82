package e2e

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document/pixels"
	"quire/internal/testkit/pdftools"
	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

func TestCLIMakesAValidUprightArchiveCopy(t *testing.T) {
	sh, page := remoteShell(t), testdoc.Prose(1, 6)
	sh.write("sideways.png", testdoc.PNG(pixels.Rotate(page.Image(), 90)))
	sh.run(0, "ocr sideways.png -o copy.pdf --archive")
	out := filepath.Join(sh.dir, "copy.pdf")
	assert.Empty(t, pdftools.NotPDFA(t, out))
	assert.Regexp(t, `(?s)Title: +sideways\n.*Page rot: +270`, string(testenv.Output(t, "pdfinfo", out)))
	assert.Contains(t, pdfText(t, out), page.Lines[2])

	sh.write("gaps.pdf", testdoc.PDF(testdoc.Text(greeting), testdoc.Page{Width: 200, Height: 200}))
	assert.Contains(t, sh.run(0, "ocr gaps.pdf -o copy.pdf --remove-blank-pages").stderr, "lacks its blank pages: 1")
	assert.Contains(t, sh.run(2, "ocr gaps.pdf -F desqew=true").stderr, "the nearest is deskew")
	assert.Contains(t, sh.run(2, "ocr gaps.pdf --archive -f json").stderr, "makes a PDF")
	assert.Contains(t, sh.run(1, "ocr gaps.pdf -F schema=invoice").stderr, "would ignore these fields: schema")
}

func TestArchiveOptionsAreCheckedAndReported(t *testing.T) {
	client := shared.Server(t).Client
	locked := testenv.Output(t, "qpdf", "--encrypt", "", "owner", "256", "--", writeTemp(t, "a.pdf", scan()), "-")
	refused(t, call(t, client, ocr(locked, "format", "pdf", "output_type", "pdfa")), http.StatusBadRequest, "invalid_field", "unlock=true")
	refused(t, call(t, client, ocr(scan(), "output_type", "pdfa-1")), http.StatusBadRequest, "invalid_field", "PDF/A-2b")
	refused(t, call(t, client, ocr(scan(), "optimize", "4")), http.StatusBadRequest, "invalid_field", "lossless")

	reply := call(t, client, ocr(locked, "format", "pdf", "output_type", "PDFA", "unlock", "true")).Expect(t, http.StatusOK)
	assert.Equal(t, "2b", reply.Header.Get("X-OCR-PDFA"))
	assert.Empty(t, reply.Header.Get("X-OCR-Ignored-Fields"))
	reply = call(t, client, ocr([]byte(signedPDF), "format", "pdf", "output_type", "pdfa", "invalidate_signatures", "true"))
	assert.Equal(t, "signatures", reply.Expect(t, http.StatusOK).Header.Get("X-OCR-PDFA-Dropped"))

	reply = call(t, client, harness.Upload("/v1/ocr?langg=de", scan(), "desqew", "true", "ö, x", "1")).Expect(t, http.StatusOK)
	assert.Equal(t, "desqew,langg,%C3%B6%2C+x", reply.Header.Get("X-OCR-Ignored-Fields"))
}

// watching is a running quire watch.
type watching struct {
	*shell
	stop func(syscall.Signal) string
}

func (s *shell) watch(args string) watching {
	var log bytes.Buffer
	cmd := s.command("watch in out --settle 100ms " + args)
	cmd.Stderr = &log
	require.NoError(s.t, cmd.Start())
	return watching{s, func(signal syscall.Signal) string {
		require.NoError(s.t, cmd.Process.Signal(signal))
		if err := cmd.Wait(); signal != syscall.SIGKILL {
			require.NoError(s.t, err, "%s", &log)
		}
		return log.String()
	}}
}

func (s *shell) await(name string) string {
	s.t.Helper()
	require.Eventually(s.t, func() bool { _, err := os.Stat(filepath.Join(s.dir, name)); return err == nil },
		harness.Patience, 20*time.Millisecond, "%s did not come", name)
	return s.read(name)
}

func TestWatchReadsEachFileOnceAndLosesNone(t *testing.T) {
	sh := remoteShell(t)
	sh.write("in/desk/scan.pdf", scan())
	sh.write("in/bad.pdf", []byte("not a PDF"))
	sh.write("in/Thumbs.db", []byte("no document"))
	sh.write("in/upload.pdf.part", scan())
	slow := testdoc.PDF(testdoc.Text("A slow scanner"))
	sh.write("in/slow.pdf", slow[:len(slow)/2])
	w := sh.watch("-f text")

	assert.Contains(t, sh.await("out/desk/scan.txt"), greeting)
	sh.write("in/slow.pdf", slow)
	assert.Contains(t, sh.await("out/slow.txt"), "A slow scanner", "it waited for the file's end")
	assert.Equal(t, string(scan()), sh.read("in/done/desk/scan.pdf"))
	assert.Equal(t, "not a PDF", sh.await("in/failed/bad.pdf"))
	assert.Contains(t, sh.read("in/failed/bad.pdf.error.txt"), "not a PDF or")
	assert.Contains(t, sh.run(2, "watch in elsewhere").stderr, "another quire watch")

	sh.write("in/desk/scan.pdf", testdoc.PDF(testdoc.Text("The same name again")))
	assert.Contains(t, sh.await("out/desk/scan-2.txt"), "The same name again")
	assert.Equal(t, string(scan()), sh.read("in/done/desk/scan.pdf"))
	assert.FileExists(t, filepath.Join(sh.dir, "in/done/desk/scan-2.pdf"))
	log := w.stop(syscall.SIGTERM)
	assert.Equal(t, 1, strings.Count(log, "Thumbs.db is left alone"))
	assert.NotContains(t, log, "upload.pdf")

	assert.Contains(t, sh.run(2, "watch in in").stderr, "read again")
	assert.Contains(t, sh.run(2, "watch in out -O 9").stderr, "optimize must be")
}

func TestWatchThatIsKilledAfterReadingDoesNotReadAgain(t *testing.T) {
	server := harness.Start(t, nil)
	sh := newShell(t, harness.Settings{"server": server.URL})
	sh.write("in/scan.pdf", scan())
	sh.write("in/done", nil) // which keeps the original from being moved
	w := sh.watch("--archive")
	require.Eventually(t, func() bool {
		staged, _ := filepath.Glob(filepath.Join(sh.dir, "out/.quire.staging/*/*/result"))
		return len(staged) == 1
	}, harness.Patience, 20*time.Millisecond)
	w.stop(syscall.SIGKILL)
	assert.NoFileExists(t, filepath.Join(sh.dir, "out/scan.pdf"))

	require.NoError(t, os.Remove(filepath.Join(sh.dir, "in/done")))
	w = sh.watch("--archive")
	assert.Contains(t, sh.await("out/scan.pdf"), "<pdfaid:part>2<")
	w.stop(syscall.SIGTERM)
	assert.Equal(t, string(scan()), sh.read("in/done/scan.pdf"))
	assert.InDelta(t, 1, server.Metric(t, "quire_requests_total", `route="POST /v1/ocr"`), 0)
}
