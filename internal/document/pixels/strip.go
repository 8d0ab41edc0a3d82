package pixels

import (
	"math"

	"quire/internal/document"
)

// StripInk is the level under which a pixel of a Strip is ink.
const StripInk = 140

// Strip cuts a line of text out of an image: level, in grey, dark on white, and height pixels high.
// It is squeezed if it would be wider than maxWidth.
func Strip(img *Image, line document.Quad, height, maxWidth int) *Image {
	const maxSamples = 4 // along each side of a pixel
	scale := float64(height) / max(1, line.Thickness())
	strip := New(Shape{Width: min(maxWidth, max(1, int(line.Length()*scale))), Height: height, Channels: Grey})
	n := min(maxSamples, int(math.Ceil(1/scale)))
	toImage := document.Transform{1 / float64(n*strip.Width), 0, 0, 1 / float64(n*height), 0, 0}.Then(document.UnitSquareTo(line))
	for y := range height {
		for x := range strip.Width {
			sum := 0.0
			for i := range n * n {
				sum += img.greyAt(toImage.Apply(document.Point{float64(n*x+i%n) + 0.5, float64(n*y+i/n) + 0.5}))
			}
			strip.Pix[y*strip.Width+x] = byte(sum/float64(n*n) + 0.5)
		}
	}
	stretch(strip.Pix)
	return strip
}

// greyAt interpolates between the four pixels around a point. The image's edges go on for ever.
func (m *Image) greyAt(p document.Point) float64 {
	x, y := min(max(p[0]-0.5, 0), float64(m.Width-1)), min(max(p[1]-0.5, 0), float64(m.Height-1))
	left, top := int(x), int(y)
	at := func(x, y int) float64 {
		pixel := m.Pix[(min(y, m.Height-1)*m.Width+min(x, m.Width-1))*m.Channels:]
		if m.Channels == Grey {
			return float64(pixel[0])
		}
		return float64(Luma(pixel[0], pixel[1], pixel[2]))
	}
	mix := func(a, b, share float64) float64 { return a + (b-a)*share }
	dx := x - float64(left)
	return mix(mix(at(left, top), at(left+1, top), dx), mix(at(left, top+1), at(left+1, top+1), dx), y-float64(top))
}

// stretch makes the paper, which is the median level, white, and the ink, which is on its further side, black.
func stretch(levels []byte) {
	const outlierShare, leastDepth = 0.01, 24
	histogram := HistogramOf(levels)
	paper, darkest, lightest := histogram.Quantile(0.5), histogram.Quantile(outlierShare), histogram.Quantile(1-outlierShare)
	depth := max(paper-darkest, leastDepth)
	if lightest-paper > depth {
		depth = paper - lightest
	}
	for i, level := range levels {
		levels[i] = byte(min(max(255-255*(paper-int(level))/depth, 0), 255))
	}
}
