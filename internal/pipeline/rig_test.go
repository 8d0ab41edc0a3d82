package pipeline_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine"
	"quire/internal/pipeline"
	"quire/internal/raster"
	rasterchild "quire/internal/raster/child"
	"quire/internal/resource/budget"
	"quire/internal/resource/worker"
	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
)

// These tests render with the real pdfium. Their engines are scripted, so that they
// can fail on cue; test/e2e runs the pipeline with the real ones.
var (
	rasterPool *worker.Pool
	cacheDir   = filepath.Join(testenv.Root(), ".cache", "pdfium")
)

func TestMain(m *testing.M) {
	worker.Main(worker.Kinds{rasterchild.Kind: rasterchild.New})
	if err := raster.Warm(context.Background(), raster.Options{NewService: rasterchild.NewService, CacheDir: cacheDir}); err != nil {
		panic(err)
	}
	rasterPool = worker.NewPool(worker.PoolOptions{Size: 2})
	goleak.VerifyTestMain(thenClose{m})
}

type thenClose struct{ *testing.M }

func (m thenClose) Run() int {
	defer rasterPool.Close()
	return m.M.Run()
}

// At 72 DPI a point is a pixel, and each page's width tells an engine which page it has.
const (
	testDPI    = 72
	firstWidth = 200
)

func inked(count int) []testdoc.Page {
	pages := testdoc.Numbered(count)
	for i := range pages {
		pages[i].Width, pages[i].Height, pages[i].DPI, pages[i].FontSize = float64(firstWidth+i), 80, testDPI, 16
	}
	return pages
}

// scripted is an engine that answers as its script says, and by default with "NAME read N".
type scripted struct {
	info   engine.Info
	spells func(lang string) bool
	script func(ctx context.Context, index int, page *document.Page) error

	mu            sync.Mutex
	calls         []int
	running, peak int
}

func newEngine(name string, script func(context.Context, int, *document.Page) error) *scripted {
	return &scripted{info: engine.Info{Name: name, Instances: 8, LanguageAware: true}, script: script}
}

func (e *scripted) Info() engine.Info { return e.info }

func (e *scripted) Check(opts engine.Options) error {
	if e.spells != nil && !e.spells(opts.Lang) {
		return document.Errorf(document.CodeUnsupportedLanguage, "%s cannot spell %s", e.info.Name, opts.Lang)
	}
	return nil
}

func (e *scripted) Read(ctx context.Context, in engine.Input, _ engine.Options) (*document.Page, error) {
	var shape pixels.Shape
	if in.Staged != nil {
		shape = in.Staged.Size
	} else {
		shape = in.Image.Shape
	}
	index := shape.Width - firstWidth
	e.mu.Lock()
	e.calls = append(e.calls, index)
	e.running++
	e.peak = max(e.peak, e.running)
	e.mu.Unlock()
	defer func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.running--
	}()

	page := &document.Page{Width: shape.Width, Height: shape.Height}
	say(page, fmt.Sprintf("%s read %d", e.info.Name, index), 0.9)
	if e.script != nil {
		if err := e.script(ctx, index, page); err != nil {
			return nil, err
		}
	}
	return page, nil
}

func (e *scripted) called() []int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return append([]int(nil), e.calls...)
}

func say(page *document.Page, text string, conf float64) {
	page.Lines = nil
	if text != "" {
		page.Lines = []document.Line{{Text: text, Conf: conf, Quad: document.Box{20, 30, 150, 50}.Quad()}}
	}
}

// remote is a scripted engine behind a model server.
type remote struct{ *scripted }

func (remote) Stage(img *pixels.Image, dir string, _ engine.Options) (*engine.Staged, error) {
	staged := &engine.Staged{Path: filepath.Join(dir, "page"), Size: img.Shape, Source: img.Shape}
	return staged, os.WriteFile(staged.Path, img.Pix, 0o600)
}

type observer struct {
	mu        sync.Mutex
	fallbacks []string
	pages     atomic.Int64
}

func (*observer) Stage(context.Context, string, time.Duration) {}
func (o *observer) Page(context.Context, *document.Page)       { o.pages.Add(1) }

func (o *observer) Fallback(from, to string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.fallbacks = append(o.fallbacks, from+" to "+to)
}

// rig is a pipeline that must have given everything back by the end of its test.
type rig struct {
	*pipeline.Pipeline
	t        *testing.T
	memory   *budget.Ledger
	observed *observer
}

const ceiling = 128 * budget.MiB

func rasteriser(memory *budget.Ledger) *raster.Rasteriser {
	return raster.New(raster.Options{
		NewService: rasterchild.NewService, Pool: rasterPool, Ledger: memory, CacheDir: cacheDir, Ceiling: ceiling,
	})
}

// newRig makes the first engine the default. tweak may be nil.
func newRig(t *testing.T, tweak func(*pipeline.Options), engines ...engine.Engine) *rig {
	r := &rig{t: t, observed: &observer{}, memory: budget.NewLedger(ceiling)}
	logger := slog.New(slog.DiscardHandler)
	opts := pipeline.Options{
		Raster:         rasteriser(r.memory),
		Defaults:       pipeline.Request{Engine: engines[0].Info().Name, DPI: testDPI},
		MaxConcurrency: 8, Window: 8, MaxHeld: 8,
		Blank:    pipeline.BlankOptions{MaxChars: 200, Ink: 0.005},
		Observer: r.observed, Logger: logger,
	}
	for _, e := range engines {
		opts.Engines = append(opts.Engines, pipeline.EngineSetup{Name: e.Info().Name, Engine: e})
	}
	if tweak != nil {
		tweak(&opts)
	}
	r.Pipeline = pipeline.New(opts)
	t.Cleanup(func() {
		assert.Zero(t, r.memory.Stats().Reserved)
		assert.Equal(t, pipeline.Stats{Width: r.Stats().Width}, r.Stats())
	})
	return r
}

func (r *rig) tryOpen(req pipeline.Request, pages []testdoc.Page) (*pipeline.Document, error) {
	path := filepath.Join(r.t.TempDir(), "upload")
	require.NoError(r.t, os.WriteFile(path, testdoc.PDF(pages...), 0o600))
	return r.Open(r.t.Context(), path, req)
}

func (r *rig) open(req pipeline.Request, pages []testdoc.Page) *pipeline.Document {
	doc, err := r.tryOpen(req, pages)
	require.NoError(r.t, err)
	r.t.Cleanup(doc.Close)
	return doc
}

// readAll returns the saved pages by index.
func readAll(ctx context.Context, doc *pipeline.Document) (map[int]*document.Page, error) {
	var mu sync.Mutex
	pages := map[int]*document.Page{}
	err := doc.Read(budget.WithAccount(ctx, budget.Interactive), doc.Pages(), func(page *document.Page) error {
		mu.Lock()
		defer mu.Unlock()
		pages[page.Index] = page
		return nil
	})
	return pages, err
}

func (r *rig) read(pages []testdoc.Page) map[int]*document.Page {
	read, err := readAll(r.t.Context(), r.open(pipeline.Request{}, pages))
	require.NoError(r.t, err)
	return read
}

func texts(pages map[int]*document.Page) []string {
	all := make([]string, len(pages))
	for i := range all {
		all[i] = pages[i].Text
	}
	return all
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, time.Minute, 5*time.Millisecond)
}
