package pdftext

import (
	"image"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/pdfium"
)

// shows reports whether a span's text can be seen at a place. Printers leave their notes in white on white.
func (a *artwork) shows(span *pdfium.Span, at document.Point) bool {
	return span.Colour[3] > 0 && a.frame.Box().Contains(at) && (span.Colour.Inks() || a.pale[span.Object] || a.onBackground(at))
}

func (a *artwork) onBackground(at document.Point) bool {
	return slices.ContainsFunc(a.backgrounds, func(c cluster) bool { return c.box.Contains(at) })
}

// findPale draws all that pdfium calls white, to tell white text on white from text that has a
// gradient in it or behind it.
func (a *artwork) findPale(page *pdfium.Page) error {
	if len(a.pale) == 0 {
		return nil
	}
	page.Only(func(o pdfium.Object) bool { return o.Kind != pdfium.KindImage && !o.Fill().Inks() })
	img, err := a.preview(page, a.frame.Box())
	if err != nil {
		return err
	}
	defer img.Close()
	page.Only(func(o pdfium.Object) bool {
		if _, pale := a.pale[o.ID]; pale {
			a.pale[o.ID] = inked(img, halved(a.inFrame(o.Box)))
		}
		return true
	})
	return nil
}

// preview draws a part of the frame at half of its size.
func (a *artwork) preview(page *pdfium.Page, part document.Box) (*pixels.Image, error) {
	return page.Render(halved(a.frame.Box()).Max, halved(part), false)
}

func halved(b document.Box) image.Rectangle {
	return image.Rect(int(b[0])/2, int(b[1])/2, int(b[2])/2+1, int(b[3])/2+1)
}

// inked reports whether more of a part of a grey image is dark than the edge of a neighbour would make it.
func inked(img *pixels.Image, part image.Rectangle) bool {
	const leastShare = 20 // a twentieth
	dark := 0
	for y := part.Min.Y; y < part.Max.Y; y++ {
		for _, level := range img.Row(y)[part.Min.X:part.Max.X] {
			if (pdfium.Colour{level, level, level, 0xff}).Inks() {
				dark++
			}
		}
	}
	return dark*leastShare > part.Dx()*part.Dy()
}
