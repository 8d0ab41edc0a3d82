package app

import (
	"context"
	"time"

	"quire/internal/api/metrics"
	"quire/internal/document"
	"quire/internal/resource/team"
	"quire/internal/resource/tracing"
)

// observer tells the metrics, the trace and the record of usage what the parts have done, and for whom.
type observer struct{ *App }

func (o observer) Stage(ctx context.Context, stage string, took time.Duration) {
	o.metrics.Stage(stage, took)
	tracing.Stage(ctx, stage, took)
}

func (o observer) Page(ctx context.Context, page *document.Page) {
	o.metrics.Page(team.Of(ctx).Name, page)
	if o.usage != nil {
		engine, outcome := metrics.PageLabels(page)
		o.usage.Page(ctx, engine, outcome)
	}
}

func (o observer) Fallback(from, to string) { o.metrics.Fallback(from, to) }

// workerTime is all of the processor time of one call to a worker.
func (o observer) workerTime(ctx context.Context, spent time.Duration) {
	o.metrics.TeamCPU(team.Of(ctx).Name, spent)
	if o.usage != nil {
		o.usage.Processor(ctx, spent)
	}
}
