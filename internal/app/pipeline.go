package app

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"quire/internal/api/metrics"
	"quire/internal/pipeline"
	"quire/internal/raster"
	rasterchild "quire/internal/raster/child"
)

// maxDerivedWindow caps a window that follows ocr.max_concurrency.
const maxDerivedWindow = 32

func (a *App) wirePipeline(ctx context.Context) error {
	ocr, plan := a.cfg.OCR, a.sizing.Plan
	rendering := raster.Options{
		NewService:       rasterchild.NewService,
		Pool:             a.rasterPool,
		SparePool:        a.sparePool,
		Ledger:           a.memory,
		Spool:            a.spool,
		InProcess:        ocr.RasterWorkers == 1,
		Timeout:          ocr.PageTimeout.Duration(),
		Ceiling:          plan.Ceiling,
		MaxPixels:        int64(ocr.MaxImageMegapixels * 1e6),
		MaxMembers:       ocr.MaxMembers,
		MaxUnpackedBytes: ocr.MaxUnpacked.Bytes(),
		Logger:           a.logger,
		OnStage:          observer{a}.Stage,
	}
	var noOffice error
	if rendering.Office, noOffice = FindOffice(a.cfg); noOffice != nil {
		rendering.NoOffice = noOffice.Error()
	} else {
		rendering.Office.OnCPU = observer{a}.workerTime
	}
	if err := a.compilePDFium(ctx, &rendering); err != nil {
		return err
	}
	a.rasteriser = raster.New(rendering)
	a.onClose(func() { _ = a.rasteriser.Close() }) // it only frees memory

	engines, err := a.engines(ctx)
	if err != nil {
		return err
	}
	defaults := requestDefaults(a.cfg, "")
	defaults.Engine = ocr.DefaultEngine
	a.pipeline = pipeline.New(pipeline.Options{
		Raster:         a.rasteriser,
		Spool:          a.spool,
		Engines:        engines,
		Defaults:       defaults,
		MaxConcurrency: ocr.MaxConcurrency,
		Window:         cmp.Or(ocr.PageWindow, min(ocr.MaxConcurrency, maxDerivedWindow)),
		MaxHeld:        plan.EngineWorkers + plan.RasterWorkers + 1,
		MaxPages:       ocr.MaxPages,
		PageTimeout:    ocr.PageTimeout.Duration(),
		Fallbacks:      ocr.Fallbacks(),
		Cooldown:       ocr.BuildRetryCooldown.Duration(),
		Blank:          pipeline.BlankOptions{MaxChars: ocr.BlankPageMaxChars, Ink: ocr.BlankPageInk},
		Retry: pipeline.RetryOptions{
			Engines:       ocr.Rereaders(),
			MaxPages:      ocr.RetryDegradedMaxPages,
			ShortBelow:    ocr.RetryShortPagesBelow,
			ShortMinPages: ocr.RetryShortPagesMinDoc,
		},
		Observer: observer{a},
		Logger:   a.logger,
	})
	a.metrics.Watch(metrics.PagesRunning, func() float64 { return float64(a.pipeline.Stats().Running) })
	a.metrics.Watch(metrics.PagesWaiting, func() float64 { return float64(a.pipeline.Stats().Waiting) })
	a.announceDefaultEngine(ctx)
	return nil
}

// compilePDFium fills the cache that rendering starts from, and sets opts.CacheDir.
// Compiling takes more memory than any worker may, so it happens before the first
// of them exists.
func (a *App) compilePDFium(ctx context.Context, opts *raster.Options) error {
	opts.CacheDir = filepath.Join(a.cfg.Data.Dir, "cache")
	if !raster.Compiled(*opts) {
		level := slog.LevelInfo
		if a.cfg.Local {
			level = slog.LevelWarn // a command shows nothing less
		}
		a.logger.Log(ctx, level, "compiling the PDF renderer, which takes some seconds on the first start")
	}
	err := raster.Warm(ctx, *opts)
	if err == nil || ctx.Err() != nil {
		return err
	}
	a.logger.WarnContext(ctx, "cannot keep the compiled pdfium in data.dir; using a temporary folder", "error", err)
	if opts.CacheDir, err = os.MkdirTemp("", "quire-cache-"); err == nil {
		a.onClose(func() { _ = os.RemoveAll(opts.CacheDir) }) // the system clears what is left
		err = raster.Warm(ctx, *opts)
	}
	if err != nil {
		return fmt.Errorf("compile pdfium, which needs data.dir or the temporary folder to be writable: %w", err)
	}
	return nil
}
