//go:build soak

package soak

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

// slowCrowd is crowd, among pages that never end, files that never open, and clients that read slowly.
func slowCrowd(t *testing.T, all []errand) {
	const grace = 6 * time.Second
	server := confine(t, 512, harness.Settings{"ocr.page_timeout_s": size(60, 10), "server.shutdown_grace_s": grace.Seconds()})
	row := strings.TrimSpace(strings.Repeat("401 77 ", 25))
	dense := testdoc.Page{Lines: slices.Repeat([]string{row}, size(480, 240)), FontSize: 8}
	result := "/v1/jobs/" + finishedJob(t, server.Client, testdoc.TextPDF(dense)) + "/result"
	slowPages, slowOpen := testdoc.Report{Pages: 2, Slow: []int{0, 1}}.PDF(), testdoc.SlowToOpen()

	ctx, stop := context.WithCancel(t.Context())
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()
	stopProbing := probe(t, server.Client)

	readers := int64(size(64, 24))
	var reading atomic.Int64
	for range readers {
		background.Go(func() { readSlowly(ctx, server.URL, result, &reading) })
	}
	server.Do(t, harness.Upload("/v1/jobs", slowPages)).Expect(t, http.StatusAccepted)
	// It is first among the errands, so that the others are served while it lasts.
	crowd(t, server.Server, append([]errand{timesOut(slowOpen)}, all...))
	require.Eventually(t, func() bool { return reading.Load() == readers }, harness.Patience,
		50*time.Millisecond, "every slow reader is served")
	mustRead(t, server.Client, testdoc.Text("Still serving").PNG())

	defer hangUpLater(t, server.Client, []harness.Request{harness.Upload("/v1/ocr", slowPages), harness.Upload("/v1/ocr", slowOpen)})()
	server.AwaitMetric(t, 2, "quire_queue_depth")
	stopProbing()
	server.Terminate()
	took := timed(func() { assert.NoError(t, server.Wait()) })
	t.Logf("SIGTERM was obeyed in %.1f s, with a grace of %v", took.Seconds(), grace)
	assert.Less(t, took, grace+2*time.Second, "even on a loaded machine")
}

func finishedJob(t *testing.T, c harness.Client, file []byte) string {
	id := fmt.Sprint(c.Do(t, harness.Upload("/v1/jobs", file)).Expect(t, http.StatusAccepted).Object(t)["id"])
	deadline := time.Now().Add(harness.Patience)
	for ; c.Get(t, "/v1/jobs/"+id).Object(t)["status"] != "done"; time.Sleep(50 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "the job is not done")
	}
	return id
}

func timesOut(file []byte) errand {
	return func(c harness.Client) error {
		reply, err := insist(c, harness.Upload("/v1/ocr", file))
		if err == nil && reply.Status != http.StatusGatewayTimeout {
			err = fmt.Errorf("status %d for a file that never opens: %.300s", reply.Status, reply.Body)
		}
		return err
	}
}

// readSlowly downloads at 8 KiB a second, which is enough not to be dropped, until ctx or the connection ends.
func readSlowly(ctx context.Context, url, path string, reading *atomic.Int64) {
	conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	if err != nil {
		return
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_ = conn.(*net.TCPConn).SetReadBuffer(32 << 10) // or the kernel would take the whole reply
	if _, err := fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n", path); err != nil {
		return
	}
	// The document's text comes first, and then its page.
	if _, err = io.CopyN(io.Discard, conn, 128<<10); err == nil {
		reading.Add(1)
	}
	for ; err == nil; time.Sleep(250 * time.Millisecond) {
		_, err = io.CopyN(io.Discard, conn, 2<<10)
	}
}

// probe calls /healthz as an orchestrator would, until stop is called or the test ends.
func probe(t *testing.T, c harness.Client) (stop func()) {
	const patience = 10 * time.Second
	ctx, cancel := context.WithCancel(t.Context())
	var probing sync.WaitGroup
	probing.Go(func() {
		var slowest time.Duration
		client := &http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}
		for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			slowest = max(slowest, timed(func() {
				if reply, err := client.Get(c.URL + "/healthz"); assert.NoError(t, err) {
					assert.Equal(t, http.StatusOK, reply.StatusCode)
					assert.NoError(t, reply.Body.Close())
				}
			}))
		}
		t.Logf("the slowest /healthz took %v", slowest.Round(time.Millisecond))
	})
	stop = func() {
		cancel()
		probing.Wait()
	}
	t.Cleanup(stop)
	return stop
}
