package symbol

import (
	"math"
	"math/bits"
	"slices"

	"quire/internal/document"
)

// The sizes of a shape, with whatever was drawn over it.
const smallestShapePx, largestShapePx, longestShapeRatio = 8, 240, 1.8

// patch is a small part of a mask, a word to a row.
type patch []uint64

// asShape takes a blob for a square or a circle that stands clear of the print beside it, and says what is in it.
func (m *mask) asShape(b *blob) (document.Shape, bool) {
	const squareRatio, roundRatio = 1.36, 1.13
	side := max(b.width(), b.height())
	if min(b.width(), b.height()) < smallestShapePx || side > largestShapePx ||
		!alike(float64(b.width()), float64(b.height()), longestShapeRatio) || !m.standsClear(b) {
		return document.Shape{}, false
	}
	var inkRows, bodyRows [wordBits]uint64
	scale := (side + wordBits - 1) / wordBits
	ink := m.patchOf(b, scale, inkRows[:0])
	body := ink.enclosed(bodyRows[:len(ink)])
	frame := body.withoutStrokes()

	var shape document.Shape
	switch w, h := frame.Width(), frame.Height(); {
	case min(w, h) < smallestShapePx:
		return shape, false
	case alike(w, h, squareRatio) && body.isSquare(frame):
	case alike(w, h, roundRatio) && body.isDisc(frame):
		shape.Round = true
	default:
		return shape, false
	}
	if !ink.describe(&shape, frame) {
		return shape, false
	}
	toMask := document.Transform{float64(scale), 0, 0, float64(scale), float64(b.left), float64(b.top)}
	shape.Box = toMask.ApplyQuad(frame.Quad()).Box()
	return shape, true
}

// standsClear tells a shape from a letter of a word. A tick that overshoots may come close to the print on one side.
func (m *mask) standsClear(b *blob) bool {
	const narrowShare, wideShare = 0.08, 0.25
	top, bottom := int(b.top)+b.height()/3, int(b.bottom)-b.height()/3
	clearOn := func(share float64) (left, right bool) {
		gap := max(2, int(share*float64(min(b.width(), b.height()))))
		return m.count(int(b.left)-gap, top, int(b.left), bottom) == 0, m.count(int(b.right), top, int(b.right)+gap, bottom) == 0
	}
	if left, right := clearOn(wideShare); left == right {
		return left
	}
	left, right := clearOn(narrowShare)
	return left && right
}

// patchOf is all the ink in a blob's box, with a bit for each square of scale pixels.
func (m *mask) patchOf(b *blob, scale int, p patch) patch {
	for y := int(b.top); y < int(b.bottom); y += scale {
		if scale == 1 {
			p = append(p, m.cut(int(b.left), y, b.width()))
			continue
		}
		var row uint64
		for i, x := 0, int(b.left); x < int(b.right); i, x = i+1, x+scale {
			row |= uint64(min(1, m.count(x, y, x+scale, y+scale))) << i
		}
		p = append(p, row)
	}
	return p
}

// enclosed is what has ink on all four sides. Unlike a flood, that forgives a small break in an outline.
func (p patch) enclosed(body patch) patch {
	var above, below uint64
	for y, row := range p {
		above |= row
		body[y] = above & (1<<bits.Len64(row) - 1) &^ (1<<bits.TrailingZeros64(row) - 1)
	}
	for y, row := range slices.Backward(p) {
		below |= row
		body[y] &= below
	}
	return body
}

// withoutStrokes is the box of a body, less the pen strokes that stick out of it.
func (p patch) withoutStrokes() document.Box {
	const leastShare = 0.3 // of the fullest row or column
	var rows, columns [wordBits]int
	for y, row := range p {
		for rows[y] = bits.OnesCount64(row); row != 0; row &= row - 1 {
			columns[bits.TrailingZeros64(row)]++
		}
	}
	extent := func(counts *[wordBits]int) (from, to float64) {
		fullest := 0
		for i, n := range counts {
			if n > counts[fullest] {
				fullest = i
			}
		}
		first, last, least := fullest, fullest, leastShare*float64(counts[fullest])
		for first > 0 && float64(counts[first-1]) >= least {
			first--
		}
		for last < wordBits-1 && float64(counts[last+1]) >= least {
			last++
		}
		return float64(first), float64(last + 1)
	}
	left, right := extent(&columns)
	top, bottom := extent(&rows)
	return document.Box{left, top, right, bottom}
}

// share is how much is set of the pixels of a frame that are wanted. They are placed from -1 to 1 each way.
func (p patch) share(frame document.Box, wanted func(x, y float64) bool) float64 {
	set, all, centre := 0, 0, frame.Centre()
	for y := int(frame[1]); y < int(frame[3]); y++ {
		for x := int(frame[0]); x < int(frame[2]); x++ {
			if wanted(2*(float64(x)+0.5-centre[0])/frame.Width(), 2*(float64(y)+0.5-centre[1])/frame.Height()) {
				set, all = set+int(p[y]>>x&1), all+1
			}
		}
	}
	return float64(set) / float64(max(1, all))
}

// isSquare allows for a tilt and for rounded corners.
func (p patch) isSquare(frame document.Box) bool {
	const cornerShare, leastInCorner, inner, leastInside = 0.22, 0.55, 0.85, 0.95
	w, h := math.Round(cornerShare*frame.Width()), math.Round(cornerShare*frame.Height())
	for _, x := range [...]float64{frame[0], frame[2] - w} {
		for _, y := range [...]float64{frame[1], frame[3] - h} {
			if p.share(document.Box{x, y, x + w, y + h}, func(_, _ float64) bool { return true }) < leastInCorner {
				return false
			}
		}
	}
	return p.share(frame, func(x, y float64) bool { return max(x, -x, y, -y) < inner }) >= leastInside
}

func (p patch) isDisc(frame document.Box) bool {
	const inner, outer, leastInside, mostOutside = 0.92, 1.1, 0.98, 0.5
	return p.share(frame, func(x, y float64) bool { return x*x+y*y < inner*inner }) >= leastInside &&
		p.share(frame, func(x, y float64) bool { return x*x+y*y > outer*outer }) <= mostOutside
}

// describe measures a shape's outline and the ink within it. It reports false for an outline as heavy as a letter's.
func (p patch) describe(shape *document.Shape, frame document.Box) bool {
	const solidShare, heaviestOutline, marginShare, marginPx = 0.93, 0.2, 0.06, 1
	within := func(radius float64) float64 {
		return p.share(frame, func(x, y float64) bool {
			return shape.Round && x*x+y*y < radius*radius || !shape.Round && max(x, -x, y, -y) < radius
		})
	}
	if within(1-2*marginShare) >= solidShare {
		shape.Ink, shape.Solid = 1, true
		return true
	}
	side := min(frame.Width(), frame.Height())
	shape.Outline = p.outline(frame) / side
	shape.Ink = within(1 - 2*(shape.Outline+marginShare+marginPx/side))
	return shape.Outline <= heaviestOutline
}

// outline is the weight of a shape's line, in the middle of a side. A tick may lie along two of the four.
func (p patch) outline(frame document.Box) float64 {
	left, top, right, bottom := int(frame[0]), int(frame[1]), int(frame[2])-1, int(frame[3])-1
	across, down := p[(top+bottom)/2]&(1<<(right+1)-1)>>left, uint64(0)
	for y := top; y <= bottom; y++ {
		down |= p[y] >> ((left + right) / 2) & 1 << (y - top)
	}
	thinnest, second := wordBits, wordBits
	for _, line := range [...]uint64{across, down, bits.Reverse64(across), bits.Reverse64(down)} {
		weight := bits.TrailingZeros64(^(line >> bits.TrailingZeros64(line)))
		thinnest, second = min(thinnest, weight), min(second, max(thinnest, weight))
	}
	return float64(second)
}
