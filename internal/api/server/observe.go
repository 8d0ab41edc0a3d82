package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"quire/internal/api/metrics"
	"quire/internal/document"
	"quire/internal/resource/team"
	"quire/internal/resource/tracing"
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
		ctx := tracing.FromHeader(metrics.WithRequestID(r.Context(), id), r.Header)
		ctx, _ = tracing.Start(ctx, "request", trace.SpanKindServer, attribute.String("quire.request_id", id)) // report ends it
		ctx = context.WithValue(ctx, responseKey{}, resp)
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

	span := trace.SpanFromContext(ctx)
	span.SetName(route)
	span.SetAttributes(attribute.Int("http.response.status_code", status))
	if _, pattern, matched := strings.Cut(route, " "); matched {
		span.SetAttributes(attribute.String("http.request.method", method), attribute.String("http.route", pattern))
	}
	if resp.team != nil {
		ctx = team.With(ctx, resp.team)
		s.Metrics.TeamRequest(resp.team.Name, status)
		span.SetAttributes(attribute.String("quire.team", resp.team.Name))
	}
	switch {
	case resp.level >= slog.LevelError: // a caller's own fault is none of the server's
		tracing.End(span, resp.failure)
	case resp.level >= slog.LevelInfo: // a span that does not end is not exported
		span.End()
	}

	attrs := []slog.Attr{slog.String("route", route), slog.Int("status", status), slog.Duration("took", took.Round(time.Millisecond))}
	if resp.failure != nil {
		attrs = append(attrs, slog.Any("error", resp.failure))
	}
	s.Logger.LogAttrs(ctx, resp.level, "request", attrs...)
}

// Quietly keeps routes that are polled out of the ordinary log, and out of traces.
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
