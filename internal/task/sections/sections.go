// Package sections turns a document into one retrieval row for each of its sections.
//
// The stages are scope, title detection, hierarchy, page tagging, node OCR, node
// summary and node rows. Texts, images, tags and rows are kept on disk, so memory
// holds a few offsets for each page and the headings.
package sections

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/llm"
	"quire/internal/raster"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
	"quire/internal/structure"
)

// Config is how sections are made. Every reply repeats it, as page_memory_config.
type Config struct {
	Model     string `json:"model"`
	TextModel string `json:"text_model"`
	// TagMode is "image" or "text": what tags and summaries are made from.
	TagMode     string `json:"tag_mode"`
	LongestSide int    `json:"longest_side"`
	// MaxPages refuses longer documents. 0 is no limit.
	MaxPages int `json:"max_pages"`

	ScopeConcurrency          int `json:"scope_concurrency"`
	TagConcurrency            int `json:"tag_concurrency"`
	TitleDetectionConcurrency int `json:"title_detection_concurrency"`
	NodeAssemblyConcurrency   int `json:"node_assembly_concurrency"`

	// The rest describes the gate, and is only reported.
	Gate               string   `json:"vlm_gate"`
	MaxInFlight        int      `json:"vlm_max_inflight"`
	LeaseTTLSeconds    float64  `json:"vlm_lease_ttl_seconds"`
	WaitTimeoutSeconds float64  `json:"vlm_wait_timeout_seconds"`
	GatedPrefixes      []string `json:"gated_prefixes"`
}

// Options set up a Builder.
type Options struct {
	Config
	// Client is nil if there is no model. Rows then have no summaries.
	Client *llm.Client
	Heap   *budget.Heap
	// Observe, if set, hears each timer of each document.
	Observe func(timer string, took time.Duration)
}

// Builder makes sections. It is safe for concurrent use.
type Builder struct{ opts Options }

// New makes a Builder.
func New(opts Options) *Builder { return &Builder{opts: opts} }

// Source is what sections need of a *pipeline.Document.
type Source interface {
	Outline(ctx context.Context) ([]document.Bookmark, error)
	View(ctx context.Context, index int, target raster.Target, look func(*pixels.Image) error) error
}

// Input is a document whose pages have been read.
type Input struct {
	// Name is the file's, and starts every path.
	Name string
	// Pages without text that are not blank are transcribed, if there is a model.
	Pages document.Pages
	Doc   Source
	Dir   *spool.Dir
	// Images has every page rendered, for Result.WriteZIP.
	Images bool
	// ChunkSize, if set, is the most characters in a row. A longer section gets several.
	ChunkSize *int
}

// Transcribes reports whether pages may come unread, because a model will read them.
func (b *Builder) Transcribes() bool { return b.opts.Client != nil }

// CheckLength refuses a document that is too long, and can be called before it is read.
func (b *Builder) CheckLength(pages int) error {
	if b.opts.MaxPages > 0 && pages > b.opts.MaxPages {
		return document.Errorf(document.CodeTooLarge,
			"the document is over the limit of %d pages for sections (page_memory.max_pages)", b.opts.MaxPages)
	}
	return nil
}

// Build runs every stage. A failure of any call fails the whole, so a row is never
// quietly short of its text or summary. The result must be closed.
func (b *Builder) Build(ctx context.Context, in Input) (*Result, error) {
	bytes, err := b.outlineBytes(ctx, in)
	if err != nil {
		return nil, err
	}
	memory, err := b.opts.Heap.ReserveOutline(ctx, bytes)
	if err != nil {
		return nil, err
	}
	defer memory.Release()
	file, err := in.Dir.Create()
	if err != nil {
		return nil, err
	}
	r := &run{Options: b.opts, in: in, scratch: &scratch{file: file}, timers: map[string]time.Duration{}}
	result, err := r.build(ctx, b)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return result, nil
}

// The timers. The first four add up work that overlaps; the others are a stage's whole time.
const (
	timeTitleRender    = "title_render"
	timeTitleDetection = "title_detection"
	timeHierarchy      = "hierarchy"
	timeTagging        = "page_tagging"
	timeScope          = "scope"
	timeNodeOCR        = "node_ocr"
	timeNodeSummary    = "node_summary"
	timeNodeRows       = "node_rows"
)

// run is one document on its way through the stages.
type run struct {
	Options
	in      Input
	scratch *scratch
	pages   []*pageInfo
	nodes   []*node
	// declared means that the headings which reading found are ranked along with the bookmarks.
	declared bool
	rows     int

	mu     sync.Mutex
	timers map[string]time.Duration
}

func (r *run) build(ctx context.Context, b *Builder) (*Result, error) {
	for page, err := range structure.Read(r.in.Pages) {
		if err == nil {
			err = errors.Join(b.CheckLength(len(r.pages)+1), r.addPage(page))
		}
		if err != nil {
			return nil, err
		}
	}

	result := &Result{run: r}
	for _, stage := range []struct {
		timer string
		run   func(context.Context) error
	}{
		{timeScope, r.runScopes},
		{timeNodeOCR, r.transcribe},
		{timeNodeSummary, r.summarise},
		{timeNodeRows, result.writeRows},
	} {
		stop := r.time(stage.timer)
		if err := stage.run(ctx); err != nil {
			return nil, err
		}
		stop()
	}
	result.finish()
	// The outline's reservation ends here, and the rows are on disk.
	r.nodes = nil
	for _, pg := range r.pages {
		pg.found, pg.bookmarks = nil, nil
	}
	return result, nil
}

// time adds to a timer, until the function that it returns is called.
func (r *run) time(timer string) (stop func()) {
	start := time.Now()
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.timers[timer] += time.Since(start)
	}
}

// each works on up to limit items at once. It returns the first failure, once all work has stopped.
func each[T any](ctx context.Context, limit int, items []T, work func(context.Context, T) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for _, item := range items {
		if running.Err() != nil {
			break
		}
		group.Go(func() (err error) {
			defer document.Contain(&err)
			return work(running, item)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
