package inference

import (
	"image"
	"math"
	"math/bits"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

// inkMask has a bit for each pixel of a scaled page, which is set for ink.
type inkMask struct {
	width, height, stride int
	words                 []uint64
}

func newInkMask(width, height int) *inkMask {
	stride := width/64 + 1
	return &inkMask{width, height, stride, make([]uint64, stride*height)}
}

func (m *inkMask) row(y int) []uint64 { return m.words[y*m.stride:][:m.stride] }

// fill finds the ink of a tile: what is far darker than the paper nearby, or far lighter on a dark page.
func (m *inkMask) fill(colours *pixels.Image, t tile) {
	// Print that shows through from the other side stays above inkLevel. Under darkestPaper, all of a square is ink.
	const side, inkLevel, darkestPaper = 32, 0.7, 100
	row := func(x, y int) []byte {
		return colours.Row(y - t.seen.Min.Y)[(x-t.seen.Min.X)*colours.Channels+colours.Channels/2:]
	}
	flip := byte(0)
	if isDark(colours) {
		flip = 0xff
	}
	for top := t.filled.Min.Y; top < t.filled.Max.Y; top += side {
		for left := t.filled.Min.X; left < t.filled.Max.X; left += side {
			square, paper := image.Rect(left, top, left+side, top+side).Intersect(t.filled), byte(darkestPaper)
			for y := square.Min.Y; y < square.Max.Y; y += 5 {
				for x, levels := 0, row(left, y); x < square.Dx(); x += 5 {
					paper = max(paper, levels[x*colours.Channels]^flip)
				}
			}
			for y := square.Min.Y; y < square.Max.Y; y++ {
				found := darkerThan(row(left, y), square.Dx(), colours.Channels, flip, byte(inkLevel*float64(paper)))
				words := m.row(y)[left/64:]
				if words[0] |= found << (left % 64); len(words) > 1 {
					words[1] |= found >> (64 - left%64)
				}
			}
		}
	}
}

// darkerThan has a bit for each of n levels that is under the bar, once it is flipped.
func darkerThan(levels []byte, n, step int, flip, bar byte) (found uint64) {
	for x := range n {
		found |= (uint64(levels[x*step]^flip) - uint64(bar)) >> 63 << (x & 63)
	}
	return found
}

func isDark(colours *pixels.Image) bool {
	const samples, darkBelow = 509, 100
	dark := 0
	for i := range samples {
		if colours.Pix[i*(len(colours.Pix)/samples)] < darkBelow {
			dark++
		}
	}
	return 3*dark > 2*samples
}

// without is a copy with nothing under the quads.
func (m *inkMask) without(quads []document.Quad) *inkMask {
	rest := &inkMask{m.width, m.height, m.stride, slices.Clone(m.words)}
	for _, q := range quads {
		box := q.Box()
		for y := max(0, int(box[1])); y < min(m.height, int(box[3])+1); y++ {
			from, to, middle := math.Inf(1), math.Inf(-1), float64(y)+0.5
			for i, a := range q {
				if b := q[(i+1)%4]; (a[1] <= middle) != (b[1] <= middle) {
					x := a[0] + (middle-a[1])/(b[1]-a[1])*(b[0]-a[0])
					from, to = min(from, x), max(to, x)
				}
			}
			if from < to {
				rest.eachWord(y, int(from), int(to)+1, func(word *uint64, within uint64) { *word &^= within })
			}
		}
	}
	return rest
}

// count is the number of ink pixels in a box.
func (m *inkMask) count(box document.Box) (n int) {
	for y := max(0, int(box[1])); y < min(m.height, int(box[3])); y++ {
		m.eachWord(y, int(box[0]), int(box[2]), func(word *uint64, within uint64) { n += bits.OnesCount64(*word & within) })
	}
	return n
}

// eachWord visits the words that hold a stretch of a row, with the bits that are within it.
func (m *inkMask) eachWord(y, from, to int, visit func(word *uint64, within uint64)) {
	for x, end := max(0, from), min(to, m.width); x < end; x = x/64*64 + 64 {
		visit(&m.row(y)[x/64], (1<<(end-x)-1)<<(x%64))
	}
}

// appendRuns adds the stretches of ink in a row.
func (m *inkMask) appendRuns(runs []run, y int) []run {
	for i, word := range m.row(y) {
		for word != 0 {
			from := bits.TrailingZeros64(word)
			to := from + bits.TrailingZeros64(^(word >> from))
			word &^= 1<<to - 1
			if n := len(runs); n > 0 && runs[n-1].y == int32(y) && runs[n-1].to == int32(64*i+from) {
				runs[n-1].to = int32(64*i + to)
			} else {
				runs = append(runs, run{int32(y), int32(64*i + from), int32(64*i + to), int32(n)})
			}
		}
	}
	return runs
}
