package paddle

import (
	"context"
	"math"
	"slices"
	"unicode"

	"quire/internal/document"
	"quire/internal/engine/paddle/protocol"
)

// markColumns marks the lines that are vertical writing, and returns the page's turn in the
// light of that: a page of columns reads like one turned clockwise, but is upright.
func (r *reader) markColumns(ctx context.Context, lines []line, quarters int) (int, error) {
	// Either the page's own lines are columns, or those at a right angle to them are.
	for _, upright := range []int{(quarters + 3) & 3, quarters} {
		var columns []*line
		for i, l := range lines {
			if runsDown(l.quad, upright) && l.isMostlySquare() {
				columns = append(columns, &lines[i])
			}
		}
		// Lines that are level in the frame are lines, and asking would cost every Chinese page.
		if len(columns) == 0 || upright == 3 {
			continue
		}
		stacked, err := r.isStacked(ctx, columns)
		if err != nil {
			return 0, err
		}
		if stacked {
			for _, l := range columns {
				l.vertical = true
			}
			return upright, nil
		}
	}
	return quarters, nil
}

// isSquare reports whether a letter belongs to a script that can be written in columns.
func isSquare(c rune) bool { return unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana) }

func (l line) isMostlySquare() bool {
	lead := 0
	for _, c := range l.text() {
		if isSquare(c) {
			lead++
		} else if unicode.IsLetter(c) {
			lead--
		}
	}
	return lead > 0
}

// runsDown reports whether a quad is read from top to bottom on a page turned by so many quarters.
func runsDown(q document.Quad, quarters int) bool {
	return math.Sin(q.Angle()-float64(quarters)*math.Pi/2) > math.Sqrt2/2
}

// isStacked reports whether the lines are characters one under another. The recognisers read
// a column just as they read a line on its side, so single characters are tried both ways.
func (r *reader) isStacked(ctx context.Context, lines []*line) (bool, error) {
	const enough = 12
	var cells []document.Quad
	var wanted []string
	for _, l := range lines {
		for _, w := range l.Words {
			characters := []rune(w.Text)
			pitch := float64(w.To-w.From) / float64(len(characters))
			// Only the first few: further on, punctuation has thrown the even pitch out.
			for i, c := range characters[:min(4, len(characters))] {
				if from := float64(w.From) + float64(i)*pitch; unicode.Is(unicode.Han, c) && len(cells) < enough {
					cells, wanted = append(cells, l.quad.Part(from-pitch/10, from+pitch*1.1)), append(wanted, string(c))
				}
			}
		}
	}
	read, err := r.read(ctx, protocol.Tiny, slices.Concat(allTurned(cells, 3), cells))
	if err != nil {
		return false, err
	}
	var upright, sideways int
	for i, c := range wanted {
		if read[i].text() == c {
			upright++
		}
		if read[len(cells)+i].text() == c {
			sideways++
		}
	}
	// Having been taught columns, the tiny one knows a character on its left side, but not on its right.
	return 3*upright > sideways, nil
}
