package child

import (
	"bytes"
	"image"
	"io"
	"math"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/decode"
	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/protocol"
)

// lift is a page that is one image. Decoding that is several times quicker than drawing
// the page, and gives the pixels that the scanner made.
type lift struct {
	image   pdfium.Object
	samples pdfium.Samples
	as      pixels.Orientation
	// frame is the page's size in the image's pixels, and place is where in it the image lies.
	frame protocol.Size
	place image.Rectangle
}

// liftable is nil unless the page's only image lies on it squarely, with square pixels.
func liftable(page *pdfium.Page, s scan) *lift {
	const slack = 0.002 // of the page's size: about a point
	if !s.only || s.images != 1 || s.chief.Blended() ||
		s.chief.Clipped().Intersect(page.Box).Area() < (s.coverage-4*slack)*page.Box.Area() {
		return nil
	}
	m := s.chief.Matrix().Then(page.ToUser(1, 1).Invert())
	l := &lift{image: s.chief}
	// An image's first row is at the top of its unit square, where y is 1.
	switch {
	case max(math.Abs(m[1]), math.Abs(m[2])) < slack:
		l.as = orientation(false, m[0] < 0, m[3] > 0)
	case max(math.Abs(m[0]), math.Abs(m[3])) < slack:
		l.as = orientation(true, m[2] > 0, m[1] < 0)
	default:
		return nil
	}
	box := m.ApplyQuad(document.Box{0, 0, 1, 1}.Quad()).Box()
	if !(min(box.Width(), box.Height()) > slack) {
		return nil
	}
	// span is the page's length on one axis, and where the image starts.
	span := func(length int, from, to float64) (int, int) {
		if max(math.Abs(from), math.Abs(to-1)) < slack {
			return length, 0
		}
		whole := float64(length) / (to - from)
		return max(1, int(math.Round(whole))), int(math.Round(from * whole))
	}
	shown := l.as.Shape(l.stored())
	l.frame[0], l.place.Min.X = span(shown.Width, box[0], box[2])
	l.frame[1], l.place.Min.Y = span(shown.Height, box[1], box[3])
	l.place.Max = l.place.Min.Add(image.Pt(shown.Width, shown.Height))
	width, height := page.Size()
	if math.Abs(float64(l.frame[0])*height/(float64(l.frame[1])*width)-1) > 0.01 {
		return nil
	}
	if l.samples = s.chief.Samples(); l.samples == pdfium.SamplesUnknown {
		return nil
	}
	return l
}

// orientation names a way to lay rows down. The flips apply after transposing.
func orientation(transposed, flipX, flipY bool) pixels.Orientation {
	return map[[3]bool]pixels.Orientation{
		{false, false, false}: pixels.Upright, {false, true, false}: pixels.MirrorLeftRight,
		{false, true, true}: pixels.Turn180, {false, false, true}: pixels.MirrorTopBottom,
		{true, false, false}: pixels.Transpose, {true, true, false}: pixels.Turn90,
		{true, true, true}: pixels.Transverse, {true, false, true}: pixels.Turn270,
	}[[3]bool{transposed, flipX, flipY}]
}

func (l *lift) stored() pixels.Shape {
	width, height := l.image.Pixels()
	return pixels.Shape{Width: width, Height: height, Channels: l.channels()}
}

// fits reports whether neither the page nor its image has more than so many pixels.
func (l *lift) fits(most float64) bool {
	return max(l.frame.Pixels(), protocol.Size{l.place.Dx(), l.place.Dy()}.Pixels()) <= most
}

func (l *lift) channels() int {
	if l.samples == pdfium.SamplesColour {
		return pixels.RGB
	}
	return pixels.Grey
}

// liftAsFile treats a scan as it would the same JPEG or PNG by itself, which gives the same
// text, in less time and memory than pdfium takes. It gives nil for what it cannot decode.
func (c *call) liftAsFile(page *pdfium.Page, l *lift) (img *pixels.Image) {
	if l == nil || l.samples == pdfium.SamplesStencil || l.image.Filters() != 1 {
		return nil
	}
	decoder := map[pdfium.Codec]func(*pdfium.Page, []byte, pixels.Shape) *pixels.Image{
		pdfium.JPEG: c.decodeJPEG, pdfium.Deflate: c.decodeDeflated,
	}[l.image.Codec()]
	if decoder == nil {
		return nil
	}
	l.image.WithData(func(data []byte) { img = decoder(page, data, l.stored()) })
	if img != nil && l.as != pixels.Upright {
		img = redraw(page, img, l.as.Shape(img.Shape), func(turned *pixels.Image) {
			for y := range img.Height {
				l.as.PutRow(turned, y, img.Row(y))
			}
		})
	}
	return l.onPaper(page, img)
}

func (c *call) decodeJPEG(page *pdfium.Page, data []byte, stored pixels.Shape) *pixels.Image {
	const headerBytes = 64 << 10
	// In a PDF, the page alone says which way is up.
	if at := bytes.Index(data[:min(len(data), headerBytes)], []byte("Exif\x00\x00")); at >= 0 {
		data[at] = 0
	}
	src, size := io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), protocol.Size{stored.Width, stored.Height}
	frames, err := decode.Frames(src, protocol.JPEG, 1)
	if err != nil || (protocol.Size{frames[0].Width, frames[0].Height}) != size {
		return nil
	}
	refund, ok := page.Charge(frames[0].Bytes(size[0], size[1]))
	if !ok {
		return nil
	}
	defer refund()
	img, _ := c.decodeFrame(src, frames[0], size) // pdfium gets its turn
	return img
}

// decodeDeflated guesses at PNG's rows, for pdfium does not tell. A wrong guess usually fails at the first byte.
func (c *call) decodeDeflated(page *pdfium.Page, data []byte, stored pixels.Shape) *pixels.Image {
	const rowsHeld = 8
	refund, ok := page.Charge(stored.Bytes() + rowsHeld*int64(stored.Stride()))
	if !ok {
		return nil
	}
	defer refund()
	img, _ := decode.PNGRows(c.ctx, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), stored, c.Target.Colour)
	return img
}

// decode has pdfium decode the scan. It gives nil if the page has to be drawn after all.
func (l *lift) decode(page *pdfium.Page) *pixels.Image {
	if l == nil {
		return nil
	}
	img, err := l.image.Decode(l.as)
	if err != nil {
		return nil
	}
	if l.samples == pdfium.SamplesStencil {
		for i := range img.Pix {
			img.Pix[i] ^= 0xff
		}
	}
	return l.onPaper(page, img)
}

// onPaper turns the decoded image into the page, with its margins or its crop, or else gives nil.
func (l *lift) onPaper(page *pdfium.Page, img *pixels.Image) *pixels.Image {
	if img == nil || image.Pt(img.Width, img.Height) != l.place.Size() || dark(img) {
		img.Close()
		return nil
	}
	whole := image.Rect(0, 0, l.frame[0], l.frame[1])
	if l.place == whole {
		return img
	}
	return redraw(page, img, pixels.Shape{Width: l.frame[0], Height: l.frame[1], Channels: img.Channels}, func(paper *pixels.Image) {
		blank, shown := bytes.Repeat([]byte{0xff}, paper.Stride()), l.place.Intersect(whole)
		for y := range paper.Height {
			copy(paper.Row(y), blank)
			if shown.Min.Y <= y && y < shown.Max.Y {
				copy(paper.Row(y)[shown.Min.X*img.Channels:], img.Row(y - l.place.Min.Y)[(shown.Min.X-l.place.Min.X)*img.Channels:])
			}
		}
	})
}

// redraw closes an image once another has been filled from it. It gives nil if there is no room for both.
func redraw(page *pdfium.Page, img *pixels.Image, shape pixels.Shape, fill func(*pixels.Image)) *pixels.Image {
	defer img.Close()
	refund, ok := page.Charge(img.Bytes() + shape.Bytes())
	if !ok {
		return nil
	}
	defer refund()
	next, err := pixels.NewShared(shape)
	if err != nil {
		return nil
	}
	fill(next)
	return next
}

// dark reports whether an image is too dark to be paper. Then its mask, which decoding
// leaves out, may be what makes it legible.
func dark(img *pixels.Image) bool {
	const stride = 101
	sum := 0
	for i := 0; i < len(img.Pix); i += stride {
		sum += int(img.Pix[i])
	}
	return sum < 96*(len(img.Pix)/stride+1)
}
