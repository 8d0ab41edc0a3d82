package metrics

import (
	"cmp"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"quire/internal/document"
)

// ModelCalls registers the series of calls to model servers, and returns what records one.
func (m *Metrics) ModelCalls() func(task string, waited, ran time.Duration, err error) {
	factory := promauto.With(m.registry)
	histogram := func(name, help string) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: namespace, Name: name, Help: help, Buckets: []float64{.01, .1, .5, 1, 2.5, 5, 10, 30, 60, 120, 300},
		}, []string{"task"})
	}
	waits := histogram("model_wait_seconds", "Time that a model call waits for a slot.")
	runs := histogram("model_call_seconds", "Time that a model call holds its slot.")
	calls := factory.NewCounterVec(prometheus.CounterOpts{
		Namespace: namespace, Name: "model_calls_total", Help: "Model calls, by task and outcome: ok, or an error's code.",
	}, []string{"task", "outcome"})

	return func(task string, waited, ran time.Duration, err error) {
		calls.WithLabelValues(task, cmp.Or(string(document.CodeOf(err)), "ok")).Inc()
		waits.WithLabelValues(task).Observe(waited.Seconds())
		if ran > 0 {
			runs.WithLabelValues(task).Observe(ran.Seconds())
		}
	}
}
