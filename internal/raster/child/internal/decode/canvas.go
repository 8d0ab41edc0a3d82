package decode

import (
	"context"
	"encoding/binary"
	"errors"
	"io"

	"quire/internal/document/pixels"
)

const (
	black = 0
	white = 255
	rgba  = 4 // channels

	// strongColour is the gap between red, green and blue, averaged over a small
	// patch, above which a page keeps its colour. Yellowed paper stays under it.
	strongColour = 64
)

// errColour stops the painting of a grey canvas that has met strong colour.
var errColour = errors.New("the picture needs colour")

// style is what a canvas makes of colour and of transparency.
type style struct {
	colour bool
	paper  byte
}

func (s style) channels() int {
	if s.colour {
		return pixels.RGB
	}
	return pixels.Grey
}

// canvas takes a picture's rows, and passes them on, opaque and in its style.
type canvas struct {
	style
	ctx     context.Context
	emit    func(row []byte)
	outline outline

	width, y  int
	flat, row []byte
}

// newPage makes a shared image, and a canvas that scales and turns its rows into it.
func newPage(pic *picture, shape pixels.Shape, style style) (*canvas, *pixels.Image, error) {
	shape.Channels = style.channels()
	img, err := pixels.NewShared(shape)
	if err != nil {
		return nil, nil, err
	}
	source, scaled := pixels.Shape{Width: pic.width, Height: pic.height, Channels: shape.Channels}, pic.orientation.Shape(shape)
	scaler := pixels.NewScaler(source, scaled.Width, scaled.Height, pixels.Area,
		func(y int, row []byte) { pic.orientation.PutRow(img, y, row) })
	return newCanvas(pic, style, scaler.Push), img, nil
}

func newCanvas(pic *picture, style style, emit func(row []byte)) *canvas {
	return &canvas{style: style, ctx: pic.ctx, emit: emit, width: pic.width, row: make([]byte, pic.width*style.channels())}
}

// readRows puts rows that are packed in a layout, as read fills them in.
func (c *canvas) readRows(l layout, count int, read func(packed []byte) error) error {
	packed, convert := make([]byte, l.rowBytes(c.width)), l.converter(c.width)
	for range count {
		if err := read(packed); err != nil {
			return err
		}
		if err := c.put(convert(packed)); err != nil {
			return err
		}
	}
	return nil
}

func filledFrom(in io.Reader) func([]byte) error {
	return func(row []byte) error {
		_, err := io.ReadFull(in, row)
		return err
	}
}

// put takes the next row, which is grey, RGB or RGB with straight alpha, as its length tells.
func (c *canvas) put(row []byte) error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	step := len(row) / c.width
	if step == rgba && !isOpaque(row) {
		row = c.flatten(row)
	} else {
		c.outline.pixels += c.width
	}
	c.y++
	switch {
	case step == c.channels():
	case c.colour:
		row = toRGB(c.row, row, step)
	case c.y%4 == 0 && hasColour(row, step):
		return errColour
	default:
		for x := range c.row {
			p := (*[3]byte)(row[x*step:])
			c.row[x] = pixels.Luma(p[0], p[1], p[2])
		}
		row = c.row
	}
	c.emit(row)
	return nil
}

func toRGB(out, row []byte, step int) []byte {
	if step == pixels.Grey {
		for x, level := range row {
			*(*[3]byte)(out[3*x:]) = [3]byte{level, level, level}
		}
		return out
	}
	for x := range len(out) / 3 {
		*(*[3]byte)(out[3*x:]) = [3]byte(row[x*step:])
	}
	return out
}

// hasColour looks at runs of pixels, in which the coloured fringes of scanned or
// smoothed letters cancel out.
func hasColour(row []byte, step int) bool {
	for run := min(16, len(row)/step); len(row) >= run*step; row = row[run*step:] {
		var r, g, b int
		for x := range run {
			p := (*[3]byte)(row[x*step:])
			r, g, b = r+int(p[0]), g+int(p[1]), b+int(p[2])
		}
		if max(r, g, b)-min(r, g, b) > run*strongColour {
			return true
		}
	}
	return false
}

func isOpaque(row []byte) bool {
	const alphas = 0xff000000_ff000000
	all := ^uint64(0)
	for rest := row; len(rest) >= 8; rest = rest[8:] {
		all &= binary.LittleEndian.Uint64(rest)
	}
	return all&alphas == alphas && row[len(row)-1] == 0xff
}

// flatten is a copy of the row, laid on the paper.
func (c *canvas) flatten(row []byte) []byte {
	c.outline.add(row)
	c.flat = append(c.flat[:0], row...)
	for p := c.flat; len(p) >= rgba; p = p[rgba:] {
		if alpha := uint(p[3]); alpha != 0xff {
			paper := uint(c.paper)*(0xff-alpha) + 0x7f
			p[0], p[1], p[2] = byte((uint(p[0])*alpha+paper)/0xff), byte((uint(p[1])*alpha+paper)/0xff), byte((uint(p[2])*alpha+paper)/0xff)
		}
	}
	return c.flat
}

// outline measures the opaque pixels that touch transparent ones. Those are what
// the paper must contrast with; text inside an opaque box can be read on any paper.
type outline struct {
	pixels, transparent int
	edges, luma         int
}

func (o *outline) add(row []byte) {
	const half = 0x80
	o.pixels += len(row) / rgba
	for before, p := row, row; len(p) >= rgba; before, p = p, p[rgba:] {
		if p[3] < half {
			o.transparent++
		}
		if (p[3] < half) != (before[3] < half) {
			opaque := p
			if p[3] < half {
				opaque = before
			}
			o.edges, o.luma = o.edges+1, o.luma+int(pixels.Luma(opaque[0], opaque[1], opaque[2]))
		}
	}
}

// isLight reports light marks on a transparent ground, as against a white sheet with a transparent margin.
func (o *outline) isLight() bool {
	const light = 160
	return o.transparent > o.pixels/3 && o.luma > light*o.edges
}
