package paddle

import (
	"context"
	"slices"

	"quire/internal/document"
)

// readPage is the whole of Read.
func (r *reader) readPage(ctx context.Context) (*document.Page, error) {
	page := &document.Page{Width: r.img.Width, Height: r.img.Height, Engine: Name, Source: document.SourceOCR}
	lines, quarters, err := r.readUpright(ctx)
	if err != nil {
		return nil, err
	}
	scripts := scriptsOf(lines...)
	if r.ppocr && isCJK(scripts) {
		r.startWith(cjkModel(scripts))
		if lines, quarters, err = r.readUpright(ctx); err != nil {
			return nil, err
		}
	} else if scripts.Foreign() >= foreignShare {
		page.Degraded, r.rereads = document.DegradedScript, nil
	}
	if err = r.improve(ctx, lines); err != nil {
		return nil, err
	}
	r.noteForeign(page, lines)
	lines = slices.DeleteFunc(lines, func(l line) bool { return l.isSpeck() || l.isForeign() })
	if quarters, err = r.markColumns(ctx, lines, quarters); err != nil {
		return nil, err
	}
	// Nonsense read one way up is no better than nonsense read the other.
	if page.Degraded == "" && len(lines) > 0 {
		page.Turn = 90 * quarters
	}
	page.Skew = skew(lines)
	for _, l := range lines {
		page.Lines = append(page.Lines, l.export(r.img.Shape))
	}
	return page, nil
}

// readUpright finds the lines, and by how many quarter turns the page is turned, and reads it that way.
// If a sample shows that the page is for another model, only the sample is returned.
func (r *reader) readUpright(ctx context.Context) ([]line, int, error) {
	quads, err := r.detect(ctx, 0)
	if err != nil {
		return nil, 0, err
	}
	quarters, sample, err := r.orient(ctx, quads)
	if scripts := scriptsOf(sample...); err != nil || r.ppocr && scripts.CJK() > foreignLine {
		return sample, quarters, err
	}
	if quarters != 0 {
		if quads, err = r.detect(ctx, quarters); err != nil { // a detector does better on upright print
			return nil, 0, err
		}
	}
	lines, err := r.readLines(ctx, allTurned(quads, quarters))
	return lines, quarters, err
}

// unreadLine is a line that was found, but is in a script that could not be read.
type unreadLine struct {
	Box    document.Box `json:"bbox"`
	Script string       `json:"script"`
}

// noteForeign lists the lines that are left out for their script in the page's meta.
func (r *reader) noteForeign(page *document.Page, lines []line) {
	var unread []unreadLine
	for _, l := range lines {
		if l.isForeign() && aspect(l.quad) >= 1.5 {
			unread = append(unread, unreadLine{l.export(r.img.Shape).Quad.Box(), l.Scripts.MostForeign().String()})
		}
	}
	if unread != nil {
		page.SetMeta("unread_lines", unread)
	}
}
