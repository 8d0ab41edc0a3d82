package llm_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/llm"
	"quire/internal/testkit/llmtest"
)

func TestAPromptThatTheServerCutIsAnError(t *testing.T) {
	for name, test := range map[string]struct {
		promptChars, context, calls int
		cut                         bool
	}{
		"far too long":                   {promptChars: 24000, context: 2050, calls: 2, cut: true},
		"a little too long":              {promptChars: 17000, context: 4096, calls: 2, cut: true},
		"an odd context":                 {promptChars: 24000, context: 1234, calls: 2, cut: true},
		"it fits":                        {promptChars: 12400, context: 4096, calls: 1},
		"it fits, and has a round count": {promptChars: 4 * (2048 - 20), context: 4096, calls: 2},
	} {
		server := llmtest.New(t, llmtest.Always(answer{Text: "ok", Context: test.context}))
		req := question()
		req.Parts = []llm.Part{llm.Text(strings.Repeat("invoice ", test.promptChars/8))}
		if _, err := server.Client(t).Complete(t.Context(), req); test.cut {
			require.ErrorIs(t, err, llm.ErrTooLong, name)
			assert.Contains(t, document.AsError(err).Message, "context length")
		} else {
			require.NoError(t, err, name)
		}
		assert.Len(t, server.Calls(), test.calls, name)
	}
}

func TestReasoningIsNotPartOfAReply(t *testing.T) {
	for text, want := range map[string]string{
		"<think>A letter.</think>\n\nDear Ann":        "Dear Ann",
		"It is a letter.\n</think>\n\nDear Ann":       "Dear Ann",
		"It is a letter.</think>\nDear Ann":           "Dear Ann",
		"The tag </think> ends it.":                   "The tag </think> ends it.",
		"A sample:\n<think>\nHm.\n</think>\nThe end.": "A sample:\n<think>\nHm.\n</think>\nThe end.",
	} {
		assert.Equal(t, want, ask(t, llmtest.New(t, llmtest.Always(answer{Text: text})).Client(t), question()).Text)
	}
}

func TestAModelThatReasonsGetsRoomForIt(t *testing.T) {
	server := llmtest.New(t, llmtest.Always(answer{Reasoning: strings.Repeat("Let me see. ", 500), Text: "Dear Ann"}))
	client := server.Client(t)
	for range 2 {
		assert.Equal(t, &llm.Reply{Text: "Dear Ann"}, ask(t, client, question()))
	}
	assert.Len(t, server.Calls(), 3, "only the first question is asked twice")

	for _, endless := range []answer{{Reasoning: strings.Repeat("Let me see. ", 5000)}, {Text: `<think>Is it {"a": 1}`, Finish: "length"}} {
		_, err := llmtest.New(t, llmtest.Always(endless)).Client(t).Complete(t.Context(), question())
		require.ErrorContains(t, err, "extra_fields")
		assert.NotErrorIs(t, err, llm.ErrEmpty, "which would pass for a blank page")
	}
}

func TestExtraFieldsReplaceARequestsOwn(t *testing.T) {
	server, req := llmtest.New(t, llmtest.Always(answer{Text: "ok"})), question()
	req.Parts = append(req.Parts, imageOf([]byte("abcd")))
	ask(t, server.Client(t, func(o *llm.Options) {
		o.ExtraFields = []byte(`{"chat_template_kwargs":{"enable_thinking":false},"temperature":1,"stream":null,"stream_options":null}`)
	}), req)
	assert.Equal(t, map[string]any{
		"model": "m", "max_tokens": 500.0, "logprobs": true, "temperature": 1.0, "chat_template_kwargs": map[string]any{"enable_thinking": false},
	}, server.Calls()[0].Fields)
	assert.Equal(t, "abcd", string(server.Calls()[0].Images[0].Data))
}

func TestLogprobsThatAreForbiddenAreLeftOut(t *testing.T) {
	forbidden := answer{Status: http.StatusForbidden, Raw: `{"error":{"message":"You are not allowed to request logprobs from this model"}}`}
	server := llmtest.New(t, llmtest.InTurn(forbidden, answer{Text: "ok"}, answer{Status: http.StatusForbidden}))
	client := server.Client(t)
	ask(t, client, question())
	assert.NotContains(t, server.Calls()[1].Fields, "logprobs")
	_, err := client.Complete(t.Context(), question())
	assert.ErrorContains(t, err, "check its API key")
}

func TestABaseURLMayHaveAnyPath(t *testing.T) {
	for base, test := range map[string]struct {
		route string
		calls int // for two questions
	}{
		"/v1beta/openai/":       {"/v1beta/openai/chat/completions", 2},
		"/api/paas/v4":          {"/api/paas/v4/chat/completions", 2},
		"/openai/deployments/m": {"/openai/deployments/m/chat/completions", 3},
		"/proxy":                {"/proxy/v1/chat/completions", 2},
		"/v2/proxy":             {"/v2/proxy/v1/chat/completions", 3},
	} {
		calls := make(chan string, 4)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if calls <- r.URL.Path; r.URL.Path != test.route {
				http.NotFound(w, r)
				return
			}
			_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"ok"},"finish_reason":"stop"}]}`)
		}))
		t.Cleanup(server.Close)
		client := llmtest.New(t, nil).Client(t, func(o *llm.Options) { o.URL = server.URL + base })
		ask(t, client, question())
		ask(t, client, question())
		assert.Len(t, calls, test.calls, base)
	}
}

func TestCharactersThatAServerSplitAreRepaired(t *testing.T) {
	const text = "perché è così: 5 €"
	client := llmtest.New(t, llmtest.Always(answer{Text: text, ByteTokens: true, Probability: 0.9})).Client(t)
	reply := ask(t, client, question())
	assert.Equal(t, []any{text, 4}, []any{reply.Text, reply.Repaired})

	req := question()
	req.Logprobs = false
	assert.Contains(t, ask(t, client, req).Text, "perch\ufffd", "nothing is guessed")
}
