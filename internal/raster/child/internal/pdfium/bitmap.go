package pdfium

import (
	"errors"
	"image"

	"quire/internal/document/pixels"
)

// ErrImage is an image that pdfium cannot decode.
var ErrImage = errors.New("an image cannot be decoded")

// pdfium's bitmap formats.
const (
	formatGrey = 1
	formatBGR  = 2
	formatBGRA = 4
)

// Render draws the part window of the page, with its annotations and form values, as it
// is when stretched to whole. The image is shared, and grey unless it has any colour.
func (p *Page) Render(whole image.Point, window image.Rectangle, colour bool) (*pixels.Image, error) {
	format := uint32(formatGrey)
	switch {
	case colour && p.form != 0:
		format = formatBGRA // without alpha, form values get the coloured fringes of an LCD
	case colour:
		format = formatBGR
	}
	width, height := uint32(window.Dx()), uint32(window.Dy())
	canvas := p.call("FPDFBitmap_CreateEx", width, height, format, 0, 0)
	const white, withAnnotations, smallImageCache = 0xffffffff, 0x01, 0x200
	p.call("FPDFBitmap_FillRect", canvas, 0, 0, width, height, white)
	viewport := []uint32{
		canvas, p.page, uint32(-window.Min.X), uint32(-window.Min.Y), uint32(whole.X), uint32(whole.Y),
		0, withAnnotations | smallImageCache,
	}
	p.call("FPDF_RenderPageBitmap", viewport...)
	if p.form != 0 {
		p.call("FPDF_FFLDraw", append([]uint32{p.form}, viewport...)...)
	}
	return p.export(canvas, pixels.Upright)
}

// Decode gives an image's own pixels, without its mask, in the way that Render does. A stencil is white where it paints.
func (o Object) Decode(as pixels.Orientation) (*pixels.Image, error) {
	return o.p.export(o.p.call("FPDFImageObj_GetBitmap", uint32(o.ID)), as)
}

// Opaque reports whether an image hides most of what lies under it. It decodes the image.
func (o Object) Opaque() bool {
	p := o.p
	handle := p.call("FPDFImageObj_GetRenderedBitmap", p.handle, p.page, uint32(o.ID))
	defer p.call("FPDFBitmap_Destroy", handle)
	b, ok := p.bitmap(handle)
	if !ok || b.format != formatBGRA {
		return ok
	}
	solid := 0
	for y := range b.height {
		for row := b.row(y); len(row) > 0; row = row[b.depth:] {
			if row[3] > 0xf0 {
				solid++
			}
		}
	}
	return 2*solid > b.width*b.height
}

// bitmap is a view of pixels inside the instance.
type bitmap struct {
	data                         []byte
	at, format                   uint32
	width, height, stride, depth int
}

func (in *instance) bitmap(handle uint32) (bitmap, bool) {
	b := bitmap{
		at:     in.call("FPDFBitmap_GetBuffer", handle),
		format: in.call("FPDFBitmap_GetFormat", handle),
		width:  in.number("FPDFBitmap_GetWidth", handle),
		height: in.number("FPDFBitmap_GetHeight", handle),
		stride: in.number("FPDFBitmap_GetStride", handle),
		depth:  4,
	}
	switch b.format {
	case formatGrey:
		b.depth = 1
	case formatBGR:
		b.depth = 3
	}
	b.data = in.view(b.at, b.stride*b.height)
	return b, in.Err() == nil && b.at != 0 && b.width > 0 && b.height > 0 && b.stride >= b.width*b.depth
}

func (b bitmap) row(y int) []byte { return b.data[y*b.stride:][:b.width*b.depth] }

// coloured allows for the noise that JPEG adds to a grey picture.
func (b bitmap) coloured() bool {
	const noise = 6
	for y := 0; y < b.height && b.depth > 1; y++ {
		for row := b.row(y); len(row) >= 3; row = row[b.depth:] {
			if max(row[0], row[1], row[2])-min(row[0], row[1], row[2]) > noise {
				return true
			}
		}
	}
	return false
}

// export moves a bitmap to shared memory. It gives back the rows that it has copied as
// it goes, so that the pixels are not held twice.
func (in *instance) export(handle uint32, as pixels.Orientation) (*pixels.Image, error) {
	defer in.call("FPDFBitmap_Destroy", handle)
	b, ok := in.bitmap(handle)
	if !ok {
		return nil, ErrImage
	}
	shape := as.Shape(pixels.Shape{Width: b.width, Height: b.height, Channels: pixels.Grey})
	if b.coloured() {
		shape.Channels = pixels.RGB
	}
	if as.Sideways() {
		// Now the first row touches all of the copy.
		release, ok := in.Reserve(shape.Bytes())
		if !ok {
			return nil, ErrImage
		}
		defer release()
	}
	img, err := pixels.NewShared(shape)
	if err != nil {
		return nil, err
	}
	band := max(1, 1<<20/b.stride)
	for y := range b.height {
		at, step := as.RowOffset(shape, y)
		b.copyRow(img, at, step, y)
		if (y+1)%band == 0 {
			in.mem.discard(b.at+uint32((y+1-band)*b.stride), band*b.stride)
		}
	}
	return img, nil
}

func (b bitmap) copyRow(img *pixels.Image, at, step, y int) {
	to, from := img.Pix, b.row(y)
	switch {
	case b.depth == 1 && step == 1:
		copy(to[at:], from)
	case img.Channels == pixels.Grey:
		for i := min(1, b.depth-1); i < len(from); i, at = i+b.depth, at+step {
			to[at] = from[i]
		}
	default:
		for ; len(from) >= 3; from, at = from[b.depth:], at+step {
			to[at], to[at+1], to[at+2] = from[2], from[1], from[0]
		}
	}
}
