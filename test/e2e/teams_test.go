package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/llmtest"
	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

func teamsFile(t *testing.T, text string) string {
	return harness.Mount(t, map[string]string{"teams.yaml": text}).Path("teams.yaml")
}

// A route that is added has to be given a request here, unless it is a GET whose parameters are only ids and names.
func TestEveryRouteAsTheWrongTeam(t *testing.T) {
	t.Parallel()
	const private = "Confidential"
	model := llmtest.New(t, llmtest.Always(llmtest.Answer{Text: `{"title": "A title", "summary": "A page.", "entities": []}`}))
	server := harness.Start(t, harness.Settings{
		"server.teams_file": teamsFile(t, "claims: {tokens: [ann, amy]}\nlegal: {tokens: bob}"), "server.tokens": "lone",
		"vlm.url": model.URL, "ocr.extract_model_id": "scripted",
		"ocr.extract_schema_dir": string(harness.Mount(t, map[string]string{"everyones.json": `{"title": ""}`})),
	})
	ann, own := server.As("ann"), testdoc.TextPDF(testdoc.Text(private+" terms of the settlement"))
	job := finishedJob(t, ann, private+".pdf", own)
	archive := finishedJob(t, ann, "a.zip", testdoc.ZIP(file{Name: private + ".pdf", Data: own}))
	filePath, signed := storeFile(t, ann, own)
	analysis := strings.TrimPrefix(ann.Do(t, analyze("prebuilt-read?output=pdf", own)).Header.Get("Operation-Location"), ann.URL)
	analysis, _, _ = strings.Cut(analysis, "?")
	call(t, ann, harness.JSON("/v1/ocr/schemas", `{"name": "theirs", "schema": {"title": "`+private+`"}}`)).Expect(t, http.StatusOK)
	ann.Do(t, harness.Upload("/v1/jobs", own).With("Idempotency-Key", "one")).Expect(t, http.StatusAccepted)
	server.AwaitMetric(t, 4, "quire_jobs_total", `team="claims"`, `outcome="done"`)

	other := testdoc.TextPDF(testdoc.Text("Nothing that is worth hiding"))
	withSchema := func(path, field string) harness.Request {
		return harness.Form(path, harness.File(field, "a.pdf", other), harness.Field("structured", "true"), harness.Field("schema", "theirs"))
	}
	// These name something of the owner's, and so fail for any other team.
	naming := map[string]harness.Request{
		"POST /v1/ocr":              withSchema("/v1/ocr", "file"),
		"POST /v1/jobs":             withSchema("/v1/jobs", "file"),
		"POST /v1/ocr/":             mistralOCR(`{"file_id":"` + path.Base(filePath) + `"}`),
		"GET /v1/jobs/{id}/members": {Path: "/v1/jobs/" + archive + "/members"},
	}
	// These succeed, and show nothing of the owner's.
	plain := map[string]harness.Request{
		"POST /v1/jobs/results":         harness.JSON("/v1/jobs/results", `{"ids": ["`+job+`"]}`),
		"POST /v1/ocr/as/{format}":      harness.Upload("/v1/ocr/as/text", other),
		"POST /v1/sections":             harness.Upload("/v1/sections", other),
		"POST /v1/sections/as/{format}": harness.Upload("/v1/sections/as/zip", other),
		"POST /v1/ocr/batch":            withSchema("/v1/ocr/batch", "files"),
		"POST /v1/files":                harness.Upload("/v1/files", other),
		"POST /v1/ocr/schemas":          harness.JSON("/v1/ocr/schemas", `{"name": "everyones", "schema": {"changed": ""}}`),
		"PUT /process":                  process(other, "a.pdf", "application/pdf"),
		"GET /v1/signed/{id}":           {Path: regexp.MustCompile(`/v1/signed/[^?]*`).FindString(signed)},

		"POST /documentintelligence/documentModels/{model}:analyze": analyze("prebuilt-read", other),
	}
	fill := strings.NewReplacer("/v1/jobs/{id}", "/v1/jobs/"+job, "/v1/files/{id}", filePath, "{name}", "theirs", "{format}", "text",
		"{index}", "0", "/documentintelligence/documentModels/{model}/analyzeResults/{id}", analysis)
	var description struct{ Paths map[string]map[string]any }
	server.Get(t, "/openapi.json").Decode(t, &description)
	for pattern, operations := range description.Paths {
		for method := range operations {
			method = strings.ToUpper(method)
			route, request := method+" "+pattern, harness.Request{Method: method, Path: fill.Replace(pattern)}
			switch {
			case method == "PARAMETERS", naming[route].Path != "", plain[route].Path != "":
			case method == http.MethodPost || method == http.MethodPut || strings.Contains(request.Path, "{"):
				t.Errorf("%s is not tried", route)
			case request.Path != pattern:
				naming[route] = request
			default:
				plain[route] = request
			}
		}
	}

	for _, token := range []string{"bob", "lone"} {
		wrong := server.As(token)
		for route, request := range naming {
			assert.Contains(t, []int{http.StatusNotFound, http.StatusBadRequest}, wrong.Do(t, request).Status, route)
		}
		for route, request := range plain {
			reply := wrong.Do(t, request)
			assert.NotContains(t, []int{http.StatusUnauthorized, http.StatusUnprocessableEntity, http.StatusInternalServerError},
				reply.Status, route)
			assert.NotRegexp(t, strings.Join([]string{private, archive, path.Base(filePath), `"theirs"`}, "|"), string(reply.Body), route)
		}
		assert.NotContains(t, unzipped(t, wrong.Do(t, plain["POST /v1/jobs/results"]).Body), private+".json")
		assert.Contains(t, string(wrong.Do(t, plain["POST /v1/ocr/batch"]).Body), "unknown schema")
		keys{"team": map[string]string{"bob": "legal", "lone": "unnamed"}[token]}.
			check(t, call(t, server.As(token), harness.Request{Path: "/v1/usage"}))
		wrong.Do(t, harness.Upload("/v1/jobs", other).With("Idempotency-Key", "one")).Expect(t, http.StatusAccepted)
	}

	// The same requests all work for another token of the team, so nothing was lost, and none failed for another reason.
	amy := server.As("amy")
	assert.Contains(t, unzipped(t, amy.Do(t, plain["POST /v1/jobs/results"]).Body), private+".json")
	keys{"schema.title": ""}.check(t, call(t, amy, harness.Request{Path: "/v1/ocr/schemas/everyones"}))
	for _, deleting := range []bool{false, true} {
		for route, request := range naming {
			if (request.Method == http.MethodDelete) == deleting {
				assert.Less(t, amy.Do(t, request).Status, http.StatusMultipleChoices, route)
			}
		}
	}
}

func TestATeamsLimitsRefuseOnlyThatTeam(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	defer close(release)
	model := llmtest.New(t, func(llmtest.Call) llmtest.Answer {
		<-release
		return llmtest.Answer{Text: greeting}
	})
	server := harness.Start(t, harness.Settings{
		"vlm.url": model.URL, "vlm.model": "scripted", "server.tokens": "lone",
		"server.teams_file": teamsFile(t, "claims: {tokens: ann, max_requests: 1, max_queued_pages: 3, max_stored_mb: 1}"),
	})
	ann := server.As("ann")
	job := func(pages int) harness.Request {
		return harness.Upload("/v1/jobs", testdoc.PDF(testdoc.Numbered(pages)...), "engine", "vlm")
	}
	large := harness.Upload("/v1/files", make([]byte, 600<<10))

	refused(t, call(t, ann, job(4)), http.StatusRequestEntityTooLarge, "too_large", "max_queued_pages")
	call(t, ann, job(2)).Expect(t, http.StatusAccepted)
	full := call(t, ann, job(2))
	refused(t, full, http.StatusTooManyRequests, "overloaded", "max_queued_pages")
	assert.NotEmpty(t, full.Header.Get("Retry-After"))
	call(t, server.Client, job(4)).Expect(t, http.StatusAccepted)
	keys{"queued_pages": 2, "limits.max_requests": 1, "limits.max_queued_pages": 3, "limits.max_stored_bytes": 1 << 20}.
		check(t, call(t, ann, harness.Request{Path: "/v1/usage"}))

	first := call(t, ann, large).Expect(t, http.StatusOK).Object(t)["id"]
	refused(t, call(t, ann, large), http.StatusInsufficientStorage, "storage_full", "max_stored_mb")
	call(t, server.Client, large).Expect(t, http.StatusOK)
	call(t, ann, del(fmt.Sprint("/v1/files/", first))).Expect(t, http.StatusOK)
	call(t, ann, large).Expect(t, http.StatusOK)

	go func() { _, _ = ann.Try(ocr(picture(), "engine", "vlm")) }() // which waits for the model until the test ends
	server.AwaitMetric(t, 1, "quire_queue_depth")
	refused(t, call(t, ann, ocr(picture())), http.StatusTooManyRequests, "overloaded", "max_requests")
	call(t, server.Client, ocr(picture())).Expect(t, http.StatusOK)
}

func awaitLog(t *testing.T, server *harness.Server, text string, times int) {
	t.Helper()
	require.Eventually(t, func() bool { return strings.Count(server.Log(), text) >= times }, harness.Patience, 20*time.Millisecond, text)
}

func TestTokensAndTheCertificateReloadAndABadFileIsRefused(t *testing.T) {
	t.Parallel()
	files := map[string]string{"tokens": "first\n"}
	files["tls.crt"], files["tls.key"] = harness.Certificate(t)
	secret := harness.Mount(t, files)
	server := harness.Start(t, harness.Settings{
		"server.tokens_file": secret.Path("tokens"), "server.tls_cert_file": secret.Path("tls.crt"),
		"server.tls_key_file": secret.Path("tls.key"),
	})
	statusOf := func(token string) int { return server.As(token).Get(t, "/v1/jobs").Status }
	_, signed := storeFile(t, server.As("first"), scan())
	link, secure := strings.CutPrefix(signed, server.URL)
	require.True(t, secure, signed)
	server.Get(t, link).Expect(t, http.StatusOK)

	files["tokens"] = "second\n"
	files["tls.crt"], files["tls.key"] = harness.Certificate(t)
	secret.Update(t, files)
	awaitLog(t, server, "reloaded", 1)
	_, err := server.Try(harness.Request{Path: "/healthz"})
	require.ErrorContains(t, err, "unknown authority")
	server.HTTP = harness.Trusting(t, secret.Path("tls.crt"))
	assert.Equal(t, []int{http.StatusUnauthorized, http.StatusOK}, []int{statusOf("first"), statusOf("second")})
	server.Get(t, link).Expect(t, http.StatusNotFound)

	mismatched, _ := harness.Certificate(t)
	for i, bad := range []map[string]string{{"tls.crt": mismatched}, {"tokens": ""}} {
		for name, text := range bad {
			require.NoError(t, os.WriteFile(secret.Path(name), []byte(text), 0o600))
		}
		awaitLog(t, server, "a reload is refused", i+1)
		assert.Equal(t, []int{http.StatusUnauthorized, http.StatusOK}, []int{statusOf(""), statusOf("second")})
		assert.Zero(t, server.Metric(t, "quire_reload_ok"))
	}

	secret.Update(t, files)
	server.AwaitMetric(t, 1, "quire_reload_ok")
	awaitLog(t, server, "reloaded", 2)
	require.NoError(t, syscall.Kill(server.PID(), syscall.SIGHUP))
	awaitLog(t, server, "reloaded", 3)
}

func TestAPathPrefixAndListedOrigins(t *testing.T) {
	t.Parallel()
	const listed = "https://app.example.com"
	for _, tokens := range []string{"ann", ""} {
		server := harness.Start(t, harness.Settings{"server.tokens": tokens, "server.path_prefix": "/ocr/", "server.cors_origins": listed + "/"})
		under := harness.Client{URL: server.URL + "/ocr", Token: tokens}
		refused(t, server.Get(t, "/v1/jobs"), http.StatusNotFound, "not_found", "/ocr")
		assert.Contains(t, string(server.Get(t, "/ocr").Expect(t, http.StatusOK).Body), "<html")
		keys{"servers.0.url": "/ocr"}.check(t, under.Get(t, "/openapi.json"))
		assert.Contains(t, under.Do(t, analyze("prebuilt-read", scan())).Header.Get("Operation-Location"), under.URL+"/documentintelligence/")
		server.Get(t, under.Do(t, harness.Upload("/v1/jobs", scan())).Header.Get("Location")).Expect(t, http.StatusOK)

		for origin, allowed := range map[string]string{listed: listed, listed + ".example.net": "", "null": ""} {
			preflight := harness.Request{Method: http.MethodOptions, Path: "/v1/ocr"}.With("Origin", origin).
				With("Access-Control-Request-Method", "POST").With("Access-Control-Request-Headers", "authorization,traceparent")
			assert.Equal(t, allowed, under.As("").Do(t, preflight).Header.Get("Access-Control-Allow-Origin"))
			reply := under.Do(t, ocr(nil).With("Origin", origin).With("Sec-Fetch-Site", "cross-site"))
			assert.Equal(t, allowed, reply.Header.Get("Access-Control-Allow-Origin"), "a page can read an error too")
			assert.Equal(t, allowed == "" && tokens == "", reply.Status == http.StatusForbidden)
		}
	}
}

func TestABrowserMayCallOnlyFromAListedOrigin(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<p>An app")) }))
	defer site.Close()
	named := func(url string) string { return strings.Replace(url, "127.0.0.1", "quire.test", 1) } // the browser knows no other host
	letter := writeTemp(t, "letter.pdf", testdoc.Attaching("A letter from elsewhere", ""))
	for listed, want := range map[string]string{named(site.URL): "200 true A letter from elsewhere", "http://quire.test": "blocked"} {
		server := harness.Start(t, harness.Settings{"server.tokens": "ann", "server.cors_origins": listed})
		seen := testenv.Output(t, "node", "testdata/webpage/origin.mjs",
			testenv.Program(t, browsers["chrome"]), named(site.URL), named(server.URL), "ann", letter)
		assert.Equal(t, want, strings.TrimSpace(string(seen)))
	}
}
