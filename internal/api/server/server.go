// Package server is what all routes of the API share: tokens, admission, uploads and
// forms, the buffered reply, and the one mapping from errors to statuses. It has no routes.
package server

import (
	"log/slog"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"quire/internal/api/metrics"
	"quire/internal/api/server/admission"
	"quire/internal/api/server/fetch"
	"quire/internal/document"
	"quire/internal/jobs"
	"quire/internal/jobs/store"
	"quire/internal/jobs/usage"
	"quire/internal/pipeline"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
	"quire/internal/resource/team"
	"quire/internal/task"
	"quire/internal/task/extract"
)

// Options is what the API uses, and how it behaves.
type Options struct {
	Pipeline *pipeline.Pipeline
	Spool    *spool.Spool
	Heap     *budget.Heap
	Tasks    *task.Runner
	Schemas  *extract.Store
	Files    *store.Files
	Jobs     *jobs.Service
	Usage    *usage.Meter
	Fetcher  *fetch.Fetcher
	Metrics  *metrics.Metrics
	Logger   *slog.Logger

	// Teams says who may call now.
	Teams func() *team.Directory
	// Origins are those whose web pages may.
	Origins []string
	// PathPrefix, such as "/ocr", goes before every route. TLS means that the listener speaks it.
	PathPrefix string
	TLS        bool
	// PublicURL starts the URLs in replies. If it is empty they are made from the request.
	PublicURL string
	// Hosts are served without tokens, besides loopback names and PublicURL's.
	Hosts []string
	// PrivateHosts adds addresses, and the names that public DNS cannot give.
	PrivateHosts bool
	// Disabled turns away everything that would read a document.
	Disabled bool
	// UnreadStatus answers a document that has unread pages and no text. 0 is 200.
	UnreadStatus int
	Limits       Limits
}

// Limits bounds requests. A size or a RequestTimeout of 0 is no limit.
type Limits struct {
	// Requests is how many may be under way at once.
	Requests    int
	UploadBytes int64
	BatchBytes  int64
	BatchFiles  int
	// RequestTimeout runs from when a request has its upload and its slot.
	RequestTimeout time.Duration
	// Wait is how long callers that cannot retry wait for a slot.
	Wait time.Duration
	// Keep is how long their documents go on being read, or wait to be fetched, after they hang up.
	Keep time.Duration
	// Waiting is how many of them may wait at once. 0 is no limit.
	Waiting int
	// Downloads is how many results of jobs may be in the making at once. 0 is no limit.
	Downloads int
}

// Server answers the routes that other packages add to it. Serve it with package clients, which times what it reads and writes.
type Server struct {
	http.Handler
	Options
	Queue *admission.Queue

	// Private routes need a token. Public ones do not, and Probes are not even asked for a
	// known host: they come under whatever name a load balancer likes.
	Private, Public, Probes chi.Router
	// ErrorShapes each give an error the shape that one API answers in, or nil for a request to another.
	ErrorShapes []func(*http.Request, ErrorBody) any

	waiting   atomic.Int64 // callers that wait for a slot
	downloads atomic.Int64 // of jobs, that are not waiting for their clients
	kept      keptReads
}

// New makes a server that has no routes yet.
func New(opts Options) *Server {
	router := chi.NewRouter()
	s := &Server{Handler: router, Options: opts, Queue: admission.NewQueue(opts.Limits.Requests)}
	if public, err := url.Parse(s.PublicURL); err == nil && public.Host != "" && public.Path == "" {
		s.PublicURL += s.PathPrefix
	}
	s.kept.reads = map[digest]*keptRead{}
	router.Use(s.observe, s.stripPrefix, s.allowOrigins, middleware.StripSlashes, middleware.GetHead)
	router.NotFound(s.Handle(func(http.ResponseWriter, *http.Request) error {
		return document.Errorf(document.CodeNotFound, "Not Found")
	}))
	router.MethodNotAllowed(s.Handle(methodNotAllowed))
	s.Private, s.Public, s.Probes = router.With(s.checkHost, s.authenticate), router.With(s.checkHost), router.With(Quietly)

	opts.Metrics.Watch(metrics.QueueLimit, func() float64 { return float64(opts.Limits.Requests) })
	opts.Metrics.Watch(metrics.QueueDepth, func() float64 { return float64(s.Queue.Stats().Depth) })
	opts.Metrics.Watch(metrics.QueueWaiting, func() float64 { return float64(s.Queue.Stats().Waiting) })
	opts.Metrics.Watch(metrics.QueueUploading, func() float64 { return float64(s.Queue.Stats().Uploading) })
	return s
}

// Drain admits no more requests, and returns a channel that is closed when the last one is done.
func (s *Server) Drain() <-chan struct{} {
	s.kept.close()
	return s.Queue.Drain()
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
