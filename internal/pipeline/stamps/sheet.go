package stamps

import (
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

// sheet is a page's ink, upright and at the size at which it is looked at.
type sheet struct {
	source        *pixels.Image
	toSource      document.Transform
	grey          *pixels.Image
	width, height int
	state         []pixelState
	// words are those that were read with confidence.
	words []document.Word
	// letter is the height of a usual letter.
	letter float64
}

type pixelState uint8

const (
	ink pixelState = 1 << iota
	inWord
	visited
)

func newSheet(img *pixels.Image, scale float64, lines []document.Line) *sheet {
	const sureConf = 0.85
	grey, toSheet := pixels.GreyCopy(img, scale), document.Transform{scale, 0, 0, scale, 0, 0}
	quarters, _ := (&document.Page{Lines: lines}).TextAngle()
	for range -quarters & 3 {
		toSheet = toSheet.Then(document.Transform{0, 1, -1, 0, float64(grey.Height), 0})
		grey = pixels.Rotate(grey, 90)
	}
	s := &sheet{
		source: img, toSource: toSheet.Invert(), grey: grey, width: grey.Width, height: grey.Height, state: make([]pixelState, len(grey.Pix)),
	}
	s.threshold()
	for _, line := range lines {
		for _, word := range line.Words {
			if word.Conf >= sureConf {
				word.Quad = toSheet.ApplyQuad(word.Quad)
				s.words = append(s.words, word)
				s.each(word.Quad.Box(), func(at int) { s.state[at] |= inWord })
			}
		}
	}
	return s
}

// threshold takes as ink what is darker than the paper near it. The outermost pixels never are, so ink always has neighbours.
func (s *sheet) threshold() {
	const block, paperQuantile, inkShare = 50, 0.8, 0.8
	for y := 0; y < s.height; y += block {
		for x := 0; x < s.width; x += block {
			box := document.Box{float64(x), float64(y), float64(x + block), float64(y + block)}
			var levels pixels.Histogram
			s.each(box, func(at int) { levels[s.grey.Pix[at]]++ })
			limit := byte(inkShare * float64(levels.Quantile(paperQuantile)))
			s.each(box, func(at int) {
				if s.grey.Pix[at] < limit {
					s.state[at] |= ink
				}
			})
		}
	}
}

// each visits a box's pixels, but for the sheet's outermost.
func (s *sheet) each(box document.Box, visit func(at int)) {
	for y := max(1, int(box[1])); y < min(s.height-1, int(box[3])); y++ {
		for x := max(1, int(box[0])); x < min(s.width-1, int(box[2])); x++ {
			visit(y*s.width + x)
		}
	}
}

func (s *sheet) inked(x, y int) bool {
	return x >= 0 && y >= 0 && x < s.width && y < s.height && s.state[y*s.width+x]&ink != 0
}

// component is a connected patch of ink.
type component struct {
	box    document.Box
	pixels []int32
}

// components lists the patches that are more than specks, and measures the letters among them.
func (s *sheet) components() []component {
	const leastPixels, leastHeight, mostHeight, leastLetters = 6, 4, Side / 30, 20
	var all []component
	var heights []float64
	for at := range s.state {
		if s.state[at]&(ink|visited) != ink {
			continue
		}
		if c := s.flood(at); len(c.pixels) >= leastPixels {
			if all = append(all, c); leastHeight <= c.box.Height() && c.box.Height() <= mostHeight {
				heights = append(heights, c.box.Height())
			}
		}
	}
	for at := range s.state {
		s.state[at] &^= visited
	}
	if s.letter = Side / 120; len(heights) >= leastLetters {
		slices.Sort(heights)
		s.letter = max(s.letter, heights[len(heights)/2])
	}
	return all
}

func (s *sheet) flood(start int) component {
	c := component{pixels: []int32{int32(start)}}
	s.state[start] |= visited
	x0, y0, x1, y1 := math.MaxInt, math.MaxInt, 0, 0
	for i := 0; i < len(c.pixels); i++ {
		at := int(c.pixels[i])
		x0, y0, x1, y1 = min(x0, at%s.width), min(y0, at/s.width), max(x1, at%s.width+1), max(y1, at/s.width+1)
		for _, row := range [...]int{at - s.width, at, at + s.width} {
			for next := row - 1; next <= row+1; next++ {
				if s.state[next]&(ink|visited) == ink {
					s.state[next] |= visited
					c.pixels = append(c.pixels, int32(next))
				}
			}
		}
	}
	c.box = document.Box{float64(x0), float64(y0), float64(x1), float64(y1)}
	return c
}

// share is how many of a component's pixels pass a test.
func (s *sheet) share(c component, test func(x, y int) bool) float64 {
	passed := 0
	for _, at := range c.pixels {
		if test(int(at)%s.width, int(at)/s.width) {
			passed++
		}
	}
	return float64(passed) / float64(len(c.pixels))
}

// run is the length of the straight run of ink through a pixel, up to limit each way.
func (s *sheet) run(x, y int, dx, dy float64, limit int) int {
	length := 1
	for _, sign := range [...]float64{1, -1} {
		for i := 1; i <= limit && s.inked(x+int(math.Round(sign*dx*float64(i))), y+int(math.Round(sign*dy*float64(i)))); i++ {
			length++
		}
	}
	return length
}

// eraseRules takes away long level and upright lines, but not the strokes that cross them.
func (s *sheet) eraseRules() {
	const levelLength, uprightLength, thickness = Side / 25, Side / 15, 5
	erase := func(lines, length, lineStep, step, least int, dx, dy float64) {
		for line := range lines {
			for i, from := 0, 0; i < length; i++ {
				if s.state[line*lineStep+i*step]&ink != 0 {
					continue
				}
				for k := from; i-from >= least && k < i; k++ {
					if at := line*lineStep + k*step; s.run(at%s.width, at/s.width, dx, dy, thickness) <= thickness {
						s.state[at] |= visited
					}
				}
				from = i + 1
			}
		}
	}
	erase(s.height, s.width, s.width, 1, levelLength, 0, 1)
	erase(s.width, s.height, 1, s.width, uprightLength, 1, 0)
	for at, state := range s.state {
		if state&visited != 0 {
			s.state[at] &^= ink | visited
		}
	}
}
