// Package raster turns an uploaded file into pages of pixels, and into a PDF's own text.
//
// This is the server's side. It parses nothing itself: it borrows a worker for each call,
// and tells it how much memory is reserved for the call.
package raster

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"quire/internal/raster/office"
	"quire/internal/raster/protocol"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
	"quire/internal/resource/worker"
)

const (
	// WorkerBytes is the most that an idle worker keeps: compiled pdfium, the Go runtime
	// and the documents that it has open. A call's reservation pays for anything more.
	WorkerBytes = 44<<20 + protocol.OpenPDFBytes
	// killMargin is how far past its reservation a worker gets before it is killed. It allows
	// for garbage, and for estimates that are a little low.
	killMargin = 24 << 20
)

// The types of protocol that callers need.
type (
	// Target is the resolution that a page is wanted at.
	Target = protocol.Target
)

// Options configures a Rasteriser.
type Options struct {
	// Pool lends the workers. It is not used with InProcess.
	Pool *worker.Pool
	// SparePool lends the spare worker, for an owner that watches its workers. It may be nil.
	SparePool *worker.Pool
	// NewService makes what renders in the server, with InProcess or while no worker can start.
	NewService func(protocol.Options) protocol.Service
	// InProcess renders in the server itself, one page at a time. The owner then pays
	// WorkerBytes for that, as for one worker.
	InProcess bool
	// Ledger pays for every call, for keeping a large file open, and for a spare worker while
	// the pool is busy with slow calls. Nil is no limit.
	Ledger *budget.Ledger
	// Timeout bounds each call, from when it starts to run. 0 is no limit.
	Timeout time.Duration
	// SlowAfter is how long a call runs before it counts as slow. 0 is 10 s, or a quarter of Timeout if that is less.
	SlowAfter time.Duration
	// Spool, if set, counts a repaired or unwrapped copy, until its document is closed. Unpack needs it.
	Spool *spool.Spool
	// CacheDir holds compiled pdfium. See Warm.
	CacheDir string
	// Ceiling is the most bytes that one page may ever reserve.
	Ceiling int64
	// MaxPixels is the size of the largest image that is accepted. 0 is no limit.
	MaxPixels int64
	// MaxMembers and MaxUnpackedBytes bound what one file may hold. 0 is no limit.
	MaxMembers       int
	MaxUnpackedBytes int64
	// Office converts Office files. If it is nil, NoOffice says why, and what to do.
	Office   *office.Converter
	NoOffice string

	// OnStage, if set, hears how long a call waited for memory, and how long it ran.
	OnStage func(ctx context.Context, stage string, took time.Duration)
	Logger  *slog.Logger
}

// Rasteriser opens documents. It is safe for concurrent use.
type Rasteriser struct {
	opts   Options
	limits protocol.Options
	spec   *worker.Spec

	documents atomic.Uint64

	leases     leases
	slowCalls  atomic.Int64 // that are running in the pool
	spareInUse atomic.Bool

	service    protocol.Service // renders in the server
	serverTurn *budget.Ledger
	closing    sync.WaitGroup
	// poolFailed is when a worker last failed to start.
	poolFailed atomic.Pointer[time.Time]
}

// New makes a Rasteriser. It starts no process.
func New(opts Options) *Rasteriser {
	opts.SlowAfter = cmp.Or(opts.SlowAfter, min(defaultSlowAfter, opts.Timeout/4), defaultSlowAfter)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	opts.SparePool = cmp.Or(opts.SparePool, worker.NewPool(worker.PoolOptions{}))
	opts.Ledger = cmp.Or(opts.Ledger, budget.NewLedger(math.MaxInt64))
	if opts.OnStage == nil {
		opts.OnStage = func(context.Context, string, time.Duration) {}
	}
	limits := opts.build()
	inServer := limits
	inServer.Interruptible = true
	return &Rasteriser{
		opts: opts, limits: limits, service: opts.NewService(inServer),
		leases:     leases{ledger: opts.Ledger, idle: map[int]*lease{}},
		serverTurn: budget.NewLedger(1),
		spec: &worker.Spec{
			Kind:    protocol.Kind,
			Options: limits,
			// One call runs at a time, and garbage has to stay small beside a heap of some 10 MiB.
			Env:       []string{"GOMAXPROCS=1", "GOGC=30"},
			MemoryCap: WorkerBytes + killMargin,
		},
	}
}

// Width is how many calls can run at once.
func (r *Rasteriser) Width() int {
	if r.opts.InProcess {
		return 1
	}
	return r.opts.Pool.Size()
}

// Close frees what rendering in the server holds. The pool stays its owner's.
func (r *Rasteriser) Close() error {
	r.closing.Wait()
	return r.service.Close()
}
