package searchable

import (
	"fmt"
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/raster/protocol/overlay"
)

// turn has a page, which is displayed at so many degrees, displayed upright.
func turn(page pdffile.Dict, degrees int, l *overlay.Layer) {
	if l.Quarters != 0 {
		page["/Rotate"] = int64((degrees/90 - l.Quarters) & 3 * 90)
	}
}

// straightening turns what a page draws about its centre, and so leaves its pictures' data alone.
type straightening struct {
	inFrame, toPage document.Transform
	quarters        int
	// operators go before the page's content.
	operators []byte
	// box is the page. It has grown if text in its corners would otherwise have been turned off it.
	box   document.Box
	grown bool
}

func straighten(l *overlay.Layer, toPage document.Transform) straightening {
	outline := toPage.ApplyQuad(l.Frame.Quad()).Box()
	s := straightening{inFrame: levelling(l), toPage: toPage, quarters: l.Quarters, box: outline}
	if l.Tilt == 0 {
		return s
	}
	m := toPage.Invert().Then(s.inFrame).Then(toPage)
	// The clip keeps out of the corners what the page's crop had hidden.
	s.operators = fmt.Appendf(nil, "%.6f %.6f %.6f %.6f %s cm %s re W n\n", m[0], m[1], m[2], m[3], pdffile.Reals(m[4], m[5]),
		pdffile.Reals(outline[0], outline[1], outline.Width(), outline.Height()))
	for _, line := range l.Lines {
		for _, word := range line.Words {
			s.box = s.box.Union(s.inFrame.Then(toPage).ApplyQuad(word.Quad).Box())
		}
	}
	s.grown = s.box != outline
	return s
}

// levelling undoes a layer's tilt, in its frame.
func levelling(l *overlay.Layer) document.Transform {
	sin, cos := math.Sincos(l.Tilt)
	centre := l.Frame.Centre()
	return document.Transform{1, 0, 0, 1, -centre[0], -centre[1]}.Then(document.Transform{cos, -sin, sin, cos, centre[0], centre[1]})
}

// set sets rows of the frame on the straightened page.
func (s straightening) set(rows []document.Line) (lines []line) {
	for _, row := range rows {
		row = row.Transformed(s.inFrame)
		if l := setLine(row); len(l.words) > 0 && l.size() > 0 {
			l.matrix, l.upsideDown = l.matrix.Then(s.toPage), (document.Quarters(row.Quad.Angle())-s.quarters)&3 == 2
			lines = append(lines, l)
		}
	}
	return lines
}

// moveAnnotations keeps links and notes where they were on a page that is straightened.
// It reports false, and moves none, if the page has any that would also have to be turned.
func (u *updater) moveAnnotations(page pdffile.Dict, l *overlay.Layer) bool {
	annotations := u.in.Array(page["/Annots"])
	if slices.ContainsFunc(annotations, func(value any) bool {
		kind := u.in.Name(u.in.Dict(value)["/Subtype"])
		return kind != "/Link" && kind != "/Text" && kind != "/Popup" && kind != ""
	}) {
		return false
	}
	m := l.ToSource.Invert().Then(levelling(l)).Then(l.ToSource)
	for _, value := range annotations {
		u.in.Edit(value, func(annotation pdffile.Dict) {
			box := u.in.Box(annotation["/Rect"])
			from, to := box.Centre(), m.Apply(box.Centre())
			dx, dy := to[0]-from[0], to[1]-from[1]
			annotation["/Rect"] = pdffile.Numbers(box[0]+dx, box[1]+dy, box[2]+dx, box[3]+dy)
			delete(annotation, "/QuadPoints")
		})
		page["/Annots"] = annotations // for those that are written in the list
	}
	return true
}
