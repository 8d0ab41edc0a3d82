// Package api is the HTTP front door: routes, tokens, uploads, and the one
// mapping from errors to statuses. Every route reads through the same pipeline.
package api

import (
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"quire/internal/api/metrics"
	"quire/internal/api/server/admission"
	"quire/internal/api/server/fetch"
	"quire/internal/jobs"
	"quire/internal/jobs/store"
	"quire/internal/pipeline"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
	"quire/internal/task/extract"
	"quire/internal/task/sections"
)

// Options is what the API stands on, and how it behaves.
type Options struct {
	Pipeline  *pipeline.Pipeline
	Spool     *spool.Spool
	Heap      *budget.Heap
	Extractor *extract.Extractor
	Schemas   *extract.Store
	Sections  *sections.Builder
	Files     *store.Files
	Jobs      *jobs.Service
	Fetcher   *fetch.Fetcher
	Metrics   *metrics.Metrics
	Logger    *slog.Logger
	// Resources is asked at each call of the status route.
	Resources func() Resources
	// Web, if set, serves the web page at / and its files under /ui/. They need no token.
	Web http.Handler

	// Tokens are the accepted bearer tokens. With none, anyone may call.
	Tokens []string
	// PublicURL starts the URLs in replies. If it is empty they are made from the request.
	PublicURL string
	// Hosts are served without Tokens, besides loopback names and PublicURL's.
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
	// RequestTimeout runs from when a request has its upload and its place.
	RequestTimeout time.Duration
	// Wait is how long callers that cannot retry wait for a place.
	Wait time.Duration
	// Waiting is how many of them may wait at once. 0 is no limit.
	Waiting int
	// Downloads is how many results of jobs may be in the making at once. 0 is no limit.
	Downloads int
}

// Server answers the API. Serve it with package clients, which times what it reads and writes.
type Server struct {
	http.Handler

	opts        Options
	queue       *admission.Queue
	patient     atomic.Int64 // callers that wait for a place
	downloads   atomic.Int64 // of jobs, that are not waiting for their clients
	tokens      []digest
	description []byte
}

// New makes the API's handler.
func New(opts Options) (*Server, error) {
	description, err := describe()
	if err != nil {
		return nil, err
	}
	s := &Server{opts: opts, queue: admission.NewQueue(opts.Limits.Requests), tokens: digests(opts.Tokens), description: description}
	s.Handler = s.routes()

	opts.Metrics.Watch(metrics.QueueLimit, func() float64 { return float64(opts.Limits.Requests) })
	opts.Metrics.Watch(metrics.QueueDepth, func() float64 { return float64(s.queue.Stats().Depth) })
	opts.Metrics.Watch(metrics.QueueWaiting, func() float64 { return float64(s.queue.Stats().Waiting) })
	opts.Metrics.Watch(metrics.QueueUploading, func() float64 { return float64(s.queue.Stats().Uploading) })
	return s, nil
}

// Drain has new work answered with a 503, and returns a channel that is closed
// once all admitted work is done. Its replies may still be on their way.
func (s *Server) Drain() <-chan struct{} { return s.queue.Drain() }
