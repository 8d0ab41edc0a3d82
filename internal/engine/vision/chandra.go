package vision

import (
	"cmp"
	"context"
	"errors"
	"unicode/utf8"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine"
	"quire/internal/engine/vision/chandra"
	"quire/internal/llm"
)

// A loop comes from near-greedy sampling, so each retry samples more widely.
const (
	retryTemperatureStep = 0.2
	retryMaxTemperature  = 0.8
	retryTopP            = 0.95
)

// ChandraOptions are Chandra's own settings.
type ChandraOptions struct {
	TopP float64
	// MaxRetries is how often a page that loops is asked for again.
	MaxRetries int
	// Layout asks for blocks with boxes and labels, and not only for the text.
	Layout bool
	// IncludeFurniture keeps running headers and footers.
	IncludeFurniture bool
}

// NewChandra makes the engine "chandra".
func NewChandra(opts Options, own ChandraOptions) *Engine {
	opts.Prompt = cmp.Or(opts.Prompt, chandra.Prompt(own.Layout))
	returns := engine.Returns{Boxes: own.Layout, Regions: own.Layout, Tables: true, Meta: true}
	return &Engine{opts: opts, name: "chandra", returns: returns, protocol: own}
}

// NewSurya makes the engine "surya". Surya 2 takes and gives what Chandra does, and always with boxes.
func NewSurya(opts Options, maxRetries int) *Engine {
	const usualTokens, usualRetries, topP = 12288, 1, 0.1
	if opts.MaxTokens = cmp.Or(opts.MaxTokens, usualTokens); maxRetries < 0 {
		maxRetries = usualRetries
	}
	e := NewChandra(opts, ChandraOptions{TopP: topP, MaxRetries: maxRetries, Layout: true, IncludeFurniture: true})
	e.name = "surya"
	return e
}

func (ChandraOptions) size(page pixels.Shape) (int, int) { return chandra.Fit(page.Width, page.Height) }

func (c ChandraOptions) read(ctx context.Context, r *pageCall) (*document.Page, error) {
	r.request.TopP = c.TopP
	reply, err := r.ask(ctx, imageFirst)
	if errors.Is(err, llm.ErrEmpty) {
		return r.emptyPage(r.staged.Size), nil
	}
	if err != nil {
		return nil, err
	}

	retries := 0
	for reply.Looping && retries < c.MaxRetries {
		retries++
		r.request.Temperature, r.request.TopP = min(r.request.Temperature+retryTemperatureStep, retryMaxTemperature), retryTopP
		again, err := r.ask(ctx, imageFirst)
		if document.CodeOf(err) == document.CodeModelFailed {
			break // what there is goes out, marked as looping
		}
		if err != nil {
			return nil, err
		}
		reply = again
	}

	page := pageOf(reply, r.staged.Size)
	chandra.Fill(page, chandra.Parse(reply.Text), reply.Confidence, c.IncludeFurniture)
	if reply.Repaired > 0 {
		page.SetMeta("accents_repaired", map[string]any{
			"blocks": blocksBeyondASCII(page), "recovered": reply.Repaired, "how": "from the bytes of the reply's tokens",
		})
	}
	if retries > 0 {
		page.SetMeta("retries", retries)
	}
	if source := r.staged.Source; source != r.staged.Size {
		page.SetMeta("source_size", []int{source.Width, source.Height})
	}
	return page, nil
}

func blocksBeyondASCII(page *document.Page) (n int) {
	for _, line := range page.Lines {
		if utf8.RuneCountInString(line.Text) < len(line.Text) {
			n++
		}
	}
	return n
}
