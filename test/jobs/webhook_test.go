package jobs_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

const webhookSecret = "whsec_YSBrZXkgb2YgdHdlbnR5LWZvdXIgYnl0ZXMgb3IgbW9yZQ=="

func testWebhook(t *testing.T, u *setUp) {
	type message struct {
		header http.Header
		body   string
	}
	var trespasses, status atomic.Int32
	unlisted := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { trespasses.Add(1) }))
	defer unlisted.Close()
	messages := make(chan message, 100)
	status.Store(http.StatusTemporaryRedirect)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Location", unlisted.URL)
		w.WriteHeader(int(status.Swap(http.StatusNoContent)))
		messages <- message{r.Header, string(body)}
	}))
	defer receiver.Close()
	next := func() message {
		select {
		case m := <-messages:
			return m
		case <-time.After(harness.Patience):
			require.FailNow(t, "the webhook was not called")
			return message{}
		}
	}
	settings := harness.Settings{"jobs.webhook_hosts": receiver.Listener.Addr(), "jobs.webhook_secret": webhookSecret}
	srv := u.start(t, settings)
	refused(t, srv.Do(t, harness.Upload("/v1/jobs", scan("Letter", 1), "webhook_url", unlisted.URL)),
		http.StatusBadRequest, "not_configured", "jobs.webhook_hosts")

	const traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	var j job
	form := harness.Upload("/v1/jobs", scan("Letter", 1), "webhook_url", receiver.URL+"/hook?key=hunter2", "format", "pdf",
		"output_type", "pdfa")
	srv.Do(t, form.With("Traceparent", traceparent)).Expect(t, http.StatusAccepted).Decode(t, &j)
	first := next()
	assert.Equal(t, traceparent, first.header.Get("Traceparent"))
	until(t, "the failure is logged", func() bool { return strings.Contains(srv.Log(), "webhook failed") })
	assert.NotContains(t, srv.Log(), "hunter2")
	// The PDF was made before the call, and so takes no worker now.
	before := srv.Metric(t, "quire_stage_duration_seconds_count", `stage="searchable"`)
	assert.Equal(t, "2b", srv.Get(t, j.path("/result")).Expect(t, http.StatusOK).Header.Get("X-OCR-PDFA"))
	assert.Equal(t, []float64{1, 1}, []float64{before, srv.Metric(t, "quire_stage_duration_seconds_count", `stage="searchable"`)})
	assert.Empty(t, srv.Get(t, j.path("/result?output_type=pdf")).Expect(t, http.StatusOK).Header.Get("X-OCR-PDFA"))

	// The next try outlasts both the job and the server.
	erase(t, srv.Client, j)
	srv.Terminate()
	require.NoError(t, srv.Wait())
	u.start(t, settings)
	second := next()
	assert.Equal(t, first.body, second.body)
	assert.Equal(t, j.ID, second.header.Get("Webhook-Id"))
	assert.Zero(t, trespasses.Load())

	headers := map[string]string{}
	for name := range second.header {
		headers[name] = second.header.Get(name)
	}
	coded, err := json.Marshal(headers)
	require.NoError(t, err)
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "python3"), "-c", `import json, sys, standardwebhooks
message = standardwebhooks.Webhook(sys.argv[1]).verify(sys.argv[2], json.loads(sys.argv[3]))
print(message["type"], message["data"]["num_pages"])`, webhookSecret, second.body, string(coded)).CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Equal(t, "job.done 1\n", string(out))
}
