package api

import (
	"net/http"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/api/metrics"
	"quire/internal/api/server"
)

func TestTheDescriptionHasExactlyTheRoutes(t *testing.T) {
	s, err := New(server.Options{Metrics: metrics.New()}, nil)
	require.NoError(t, err)
	description, err := describe()
	require.NoError(t, err)
	doc, err := openapi3.NewLoader().LoadFromData(description)
	require.NoError(t, err)
	require.NoError(t, doc.Validate(t.Context()))

	var served []string
	described := []string{"GET /", "GET /ui/*"} // the web page is no API
	for path, item := range doc.Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}
	router := s.Handler.(chi.Routes)
	require.NoError(t, chi.Walk(router, func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		served = append(served, method+" "+route)
		return nil
	}))
	assert.ElementsMatch(t, served, described)
}
