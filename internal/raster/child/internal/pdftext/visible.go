package pdftext

import (
	"image"
	"math"
	"slices"
	"unicode"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/pdfium"
)

// Text can be painted and yet not be seen: under a patch, in a layer that is off, or in the colour of
// its ground. Geometry only finds the suspects. A glyph shows if drawing it changes the page.

const (
	// maxComparisons bounds the search for suspects. Past it, all text is suspect.
	maxComparisons = 20_000_000
	// maxRounds bounds the renders. Suspects that overlap need one each, or one would pass for the other.
	maxRounds = 4
	// alikeLevels is the most that the colours of a text and its ground differ, out of 255, for it to be suspect.
	alikeLevels = 48
)

func (a *artwork) onBackground(box document.Box) bool {
	return slices.ContainsFunc(a.backgrounds, func(c cluster) bool { return c.box.Union(box) == c.box })
}

// mayHide reports whether a shape overlaps enough of a text to hide a letter.
func mayHide(shape, text document.Box) bool {
	const leastShare = 0.3
	return shape[1] < text[3] && text[1] < shape[3] && thickness(shape.Intersect(text)) > leastShare*thickness(text)
}

func (a *artwork) mayCompare(pairs int) bool {
	a.comparisons += pairs
	return a.comparisons <= maxComparisons
}

// suspectUnder notes that something is drawn over the text so far.
func (a *artwork) suspectUnder(shape document.Box) {
	if a.mayCompare(len(a.texts)) {
		for _, text := range a.texts {
			text.suspect = text.suspect || mayHide(shape, text.box)
		}
	}
}

// likeItsGround reports whether a text may have the colour of what it is drawn on. Printers leave their notes in white on white.
func (a *artwork) likeItsGround(box document.Box, colour pdfium.Colour) bool {
	if !colour.Inks() {
		return !a.onBackground(box)
	}
	return a.mayCompare(len(a.tints)) && slices.ContainsFunc(a.tints, func(t tint) bool {
		return mayHide(t.box, box) && t.colour.Difference(colour) <= alikeLevels
	})
}

// settleSuspects adds the text that annotations or layers may hide.
func (a *artwork) settleSuspects(covers []document.Box, layered bool) {
	for _, box := range covers {
		a.suspectUnder(box)
	}
	for _, text := range a.texts {
		// What takes its shape from a text is drawn whether or not the text is.
		text.suspect = (text.suspect || layered || a.comparisons > maxComparisons) && !text.object.Clips()
	}
}

// probe is the place to look for a suspect glyph.
type probe struct {
	glyph  int
	object pdfium.ObjectID
	box    document.Box
}

// probeBox is a glyph's ink without the tips of tall and hanging letters, which a patch often leaves in sight.
func probeBox(g glyph, ink document.Box) document.Box {
	const bottomEms, topEms, endShare = 0.1, 0.5, 0.15
	from, to := g.extent(g.along)
	base, margin := g.baseline(), endShare*(to-from)
	core := g.toFrame().ApplyQuad(document.Box{from + margin, base - topEms*g.size, to - margin, base - bottomEms*g.size}.Quad()).Box()
	if both := core.Intersect(ink); both.Area() > ink.Area()/8 {
		return both
	}
	return ink
}

// outside drops the probes that touch any of the boxes.
func outside(boxes []document.Box, probes []probe) []probe {
	return slices.DeleteFunc(probes, func(p probe) bool {
		return slices.ContainsFunc(boxes, func(box document.Box) bool { return box.Intersect(p.box) != document.Box{} })
	})
}

// findHidden marks the glyphs that do not show.
func (a *artwork) findHidden(page *pdfium.Page, glyphs []glyph, probes []probe) error {
	if len(probes) == 0 {
		return nil
	}
	var around document.Box
	for _, p := range probes {
		around = around.Union(p.box)
	}
	v := a.viewOf(around)
	page.Only(func(o pdfium.Object) bool { return o.Kind != pdfium.KindText })
	ground, err := v.render(page)
	if err != nil {
		return err
	}
	defer ground.Close()
	release, _ := page.Reserve(ground.Bytes()) // a refusal spoils the page, and so fails the next render
	defer release()

	rounds, count := a.rounds()
	for round := 1; round <= count; round++ {
		page.Only(func(o pdfium.Object) bool { return o.Kind != pdfium.KindText || rounds[o.ID] == round })
		drawn, err := v.render(page)
		if err != nil {
			return err
		}
		for _, p := range probes {
			if rounds[p.object] == round {
				glyphs[p.glyph].fate = fateOf(glyphs[p.glyph], ground, drawn, v.pixels(p.box))
			}
		}
		drawn.Close()
	}
	return nil
}

// rounds numbers the suspects from 1, so that those which overlap differ.
func (a *artwork) rounds() (rounds map[pdfium.ObjectID]int, count int) {
	const cellsAlong = 512
	side := length(a.frame.Box()) / cellsAlong
	taken := make([][cellsAlong + 1]uint8, cellsAlong+1) // a bit for each round
	rounds = map[pdfium.ObjectID]int{}
	for _, text := range a.texts {
		if !text.suspect {
			continue
		}
		// Only the cells that are wholly inside, so that neighbours share none.
		left, top := int(math.Ceil(text.box[0]/side)), int(math.Ceil(text.box[1]/side))
		right, bottom := max(left, int(text.box[2]/side)), max(top, int(text.box[3]/side))
		var used uint8
		for y := top; y < bottom; y++ {
			for _, cell := range taken[y][left:right] {
				used |= cell
			}
		}
		round := 1
		for round < maxRounds && used&(1<<round) != 0 {
			round++
		}
		for y := top; y < bottom; y++ {
			for x := left; x < right; x++ {
				taken[y][x] |= 1 << round
			}
		}
		rounds[text.object.ID], count = round, max(count, round)
	}
	return rounds, count
}

func fateOf(g glyph, ground, drawn *pixels.Image, at image.Rectangle) fate {
	// A thin stroke gives a pixel only a part of its colour.
	const leastLevels, strokeShare = 6, 6
	least, black := max(leastLevels, g.colour.Darkness()/strokeShare), 0
	for y := at.Min.Y; y < at.Max.Y; y++ {
		for x := at.Min.X; x < at.Max.X; x++ {
			under := colourAt(ground, x, y)
			if under.Difference(colourAt(drawn, x, y)) >= least {
				return shown
			}
			if under.Black() {
				black++
			}
		}
	}
	switch {
	case 2*black > at.Dx()*at.Dy():
		return blackedOut
	case !g.font.Embedded && g.first() > unicode.MaxLatin1 && g.colour.Inks():
		return shown // the server may have no font to draw it with
	default:
		return hidden
	}
}

func colourAt(img *pixels.Image, x, y int) pdfium.Colour {
	pixel := img.Row(y)[x*img.Channels:]
	if img.Channels == pixels.Grey {
		return pdfium.Colour{pixel[0], pixel[0], pixel[0], 0xff}
	}
	return pdfium.Colour{pixel[0], pixel[1], pixel[2], 0xff}
}

// view is a window on the frame, reduced by a factor.
type view struct {
	whole  image.Point
	window image.Rectangle
	factor float64
}

// viewOf halves a large part of the frame.
func (a *artwork) viewOf(part document.Box) view {
	const smallShare = 0.25
	v := view{factor: 1}
	if part.Area() > smallShare*a.frame.Box().Area() {
		v.factor = 2
	}
	v.whole = image.Pt(max(1, int(float64(a.frame.Width)/v.factor)), max(1, int(float64(a.frame.Height)/v.factor)))
	v.window = v.reduced(part).Intersect(image.Rectangle{Max: v.whole})
	return v
}

func (v view) reduced(b document.Box) image.Rectangle {
	return image.Rect(int(b[0]/v.factor), int(b[1]/v.factor), int(b[2]/v.factor)+1, int(b[3]/v.factor)+1)
}

// pixels is where a box of the frame is in a render.
func (v view) pixels(b document.Box) image.Rectangle {
	return v.reduced(b).Intersect(v.window).Sub(v.window.Min)
}

func (v view) render(page *pdfium.Page) (*pixels.Image, error) {
	return page.Render(v.whole, v.window, true)
}
