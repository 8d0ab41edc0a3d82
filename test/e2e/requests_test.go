package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/llmtest"
	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

func typed(pages int) []byte { return testdoc.TextPDF(testdoc.Numbered(pages)...) }

// rewritten is a request whose body has been edited as a careless client would write it.
func rewritten(request harness.Request, old, with string) harness.Request {
	request.Body = bytes.Replace(request.Body, []byte(old), []byte(with), 1)
	return request
}

func TestEveryPartIsReadOrReported(t *testing.T) {
	file := typed(1)
	two := batch([][]byte{file, file})
	cut := two
	cut.Body = two.Body[:bytes.Index(two.Body, []byte(`filename="in/1"`))]
	clauses := []clause{
		{"a quote in a name", rewritten(two, `"in/1"`, `"pipe 3" spec.pdf"`), 200, keys{"num_ok": 2, "results.1.filename": `pipe 3" spec.pdf`}},
		{"an unquoted space", rewritten(two, `"in/1"`, `my scan.pdf`), 200, keys{"num_ok": 2, "results.1.filename": "my scan.pdf"}},
		{"no filename", rewritten(two, `; filename="in/1"`, ``), 200, keys{"num_files": 2, "results.1.error": containing("part 2")}},
		{
			"another name", batch([][]byte{file}, harness.File("file", "a", file)), 200,
			keys{"num_files": 2, "num_ok": 1, "results.0.filename": "a"},
		},
		{"no name", rewritten(two, `Content-Disposition`, `X`), 400, keys{"detail": containing("part 1")}},
		{"an end within a part's headers", cut, 400, keys{"detail": containing("cut short")}},
		{
			"a field from a file", harness.Form("/v1/ocr", harness.File("lang", "lang.txt", []byte("de")), harness.File("file", "a", file)),
			200,
			keys{"lang": "de"},
		},
		{"a quote in one file's name", rewritten(ocr(file), `"upload"`, `"3" a.pdf"`), 200, keys{"num_pages": 1}},
	}
	for _, path := range []string{"/v1/ocr", "/v1/sections", "/v1/jobs", "/v1/files"} {
		second := harness.Form(path, harness.File("file", "a", file), harness.File("file2", "b", file))
		clauses = append(clauses, clause{"a second file to " + path, second, 400, keys{"detail": containing("file2")}})
	}
	for _, c := range clauses {
		c.check(t, shared.Server(t).Client)
	}
}

func TestAFieldIsHonouredOrRefused(t *testing.T) {
	file := typed(3)
	with := func(request harness.Request, query string) harness.Request {
		request.Path += "?" + query
		return request
	}
	refusal := func(name string, request harness.Request, place, field string) clause {
		return clause{name, request, 422, keys{"detail.0.loc": []string{place, field}}}
	}
	inline := `{"document_url":"` + dataURI(file) + `"}`
	for _, c := range []clause{
		{"in the query", with(ocr(file), "pages=1&lang=de"), 200, keys{"num_pages": 1, "pages.0.index": 1, "lang": "de"}},
		{"in a batch's query", with(batch([][]byte{file}), "pages=1"), 200, keys{"results.0.num_pages": 1}},
		{"in the query of sections", with(harness.Upload("/v1/sections", file), "pages=1"), 200, keys{"num_pages": 1}},
		{"the same value twice", with(ocr(file, "pages", "1", "pages", "", "pages", "1"), "pages=1"), 200, keys{"num_pages": 1}},
		{"the form's format goes first", with(ocr(file, "format", "json"), "format=text"), 200, keys{"num_pages": 3}},
		{"a field that is off", harness.Upload("/v1/sections", file, "structured", "false"), 200, keys{"num_pages": 3}},
		{"a query that does not parse", with(ocr(file), "pages=0;1"), 422, keys{"detail.0.loc": []string{"query"}}},
		{"two documents", mistralOCR(`{"file_id":"a","document_url":"` + dataURI(file) + `"}`), 400, keys{"detail": containing("only one")}},
		{"another purpose", harness.Request{Path: "/v1/files?purpose=batch"}, 200, keys{"total": 0}},
		refusal("twice in the form", ocr(file, "pages", "0", "pages", "1"), "body", "pages"),
		refusal("twice in the query", with(ocr(file), "format=text&format=alto"), "query", "format"),
		refusal("in both", with(harness.Upload("/v1/jobs", file, "dpi", "100"), "dpi=200"), "query", "dpi"),
		refusal("twice in JSON", harness.JSON("/v1/ocr", `{"pages":[0],"pages":[1],"document":`+inline+`}`), "body", "pages"),
		refusal("twice in a list's query", harness.Request{Path: "/v1/jobs?status=done&status=failed"}, "query", "status"),
		refusal("a password in the query", with(ocr(file), "password=a"), "query", "password"),
		refusal("to Mistral's call", with(mistralOCR(inline), "pages=0"), "query", "pages"),
		refusal("to the loader", with(process(file, "a.pdf", ""), "pages=0"), "query", "pages"),
		refusal("to sections", harness.Upload("/v1/sections", file, "structured", "true"), "body", "structured"),
		refusal("a filter", harness.Request{Path: "/v1/files?search=a"}, "query", "search"),
	} {
		c.check(t, shared.Server(t).Client)
	}
}

// statusUnder is the status of a GET that reaches the server under another name.
func statusUnder(t *testing.T, server *harness.Server, host, path string) int {
	t.Helper()
	req, err := server.Build(t.Context(), harness.Request{Path: path})
	require.NoError(t, err)
	req.Host = host
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	return resp.StatusCode
}

func TestWithoutTokensOnlyKnownNamesAreServed(t *testing.T) {
	server := harness.Start(t, harness.Settings{
		"server.allow_unauthenticated": true, "server.allowed_hosts": "listed.example", "server.public_url": "https://public.example/ocr",
	})
	for _, path := range []string{"/v1/jobs", "/v1/signed/a", "/metrics", "/"} {
		assert.Equal(t, http.StatusForbidden, statusUnder(t, server, "rebound.example:8776", path), path)
	}
	for _, host := range []string{"localhost", "quire:8776", "listed.example", "public.example"} {
		assert.Equal(t, http.StatusOK, statusUnder(t, server, host, "/v1/jobs"), host)
	}
	assert.Equal(t, http.StatusOK, statusUnder(t, server, "balancer.example", "/readyz"))
	assert.Equal(t, http.StatusOK, statusUnder(t, shared.Server(t), "any.example", "/v1/jobs"), "a token is guard enough")

	accepted := server.Do(t, harness.Upload("/v1/jobs", typed(1))).Expect(t, http.StatusAccepted)
	assert.Equal(t, fmt.Sprint("https://public.example/ocr/v1/jobs/", accepted.Object(t)["id"]), accepted.Header.Get("Location"))
}

func TestURLsInRepliesKeepAProxysPrefix(t *testing.T) {
	server := shared.Server(t)
	target, err := url.Parse(server.URL)
	require.NoError(t, err)
	proxy := httptest.NewServer(http.StripPrefix("/ocr", httputil.NewSingleHostReverseProxy(target)))
	defer proxy.Close()
	client := harness.Client{URL: proxy.URL + "/ocr", Token: server.Token}
	resolve := func(called, reference string) string {
		base, err := url.Parse(client.URL + called)
		require.NoError(t, err)
		resolved, err := base.Parse(reference)
		require.NoError(t, err)
		return resolved.String()
	}

	for _, announced := range []string{"", "/ocr/"} {
		for _, path := range []string{"/v1/jobs", "/v1/jobs/"} {
			accepted := client.Do(t, harness.Upload(path, typed(1)).With("X-Forwarded-Prefix", announced)).Expect(t, http.StatusAccepted)
			job := fmt.Sprint("/v1/jobs/", accepted.Object(t)["id"])
			assert.Equal(t, client.URL+job, resolve(path, accepted.Header.Get("Location")))
			client.Do(t, del(job)).Expect(t, http.StatusOK)
			client.Do(t, del(job)) // the first may only have cancelled it
		}
		var described struct{ Servers []struct{ URL string } }
		client.Do(t, harness.Request{Path: "/openapi.json"}.With("X-Forwarded-Prefix", announced)).Decode(t, &described)
		require.Len(t, described.Servers, 1)
		assert.Equal(t, client.URL, strings.TrimSuffix(resolve("/openapi.json", described.Servers[0].URL), "/"))
	}

	file := fmt.Sprint("/v1/files/", client.Do(t, harness.Upload("/v1/files", []byte("a"))).Object(t)["id"])
	defer client.Do(t, del(file))
	signed := client.Do(t, harness.Request{Path: file + "/url"}.With("X-Forwarded-Prefix", "/ocr")).Object(t)["url"]
	assert.Equal(t, "a", string(harness.Client{URL: fmt.Sprint(signed)}.Get(t, "").Body))
}

func TestASignedURLEndsWithItsToken(t *testing.T) {
	settings := harness.Settings{"data.dir": harness.DataDir(t), "server.tokens": "kept,revoked"}
	server := harness.Start(t, settings)
	links := map[string]string{}
	for _, token := range []string{"kept", "revoked"} {
		id := server.As(token).Do(t, harness.Upload("/v1/files", typed(1))).Object(t)["id"]
		links[token] = strings.TrimPrefix(fmt.Sprint(server.As(token).Get(t, fmt.Sprint("/v1/files/", id, "/url")).Object(t)["url"]), server.URL)
	}
	server.Kill()

	settings["server.tokens"] = "kept"
	server = harness.Start(t, settings)
	for token, status := range map[string]int{"kept": http.StatusOK, "revoked": http.StatusNotFound} {
		server.As("").Get(t, links[token]).Expect(t, status)
		server.Do(t, mistralOCR(`{"document_url":"`+server.URL+links[token]+`"}`)).Expect(t, status)
	}
}

func TestAStreamSendsAPagesFinalReading(t *testing.T) {
	model := llmtest.New(t, llmtest.InTurn(llmtest.Answer{Text: "a"}, llmtest.Answer{Text: greeting}))
	server := harness.Start(t, harness.Settings{
		"vlm.url": model.URL, "vlm.model": "scripted", "ocr.retry_degraded": "tesseract", "ocr.retry_short_pages_below": 0.5,
	})
	reply := server.OCR(t, testdoc.PDF(testdoc.Numbered(4)...), "engine", "vlm", "format", "ndjson").Expect(t, http.StatusOK)
	records := strings.Split(strings.TrimSpace(string(reply.Body)), "\n")
	require.Len(t, records, 5)
	assert.NotContains(t, string(reply.Body), `"text":"a"`)
	assert.Contains(t, records[4], "1 page(s) by tesseract")
}

func TestWaitingCallersLeaveConnectionsForOthers(t *testing.T) {
	server := startHeld(t, harness.Settings{"server.max_connections": 6, "ocr.max_queued_requests": 1})
	server.occupy(t)
	request := process(typed(1), "a.pdf", "")
	var waiting []func() *harness.Reply
	for range 3 {
		waiting = append(waiting, later(t, server.Client, request))
	}
	server.AwaitMetric(t, 3, "quire_queue_waiting")
	for range 3 {
		refused(t, call(t, server.Client, request), http.StatusTooManyRequests, "overloaded", "server.max_connections")
	}
	server.Get(t, "/healthz").Expect(t, http.StatusOK)
	server.release()
	for _, reply := range waiting {
		reply().Expect(t, http.StatusOK)
	}
}

func TestLargeFormsThatStallShutOutOnlyEachOther(t *testing.T) {
	server := harness.Start(t, harness.Settings{"memory.limit_mb": 512, "server.read_stall_s": 3600})
	large := harness.Form("/v1/ocr", harness.Field("schema", strings.Repeat("a", 60000)), harness.File("file", "a", typed(1)))
	for range 64 {
		begin(t, server, large, 61000)
	}
	require.Eventually(t, func() bool { return server.Metric(t, "quire_errors_total", `code="overloaded"`) > 0 },
		harness.Patience, 20*time.Millisecond)
	var status struct{ Memory map[string]int }
	server.Get(t, "/v1/status").Decode(t, &status)
	assert.LessOrEqual(t, status.Memory["requests_bytes"], 8<<20)
	server.OCR(t, typed(1)).Expect(t, http.StatusOK)
}

func TestAPathNamesTheFormat(t *testing.T) {
	t.Parallel()
	client, pdf := shared.Server(t).Client, testdoc.TextPDF(testdoc.Text(greeting))
	for path, mediaType := range map[string]string{"/v1/ocr/as/markdown": "text/markdown", "/v1/sections/as/zip": "application/zip"} {
		reply := call(t, client, harness.Upload(path, pdf).With("Accept", "application/json")).Expect(t, http.StatusOK)
		assert.Contains(t, reply.Header.Get("Content-Type"), mediaType)
	}
	call(t, client, harness.Upload("/v1/ocr/as/markdown", pdf, "format", "text")).Expect(t, http.StatusUnprocessableEntity)
}
