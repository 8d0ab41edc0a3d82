package decode

import (
	"cmp"
	"encoding/binary"
	"image/color"
	"slices"

	"quire/internal/document/pixels"
)

// model is what a pixel's first samples mean.
type model int

const (
	modelGrey    model = iota
	modelInk           // grey, with 0 for white
	modelPalette       // an index
	modelRGB
	modelCMYK
	modelInverseCMYK // with 0 for full ink
)

func (m model) samples() int {
	switch m {
	case modelRGB:
		return 3
	case modelCMYK, modelInverseCMYK:
		return 4
	default:
		return 1
	}
}

// layout is how a format packs a row of pixels.
type layout struct {
	model   model
	bits    int // in a sample
	samples int // in a pixel, including alpha and any that are ignored
	// alpha means that the sample after the model's is opacity.
	alpha, premultiplied bool
	littleEndian         bool
	// top is the highest value of a sample, if that is not all ones.
	top     int
	palette []color.NRGBA
	// key is the colour that stands for transparent, in 8-bit samples, or nil.
	key []byte
}

func (l layout) rowBytes(width int) int { return (width*l.samples*l.bits + 7) / 8 }

// channels is the number in a converted row.
func (l layout) channels() int {
	switch {
	case l.alpha || l.key != nil || slices.ContainsFunc(l.palette, func(c color.NRGBA) bool { return c.A != 0xff }):
		return rgba
	case l.model.samples() > 1 || slices.ContainsFunc(l.palette, func(c color.NRGBA) bool { return c.R != c.G || c.G != c.B }):
		return pixels.RGB
	default:
		return pixels.Grey
	}
}

// converter turns packed rows into those that a canvas takes. Each is valid until the next.
func (l layout) converter(width int) func(packed []byte) []byte {
	narrow, channels := l.narrower(width), l.channels()
	if l.samples == channels && !l.premultiplied && (l.model == modelGrey || l.model == modelRGB) && l.key == nil && l.bits > 1 {
		return narrow
	}
	var colours [256][rgba]byte // by the first sample, for models that have only one
	for i := range colours {
		level := byte(i)
		if l.model == modelInk {
			level = ^level
		}
		colours[i] = [rgba]byte{level, level, level, 0xff}
	}
	for i, c := range l.palette[:min(len(l.palette), len(colours))] {
		colours[i] = [rgba]byte{c.R, c.G, c.B, c.A}
	}
	out := make([]byte, (width+8)*channels) // with room to write whole words
	switch {
	case l.samples == 1 && channels == pixels.Grey && l.bits == 1:
		return bilevelConverter(out[:width], colours[0][0], colours[l.level(1)][0])
	case l.samples == 1 && channels == pixels.Grey:
		return func(packed []byte) []byte {
			for x, index := range narrow(packed) {
				out[x] = colours[index][0]
			}
			return out[:width]
		}
	}
	return func(packed []byte) []byte {
		samples := narrow(packed)
		for x := range width {
			*(*[rgba]byte)(out[x*channels:]) = l.pixel(samples[x*l.samples:], &colours)
		}
		return out[:width*channels]
	}
}

func (l *layout) pixel(s []byte, colours *[256][rgba]byte) [rgba]byte {
	p := colours[s[0]]
	switch l.model {
	case modelRGB:
		p[0], p[1], p[2] = s[0], s[1], s[2]
	case modelCMYK:
		p[0], p[1], p[2] = color.CMYKToRGB(s[0], s[1], s[2], s[3])
	case modelInverseCMYK:
		p[0], p[1], p[2] = color.CMYKToRGB(^s[0], ^s[1], ^s[2], ^s[3])
	}
	switch {
	case l.alpha:
		p[3] = s[l.model.samples()]
	case l.key != nil && string(s[:len(l.key)]) == string(l.key):
		p[3] = 0
	}
	if l.premultiplied && 0 < p[3] && p[3] < 0xff {
		for i := range 3 {
			p[i] = byte(min(int(p[i])*0xff/int(p[3]), 0xff))
		}
	}
	return p
}

// bilevelConverter writes eight pixels at a time. Out must have room for that.
func bilevelConverter(out []byte, zero, one byte) func([]byte) []byte {
	var eights [256]uint64
	for packed := range eights {
		for bit := range 8 {
			eights[packed] = eights[packed]<<8 | uint64([2]byte{zero, one}[packed>>bit&1])
		}
	}
	return func(packed []byte) []byte {
		for i, eight := range packed {
			binary.LittleEndian.PutUint64(out[8*i:8*i+8], eights[eight])
		}
		return out
	}
}

// level is a sample in 8 bits. An index stays as it is.
func (l layout) level(sample int) byte {
	if l.model == modelPalette {
		return byte(sample)
	}
	top := cmp.Or(l.top, 1<<l.bits-1)
	return byte((min(sample, top)*0xff + top/2) / top)
}

// narrower turns packed rows into a byte for each sample.
func (l layout) narrower(width int) func(packed []byte) []byte {
	if l.bits == 8 && l.top == 0 {
		return func(packed []byte) []byte { return packed }
	}
	out := make([]byte, width*l.samples)
	if size, high := l.bits/8, 0; l.bits%8 == 0 && l.top == 0 {
		if l.littleEndian {
			high = size - 1
		}
		return func(packed []byte) []byte {
			for i := range out {
				out[i] = packed[i*size+high]
			}
			return out
		}
	}
	levels := make([]byte, 1<<l.bits) // at most 16 bits here
	for sample := range levels {
		levels[sample] = l.level(sample)
	}
	return func(packed []byte) []byte {
		word, count := 0, 0
		for i := range out {
			for ; count < l.bits; count += 8 {
				word, packed = word<<8|int(packed[0]), packed[1:]
			}
			count -= l.bits
			out[i] = levels[word>>count&(len(levels)-1)]
		}
		return out
	}
}
