package e2e

import (
	"net/http"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/llm/gate"
	"quire/internal/testkit/llmtest"
	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

const (
	gateLimit = 4
	tagReply  = `{"summary":"A page.","entities":[{"text":"Ada","type":"person"}]}`
)

// variables sets those of the server's variables that do not start with QUIRE_.
func variables(pairs ...string) func(*exec.Cmd) {
	return func(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, pairs...) }
}

// oneTag is a call for sections that takes exactly one model call.
func oneTag() harness.Request {
	return harness.Upload("/v1/sections", testdoc.TextPDF(testdoc.Text(greeting)))
}

func replica(tb testing.TB, model *llmtest.Server, store *testenv.Redis, more ...string) *harness.Server {
	return harness.Start(tb, harness.Settings{"vlm.url": model.URL, "redis.url": store.URL},
		variables("PAGE_MEMORY_VLM_MAX_INFLIGHT=4"), variables(more...))
}

// crowdOnThreeReplicas has 60 callers make their calls, and returns the model that they shared.
func crowdOnThreeReplicas(tb testing.TB, rounds int, delay time.Duration) *llmtest.Server {
	// The first calls are held until the gate is full, so that even a slow machine reaches the limit.
	full := make(chan struct{})
	model, store := llmtest.New(tb, func(call llmtest.Call) llmtest.Answer {
		if call.Number == gateLimit-1 {
			close(full)
		}
		select {
		case <-full:
		case <-tb.Context().Done():
		}
		return llmtest.Answer{Text: tagReply, Delay: delay}
	}), testenv.StartRedis(tb)
	servers := []*harness.Server{replica(tb, model, store), replica(tb, model, store), replica(tb, model, store)}

	// A tiny picture takes two calls, a tag and a transcript, and next to no CPU.
	tiny := testdoc.Text("Hi")
	tiny.DPI = 72
	request := harness.Upload("/v1/sections", tiny.PNG())
	var callers sync.WaitGroup
	for i := range 60 {
		callers.Go(func() {
			for range rounds {
				if reply, err := servers[i%3].Try(request); assert.NoError(tb, err) {
					assert.Equal(tb, http.StatusOK, reply.Status, "%s", reply.Body)
				}
			}
		})
	}
	callers.Wait()

	assert.Equal(tb, gateLimit, model.Peak())
	assert.Regexp(tb, `page_memory\.vlm_gate\.acquired.*page_memory\.tag.*inflight\W+[1-4]\b`, servers[0].Log())
	assert.Zero(tb, store.Do("ZCARD", gate.InFlightKey))
	return model
}

func TestThreeReplicasShareOneLimit(t *testing.T) {
	assert.Len(t, crowdOnThreeReplicas(t, 1, 30*time.Millisecond).Calls(), 2*60)
}

// BenchmarkGateInUse wants the limit in use for 90% of the time. Run it with -benchtime 1x.
func BenchmarkGateInUse(b *testing.B) {
	for b.Loop() {
		share := crowdOnThreeReplicas(b, 4, 200*time.Millisecond).ShareAt(gateLimit)
		b.ReportMetric(100*share, "%-at-limit")
		assert.GreaterOrEqual(b, share, 0.9)
	}
}

func TestTheGateOutlivesAReplicaAndRedis(t *testing.T) {
	model, store := llmtest.New(t, func(call llmtest.Call) llmtest.Answer {
		return llmtest.Answer{Text: tagReply, Stall: call.Number < gateLimit}
	}), testenv.StartRedis(t)
	doomed := replica(t, model, store, "PAGE_MEMORY_VLM_LEASE_TTL_SECONDS=2")
	survivor := replica(t, model, store, "PAGE_MEMORY_VLM_WAIT_TIMEOUT_SECONDS=0.3")
	request := oneTag()
	retryable := func(cause string) {
		t.Helper()
		reply := call(t, survivor.Client, request)
		refused(t, reply, http.StatusServiceUnavailable, "model_busy", cause)
		assert.NotEmpty(t, reply.Header.Get("Retry-After"))
	}
	recovers := func() {
		t.Helper()
		for deadline := time.Now().Add(harness.Patience); ; time.Sleep(50 * time.Millisecond) {
			reply := survivor.Do(t, request)
			if reply.Status == http.StatusOK {
				return
			}
			reply.Expect(t, http.StatusServiceUnavailable)
			require.True(t, time.Now().Before(deadline), "capacity did not come back")
		}
	}

	var stuck sync.WaitGroup
	for range gateLimit {
		stuck.Go(func() { _, _ = doomed.Try(request) }) // its server is killed
	}
	require.Eventually(t, func() bool { return len(model.Calls()) == gateLimit }, harness.Patience, 10*time.Millisecond)
	assert.Zero(t, doomed.Metric(t, "quire_memory_reserved_bytes"), "calls at the model hold no pixels")
	retryable("vlm_wait_timeout_seconds")

	doomed.Kill()
	stuck.Wait()
	assert.LessOrEqual(t, store.Do("PTTL", gate.InFlightKey), (2 * time.Second).Milliseconds(), "no lease outlasts one TTL")
	recovers()

	store.Stop()
	retryable("redis.url")
	survivor.OCR(t, picture(), "engine", "vlm").Expect(t, http.StatusOK) // it is not gated
	store.Start()
	recovers()
	assert.Positive(t, survivor.Metric(t, "quire_model_calls_total", `outcome="model_busy"`))
}

func TestGatedPrefixesPutOtherWorkBehindTheGate(t *testing.T) {
	model, store := llmtest.New(t, nil), testenv.StartRedis(t)
	server := replica(t, model, store, "QUIRE_PAGE_MEMORY_GATED_PREFIXES=ocr.,extract.")
	store.Stop()
	refused(t, server.OCR(t, picture(), "engine", "vlm"), http.StatusServiceUnavailable, "model_busy", "redis.url")
	refused(t, server.OCR(t, picture(), "structured", "true"), http.StatusServiceUnavailable, "model_busy", "redis.url")
	assert.Empty(t, model.Calls())
}
