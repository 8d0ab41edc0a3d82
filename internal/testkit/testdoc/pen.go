package testdoc

import (
	"bytes"
	"math"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

// Pen draws on an image in colour, 3 pixels wide.
type Pen struct {
	Image *pixels.Image
	Ink   [3]byte
}

// Letter is a blue pen over an A4 page at 200 DPI, with prose on its upper part. Each of its words is a line.
func Letter() (Pen, []document.Line) {
	const pixelsPerPoint = 200.0 / 72
	page := Prose(1, 20)
	page.Width, page.Height = 595, 842
	var lines []document.Line
	for _, word := range page.Words() {
		quad := document.Transform{pixelsPerPoint, 0, 0, pixelsPerPoint, 0, 0}.ApplyQuad(word.Box.Quad())
		lines = append(lines, document.Line{Text: word.Text, Quad: quad, Conf: 1, Words: []document.Word{{Text: word.Text, Quad: quad, Conf: 1}}})
	}
	img := page.Image()
	if img.Channels == pixels.Grey {
		grey := img.Pix
		img = &pixels.Image{Shape: pixels.Shape{Width: img.Width, Height: img.Height, Channels: pixels.RGB}}
		for _, level := range grey {
			img.Pix = append(img.Pix, level, level, level)
		}
	}
	return Pen{img, [3]byte{40, 60, 190}}, lines
}

// Stroke draws the path that at traces from 0 to 1.
func (p Pen) Stroke(at func(t float64) (x, y float64)) {
	const steps = 6000
	for i := range steps {
		x, y := at(float64(i) / steps)
		for dot := range 9 {
			copy(p.Image.Row(int(y) + dot/3 - 1)[(int(x)+dot%3-1)*pixels.RGB:], p.Ink[:])
		}
	}
}

// Lines joins points.
func (p Pen) Lines(points ...document.Point) {
	for i, to := range points[1:] {
		p.Stroke(func(t float64) (float64, float64) {
			at := document.Between(points[i], to, t)
			return at[0], at[1]
		})
	}
}

// Ellipse draws one about a centre.
func (p Pen) Ellipse(x, y, halfWidth, halfHeight float64) {
	p.Stroke(func(t float64) (float64, float64) {
		sin, cos := math.Sincos(2 * math.Pi * t)
		return x + halfWidth*cos, y + halfHeight*sin
	})
}

// Stamp draws two rings, with letters between them.
func (p Pen) Stamp(x, y, halfWidth, halfHeight float64) {
	const letters = 18
	p.Ellipse(x, y, halfWidth, halfHeight)
	p.Ellipse(x, y, 0.6*halfWidth, 0.6*halfHeight)
	for i := range letters {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / letters)
		p.Ellipse(x+0.8*halfWidth*cos, y+0.8*halfHeight*sin, 9, 9)
	}
}

// Sign draws slanting loops that start at a point, and take up some 420 by 120 pixels.
func (p Pen) Sign(x, y float64) {
	p.Stroke(func(t float64) (float64, float64) {
		rise := (60 - 40*t) * math.Sin(45*t)
		return x + 400*t + 15*math.Cos(45*t) - 0.3*rise, y + rise
	})
}

// PNG is the image as a file.
func (p Pen) PNG() []byte {
	var file bytes.Buffer
	_ = pixels.EncodePNG(&file, p.Image) // a buffer takes all
	return file.Bytes()
}
