package layout

import (
	"cmp"
	"math"
	"slices"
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
	var lengths [4]float64
	direction := 0
	for _, line := range page.Lines {
		lengths[quarters(line.Quad.Angle())] += line.Quad.Length()
		direction += leftToRight(line.Text)
	}
	turn := slices.Index(lengths[:], slices.Max(lengths[:]))
	angle := float64(max(turn, 0)) * quarterTurn

	skew := quantile(median, page.Lines, func(line document.Line) (float64, float64) {
		if quarters(line.Quad.Angle()) != turn {
			return 0, 0
		}
		return math.Remainder(line.Quad.Angle(), quarterTurn), line.Quad.Length()
	})
	if skew == 0 { // the quads may be plain boxes
		skew = page.Skew * math.Pi / 180
	}
	return newFrame(angle+skew, direction < 0)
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

// quarters is the nearest number of quarter turns, from 0 to 3.
func quarters(angle float64) int { return int(math.Round(angle/quarterTurn)) & 3 }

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
	return max(1, quantile(median, lines, func(line document.Line) (float64, float64) {
		return line.Quad.Thickness(), float64(len(line.Text))
	}))
}

const median = 0.5

// quantile is the value that has the share rank of the weight below it, or 0 if nothing has weight.
func quantile[T any](rank float64, items []T, measure func(T) (value, weight float64)) float64 {
	samples := make([][2]float64, 0, len(items))
	total := 0.0
	for _, item := range items {
		if value, weight := measure(item); weight > 0 {
			samples = append(samples, [2]float64{value, weight})
			total += weight
		}
	}
	slices.SortFunc(samples, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
	for _, sample := range samples {
		if total -= sample[1] / rank; total <= 0 {
			return sample[0]
		}
	}
	return 0
}
