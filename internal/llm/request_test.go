package llm_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/llm"
	"quire/internal/testkit/llmtest"
)

func TestWhatAServerReceives(t *testing.T) {
	bodies := make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		assert.Equal(t, "POST /a%2Fb/v1/chat/completions", r.Method+" "+r.RequestURI)
		assert.Equal(t, http.Header{
			"Accept": {"application/json"}, "Accept-Encoding": {"gzip"}, "Authorization": {"Bearer secret"},
			"Content-Length": {strconv.Itoa(len(body))}, "Content-Type": {"application/json"},
			"User-Agent": {"quire"}, llm.TaskHeader: {"ocr.test"},
		}, r.Header)
		_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"half"},"finish_reason":"length"}]}`)
	}))
	defer server.Close()
	req := question()
	req.Parts = []llm.Part{imageOf([]byte("abcd")), llm.Text("<é>")}
	req.TopP, req.MaxContinuations, req.Schema = 0.9, 1, json.RawMessage(`{"z":1,"a":2}`)
	ask(t, llmtest.New(t, nil).Client(t, func(o *llm.Options) { o.URL, o.APIKey = server.URL+"/a%2Fb", "secret" }), req)

	const (
		user = `{"role":"user","content":[
			{"type":"image_url","image_url":{"url":"data:image/png;base64,YWJjZA=="}},{"type":"text","text":"<é>"}]}`
		common = `"model":"m","max_tokens":500,"temperature":0,"top_p":0.9,"logprobs":true,
			"stream":true,"stream_options":{"include_usage":true}`
	)
	require.Len(t, bodies, 2)
	first := <-bodies
	assert.JSONEq(t, `{"messages":[`+user+`],`+common+`,
		"response_format":{"type":"json_schema","json_schema":{"name":"reply","schema":{"z":1,"a":2}}}}`, first)
	assert.Contains(t, first, `{"z":1,"a":2}`, "a model writes fields in the schema's order")
	assert.JSONEq(t, `{"messages":[`+user+`,{"role":"assistant","content":"half"}],`+common+`,
		"continue_final_message":true,"add_generation_prompt":false}`, <-bodies)
}

func TestAServersURLIsCompletedAndKeepsItsQuery(t *testing.T) {
	called := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		called <- r.RequestURI
		_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"ok"},"finish_reason":"stop"}]}`)
	}))
	defer server.Close()
	for given, want := range map[string]string{
		"":                           "/v1/chat/completions",
		"/v1/":                       "/v1/chat/completions",
		"?api-version=1":             "/v1/chat/completions?api-version=1",
		"/openai/v1?api-version=1":   "/openai/v1/chat/completions?api-version=1",
		"/mine/chat/completions?a=1": "/mine/chat/completions?a=1",
	} {
		ask(t, llmtest.New(t, nil).Client(t, func(o *llm.Options) { o.URL = server.URL + given }), question())
		assert.Equal(t, want, <-called)
	}
}

func TestAPasswordInTheURLIsSentAndNeverQuoted(t *testing.T) {
	server := llmtest.New(t, llmtest.Always(answer{Text: "ok"}))
	clientAt := func(path string) *llm.Client {
		return server.Client(t, func(o *llm.Options) { o.URL = strings.Replace(o.URL, "//", "//me:hunter2@", 1) + path })
	}
	ask(t, clientAt(""), question())
	assert.Equal(t, "Basic bWU6aHVudGVyMg==", server.Calls()[0].Header.Get("Authorization"))

	server.Close()
	for _, path := range []string{"", "/%zz", "?key=hunter2"} {
		_, err := clientAt(path).Complete(t.Context(), question())
		require.ErrorContains(t, err, "cannot be reached")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
