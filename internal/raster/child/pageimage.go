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

// pageImage is a page that is one image. Decoding that is several times quicker than drawing
// the page, and gives the pixels that the scanner made.
type pageImage struct {
	image   pdfium.Object
	samples pdfium.Samples
	as      pixels.Orientation
	// frame is the page's size in the image's pixels, and bounds is where in it the image lies.
	frame  protocol.Size
	bounds image.Rectangle
}

// soleImage is nil unless the page's only image lies on it squarely, with square pixels.
func soleImage(page *pdfium.Page, s scan) *pageImage {
	const slack = 0.002 // of the page's size: about a point
	if !s.only || s.images != 1 || s.largest.Blended() ||
		s.largest.Clipped().Intersect(page.Box).Area() < (s.coverage-4*slack)*page.Box.Area() {
		return nil
	}
	m := s.largest.Matrix().Then(page.ToUser(1, 1).Invert())
	pic := &pageImage{image: s.largest}
	// An image's first row is at the top of its unit square, where y is 1.
	switch {
	case max(math.Abs(m[1]), math.Abs(m[2])) < slack:
		pic.as = orientation(false, m[0] < 0, m[3] > 0)
	case max(math.Abs(m[0]), math.Abs(m[3])) < slack:
		pic.as = orientation(true, m[2] > 0, m[1] < 0)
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
	shown := pic.as.Shape(pic.stored())
	pic.frame[0], pic.bounds.Min.X = span(shown.Width, box[0], box[2])
	pic.frame[1], pic.bounds.Min.Y = span(shown.Height, box[1], box[3])
	pic.bounds.Max = pic.bounds.Min.Add(image.Pt(shown.Width, shown.Height))
	width, height := page.Size()
	if math.Abs(float64(pic.frame[0])*height/(float64(pic.frame[1])*width)-1) > 0.01 {
		return nil
	}
	if pic.samples = s.largest.Samples(); pic.samples == pdfium.SamplesUnknown {
		return nil
	}
	return pic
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

func (pic *pageImage) stored() pixels.Shape {
	width, height := pic.image.Pixels()
	return pixels.Shape{Width: width, Height: height, Channels: pic.channels()}
}

// fits reports whether neither the page nor its image has more than so many pixels.
func (pic *pageImage) fits(most float64) bool {
	return max(pic.frame.Pixels(), protocol.Size{pic.bounds.Dx(), pic.bounds.Dy()}.Pixels()) <= most
}

func (pic *pageImage) channels() int {
	if pic.samples == pdfium.SamplesColour {
		return pixels.RGB
	}
	return pixels.Grey
}

// decodeAsFile treats a scan as it would the same JPEG or PNG by itself, which gives the same
// text, in less time and memory than pdfium takes. It gives nil for what it cannot decode.
func (c *call) decodeAsFile(page *pdfium.Page, pic *pageImage) (img *pixels.Image) {
	if pic == nil || pic.samples == pdfium.SamplesStencil || pic.image.Filters() != 1 {
		return nil
	}
	decoder := map[pdfium.Codec]func(*pdfium.Page, []byte, pixels.Shape) *pixels.Image{
		pdfium.JPEG: c.decodeJPEG, pdfium.Deflate: c.decodeDeflated,
	}[pic.image.Codec()]
	if decoder == nil {
		return nil
	}
	pic.image.WithData(func(data []byte) { img = decoder(page, data, pic.stored()) })
	if img != nil && pic.as != pixels.Upright {
		img = redraw(page, img, pic.as.Shape(img.Shape), func(turned *pixels.Image) {
			for y := range img.Height {
				pic.as.PutRow(turned, y, img.Row(y))
			}
		})
	}
	return pic.toPage(page, img)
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
	release, ok := page.Reserve(frames[0].Bytes(size[0], size[1]))
	if !ok {
		return nil
	}
	defer release()
	img, _ := c.decodeFrame(src, frames[0], size) // pdfium gets its turn
	return img
}

// decodeDeflated guesses at PNG's rows, for pdfium does not tell. A wrong guess usually fails at the first byte.
func (c *call) decodeDeflated(page *pdfium.Page, data []byte, stored pixels.Shape) *pixels.Image {
	const rowsHeld = 8
	release, ok := page.Reserve(stored.Bytes() + rowsHeld*int64(stored.Stride()))
	if !ok {
		return nil
	}
	defer release()
	img, _ := decode.PNGRows(c.ctx, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), stored, c.Target.Colour)
	return img
}

// decode has pdfium decode the scan. It gives nil if the page has to be drawn after all.
func (pic *pageImage) decode(page *pdfium.Page) *pixels.Image {
	if pic == nil {
		return nil
	}
	img, err := pic.image.Decode(pic.as)
	if err != nil {
		return nil
	}
	if pic.samples == pdfium.SamplesStencil {
		for i := range img.Pix {
			img.Pix[i] ^= 0xff
		}
	}
	return pic.toPage(page, img)
}

// toPage turns the decoded image into the page, with its margins or its crop, or else gives nil.
func (pic *pageImage) toPage(page *pdfium.Page, img *pixels.Image) *pixels.Image {
	if img == nil || image.Pt(img.Width, img.Height) != pic.bounds.Size() || dark(img) {
		img.Close()
		return nil
	}
	whole := image.Rect(0, 0, pic.frame[0], pic.frame[1])
	if pic.bounds == whole {
		return img
	}
	return redraw(page, img, pixels.Shape{Width: pic.frame[0], Height: pic.frame[1], Channels: img.Channels}, func(paper *pixels.Image) {
		blank, shown := bytes.Repeat([]byte{0xff}, paper.Stride()), pic.bounds.Intersect(whole)
		for y := range paper.Height {
			copy(paper.Row(y), blank)
			if shown.Min.Y <= y && y < shown.Max.Y {
				copy(paper.Row(y)[shown.Min.X*img.Channels:], img.Row(y - pic.bounds.Min.Y)[(shown.Min.X-pic.bounds.Min.X)*img.Channels:])
			}
		}
	})
}

// redraw closes an image once another has been filled from it. It gives nil if there is no room for both.
func redraw(page *pdfium.Page, img *pixels.Image, shape pixels.Shape, fill func(*pixels.Image)) *pixels.Image {
	defer img.Close()
	release, ok := page.Reserve(img.Bytes() + shape.Bytes())
	if !ok {
		return nil
	}
	defer release()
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
