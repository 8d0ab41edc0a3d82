// Package symbol finds what a page shows that is neither text nor a picture: bar codes, matrix
// codes, and shapes that may be tick boxes. It runs in the raster worker, on every page that goes to OCR.
//
// gozxing decodes a code that is upright and alone in its picture. Finding the codes of a whole
// page is done here, from one pass over the page's ink, so that a page without any costs next to nothing.
package symbol

import (
	"cmp"
	"context"
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

// mostCandidates bounds each kind of candidate on a page, and so the time and memory that a page can take.
// A sheet of labels has some 3,000 bars.
const mostCandidates = 8192

// Extract finds a page's codes and shapes, and paints over the codes, so that OCR sees only the print around them.
func Extract(ctx context.Context, img *pixels.Image) (document.Symbols, error) {
	s := search{ctx: ctx, mask: newMask(img)}
	for b := range s.blobs {
		s.consider(b)
	}
	s.findQRCodes()
	s.findDataMatrices()
	s.findAztecs()
	s.findLinear()

	var found document.Symbols
	page := document.Box{0, 0, float64(img.Width), float64(img.Height)}
	for _, c := range s.codes {
		s.erase(c)
		box := s.onPage(c.quad).Box().Intersect(page)
		found.Barcodes = append(found.Barcodes, document.Barcode{Kind: c.kind, Value: c.value, Box: box})
	}
	for _, shape := range s.shapes {
		// The dot in a radio button is a shape too.
		surrounds := func(o document.Shape) bool { return o.Box != shape.Box && o.Box.Union(shape.Box) == o.Box }
		if !s.inCode(shape.Box.Centre()) && !slices.ContainsFunc(s.shapes, surrounds) {
			shape.Box = s.onPage(shape.Box.Quad()).Box()
			found.Shapes = append(found.Shapes, shape)
		}
	}
	return found, ctx.Err()
}

// search is the work on one page. Places are in the mask's pixels.
type search struct {
	*mask
	ctx context.Context

	bars               []bar
	finders, bullseyes []rings
	corners            []corner
	shapes             []document.Shape
	codes              []code
	failures           int // of decoding
}

// code is a code that was found.
type code struct {
	reading
	quad document.Quad
	// overhangs are bars that reach out of the quad, as those between the digits of an EAN do.
	overhangs []document.Quad
}

func (s *search) consider(b *blob) {
	collect(&s.bars, b, s.asBar)
	collect(&s.finders, b, s.asFinder)
	collect(&s.bullseyes, b, s.asBullseye)
	collect(&s.corners, b, s.asCorner)
	collect(&s.shapes, b, s.asShape)
}

func collect[T any](list *[]T, b *blob, as func(*blob) (T, bool)) {
	if candidate, ok := as(b); ok && len(*list) < mostCandidates {
		*list = append(*list, candidate)
	}
}

func (s *search) inCode(p document.Point) bool {
	return slices.ContainsFunc(s.codes, func(c code) bool { return contains(c.quad, p) })
}

// settled reports whether a candidate at p needs no look.
func (s *search) settled(p document.Point) bool { return s.ctx.Err() != nil || s.inCode(p) }

// erase paints a code in the colour of the paper around it.
func (s *search) erase(c code) {
	const blurPx = 1.5
	paper := s.paperAround(s.onPage(grown(c.quad, 2*blurPx, 2*blurPx)))
	for _, q := range append(c.overhangs, c.quad) {
		q = s.onPage(grown(q, blurPx, blurPx))
		box := q.Box()
		for y := max(0, int(box[1])); y < min(s.img.Height, int(box[3])+1); y++ {
			from, to := crossing(q, float64(y)+0.5)
			for x := max(0, from); x < min(s.img.Width, to); x++ {
				copy(s.img.Row(y)[x*s.img.Channels:], paper)
			}
		}
	}
}

// paperAround is a pixel from the lighter half of a quad's outline: the darker half may be print.
func (s *search) paperAround(q document.Quad) []byte {
	const perSide, white = 16, 0xff
	var samples [][]byte
	for i, from := range q {
		for n := range perSide {
			p := document.Between(from, q[(i+1)%len(q)], float64(n)/perSide)
			if x, y := int(math.Floor(p[0])), int(math.Floor(p[1])); x >= 0 && y >= 0 && x < s.img.Width && y < s.img.Height {
				samples = append(samples, s.img.Row(y)[x*s.img.Channels:][:s.img.Channels])
			}
		}
	}
	if len(samples) == 0 {
		return slices.Repeat([]byte{white}, s.img.Channels)
	}
	slices.SortFunc(samples, func(a, b []byte) int { return cmp.Compare(a[len(a)/2], b[len(b)/2]) })
	return slices.Clone(samples[len(samples)*2/3])
}
