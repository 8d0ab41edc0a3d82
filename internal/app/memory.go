package app

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"quire/internal/api/metrics"
	"quire/internal/app/config"
	"quire/internal/app/setup"
	"quire/internal/engine/paddle"
	"quire/internal/engine/tesseract"
	"quire/internal/raster"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
	"quire/internal/resource/worker"
)

// Sizing is how the service divides what the host allows it.
type Sizing struct {
	budget.Plan
	Host budget.Host
	// Source is where the limit comes from.
	Source string
	// PPOCR means that those models are installed, and that a worker with them fits.
	PPOCR bool
	// TesseractLimit is the least limit in which a Tesseract worker fits.
	TesseractLimit int64
}

// Size works out the sizing for these settings, and starts nothing.
func Size(cfg *config.Config) (Sizing, error) {
	host, err := budget.ReadHost("/")
	if err != nil {
		return Sizing{}, err
	}
	limit, source := host.Limit(cfg.Memory.Limit.Bytes())
	needs := budget.Needs{
		Limit:              limit,
		Cores:              host.Cores,
		StartBytes:         raster.CompileBytes,
		EngineBytes:        paddle.PPOCRWorkerBytes,
		LargestEngineBytes: tesseract.WorkerBytes,
		RasterBytes:        raster.WorkerBytes,
		EngineWorkers:      cfg.OCR.PaddleInstances,
		RasterWorkers:      cfg.OCR.RasterWorkers,
		Pages:              cfg.OCR.MaxResident.Bytes(),
		SpoolInMemory:      spool.InMemory(cfg.Spool.Dir),
	}
	plan, err := budget.NewPlan(needs)
	ppocr := err == nil && setup.Locate(InstallPaths(cfg)).ModelsDir != ""
	if !ppocr {
		needs.EngineBytes = paddle.BuiltinWorkerBytes
		plan, err = budget.NewPlan(needs)
	}
	if err != nil {
		return Sizing{}, fmt.Errorf("the limit from %s: %w", source, err)
	}
	needs.EngineBytes = tesseract.WorkerBytes
	return Sizing{Plan: plan, Host: host, Source: source, PPOCR: ppocr, TesseractLimit: budget.LeastLimit(needs)}, nil
}

// wireMemory divides the limit, and makes the things that spend it.
func (a *App) wireMemory(ctx context.Context) (err error) {
	if a.sizing, err = Size(a.cfg); err != nil {
		return err
	}
	a.logSizing(ctx)
	plan := a.sizing.Plan
	if os.Getenv("GOMEMLIMIT") == "" {
		// The rest of the server's share is for what Go does not count: SQLite, and thread stacks.
		debug.SetMemoryLimit(plan.Server * 3 / 4)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200) // the heap is a few MiB, and would otherwise be collected for every page
	}
	a.memory = budget.NewLedger(plan.Pages)
	a.heap = budget.NewHeap(plan.Server, a.memory)

	spoolBytes := a.cfg.Spool.Max.Bytes()
	if plan.Spool > 0 && (spoolBytes == 0 || spoolBytes > plan.Spool) {
		spoolBytes = plan.Spool
		a.logger.WarnContext(ctx, "the spool is in memory, so spool.max_mb is lowered; put spool.dir on a disk", "max_mb", spoolBytes/budget.MiB)
	}
	a.spool = spool.New(a.cfg.Spool.Dir, spoolBytes)
	a.onClose(a.spool.Close)

	a.enginePool = a.newPool(plan.EngineWorkers, plan.Engines)
	a.rasterPool = a.newPool(plan.RasterWorkers, 0)
	a.sparePool = a.newPool(1, 0)
	return nil
}

func (a *App) logSizing(ctx context.Context) {
	s := a.sizing
	a.logger.InfoContext(ctx, "memory", "limit_mb", s.Limit/budget.MiB, "from", s.Source, "budget_mb", s.Pages/budget.MiB,
		"cores", s.Host.Cores, "engine_workers", s.EngineWorkers, "raster_workers", s.RasterWorkers)
	for _, setting := range []struct {
		key        string
		asked, got int64
	}{
		{"memory.limit_mb", int64(a.cfg.Memory.Limit), s.Limit / budget.MiB},
		{"ocr.max_resident_mb", int64(a.cfg.OCR.MaxResident), s.Pages / budget.MiB},
		{"ocr.paddle_instances", int64(a.cfg.OCR.PaddleInstances), int64(s.EngineWorkers)},
		{"ocr.raster_workers", int64(a.cfg.OCR.RasterWorkers), int64(s.RasterWorkers)},
	} {
		if setting.got < setting.asked {
			a.logger.WarnContext(ctx, "a setting is lowered to fit the memory limit", "key", setting.key,
				"asked", setting.asked, "using", setting.got)
		}
	}
}

// watchMemory publishes the memory figures, and admits less when the real use nears the limit.
func (a *App) watchMemory(ctx context.Context) {
	a.metrics.Watch(metrics.MemoryLimit, func() float64 { return float64(a.sizing.Limit) })
	a.metrics.Watch(metrics.MemoryBudget, func() float64 { return float64(a.memory.Capacity()) })
	a.metrics.Watch(metrics.MemoryReserved, func() float64 { return float64(a.memory.Stats().Reserved) })
	a.metrics.Watch(metrics.MemoryUsed, func() float64 { return float64(a.memoryUsed()) })
	a.metrics.Watch(metrics.SpoolUsed, func() float64 { return float64(a.spool.Used()) })
	a.metrics.Watch(metrics.Workers, func() float64 { return float64(len(a.workers())) })

	a.background(ctx, budget.Guard{
		Ledger: a.memory,
		Room:   a.memoryRoom,
		Margin: a.sizing.Headroom / 2,
		OnChange: func(tight bool) {
			if !tight {
				a.logger.Info("memory has room again")
				return
			}
			a.logger.Warn("memory is nearly full; reading one page at a time", "used_mb", a.memoryUsed()/budget.MiB)
			a.enginePool.Trim()
			a.rasterPool.Trim()
			debug.FreeOSMemory()
		},
	}.Run)
}

// memoryUsed is the real use of whatever the limit applies to: the cgroup, or else the process tree.
func (a *App) memoryUsed() int64 {
	if host := a.sizing.Host; host.CgroupLimit == a.sizing.Limit {
		return host.CgroupUse()
	}
	used := worker.PrivateBytes(os.Getpid()) + a.pipeline.Stats().PixelBytes
	for _, w := range a.workers() {
		used += w.PrivateBytes
	}
	if a.sizing.Spool > 0 {
		used += a.spool.Used()
	}
	return used
}

func (a *App) memoryRoom() int64 {
	room := a.sizing.Limit - a.memoryUsed()
	if host := a.sizing.Host; host.CgroupLimit > a.sizing.Limit {
		room = min(room, host.CgroupLimit-host.CgroupUse()) // others may share the cgroup
	}
	return room
}

func (a *App) workers() []worker.Status {
	return slices.Concat(a.enginePool.Workers(), a.rasterPool.Workers(), a.sparePool.Workers())
}
