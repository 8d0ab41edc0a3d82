package layout

import (
	"math"
	"unicode"

	"quire/internal/document"
)

const quarterTurn = math.Pi / 2

// frame maps the page to where its text runs along x and its rows follow along y.
// For vertical CJK that is a quarter turn, which also puts the rightmost column first.
type frame struct {
	toUpright document.Transform
	angle     float64 // of the text on the page
	mirrored  bool    // the page is read from right to left
}

func frameOf(page *document.Page) frame {
	direction := 0
	for _, line := range page.Lines {
		direction += leftToRight(line.Text)
	}
	turn, skew := page.TextAngle()
	return newFrame(float64(turn)*quarterTurn+skew, direction < 0)
}

func newFrame(angle float64, mirrored bool) frame {
	sin, cos := math.Sincos(angle)
	toUpright := document.Transform{cos, -sin, sin, cos, 0, 0}
	if mirrored {
		toUpright = toUpright.Then(document.Transform{-1, 0, 0, 1, 0, 0})
	}
	return frame{toUpright, angle, mirrored}
}

func (f frame) box(q document.Quad) document.Box { return f.toUpright.ApplyQuad(q).Box() }

func (f frame) onPage(b document.Box) document.Box {
	return f.toUpright.Invert().ApplyQuad(b.Quad()).Box()
}

// leftToRight is the number of letters that are written that way, less those that are not.
func leftToRight(text string) int {
	const firstHebrew = 0x590 // no script before it runs from right to left
	n := 0
	for _, r := range text {
		switch {
		case !unicode.IsLetter(r):
		case r >= firstHebrew && unicode.In(r, unicode.Hebrew, unicode.Arabic, unicode.Syriac, unicode.Thaana):
			n--
		default:
			n++
		}
	}
	return n
}

func typicalThickness(lines []document.Line) float64 {
	return max(1, document.Quantile(median, lines, func(line document.Line) (float64, float64) {
		return line.Quad.Thickness(), float64(len(line.Text))
	}))
}

const median = 0.5
