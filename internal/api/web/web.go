// Package web serves the page at /, which is embedded and asks nothing of any other host.
package web

import (
	"embed"
	"net/http"
	"path"

	"quire/internal/api/server"
)

//go:embed static
var files embed.FS

// policy lets the page run its own files only, so that nothing in a document can become code.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Mount serves the page at / and its files under /ui/. They need no token.
func Mount(s *server.Server) {
	r := s.Public.With(server.Quietly)
	r.Get("/", serve)
	r.Get("/ui/*", serve)
}

func serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Cache-Control", "no-cache")
	name := "index.html"
	if r.URL.Path != "/" {
		name = path.Base(r.URL.Path)
	}
	http.ServeFileFS(w, r, files, path.Join("static", name))
}
