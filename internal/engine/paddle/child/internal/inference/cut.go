package inference

import (
	"math"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

// cut fills the strip with one channel of what lies under the quad, taken as a parallelogram.
func (s *strip) cut(img *pixels.Image, q document.Quad, channel int) {
	s.width = int(min(longestStrip, max(1, math.Round(float64(s.height)*q.Length()/q.Thickness()))))
	g := s.toPage(q)
	// Large print is sampled several times a pixel, or thin strokes would fall between samples.
	shrink := q.Thickness() / float64(s.height)
	switch {
	case shrink < 1.7 && s.cutLevel(img, channel, g):
	case shrink >= 1.7 && shrink < 3.6 && s.cutLevelAndHalve(img, channel, q):
	default:
		s.cutAnyWay(img, channel, g, int(min(4, max(1, shrink+0.3))))
	}
	s.measure()
	if frame := (document.Box{0, 0, float64(img.Width), float64(img.Height)}); frame.Union(q.Box()) != frame {
		s.paperOver(frame, g)
		s.measure()
	}
	s.findEdges()
}

// toPage maps the strip's pixels to where they lie on the page, if it is laid over q.
func (s *strip) toPage(q document.Quad) document.Transform {
	return document.Transform{1 / float64(s.width), 0, 0, 1 / float64(s.height), 0, 0}.Then(document.UnitSquareTo(q))
}

// cutLevelAndHalve is cutLevel at twice the size, with each four pixels then made one.
func (s *strip) cutLevelAndHalve(img *pixels.Image, channel int, q document.Quad) bool {
	width, height := s.width, s.height
	s.width, s.height = 2*width, 2*height
	level := s.cutLevel(img, channel, s.toPage(q))
	if s.width, s.height = width, height; !level {
		return false
	}
	// halved is the four rows that two neighbouring words come to.
	halved := func(words []uint64) uint64 {
		a, b := words[0], words[1]
		sums := (a&evenBytes + a>>8&evenBytes + b&evenBytes + b>>8&evenBytes + 0x0002000200020002) >> 2 & evenBytes
		sums = (sums | sums>>8) & 0x0000ffff0000ffff
		return (sums | sums>>16) & 0xffffffff
	}
	for b := range height / bandRows {
		upper, lower, out := s.pix[4*b*width:], s.pix[(4*b+2)*width:], s.pix[b*width:][:width]
		for x := range out {
			out[x] = halved(upper[2*x:]) | halved(lower[2*x:])<<32
		}
	}
	s.pix = s.pix[:width*height/bandRows]
	return true
}

// paperOver puts paper, and not the smear of the page's edge, wherever the strip is off the page.
func (s *strip) paperOver(page document.Box, g document.Transform) {
	for y := range s.height {
		words, shift := s.bandOf(y), y%bandRows*8
		for x := range words {
			if !page.Contains(g.Apply(document.Point{float64(x) + 0.5, float64(y) + 0.5})) {
				words[x] = words[x]&^(0xff<<shift) | uint64(s.paper)<<shift
			}
		}
	}
}

// one is a pixel, in the positions that are stepped through.
const one = 1 << 24

// cutLevel cuts a line that is all but level, several times as fast as cutAnyWay, and
// reports false for any other. It takes the strip's columns straight down the page,
// which slants the print by the line's tilt: far less than any italic.
func (s *strip) cutLevel(img *pixels.Image, channel int, g document.Transform) bool {
	const steepest, largestWindow = 0.035, 1 << 20
	along, down := document.Point{g[0], g[1]}, document.Point{g[2], g[3]}
	if !(math.Abs(along[1]) < steepest*along[0] && math.Abs(down[0]) < steepest*down[1]) {
		return false
	}
	height, slope := float64(s.height), along[1]/along[0]
	rowStep := down[1] - slope*down[0]
	// From here on, a pixel's position is that of its centre.
	start := g.Apply(document.Point{0.5, height / 2})
	firstX := start[0] - 0.5
	left := int(math.Floor(firstX))
	words := (int(float64(s.width)*along[0])+2)/8 + 1
	firstY := start[1] - 0.5 - (height-1)*rowStep/2 + slope*(float64(left)+3.5-firstX)
	rise := slope * 8 * float64(words)
	top := int(math.Floor(firstY+min(0, rise))) - 1
	rows := int(height*rowStep+math.Abs(rise)) + 5
	if 8*words*rows > largestWindow {
		return false
	}
	s.pix = resized(s.pix, s.width*s.height/bandRows)
	s.window, s.source = resized(s.window, words*rows), resized(s.source, 8*words)
	for y := range rows {
		copyChannel(s.window[y*words:][:words], img, channel, left, top+y)
	}

	for y := 0; y < s.height; y += bandRows {
		for k := range bandRows {
			position := int((firstY - float64(top) + float64(y+k)*rowStep) * one)
			sampleRow(s.source[k:], s.window, words, position, int(8*slope*one))
		}
		s.source.transpose()
		position, step, out := int((firstX-float64(left))*one), int(along[0]*one), s.bandOf(y)
		for x, source := 0, s.source; x < len(out); x, position = x+1, position+step {
			out[x] = between(source[position>>24], source[position>>24+1], uint64(position>>16&0xff))
		}
	}
	return true
}

// sampleRow fills every eighth word of out, along a path through a window of so many words a row.
func sampleRow(out band, window []uint64, words, y, dy int) {
	for x := range words {
		at := y>>24*words + x
		out[x*bandRows] = between(window[at], window[at+words], uint64(y>>16&0xff))
		y += dy
	}
}

// copyChannel packs one channel of a stretch of a row into words. Beyond the image, the edge repeats.
func copyChannel(words []uint64, img *pixels.Image, channel, left, y int) {
	row := img.Row(min(max(y, 0), img.Height-1))[channel:]
	for i := range words {
		switch x := left + 8*i; {
		case x < 0 || x+8 > img.Width:
			words[i] = 0
			for k := range 8 {
				words[i] |= uint64(row[min(max(x+k, 0), img.Width-1)*img.Channels]) << (8 * k)
			}
		case img.Channels == pixels.Grey:
			words[i] = wordAt(row, x)
		default:
			p := (*[22]byte)(row[3*x:])
			words[i] = uint64(p[0]) | uint64(p[3])<<8 | uint64(p[6])<<16 | uint64(p[9])<<24 |
				uint64(p[12])<<32 | uint64(p[15])<<40 | uint64(p[18])<<48 | uint64(p[21])<<56
		}
	}
}

// cutAnyWay cuts a line of any direction, a pixel at a time.
func (s *strip) cutAnyWay(img *pixels.Image, channel int, g document.Transform, samples int) {
	s.pix, s.sums = resized(s.pix, s.width*s.height/bandRows), resized(s.sums, s.width)
	clear(s.pix)
	for y := range s.height {
		clear(s.sums)
		for i := range samples {
			// The samples lie on the pixel's diagonal, which covers both directions with so few.
			offset := (float64(i) + 0.5) / float64(samples)
			addSamples(s.sums, img, channel, g.Apply(document.Point{offset, float64(y) + offset}), document.Point{g[0], g[1]})
		}
		words, shift, share := s.bandOf(y), y%bandRows*8&63, uint64(1<<16/samples+1)
		for x, sum := range s.sums {
			words[x] |= uint64(sum) * share >> 16 << shift
		}
	}
}

// addSamples adds to each sum one interpolated sample along a straight path. Beyond the image, the edge repeats.
func addSamples(sums []uint16, img *pixels.Image, channel int, start, step document.Point) {
	x, y := int((start[0]-0.5)*one), int((start[1]-0.5)*one)
	dx, dy := int(step[0]*one), int(step[1]*one)
	lastX, lastY := max(0, (img.Width-1)*one-1), max(0, (img.Height-1)*one-1)
	pix, stride, channels := img.Pix[channel:], img.Stride(), img.Channels
	right, below := channels*min(1, img.Width-1), stride*min(1, img.Height-1)
	for i := range sums {
		cx, cy := min(max(x, 0), lastX), min(max(y, 0), lastY)
		at := cy>>24*stride + cx>>24*channels
		sums[i] += blend(pix[at], pix[at+right], pix[at+below], pix[at+below+right], cx, cy)
		x, y = x+dx, y+dy
	}
}

// blend interpolates between four pixels, at a position that has 24 bits of fraction.
func blend(a, b, c, d uint8, x, y int) uint16 {
	fx, fy := x>>16&0xff, y>>16&0xff
	top, bottom := int(a)<<8+(int(b)-int(a))*fx, int(c)<<8+(int(d)-int(c))*fx
	return uint16((top<<8 + (bottom-top)*fy + 1<<15) >> 16)
}
