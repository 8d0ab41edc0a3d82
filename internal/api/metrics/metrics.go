// Package metrics lets an operator see what the service is doing: its Prometheus
// series, and the request id that ties log lines together.
//
// Parts do not import it. Each reports through callbacks in its own options,
// which package app connects to the methods here. Label values come from fixed
// sets or from the settings, never from a request.
package metrics

import (
	"cmp"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"quire/internal/document"
)

const namespace = "quire"

// Metrics is one service's registry. It is safe for concurrent use.
type Metrics struct {
	registry *prometheus.Registry

	requests       *prometheus.CounterVec
	requestSeconds *prometheus.HistogramVec
	errors         *prometheus.CounterVec
	pages          *prometheus.CounterVec
	stageSeconds   *prometheus.HistogramVec
	cpuSeconds     *prometheus.CounterVec
	restarts       *prometheus.CounterVec
	fallbacks      *prometheus.CounterVec
	modelCalls     *prometheus.CounterVec
	modelWaits     *prometheus.HistogramVec
	modelRuns      *prometheus.HistogramVec

	jobs, teamRequests, teamPages, teamCPU *prometheus.CounterVec
	teamStored                             *prometheus.GaugeVec

	pagesRead atomic.Int64
}

// New makes a registry that holds the service's series and those of the Go runtime and the process.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)

	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, labels)
	}
	// From pricing a PDF to reading a long one.
	buckets := []float64{.001, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 180, 600}
	modelBuckets := []float64{.01, .1, .5, 1, 2.5, 5, 10, 30, 60, 120, 300}
	histogram := func(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{Namespace: namespace, Name: name, Help: help, Buckets: buckets}, labels)
	}

	return &Metrics{
		registry:       registry,
		requests:       counter("requests_total", "HTTP requests answered, by route and status.", "route", "status"),
		requestSeconds: histogram("request_duration_seconds", "Time from a request's headers to the end of its reply.", buckets, "route"),
		errors:         counter("errors_total", "Failures reported to callers, by their stable code.", "code"),
		pages:          counter("pages_total", "Pages finished, by engine and outcome.", "engine", "outcome"),
		stageSeconds:   histogram("stage_duration_seconds", "Time that a document or a page spends in each stage.", buckets, "stage"),
		cpuSeconds:     counter("stage_cpu_seconds_total", "CPU time that workers spend on each stage.", "stage"),
		restarts:       counter("worker_restarts_total", "Worker processes that had to be replaced, by kind and reason.", "kind", "reason"),
		fallbacks:      counter("fallbacks_total", "Times that one engine or renderer took over from another.", "from", "to"),
		modelCalls:     counter("model_calls_total", "Model calls, by task and outcome: ok, or an error's code.", "task", "outcome"),
		modelWaits:     histogram("model_wait_seconds", "Time that a model call waits for a slot.", modelBuckets, "task"),
		modelRuns:      histogram("model_call_seconds", "Time that a model call holds its slot.", modelBuckets, "task"),

		jobs:         counter("jobs_total", "Jobs that this replica has ended, by team and outcome.", "team", "outcome"),
		teamRequests: counter("team_requests_total", "Requests answered, by team and status.", "team", "status"),
		teamPages:    counter("team_pages_total", "Pages finished, by team, engine and outcome.", "team", "engine", "outcome"),
		teamCPU:      counter("team_cpu_seconds_total", "CPU time that workers spend for each team.", "team"),
		teamStored: factory.NewGaugeVec(prometheus.GaugeOpts{
			Namespace: namespace, Name: "team_stored_bytes", Help: "What each team's jobs and files keep, over all replicas.",
		}, []string{"team"}),
	}
}

// Handler serves the series in Prometheus's text format.
func (m *Metrics) Handler() http.Handler {
	// A gzip writer costs a megabyte for each scrape, and the page is small.
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{DisableCompression: true})
}

// Request counts an answered request. The route is a pattern, not a path.
func (m *Metrics) Request(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	m.requestSeconds.WithLabelValues(route).Observe(took.Seconds())
}

// Error counts a failure that a caller was told of.
func (m *Metrics) Error(code document.Code) {
	m.errors.WithLabelValues(string(code)).Inc()
}

// Page counts a page that was finished for a team.
func (m *Metrics) Page(team string, page *document.Page) {
	engine, outcome := PageLabels(page)
	m.pages.WithLabelValues(engine, outcome).Inc()
	m.teamPages.WithLabelValues(team, engine, outcome).Inc()
	m.pagesRead.Add(1)
}

// PageLabels are what a page is counted under. One that needed no engine has the engine "none".
func PageLabels(page *document.Page) (engine, outcome string) {
	return cmp.Or(page.Engine, "none"), outcomeOf(page)
}

// PagesRead is how many pages have been counted.
func (m *Metrics) PagesRead() int { return int(m.pagesRead.Load()) }

func outcomeOf(page *document.Page) string {
	switch {
	case page.Unread != "":
		return "unread"
	case page.Blank:
		return "blank"
	case page.NoText:
		return "no_text"
	case page.Degraded != "":
		return "degraded"
	case len(page.Doubts) > 0:
		return "doubtful"
	case page.Recovered:
		return "recovered"
	default:
		return "read"
	}
}

// Stage records how long one pass through a stage took: spool, price, wait, render, read and so on.
func (m *Metrics) Stage(stage string, took time.Duration) {
	m.stageSeconds.WithLabelValues(stage).Observe(took.Seconds())
}

// CPU adds to the processor time spent on a stage.
func (m *Metrics) CPU(stage string, spent time.Duration) {
	m.cpuSeconds.WithLabelValues(stage).Add(max(0, spent.Seconds()))
}

// WorkerRestart counts a worker that ended and will be replaced.
func (m *Metrics) WorkerRestart(kind, reason string) {
	m.restarts.WithLabelValues(kind, reason).Inc()
}

// Fallback counts a hand-over from one engine or renderer to another.
func (m *Metrics) Fallback(from, to string) {
	m.fallbacks.WithLabelValues(from, to).Inc()
}

// ModelCall records a call to a model server.
func (m *Metrics) ModelCall(task string, waited, ran time.Duration, err error) {
	m.modelCalls.WithLabelValues(task, cmp.Or(string(document.CodeOf(err)), "ok")).Inc()
	m.modelWaits.WithLabelValues(task).Observe(waited.Seconds())
	if ran > 0 {
		m.modelRuns.WithLabelValues(task).Observe(ran.Seconds())
	}
}
