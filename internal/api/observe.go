package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"runtime/debug"
	"time"

	"github.com/go-chi/chi/v5"

	"quire/internal/api/metrics"
)

// harmlessID is a caller's own request id that is fit for a log line.
var harmlessID = regexp.MustCompile(`^[\w.-]{1,64}$`)

// observe gives a request its id, and logs and counts it however it ends.
func (s *Server) observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id := r.Header.Get("X-Request-Id")
		if !harmlessID.MatchString(id) {
			id = rand.Text()[:16]
		}
		w.Header().Set("X-Request-Id", id)
		w.Header().Set("X-Content-Type-Options", "nosniff")

		o := s.newOutcome(w)
		defer o.close()
		ctx := context.WithValue(metrics.WithRequestID(r.Context(), id), outcomeKey{}, o)
		defer s.report(ctx, r.Method, o, time.Now())
		r = r.WithContext(ctx)
		if err := o.memory.Add(headBytes(r)); err != nil {
			s.fail(o, r, err)
		} else {
			next.ServeHTTP(o, r)
		}
		if err := o.finish(); err != nil {
			if o.failure == nil {
				_ = s.record(r, err) // nobody is left to tell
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

func (s *Server) report(ctx context.Context, method string, o *outcome, began time.Time) {
	// The pattern, because a path is the caller's text and a query may hold a signature.
	route := "unmatched"
	if pattern := chi.RouteContext(ctx).RoutePattern(); pattern != "" && o.status != http.StatusMethodNotAllowed {
		route = method + " " + pattern
	}
	status, took := cmp.Or(o.status, http.StatusOK), time.Since(began)
	s.opts.Metrics.Request(route, status, took)

	attrs := []slog.Attr{slog.String("route", route), slog.Int("status", status), slog.Duration("took", took.Round(time.Millisecond))}
	if o.failure != nil {
		attrs = append(attrs, slog.Any("error", o.failure))
	}
	s.opts.Logger.LogAttrs(ctx, o.level, "request", attrs...)
}

// quietly keeps routes that are polled out of the ordinary log.
func quietly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		outcomeOf(r).level = slog.LevelDebug
		next.ServeHTTP(w, r)
	})
}

// handler is a route. It leaves answering an error to its caller.
type handler func(http.ResponseWriter, *http.Request) error

func (s *Server) handle(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := recovering(func() error { return h(w, r) }); err != nil {
			s.fail(w, r, err)
		}
	}
}

// recovering turns a panic into an error, so that it costs one request.
func recovering(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
