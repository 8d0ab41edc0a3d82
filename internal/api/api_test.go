package api

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/api/metrics"
	"quire/internal/api/server"
	"quire/internal/format"
)

func described(t *testing.T) *openapi3.T {
	t.Helper()
	description, err := describe()
	require.NoError(t, err)
	doc, err := openapi3.NewLoader().LoadFromData(description)
	require.NoError(t, err)
	require.NoError(t, doc.Validate(t.Context())) // which refuses a repeated operationId
	return doc
}

func TestTheDescriptionHasExactlyTheRoutes(t *testing.T) {
	s, err := New(server.Options{Metrics: metrics.New()}, nil)
	require.NoError(t, err)

	served, listed := map[string]bool{}, map[string]bool{"GET /": true, "GET /ui/*": true} // the web page is no API
	for path, item := range described(t).Paths.Map() {
		for method, operation := range item.Operations() {
			listed[method+" "+strings.TrimSuffix(path, "/")] = true
			assert.NotEmpty(t, operation.OperationID, "%s %s needs an operationId", method, path)
			assert.Nil(t, operation.Responses.Default(), "%s %s: generated clients decode 4XX and 5XX, but not default", method, path)
		}
	}
	router := s.Handler.(chi.Routes)
	require.NoError(t, chi.Walk(router, func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		served[method+" "+route] = true
		return nil
	}))
	assert.Equal(t, served, listed)
}

func TestTheDescriptionHasEveryFormat(t *testing.T) {
	doc := described(t)
	direct, replies := doc.Paths.Value("/v1/ocr").Post.Responses.Value("200"), doc.Components.Responses
	for _, f := range format.All() {
		assert.Contains(t, doc.Components.Schemas["Format"].Value.Enum, string(f))
		mediaType, _, _ := strings.Cut(f.ContentType(), ";")
		for _, reply := range []*openapi3.ResponseRef{direct, replies["Result"], replies["ResultFile"]} {
			assert.Contains(t, reply.Value.Content, mediaType)
		}
	}
}

func TestTheMediaTypeThatGeneratorsGoByComesFirst(t *testing.T) {
	description, err := describe()
	require.NoError(t, err)
	for reply, first := range map[string]string{
		"readDocument": "application/json", "Result": "application/json", "ResultFile": "application/pdf",
	} {
		assert.Equal(t, first, regexp.MustCompile(`"` + reply + `".*?"headers".*?"content":\{"(.*?)"`).FindStringSubmatch(string(description))[1])
	}
}

func TestTheDescriptionHasExactlyTheErrorCodes(t *testing.T) {
	declaration := regexp.MustCompile(`(?m)^\s*(?:const )?[cC]ode\w+ +(?:document\.)?Code = "(\w+)"`)
	var declared []any
	require.NoError(t, filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range declaration.FindAllSubmatch(source, -1) {
			declared = append(declared, string(match[1]))
		}
		return err
	}))
	assert.ElementsMatch(t, declared, described(t).Components.Schemas["ErrorCode"].Value.Enum)
}
