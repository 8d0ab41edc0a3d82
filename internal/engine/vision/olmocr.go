package vision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // to turn a staged page
	_ "image/png"
	"os"
	"path/filepath"
	"sync"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/document/tabletext"
	"quire/internal/engine"
	"quire/internal/engine/vision/olmocr"
	"quire/internal/llm"
)

// OlmOCROptions are olmOCR's own settings.
type OlmOCROptions struct {
	LongestSide int
	// RetryRotation has a page that the model finds on its side turned and read again.
	RetryRotation bool
}

// NewOlmOCR makes the engine "olmocr".
func NewOlmOCR(opts Options, own OlmOCROptions) *Engine {
	opts.Prompt = cmp.Or(opts.Prompt, olmocr.Prompt)
	return &Engine{opts: opts, name: "olmocr", returns: engine.Returns{Tables: true, Meta: true}, protocol: &olmOCR{OlmOCROptions: own}}
}

type olmOCR struct {
	OlmOCROptions
	// turning admits one page at a time, because by now the page's
	// reservation has been released. At 1288 pixels a turn takes about 12 MB.
	turning sync.Mutex
}

func (o *olmOCR) size(page pixels.Shape) (int, int) { return within(page, o.LongestSide) }

func (o *olmOCR) read(ctx context.Context, r *pageCall) (*document.Page, error) {
	page, degrees, err := o.readOnce(ctx, r)
	if errors.Is(err, llm.ErrEmpty) && r.staged.Ink < NoInk {
		return r.emptyPage(r.staged.Source), nil
	}
	if err != nil || degrees == 0 || !o.RetryRotation {
		return page, err
	}

	if r.staged, err = o.turn(r, degrees); err != nil {
		return nil, fmt.Errorf("turn staged page: %w", err)
	}
	turned, _, err := o.readOnce(ctx, r)
	switch {
	case errors.Is(err, llm.ErrEmpty), err == nil && turned.Text == "":
		return page, nil
	case err != nil:
		return nil, err
	}
	turned.SetMeta("rotation_applied", degrees)
	return turned, nil
}

// readOnce also returns the anticlockwise turn that the model asks for.
func (*olmOCR) readOnce(ctx context.Context, r *pageCall) (*document.Page, int, error) {
	reply, err := r.ask(ctx, textFirst)
	if err != nil {
		return nil, 0, err
	}
	parsed := olmocr.Parse(reply.Text)
	page := pageOf(reply, r.staged.Source)
	page.Text, page.Markdown, page.Tables = parsed.Body, parsed.Body, tabletext.Parse(parsed.Body, reply.Confidence)
	for key, value := range parsed.Fields {
		page.SetMeta(key, value)
	}
	return page, parsed.Rotation(), nil
}

// turn stages a copy of the page, turned anticlockwise, beside the first.
func (o *olmOCR) turn(r *pageCall, degrees int) (*engine.Staged, error) {
	o.turning.Lock()
	defer o.turning.Unlock()
	file, err := os.Open(r.staged.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	decoded, _, err := image.Decode(file)
	if err != nil {
		return nil, err
	}

	img := pixels.New(r.staged.Size)
	for y := range img.Height {
		row := img.Row(y)
		for x := range img.Width {
			colour := decoded.(image.RGBA64Image).RGBA64At(x, y) // all of the standard images are
			channels := [...]byte{byte(colour.R >> 8), byte(colour.G >> 8), byte(colour.B >> 8)}
			copy(row[x*img.Channels:], channels[:img.Channels])
		}
	}
	img = pixels.Rotate(img, 360-degrees)

	turned := *r.staged
	turned.Size = img.Shape
	if degrees != 180 {
		turned.Source.Width, turned.Source.Height = turned.Source.Height, turned.Source.Width
	}
	return &turned, r.engine.save(img, filepath.Dir(r.staged.Path), &turned)
}
