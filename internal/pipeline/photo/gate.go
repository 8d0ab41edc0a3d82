package photo

import (
	"math"
	"slices"

	"quire/internal/document"
)

// isPhotograph reports whether the sheet is bent, in shadow or amid other things enough to be worth a second reading.
// Scans show each of these a little: typed lines wander, and a lid is black. So a slight sign needs another beside it.
func (s *survey) isPhotograph(margins []sample) bool {
	const (
		windows, minWindows = 64, 6
		// Angles by which the lines fan out, and by which the margins converge or lean.
		surelyFanned, slightlyFanned   = 2 * degree, 1.2 * degree
		surelyLeaning, slightlyLeaning = 4 * degree, 2 * degree
		// A scanner, or a program, makes paper whiter than this. Print on a tint would pass for print in shadow.
		whiteLevel, shadowShare = 250, 0.78
		// How far in from the picture's sides something other than paper shows.
		deepShare, shallowShare = 0.1, 0.03
	)
	seen := s.lineWindows(windows)
	lit := slices.DeleteFunc(slices.Clone(seen), func(w window) bool { return !w.isOnLightGround() })
	if len(lit) < minWindows {
		return false
	}
	light := func(rank float64) float64 { return quantile(lit, rank, func(w window) float64 { return w.lightest }) }
	shadowed := light(lowRank) < shadowShare*light(highRank)
	fan, lean := s.fan(samplesOf(seen)), s.lean(thinned(margins, windows))
	switch {
	case fan > surelyFanned, lean > surelyLeaning, shadowed && light(highRank) < whiteLevel:
		return true
	case fan > slightlyFanned, lean > slightlyLeaning:
		return shadowed || s.isSurrounded(light(median), shallowShare)
	default:
		return light(median) < whiteLevel && s.isSurrounded(light(median), deepShare)
	}
}

// The ranks that stand for the least, the typical and the most of a measure.
const lowRank, median, highRank = 0.1, 0.5, 0.9

// fan is how much the lines' direction changes over the page.
func (s *survey) fan(lines []sample) float64 {
	const reachHeights = 8
	smooth := func(at sample) float64 { return regress(lines, at.at, reachHeights*s.height) }
	return quantile(lines, highRank, smooth) - quantile(lines, lowRank, smooth)
}

// lean is how far the margins on the two sides of the page are from upright, together.
// It goes by medians, since the ends of centred or ragged lines line up by chance.
func (s *survey) lean(margins []sample) (total float64) {
	const minSamples = 5
	for _, left := range []bool{true, false} {
		side := slices.DeleteFunc(slices.Clone(margins), func(m sample) bool { return (m.at[0] < s.extent.Centre()[0]) != left })
		if len(side) >= minSamples {
			total += math.Abs(quantile(side, median, func(m sample) float64 { return m.angle }))
		}
	}
	return total
}

// isSurrounded reports whether two sides of the picture, at a share of the way in, are much darker than the paper.
func (s *survey) isSurrounded(paperLevel, inset float64) bool {
	const points, mostRank, darkerShare, minSides = 16, 0.7, 0.75, 2
	width, height := float64(s.img.Width), float64(s.img.Height)
	corners, sides := document.Box{0, 0, width, height}.Grow(-inset*width, -inset*height).Quad(), 0
	for i, corner := range corners {
		side := make([]document.Point, points)
		for k := range side {
			side[k] = document.Between(corner, corners[(i+1)%len(corners)], (float64(k)+0.5)/points)
		}
		level := quantile(side, mostRank, func(p document.Point) byte {
			return s.img.Row(int(p[1]))[int(p[0])*s.img.Channels+s.img.Channels/2]
		})
		if float64(level) < darkerShare*paperLevel {
			sides++
		}
	}
	return sides >= minSides
}
