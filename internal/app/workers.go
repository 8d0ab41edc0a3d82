package app

import (
	"context"
	"errors"
	"io"
	"time"

	"quire/internal/app/config"
	"quire/internal/engine/paddle"
	paddlechild "quire/internal/engine/paddle/child"
	tesseractchild "quire/internal/engine/tesseract/child"
	rasterchild "quire/internal/raster/child"
	"quire/internal/raster/office"
	officechild "quire/internal/raster/office/child"
	"quire/internal/raster/protocol"
	"quire/internal/resource/worker"
)

// WorkerKinds is every kind of worker that the binary can become.
func WorkerKinds() worker.Kinds {
	return worker.Kinds{
		rasterchild.Kind:    rasterchild.New,
		paddle.Name:         paddlechild.New,
		office.Kind:         officechild.New,
		tesseractchild.Kind: tesseractchild.New,
	}
}

// FindOffice looks for LibreOffice. Its error says why Office files are refused.
func FindOffice(cfg *config.Config) (*office.Converter, error) {
	if cfg.Office.Program == "off" {
		return nil, errors.New("office.program is off")
	}
	return office.Find(cfg.Office.Program)
}

// Identify tells a file's kind, or why it cannot be read. It parses the file in this
// process, so it is for the command line's own files and never for uploads.
func Identify(src *io.SectionReader) (protocol.FileKind, error) { return rasterchild.Identify(src) }

func (a *App) newPool(size int, bytes int64) *worker.Pool {
	pool := worker.NewPool(worker.PoolOptions{
		Size:      size,
		Bytes:     bytes,
		IdleExit:  a.cfg.Workers.IdleExit.Duration(),
		Logger:    a.logger,
		OnRestart: func(kind string, reason worker.Reason) { a.metrics.WorkerRestart(kind, string(reason)) },
		OnCall: func(ctx context.Context, kind, _ string, cpu time.Duration) {
			observer{a}.workerTime(ctx, cpu)
			if kind != paddle.Name { // it reports its own time, in more detail
				a.metrics.CPU(kind, cpu)
			}
		},
	})
	a.onClose(pool.Close)
	return pool
}
