package testdoc

import (
	"bytes"
	"image"
	"image/draw"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"

	"quire/internal/document/pixels"
)

const jpegQuality = 85

// Image draws the page in black on white, as a grey image on the heap.
func (p Page) Image() *pixels.Image {
	p = p.complete()
	scale := p.DPI / pointsPerInch
	toPixels := func(points float64) int { return int(math.Round(points * scale)) }
	img := pixels.New(pixels.Shape{Width: toPixels(p.Width), Height: toPixels(p.Height), Channels: pixels.Grey})
	for i := range img.Pix {
		img.Pix[i] = 0xff
	}
	typeface := newTypeface()
	face := must(opentype.NewFace(typeface.font, &opentype.FaceOptions{Size: p.FontSize, DPI: p.DPI}))
	masks := map[rune]*image.Alpha{}
	for i, line := range p.Lines {
		at := p.origin(i)
		for _, r := range line {
			if masks[r] == nil {
				masks[r] = glyphMask(face, r)
			}
			stamp(img, masks[r], image.Pt(toPixels(at[0]), toPixels(at[1])))
			at[0] += typeface.width(string(r)) * p.FontSize
		}
	}
	return img
}

// SharedImage is Image in memory that a worker can map. The caller closes it.
func (p Page) SharedImage() *pixels.Image {
	img := p.Image()
	shared := must(pixels.NewShared(img.Shape))
	copy(shared.Pix, img.Pix)
	return shared
}

// PNG is the page as a PNG file.
func (p Page) PNG() []byte { return PNG(p.Image()) }

// JPEG is the page as a JPEG file.
func (p Page) JPEG() []byte { return JPEG(p.Image()) }

// PNG is an image as a PNG file.
func PNG(img *pixels.Image) []byte {
	var file bytes.Buffer
	check(pixels.EncodePNG(&file, img))
	return file.Bytes()
}

// JPEG is an image as a JPEG file.
func JPEG(img *pixels.Image) []byte {
	var file bytes.Buffer
	check(pixels.EncodeJPEG(&file, img, jpegQuality))
	return file.Bytes()
}

// glyphMask is a copy of a glyph's coverage, placed around its origin.
func glyphMask(face font.Face, r rune) *image.Alpha {
	bounds, coverage, from, _, _ := face.Glyph(fixed.Point26_6{}, r)
	mask := image.NewAlpha(bounds)
	draw.Draw(mask, bounds, coverage, from, draw.Src)
	return mask
}

func stamp(img *pixels.Image, mask *image.Alpha, origin image.Point) {
	area := mask.Rect.Add(origin).Intersect(image.Rect(0, 0, img.Width, img.Height))
	for y := area.Min.Y; y < area.Max.Y; y++ {
		row := img.Row(y)
		for x := area.Min.X; x < area.Max.X; x++ {
			row[x] = min(row[x], ^mask.AlphaAt(x-origin.X, y-origin.Y).A)
		}
	}
}

// typeface measures the Go font.
type typeface struct {
	font     *sfnt.Font
	advances map[rune]float64
}

func newTypeface() typeface {
	return typeface{font: must(sfnt.Parse(goregular.TTF)), advances: map[rune]float64{}}
}

func (t typeface) glyph(r rune) sfnt.GlyphIndex { return must(t.font.GlyphIndex(nil, r)) }

// width is the advance of text, in font sizes.
func (t typeface) width(text string) (total float64) {
	const em = 1000
	for _, r := range text {
		advance, known := t.advances[r]
		if !known {
			advance = float64(must(t.font.GlyphAdvance(nil, t.glyph(r), fixed.I(em), font.HintingNone)).Round()) / em
			t.advances[r] = advance
		}
		total += advance
	}
	return total
}
