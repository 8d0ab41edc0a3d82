package raster

import (
	"context"
	"errors"
	"os"
	"time"

	"quire/internal/document"
	"quire/internal/raster/protocol"
	"quire/internal/resource/worker"
)

// poolRest is how long a pool that could not start a worker is left alone.
const poolRest = 5 * time.Minute

// job is one call, wherever it is served.
type job struct {
	method string
	req    protocol.Request
	files  []*os.File
	harm   *harm // its document's
	keep   int64 // what its document last wanted a worker to keep
}

// answer is the outcome of a job that did not fail.
type answer struct {
	protocol.Reply
	files []*os.File
}

// run serves a job in the pool if it can, and else in a spare worker or in the server. Its time starts
// once it has somewhere to run, so that no page is blamed for the pages that it waited behind.
func (r *Rasteriser) run(ctx context.Context, j job) (answer, error) {
	for maySpare := true; ; {
		crashed := j.harm.crashed(j.req.Index)
		if r.opts.InProcess || r.poolResting() && !crashed {
			return r.runInServer(ctx, j)
		}
		w, spare, err := r.borrow(ctx, j, maySpare)
		switch {
		case w != nil:
			r.poolWorks(ctx)
			return r.runInPool(ctx, w, j)
		case spare != nil:
			if a, err := r.runInSpare(ctx, spare, j); !errors.Is(err, errNotQuick) && !errors.Is(err, worker.ErrStart) {
				return a, err
			}
			maySpare = false
		case errors.Is(err, worker.ErrStart) && !crashed:
			r.opts.Logger.WarnContext(ctx, "raster workers do not start: rendering in the server", "error", err)
			r.poolFailed.Store(new(time.Now()))
			r.opts.Pool.Trim() // the server takes over their share of memory
		default:
			return answer{}, err
		}
	}
}

func (r *Rasteriser) poolResting() bool {
	failed := r.poolFailed.Load()
	return failed != nil && time.Since(*failed) < poolRest
}

// poolWorks gives back the share of memory that the server took over from the pool, if it did.
func (r *Rasteriser) poolWorks(ctx context.Context) {
	if r.poolFailed.Swap(nil) == nil {
		return
	}
	r.closing.Go(func() { // a call may still be running there
		if err := r.service.Close(); err != nil {
			r.opts.Logger.WarnContext(ctx, "pdfium did not close", "error", err)
		}
	})
}

func (r *Rasteriser) runInPool(ctx context.Context, w *worker.Worker, j job) (a answer, err error) {
	defer w.Release()
	defer r.watchForSlowness(j)()
	ctx, cancel := document.WithPageTimeout(ctx, r.opts.Timeout)
	defer cancel()
	lease := r.leases.take(w.PID(), j.keep)
	j.req.Keep, a.Keep = lease.size, lease.size // a call that fails tells nothing new
	a.files, err = w.Call(ctx, j.call(&a))
	kept := min(a.Keep, lease.size)
	if used := worker.PrivateBytes(w.PID()); used == 0 || used > WorkerBytes+kept { // it is gone, or has grown
		w.Retire()
		kept = 0
	}
	r.leases.put(w.PID(), lease, kept)
	return a, err
}

func (j job) call(into *answer) worker.Call {
	return worker.Call{Method: j.method, Args: j.req, Files: j.files, Reply: &into.Reply, ExtraMemory: j.req.Grant + j.req.Keep}
}

// runInServer is the last resort: it is slower than a worker, and shares a process with every request.
func (r *Rasteriser) runInServer(ctx context.Context, j job) (a answer, err error) {
	turn, err := r.serverTurn.Reserve(ctx, 1)
	if err != nil {
		return a, err
	}
	defer turn.Release()
	ctx, cancel := document.WithPageTimeout(ctx, r.opts.Timeout)
	defer cancel()
	lease := r.leases.take(os.Getpid(), j.keep)
	j.req.Keep = lease.size
	defer func() { r.leases.put(os.Getpid(), lease, a.Keep) }()
	defer func() {
		if cause := recover(); cause != nil { // which would have cost only a worker
			r.opts.Logger.ErrorContext(ctx, "the renderer panicked", "method", j.method, "cause", cause)
			a.Unreadable = "the renderer crashed on it"
		}
	}()
	a.Reply, a.files, err = r.service.Do(ctx, j.method, j.req, j.files)
	return a, err
}
