// Package pipeline reads documents a window of pages at a time, inside the memory
// budget. Routes, jobs and the command line all go through it.
//
// A page takes what it needs in one order: its document's turn to render, a slot among
// the pages held, bytes, a raster worker (which it returns), a turn at its engine, a read
// slot. It never waits for an earlier one while it holds a later one, so pages cannot
// deadlock.
package pipeline

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"quire/internal/document"
	"quire/internal/raster"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
)

// Options configures a Pipeline.
type Options struct {
	Raster *raster.Rasteriser
	// Spool, if set, counts scratch files.
	Spool   *spool.Spool
	Engines []EngineSetup
	// Defaults fills in what a request and its engine leave open.
	Defaults Request

	// MaxConcurrency bounds the pages being read, over all documents.
	MaxConcurrency int
	// Window bounds the pages that one document has in hand.
	Window int
	// MaxHeld bounds the pages that have pixels, over all documents. Enough to keep
	// the local engines busy is all that is of use, however many callers there are.
	MaxHeld int
	// MaxPages refuses longer documents. 0 is no limit.
	MaxPages int
	// PageTimeout bounds reading a page with a local engine. 0 is no limit. Raster has its own.
	PageTimeout time.Duration

	// Fallbacks take over, in order, from an engine that cannot load or keeps failing.
	Fallbacks []string
	// Cooldown is how long an engine that could not load is refused without another try.
	Cooldown time.Duration
	Blank    BlankOptions
	Retry    RetryOptions

	Observer Observer
	Logger   *slog.Logger
}

// Observer hears what the pipeline does.
type Observer interface {
	// Stage reports the time that one document took to price, or one page to wait, be read or be laid out.
	Stage(ctx context.Context, stage string, took time.Duration)
	Page(ctx context.Context, page *document.Page)
	Fallback(from, to string)
}

// The stages that an Observer hears of.
const (
	stageUnpack = "unpack"
	stagePrice  = "price"
	stageWait   = "wait"
	stageRead   = "read"
	stageLayout = "layout"
)

// Pipeline is shared by all requests. It is safe for concurrent use.
type Pipeline struct {
	opts    Options
	engines []*queuedEngine

	textSlots *budget.Ledger // pages whose own text is on the heap
	heldSlots *budget.Ledger
	readSlots *budget.Ledger

	unfinished atomic.Int64
	pixelBytes atomic.Int64
}

// New makes a pipeline.
func New(opts Options) *Pipeline {
	p := &Pipeline{
		opts:      opts,
		textSlots: budget.NewLedger(2 * int64(opts.MaxHeld)),
		heldSlots: budget.NewLedger(int64(opts.MaxHeld)),
		readSlots: budget.NewLedger(int64(opts.MaxConcurrency)),
	}
	for _, setup := range opts.Engines {
		s := newQueuedEngine(setup)
		// Names for one engine share its turns.
		if i := slices.IndexFunc(p.engines, func(other *queuedEngine) bool { return other.Engine == s.Engine }); i >= 0 {
			s.turns = p.engines[i].turns
		}
		p.engines = append(p.engines, s)
	}
	return p
}

// Stats is the pipeline at one moment.
type Stats struct {
	// Running pages are being read, and Waiting ones are still to be.
	Running, Waiting int
	// Width is how many can be running.
	Width int
	// PixelBytes is the size of the page images that exist.
	PixelBytes int64
}

// Stats reports the work in hand.
func (p *Pipeline) Stats() Stats {
	running := int(p.readSlots.Stats().Reserved)
	return Stats{
		Running:    running,
		Waiting:    max(0, int(p.unfinished.Load())-running),
		Width:      p.width(),
		PixelBytes: p.pixelBytes.Load(),
	}
}

// width is how many pages the engines can read at once. The local ones share their workers, and a page that they read is held.
func (p *Pipeline) width() int {
	var local, remote int64
	counted := map[*budget.Ledger]bool{}
	for _, s := range p.engines {
		switch {
		case !s.enabled() || counted[s.turns]:
			continue
		case s.remote():
			remote += s.turns.Capacity()
		default:
			local = max(local, s.turns.Capacity())
		}
		counted[s.turns] = true
	}
	return min(p.opts.MaxConcurrency, min(int(local), p.opts.MaxHeld)+int(remote))
}

// timer starts timing a stage, and returns the function that reports it.
func (p *Pipeline) timer(ctx context.Context, stage string) (stop func()) {
	start := time.Now()
	return func() { p.opts.Observer.Stage(ctx, stage, time.Since(start)) }
}
