package pdftext

import (
	"math"

	"quire/internal/document"
	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/protocol"
)

// Lengths, in points.
const (
	shortestRule, thickestRule = 6, 3
	// Pictures smaller than this are icons and bullets.
	leastPictureHeight, leastPictureWidth = 6, 14
	leastFigureSide                       = 36
	tallestLetter                         = 100
	pictureMargin                         = 4
)

// Bounds on what is kept of a page, however much it draws.
const (
	maxRules    = 4000
	maxCovers   = 256
	maxPictures = 6
)

// artwork is what a page draws besides its text, and how much text there is.
type artwork struct {
	frame   protocol.Geometry
	toFrame document.Transform
	point   float64 // in pixels

	// Text is measured by the length of its objects.
	shownText, invisibleText float64
	texts                    []document.Box
	covers                   []cover

	rules                      []document.Quad
	moreRules                  bool // than were kept
	images, outlines, drawings clusters
	// cutouts are images of a few pixels that get their shape from a mask.
	cutouts clusters
	// backgrounds are the places where white text may show.
	backgrounds clusters
	// pale is the text objects that would not show on white paper, and whether each was seen to show.
	pale map[pdfium.ObjectID]bool
}

// cover is a large image, and how many text objects were drawn before it.
type cover struct {
	image pdfium.Object
	box   document.Box
	over  int
}

func survey(page *pdfium.Page, frame protocol.Geometry) *artwork {
	a := &artwork{frame: frame, toFrame: frame.ToSource.Invert(), point: frame.DPI / 72, pale: map[pdfium.ObjectID]bool{}}
	for o := range page.Objects() {
		box := a.inFrame(o.Box)
		switch {
		case box == document.Box{}:
		case o.Kind == pdfium.KindText:
			a.addText(o, box)
		case o.Kind == pdfium.KindImage:
			a.addImage(o)
		case o.Kind == pdfium.KindPath:
			a.addPath(o, box)
		case o.Kind == pdfium.KindShading:
			a.backgrounds.add(box, 1, 0)
		}
	}
	return a
}

func length(b document.Box) float64 { return max(b.Width(), b.Height()) }

// inFrame is the part of a box in user space that the frame shows.
func (a *artwork) inFrame(b document.Box) document.Box {
	return a.toFrame.ApplyQuad(b.Quad()).Box().Intersect(a.frame.Box())
}

func (a *artwork) addText(o pdfium.Object, box document.Box) {
	colour := o.TextColour()
	if colour[3] == 0 {
		a.invisibleText += length(box)
		return
	}
	if a.shownText += length(box); len(a.texts) == maxGlyphs {
		return
	}
	if a.texts = append(a.texts, box); !colour.Inks() && !a.onBackground(box.Centre()) {
		a.pale[o.ID] = false
	}
}

func (a *artwork) addImage(o pdfium.Object) {
	box := a.inFrame(o.Clipped())
	a.backgrounds.add(box, 1, 0)
	if width, height := o.Pixels(); box.Area() == 0 || width*height < 16 {
		if a.legible(box) && !o.Opaque() {
			a.cutouts.add(box, 1, a.point)
		}
		return // otherwise a few pixels, stretched, are a rule or a tint
	}
	a.images.add(box, 1, a.point)
	if len(a.texts) > 0 && len(a.covers) < maxCovers && box.Area() > a.frame.Box().Area()/200 && !o.Blended() {
		a.covers = append(a.covers, cover{o, box, len(a.texts)})
	}
}

func (a *artwork) addPath(o pdfium.Object, box document.Box) {
	const rectanglePoints, intricate = 5, 60
	filled, stroked := o.Paint()
	points, thickness := o.Length(), min(box.Width(), box.Height())
	if filled && thickness <= thickestRule*a.point && length(box) >= 4*thickness && points <= rectanglePoints {
		if o.Fill().Inks() {
			a.addRule(midline(box))
		}
		return
	}
	if filled && o.Fill().Inks() || stroked && o.StrokeWidth() > thickestRule {
		a.backgrounds.add(box, 1, 0)
	}
	straight := a.trace(o, stroked && o.Stroke().Inks())
	if !straight {
		a.drawings.add(box, 1, 6*a.point)
	}
	// Glyphs are small filled shapes with many corners, or many such shapes in one path.
	small := length(box) < tallestLetter*a.point
	if filled && points > rectanglePoints && (small || points >= intricate) {
		a.outlines.add(box, points, max(3*a.point, min(thickness, 24*a.point)))
	}
}

func midline(b document.Box) (from, to document.Point) {
	c := b.Centre()
	if b.Width() > b.Height() {
		return document.Point{b[0], c[1]}, document.Point{b[2], c[1]}
	}
	return document.Point{c[0], b[1]}, document.Point{c[0], b[3]}
}

// trace follows a path, taking its level and upright sides for rules if asked, and
// reports whether it has no other sides.
func (a *artwork) trace(o pdfium.Object, asRules bool) (straight bool) {
	straight = true
	var last document.Point
	for step, at := range o.Points() {
		at = a.toFrame.Apply(at)
		square := min(math.Abs(at[0]-last[0]), math.Abs(at[1]-last[1])) < a.point/2
		switch {
		case step == pdfium.MoveTo:
		case step == pdfium.CurveTo || !square:
			straight = false
		case asRules:
			a.addRule(last, at)
		}
		if last = at; !straight && !asRules {
			break
		}
	}
	return straight
}

func (a *artwork) addRule(from, to document.Point) {
	box := document.Quad{from, to, to, from}.Box()
	if length(box) < shortestRule*a.point {
		return
	}
	if len(a.rules) == maxRules {
		a.moreRules = true
		return
	}
	b := roundBox(box.Grow(0.5, 0.5))
	if b.Width() > b.Height() {
		a.rules = append(a.rules, b.Quad())
	} else {
		a.rules = append(a.rules, document.Quad{{b[2], b[1]}, {b[2], b[3]}, {b[0], b[3]}, {b[0], b[1]}})
	}
}

// hiddenUnderScan reports whether images hide much of the text, as when a scan is laid over its OCR.
func (a *artwork) hiddenUnderScan() bool {
	var hidden, most float64
	var chief pdfium.Object
	for _, c := range a.covers {
		var under float64
		for _, text := range a.texts[:c.over] {
			if c.box.Contains(text.Centre()) {
				under += length(text)
			}
		}
		if hidden += under; under > most {
			most, chief = under, c.image
		}
	}
	if hidden < 0.3*a.shownText {
		return false
	}
	switch chief.Codec() {
	case pdfium.JPEG, pdfium.JPEG2000, pdfium.CCITT, pdfium.JBIG2:
		return true
	default:
		return chief.Opaque() // or it is a watermark
	}
}

func (a *artwork) marks() document.Marks {
	const leastStrokes = 8 // fewer are frames with round corners
	marks := document.Marks{Rules: a.rules, Partial: a.moreRules}
	var figures clusters
	for _, c := range append(a.images.heavier(1), a.drawings.heavier(leastStrokes)...) {
		marks.Partial = marks.Partial || c.fused
		backdrop := c.box.Area() > 0.85*a.frame.Box().Area()
		if !backdrop && min(c.box.Width(), c.box.Height()) >= leastFigureSide*a.point {
			figures.add(c.box, 1, 0)
		}
	}
	for _, c := range figures {
		marks.Partial = marks.Partial || c.fused
		marks.Figures = append(marks.Figures, roundBox(c.box))
	}
	return marks
}
