// Package app wires Quire's parts together, by hand.
package app

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"quire/internal/api/metrics"
	"quire/internal/api/server"
	"quire/internal/app/config"
	"quire/internal/jobs"
	"quire/internal/jobs/store"
	"quire/internal/jobs/usage"
	"quire/internal/pipeline"
	"quire/internal/raster"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
	"quire/internal/resource/team"
	"quire/internal/resource/worker"
)

// App is the whole service.
type App struct {
	cfg     *config.Config
	logger  *slog.Logger
	metrics *metrics.Metrics

	sizing     Sizing
	memory     *budget.Ledger
	heap       *budget.Heap
	spool      *spool.Spool
	enginePool *worker.Pool
	rasterPool *worker.Pool
	sparePool  *worker.Pool
	rasteriser *raster.Rasteriser
	pipeline   *pipeline.Pipeline
	models     *models
	store      *store.Store // nil, with files, jobs and usage, if cfg.Local
	files      *store.Files
	jobs       *jobs.Service
	usage      *usage.Meter
	adopter    *store.Adopter
	api        *server.Server

	// A reload replaces these.
	teams       atomic.Pointer[team.Directory]
	certificate atomic.Pointer[tls.Certificate]
	reloaded    atomic.Bool
	loadedStamp string

	// closers run last to first.
	closers []func()
}

// New starts everything but the listener. The caller must Close it.
func New(ctx context.Context, cfg *config.Config, logger *slog.Logger) (*App, error) {
	a := &App{cfg: cfg, logger: logger, metrics: metrics.New()}
	for _, wire := range []func(context.Context) error{
		a.wireAccess,
		a.wireStore,
		a.wireTracing,
		a.wireUsage,
		a.wireMemory,
		a.wireModels,
		a.wirePipeline,
		a.wireJobs,
		a.wireAPI,
	} {
		if err := wire(ctx); err != nil {
			a.Close()
			return nil, err
		}
	}
	a.watchMemory(ctx)
	return a, nil
}

// Handler answers the API, for a caller in this process.
func (a *App) Handler() http.Handler { return a.api }

// PagesRead is how many pages have been read so far, for a progress bar.
func (a *App) PagesRead() int { return a.metrics.PagesRead() }

// Close stops the workers and clears the spool.
func (a *App) Close() {
	for _, closer := range slices.Backward(a.closers) {
		closer()
	}
	a.closers = nil
}

func (a *App) onClose(closer func()) { a.closers = append(a.closers, closer) }

// background runs a task until it ends or the app is closed. A signal that ends
// ctx does not stop it, since the app still has to drain.
func (a *App) background(ctx context.Context, task func(context.Context)) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { task(ctx) })
	a.onClose(func() {
		cancel()
		running.Wait()
	})
}
