package raster

import (
	"context"
	"errors"
	"fmt"

	"quire/internal/raster/protocol"
	"quire/internal/resource/worker"
)

// CompileBytes is what compiling pdfium takes.
const CompileBytes = 320 << 20

// Workers and the server each have a build of pdfium, since only the server's has to be
// interruptible. Neither is compiled before it is needed.
func (o Options) build() protocol.Options {
	return protocol.Options{CacheDir: o.CacheDir, Ceiling: o.Ceiling, MaxPixels: o.MaxPixels, Interruptible: o.InProcess}
}

// Compiled reports whether Warm will find its work done.
func Compiled(opts Options) bool { return opts.build().Compiled() }

// Warm makes sure that opts.CacheDir, which must be writable, has compiled pdfium. Compiling
// takes seconds and CompileBytes, so it is done in a child that then exits: call Warm
// before anything else takes memory.
func Warm(ctx context.Context, opts Options) error {
	spec := &worker.Spec{Kind: protocol.Kind, Options: opts.build(), Env: []string{"GOMEMLIMIT=200MiB"}}
	_, err := worker.RunOnce(ctx, spec, worker.Call{Method: protocol.MethodWarm, Args: protocol.Request{}})
	if errors.Is(err, worker.ErrStart) {
		opts.InProcess = true // with no workers, that is where pages will be rendered
		_, _, err = opts.NewService(opts.build()).Do(ctx, protocol.MethodWarm, protocol.Request{}, nil)
	}
	if err != nil {
		return fmt.Errorf("compile pdfium: %w", err)
	}
	return nil
}

// rewarm compiles the pdfium that a call found missing, if the budget has room for that.
// A caller that holds a reservation must not wait for more.
func (r *Rasteriser) rewarm(ctx context.Context, mayWait bool) (err error) {
	ledger := r.opts.Ledger
	if ledger.Capacity() < CompileBytes {
		return nil
	}
	bytes := ledger.TryReserve(CompileBytes)
	if bytes == nil && mayWait {
		bytes, err = ledger.Reserve(ctx, CompileBytes)
	}
	if bytes == nil {
		return err
	}
	defer bytes.Release()
	opts := r.opts
	opts.InProcess = opts.InProcess || r.poolDown()
	r.opts.Logger.InfoContext(ctx, "compiling the PDF renderer, which is not in the cache")
	return Warm(ctx, opts)
}
