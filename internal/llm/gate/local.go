package gate

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// Local is a gate for one process. Callers are served in the order they came.
type Local struct {
	opts     Options
	slots    *semaphore.Weighted
	inFlight atomic.Int64
}

// NewLocal makes a gate whose slots are all free.
func NewLocal(opts Options) *Local {
	return &Local{opts: opts, slots: semaphore.NewWeighted(int64(opts.Limit))}
}

// Acquire implements Gate.
func (g *Local) Acquire(ctx context.Context) (Lease, error) {
	return g.opts.within(ctx, func(ctx context.Context) (Lease, error) {
		if err := g.slots.Acquire(ctx, 1); err != nil {
			return Lease{}, err
		}
		return Lease{InFlight: int(g.inFlight.Add(1)), Release: sync.OnceFunc(func() {
			g.inFlight.Add(-1)
			g.slots.Release(1)
		})}, nil
	})
}

// Close implements Gate.
func (g *Local) Close() error { return nil }
