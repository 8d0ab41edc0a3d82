package e2e

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/llmtest"
	"quire/test/harness"
)

// hangUp sends a request, and leaves once the server is at work on it, as Open WebUI does after 300 s.
func hangUp(t *testing.T, server *harness.Server, client harness.Client, request harness.Request, atWork func() bool) {
	t.Helper()
	before := server.Metric(t, "quire_errors_total", `code="cancelled"`)
	ctx, leave := context.WithCancel(t.Context())
	sent, err := client.Build(ctx, request)
	require.NoError(t, err)
	go func() {
		assert.Eventually(t, atWork, harness.Patience, 10*time.Millisecond)
		leave()
	}()
	_, err = http.DefaultClient.Do(sent) //nolint:bodyclose // there is no reply
	require.ErrorIs(t, err, context.Canceled)
	server.AwaitMetric(t, before+1, "quire_errors_total", `code="cancelled"`)
}

func TestOpenWebUIsRetryJoinsTheReadThatItLeft(t *testing.T) {
	answer := make(chan string, 1)
	model := llmtest.New(t, func(llmtest.Call) llmtest.Answer {
		select {
		case text := <-answer:
			return llmtest.Answer{Text: text}
		case <-t.Context().Done():
			return llmtest.Answer{}
		}
	})
	settings := harness.Settings{"server.tokens": "ann,bob", "vlm.url": model.URL, "ocr.default_engine": "vlm", "server.shutdown_grace_s": 600}
	server := harness.Start(t, settings)
	calls := func(n int) func() bool { return func() bool { return len(model.Calls()) == n } }
	request := mistralOCR(`{"document_url":"` + dataURI(picture()) + `"}`)

	hangUp(t, server, server.Client, request, calls(1))
	answer <- "first"
	keys{"pages.0.markdown": "first"}.check(t, call(t, server.Client, request))
	assert.Len(t, model.Calls(), 1)
	awaitIdle(t, server)

	hangUp(t, server, server.Client, request, calls(2))
	hangUp(t, server, server.As("bob"), request, calls(3)) // another caller has a read of its own
	server.Terminate()
	require.NoError(t, server.Wait(), "reads that nobody waits for do not hold up a stop")

	settings["mistral.keep_s"] = 0.1
	server = harness.Start(t, settings)
	hangUp(t, server, server.Client, process(picture(), "a.png", ""), calls(4))
	awaitIdle(t, server)
}
