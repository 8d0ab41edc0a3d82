package app

import (
	"cmp"
	"context"
	"math"
	"time"

	"quire/internal/api/metrics"
	"quire/internal/jobs"
	"quire/internal/jobs/store"
	"quire/internal/jobs/webhook"
)

// wireStore comes before all that writes, so that a server whose data folder is taken has touched nothing in it.
func (a *App) wireStore(ctx context.Context) (err error) {
	if a.cfg.Local {
		return nil
	}
	a.store, err = store.Open(ctx, store.Options{
		DataDir:     a.cfg.Data.Dir,
		DatabaseURL: a.cfg.Jobs.DatabaseURL,
		StorageURL:  a.cfg.Jobs.StorageURL,
		Logger:      a.logger,
	})
	if err != nil {
		return err
	}
	a.onClose(func() {
		if err := a.store.Close(); err != nil {
			a.logger.Warn("the database did not close cleanly", "error", err)
		}
	})
	a.files = store.NewFiles(a.store, store.FilesOptions{MaxBytes: a.cfg.Files.Max.Bytes(), TTL: hours(a.cfg.Files.TTLHours)})
	return nil
}

func (a *App) wireJobs(ctx context.Context) (err error) {
	if a.cfg.Local {
		return nil
	}
	cfg := a.cfg.Jobs
	// Enough pages for every engine, and one slice more to cover the gap between two.
	slices := (a.sizing.EngineWorkers+cfg.SlicePages-1)/cfg.SlicePages + 1
	a.jobs, err = jobs.New(jobs.Options{
		Store:         a.store,
		Tasks:         a.tasks(),
		Logger:        a.logger,
		Teams:         a.teams.Load,
		OnEnd:         a.metrics.Job,
		Webhooks:      webhook.NewSender(cfg.WebhookHosts, cfg.WebhookSecret),
		Retention:     hours(cfg.RetentionHours),
		MaxBytes:      cfg.Max.Bytes(),
		MaxQueued:     cfg.MaxQueued,
		SlicePages:    cfg.SlicePages,
		Rereads:       a.cfg.OCR.RetryShortPagesBelow > 0,
		Local:         jobs.QueueOptions{Slices: cmp.Or(cfg.Slices, slices), Timeout: cfg.SliceTimeout.Duration()},
		Model:         jobs.QueueOptions{Slices: cfg.ModelSlices, Timeout: cfg.ModelSliceTimeout.Duration()},
		FinishTimeout: cfg.FinishTimeout.Duration(),
		MaxAttempts:   cfg.MaxAttempts,
		Patience:      cfg.Patience.Duration(),
		// The other half is for saving what the slices that were cut short have read.
		Grace: a.cfg.Server.ShutdownGrace.Duration() / 2,
	})
	if err != nil {
		return err
	}
	a.onClose(a.jobs.Close)
	a.watchBacklog()
	a.background(ctx, func(open context.Context) {
		// Jobs drain from the signal on, beside the requests and not after them.
		running, stop := context.WithCancel(open)
		defer stop()
		defer context.AfterFunc(ctx, stop)()
		a.jobs.Run(running)
	})
	return nil
}

func (a *App) watchBacklog() {
	watch := func(gauge metrics.Gauge, unknown float64, value func(*jobs.Backlog) float64) {
		a.metrics.Watch(gauge, func() float64 {
			if backlog := a.jobs.Backlog(); backlog != nil {
				return value(backlog)
			}
			return unknown
		})
	}
	// A 0 for unknown would have an autoscaler shrink the service.
	watch(metrics.JobsUnfinished, math.NaN(), func(b *jobs.Backlog) float64 { return float64(b.Jobs) })
	watch(metrics.JobPagesLeft, math.NaN(), func(b *jobs.Backlog) float64 { return float64(b.Pages) })
	watch(metrics.JobOldestAge, math.NaN(), func(b *jobs.Backlog) float64 { return b.Age(time.Now()).Seconds() })
	watch(metrics.JobDatabaseUp, 0, func(*jobs.Backlog) float64 { return 1 })
}

func hours(h float64) time.Duration { return time.Duration(h * float64(time.Hour)) }
