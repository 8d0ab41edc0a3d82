package pdftext

import (
	"cmp"
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/raster/child/internal/pdfium"
)

// An inset is a word of a line that no glyph draws: a form's tick box, or a redaction.

const (
	redaction = document.Redaction
	maxInsets = 2000
)

// noFont is the font of what no font draws.
var noFont = &pdfium.Font{}

// standIn is an upright glyph that fills a box.
func standIn(text string, box document.Box) glyph {
	s := &style{font: noFont, along: document.Point{1, 0}, size: box.Height(), colour: pdfium.Colour{0, 0, 0, 0xff}, content: -1, box: box}
	return glyph{text: text, origin: document.Point{box[0], box[1] + ascent*s.size}, centre: box.Centre(), style: s, spaceBefore: true}
}

// ticks replaces all that is drawn in the tick boxes of a form by their states.
func (a *artwork) ticks(widgets []document.Widget, x index) (insets []glyph) {
	for _, widget := range widgets {
		box := a.inFrame(widget.Box)
		if widget.Kind == document.WidgetText || box.Area() == 0 {
			continue
		}
		// A button can be as wide as its label.
		drawn := slices.Collect(x.in(box))
		if labelled := len(drawn) > 2; labelled {
			box[2] = box[0] + min(box.Width(), box.Height())/2
		} else {
			for _, g := range drawn {
				g.fate = merged
			}
			a.rules.dropWithin(box.Grow(2*a.point, 2*a.point))
		}
		state := document.Unticked
		if widget.Checked {
			state = document.Ticked
		}
		insets = append(insets, standIn(state, box))
	}
	return insets
}

// redactions gives a mark for each stretch of text that is blacked out, and for each black bar that stands where words were removed.
func (a *artwork) redactions(glyphs []glyph, blackouts []document.Box, x index) (insets []glyph) {
	stretches := blackedOutStretches(glyphs)
	bars := slices.Clone(blackouts)
	for _, t := range a.tints {
		if t.colour.Black() {
			bars = append(bars, t.box)
		}
	}
	var alone []document.Box
	for _, bar := range bars {
		marked := func(b document.Box) bool { return bar.Contains(b.Centre()) }
		switch {
		case slices.ContainsFunc(stretches, marked) || x.has(bar, nil):
		case inSentence(bar, x):
			stretches = append(stretches, bar)
		case bar.Width() >= shortestLoneBar*a.point && bar.Height() >= thinnestLoneBar*a.point:
			alone = append(alone, bar)
		}
	}
	for _, box := range append(stretches, a.betweenLines(alone, x)...) {
		insets = append(insets, standIn(redaction, box))
		a.rules.dropWithin(box.Grow(a.point, a.point))
		a.tints = slices.DeleteFunc(a.tints, func(t tint) bool { return t.colour.Black() && t.box.Contains(box.Centre()) })
	}
	return insets
}

// A black bar with no words beside it is at least this large, in points, if it hides a line.
const shortestLoneBar, thinnestLoneBar = 72, 7

func blackedOutStretches(glyphs []glyph) (stretches []document.Box) {
	var last *glyph
	for i, g := range glyphs {
		if g.fate != blackedOut {
			if g.text != " " {
				last = nil
			}
			continue
		}
		line := run{along: g.along}
		box := line.outline(glyphs[i:i+1], 0).Box()
		if last != nil && level(*last, g) && math.Abs(line.gap(*last, g)) < stretchedSpace {
			stretches[len(stretches)-1] = stretches[len(stretches)-1].Union(box)
		} else if len(stretches) < maxInsets {
			stretches = append(stretches, box)
		}
		last = &glyphs[i]
	}
	return stretches
}

// inSentence reports whether a bar is as high as the words beside it, and longer than a bullet or the key to a chart.
func inSentence(bar document.Box, x index) bool {
	const lowestEms, highestEms, reachHeights, leastAspectBetween, leastAspectBeside = 0.7, 2, 1.2, 1.1, 2.2
	height := bar.Height()
	fits := func(g *glyph) bool {
		return g.along[0] > parallel && lowestEms*g.size <= height && height <= highestEms*g.size
	}
	left := x.has(document.Box{bar[0] - reachHeights*height, bar[1], bar[0], bar[3]}, fits)
	right := x.has(document.Box{bar[2], bar[1], bar[2] + reachHeights*height, bar[3]}, fits)
	return left && right && bar.Width() >= leastAspectBetween*height || (left || right) && bar.Width() >= leastAspectBeside*height
}

// betweenLines keeps the bars that have text close above and below them, or above and below the pile that they are in.
func (a *artwork) betweenLines(bars []document.Box, x index) []document.Box {
	const reachPoints = 24
	reach := reachPoints * a.point
	var piles clusters
	for _, bar := range bars {
		piles.add(bar, 1, reach/2)
	}
	piles = slices.DeleteFunc(piles, func(c cluster) bool {
		b := c.box
		return !x.has(document.Box{b[0], b[1] - reach, b[2], b[1]}, nil) || !x.has(document.Box{b[0], b[3], b[2], b[3] + reach}, nil)
	})
	return slices.DeleteFunc(bars, func(bar document.Box) bool {
		return !slices.ContainsFunc(piles, func(c cluster) bool { return c.box.Contains(bar.Centre()) })
	})
}

// takeInsets puts into a row the insets that are next to its glyphs, and returns the others.
func (r *run) takeInsets(insets []glyph) []glyph {
	if r.vertical {
		return insets
	}
	return slices.DeleteFunc(insets, r.take)
}

func (r *run) take(inset glyph) bool {
	const highestEms = 2.5
	first := r.glyphs[0]
	box := turned(r.along).Invert().ApplyQuad(inset.box.Quad()).Box()
	if middle := dot(first.middle(), below(r.along)); middle < box[1] || middle > box[3] || box.Height() > highestEms*first.size {
		return false
	}
	nearest, least := -1, columnGap*first.size
	for i, g := range r.glyphs {
		if from, to := g.extent(r.along); g.text != " " && max(box[0]-to, from-box[2]) < least {
			nearest, least = i, max(box[0]-to, from-box[2])
		}
	}
	if nearest < 0 {
		return false
	}
	beside := r.glyphs[nearest]
	inset.along, inset.size = r.along, beside.size
	inset.origin = turned(r.along).Apply(document.Point{box[0], beside.baseline()})
	if dot(beside.centre, r.along) < box.Centre()[0] {
		nearest++
	}
	r.glyphs = slices.Insert(slices.Clip(r.glyphs), nearest, inset)
	return true
}

// inOrder sorts insets from the left, so that one that follows another finds it in the row.
func inOrder(insets []glyph) []glyph {
	slices.SortStableFunc(insets, func(a, b glyph) int { return cmp.Compare(a.box[0], b.box[0]) })
	return insets
}
