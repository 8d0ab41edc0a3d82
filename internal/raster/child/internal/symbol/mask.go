package symbol

import (
	"encoding/binary"
	"math"
	"math/bits"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

const (
	// mostMaskPixels keeps a mask within 1.5 MiB. A larger page has every second or third pixel looked at.
	mostMaskPixels = 12e6
	wordBits       = 64
	// The level under which a pixel is ink is set for each tile, which is a word wide.
	tileRows = 32
)

// mask has a bit for each pixel that it looks at, which is set for ink.
type mask struct {
	img                   *pixels.Image
	step                  int // from one of its pixels to the next, in the image's
	width, height, stride int
	words                 []uint64
}

func newMask(img *pixels.Image) *mask {
	m := &mask{img: img, step: max(1, int(math.Ceil(math.Sqrt(float64(img.Width)*float64(img.Height)/mostMaskPixels))))}
	m.width, m.height = img.Width/m.step, img.Height/m.step
	m.stride = m.width/wordBits + 1 // so that every row ends in paper
	m.words = make([]uint64, m.stride*m.height)
	bars, levels := make([]byte, m.stride), make([]byte, m.stride*wordBits)
	for y := range m.height {
		if y%tileRows == 0 {
			for i := range bars {
				bars[i] = m.inkBelow(i*wordBits, y)
			}
		}
		if row, skip := img.Row(y * m.step)[img.Channels/2:], m.step*img.Channels; skip == 1 {
			copy(levels, row)
		} else {
			for x := range m.width {
				levels[x] = row[x*skip]
			}
		}
		words := m.row(y)
		for i, bar := range bars {
			words[i] = darkerThan(bar, (*[wordBits]byte)(levels[i*wordBits:]))
		}
		words[m.stride-1] &= 1<<(m.width%wordBits) - 1
	}
	return m
}

// inkBelow is the level that parts a tile's ink from its paper. It is nearer to the paper's, which keeps thin lines whole.
func (m *mask) inkBelow(left, top int) byte {
	const sampleEvery, darkestPaper, faintestInk, inkPercent = 5, 100, 40, 35
	darkest, lightest := math.MaxUint8, darkestPaper
	for y := top; y < min(m.height, top+tileRows); y += sampleEvery {
		row := m.img.Row(y * m.step)[m.img.Channels/2:]
		for x := left; x < min(m.width, left+wordBits); x += sampleEvery {
			level := int(row[x*m.step*m.img.Channels])
			darkest, lightest = min(darkest, level), max(lightest, level)
		}
	}
	return byte(lightest - max(faintestInk, (lightest-darkest)*inkPercent/100))
}

// darkerThan has a bit for each level under the bar. It compares eight at a time, by their upper seven bits.
func darkerThan(bar byte, levels *[wordBits]byte) (found uint64) {
	const ones, tops, gather = 0x0101010101010101, 0x8080808080808080, 0x0102040810204080
	bars := uint64(bar>>1) * ones
	for i := 0; i < wordBits; i += 8 {
		borrowed := ^((binary.LittleEndian.Uint64(levels[i:])>>1 | tops) - bars) & tops
		found |= (borrowed >> 7) * gather >> 56 << i
	}
	return found
}

func (m *mask) row(y int) []uint64 { return m.words[y*m.stride:][:m.stride] }

func (m *mask) onPage(q document.Quad) document.Quad {
	return document.Transform{float64(m.step), 0, 0, float64(m.step), 0, 0}.ApplyQuad(q)
}

func (m *mask) shows(p document.Point) bool {
	return p[0] >= 0 && p[1] >= 0 && p[0] < float64(m.width) && p[1] < float64(m.height)
}

// isInk is false outside the page.
func (m *mask) isInk(p document.Point) bool {
	x, y := uint(int(p[0]+1)-1), uint(int(p[1]+1)-1) // what is before the page wraps around
	return x < uint(m.width) && y < uint(m.height) && m.words[y*uint(m.stride)+x/wordBits]>>(x%wordBits)&1 != 0
}

// cut is up to a word's pixels of row y, from x on. What is outside the page is paper.
func (m *mask) cut(x, y, count int) uint64 {
	switch {
	case y < 0 || y >= m.height || x >= m.width || x+count <= 0:
		return 0
	case x < 0:
		return m.cut(0, y, count+x) << -x
	}
	words := m.row(y)[x/wordBits:]
	word := words[0] >> (x % wordBits)
	if len(words) > 1 {
		word |= words[1] << (wordBits - x%wordBits)
	}
	return word & (1<<count - 1)
}

// count is how many pixels are ink in a rectangle.
func (m *mask) count(left, top, right, bottom int) (n int) {
	for y := top; y < bottom; y++ {
		for x := left; x < right; x += wordBits {
			n += bits.OnesCount64(m.cut(x, y, min(wordBits, right-x)))
		}
	}
	return n
}

// trace follows a line. It returns the share of it that is ink, and how often ink and paper change places.
func (m *mask) trace(from, to document.Point) (share float64, changes int) {
	steps, inked, last := int(distance(from, to))+1, 0, false
	for i := range steps {
		ink := m.isInk(document.Between(from, to, (float64(i)+0.5)/float64(steps)))
		if ink {
			inked++
		}
		if i > 0 && ink != last {
			changes++
		}
		last = ink
	}
	return float64(inked) / float64(steps), changes
}

// level is the image's grey at a point of the mask, interpolated. Outside the page it is white.
func (m *mask) level(p document.Point) float64 {
	if !m.shows(p) {
		return math.MaxUint8
	}
	x, y := max(0, p[0]*float64(m.step)-0.5), max(0, p[1]*float64(m.step)-0.5)
	left, top := int(x), int(y)
	right, bottom := min(left+1, m.img.Width-1), min(top+1, m.img.Height-1)
	along := func(y int) float64 {
		row := m.img.Row(y)[m.img.Channels/2:]
		a, b := float64(row[left*m.img.Channels]), float64(row[right*m.img.Channels])
		return a + (b-a)*(x-float64(left))
	}
	upper := along(top)
	return upper + (along(bottom)-upper)*(y-float64(top))
}
