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

// poolRetryAfter is how long a pool that could not start a worker is left alone.
const poolRetryAfter = 5 * time.Minute

// request is one call, wherever it is served.
type request struct {
	method  string
	args    protocol.Request
	files   []*os.File
	history *pageHistory // its document's
	keep    int64        // what its document last wanted a worker to keep
}

// response is the outcome of a request that did not fail.
type response struct {
	protocol.Reply
	files []*os.File
}

// run serves a request in the pool if it can, and else in a spare worker or in the server. Its time starts
// once it has somewhere to run, so that no page is blamed for the pages that it waited behind.
func (r *Rasteriser) run(ctx context.Context, q request) (response, error) {
	for maySpare := true; ; {
		crashed := q.history.crashed(q.args.Index)
		if r.opts.InProcess || r.poolDown() && !crashed {
			return r.runInServer(ctx, q)
		}
		w, releaseSpare, err := r.borrow(ctx, q, maySpare)
		switch {
		case w != nil:
			r.poolWorks(ctx)
			return r.runInPool(ctx, w, q)
		case releaseSpare != nil:
			if a, err := r.runInSpare(ctx, releaseSpare, q); !errors.Is(err, errTooSlow) && !errors.Is(err, worker.ErrStart) {
				return a, err
			}
			maySpare = false
		case errors.Is(err, worker.ErrStart) && !crashed:
			r.opts.Logger.WarnContext(ctx, "raster workers do not start: rendering in the server", "error", err)
			r.poolFailed.Store(new(time.Now()))
			r.opts.Pool.Trim() // the server takes over their share of memory
		default:
			return response{}, err
		}
	}
}

// pagesPerTimeout is how many pages of a searchable PDF are written in the time that one may take to render.
const pagesPerTimeout = 10

func (r *Rasteriser) timeout(q request) time.Duration {
	return r.opts.Timeout * time.Duration(1+q.args.Pages/pagesPerTimeout)
}

func (r *Rasteriser) poolDown() bool {
	failed := r.poolFailed.Load()
	return failed != nil && time.Since(*failed) < poolRetryAfter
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

func (r *Rasteriser) runInPool(ctx context.Context, w *worker.Worker, q request) (a response, err error) {
	defer w.Release()
	defer r.watchForSlowness(q)()
	ctx, cancel := document.WithPageTimeout(ctx, r.timeout(q))
	defer cancel()
	lease := r.leases.take(w.PID(), q.keep)
	q.args.Keep, a.Keep = lease.size, lease.size // a call that fails tells nothing new
	a.files, err = w.Call(ctx, q.call(&a))
	kept := min(a.Keep, lease.size)
	if used := worker.PrivateBytes(w.PID()); used == 0 || used > WorkerBytes+kept { // it is gone, or has grown
		w.Retire()
		kept = 0
	}
	r.leases.put(w.PID(), lease, kept)
	return a, err
}

func (q request) call(into *response) worker.Call {
	return worker.Call{Method: q.method, Args: q.args, Files: q.files, Reply: &into.Reply, ExtraMemory: q.args.Reserved + q.args.Keep}
}

// runInServer is the last resort: it is slower than a worker, and shares a process with every request.
func (r *Rasteriser) runInServer(ctx context.Context, q request) (a response, err error) {
	turn, err := r.serverTurn.Reserve(ctx, 1)
	if err != nil {
		return a, err
	}
	defer turn.Release()
	ctx, cancel := document.WithPageTimeout(ctx, r.timeout(q))
	defer cancel()
	lease := r.leases.take(os.Getpid(), q.keep)
	q.args.Keep = lease.size
	defer func() { r.leases.put(os.Getpid(), lease, a.Keep) }()
	defer func() {
		if cause := recover(); cause != nil { // which would have cost only a worker
			r.opts.Logger.ErrorContext(ctx, "the renderer panicked", "method", q.method, "cause", cause)
			a.Unreadable = "the renderer crashed on it"
		}
	}()
	a.Reply, a.files, err = r.service.Do(ctx, q.method, q.args, q.files)
	return a, err
}
