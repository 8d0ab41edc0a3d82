// Package tesseract reads pages with the system's libtesseract, in a worker. It is
// the fallback engine, and the one for scripts that paddle cannot spell.
package tesseract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"quire/internal/document"
	"quire/internal/engine"
	"quire/internal/engine/tesseract/protocol"
	"quire/internal/resource/worker"
)

// Name is the engine's name in requests and settings.
const Name = "tesseract"

// WorkerBytes caps a worker's private memory. It scales pages down to stay below that.
const WorkerBytes = 190 << 20

const (
	probeTimeout = time.Minute
	installHint  = "on Debian or Ubuntu, run `apt install libtesseract5 tesseract-ocr-eng tesseract-ocr-osd`, then restart"
)

// Options configures the engine.
type Options struct {
	Pool *worker.Pool
	// Instances is how many pages it reads at once. 0 is as many as fit the pool.
	Instances int
}

// Engine is an engine.Engine.
type Engine struct {
	opts      Options
	spec      *worker.Spec
	installed installed
	disabled  string
}

// New asks a short-lived worker which languages are installed. Without the library
// or a language, the engine's Info says that it is disabled.
func New(opts Options) *Engine {
	e := &Engine{opts: opts, spec: &worker.Spec{
		Kind: protocol.Kind,
		// OpenMP's threads make a page 7 times slower once the cores are busy.
		Env:          []string{"OMP_THREAD_LIMIT=1", "GOMAXPROCS=1", "MALLOC_ARENA_MAX=1"},
		Allowance:    WorkerBytes,
		MemoryCap:    WorkerBytes,
		RecycleAbove: WorkerBytes / 2,
	}}
	fit := opts.Pool.Fit(e.spec)
	if e.opts.Instances = cmp.Or(opts.Instances, fit); fit == 0 {
		e.disabled = "the memory limit has no room for a Tesseract worker: raise it to 406 MiB or more"
		return e
	}

	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	var names []string
	_, err := worker.RunOnce(ctx, e.spec, worker.Call{Method: protocol.Languages, Reply: &names})
	e.installed = newInstalled(names)
	switch {
	case err != nil:
		e.disabled = "libtesseract could not be loaded: " + installHint
	case len(e.installed.languages) == 0:
		e.disabled = "Tesseract has no language installed: " + installHint
	}
	return e
}

// Info describes the engine.
func (e *Engine) Info() engine.Info {
	return engine.Info{
		Name:             Name,
		Disabled:         e.disabled,
		Instances:        e.opts.Instances,
		LanguageAware:    true,
		Returns:          engine.Returns{Boxes: true, Regions: true, Tables: true, Meta: true},
		ConfidenceScope:  "line",
		ConfidenceSource: "recogniser score",
	}
}

// Check refuses a language that is not installed, and names its package.
func (e *Engine) Check(opts engine.Options) error {
	_, err := e.plan(opts)
	return err
}

func (e *Engine) plan(opts engine.Options) (protocol.ReadArgs, error) {
	if e.disabled != "" {
		return protocol.ReadArgs{}, document.Errorf(document.CodeEngineUnavailable, "%s", e.disabled)
	}
	return e.installed.plan(opts.Lang)
}

// Read finds the page's lines and words, whichever way up it is.
func (e *Engine) Read(ctx context.Context, in engine.Input, opts engine.Options) (*document.Page, error) {
	args, err := e.plan(opts)
	if err != nil {
		return nil, err
	}
	args.Shape, args.DPI = in.Image.Shape, in.DPI

	w, err := e.opts.Pool.Acquire(ctx, e.spec)
	if errors.Is(err, worker.ErrStart) {
		return nil, document.Errorf(document.CodeEngineUnavailable, "tesseract could not be started").Because(err)
	} else if err != nil {
		return nil, err
	}
	defer w.Release()

	var page document.Page
	call := worker.Call{Method: protocol.Read, Args: args, Files: []*os.File{in.Image.File()}, Reply: &page}
	if _, err := w.Call(ctx, call); err != nil {
		return nil, fmt.Errorf("read with tesseract: %w", err)
	}
	return &page, nil
}
