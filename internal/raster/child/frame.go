package child

import (
	"cmp"
	"math"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster/pdfium"
	"quire/internal/raster/pdftext"
)

const (
	defaultDPI, leastDPI = 200, 36
	defaultDPIFactor     = 3
	// redrawFactor is the limit for a scan that has to be drawn and not just decoded.
	// Above it, drawing at the target is quicker.
	redrawFactor = 1.1
	// Scans are often put on a page too small for them, so they keep the pixels of a sheet
	// that is sheetInches long. Above tinyPageDPI, which no office scanner uses, they do
	// so whatever the factor.
	tinyPageDPI, sheetInches = 650, 11
	// mostPixels is a little over an A4 scan at 600 DPI. More only slows reading down.
	mostPixels = 40e6
	// leastScanSide tells scans from backgrounds that are stretched from a few pixels.
	leastScanSide = 100
)

// pixelCap is the most pixels that a page may have. The rest of the ceiling is for
// decoding it, and then for reading it.
func (o Options) pixelCap(channels int) float64 {
	return min(mostPixels, float64(o.Ceiling)*3/8/float64(channels))
}

func (t Target) scale() float64 { return float64(max(leastDPI, cmp.Or(t.DPI, defaultDPI))) / 72 }

// Size is the width and height of a render.
type Size [2]int

func scaled(width, height, scale float64) Size {
	return Size{max(1, int(math.Round(width*scale))), max(1, int(math.Round(height*scale)))}
}

func (s Size) pixels() float64 { return float64(s[0]) * float64(s[1]) }

func (s Size) times(scale float64) Size { return scaled(float64(s[0]), float64(s[1]), scale) }

// within shrinks a size to the target's longest side.
func (s Size) within(t Target) Size {
	if longest := max(s[0], s[1]); t.LongestSide > 0 && longest > t.LongestSide {
		return s.times(float64(t.LongestSide) / float64(longest))
	}
	return s
}

func (s Size) capped(pixels float64) Size {
	if s.pixels() <= pixels {
		return s
	}
	return s.times(math.Sqrt(pixels / s.pixels()))
}

// PageSize is the size that a PDF page which is not a scan is rendered at.
func (o Options) PageSize(page PageInfo, t Target) Size {
	return scaled(page.Width, page.Height, t.scale()).within(t).capped(o.pixelCap(pixels.RGB))
}

// scan is what a page's images say of the resolution that it should be read at.
type scan struct {
	images   int
	only     bool          // the page shows nothing but images
	chief    pdfium.Object // the largest
	coverage float64       // the share of the page that images cover
	density  float64       // in pixels a point, of the finest large image
}

func (s scan) mostlyImages() bool { return s.coverage > 0.5 }

func (c *call) inspect(page *pdfium.Page) (scan, error) {
	s := scan{only: !page.Marked()}
	var largest, finest float64
	for o := range page.Objects() {
		if o.Kind != pdfium.KindImage {
			s.only = s.only && (o.Invisible() || s.images == 0 && isPaper(o))
			continue
		}
		width, height := o.Pixels()
		if err := c.opts.admit(width, height); err != nil {
			return s, err
		}
		s.images++
		share := o.Box.Intersect(page.Box).Area() / page.Box.Area()
		if share == 0 {
			continue
		}
		m := o.Matrix()
		density := max(float64(width)/math.Hypot(m[0], m[1]), float64(height)/math.Hypot(m[2], m[3]))
		if s.coverage += share; share > largest {
			s.chief, largest = o, share
			s.density = density
		}
		// In a layered scan, the mask with the text is finer than the background.
		if share > 0.1 {
			finest = max(finest, density)
		}
	}
	s.density = max(s.density, finest)
	s.only = s.only && s.density*max(page.Size()) >= leastScanSide
	return s, nil
}

// isPaper reports whether an object is the white sheet that some programs start a page with.
func isPaper(o pdfium.Object) bool {
	if o.Kind != pdfium.KindPath {
		return false
	}
	_, stroked := o.Paint()
	return !stroked && !o.Fill().Inks()
}

func (o Options) admit(width, height int) error {
	if size := float64(width) * float64(height); o.MaxPixels > 0 && size > float64(o.MaxPixels) {
		return document.Errorf(document.CodeTooLarge,
			"an image of %d x %d pixels is over the limit of %g megapixels (ocr.max_image_megapixels)",
			width, height, float64(o.MaxPixels)/1e6)
	}
	return nil
}

// plan is how a page is to be rendered. It follows from the page, the target and the ceiling.
type plan struct {
	size   Size
	wanted Size  // before the ceiling had its say
	lift   *lift // nil if the page has to be drawn
}

func (o Options) plan(page *pdfium.Page, s scan, t Target) plan {
	width, height := page.Size()
	scale := t.scale()
	factor := cmp.Or(t.MaxDPIFactor, defaultDPIFactor)
	native := func(factor float64) bool {
		const slack = 1.01 // sizes in points are rounded
		return s.only && (s.density*slack >= scale || !t.Enlarge) && (s.density <= factor*scale*slack || t.NativeDPI)
	}
	// A receipt on a sheet is a scan, and a logo is not worth a whole page at its resolution.
	if native(factor) && (s.coverage > 0.25 || s.density < scale) {
		if l := liftable(page, s); l != nil && l.frame == l.frame.within(t) && l.fits(o.pixelCap(l.channels())) {
			return plan{size: l.frame, wanted: l.frame, lift: l}
		}
	}
	switch {
	case native(min(factor, redrawFactor)) && (s.coverage > 0.5 || s.density < scale):
		scale = s.density
	case s.coverage > 0.5 && (s.density <= factor*scale || s.density*72 > tinyPageDPI):
		scale = max(scale, min(s.density, scale*72*sheetInches/max(width, height)))
	}
	wanted := scaled(width, height, scale).within(t)
	return plan{size: wanted.capped(o.pixelCap(pixels.RGB)), wanted: wanted}
}

func frameOf(page *pdfium.Page, size Size) pdftext.Frame {
	width, height := page.Size()
	dpi := 72 * float64(max(size[0], size[1])) / max(width, height)
	if whole := math.Round(dpi); math.Abs(dpi-whole) < 0.25 && whole > 0 {
		dpi = whole
	}
	return pdftext.Frame{Width: size[0], Height: size[1], DPI: dpi, ToSource: page.ToUser(size[0], size[1])}
}
