package stamps

import (
	"math"
	"slices"
	"strings"

	"quire/internal/document"
)

// findSignatures finds pen strokes that are far taller than the page's letters, and that lie together as a name does.
func (s *sheet) findSignatures(stamps []document.Box) (found []document.Box) {
	const reachLetters, mostStrokes = 3, 200
	for _, stamp := range stamps {
		s.erase(stamp)
	}
	s.eraseRules()
	all := s.components()
	var groups []document.Box
	strokes := 0
	for _, c := range all {
		if !s.isPenStroke(c) {
			continue
		}
		if strokes++; strokes > mostStrokes {
			return nil // a drawing, or a page in handwriting
		}
		group := c.box
		groups = slices.DeleteFunc(groups, func(other document.Box) bool {
			near := c.box.Grow(reachLetters*s.letter, s.letter).Intersect(other).Area() > 0
			if near {
				group = group.Union(other)
			}
			return near
		})
		groups = append(groups, group)
	}
	for _, box := range groups {
		box = s.withSmallLetters(box, all)
		if !s.isShapedLikeAName(box) || s.isPartOfSomething(box) {
			continue
		}
		if i := slices.IndexFunc(found, func(other document.Box) bool { return box.Intersect(other).Area() > 0 }); i >= 0 {
			found[i] = found[i].Union(box)
		} else {
			found = append(found, box)
		}
	}
	return found
}

// erase takes away the ink in the ellipse in a box.
func (s *sheet) erase(box document.Box) {
	box = box.Grow(3, 3)
	centre := box.Centre()
	s.each(box, func(at int) {
		if math.Hypot(2*(float64(at%s.width)-centre[0])/box.Width(), 2*(float64(at/s.width)-centre[1])/box.Height()) <= 1 {
			s.state[at] &^= ink
		}
	})
}

// outlineLength is about the length of a component's strokes: half of the way round them.
func (s *sheet) outlineLength(c component) float64 {
	sides := 0
	for _, at := range c.pixels {
		for _, step := range [...]int{-1, 1, -s.width, s.width} {
			if s.state[int(at)+step]&ink == 0 {
				sides++
			}
		}
	}
	return float64(sides) / 2
}

func (s *sheet) isPenStroke(c component) bool {
	const (
		leastLetters, mostFilled, leastThinness, leastWinding = 2.2, 0.3, 9, 1.9
		leastSlanted, mostSquare, inWordShare                 = 0.15, 0.5, 0.8
	)
	width, height := c.box.Width(), c.box.Height()
	if height < leastLetters*s.letter || width < s.letter || float64(len(c.pixels)) > mostFilled*c.box.Area() {
		return false
	}
	length := s.outlineLength(c)
	if thickness := float64(len(c.pixels)) / length; height < leastThinness*thickness || length < leastWinding*math.Hypot(width, height) {
		return false
	}
	if slices.ContainsFunc(s.words, func(word document.Word) bool { return within(c.box, word.Quad.Box()) > inWordShare }) {
		return false // large print
	}
	// Letters that have run together have no stroke longer than a letter, and boxes none that slants.
	long := int(1.3 * s.letter)
	slanted := s.share(c, func(x, y int) bool {
		for degrees := 15.0; degrees < 180; degrees += 10 {
			if sin, cos := math.Sincos(degrees * math.Pi / 180); math.Abs(degrees-90) > 10 && degrees < 170 && s.run(x, y, cos, sin, long) > long {
				return true
			}
		}
		return false
	})
	square := s.share(c, func(x, y int) bool { return max(s.run(x, y, 1, 0, 2*long), s.run(x, y, 0, 1, 2*long)) > 2*long })
	return slanted >= leastSlanted && square <= mostSquare
}

// withSmallLetters widens a box over the unread ink that goes on from it.
func (s *sheet) withSmallLetters(box document.Box, all []component) document.Box {
	const rounds, gapLetters, mostRead = 4, 1.5, 0.5
	for range rounds {
		reach := box.Grow(gapLetters*s.letter, 0)
		for _, c := range all {
			if centre := c.box.Centre(); c.box.Intersect(reach).Area() > 0 && box[1] < centre[1] && centre[1] < box[3] &&
				c.box.Height() <= box.Height() && s.share(c, func(x, y int) bool { return s.state[y*s.width+x]&inWord != 0 }) < mostRead {
				box = box.Union(c.box)
			}
		}
	}
	return box
}

// isShapedLikeAName leaves out the letterhead too, where such ink is a logo or a filing mark, and the page's edges.
func (s *sheet) isShapedLikeAName(box document.Box) bool {
	const leastAspect, leastLetters, mostWidth, mostHeight, letterheadShare, margin = 1.1, 5, Side * 0.45, Side / 6, 1.0 / 6, Side / 100
	body := document.Box{margin, letterheadShare * float64(s.height), float64(s.width - margin), float64(s.height - margin)}
	return box.Width() >= max(leastAspect*box.Height(), leastLetters*s.letter) && box.Width() <= mostWidth && box.Height() <= mostHeight &&
		body.Union(box) == body
}

// isPartOfSomething reports whether a box has the numbers of a chart by it, or much other ink that is no
// text, as in a drawing or dirt. Amid lines of text, only large strokes are more than a correction.
func (s *sheet) isPartOfSomething(box document.Box) bool {
	const reachLetters, leastNumbers, mostInkInside, mostInkAround, amidText, largeLetters = 4, 4, 0.16, 0.025, 0.3, 6
	around := box.Grow(reachLetters*s.letter, reachLetters*s.letter)
	numbers := 0
	for _, word := range s.words {
		if strings.Trim(word.Text, "0123456789.,%-") == "" && word.Quad.Box().Intersect(around).Area() > 0 {
			numbers++
		}
	}
	var text, inside, outside float64
	s.each(around, func(at int) {
		switch {
		case s.state[at]&inWord != 0:
			text++
		case s.state[at]&ink == 0:
		case box.Contains(document.Point{float64(at % s.width), float64(at / s.width)}):
			inside++
		default:
			outside++
		}
	})
	return numbers >= leastNumbers || inside > mostInkInside*box.Area() || outside > mostInkAround*(around.Area()-box.Area()) ||
		text > amidText*around.Area() && box.Height() < largeLetters*s.letter
}
