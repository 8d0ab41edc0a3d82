package raster

import (
	"context"
	"errors"
	"sync"
	"time"

	"quire/internal/resource/worker"
)

// While every worker of the pool is on a slow call, the quick calls of other documents
// run one at a time in a spare worker, which the ledger pays for. No slow call runs there:
// one that turns out to be is stopped, and waits for the pool.

const (
	defaultSlowAfter = 10 * time.Second
	// sparePoll is how often a waiting call looks whether it can have the spare worker.
	sparePoll = 100 * time.Millisecond
)

var errTooSlow = errors.New("the call is too slow for the spare worker")

// watchForSlowness counts a call in the pool as slow, from SlowAfter on until stop is called.
func (r *Rasteriser) watchForSlowness(q request) (stop func()) {
	timer := time.AfterFunc(r.opts.SlowAfter, func() {
		q.history.slow.Store(true)
		r.slowCalls.Add(1)
	})
	return func() {
		if !timer.Stop() {
			r.slowCalls.Add(-1)
		}
	}
}

// borrow waits for a worker of the pool, or for the memory and the turn of the spare one, whichever is to be had first.
func (r *Rasteriser) borrow(ctx context.Context, q request, maySpare bool) (w *worker.Worker, releaseSpare func(), err error) {
	waiting, stop := context.WithCancel(ctx)
	var polling sync.WaitGroup
	polling.Go(func() {
		defer stop()
		for releaseSpare == nil && waiting.Err() == nil {
			select {
			case <-waiting.Done():
			case <-time.After(sparePoll):
				if maySpare {
					releaseSpare = r.takeSpare(q)
				}
			}
		}
	})
	w, err = r.opts.Pool.Acquire(waiting, r.spec)
	stop()
	if polling.Wait(); w != nil && releaseSpare != nil {
		releaseSpare()
		return w, nil, nil
	}
	return w, releaseSpare, err
}

// takeSpare must not wait for bytes, because the caller holds a reservation.
func (r *Rasteriser) takeSpare(q request) (release func()) {
	if r.slowCalls.Load() < int64(r.opts.Pool.Size()) || q.history.slow.Load() || !r.spareInUse.CompareAndSwap(false, true) {
		return nil
	}
	bytes := r.opts.Ledger.TryReserve(WorkerBytes)
	if bytes == nil {
		r.spareInUse.Store(false)
		return nil
	}
	return func() {
		bytes.Release()
		r.spareInUse.Store(false)
	}
}

func (r *Rasteriser) runInSpare(ctx context.Context, release func(), q request) (a response, err error) {
	defer release()
	ctx, cancel := context.WithTimeoutCause(ctx, r.opts.SlowAfter, errTooSlow)
	defer cancel()
	w, err := r.opts.SparePool.Acquire(ctx, r.spec)
	if err == nil {
		defer r.opts.SparePool.Trim() // nothing pays for an idle one
		defer w.Release()
		a.files, err = w.Call(ctx, q.call(&a))
	}
	if errors.Is(err, errTooSlow) {
		q.history.slow.Store(true)
	}
	return a, err
}
