// Package stamps finds stamps and signatures on a page by the shape of their ink. It would
// rather miss one than report a drawing, a logo or a note in the margin.
package stamps

import (
	"quire/internal/document"
	"quire/internal/document/pixels"
)

// Side is the length at which a page's longer side is looked at. Lengths in this package are pixels at that size.
const Side = 1100

// BytesPerPixel is the memory that Find takes for each pixel at that size.
const BytesPerPixel = 8

// Find gives the boxes of a page's stamps and signatures. The lines that were read
// of it tell print from other ink. Coloured frames need an image in colour.
func Find(img *pixels.Image, lines []document.Line) (stamps, signatures []document.Box) {
	const leastSide = 100
	scale := min(1, Side/float64(max(img.Width, img.Height)))
	if scale*float64(min(img.Width, img.Height)) < leastSide {
		return nil, nil
	}
	s := newSheet(img, scale, lines)
	stamps = s.findStamps()
	signatures = s.findSignatures(stamps)
	for _, boxes := range [][]document.Box{stamps, signatures} {
		for i, box := range boxes {
			boxes[i] = s.toSource.ApplyQuad(box.Quad()).Box().Intersect(document.Box{0, 0, float64(img.Width), float64(img.Height)})
		}
	}
	return stamps, signatures
}

// within is the share of a box that lies in another.
func within(box, other document.Box) float64 { return box.Intersect(other).Area() / box.Area() }
