package app

import (
	"time"

	"quire/internal/engine/paddle"
	"quire/internal/engine/paddle/paddleworker"
	"quire/internal/engine/tesseract/tessworker"
	"quire/internal/raster/rasterworker"
	"quire/internal/worker"
)

// WorkerKinds is every kind of worker that the binary can become.
func WorkerKinds() worker.Kinds {
	return worker.Kinds{
		rasterworker.Kind: rasterworker.New,
		paddle.Name:       paddleworker.New,
		tessworker.Kind:   tessworker.New,
	}
}

func (a *App) newPool(size int, bytes int64) *worker.Pool {
	pool := worker.NewPool(worker.PoolOptions{
		Size:      size,
		Bytes:     bytes,
		IdleExit:  a.cfg.Workers.IdleExit.Duration(),
		Logger:    a.logger,
		OnRestart: func(kind string, reason worker.Reason) { a.metrics.WorkerRestart(kind, string(reason)) },
		OnCall: func(kind, _ string, cpu time.Duration) {
			if kind != paddle.Name { // it reports its own time, in more detail
				a.metrics.CPU(kind, cpu)
			}
		},
	})
	a.onClose(pool.Close)
	return pool
}
