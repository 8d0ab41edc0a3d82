// Package gate limits how many model calls are in flight, in one process or
// across every replica that shares a Redis.
package gate

import (
	"context"
	"errors"
	"time"

	"quire/internal/document"
)

// Gate admits a bounded number of callers at once. Those who wait are served in turn.
type Gate interface {
	// Acquire waits for a slot. If none comes free in time, or the count cannot
	// be kept, it returns CodeModelBusy with a time to retry.
	Acquire(ctx context.Context) (Lease, error)
	// Close stops the gate. Leases should have been released by then.
	Close() error
}

// Lease is one slot of a gate.
type Lease struct {
	// InFlight is how many slots were taken when this one was taken, itself included.
	InFlight int
	// Release gives the slot back. It is safe to call twice.
	Release func()
}

// Options are what every gate needs.
type Options struct {
	// Limit is how many slots there are.
	Limit int
	// Wait is how long a caller may wait for one. 0 means as long as its context lasts.
	Wait time.Duration
}

// retryWhenFull is long because the caller has already waited out a whole queue.
const retryWhenFull = time.Minute

// within runs acquire under the time limit for waiting, and tells that limit from the caller's own.
func (o Options) within(ctx context.Context, acquire func(context.Context) (Lease, error)) (Lease, error) {
	if o.Wait == 0 {
		return acquire(ctx)
	}
	waiting, cancel := context.WithTimeout(ctx, o.Wait)
	defer cancel()
	lease, err := acquire(waiting)
	if errors.Is(err, context.DeadlineExceeded) && waiting.Err() != nil && ctx.Err() == nil {
		return Lease{}, document.Errorf(document.CodeModelBusy,
			"the model is busy: none of its %d slots (page_memory.vlm_max_inflight) came free in %s "+
				"(page_memory.vlm_wait_timeout_seconds)", o.Limit, o.Wait).After(retryWhenFull)
	}
	return lease, err
}
