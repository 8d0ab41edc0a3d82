package inference

import (
	"slices"
	"unicode"
)

// This file overrules a recogniser where a shape in the strip leaves no doubt.

// writeRedactions makes a word of each black bar in the line.
func writeRedactions(frames []frame, positions []float32, s *strip) {
	const blackestGrey = 100
	if s.ink >= s.paper || s.ink > blackestGrey {
		return
	}
	isSolid := func(x int) bool {
		for y := s.height * 11 / 32; y <= s.height*21/32; y += 2 {
			if level(s.bandOf(y)[x], y) > s.ink+s.depth()/5 { // which a shadow is not
				return false
			}
		}
		return true
	}
	shortest := s.height * 7 / 8
	for x := shortest / 2; x < s.width; x += shortest / 2 {
		from, to := x, x
		for to < s.width && isSolid(to) {
			to++
		}
		for to > x && from > 0 && isSolid(from-1) {
			from--
		}
		if x = to; to-from < shortest || from == 0 || to == s.width { // at an end, it may be the desk
			continue
		}
		first, _ := slices.BinarySearch(positions, float32(from-2))
		end, _ := slices.BinarySearch(positions, float32(to+2))
		bar := frames[first/s.frameWidth : min(len(frames), end/s.frameWidth+1)]
		for i := range bar {
			if bar[i].foreign, bar[i].guesses = 0, [4]guess{{'█', 1}}; len(bar) > 2 && (i == 0 || i == len(bar)-1) {
				bar[i].guesses[0].character = ' '
			}
		}
	}
}

// settleZeros tells O from 0 in the codes of a line whose typeface puts a dot or a slash in its zeros. It
// reports whether it changed a frame.
func settleZeros(frames []frame, glyphs []glyph, s *strip) (changed bool) {
	const plainStrokes, markedStrokes = 2, 3
	isRound := func(g glyph) bool { return g.character == '0' || g.character == 'O' }
	if !slices.ContainsFunc(glyphs, func(g glyph) bool { return g.character == '0' && s.strokesDown(g) == markedStrokes }) {
		return false
	}
	for start, end := 0, 1; end <= len(glyphs); end++ {
		if end < len(glyphs) && glyphs[end].spaced < 0.5 {
			continue
		}
		word := glyphs[start:end]
		isCode := slices.ContainsFunc(word, func(g glyph) bool { return unicode.IsUpper(g.character) })
		for _, g := range word {
			if !isCode || !isRound(g) {
				continue
			}
			if character, sure := map[int]rune{plainStrokes: 'O', markedStrokes: '0'}[s.strokesDown(g)]; sure {
				for i := g.first; i <= g.last; i++ {
					frames[i].guesses, changed = [4]guess{{character, 1}}, true
				}
			}
		}
		start = end
	}
	return changed
}

// strokesDown counts the strokes that a line down the middle of a glyph crosses. It is 0 for one that touches its neighbours.
func (s *strip) strokesDown(g glyph) (strokes int) {
	left, right := int(g.middle()), int(g.middle())
	for left > 0 && !s.isEmpty(left-1) {
		left--
	}
	for right < s.width && !s.isEmpty(right) {
		right++
	}
	if width := right - left; width < s.height/4 || width > s.height*3/4 {
		return 0
	}
	for y, inked := s.height/8, false; y < s.height*7/8; y++ {
		was := inked
		if inked = s.isInk((left+right)/2, y); inked && !was {
			strokes++
		}
	}
	return strokes
}

// repeats reports whether some columns show one sign over and over, as a till's row of stars does.
func (s *strip) repeats(from, to int) bool {
	const leastHeights, sampleHeights, mostChangeShare = 5, 4, 0.4
	if to-from < leastHeights*s.height {
		return false
	}
	from = (from + to - leastHeights*s.height) / 2
	var changes []float64
	for step := s.height / 5; step <= s.height; step++ {
		change := 0
		for y := s.height / 4; y < s.height*3/4; y += 2 {
			row := s.bandOf(y)[from:]
			for x := range sampleHeights * s.height {
				difference := level(row[x], y) - level(row[x+step], y)
				change += max(difference, -difference)
			}
		}
		changes = append(changes, float64(change))
	}
	return slices.Min(changes) < mostChangeShare*slices.Max(changes)
}
