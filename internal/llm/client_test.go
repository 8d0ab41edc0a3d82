package llm_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"quire/internal/document"
	"quire/internal/llm"
	"quire/internal/llm/gate"
	"quire/internal/testkit/llmtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type answer = llmtest.Answer

func question() llm.Request {
	return llm.Request{Task: "ocr.test", Model: "m", Parts: []llm.Part{llm.Text("Read.")}, MaxTokens: 500, MaxContinuations: 2, Logprobs: true}
}

var questionTokens = llmtest.Call{Prompt: "Read."}.PromptTokens()

func ask(t *testing.T, client *llm.Client, req llm.Request) *llm.Reply {
	t.Helper()
	reply, err := client.Complete(t.Context(), req)
	require.NoError(t, err)
	return reply
}

func imageOf(data []byte) llm.Part {
	return llm.Image("image/png", io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

func TestAReplyHasItsTextAndConfidence(t *testing.T) {
	for _, unstreamed := range []bool{false, true} {
		server := llmtest.New(t, llmtest.Always(answer{Text: "perché è così", Probability: 0.8, Unstreamed: unstreamed}))
		client := server.Client(t, func(o *llm.Options) { o.URL, o.APIKey = server.URL+"/v1/", "secret" })
		assert.Equal(t, &llm.Reply{Text: "perché è così", Confidence: 0.8, Measured: true}, ask(t, client, question()))

		call := server.Calls()[0]
		assert.Equal(t, "Bearer secret", call.Header.Get("Authorization"))
		assert.Equal(t, map[string]any{
			"model": "m", "max_tokens": 500.0, "temperature": 0.0, "logprobs": true,
			"stream": true, "stream_options": map[string]any{"include_usage": true},
		}, call.Fields)
	}
}

func TestOpenAIVariablesAreIgnored(t *testing.T) {
	server, other := llmtest.New(t, llmtest.Always(answer{Text: "ok"})), llmtest.New(t, nil)
	t.Setenv("OPENAI_BASE_URL", other.URL+"/v1")
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"} {
		t.Setenv(name, "leaked")
	}
	ask(t, server.Client(t), question())
	for name, values := range server.Calls()[0].Header {
		assert.NotContains(t, strings.Join(values, ""), "leaked", name)
	}
	assert.Empty(t, other.Calls())
}

func TestImagesArriveWholeAndInOrder(t *testing.T) {
	server := llmtest.New(t, llmtest.InTurn(answer{Status: http.StatusBadGateway}, answer{Text: "ok"}))
	req, random := question(), rand.NewChaCha8([32]byte{})
	var sent [][]byte
	for _, size := range []int{1, 2, 3071, 3072, 3073, 100_000} {
		data := make([]byte, size)
		_, _ = random.Read(data)
		sent, req.Parts = append(sent, data), append(req.Parts, imageOf(data))
	}
	ask(t, server.Client(t), req)
	require.Len(t, server.Calls(), 2, "a passing 502 is tried again")
	for _, call := range server.Calls() {
		require.Len(t, call.Images, len(sent))
		for i, image := range call.Images {
			assert.Equal(t, sent[i], image.Data)
		}
	}
}

func TestImagesAreNeverCopiedToTheHeap(t *testing.T) {
	const calls, imageBytes = 16, 4 << 20
	sink := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		assert.Greater(t, n, int64(imageBytes))
		_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"ok"}}]}`)
	}))
	defer sink.Close()
	client := llmtest.New(t, nil).Client(t, func(o *llm.Options) { o.URL = sink.URL })
	req := question()
	req.Parts = append(req.Parts, imageOf(make([]byte, imageBytes)))
	ask(t, client, req)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range calls {
		ask(t, client, req)
	}
	runtime.ReadMemStats(&after)
	assert.Less(t, (after.TotalAlloc-before.TotalAlloc)/calls, uint64(imageBytes/8))
}

func TestNoFaultPassesForAWholeReply(t *testing.T) {
	faults := llmtest.Faults()
	stream := http.Header{"Content-Type": {"text/event-stream"}}
	const half = "data: {\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\n\n"
	faults["error in the stream"] = answer{Header: stream, Raw: half + "data: {\"error\":{}}\n\ndata: [DONE]\n\n"}
	faults["error field"] = answer{Header: stream, Raw: half + "error: {\"code\":500}\n\ndata: [DONE]\n\n"}
	faults["error event"] = answer{Header: stream, Raw: half + "event: error\ndata: {\"code\":500}\n\ndata: [DONE]\n\n"}
	faults["content of the wrong type"] = answer{Raw: `{"choices":[{"message":{"content":7}}]}`}
	faults["filtered"] = answer{Text: "The first half of", Finish: "content_filter"}
	faults["endless line"] = answer{Header: stream, Raw: "data: " + strings.Repeat("x", 1<<20)}
	faults["redirect"] = answer{Status: http.StatusTemporaryRedirect, Header: http.Header{"Location": {"/v1/chat/completions"}}}

	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			server := llmtest.New(t, llmtest.Always(fault))
			reply, err := server.Client(t, func(o *llm.Options) {
				if fault.Stall {
					o.Timeout = 300 * time.Millisecond
				}
			}).Complete(t.Context(), question())
			switch name {
			case "loop":
				require.NoError(t, err)
				assert.True(t, reply.Looping)
				assert.InDelta(t, 2400, len(reply.Text), 10, "hangs up at the second test")
			case "cut off":
				require.NoError(t, err)
				assert.True(t, reply.Truncated)
				assert.Equal(t, fault.Text, reply.Text)
			case "429":
				require.Equal(t, document.CodeModelBusy, document.CodeOf(err))
				assert.Equal(t, 7*time.Second, document.AsError(err).RetryAfter)
			default:
				assert.Equal(t, document.CodeModelFailed, document.CodeOf(err))
				assert.LessOrEqual(t, len(server.Calls()), 1, "must not be sent again")
			}
		})
	}
}

func TestAnEndlessReplyIsBoundedWithoutTheLoopTest(t *testing.T) {
	chunk := `data: {"choices":[{"delta":{"content":"` + strings.Repeat("x", 64<<10) + `"}}]}` + "\n\n"
	server := llmtest.New(t, llmtest.Always(answer{
		Header: http.Header{"Content-Type": {"text/event-stream"}},
		Raw:    strings.Repeat(chunk, 10),
	}))
	_, err := server.Client(t, func(o *llm.Options) { o.EarlyLoop.Abort = false }).Complete(t.Context(), question())
	assert.ErrorContains(t, err, "far longer")
}

func TestAnUnreachableServerIsUnavailable(t *testing.T) {
	server := llmtest.New(t, nil)
	server.Close()
	_, err := server.Client(t).Complete(t.Context(), question())
	assert.Equal(t, document.CodeEngineUnavailable, document.CodeOf(err))
}

func TestAStaleConnectionIsNotADeadServer(t *testing.T) {
	var calls atomic.Int32
	server := llmtest.New(t, func(llmtest.Call) answer {
		if calls.Add(1) == 2 {
			panic(http.ErrAbortHandler) // closes the kept-alive socket without a reply
		}
		return answer{Text: "ok", Unstreamed: true}
	})
	client := server.Client(t)
	ask(t, client, question())
	ask(t, client, question())
	assert.EqualValues(t, 3, calls.Load())
}

func TestTheServersErrorTextIsLoggedWithoutSecrets(t *testing.T) {
	server := llmtest.New(t, llmtest.Always(answer{Status: http.StatusUnauthorized, Raw: `key hunter2 is revoked, "input": "Dear Mr Rossi"`}))
	_, err := server.Client(t, func(o *llm.Options) { o.APIKey = "hunter2" }).Complete(t.Context(), question())
	require.ErrorContains(t, err, "is revoked")
	assert.NotRegexp(t, "hunter2|Rossi", err.Error())
	assert.NotContains(t, document.AsError(err).Message, "revoked")
}

func TestARefusedFeatureIsDroppedAndRememberedUnlessItIsASchema(t *testing.T) {
	for field, calls := range map[string]int{"stream": 3, "logprobs": 3, "response_format": 4} {
		server := llmtest.New(t, func(call llmtest.Call) answer {
			if call.Fields[field] != nil {
				return answer{Status: http.StatusBadRequest, Raw: field + " is not supported"}
			}
			return answer{Text: "ok"}
		})
		client, req := server.Client(t), question()
		req.Schema = map[string]any{"type": "object"}
		ask(t, client, req)
		ask(t, client, req)
		assert.Len(t, server.Calls(), calls, field)
	}
}

func TestAStreamMayHaveCommentsEmptyEventsAndSplitData(t *testing.T) {
	server := llmtest.New(t, llmtest.Always(answer{
		Header: http.Header{"Content-Type": {"text/event-stream"}},
		Raw: ": ping\r\n\r\ndata:\r\n\r\nid: 1\r\ndata:{\"choices\":\r\n" +
			"data: [{\"delta\":{\"content\":\" a: b \"}}]}\r\n\r\ndata: [DONE]\r\n\r\n",
	}))
	assert.Equal(t, " a: b ", ask(t, server.Client(t), question()).Text)
}

func TestAReasoningModelGetsOnlyTheFieldsThatItTakes(t *testing.T) {
	server := llmtest.New(t, func(call llmtest.Call) answer {
		switch {
		case call.Fields["max_tokens"] != nil:
			return answer{Status: http.StatusBadRequest, Raw: "Unsupported parameter max_tokens; send max_completion_tokens"}
		case call.Fields["temperature"] != nil:
			return answer{Status: http.StatusBadRequest, Raw: "Unsupported value for temperature"}
		}
		return answer{Text: "ok"}
	})
	client := server.Client(t)
	ask(t, client, question())
	ask(t, client, question())
	require.Len(t, server.Calls(), 4)
	assert.Subset(t, server.Calls()[3].Fields, map[string]any{"max_completion_tokens": 500.0, "stream": true, "logprobs": true})
}

func TestContinuation(t *testing.T) {
	first := answer{Text: "One two three ", Finish: "length", Probability: 1}
	for name, test := range map[string]struct {
		then          []answer
		contextTokens int
		text, why     string
	}{
		"to the end": {then: []answer{{Text: "four ", Finish: "length"}, {Text: "five."}}, text: "One two three four five."},
		"budget spent": {
			then: []answer{{Text: "4 ", Finish: "length"}, {Text: "5 ", Finish: "length"}},
			text: "One two three 4 5 ", why: "max_continuations",
		},
		"flags dropped": {then: []answer{first}, text: first.Text, why: "same text"},
		"nothing more":  {then: []answer{{}}, text: first.Text, why: "no text"},
		"error":         {then: []answer{{Status: 500}}, text: first.Text, why: "500"},
		"context full":  {contextTokens: questionTokens + 200, text: first.Text, why: "context"},
	} {
		t.Run(name, func(t *testing.T) {
			server := llmtest.New(t, llmtest.InTurn(append([]answer{first}, test.then...)...))
			reply := ask(t, server.Client(t, func(o *llm.Options) { o.ContextTokens = test.contextTokens }), question())
			assert.Equal(t, test.text, reply.Text)
			assert.Equal(t, test.why != "", reply.Truncated)
			assert.Equal(t, reply.Truncated, reply.Attempts.Truncated)
			assert.Contains(t, reply.Attempts.Why, test.why)
			assert.Len(t, server.Calls(), reply.Attempts.Calls)
		})
	}
}

func TestAContinuationAsksOnlyForTheTokensLeft(t *testing.T) {
	server := llmtest.New(t, llmtest.InTurn(answer{Text: "12345678", Finish: "length"}, answer{Text: "9"}))
	ask(t, server.Client(t, func(o *llm.Options) { o.ContextTokens = questionTokens + 302 }), question())
	resumed := server.Calls()[1]
	assert.Equal(t, "12345678", resumed.SoFar)
	assert.Subset(t, resumed.Fields, map[string]any{"max_tokens": 300.0, "continue_final_message": true, "add_generation_prompt": false})
}

func TestTheCapIsInferredOnlyWithoutAFinishReason(t *testing.T) {
	for finish, truncated := range map[string]bool{"none": true, "stop": false} {
		req := question()
		req.MaxTokens, req.MaxContinuations = 2, 0
		server := llmtest.New(t, llmtest.Always(answer{Text: "12345678", Finish: finish}))
		assert.Equal(t, truncated, ask(t, server.Client(t), req).Truncated, finish)
	}
}

func TestOnlyTheListedTasksAreGated(t *testing.T) {
	var log bytes.Buffer
	admission := &llm.Admission{
		Gated: gate.NewLocal(gate.Options{Limit: 1, Wait: 50 * time.Millisecond}), Ungated: gate.NewLocal(gate.Options{Limit: 2}),
		Prefixes: []string{"page_memory."}, Logger: slog.New(slog.NewTextHandler(&log, nil)),
	}
	server := llmtest.New(t, llmtest.Always(answer{Text: "ok", Delay: 10 * time.Millisecond}))
	client, gated := server.Client(t, func(o *llm.Options) { o.Admission = admission }), question()
	gated.Task = "page_memory.tag"
	ask(t, client, gated)
	assert.Contains(t, log.String(), "msg=page_memory.vlm_gate.acquired task=page_memory.tag inflight=1")

	full, err := admission.Gated.Acquire(t.Context())
	require.NoError(t, err)
	defer full.Release()
	_, err = client.Complete(t.Context(), gated)
	assert.Equal(t, document.CodeModelBusy, document.CodeOf(err))

	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			_, err := client.Complete(t.Context(), question())
			assert.NoError(t, err)
		})
	}
	callers.Wait()
	assert.LessOrEqual(t, server.Peak(), 2)
}

func TestCancellingIsNotTheServersFault(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := llmtest.New(t, func(llmtest.Call) answer {
		cancel()
		return answer{Stall: true}
	})
	_, err := server.Client(t).Complete(ctx, question())
	assert.Equal(t, document.CodeCancelled, document.CodeOf(err))
}

func TestJSONIsFoundInAReply(t *testing.T) {
	for text, want := range map[string]string{
		"```json\n{\"a\": 1}\n```":   `{"a": 1}`,
		`Here: [1] end`:              `[1]`,
		`{"items": [{"a": 1}, {"a":`: "",
		`Perhaps {no}</think>[2]`:    `[2]`,
		`{"a": "</think> [3]"}`:      `{"a": "</think> [3]"}`,
		"I cannot read this.":        "",
	} {
		got, err := (&llm.Reply{Text: text}).JSON()
		assert.Equal(t, want, string(got))
		assert.Equal(t, want == "", err != nil)
	}
}
