package child

import (
	"math"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

// What Tesseract is given is bounded, so that its memory is.
const (
	maxPixels = 12_000_000 // A4 at 350 DPI
	maxSide   = 32_000     // its coordinates are 16 bits
	// maxBlots bounds specks and halftone dots. It keeps an outline of each, and its time
	// grows faster than their number. A letter counts as two or three.
	maxBlots = 80_000
)

// minDPI is the least resolution that Tesseract's own program believes. Its estimate is often
// higher, and then it takes small print for specks.
const minDPI = 70

// picture is a grey copy of a page, perhaps scaled and turned.
type picture struct {
	*pixels.Image
	dpi    float64 // 0 has Tesseract estimate it
	toPage document.Transform
}

// newPicture copies a page at the largest size that Tesseract can afford.
func newPicture(page *pixels.Image, dpi float64) picture {
	scale := min(1, roomFor(float64(page.Width), float64(page.Height), maxPixels))
	grey := pixels.GreyCopy(page, scale)
	for blots(grey) > maxBlots {
		scale *= 0.75 // specks fade into the paper long before letters do
		grey = pixels.GreyCopy(page, scale)
	}
	p := picture{Image: grey, toPage: document.Transform{
		float64(page.Width) / float64(grey.Width), 0, 0, float64(page.Height) / float64(grey.Height), 0, 0,
	}}
	if dpi >= minDPI {
		p.dpi = max(dpi*scale, minDPI)
	}
	return p
}

// roomFor is the largest scale at which a picture has no more than so many pixels, and fits Tesseract's coordinates.
func roomFor(width, height, most float64) float64 {
	return min(math.Sqrt(most/width/height), maxSide/max(width, height))
}

// enlarged is the picture at up to zoom times its size, if Tesseract can afford enough of that to matter.
func (p picture) enlarged(zoom float64) (picture, bool) {
	const leastZoom, mostZoom = 1.4, 3
	// It leaves room for the picture itself, which is kept.
	zoom = min(zoom, mostZoom, roomFor(float64(p.Width), float64(p.Height), maxPixels*2/3))
	if zoom < leastZoom {
		return p, false
	}
	large := pixels.Resize(p.Image, int(float64(p.Width)*zoom), int(float64(p.Height)*zoom), pixels.Lanczos)
	back := document.Transform{float64(p.Width) / float64(large.Width), 0, 0, float64(p.Height) / float64(large.Height), 0, 0}
	return picture{Image: large, dpi: p.dpi * zoom, toPage: back.Then(p.toPage)}, blots(large) <= maxBlots
}

// blots estimates how many separate shapes and holes Tesseract will see, by counting
// their tops: the runs of one shade with nothing of that shade above them.
func blots(grey *pixels.Image) int {
	threshold := otsu(grey)
	n := 0
	for y := 1; y < grey.Height; y++ {
		above := grey.Row(y - 1)
		shade, joined := false, true
		for x, level := range grey.Row(y) {
			if dark := level <= threshold; dark != shade {
				if !joined {
					n++
				}
				shade, joined = dark, false
			}
			joined = joined || (above[x] <= threshold) == shade
		}
	}
	return n
}

// otsu is the grey level that best splits the picture in two.
func otsu(grey *pixels.Image) byte {
	histogram := pixels.HistogramOf(grey.Pix)
	var total float64
	for level, n := range histogram {
		total += float64(level * n)
	}
	var best byte
	var below, sum, widest float64
	for level, n := range histogram {
		below, sum = below+float64(n), sum+float64(level*n)
		above := float64(len(grey.Pix)) - below
		if below == 0 || above == 0 {
			continue
		}
		gap := sum/below - (total-sum)/above
		if spread := below * above * gap * gap; spread > widest {
			best, widest = byte(level), spread
		}
	}
	return best
}

// upright undoes a clockwise turn of the picture's content.
func (p picture) upright(turn int) picture {
	width, height := float64(p.Width), float64(p.Height)
	back, ok := map[int]document.Transform{
		90:  {0, 1, -1, 0, width, 0},
		180: {-1, 0, 0, -1, width, height},
		270: {0, -1, 1, 0, 0, height},
	}[turn]
	if !ok {
		return p
	}
	return picture{Image: pixels.Rotate(p.Image, 360-turn), dpi: p.dpi, toPage: back.Then(p.toPage)}
}
