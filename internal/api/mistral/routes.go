// Package mistral speaks Mistral's OCR and files API. It reads a request without
// holding its document, and writes a result a page at a time.
package mistral

import (
	"mime"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5/middleware"

	"quire/internal/api/server"
	"quire/internal/document"
)

type handlers struct{ *server.Server }

// Mount adds the routes, each of which is described in api/openapi. POST /v1/ocr is the native
// API's too, so this package's part of it is a middleware, which takes the calls that send JSON.
func Mount(s *server.Server) (shareOCR func(http.Handler) http.Handler) {
	h, r := handlers{s}, s.Private
	s.ErrorShapes = append(s.ErrorShapes, errorBody)

	r.Post("/v1/files", s.Handle(h.putFile))
	r.Get("/v1/files", s.Handle(h.listFiles))
	r.Get("/v1/files/{id}", s.Handle(h.getFile))
	r.Delete("/v1/files/{id}", s.Handle(h.deleteFile))
	r.Get("/v1/files/{id}/url", s.Handle(h.signFile))
	r.Get("/v1/files/{id}/content", s.Handle(h.fileContent))
	s.Public.Get(signedPath+"{id}", s.Handle(h.signedFile)) // its signature stands in for a token

	return middleware.Maybe(func(http.Handler) http.Handler { return s.Handle(h.ocr) }, isMistral)
}

func isMistral(r *http.Request) bool {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return strings.HasPrefix(r.URL.Path, "/v1/files") || strings.TrimSuffix(r.URL.Path, "/") == "/v1/ocr" && mediaType == "application/json"
}

// errorBody adds the keys that Mistral's clients look for.
func errorBody(r *http.Request, body server.ErrorBody) any {
	if !isMistral(r) {
		return nil
	}
	return struct {
		server.ErrorBody
		Object  string        `json:"object"`
		Message string        `json:"message"`
		Type    document.Code `json:"type"`
	}{body, "error", body.Message, body.Code}
}
