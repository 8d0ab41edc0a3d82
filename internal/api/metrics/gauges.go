package metrics

import "github.com/prometheus/client_golang/prometheus"

// Gauge names a value that is asked for at each scrape.
type Gauge struct{ name, help string }

// The gauges of the service.
var (
	MemoryLimit    = Gauge{"memory_limit_bytes", "Memory that the server and its workers may use in all."}
	MemoryBudget   = Gauge{"memory_budget_bytes", "Memory that pages may hold at once."}
	MemoryReserved = Gauge{"memory_reserved_bytes", "Part of the budget that pages hold now."}
	MemoryUsed     = Gauge{"memory_used_bytes", "Memory that the server and its workers really use."}
	SpoolUsed      = Gauge{"spool_used_bytes", "Disk held by uploads and finished pages."}
	QueueLimit     = Gauge{"queue_limit", "Requests that may be admitted at once."}
	QueueDepth     = Gauge{"queue_depth", "Requests that count against the queue limit."}
	QueueWaiting   = Gauge{"queue_waiting", "Admitted requests that wait for their turn, with their upload on disk."}
	QueueUploading = Gauge{"queue_uploading", "Admitted requests whose upload is still arriving."}
	PagesRunning   = Gauge{"pages_running", "Pages being read."}
	PagesWaiting   = Gauge{"pages_waiting", "Pages of open documents that are still to be read."}
	JobsUnfinished = Gauge{"jobs_unfinished", "Jobs that are queued or running, over all replicas."}
	JobPagesLeft   = Gauge{"jobs_pages_left", "Pages that jobs have still to read, over all replicas."}
	JobOldestAge   = Gauge{"jobs_oldest_age_seconds", "Time since the oldest unfinished job was accepted."}
	JobDatabaseUp  = Gauge{"jobs_database_up", "1 if the database of jobs answered when last asked. At 0 the other job gauges are NaN."}
	ReloadOK       = Gauge{"reload_ok", "0 while the last reload of tokens, teams and the certificate was refused."}
	Workers        = Gauge{"workers", "Worker processes alive."}
)

// Watch has value called at each scrape. It must be quick, and safe for concurrent use.
func (m *Metrics) Watch(g Gauge, value func() float64) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Namespace: namespace, Name: g.name, Help: g.help}, value))
}
