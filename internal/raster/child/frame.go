package child

import (
	"cmp"
	"math"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/protocol"
)

const (
	defaultDPIFactor = 3
	// redrawFactor is the limit for a scan that has to be drawn and not just decoded.
	// Above it, drawing at the target is quicker.
	redrawFactor = 1.1
	// Scans are often put on a page too small for them, so they keep the pixels of a sheet
	// that is sheetInches long. Above tinyPageDPI, which no office scanner uses, they do
	// so whatever the factor.
	tinyPageDPI, sheetInches = 650, 11
	// leastScanSide tells scans from backgrounds that are stretched from a few pixels.
	leastScanSide = 100
)

// scan is what a page's images say of the resolution that it should be read at.
type scan struct {
	images   int
	only     bool // the page shows nothing but images
	largest  pdfium.Object
	coverage float64 // the share of the page that images cover
	density  float64 // in pixels a point, of the finest large image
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
		if err := c.admit(width, height); err != nil {
			return s, err
		}
		s.images++
		share := o.Box.Intersect(page.Box).Area() / page.Box.Area()
		if share == 0 {
			continue
		}
		m := o.Matrix()
		density := max(float64(width)/math.Hypot(m[0], m[1]), float64(height)/math.Hypot(m[2], m[3])) / page.Unit
		if s.coverage += share; share > largest {
			s.largest, largest = o, share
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

func (c *call) admit(width, height int) error {
	if size := float64(width) * float64(height); c.opts.MaxPixels > 0 && size > float64(c.opts.MaxPixels) {
		return document.Errorf(document.CodeTooLarge,
			"an image of %d x %d pixels is over the limit of %g megapixels (ocr.max_image_megapixels)",
			width, height, float64(c.opts.MaxPixels)/1e6)
	}
	return nil
}

// plan is how a page is to be rendered. It follows from the page, the target and the ceiling.
type plan struct {
	size   protocol.Size
	wanted protocol.Size // before the ceiling had its say
	direct *pageImage    // nil if the page has to be drawn
}

func (c *call) plan(page *pdfium.Page, s scan) plan {
	t := c.Target
	width, height := page.Size()
	scale := t.Scale()
	factor := cmp.Or(t.MaxDPIFactor, defaultDPIFactor)
	native := func(factor float64) bool {
		const slack = 1.01 // sizes in points are rounded
		return s.only && (s.density*slack >= scale || !t.Enlarge) && (s.density <= factor*scale*slack || t.NativeDPI)
	}
	// A receipt on a sheet is a scan, and a logo is not worth a whole page at its resolution.
	if native(factor) && (s.coverage > 0.25 || s.density < scale) {
		if pic := soleImage(page, s); pic != nil && pic.frame == pic.frame.Within(t) && pic.fits(c.opts.PixelCap(pic.channels())) {
			return plan{size: pic.frame, wanted: pic.frame, direct: pic}
		}
	}
	switch {
	case native(min(factor, redrawFactor)) && (s.coverage > 0.5 || s.density < scale):
		scale = s.density
	case s.coverage > 0.5 && (s.density <= factor*scale || s.density*72 > tinyPageDPI):
		scale = max(scale, min(s.density, scale*72*sheetInches/max(width, height)))
	}
	wanted := protocol.Scaled(width, height, scale).Within(t)
	return plan{size: wanted.Capped(c.opts.PixelCap(pixels.RGB)), wanted: wanted}
}

func frameOf(page *pdfium.Page, size protocol.Size) protocol.Geometry {
	width, height := page.Size()
	dpi := 72 * float64(max(size[0], size[1])) / max(width, height)
	if whole := math.Round(dpi); math.Abs(dpi-whole) < 0.25 && whole > 0 {
		dpi = whole
	}
	return protocol.Geometry{Width: size[0], Height: size[1], DPI: dpi, ToSource: page.ToUser(size[0], size[1])}
}
