package paddle

import (
	"math"
	"slices"
	"unicode"

	"quire/internal/document"
	"quire/internal/engine/paddle/protocol"
)

// digitOrLetter pairs the characters that only their neighbours tell apart.
var digitOrLetter = map[string]string{"0": "O", "O": "0", "1": "I", "I": "1", "l": "1"}

// settleLoneCharacters makes a 0 or an I that stands alone in a column of such characters the kind that the others are.
func settleLoneCharacters(lines []line) {
	const maxLone, minOthers, leastChance = 2000, 2, 0.002
	type lone struct {
		*protocol.Word
		quad document.Quad
	}
	var all []lone
	for _, l := range lines {
		for i, w := range l.Words {
			if len(w.Text) == 1 && document.CountLetters(w.Text) == 1 && len(all) < maxLone {
				all = append(all, lone{&l.Words[i], l.quad.Part(float64(w.From), float64(w.To))})
			}
		}
	}
	for _, w := range all {
		other, unsure := digitOrLetter[w.Text]
		if !unsure || !slices.ContainsFunc(w.Spellings, func(s protocol.Spelling) bool { return s.Text == other && s.Chance > leastChance }) {
			continue
		}
		sin, cos := math.Sincos(w.quad.Angle())
		centre, like, unlike := w.quad.Box().Centre(), 0, 0
		for _, o := range all {
			at := o.quad.Box().Centre()
			switch aside := (at[0]-centre[0])*cos + (at[1]-centre[1])*sin; {
			case digitOrLetter[o.Text] != "" || math.Abs(aside) > w.quad.Thickness()/2:
			case unicode.IsDigit(rune(o.Text[0])) == unicode.IsDigit(rune(w.Text[0])):
				like++
			default:
				unlike++
			}
		}
		if like == 0 && unlike >= minOthers {
			w.Text = other
		}
	}
}

// unreadCells reports the scraps, too short to count as writing anywhere else, that stand where a table has a cell:
// in one row with several lines of their size, and in one column with several more.
func unreadCells(scraps, lines []line) (doubts []document.Doubt) {
	const maxScraps, minOthers, mostSizeRatio, reachHeights = 500, 2, 1.5, 8
	for _, s := range scraps[:min(maxScraps, len(scraps))] {
		if document.CountLetters(s.text()) == 0 {
			continue
		}
		sin, cos := math.Sincos(s.quad.Angle())
		centre, size, inRow, inColumn := s.quad.Box().Centre(), s.quad.Thickness(), 0, 0
		for _, l := range lines {
			at, other := l.quad.Box().Centre(), l.quad.Thickness()
			x, y := at[0]-centre[0], at[1]-centre[1]
			switch aside, below := math.Abs(x*cos+y*sin), math.Abs(y*cos-x*sin); {
			case max(size, other) > mostSizeRatio*min(size, other):
			case below < size/2:
				inRow++
			case aside < size/2 && below < reachHeights*size:
				inColumn++
			}
		}
		if min(inRow, inColumn) >= minOthers {
			doubts = append(doubts, document.Doubt{Kind: document.DoubtUnread, Quad: s.quad})
		}
	}
	return doubts
}
