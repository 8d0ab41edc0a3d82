// Package vision reads pages with a vision model behind a server: any such model,
// or olmOCR, Chandra or Surya in the formats that they were trained on.
package vision

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine"
	"quire/internal/llm"
)

// NoInk is the share of ink under which a page can rightly have no text: a few
// specks. Real pages with one short line have four times as much.
const NoInk = 0.0001

// Options are what all model engines have.
type Options struct {
	// Client may be nil only if Disabled says why the engine cannot be used.
	Client   *llm.Client
	Disabled string
	// Models select the engine. The first is the name that the server knows.
	Models    []string
	Instances int
	// Prompt replaces the engine's own, if it is set.
	Prompt                      string
	MaxTokens, MaxContinuations int
	Temperature                 float64
	Logprobs                    bool
	JPEGQuality                 int
}

// protocol is what one kind of model wants to be sent, and how it answers.
type protocol interface {
	// size is the size at which the model is shown a page.
	size(page pixels.Shape) (width, height int)
	read(ctx context.Context, r *pageCall) (*document.Page, error)
}

// Engine is an engine.Engine and an engine.Stager.
type Engine struct {
	opts     Options
	name     string
	returns  engine.Returns
	protocol protocol
}

// Info implements engine.Engine.
func (e *Engine) Info() engine.Info {
	return engine.Info{
		Name: e.name, Disabled: e.opts.Disabled, Instances: e.opts.Instances, Models: e.opts.Models,
		Arranged: true, Returns: e.returns,
		ConfidenceScope: "page", ConfidenceSource: "mean token probability",
		BytesPerPixel: 4.5, // a resized RGB copy, and the JPEG encoder's planes
	}
}

// Check implements engine.Engine.
func (e *Engine) Check(opts engine.Options) error {
	if opts.Layout != nil && *opts.Layout && !e.returns.Regions {
		return document.Errorf(document.CodeInvalidRequest,
			"layout=true cannot be served: %s, as it is set up, returns no regions", e.name)
	}
	return nil
}

// Stage implements engine.Stager.
func (e *Engine) Stage(img *pixels.Image, dir string, opts engine.Options) (*engine.Staged, error) {
	shown := img
	if width, height := e.protocol.size(img.Shape); width != img.Width || height != img.Height {
		shown = pixels.Resize(img, width, height, pixels.Lanczos)
	}
	staged := &engine.Staged{MediaType: "image/png", Size: shown.Shape, Source: img.Shape, Ink: pixels.Ink(img)}
	if opts.ImageFormat == "jpeg" {
		staged.MediaType = "image/jpeg"
	}
	return staged, e.save(shown, dir, staged)
}

// save encodes img into a new file in dir, and records its path.
func (e *Engine) save(img *pixels.Image, dir string, staged *engine.Staged) error {
	file, err := os.CreateTemp(dir, "page")
	if err != nil {
		return fmt.Errorf("stage page: %w", err)
	}
	staged.Path = file.Name()
	w := bufio.NewWriterSize(file, 64<<10)
	if staged.MediaType == "image/png" {
		err = pixels.EncodePNG(w, img)
	} else {
		err = pixels.EncodeJPEG(w, img, e.opts.JPEGQuality)
	}
	if err := errors.Join(err, w.Flush(), file.Close()); err != nil {
		return fmt.Errorf("stage page: %w", err)
	}
	return nil
}

// Read implements engine.Engine. The page must have been staged.
func (e *Engine) Read(ctx context.Context, in engine.Input, opts engine.Options) (*document.Page, error) {
	if e.opts.Disabled != "" {
		return nil, document.Errorf(document.CodeEngineUnavailable, "%s is disabled: %s", e.name, e.opts.Disabled)
	}
	request := llm.Request{
		Task: "ocr." + e.name, Temperature: e.opts.Temperature, Logprobs: e.opts.Logprobs,
		MaxTokens: cmp.Or(opts.MaxTokens, e.opts.MaxTokens), MaxContinuations: e.opts.MaxContinuations,
	}
	if len(e.opts.Models) > 0 {
		request.Model = e.opts.Models[0]
	}
	if opts.MaxContinuations != nil {
		request.MaxContinuations = *opts.MaxContinuations
	}
	return e.protocol.read(ctx, &pageCall{engine: e, staged: in.Staged, request: request})
}

// pageCall is the request for one page, which may be sent more than once.
type pageCall struct {
	engine  *Engine
	staged  *engine.Staged
	request llm.Request
}

// partOrder is the order of a message's parts. A model does best with the one that it was trained on.
type partOrder int

const (
	textFirst partOrder = iota
	imageFirst
)

func (r *pageCall) ask(ctx context.Context, order partOrder) (*llm.Reply, error) {
	file, err := os.Open(r.staged.Path)
	if err != nil {
		return nil, fmt.Errorf("open staged page: %w", err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, fmt.Errorf("open staged page: %w", err)
	}
	prompt, image := llm.Text(r.engine.opts.Prompt), llm.Image(r.staged.MediaType, io.NewSectionReader(file, 0, info.Size()))
	request := r.request
	request.Parts = []llm.Part{prompt, image}
	if order == imageFirst {
		request.Parts = []llm.Part{image, prompt}
	}
	return r.engine.opts.Client.Complete(ctx, request)
}

// emptyPage is the page for which the model gave no tokens. Only a page without ink may have none.
func (r *pageCall) emptyPage(frame pixels.Shape) *document.Page {
	page := &document.Page{Width: frame.Width, Height: frame.Height}
	if r.staged.Ink >= NoInk {
		page.Unread, page.Degraded = "the model gave an empty reply", document.DegradedUnread
	}
	return page
}

// pageOf starts a page with what is known of any reply.
func pageOf(reply *llm.Reply, frame pixels.Shape) *document.Page {
	page := &document.Page{Width: frame.Width, Height: frame.Height}
	page.SetMeta("confidence", reply.Confidence)
	page.SetMeta("confidence_measured", reply.Measured)
	page.SetMeta("confidence_scope", "page")
	if reply.Attempts != nil {
		page.SetMeta("model_attempts", reply.Attempts)
	}
	switch {
	case reply.Looping:
		page.SetMeta("repeat_detected", true)
		page.Degraded = document.DegradedLooping
	case reply.Truncated:
		page.Degraded = document.DegradedTruncated
	}
	return page
}

// within is the size of a page whose longer side has been reduced to longest, if it was more.
func within(page pixels.Shape, longest int) (width, height int) {
	side := max(page.Width, page.Height)
	if side <= longest {
		return page.Width, page.Height
	}
	scale := func(length int) int { return max(1, (length*longest+side/2)/side) }
	return scale(page.Width), scale(page.Height)
}
