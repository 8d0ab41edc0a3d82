// Package paddle is the default engine: Quire's built-in models, and PP-OCRv6 where it is
// installed, on ONNX Runtime.
//
// Workers find lines and read them. This package, on the server's side, decides what they
// read: which way up, with which model, and what is worth a second reading. Each decision
// rests on the page alone, so its text is the same however its lines were shared out.
package paddle

import (
	"context"
	"os"
	"slices"
	"time"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine"
	"quire/internal/engine/paddle/protocol"
	"quire/internal/resource/worker"
)

// Name is the engine's name in the API.
const Name = "paddle"

// The most private memory that a worker takes, whatever the page.
const (
	BuiltinWorkerBytes = 64 << 20  // with the built-in models alone
	PPOCRWorkerBytes   = 180 << 20 // with PP-OCRv6's as well
)

// The stages that Options.OnCPU hears of.
const (
	StageDetect    = "detect_model"
	StageRecognise = "recognise_model"
	StageOther     = "other" // all else that a worker does for a page
)

// Options configures an Engine.
type Options struct {
	// Pool lends the workers. The program must list child.New among its worker.Kinds.
	Pool *worker.Pool
	// RuntimeLibrary is the path of ONNX Runtime's shared library.
	RuntimeLibrary string
	// ModelsDir has a folder for each of PP-OCRv6's models, named as its repository is.
	// If it is empty, the built-in models read alone.
	ModelsDir string
	// OnCPU, if set, hears of the CPU time that workers spend. It is called concurrently.
	OnCPU func(stage string, spent time.Duration)
}

// Engine implements engine.Engine and engine.Recogniser.
type Engine struct {
	pool  *worker.Pool
	setup protocol.Setup
	spec  *worker.Spec
	onCPU func(string, time.Duration)
}

// New makes the engine. It starts no worker, and a missing file only disables it.
func New(opts Options) *Engine {
	e := &Engine{
		pool:  opts.Pool,
		setup: protocol.Setup{RuntimeLibrary: opts.RuntimeLibrary, ModelsDir: opts.ModelsDir},
		onCPU: opts.OnCPU,
	}
	if e.onCPU == nil {
		e.onCPU = func(string, time.Duration) {}
	}
	allowance, heap := int64(PPOCRWorkerBytes), "40MiB"
	if opts.ModelsDir == "" {
		allowance, heap = BuiltinWorkerBytes, "28MiB"
	}
	e.spec = &worker.Spec{
		Kind:    protocol.Kind,
		Options: e.setup,
		Env: []string{
			"ORT_DISABLE_TELEMETRY=1",
			"GOMAXPROCS=1", "GOMEMLIMIT=" + heap,
			"MALLOC_ARENA_MAX=1",
		},
		Allowance:    allowance,
		MemoryCap:    allowance,
		Bounded:      true,
		RecycleAbove: allowance - 10<<20,
	}
	return e
}

// Info implements engine.Engine.
func (e *Engine) Info() engine.Info {
	return engine.Info{
		Name:             Name,
		Disabled:         e.missing(),
		Instances:        e.pool.Fit(e.spec),
		LanguageAware:    true,
		NamesScripts:     true,
		Returns:          engine.Returns{Boxes: true, Regions: true, Tables: true, Meta: true},
		ConfidenceScope:  "line",
		ConfidenceSource: "recogniser score",
	}
}

// missing says what has to be installed, if anything.
func (e *Engine) missing() string {
	if info, err := os.Stat(e.setup.RuntimeLibrary); err != nil || info.IsDir() {
		return "ONNX Runtime is not installed; run `quire setup`"
	}
	return ""
}

// Check implements engine.Engine.
func (e *Engine) Check(opts engine.Options) error {
	_, err := newPlan(opts, e.setup.ModelsDir != "")
	return err
}

// Warm starts a worker and loads the models that the options call for, so that the first
// page does not wait for them. It fails as Read would.
func (e *Engine) Warm(ctx context.Context, opts engine.Options) error {
	img, err := pixels.NewShared(pixels.Shape{Width: 1, Height: 1, Channels: pixels.Grey})
	if err != nil {
		return err
	}
	defer img.Close()
	r, err := e.newReader(ctx, img, opts)
	if err != nil {
		return err
	}
	defer r.close()
	if _, err = r.detect(ctx, 0); err != nil {
		return err
	}
	for _, next := range append([]reread{{model: r.first}}, r.rereads...) {
		if _, err = r.ask(ctx, r.worker, next.model, nil); err != nil {
			return err
		}
	}
	return nil
}

// Read implements engine.Engine. The lines are in no particular order.
func (e *Engine) Read(ctx context.Context, in engine.Input, opts engine.Options) (*document.Page, error) {
	r, err := e.newReader(ctx, in.Image, opts)
	if err != nil {
		return nil, err
	}
	defer r.close()
	r.turn = in.Turn
	return r.readPage(ctx)
}

// Recognise implements engine.Recogniser.
func (e *Engine) Recognise(ctx context.Context, img *pixels.Image, quads []document.Quad, opts engine.Options) ([]document.Line, error) {
	r, err := e.newReader(ctx, img, opts)
	if err != nil {
		return nil, err
	}
	defer r.close()
	// The built-in recogniser was taught lines with some paper around them, which a PDF's own boxes lack.
	const room, margin = 1.15, 0.12 // in line heights
	views := slices.Clone(quads)
	for i, q := range views {
		if r.first == protocol.Builtin && q.Length() > 0 {
			views[i] = thickened(q.Part(-margin/aspect(q), 1+margin/aspect(q)), room)
		}
	}
	lines, err := r.read(ctx, r.first, views)
	if err == nil {
		err = r.improve(ctx, lines)
	}
	if err != nil {
		return nil, err
	}
	read := make([]document.Line, len(lines))
	for i, l := range lines {
		read[i] = l.within(quads[i]).export(img.Shape)
	}
	return read, nil
}
