package jobs_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

func testResume(t *testing.T, srv *harness.Server) {
	pdf := testdoc.TextPDF(testdoc.ProsePages(1, 3, 12)...)
	ocr := await(t, srv.Client, submit(t, srv.Client, pdf), "done")
	sections := await(t, srv.Client, submit(t, srv.Client, pdf, "task", "sections"), "done")
	paths := []string{sections.path("/result")}
	for _, format := range []string{"json", "text", "markdown", "hocr", "alto", "ndjson", "pdf"} {
		paths = append(paths, ocr.path("/result?format="+format))
	}
	tags := map[string]bool{}
	for _, path := range paths {
		whole := srv.Get(t, path).Expect(t, http.StatusOK)
		tag, size := whole.Header.Get("ETag"), len(whole.Body)
		tags[tag] = true
		resume := harness.Request{Path: path}.With("Range", fmt.Sprintf("bytes=%d-", size/3))

		rest := srv.Do(t, resume.With("If-Range", tag)).Expect(t, http.StatusPartialContent)
		assert.Equal(t, whole.Body[size/3:], rest.Body, path)
		assert.Equal(t, fmt.Sprintf("bytes %d-%d/%d", size/3, size-1, size), rest.Header.Get("Content-Range"))
		assert.Equal(t, whole.Body, srv.Do(t, resume.With("If-Range", `"another"`)).Expect(t, http.StatusOK).Body)
		refused(t, srv.Do(t, resume.With("Range", fmt.Sprintf("bytes=%d-", size))),
			http.StatusRequestedRangeNotSatisfiable, "range_not_satisfiable", "")
	}
	assert.Len(t, tags, len(paths))
	refused(t, srv.Get(t, ocr.path("/result?pages=0")), http.StatusUnprocessableEntity, "validation_failed", "pages")
}

// stall makes a call, and stops reading once it has had some of the body.
func stall(t *testing.T, srv *harness.Server, request harness.Request, some int64) (rest io.Reader) {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(srv.URL, "http://"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.(*net.TCPConn).SetReadBuffer(64<<10)) // or the kernel would take the whole reply
	require.NoError(t, conn.SetDeadline(time.Now().Add(harness.Patience)))
	req, err := srv.Build(t.Context(), request)
	require.NoError(t, err)
	require.NoError(t, req.Write(conn))
	reply, err := http.ReadResponse(bufio.NewReader(conn), req) //nolint:bodyclose // closing it would read it
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, reply.StatusCode)
	_, err = io.CopyN(io.Discard, reply.Body, some)
	require.NoError(t, err)
	return reply.Body
}

func TestSlowReadersHoldNoPageAndNoList(t *testing.T) {
	t.Parallel()
	const mib, rounds, some = 1 << 20, 3, 100 << 10
	srv := oneMachine(t).start(t, harness.Settings{"memory.limit_mb": 512, "server.read_stall_s": 3600}, func(cmd *exec.Cmd) {
		cmd.Env = append(cmd.Env, "GOGC=50", "GOMEMLIMIT=off")
	})
	row := strings.TrimSpace(strings.Repeat("401 77 ", 25))
	dense := testdoc.TextPDF(testdoc.Page{Lines: slices.Repeat([]string{row}, 240), FontSize: 8})
	j := await(t, srv.Client, submit(t, srv.Client, dense), "done")
	for i := range 60 {
		schema := fmt.Sprintf(`{"name":"s%d","description":"%s"}`, i, strings.Repeat("a", 60000))
		srv.Do(t, harness.JSON("/v1/ocr/schemas", schema)).Expect(t, http.StatusOK)
	}
	whole := srv.Get(t, j.path("/result")).Expect(t, http.StatusOK).Body

	requests := []harness.Request{harness.Upload("/v1/ocr", dense), harness.Upload("/v1/ocr", dense, "format", "ndjson")}
	for _, path := range []string{
		j.path("/result?format=hocr"), j.path("/result?format=ndjson"),
		j.path("/pages"), "/v1/ocr/schemas", j.path("/result"),
	} {
		requests = append(requests, slices.Repeat([]harness.Request{{Path: path}}, rounds)...)
	}
	var last io.Reader
	for _, request := range requests {
		last = stall(t, srv, request, some)
	}

	// Together, these replies take 35 MiB or more to make. The last collection may have found one in the making.
	live := srv.Metric(t, "go_memstats_next_gc_bytes") / 1.5 / mib
	t.Logf("%.0f MiB of the heap are live", live)
	assert.Less(t, live, 20.0)
	assert.Equal(t, "Still served", srv.OCR(t, testdoc.TextPDF(testdoc.Text("Still served"))).Document(t).Text)
	rest, err := io.ReadAll(last)
	require.NoError(t, err)
	assert.Equal(t, whole[some:], rest)
}
