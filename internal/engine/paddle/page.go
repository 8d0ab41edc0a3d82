package paddle

import (
	"context"
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/engine/paddle/protocol"
)

// found is the writing of a page.
type found struct {
	lines []line
	// marks are what the detector passed over.
	marks []protocol.Mark
	// quarters is how many quarter turns clockwise the page is turned.
	quarters int
}

// readPage is the whole of Read.
func (r *reader) readPage(ctx context.Context) (*document.Page, error) {
	page := &document.Page{Width: r.img.Width, Height: r.img.Height, Engine: Name, Source: document.SourceOCR}
	f, err := r.readUpright(ctx)
	if err != nil {
		return nil, err
	}
	scripts := scriptsOf(f.lines...)
	if r.ppocr && isCJK(scripts) {
		r.startWith(cjkModel(scripts))
		if f, err = r.readUpright(ctx); err != nil {
			return nil, err
		}
	} else if scripts.Foreign() >= foreignShare {
		page.Degraded = document.DegradedScript
	}
	marks, doubts, err := r.readMarks(ctx, f.marks, f.quarters)
	if err != nil {
		return nil, err
	}
	lines := append(f.lines, marks...)
	if err = r.improve(ctx, lines); err != nil {
		return nil, err
	}
	lines = withoutDrawings(withoutShowThrough(lines))
	isDropped := func(l line) bool { return l.isSpeck() || l.isForeign() && len(l.Unread) == 0 }
	tilt, least := skew(lines)*math.Pi/180, leastContrast(lines)
	var scraps []line
	for _, l := range lines {
		if l.Contrast < least {
			continue
		}
		own := l.doubts(!isDropped(l), tilt)
		if doubts = append(doubts, own...); len(own) == 0 && isDropped(l) {
			scraps = append(scraps, l)
		}
	}
	lines = slices.DeleteFunc(lines, isDropped)
	doubts = append(doubts, unreadCells(scraps, lines)...)
	if f.quarters, err = r.markColumns(ctx, lines, f.quarters); err != nil {
		return nil, err
	}
	if len(lines)+len(doubts) > 0 {
		page.Turn = 90 * f.quarters
	}
	page.Skew = skew(lines)
	for _, l := range lines {
		page.Lines = append(page.Lines, l.export(r.img.Shape))
	}
	for _, d := range withoutScraps(doubts, lines) {
		d.Quad = inside(d.Quad, r.img.Shape)
		switch cjk := d.Script == protocol.Han.String() || d.Script == protocol.Kana.String(); {
		case cjk && r.ppocr: // which has tried, so the script is not what is wrong
			d.Kind, d.Script = document.DoubtUnread, ""
		case cjk:
			d.Remedy = "run `quire setup` for PP-OCRv6"
		}
		page.Doubts = append(page.Doubts, d)
	}
	return page, nil
}

// readUpright finds the lines, and by how many quarter turns the page is turned, and reads it that way.
// If a sample shows that the page is for another model, only the sample is returned.
func (r *reader) readUpright(ctx context.Context) (found, error) {
	detected, err := r.detect(ctx, 0)
	if err != nil {
		return found{}, err
	}
	quarters, sample, err := r.orient(ctx, detected.Quads)
	if scripts := scriptsOf(sample...); err != nil || r.ppocr && scripts.CJK() > foreignLine {
		return found{lines: sample, quarters: quarters}, err
	}
	if quarters != 0 {
		if detected, err = r.detect(ctx, quarters); err != nil { // a detector does better on upright print
			return found{}, err
		}
	}
	lines, err := r.readLines(ctx, allTurned(detected.Quads, quarters))
	return found{lines, detected.Marks, quarters}, err
}
