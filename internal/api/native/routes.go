// Package native is Quire's own API: OCR, sections, jobs, schemas, and the state of the service.
package native

import (
	"net/http"

	"quire/internal/api/server"
	"quire/internal/task"
)

type door struct {
	*server.Server
	resources func() Resources
}

// Mount adds the routes, each of which is described in api/openapi. resources is asked at
// each call of the status route. shareOCR may take calls of POST /v1/ocr for another door.
func Mount(s *server.Server, resources func() Resources, shareOCR func(http.Handler) http.Handler) {
	d, r, polled := door{s, resources}, s.Private, s.Private.With(server.Quietly)

	for _, path := range []string{"/healthz", "/health", "/v1/health"} {
		s.Probes.Get(path, s.Handle(health))
	}
	s.Probes.Get("/readyz", s.Handle(d.ready))
	s.Public.With(server.Quietly).Get("/metrics", s.Metrics.Handler().ServeHTTP)
	polled.Get("/v1/status", s.Handle(d.status))

	r.With(shareOCR).Post("/v1/ocr", d.runTask(task.OCR))
	r.Post("/v1/ocr/batch", s.Handle(d.batch))
	r.Get("/v1/ocr/engines", s.Handle(d.listEngines))
	r.Post("/v1/sections", d.runTask(task.Sections))

	r.Get("/v1/ocr/schemas", s.Handle(d.listSchemas))
	r.Post("/v1/ocr/schemas", s.Handle(d.putSchema))
	r.Get("/v1/ocr/schemas/{name}", s.Handle(d.getSchema))
	r.Delete("/v1/ocr/schemas/{name}", s.Handle(d.deleteSchema))

	r.Post("/v1/jobs", s.Handle(d.submitJob))
	r.Get("/v1/jobs", s.Handle(d.listJobs))
	polled.Get("/v1/jobs/{id}", s.Handle(d.getJob))
	r.Delete("/v1/jobs/{id}", s.Handle(d.deleteJob))
	r.With(s.LimitDownloads).Get("/v1/jobs/{id}/result", s.Handle(d.jobResult))
	polled.With(s.LimitDownloads).Get("/v1/jobs/{id}/pages", s.Handle(d.jobPages))
	polled.Get("/v1/jobs/{id}/pages/{index}/image", s.Handle(d.jobPageImage))
}
