package raster

import (
	"context"
	"errors"
	"time"

	"quire/internal/resource/budget"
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

// spare is the turn at the spare worker, and its memory.
type spare struct{ turn, bytes *budget.Reservation }

func (s *spare) release() {
	if s != nil {
		s.bytes.Release()
		s.turn.Release()
	}
}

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

// borrow waits for a worker of the pool or for the spare one, whichever is to be had first.
func (r *Rasteriser) borrow(ctx context.Context, q request, maySpare bool) (*worker.Worker, *spare, error) {
	waiting, stop := context.WithCancel(ctx)
	found := make(chan *spare, 1)
	go func() {
		defer close(found)
		for maySpare {
			select {
			case <-waiting.Done():
				return
			case <-time.After(sparePoll):
			}
			if s := r.takeSpare(q); s != nil {
				found <- s
				stop()
				return
			}
		}
	}()
	w, err := r.opts.Pool.Acquire(waiting, r.spec)
	stop()
	s := <-found
	if w == nil && s != nil {
		return nil, s, nil
	}
	s.release()
	return w, nil, err
}

// takeSpare must not wait for bytes, because the caller holds a reservation.
func (r *Rasteriser) takeSpare(q request) *spare {
	if r.slowCalls.Load() < int64(r.opts.Pool.Size()) || q.history.slow.Load() {
		return nil
	}
	turn := r.spareTurn.TryReserve(1)
	if turn == nil {
		return nil
	}
	bytes := r.opts.Ledger.TryReserve(WorkerBytes)
	if bytes == nil {
		turn.Release()
		return nil
	}
	return &spare{turn: turn, bytes: bytes}
}

func (r *Rasteriser) runInSpare(ctx context.Context, s *spare, q request) (a response, err error) {
	defer s.release()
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
