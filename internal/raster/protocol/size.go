package protocol

import (
	"cmp"
	"math"

	"quire/internal/document/pixels"
)

const (
	defaultDPI, leastDPI = 200, 36
	// mostPixels is a little over an A4 scan at 600 DPI. More only slows reading down.
	mostPixels = 40e6
)

// A page that does not fit the ceiling is tried again, each time with half of the pixels,
// until it would no longer be legible.
const (
	StepDown  = math.Sqrt2 / 2
	LeastSide = 1000
)

// PixelCap is the most pixels that a page may have. The rest of the ceiling is for
// decoding it, and then for reading it.
func (o Options) PixelCap(channels int) float64 {
	return min(mostPixels, float64(o.Ceiling)*3/8/float64(channels))
}

// Scale is the pixels wanted for each point.
func (t Target) Scale() float64 { return float64(max(leastDPI, cmp.Or(t.DPI, defaultDPI))) / 72 }

// Size is the width and height of a render.
type Size [2]int

// Scaled is a width and a height times a scale, in whole pixels.
func Scaled(width, height, scale float64) Size {
	return Size{max(1, int(math.Round(width*scale))), max(1, int(math.Round(height*scale)))}
}

// Pixels is the area.
func (s Size) Pixels() float64 { return float64(s[0]) * float64(s[1]) }

// Times scales both sides.
func (s Size) Times(scale float64) Size { return Scaled(float64(s[0]), float64(s[1]), scale) }

// Within shrinks a size to the target's longest side.
func (s Size) Within(t Target) Size {
	if longest := max(s[0], s[1]); t.LongestSide > 0 && longest > t.LongestSide {
		return s.Times(float64(t.LongestSide) / float64(longest))
	}
	return s
}

// Capped shrinks a size to so many pixels.
func (s Size) Capped(pixels float64) Size {
	if s.Pixels() <= pixels {
		return s
	}
	return s.Times(math.Sqrt(pixels / s.Pixels()))
}

// PageSize is the size that a PDF page which is not a scan is rendered at.
func (o Options) PageSize(page PageInfo, t Target) Size {
	return Scaled(page.Width, page.Height, t.Scale()).Within(t).Capped(o.PixelCap(pixels.RGB))
}

// ImageSize is the size that an image is decoded at, and the memory that takes, which is
// above the ceiling only if no legible size fits.
func (o Options) ImageSize(frame Frame, t Target) (Size, int64) {
	size := Size{frame.Width, frame.Height}.Within(t).Capped(o.PixelCap(frame.Channels))
	for frame.Bytes(size[0], size[1]) > o.Ceiling && float64(max(size[0], size[1]))*StepDown >= LeastSide {
		size = size.Times(StepDown)
	}
	return size, frame.Bytes(size[0], size[1])
}

// SearchablePrice is the memory that making a PDF of these frames takes. With none, it is enough to add text to most PDFs.
func SearchablePrice(frames []Frame) int64 {
	const base, perColumn = 16 << 20, 128 // for a page's text and a compressor; for a recoder's rows
	var most int64
	for _, frame := range frames {
		most = max(most, frame.Work+perColumn*int64(max(frame.Width, frame.Height)))
	}
	return base + most
}

// Price is what making such a PDF takes beyond SearchablePrice, for most documents of so many pages.
func (p Searchable) Price(pages int) int64 {
	const perPage, perRewrittenPage, forRewriting = 4 << 10, 8 << 10, 16 << 20 // for their changes; for a font and a picture's trials
	if p.Rewrites() {
		return forRewriting + perRewrittenPage*int64(pages)
	}
	return perPage * int64(pages)
}
