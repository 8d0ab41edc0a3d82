package jobs_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

func TestCopiesAndScratchFilesCountAgainstTheSpool(t *testing.T) {
	t.Parallel()
	srv := oneMachine(t).start(t, harness.Settings{"spool.max_mb": 2})
	sound := func(kib int) []byte { // with an unused stream of that size, where it moves no other object
		body, tail, _ := bytes.Cut(testdoc.TextPDF(testdoc.Text("A ledger")), []byte("startxref"))
		return fmt.Appendf(body, "99 0 obj<</Length %d>>stream\n%s\nendstream endobj\nstartxref%s", kib<<10, make([]byte, kib<<10), tail)
	}
	damaged := func(kib int) []byte { return sound(kib)[len("%PDF-1.7"):] }
	full := func(reply *harness.Reply) {
		t.Helper()
		refused(t, reply, http.StatusInsufficientStorage, "storage_full", "spool.max_mb")
		srv.AwaitMetric(t, 0, "quire_spool_used_bytes")
	}

	full(srv.Do(t, harness.Upload("/v1/jobs", damaged(1200))))
	full(srv.OCR(t, sound(1200), "format", "pdf"))
	srv.OCR(t, sound(800), "format", "pdf").Expect(t, http.StatusOK)
	srv.AwaitMetric(t, 0, "quire_spool_used_bytes") // the reply can arrive before its files are removed

	// The upload and its repaired copy fit, and a searchable PDF beside them does not.
	j := await(t, srv.Client, submit(t, srv.Client, damaged(800)), "done")
	full(srv.Get(t, j.path("/result?format=pdf")))
	srv.Get(t, j.path("/pages/0/image?size=100")).Expect(t, http.StatusOK)
	assert.Greater(t, srv.Metric(t, "quire_spool_used_bytes"), float64(1600<<10), "a preview keeps both")
	erase(t, srv.Client, j).Expect(t, http.StatusOK)
	srv.AwaitMetric(t, 0, "quire_spool_used_bytes")
}

func TestSectionsAreSentWithoutASecondCopyInTheSpool(t *testing.T) {
	t.Parallel()
	srv := oneMachine(t).start(t, harness.Settings{"spool.max_mb": 5})
	pages := make([]testdoc.Page, 280)
	for i := range pages {
		pages[i] = testdoc.Text(fmt.Sprint("Article ", i))
		pages[i].Bookmark = fmt.Sprint("Article ", i)
	}
	name := strings.Repeat("a", 15000) // it starts the path of every row
	reply := srv.Do(t, harness.Form("/v1/sections", harness.File("file", name, testdoc.TextPDF(pages...)))).Expect(t, http.StatusOK)
	assert.Greater(t, len(reply.Body), 4<<20)
}
