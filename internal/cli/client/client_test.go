package client_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"quire/internal/cli/client"
	"quire/internal/document"
	"quire/internal/format"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func upload(t *testing.T, f format.Format) client.Upload {
	path := filepath.Join(t.TempDir(), `a "scan".pdf`)
	require.NoError(t, os.WriteFile(path, []byte("the file"), 0o600))
	return client.Upload{Path: path, Format: f, Fields: map[string]string{"lang": "de"}}
}

// inTurn answers each call with the next handler, and expects them all to be used.
func inTurn(t *testing.T, handlers ...http.HandlerFunc) http.Handler {
	var calls atomic.Int64
	t.Cleanup(func() { assert.EqualValues(t, len(handlers), calls.Load()) })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handlers[calls.Add(1)-1](w, r) })
}

func remote(t *testing.T, handlers ...http.HandlerFunc) *client.Client {
	server := httptest.NewServer(inTurn(t, handlers...))
	t.Cleanup(server.Close)
	c, err := client.New(server.URL+"/v1/ocr/", "")
	require.NoError(t, err)
	return c
}

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-OCR-Num-Pages", "1")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func echo(w http.ResponseWriter, r *http.Request) {
	if file, _, err := r.FormFile("file"); err == nil {
		w.Header().Set("X-OCR-Num-Pages", "1")
		_, _ = io.WriteString(w, r.URL.Path+" "+r.FormValue("format")+" "+r.FormValue("lang")+" ")
		_, _ = io.Copy(w, file)
	}
}

func TestAPathPrefixIsKept(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(echo))
	defer server.Close()
	for path, prefix := range map[string]string{
		"": "", "/v1/": "", "/ocr": "/ocr", "/ocr/": "/ocr", "/a/ocr/v1": "/a/ocr", "/ocr/v1/ocr": "/ocr", "/a%20b": "/a b",
	} {
		c, err := client.New(server.URL+path, "")
		require.NoError(t, err)
		var out strings.Builder
		_, err = c.Read(t.Context(), upload(t, format.Text), &out)
		require.NoError(t, err)
		assert.Equal(t, prefix+"/v1/ocr text de the file", out.String())
	}
	for _, host := range []string{"ocr", "v1"} {
		c, err := client.New(host, "")
		require.NoError(t, err)
		assert.Equal(t, host, c.Address())
	}
	_, err := client.New(server.URL+"/?key=1", "")
	assert.ErrorContains(t, err, "query")
}

func TestAFullQueueIsWaitedOut(t *testing.T) {
	c, stop := client.InProcess(inTurn(t, reply(http.StatusTooManyRequests, `{"code":"overloaded"}`), echo))
	defer stop()
	var out strings.Builder
	_, err := c.Read(t.Context(), upload(t, format.Text), &out)
	require.NoError(t, err)
	assert.Equal(t, "/v1/ocr text de the file", out.String())
}

func TestRefusalsKeepTheirCause(t *testing.T) {
	for body, want := range map[string]string{
		`{"code":"too_large","detail":"over ocr.max_upload_mb"}`:   "over ocr.max_upload_mb",
		`{"detail":[{"loc":["body","dpi"],"msg":"not a number"}]}`: "dpi: not a number",
		`<html>nginx</html>`: "413 Request Entity Too Large",
	} {
		_, err := remote(t, reply(http.StatusRequestEntityTooLarge, body)).Read(t.Context(), upload(t, format.Text), io.Discard)
		assert.ErrorContains(t, err, want)
	}
}

func TestAProxysPageIsNeverTakenForAResult(t *testing.T) {
	for want, proxy := range map[string]http.HandlerFunc{
		"not Quire's":                    func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "Please log in") },
		"redirects to http://127.0.0.1:": http.RedirectHandler("/login", http.StatusFound).ServeHTTP,
	} {
		var out strings.Builder
		_, err := remote(t, proxy).Read(t.Context(), upload(t, format.Text), &out)
		assert.ErrorContains(t, err, want)
		assert.Empty(t, out.String())
	}
}

func TestAStreamMustEndWithItsSummary(t *testing.T) {
	const page = `{"type":"page","index":4,"unread":"lost"}` + "\n"
	read := func(body string) (client.Outcome, error) {
		return remote(t, reply(http.StatusOK, body)).Read(t.Context(), upload(t, format.NDJSON), io.Discard)
	}
	outcome, err := read(page + `{"type":"summary"}`)
	require.NoError(t, err)
	assert.Equal(t, client.Outcome{Pages: 1, Unread: "4"}, outcome)

	_, err = read(page + `{"type":"error","code":"timeout","detail":"too slow"}`)
	assert.Equal(t, document.CodeTimeout, document.CodeOf(err))
	_, err = read(page)
	assert.ErrorContains(t, err, "broke off")
}

func TestAJobOutlastsARestart(t *testing.T) {
	c := remote(t,
		reply(http.StatusAccepted, `{"id":"j","status":"running","num_pages":9,"pages_done":2}`),
		reply(http.StatusBadGateway, "the proxy has no server"),
		reply(http.StatusOK, `{"id":"j","status":"done"}`),
		reply(http.StatusOK, "the text"),
		reply(http.StatusOK, `{"deleted":true}`))
	var out strings.Builder
	var progress [2]int
	_, err := c.ReadAsJob(t.Context(), upload(t, format.Text), &out, func(done, total int) { progress = [2]int{done, total} })
	require.NoError(t, err)
	assert.Equal(t, "the text", out.String())
	assert.Equal(t, [2]int{2, 9}, progress)
}

func TestAFailedJobIsNotWaitedFor(t *testing.T) {
	c := remote(t,
		reply(http.StatusAccepted, `{"id":"j","status":"failed","error":{"code":"model_busy","message":"no slot came free"}}`),
		reply(http.StatusOK, `{"deleted":true}`))
	_, err := c.ReadAsJob(t.Context(), upload(t, format.Text), io.Discard, nil)
	assert.ErrorContains(t, err, "no slot came free")
}

func TestAnAbandonedJobIsErased(t *testing.T) {
	c := remote(t, reply(http.StatusAccepted, `{"id":"j","status":"queued"}`), func(_ http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "DELETE /v1/jobs/j", r.Method+" "+r.URL.Path)
	})
	ctx, cancel := context.WithCancel(t.Context())
	_, err := c.ReadAsJob(ctx, upload(t, format.Text), io.Discard, func(int, int) { cancel() })
	assert.ErrorIs(t, err, context.Canceled)
}

func TestAServerWithoutJobsReadsDirectly(t *testing.T) {
	var out strings.Builder
	_, err := remote(t, http.NotFound, echo).ReadAsJob(t.Context(), upload(t, format.Text), &out, nil)
	require.NoError(t, err)
	assert.Equal(t, "/v1/ocr text de the file", out.String())
}
