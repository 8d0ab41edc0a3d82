package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"quire/internal/resource/budget"
)

// PoolOptions configures a Pool. The zero value is a pool of one.
type PoolOptions struct {
	// Size is how many workers can be busy at once.
	Size int
	// Bytes is the memory of all the workers, busy or idle, each counted at its Spec's Allowance.
	// To start a worker past it, the pool first ends those that have been idle longest. 0 is no limit.
	Bytes int64
	// IdleExit is how long an unused worker lives. 0 is for ever.
	IdleExit time.Duration
	Logger   *slog.Logger
	// OnRestart hears of each worker that has to be replaced.
	OnRestart func(kind string, reason Reason)
	// OnCall hears of the CPU time that each call took in its worker.
	OnCall func(ctx context.Context, kind, method string, cpu time.Duration)
}

// Pool lends workers in fair turns, and starts them as they are needed. Workers of
// several kinds can share a pool, and so one allowance of cores and memory.
type Pool struct {
	opts PoolOptions
	// turns is in bytes. A turn takes at least a Size'th of them, which holds the workers to that many.
	turns *budget.Ledger

	mu       sync.Mutex
	idle     []*idleWorker // longest idle first
	lent     map[*Worker]struct{}
	ending   map[*process]struct{}
	starting int64         // bytes
	failures map[*Spec]int // since the last answered call
	closed   bool
}

type idleWorker struct {
	*process
	expiry *time.Timer
}

// NewPool makes a pool. It starts no process.
func NewPool(opts PoolOptions) *Pool {
	opts.Size = max(opts.Size, 1)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	if opts.OnRestart == nil {
		opts.OnRestart = func(string, Reason) {}
	}
	if opts.OnCall == nil {
		opts.OnCall = func(context.Context, string, string, time.Duration) {}
	}
	return &Pool{
		opts:     opts,
		turns:    budget.NewLedger(max(opts.Bytes, int64(opts.Size))),
		lent:     map[*Worker]struct{}{},
		ending:   map[*process]struct{}{},
		failures: map[*Spec]int{},
	}
}

// Size is how many workers can be busy at once.
func (p *Pool) Size() int { return p.opts.Size }

// Fit is how many workers of a kind can be busy at once. It is 0 if the pool is too small for one.
func (p *Pool) Fit(spec *Spec) int { return min(p.opts.Size, int(p.turns.Capacity()/p.turnSize(spec))) }

// Spare is how many more workers of a kind could be busy now.
func (p *Pool) Spare(spec *Spec) int {
	return int((p.turns.Capacity() - p.turns.Stats().Reserved) / p.turnSize(spec))
}

func (p *Pool) turnSize(spec *Spec) int64 {
	if p.opts.Bytes == 0 {
		return 1
	}
	return max(spec.Allowance, p.opts.Bytes/int64(p.opts.Size))
}

// Acquire waits for a turn and lends a worker. One that will not start is ErrStart.
func (p *Pool) Acquire(ctx context.Context, spec *Spec) (*Worker, error) {
	turn, err := p.turns.Reserve(ctx, p.turnSize(spec))
	if err != nil {
		return nil, err
	}
	return p.lend(ctx, spec, turn)
}

// TryAcquire lends a worker only if its turn would go unused, and else returns nil.
func (p *Pool) TryAcquire(ctx context.Context, spec *Spec) *Worker {
	turn := p.turns.TryReserve(p.turnSize(spec))
	if turn == nil {
		return nil
	}
	w, _ := p.lend(ctx, spec, turn) // the caller carries on without the help
	return w
}

func (p *Pool) lend(ctx context.Context, spec *Spec, turn *budget.Reservation) (*Worker, error) {
	w := &Worker{pool: p, turn: turn}
	for p.reuse(w, spec) {
		reason := w.idleFailure()
		if reason == "" {
			return w, nil
		}
		w.kill(reason)
		p.opts.OnRestart(spec.Kind, reason)
		p.mu.Lock()
		delete(p.lent, w) // its turn is kept for another
		p.mu.Unlock()
	}
	p.recycle(p.makeRoom(spec))
	proc, err := p.launch(ctx, spec)

	p.mu.Lock()
	defer p.mu.Unlock()
	p.starting -= spec.Allowance
	if err != nil {
		if errors.Is(err, ErrStart) {
			p.failures[spec]++
		}
		turn.Release()
		return nil, err
	}
	w.process = proc
	p.lent[w] = struct{}{}
	return w, nil
}

// reuse gives w an idle worker of the spec, if there is one.
func (p *Pool) reuse(w *Worker, spec *Spec) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	// The last one used comes first, so that spare workers reach their idle exit.
	for i, entry := range slices.Backward(p.idle) {
		if entry.spec == spec {
			w.process = p.takeIdle(i)
			p.lent[w] = struct{}{}
			return true
		}
	}
	return false
}

// makeRoom counts a worker as starting, and returns the idle ones that have to end first.
func (p *Pool) makeRoom(spec *Spec) (evicted []*process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.starting += spec.Allowance
	used := p.starting
	for w := range p.lent {
		used += w.spec.Allowance
	}
	for _, entry := range p.idle {
		used += entry.spec.Allowance
	}
	for p.opts.Bytes > 0 && used > p.opts.Bytes && len(p.idle) > 0 {
		used -= p.idle[0].spec.Allowance
		evicted = append(evicted, p.evict(0))
	}
	return evicted
}

// evictAll takes the idle workers that match out of the pool.
func (p *Pool) evictAll(match func(*idleWorker) bool) (taken []*process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, entry := range slices.Backward(p.idle) {
		if match(entry) {
			taken = append(taken, p.evict(i))
		}
	}
	return taken
}

// evict takes an idle worker out of use. It is still listed until it has been recycled.
func (p *Pool) evict(i int) *process {
	proc := p.takeIdle(i)
	p.ending[proc] = struct{}{}
	return proc
}

// recycle ends evicted workers. The pool must not be locked, since a process can take long to end.
func (p *Pool) recycle(workers []*process) {
	for _, proc := range workers {
		proc.kill(Recycled)
		p.mu.Lock()
		delete(p.ending, proc)
		p.mu.Unlock()
	}
}

// launch starts a worker, after a pause that doubles while its kind keeps failing.
// One that is killed as it starts says nothing about the next, so there are a few tries.
func (p *Pool) launch(ctx context.Context, spec *Spec) (*process, error) {
	const tries = 3
	for try := 1; ; try++ {
		p.mu.Lock()
		failures, closed := p.failures[spec], p.closed
		p.mu.Unlock()
		if closed {
			return nil, fmt.Errorf("%w: the pool is closed", ErrStart)
		}
		select {
		case <-time.After(backOff(failures)):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		proc, err := start(ctx, spec)
		died, isDeath := errors.AsType[*DiedError](err)
		if !isDeath {
			return proc, err
		}
		p.opts.Logger.WarnContext(ctx, "worker died as it started", "kind", died.Kind, "reason", died.Reason, "detail", died.Detail)
		if try == tries {
			return nil, err
		}
	}
}

// backOff forgives one failure, and then grows from 50 ms to 3.2 s.
func backOff(failures int) time.Duration {
	if failures < 2 {
		return 0
	}
	return 50 * time.Millisecond << min(failures-2, 6)
}

func (p *Pool) addIdle(proc *process) {
	entry := &idleWorker{process: proc}
	if p.opts.IdleExit > 0 {
		entry.expiry = time.AfterFunc(p.opts.IdleExit, func() {
			p.recycle(p.evictAll(func(other *idleWorker) bool { return other == entry }))
		})
	}
	p.idle = append(p.idle, entry)
}

func (p *Pool) takeIdle(i int) *process {
	entry := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	if entry.expiry != nil {
		entry.expiry.Stop()
	}
	return entry.process
}

// Trim ends every idle worker.
func (p *Pool) Trim() { p.recycle(p.evictAll(func(*idleWorker) bool { return true })) }

// Close ends the idle workers now, and the others as they are released.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.Trim()
}

// Status is one live worker.
type Status struct {
	Kind         string
	PID          int
	Busy         bool
	PrivateBytes int64
}

// Workers lists the live workers, by process id.
func (p *Pool) Workers() []Status {
	p.mu.Lock()
	var all []Status
	for w := range p.lent {
		all = append(all, Status{Kind: w.spec.Kind, PID: w.PID(), Busy: true})
	}
	for _, entry := range p.idle {
		all = append(all, Status{Kind: entry.spec.Kind, PID: entry.PID()})
	}
	for proc := range p.ending {
		all = append(all, Status{Kind: proc.spec.Kind, PID: proc.PID()})
	}
	p.mu.Unlock()
	for i := range all {
		all[i].PrivateBytes = PrivateBytes(all[i].PID)
	}
	slices.SortFunc(all, func(a, b Status) int { return a.PID - b.PID })
	return all
}

// Worker is a process on loan from a Pool, for one goroutine at a time.
type Worker struct {
	*process
	pool     *Pool
	turn     *budget.Reservation
	released bool
}

// Call runs one call and returns the files of its reply, which the caller must close.
// If ctx ends first the worker is killed. A worker that dies gives a *DiedError.
func (w *Worker) Call(ctx context.Context, call Call) ([]*os.File, error) {
	files, err := w.call(ctx, call)
	p := w.pool
	p.opts.OnCall(ctx, w.spec.Kind, call.Method, w.cpu)

	died, isDeath := errors.AsType[*DiedError](err)
	if isDeath {
		p.opts.Logger.WarnContext(ctx, "worker died",
			"kind", died.Kind, "reason", died.Reason, "method", call.Method, "detail", died.Detail)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if isDeath {
		p.failures[w.spec]++
	} else if w.ended == "" {
		delete(p.failures, w.spec)
	}
	return files, err
}

// Retire ends the worker now, for a caller that knows it to be unfit for more calls. It must still be released.
func (w *Worker) Retire() { w.kill(Recycled) }

// Release returns the worker to its pool. It is safe to call twice.
func (w *Worker) Release() {
	if w.released {
		return
	}
	w.released = true
	defer w.turn.Release()
	if limit := w.spec.RecycleAbove; limit > 0 && PrivateBytes(w.PID()) > limit {
		w.kill(Recycled)
	}
	p := w.pool
	p.mu.Lock()
	delete(p.lent, w)
	kept := w.ended == "" && !p.closed
	if kept {
		p.addIdle(w.process)
	}
	p.mu.Unlock()
	if !kept {
		w.kill(Recycled)
		p.opts.OnRestart(w.spec.Kind, w.ended)
	}
}
