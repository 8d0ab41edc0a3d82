package raster

import "quire/internal/document/pixels"

const (
	// pageBytes is for a page's content, fonts and glyphs, and for its text on the way out.
	pageBytes = 8 << 20
	// A file with more than scanBytes a page may be of scans, and is priced as if they were
	// in colour at scanDPI. Erring high is cheap: the reservation shrinks once the page is drawn.
	scanBytes, scanDPI = 20 << 10, 300
	// largestScan is A3 in square points. Larger pages are seldom scanned so finely.
	largestScan = 842 * 1191
)

// price is the bytes that rendering a page is expected to need. It loads nothing, and is never above the ceiling.
func (d *Document) price(index int, target Target) int64 {
	if d.frames != nil {
		_, bytes := d.r.limits.ImageSize(d.frames[index], target)
		return max(1, min(bytes, d.r.opts.Ceiling))
	}
	page := d.info.Pages[index]
	size := d.r.limits.PageSize(page, target)
	area := float64(size[0]) * float64(size[1])
	if d.storedBytes() > scanBytes && target.Part == nil {
		area = max(area, min(page.Width*page.Height, largestScan)*(scanDPI*scanDPI)/(72*72))
	}
	return d.pdfPrice(int64(area)*pixels.RGB, d.lastRender.Load())
}

func (d *Document) textPrice() int64 { return d.pdfPrice(0, d.lastText.Load()) }

// storedBytes is the file's size for each page. pdfium copies a page's streams into memory.
func (d *Document) storedBytes() int64 { return d.size / int64(len(d.info.Pages)) }

func (d *Document) pdfPrice(pixelBytes, lastUsed int64) int64 {
	return min(d.r.opts.Ceiling, max(pixelBytes+pageBytes+2*d.storedBytes(), lastUsed+lastUsed/8))
}
