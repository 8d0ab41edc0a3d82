// Package pixels holds page images, on the heap or in memory that workers share.
package pixels

import (
	"image"
	"image/color"
	"os"
)

// The channel counts that an Image can have.
const (
	Grey = 1
	RGB  = 3
)

// Shape is all that a process needs, besides the file, to map a shared Image.
type Shape struct {
	Width    int `json:"width"`
	Height   int `json:"height"`
	Channels int `json:"channels"`
}

// Bytes is the memory that an image of this shape takes.
func (s Shape) Bytes() int64 { return int64(s.Width) * int64(s.Height) * int64(s.Channels) }

// Stride is the length of one row in bytes.
func (s Shape) Stride() int { return s.Width * s.Channels }

// Image is an opaque picture with 8 bits a channel and no padding between rows.
type Image struct {
	Shape
	Pix []byte

	file *os.File // nil on the heap
}

// New makes a black image on the heap.
func New(shape Shape) *Image {
	return &Image{Shape: shape, Pix: make([]byte, shape.Bytes())}
}

// Row is the pixels of row y.
func (m *Image) Row(y int) []byte { return m.Pix[y*m.Stride() : (y+1)*m.Stride()] }

// Luma is the grey level of a colour.
func Luma(r, g, b byte) byte { return byte((77*uint(r) + 150*uint(g) + 29*uint(b)) >> 8) }

// Std is a view of the image for the standard library's encoders. It shares Pix.
func (m *Image) Std() image.Image {
	if m.Channels == Grey {
		return &image.Gray{Pix: m.Pix, Stride: m.Width, Rect: image.Rect(0, 0, m.Width, m.Height)}
	}
	return rgbView{m}
}

type rgbView struct{ m *Image }

func (v rgbView) ColorModel() color.Model { return color.RGBAModel }
func (v rgbView) Bounds() image.Rectangle { return image.Rect(0, 0, v.m.Width, v.m.Height) }
func (v rgbView) Opaque() bool            { return true }

func (v rgbView) At(x, y int) color.Color {
	p := v.m.Row(y)[x*RGB:]
	return color.RGBA{R: p[0], G: p[1], B: p[2], A: 0xff}
}

// inkBelow is the grey level under which a pixel counts as ink.
const inkBelow = 200

// Ink is the share of the image's pixels, from 0 to 1, that are darker than paper.
func Ink(m *Image) float64 {
	if len(m.Pix) == 0 {
		return 0
	}
	// The subtraction borrows for a dark pixel; counting borrows needs no branch.
	var dark uint
	if m.Channels == Grey {
		for _, level := range m.Pix {
			dark += uint((uint32(level) - inkBelow) >> 31)
		}
	} else {
		for p := m.Pix; len(p) >= RGB; p = p[RGB:] {
			dark += uint((uint32(Luma(p[0], p[1], p[2])) - inkBelow) >> 31)
		}
	}
	return float64(dark) / float64(m.Width*m.Height)
}
