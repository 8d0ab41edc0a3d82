package pdftext

import (
	"slices"

	"quire/internal/document"
	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/protocol"
)

// Lengths, in points.
const (
	// Pictures smaller than this are icons and bullets.
	leastPictureHeight, leastPictureWidth = 6, 14
	leastFigureSide                       = 36
	tallestLetter                         = 100
	pictureMargin                         = 4
)

// Bounds on what is kept of a page, however much it draws.
const (
	maxTints    = 2000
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
	texts                    []*textObject
	textsByID                map[pdfium.ObjectID]*textObject
	covers                   []cover
	// comparisons counts the pairs of a text and a shape that were tested for overlap.
	comparisons int

	rules                      ruleList
	tints                      []tint
	images, outlines, drawings clusters
	// smallOutlines means that some of its shapes may be tick boxes.
	smallOutlines bool
	// cutouts are images of a few pixels that get their shape from a mask.
	cutouts clusters
	// backgrounds are the places where white text may show.
	backgrounds clusters
}

// textObject is text that is painted, whether or not it ends up in sight.
type textObject struct {
	object    pdfium.Object
	box, clip document.Box
	// suspect means that only drawing the page tells whether it shows.
	suspect bool
}

// cover is a large image, and how many text objects were drawn before it.
type cover struct {
	image pdfium.Object
	box   document.Box
	over  int
}

// tint is a filled rectangle that is no rule.
type tint struct {
	box    document.Box
	colour pdfium.Colour
}

func survey(page *pdfium.Page, frame protocol.Geometry) *artwork {
	a := &artwork{frame: frame, toFrame: frame.ToSource.Invert(), point: frame.DPI / 72, textsByID: map[pdfium.ObjectID]*textObject{}}
	a.rules.point = a.point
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
			a.suspectUnder(box)
		}
	}
	a.rules.flush()
	return a
}

func length(b document.Box) float64    { return max(b.Width(), b.Height()) }
func thickness(b document.Box) float64 { return min(b.Width(), b.Height()) }

// inFrame is the part of a box in user space that the frame shows.
func (a *artwork) inFrame(b document.Box) document.Box {
	return a.toFrame.ApplyQuad(b.Quad()).Box().Intersect(a.frame.Box())
}

func (a *artwork) allInFrame(boxes []document.Box) []document.Box {
	moved := make([]document.Box, len(boxes))
	for i, box := range boxes {
		moved[i] = a.inFrame(box)
	}
	return moved
}

func (a *artwork) addText(o pdfium.Object, box document.Box) {
	colour := o.TextColour()
	if colour[3] == 0 {
		a.invisibleText += length(box)
		return
	}
	if a.shownText += length(box); len(a.texts) > maxGlyphs {
		return
	}
	text := &textObject{object: o, box: box, clip: a.inFrame(o.Clip()), suspect: a.likeItsGround(box, colour)}
	a.texts, a.textsByID[o.ID] = append(a.texts, text), text
}

func (a *artwork) addImage(o pdfium.Object) {
	const fewPixels = 16
	box := a.inFrame(o.Clipped())
	a.backgrounds.add(box, 1, 0)
	a.suspectUnder(box)
	if width, height := o.Pixels(); box.Area() == 0 || width*height < fewPixels {
		// A few pixels, stretched, are a rule or a tint, unless a mask gives them a shape.
		if a.rules.thin(box) {
			a.rules.add(box)
		} else if a.legible(box) && !o.Opaque() {
			a.cutouts.add(box, 1, a.point)
		}
		return
	}
	a.images.add(box, 1, a.point)
	if len(a.texts) > 0 && len(a.covers) < maxCovers && box.Area() > a.frame.Box().Area()/200 && !o.Blended() {
		a.covers = append(a.covers, cover{o, box, len(a.texts)})
	}
}

// hiddenUnderScan reports whether images hide much of the text, as when a scan is laid over its OCR.
func (a *artwork) hiddenUnderScan() bool {
	var hidden, most float64
	var chief pdfium.Object
	for _, c := range a.covers {
		var under float64
		for _, text := range a.texts[:c.over] {
			if c.box.Contains(text.box.Centre()) {
				under += length(text.box)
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
	marks := document.Marks{Rules: a.rules.quads(), Partial: a.rules.more, SmallOutlines: a.smallOutlines}
	for _, t := range a.tints {
		marks.Fills = append(marks.Fills, roundBox(t.box))
	}
	var figures clusters
	for _, c := range slices.Concat(a.images.heavier(1), a.drawings.heavier(leastStrokes)) {
		marks.Partial = marks.Partial || c.fused
		backdrop := c.box.Area() > 0.85*a.frame.Box().Area()
		if !backdrop && thickness(c.box) >= leastFigureSide*a.point {
			figures.add(c.box, 1, 0)
		}
	}
	for _, c := range figures {
		marks.Partial = marks.Partial || c.fused
		marks.Figures = append(marks.Figures, roundBox(c.box))
	}
	return marks
}
