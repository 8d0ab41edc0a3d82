// Package e2e tests the real binary over HTTP.
package e2e

import (
	"archive/zip"
	"bytes"
	"io"
	"mime"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

const otherToken = "another-token"

// shared has the default settings, and two tokens.
var shared = harness.Shared{Settings: harness.Settings{"server.tokens": "first-token," + otherToken}}

func TestMain(m *testing.M) {
	status := m.Run()
	shared.Close()
	os.Exit(status)
}

const greeting = "Hello from the scanner"

var (
	scan    = sync.OnceValue(func() []byte { return testdoc.PDF(testdoc.Text(greeting)) })
	picture = sync.OnceValue(func() []byte { return testdoc.Text(greeting).PNG() })
)

// call makes a request, and holds its reply against the server's own OpenAPI description.
func call(t *testing.T, client harness.Client, request harness.Request) *harness.Reply {
	t.Helper()
	reply := client.Do(t, request)
	req, err := client.Build(t.Context(), request)
	require.NoError(t, err)
	route := operation(t, client, req)

	mediaType, _, _ := mime.ParseMediaType(reply.Header.Get("Content-Type"))
	response := route.Operation.Responses.Status(reply.Status)
	require.NotNil(t, response, "status %d is not described", reply.Status)
	assert.Contains(t, response.Value.Content, mediaType)
	assert.NoError(t, openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: req, Route: route},
		Status:                 reply.Status,
		Header:                 reply.Header,
		Body:                   io.NopCloser(bytes.NewReader(reply.Body)),
		Options:                &openapi3filter.Options{ExcludeResponseBody: mediaType != "application/json"},
	}))
	return reply
}

var described struct {
	sync.Mutex
	doc    *openapi3.T
	router routers.Router
}

// operation finds a request in the server's description.
func operation(t *testing.T, client harness.Client, req *http.Request) *routers.Route {
	t.Helper()
	described.Lock()
	defer described.Unlock()
	if described.router == nil {
		var err error
		described.doc, err = openapi3.NewLoader().LoadFromData(client.Get(t, "/openapi.json").Body)
		require.NoError(t, err)
		described.router, err = legacy.NewRouter(described.doc)
		require.NoError(t, err)
	}
	// These two differ only in the last slash, which neither the server nor the router heeds.
	if path := "/v1/ocr"; req.URL.Path == path && req.Method == http.MethodPost {
		if strings.HasPrefix(req.Header.Get("Content-Type"), "application/json") {
			path += "/"
		}
		return &routers.Route{Spec: described.doc, Operation: described.doc.Paths.Value(path).Post}
	}
	route, _, err := described.router.FindRoute(req)
	require.NoError(t, err)
	return route
}

// ocr is a call to /v1/ocr. The fields are names and values by turns.
func ocr(data []byte, fields ...string) harness.Request {
	return harness.Upload("/v1/ocr", data, fields...)
}

// refused checks an error's status and code, and that its detail names the cause.
func refused(t *testing.T, reply *harness.Reply, status int, code, cause string) {
	t.Helper()
	body := reply.Expect(t, status).Object(t)
	assert.Equal(t, code, body["code"])
	assert.Contains(t, body["detail"], cause)
}

// later makes a call in the background, and returns a function that waits for its reply.
func later(t *testing.T, client harness.Client, request harness.Request) func() *harness.Reply {
	var reply *harness.Reply
	var err error
	var done sync.WaitGroup
	done.Go(func() { reply, err = client.Try(request) })
	return func() *harness.Reply {
		t.Helper()
		done.Wait()
		require.NoError(t, err)
		return reply
	}
}

// awaitIdle waits until no request holds anything.
func awaitIdle(t *testing.T, server *harness.Server) {
	t.Helper()
	for gauge := range strings.FieldsSeq("queue_depth queue_uploading memory_reserved_bytes spool_used_bytes") {
		server.AwaitMetric(t, 0, "quire_"+gauge)
	}
}

func del(path string) harness.Request { return harness.Request{Method: http.MethodDelete, Path: path} }

func openZIP(t *testing.T, body []byte) *zip.Reader {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(body), int64(len(body)))
	require.NoError(t, err)
	return archive
}

// unzipped lists the names in a ZIP.
func unzipped(t *testing.T, body []byte) (names []string) {
	t.Helper()
	for _, f := range openZIP(t, body).File {
		names = append(names, f.Name)
	}
	return names
}
