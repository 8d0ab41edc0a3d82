package textlayer

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"quire/internal/document"
	"quire/internal/raster/protocol"
)

// A font is checked on the first selected page that has samples of it and can be rendered,
// whichever page asks, so that the result does not depend on the order of reading. "First"
// is within a group of groupPages, which bounds the search.
const groupPages = 64

// pageFonts is what one page can tell about fonts.
type pageFonts struct {
	samples once[fontSamples]
	checks  once[fontChecks]
}

// fontChecks is the outcome of checking the fonts that are first sampled on a page.
type fontChecks struct {
	// correct goes by a font's index in the page's fontSamples.
	correct map[int]bool
	// fault is why the page could not be checked. It is kept, so that no other page waits for it again.
	fault error
}

type fontSamples struct {
	frame document.Box
	fonts []protocol.Font // only those with samples
}

func samplesOf(layer *protocol.Layer) fontSamples {
	unsampled := func(f protocol.Font) bool { return len(f.Samples) == 0 }
	return fontSamples{layer.Box(), slices.DeleteFunc(slices.Clone(layer.Fonts), unsampled)}
}

// layer extracts a page's text, and saves later pages from extracting it again for its fonts.
func (r *Reader) layer(ctx context.Context, index int) (layer *protocol.Layer, err error) {
	_, err = r.fonts.at(index).samples.get(ctx, func() (fontSamples, error) {
		if layer, err = r.source.Text(ctx, index); err != nil {
			return fontSamples{}, err
		}
		return samplesOf(layer), nil
	})
	if layer != nil || err != nil {
		return layer, err
	}
	return r.source.Text(ctx, index)
}

func (r *Reader) samples(ctx context.Context, index int) (fontSamples, error) {
	return r.fonts.at(index).samples.get(ctx, func() (fontSamples, error) {
		layer, err := r.source.Text(ctx, index)
		switch {
		case err == nil:
			return samplesOf(layer), nil
		case errors.As(err, new(*document.PageError)) || document.CodeOf(err) == document.CodeTooLarge:
			return fontSamples{}, nil // that is for the page's own reading to report
		default:
			return fontSamples{}, err
		}
	})
}

// firstCheck finds the check of a font that the pages up to last give, if any does.
// They are in the group of the page that asks.
func (r *Reader) firstCheck(ctx context.Context, id string, current, last int) (correct, found bool, err error) {
	first, _ := slices.BinarySearch(r.pages, current-current%groupPages)
	for _, page := range r.pages[first:] {
		if page > last || id == "" {
			break
		}
		t, err := r.samples(ctx, page)
		if err != nil {
			return false, false, err
		}
		font := slices.IndexFunc(t.fonts, func(f protocol.Font) bool { return f.ID == id })
		if font < 0 {
			continue
		}
		v, err := r.checks(ctx, page)
		if err != nil || v.fault == nil {
			return v.correct[font], true, err
		}
		if page == current {
			return false, false, v.fault
		}
	}
	return false, false, nil
}

// trust reports whether the fonts of a page say what they show. A font with a small part,
// such as one for symbols, does not cost the page: its words are doubtful.
func (r *Reader) trust(ctx context.Context, index int, layer *protocol.Layer) (doubtful []protocol.WordIndex, trusted bool, err error) {
	checked, sampled := false, 0
	for _, f := range layer.Fonts {
		correct, found, err := r.firstCheck(ctx, f.ID, index, index)
		if len(f.Samples) > 0 {
			if f.ID == "" {
				var own fontChecks
				own, err = r.checks(ctx, index)
				correct, found, err = own.correct[sampled], true, cmp.Or(err, own.fault)
			}
			sampled++
		}
		switch {
		case err != nil || found && !correct && f.Words == nil:
			return nil, false, err
		case correct:
			checked = true
		case found:
			doubtful = append(doubtful, f.Words...)
		}
	}
	return doubtful, checked || plainNumbers(layer.Lines), nil
}

func (r *Reader) checks(ctx context.Context, index int) (fontChecks, error) {
	return r.fonts.at(index).checks.get(ctx, func() (fontChecks, error) {
		correct, err := r.checkFonts(ctx, index)
		if errors.As(err, new(*document.PageError)) {
			return fontChecks{fault: err}, nil
		}
		return fontChecks{correct: correct}, err
	})
}

// checkFonts reads the samples of the fonts that no earlier page has checked. It waits
// only for earlier pages, so no two pages wait for each other.
func (r *Reader) checkFonts(ctx context.Context, index int) (map[int]bool, error) {
	t, err := r.samples(ctx, index)
	if err != nil {
		return nil, err
	}
	var fonts []int
	var quads []document.Quad
	for i, f := range t.fonts {
		_, checked, err := r.firstCheck(ctx, f.ID, index, index-1)
		if err != nil {
			return nil, err
		}
		repeated := f.ID != "" && slices.ContainsFunc(t.fonts[:i], func(other protocol.Font) bool { return other.ID == f.ID })
		if !checked && !repeated {
			fonts = append(fonts, i)
			for _, sample := range f.Samples {
				quads = append(quads, sample.Quad)
			}
		}
	}
	if len(fonts) == 0 {
		return nil, nil
	}
	seen, err := r.recognise(ctx, index, t.frame, quads)
	if err != nil {
		return nil, err
	}
	correct := map[int]bool{}
	for _, i := range fonts {
		n := len(t.fonts[i].Samples)
		correct[i], seen = agrees(t.fonts[i], seen[:n]), seen[n:]
	}
	return correct, nil
}
