// Package native is Quire's own API: OCR, sections, jobs, schemas, and the state of the service.
package native

import (
	"net/http"

	"quire/internal/api/server"
	"quire/internal/task"
)

type handlers struct {
	*server.Server
	resources func() Resources
}

// Mount adds the routes, each of which is described in api/openapi. resources is asked at
// each call of the status route. shareOCR may take calls of POST /v1/ocr for another API.
func Mount(s *server.Server, resources func() Resources, shareOCR func(http.Handler) http.Handler) {
	h, r, polled := handlers{s, resources}, s.Private, s.Private.With(server.Quietly)

	for _, path := range []string{"/healthz", "/health", "/v1/health"} {
		s.Probes.Get(path, s.Handle(health))
	}
	s.Probes.Get("/readyz", s.Handle(h.ready))
	s.Public.With(server.Quietly).Get("/metrics", s.Metrics.Handler().ServeHTTP)
	polled.Get("/v1/status", s.Handle(h.status))
	r.Get("/v1/usage", s.Handle(h.usage))

	r.With(shareOCR).Post("/v1/ocr", h.runTask(task.OCR))
	r.Post("/v1/ocr/as/{format}", h.runTask(task.OCR))
	r.Post("/v1/ocr/batch", s.Handle(h.batch))
	r.Get("/v1/ocr/engines", s.Handle(h.listEngines))
	r.Get("/v1/ocr/languages", s.Handle(h.listLanguages))
	r.Post("/v1/sections", h.runTask(task.Sections))
	r.Post("/v1/sections/as/{format}", h.runTask(task.Sections))

	r.Get("/v1/ocr/schemas", s.Handle(h.listSchemas))
	r.Post("/v1/ocr/schemas", s.Handle(h.putSchema))
	r.Get("/v1/ocr/schemas/{name}", s.Handle(h.getSchema))
	r.Delete("/v1/ocr/schemas/{name}", s.Handle(h.deleteSchema))

	r.Post("/v1/jobs", s.Handle(h.submitJob))
	r.Get("/v1/jobs", s.Handle(h.listJobs))
	r.With(s.LimitDownloads).Post("/v1/jobs/results", s.Handle(h.jobResults))
	polled.Get("/v1/jobs/{id}", s.Handle(h.getJob))
	r.Delete("/v1/jobs/{id}", s.Handle(h.deleteJob))
	r.With(s.LimitDownloads).Get("/v1/jobs/{id}/result", s.Handle(h.jobResult))
	r.With(s.LimitDownloads).Get("/v1/jobs/{id}/result/{format}", s.Handle(h.jobResult))
	polled.With(s.LimitDownloads).Get("/v1/jobs/{id}/pages", s.Handle(h.jobPages))
	polled.Get("/v1/jobs/{id}/members", s.Handle(h.listMembers))
	polled.Get("/v1/jobs/{id}/pages/{index}/image", s.Handle(h.jobPageImage))
}
