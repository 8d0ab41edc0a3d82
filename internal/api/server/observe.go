package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"regexp"
	"time"

	"github.com/go-chi/chi/v5"

	"quire/internal/api/metrics"
	"quire/internal/document"
)

// loggableID is a caller's own request id that is fit for a log line.
var loggableID = regexp.MustCompile(`^[\w.-]{1,64}$`)

// observe gives a request its id, and logs and counts it however it ends.
func (s *Server) observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id := r.Header.Get("X-Request-Id")
		if !loggableID.MatchString(id) {
			id = rand.Text()[:16]
		}
		w.Header().Set("X-Request-Id", id)
		w.Header().Set("X-Content-Type-Options", "nosniff")

		resp := s.newResponse(w)
		defer resp.close()
		ctx := context.WithValue(metrics.WithRequestID(r.Context(), id), responseKey{}, resp)
		defer s.report(ctx, r.Method, resp, time.Now())
		r = r.WithContext(ctx)
		if err := resp.memory.Add(headBytes(r)); err != nil {
			s.fail(resp, r, err)
		} else {
			next.ServeHTTP(resp, r)
		}
		if err := resp.finish(); err != nil {
			if resp.failure == nil {
				_ = s.Record(r, err) // nobody is left to tell
			}
			panic(http.ErrAbortHandler)
		}
	})
}

// headBytes is about the memory that a request's URL and headers take, parsed.
func headBytes(r *http.Request) int64 {
	const perHeader = 80
	size := 3 * len(r.RequestURI)
	for name, values := range r.Header {
		for _, value := range values {
			size += perHeader + len(name) + len(value)
		}
	}
	return int64(size)
}

func (s *Server) report(ctx context.Context, method string, resp *response, began time.Time) {
	// The pattern, because a path is the caller's text and a query may hold a signature.
	route := "unmatched"
	if pattern := chi.RouteContext(ctx).RoutePattern(); pattern != "" && resp.status != http.StatusMethodNotAllowed {
		route = method + " " + pattern
	}
	status, took := cmp.Or(resp.status, http.StatusOK), time.Since(began)
	s.Metrics.Request(route, status, took)

	attrs := []slog.Attr{slog.String("route", route), slog.Int("status", status), slog.Duration("took", took.Round(time.Millisecond))}
	if resp.failure != nil {
		attrs = append(attrs, slog.Any("error", resp.failure))
	}
	s.Logger.LogAttrs(ctx, resp.level, "request", attrs...)
}

// Quietly keeps routes that are polled out of the ordinary log.
func Quietly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		responseOf(r).level = slog.LevelDebug
		next.ServeHTTP(w, r)
	})
}

// Handle adapts a route that leaves answering its error to the server.
func (s *Server) Handle(route func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		contained := func() (err error) {
			defer document.Contain(&err)
			return route(w, r)
		}
		if err := contained(); err != nil {
			s.fail(w, r, err)
		}
	}
}
