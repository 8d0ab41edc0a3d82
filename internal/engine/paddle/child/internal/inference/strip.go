package inference

import (
	"slices"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

// longestStrip bounds a strip's memory. It is over a thousand times the height.
const longestStrip = 1 << 16

// strip is a line cut out of its page: upright, grey, as high as a recogniser takes it, and in its own proportions.
type strip struct {
	lineFormat
	width int
	// pix is its bands, from the top.
	pix []uint64
	// paper and ink are its typical levels. Either may be the darker.
	paper, ink int
	// contrast is, for each column, the difference between its darkest and lightest pixels.
	contrast []uint8
	edges    []int32

	// The rest is room for cutting and spelling.
	search search
	window []uint64
	source band
	sums   []uint16
	// latinOnly is protocol.Line.LatinOnly.
	latinOnly bool
}

// bandOf is the band that holds a row.
func (s *strip) bandOf(y int) band { return s.pix[y/bandRows*s.width:][:s.width] }

// level is a row's pixel in a word of its band.
func level(word uint64, y int) int { return int(uint8(word >> (y & (bandRows - 1) * 8))) }

// measure finds the paper, the ink and the columns that hold any.
func (s *strip) measure() {
	s.contrast = resized(s.contrast, s.width)
	// Every other row of the middle four bands, but not those at either end, in which the neighbouring lines show.
	first := (s.height - 4*bandRows) / 2
	top, upper, lower, bottom := s.bandOf(first), s.bandOf(first+8), s.bandOf(first+16), s.bandOf(first+24)
	for x := range s.contrast {
		above, below := top[x], bottom[x]
		if first == 0 {
			above, below = above>>32|above&^0xffffffff, below<<32|below&0xffffffff
		}
		lightest, darkest := order(above&evenBytes, upper[x]&evenBytes)
		lighter, darker := order(lower[x]>>8&evenBytes, below>>8&evenBytes)
		lightest, _ = order(lightest, lighter)
		_, darkest = order(darkest, darker)
		// The four lanes of each are folded into one.
		lightest, _ = order(lightest, lightest>>32)
		_, darkest = order(darkest, darkest>>32)
		s.contrast[x] = uint8(max(lightest&0xff, lightest>>16&0xff) - min(darkest&0xff, darkest>>16&0xff))
	}
	var histogram [256]int
	count := 0
	for i := 0; i < len(s.pix); i += 3 {
		histogram[level(s.pix[i], i)]++
		count++
	}
	percentile := func(p int) int {
		grey := 0
		for seen := histogram[0]; seen*100 < count*p; seen += histogram[grey] {
			grey++
		}
		return grey
	}
	dark, light := percentile(2), percentile(98)
	s.paper, s.ink = percentile(50), dark
	if light-s.paper > s.paper-dark {
		s.ink = light
	}
}

// order gives the greater and the lesser in each 16-bit lane, for lanes that hold a byte.
func order(a, b uint64) (greater, lesser uint64) {
	const carries = 0x0100010001000100
	difference := a | carries - b
	excess := difference & (difference&carries - difference&carries>>8)
	return b + excess, a - excess
}

// isEmpty reports whether a column shows nothing, not even print far fainter than the rest.
func (s *strip) isEmpty(x int) bool {
	return int(s.contrast[x]) <= min(32, s.depth()/4)
}

// findEdges notes where paths along the middle of the line enter and leave strokes. Rules
// and rows of dots have none.
func (s *strip) findEdges() {
	s.edges = s.edges[:0]
	swing := max(4, s.depth()/4)
	for _, y := range [...]int{s.height * 21 / 48, s.height * 25 / 48, s.height * 29 / 48} {
		// An edge is a fall or a rise, wherever it starts: blurred strokes never get back to the paper.
		extreme, sign := level(s.bandOf(y)[0], y), 1
		for x, word := range s.bandOf(y) {
			here := level(word, y)
			back := sign * (extreme - here)
			if back < 0 {
				extreme = here
			}
			if back > swing {
				extreme, sign = here, -sign
				s.edges = append(s.edges, int32(x))
			}
		}
	}
}

// depth is how far the ink is from the paper.
func (s *strip) depth() int { return max(s.paper-s.ink, s.ink-s.paper) }

// holdsSeveralLines reports whether the start of a quad has bands of print with clear paper between them.
func (s *strip) holdsSeveralLines(img *pixels.Image, q document.Quad) bool {
	if q.Thickness() > q.Length() {
		q = document.Quad{q[1], q[2], q[3], q[0]}
	}
	share := min(1, 4*q.Thickness()/q.Length())
	q[1] = document.Point{q[0][0] + share*(q[1][0]-q[0][0]), q[0][1] + share*(q[1][1]-q[0][1])}
	s.cut(img, q, clearestChannel(img, q))
	busy := make([]int, s.height)
	for y := range busy {
		for x, words := 1, s.bandOf(y); x < len(words); x++ {
			step := level(words[x], y) - level(words[x-1], y)
			busy[y] += max(step, -step)
		}
	}
	const leastRows = 4
	most, bands, rows := slices.Max(busy), 0, 0
	for _, b := range busy {
		if b > most/2 {
			if rows++; rows == leastRows {
				bands++
			}
		} else if b < most/4 {
			rows = 0
		}
	}
	return bands > 1
}
