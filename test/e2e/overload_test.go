package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

// dribble is a request whose body the test sends by hand.
type dribble struct {
	net.Conn
	rest []byte
}

// begin sends a request's headers, and the first bytes of its body.
func begin(t *testing.T, server *harness.Server, request harness.Request, first int) *dribble {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(server.URL, "http://"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(harness.Patience)))
	_, err = fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s",
		request.Method, request.Path, request.Header.Get("Content-Type"), len(request.Body), request.Body[:first])
	require.NoError(t, err)
	return &dribble{conn, request.Body[first:]}
}

// finish sends the rest of the body before it reads anything, as Python's clients do.
func (d *dribble) finish(t *testing.T) *harness.Reply {
	t.Helper()
	_, err := d.Write(d.rest)
	require.NoError(t, err)
	return d.reply(t)
}

func (d *dribble) reply(t *testing.T) *harness.Reply {
	t.Helper()
	resp, err := http.ReadResponse(bufio.NewReader(d), nil)
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return &harness.Reply{Status: resp.StatusCode, Header: resp.Header, Body: body}
}

func TestAFullQueue(t *testing.T) {
	server := startHeld(t, harness.Settings{"ocr.max_queued_requests": 2})

	// Admitted while there is room, and slow to send its file.
	slow := begin(t, server.Server, ocr(scan()), 100)
	server.AwaitMetric(t, 1, "quire_queue_uploading")
	server.AwaitMetric(t, 0, "quire_queue_depth")
	first, second := server.occupy(t), server.occupy(t)

	reply := call(t, server.Client, ocr(scan()))
	refused(t, reply, http.StatusTooManyRequests, "overloaded", "ocr.max_queued_requests")
	assert.Equal(t, "2", reply.Header.Get("X-OCR-Queue-Limit"))
	assert.Equal(t, "2", reply.Header.Get("X-OCR-Pages-Running"))
	wait, err := strconv.Atoi(reply.Header.Get("Retry-After"))
	require.NoError(t, err)
	assert.Positive(t, wait)
	call(t, server.Client, batch([][]byte{scan()})).Expect(t, http.StatusTooManyRequests)

	large := ocr(make([]byte, 24<<20))
	begin(t, server.Server, large, 0).reply(t).Expect(t, http.StatusTooManyRequests)
	begin(t, server.Server, large, 0).finish(t).Expect(t, http.StatusTooManyRequests)
	server.Do(t, large).Expect(t, http.StatusTooManyRequests)
	server.Get(t, "/readyz").Expect(t, http.StatusOK)

	// These three wait, and are served when there is room.
	_, err = slow.Write(slow.rest)
	require.NoError(t, err)
	mistral := later(t, server.Client, mistralOCR(`{"document_url":"`+dataURI(scan())+`"}`))
	loader := later(t, server.Client, process(scan(), "scan.pdf", ""))
	server.AwaitMetric(t, 3, "quire_queue_waiting")

	server.release()
	assert.Equal(t, heldText, first().Document(t).Text)
	assert.Equal(t, heldText, second().Document(t).Text)
	assert.Equal(t, greeting, slow.reply(t).Document(t).Text)
	assert.Contains(t, string(mistral().Expect(t, http.StatusOK).Body), greeting)
	assert.Contains(t, string(loader().Expect(t, http.StatusOK).Body), greeting)
	awaitIdle(t, server.Server)
}

func TestWaitingAndWorkingAreTimed(t *testing.T) {
	t.Run("mistral.wait_s", func(t *testing.T) {
		server := startHeld(t, harness.Settings{"ocr.max_queued_requests": 1, "mistral.wait_s": 0.2})
		server.occupy(t)
		refused(t, call(t, server.Client, process(scan(), "scan.pdf", "")), http.StatusTooManyRequests, "overloaded", "mistral.wait_s")
	})
	t.Run("ocr.request_timeout_s", func(t *testing.T) {
		server := startHeld(t, harness.Settings{"ocr.request_timeout_s": 0.3})
		refused(t, call(t, server.Client, ocr(picture(), "engine", "vlm")), http.StatusGatewayTimeout, "timeout", "ocr.request_timeout_s")
		awaitIdle(t, server.Server)
	})
	t.Run("server.read_stall_s", func(t *testing.T) {
		server := harness.Start(t, harness.Settings{"server.read_stall_s": 2})
		refused(t, begin(t, server, ocr(scan()), 300).reply(t), http.StatusRequestTimeout, "client_stalled", "server.read_stall_s")
		awaitIdle(t, server)
	})
}

func TestStalledUploadsShutNobodyOut(t *testing.T) {
	server := harness.Start(t, harness.Settings{"server.max_connections": 8, "server.read_stall_s": 3600})
	for range 12 {
		begin(t, server, ocr(scan()), 300)
	}
	assert.Equal(t, greeting, server.OCR(t, scan()).Document(t).Text)
	assert.Eventually(t, func() bool { return server.Metric(t, "quire_queue_uploading") < 8 }, harness.Patience, 50*time.Millisecond)
	assert.Zero(t, server.Metric(t, "quire_memory_reserved_bytes"))
}

func TestAShortRequestPassesLongOnesAndAHangUpFreesEverything(t *testing.T) {
	server := shared.Server(t)
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	long := testdoc.PDF(slices.Repeat([]testdoc.Page{testdoc.Text(greeting)}, 200)...)
	for range 4 {
		req, err := server.Build(ctx, ocr(long, "format", "ndjson"))
		require.NoError(t, err)
		resp, err := http.DefaultClient.Do(req)
		require.NoError(t, err)
		defer resp.Body.Close()
	}

	assert.Equal(t, greeting, server.OCR(t, scan()).Document(t).Text)
	assert.EqualValues(t, 4, server.Metric(t, "quire_queue_depth"), "the long ones are still being read")

	read := server.Metric(t, "quire_pages_total")
	hangUp()
	awaitIdle(t, server)
	assert.Less(t, server.Metric(t, "quire_pages_total")-read, 200.0, "reading stops with its caller")
}

func TestShutdown(t *testing.T) {
	t.Run("finishes what was admitted", func(t *testing.T) {
		server := startHeld(t, harness.Settings{"server.shutdown_grace_s": 600})
		running := server.occupy(t)
		server.Terminate()
		require.Eventually(t, func() bool { return server.Get(t, "/readyz").Status == http.StatusServiceUnavailable },
			harness.Patience, 20*time.Millisecond)

		reply := call(t, server.Client, ocr(scan()))
		refused(t, reply, http.StatusServiceUnavailable, "unavailable", "shutting down")
		assert.NotEmpty(t, reply.Header.Get("Retry-After"))

		server.release()
		assert.Equal(t, heldText, running().Document(t).Text)
		assert.NoError(t, server.Wait())
	})
	t.Run("tells callers that outlast server.shutdown_grace_s", func(t *testing.T) {
		server := startHeld(t, harness.Settings{"server.shutdown_grace_s": 6})
		running := server.occupy(t)
		server.Terminate()
		refused(t, running(), http.StatusServiceUnavailable, "unavailable", "shutting down")
		assert.NoError(t, server.Wait())
	})
}

func TestABatchHasPagesReadyForItsEngine(t *testing.T) {
	const files, openAtOnce = 18, 16
	server := startHeld(t, harness.Settings{"ocr.max_concurrency": 1})

	reply := later(t, server.Client, batch(slices.Repeat([][]byte{picture()}, files), harness.Field("engine", "vlm")))
	server.awaitPage(t)
	server.AwaitMetric(t, openAtOnce-1, "quire_pages_waiting")

	server.release()
	assert.Contains(t, string(reply().Body), fmt.Sprintf(`"num_ok":%d,`, files))
}
