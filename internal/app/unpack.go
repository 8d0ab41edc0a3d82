package app

import (
	"context"
	"path/filepath"

	"quire/internal/app/config"
	"quire/internal/raster"
	rasterchild "quire/internal/raster/child"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
	"quire/internal/resource/worker"
)

// Unpack takes out the documents that a file holds, for a command in this process.
func (a *App) Unpack(ctx context.Context, source raster.Source) (*raster.Unpacked, error) {
	return a.rasteriser.Unpack(ctx, source)
}

// NewUnpacker is only for Unpack, in a command that has a server do the reading. It keeps its files in temp.
func NewUnpacker(temp string) (unpacker *raster.Rasteriser, stop func()) {
	const memory = 256 * budget.MiB
	limits, pool, files := config.Default().OCR, worker.NewPool(worker.PoolOptions{}), spool.New(filepath.Join(temp, "spool"), 0)
	unpacker = raster.New(raster.Options{
		NewService: rasterchild.NewService, Pool: pool, Spool: files, Ledger: budget.NewLedger(memory), Ceiling: memory,
		Timeout: limits.PageTimeout.Duration(), MaxMembers: limits.MaxMembers, MaxUnpackedBytes: limits.MaxUnpacked.Bytes(),
	})
	return unpacker, func() {
		_ = unpacker.Close() // it only frees memory
		pool.Close()
		files.Close()
	}
}
