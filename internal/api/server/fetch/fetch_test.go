package fetch_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"quire/internal/api/server/fetch"
	"quire/internal/document"
)

func TestOnlyListedHostsAreAsked(t *testing.T) {
	var trespasses atomic.Int32
	unlisted := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { trespasses.Add(1) }))
	defer unlisted.Close()

	routes := http.NewServeMux()
	routes.HandleFunc("/scan", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "a scan") })
	routes.HandleFunc("/busy", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	routes.HandleFunc("/cut", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "100") })
	routes.Handle("/moved", http.RedirectHandler("/scan", http.StatusFound))
	routes.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	routes.Handle("/away", http.RedirectHandler(unlisted.URL, http.StatusFound))
	listed := httptest.NewServer(routes)
	defer listed.Close()

	// A bare name stands for its usual port only, so it does not let in the unlisted server.
	fetcher := fetch.New([]string{listed.Listener.Addr().String(), "127.0.0.1"})
	for address, want := range map[string]document.Code{
		listed.URL + "/scan":    "",
		listed.URL + "/moved":   "",
		listed.URL + "/missing": document.CodeInvalidRequest,
		listed.URL + "/loop":    document.CodeInvalidRequest,
		listed.URL + "/busy":    document.CodeFetchFailed,
		listed.URL + "/cut":     document.CodeFetchFailed,
		listed.URL + "/away":    document.CodeNotConfigured,
		unlisted.URL:            document.CodeNotConfigured,
		listed.URL + "@" + unlisted.Listener.Addr().String(): document.CodeNotConfigured,
		"file://" + t.TempDir():                              document.CodeInvalidField,
		"scan.pdf":                                           document.CodeInvalidField,
	} {
		var content []byte
		body, err := fetcher.Open(t.Context(), address+"?secret")
		if err == nil {
			content, err = io.ReadAll(body)
			assert.NoError(t, body.Close())
		}
		assert.Equal(t, want, document.CodeOf(err), address)
		if err == nil {
			assert.Equal(t, "a scan", string(content))
		} else {
			assert.NotContains(t, err.Error(), "secret")
		}
	}
	assert.Zero(t, trespasses.Load())
}
