package textlayer

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"quire/internal/document"
	"quire/internal/raster"
	"quire/internal/raster/protocol"
)

// A font is judged on the first selected page that has samples of it and can be rendered,
// whichever page asks, so that the verdict does not depend on the order of reading. "First"
// is within a chapter of chapterPages, which bounds the search.
const chapterPages = 64

// witness is what one page can tell about fonts.
type witness struct {
	testimony once[testimony]
	verdicts  once[verdicts]
}

// verdicts is the outcome of checking the fonts that are first sampled on a page.
type verdicts struct {
	// honest goes by a font's index in the page's testimony.
	honest map[int]bool
	// fault is why the page could not be checked. It is kept, so that no other page waits for it again.
	fault error
}

type testimony struct {
	frame document.Box
	fonts []protocol.Font // only those with samples
}

func testify(layer *raster.TextLayer) testimony {
	unsampled := func(f protocol.Font) bool { return len(f.Samples) == 0 }
	return testimony{frame(layer.Width, layer.Height), slices.DeleteFunc(slices.Clone(layer.Fonts), unsampled)}
}

// layer extracts a page's text, and saves later pages from extracting it again for its fonts.
func (r *Reader) layer(ctx context.Context, index int) (layer *raster.TextLayer, err error) {
	_, err = r.witnesses.at(index).testimony.get(ctx, func() (testimony, error) {
		if layer, err = r.eyes.Text(ctx, index); err != nil {
			return testimony{}, err
		}
		return testify(layer), nil
	})
	if layer != nil || err != nil {
		return layer, err
	}
	return r.eyes.Text(ctx, index)
}

func (r *Reader) testimony(ctx context.Context, index int) (testimony, error) {
	return r.witnesses.at(index).testimony.get(ctx, func() (testimony, error) {
		layer, err := r.eyes.Text(ctx, index)
		switch {
		case err == nil:
			return testify(layer), nil
		case errors.As(err, new(*document.PageError)) || document.CodeOf(err) == document.CodeTooLarge:
			return testimony{}, nil // that is for the page's own reading to report
		default:
			return testimony{}, err
		}
	})
}

// firstVerdict finds the verdict on a font that the pages up to last give, if any does.
// They are in the chapter of the page that asks.
func (r *Reader) firstVerdict(ctx context.Context, id string, asker, last int) (honest, found bool, err error) {
	first, _ := slices.BinarySearch(r.pages, asker-asker%chapterPages)
	for _, page := range r.pages[first:] {
		if page > last || id == "" {
			break
		}
		t, err := r.testimony(ctx, page)
		if err != nil {
			return false, false, err
		}
		font := slices.IndexFunc(t.fonts, func(f protocol.Font) bool { return f.ID == id })
		if font < 0 {
			continue
		}
		v, err := r.verdicts(ctx, page)
		if err != nil || v.fault == nil {
			return v.honest[font], true, err
		}
		if page == asker {
			return false, false, v.fault
		}
	}
	return false, false, nil
}

// trust reports whether the fonts of a page say what they show. A font with a small part,
// such as one for symbols, does not cost the page: its words are suspects.
func (r *Reader) trust(ctx context.Context, index int, layer *raster.TextLayer) (suspects []protocol.WordIndex, trusted bool, err error) {
	checked, sampled := false, 0
	for _, f := range layer.Fonts {
		honest, found, err := r.firstVerdict(ctx, f.ID, index, index)
		if len(f.Samples) > 0 {
			if f.ID == "" {
				var own verdicts
				own, err = r.verdicts(ctx, index)
				honest, found, err = own.honest[sampled], true, cmp.Or(err, own.fault)
			}
			sampled++
		}
		switch {
		case err != nil || found && !honest && f.Words == nil:
			return nil, false, err
		case honest:
			checked = true
		case found:
			suspects = append(suspects, f.Words...)
		}
	}
	return suspects, checked || plainNumbers(layer.Lines), nil
}

func (r *Reader) verdicts(ctx context.Context, index int) (verdicts, error) {
	return r.witnesses.at(index).verdicts.get(ctx, func() (verdicts, error) {
		honest, err := r.judge(ctx, index)
		if errors.As(err, new(*document.PageError)) {
			return verdicts{fault: err}, nil
		}
		return verdicts{honest: honest}, err
	})
}

// judge reads the samples of the fonts that no earlier page has a verdict on. It waits
// only for earlier pages, so no two pages wait for each other.
func (r *Reader) judge(ctx context.Context, index int) (map[int]bool, error) {
	t, err := r.testimony(ctx, index)
	if err != nil {
		return nil, err
	}
	var fonts []int
	var quads []document.Quad
	for i, f := range t.fonts {
		_, judged, err := r.firstVerdict(ctx, f.ID, index, index-1)
		if err != nil {
			return nil, err
		}
		repeated := f.ID != "" && slices.ContainsFunc(t.fonts[:i], func(other protocol.Font) bool { return other.ID == f.ID })
		if !judged && !repeated {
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
	honest := map[int]bool{}
	for _, i := range fonts {
		n := len(t.fonts[i].Samples)
		honest[i], seen = agrees(t.fonts[i], seen[:n]), seen[n:]
	}
	return honest, nil
}
