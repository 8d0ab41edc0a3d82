package overlay

import (
	"math"

	"quire/internal/document"
)

// sureQuarters is how far a page's letters are turned, or 0 unless most of its text agrees.
func sureQuarters(page *document.Page, quarters int) int {
	const leastShare, leastLetters = 0.6, 4
	var letters [4]int
	all := 0
	for _, line := range page.Lines {
		turn, n := document.Quarters(line.Quad.Angle()), document.CountLetters(line.Text)
		if line.Vertical { // its upright letters run down the page
			turn = (turn + 3) % 4
		}
		letters[turn], all = letters[turn]+n, all+n
	}
	for _, turn := range []int{quarters, (quarters + 3) % 4} {
		if letters[turn] >= leastLetters && float64(letters[turn]) >= leastShare*float64(all) {
			return turn
		}
	}
	return 0
}

// sureTilt is 0 for a tilt too slight to see, and for one that the page's lines do not share, as the signs in a photograph do not.
func sureTilt(page *document.Page, quarters int, tilt float64) float64 {
	const slightest, leastHeights = 0.2 * math.Pi / 180, 15
	var heights float64 // of the lines, laid end to end
	for _, line := range page.Lines {
		heights += line.Quad.Length() / max(1, line.Quad.Thickness())
	}
	if math.Abs(tilt) < slightest || heights < leastHeights || page.Tilt(0.25, quarters)*page.Tilt(0.75, quarters) < 0 {
		return 0
	}
	return tilt
}
