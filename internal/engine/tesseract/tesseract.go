// Package tesseract reads pages with the system's libtesseract, in a worker. It is
// the fallback engine, and reads the lines that are in scripts which paddle only names.
package tesseract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"quire/internal/document"
	"quire/internal/document/pixels"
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
	// LeastLimit is the memory limit, in bytes, to ask for if the pool has no room for a worker.
	LeastLimit int64
}

// Engine is an engine.Engine and an engine.ScriptReader.
type Engine struct {
	opts      Options
	spec      *worker.Spec
	installed installed
	disabled  string
	noLibrary bool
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
		e.disabled = fmt.Sprintf("the memory limit has no room for a Tesseract worker: raise it to %d MiB or more", opts.LeastLimit>>20)
		return e
	}

	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	var names []string
	_, err := worker.RunOnce(ctx, e.spec, worker.Call{Method: protocol.Languages, Reply: &names})
	e.installed = newInstalled(names)
	switch {
	case err != nil:
		e.disabled, e.noLibrary = "libtesseract could not be loaded: "+installHint, true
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

// Check refuses a language that is not installed, and names its package. With a script, it refuses only that.
func (e *Engine) Check(opts engine.Options) (err error) {
	if opts.Script != "" {
		_, err = e.choices(opts)
	} else {
		_, err = e.plan(opts)
	}
	return err
}

func (e *Engine) plan(opts engine.Options) (protocol.ReadArgs, error) {
	if e.disabled != "" {
		return protocol.ReadArgs{}, document.Errorf(document.CodeEngineUnavailable, "%s", e.disabled)
	}
	return e.installed.plan(opts.Lang)
}

// choices is what single lines may be read with.
func (e *Engine) choices(opts engine.Options) ([][]string, error) {
	if opts.Script != "" && e.disabled == "" {
		return e.installed.choices(opts.Script, opts.Lang)
	}
	args, err := e.plan(opts)
	groups := [][]string{{args.Models}}
	for _, models := range slices.Compact(slices.Sorted(maps.Values(args.Scripts))) {
		if models != args.Models {
			groups = append(groups, []string{models})
		}
	}
	return groups, err
}

// Read finds the page's lines and words, whichever way up it is.
func (e *Engine) Read(ctx context.Context, in engine.Input, opts engine.Options) (*document.Page, error) {
	args, err := e.plan(opts)
	if err != nil {
		return nil, err
	}
	args.Shape, args.DPI = in.Image.Shape, in.DPI
	var page document.Page
	if err := e.call(ctx, protocol.Read, in.Image, args, &page); err != nil {
		return nil, err
	}
	return &page, nil
}

// Recognise implements engine.Recogniser. Of the models that the options leave open, the one that reads the lines best is taken.
func (e *Engine) Recognise(ctx context.Context, img *pixels.Image, quads []document.Quad, opts engine.Options) ([]document.Line, error) {
	models, err := e.choices(opts)
	if err != nil {
		return nil, err
	}
	var lines []document.Line
	args := protocol.RecogniseArgs{Shape: img.Shape, Quads: quads, Models: models}
	err = e.call(ctx, protocol.Recognise, img, args, &lines)
	return lines, err
}

func (e *Engine) call(ctx context.Context, method string, img *pixels.Image, args, reply any) error {
	w, err := e.opts.Pool.Acquire(ctx, e.spec)
	if errors.Is(err, worker.ErrStart) {
		return document.Errorf(document.CodeEngineUnavailable, "tesseract could not be started").Because(err)
	} else if err != nil {
		return err
	}
	defer w.Release()
	if _, err := w.Call(ctx, worker.Call{Method: method, Args: args, Files: []*os.File{img.File()}, Reply: reply}); err != nil {
		return fmt.Errorf("%s with tesseract: %w", method, err)
	}
	return nil
}
