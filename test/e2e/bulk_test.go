package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

var bulkCalls = flag.Int("bulk-calls", 100, "calls that the bulk client makes; 500 is the full form")

// TestCoderaiBulkClient sends one page a call, 64 calls at once, and follows the contract's advice on retries.
func TestCoderaiBulkClient(t *testing.T) {
	server := harness.Start(t, nil, harness.Args("--config", filepath.Join(testenv.Root(), "configs", "coderai.yaml")))
	text := func(i int) string { return fmt.Sprintf("Sentence %d", 2000+i) }
	damaged := func(i int) bool { return i%10 == 3 }

	replies := make([]*harness.Reply, *bulkCalls)
	var calls errgroup.Group
	calls.SetLimit(64)
	for i := range replies {
		page := testdoc.PDF(testdoc.Text(text(i)))
		if damaged(i) {
			page = page[:60]
		}
		request := harness.Form("/v1/ocr/batch", harness.Field("engine", "surya"), harness.File("files", fmt.Sprintf("%d.pdf", i), page))
		calls.Go(func() (err error) {
			for {
				if replies[i], err = server.Try(request); err != nil || replies[i].Status != http.StatusTooManyRequests {
					return err
				}
				wait, _ := strconv.Atoi(replies[i].Header.Get("Retry-After"))
				time.Sleep(time.Duration(wait) * time.Second)
			}
		})
	}
	require.NoError(t, calls.Wait())

	for i, reply := range replies {
		want := keys{"num_ok": 1, "results.0.text": text(i), "results.0.engine": "surya", "results.0.pages.0.meta.engine": "paddle"}
		if damaged(i) {
			want = keys{"num_ok": 0, "results.0.status": 400, "results.0.error": containing("PDF")}
		}
		want["results.0.filename"] = fmt.Sprintf("%d.pdf", i)
		want.check(t, reply.Expect(t, http.StatusOK))
	}
	assert.Zero(t, server.Metric(t, "quire_errors_total", `code="overloaded"`), "64 calls at once fit the default queue")
	awaitIdle(t, server)
}
