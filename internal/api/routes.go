package api

import (
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"quire/internal/document"
)

// routes lists the API. Each route is also described in the openapi folder.
func (s *Server) routes() *chi.Mux {
	r := chi.NewRouter()
	r.Use(s.observe, middleware.StripSlashes, middleware.GetHead)
	r.NotFound(s.handle(func(http.ResponseWriter, *http.Request) error {
		return document.Errorf(document.CodeNotFound, "Not Found")
	}))
	r.MethodNotAllowed(s.handle(methodNotAllowed))

	r.Group(func(r chi.Router) {
		r.Use(quietly)
		for _, path := range []string{"/healthz", "/health", "/v1/health"} {
			r.Get(path, s.handle(health))
		}
		r.Get("/readyz", s.handle(s.ready))

		// Probes come under whatever name a load balancer likes, and learn nothing of any document.
		r = r.With(s.checkHost)
		r.Get("/metrics", s.opts.Metrics.Handler().ServeHTTP)
		r.Get("/openapi.json", s.handle(s.openAPI))
		if s.opts.Web != nil {
			r.Get("/", s.opts.Web.ServeHTTP)
			r.Get("/ui/*", s.opts.Web.ServeHTTP)
		}
	})

	// Its signature stands in for a token.
	r.With(s.checkHost).Get(signedPath+"{id}", s.handle(s.signedFile))

	r.Group(func(r chi.Router) {
		r.Use(s.checkHost, s.authenticate)
		r.With(quietly).Get("/v1/status", s.handle(s.status))

		r.Post("/v1/ocr", s.handle(s.ocr))
		r.Post("/v1/ocr/batch", s.handle(s.batch))
		r.Get("/v1/ocr/engines", s.handle(s.catalogue))
		r.Post("/v1/sections", s.handle(s.sections))

		r.Get("/v1/ocr/schemas", s.handle(s.listSchemas))
		r.Post("/v1/ocr/schemas", s.handle(s.putSchema))
		r.Get("/v1/ocr/schemas/{name}", s.handle(s.getSchema))
		r.Delete("/v1/ocr/schemas/{name}", s.handle(s.deleteSchema))

		r.Post("/v1/files", s.handle(s.putFile))
		r.Get("/v1/files", s.handle(s.listFiles))
		r.Get("/v1/files/{id}", s.handle(s.getFile))
		r.Delete("/v1/files/{id}", s.handle(s.deleteFile))
		r.Get("/v1/files/{id}/url", s.handle(s.signFile))
		r.Get("/v1/files/{id}/content", s.handle(s.fileContent))

		r.Post("/v1/jobs", s.handle(s.submitJob))
		r.Get("/v1/jobs", s.handle(s.listJobs))
		r.With(quietly).Get("/v1/jobs/{id}", s.handle(s.getJob))
		r.Delete("/v1/jobs/{id}", s.handle(s.deleteJob))
		r.With(s.limitDownloads).Get("/v1/jobs/{id}/result", s.handle(s.jobResult))
		r.With(quietly, s.limitDownloads).Get("/v1/jobs/{id}/pages", s.handle(s.jobPages))
		r.With(quietly).Get("/v1/jobs/{id}/pages/{index}/image", s.handle(s.jobPageImage))

		r.Put("/process", s.handle(s.process))
	})
	return r
}

func methodNotAllowed(w http.ResponseWriter, r *http.Request) error {
	routes := chi.RouteContext(r.Context()).Routes
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if routes.Match(chi.NewRouteContext(), method, r.URL.Path) {
			w.Header().Add("Allow", method)
		}
	}
	return document.Errorf(codeMethodNotAllowed, "Method Not Allowed")
}
