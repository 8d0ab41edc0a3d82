package overlay

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"quire/internal/document"
)

// Line is words that are set along one axis, at one size.
type Line struct {
	// Matrix takes text space, in which the font's size is 1, to the page.
	Matrix document.Transform `json:"matrix"`
	Words  []Word             `json:"words"`
}

// Word is in text space, with its characters in the order in which they are seen.
type Word struct {
	Text   string  `json:"text"`
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Spaced bool    `json:"spaced,omitempty"` // a space follows
}

// Ascent is the part of the font's size that is above the baseline.
const Ascent = 0.8

const (
	// Poppler splits a word whose letters leave the level, so a line that is tilted
	// by less than levelBelow radians becomes a staircase of level words.
	levelBelow = 15 * math.Pi / 180
	// stairInset slims a staircase at the top and bottom. Outlines of neighbouring lines
	// overlap, and Poppler would run together words of two lines that are level with each other.
	stairInset = 0.15
	// leastGap, in font sizes, is what extractors need to see two words and not one.
	leastGap = 0.2
	// A word that is more than leastBow font sizes off its line's axis follows a curved line, as in a photograph.
	// One that has under fullHeightShare of the line's height is a comma or a raised mark, and stays on the axis.
	leastBow, fullHeightShare = 0.2, 0.6
)

// setLine sets a line in its page's frame.
func setLine(source document.Line) Line {
	q := source.Quad
	angle := q.Angle()
	if level := math.Round(angle/(math.Pi/2)) * math.Pi / 2; math.Abs(angle-level) < levelBelow {
		if drift := q.Length() * math.Abs(math.Sin(angle-level)); drift > q.Thickness()/4 {
			q = part(q, document.Box{0, stairInset, 1, 1 - stairInset})
		}
		angle = level
	}
	size := q.Thickness()
	sin, cos := math.Sincos(angle)
	baseline := part(q, document.Box{0, 0, 1, Ascent})
	l := Line{Matrix: document.Transform{size * cos, size * sin, size * sin, -size * cos, baseline[3][0], baseline[3][1]}}
	toText := l.Matrix.Invert()
	end := toText.Apply(baseline[2])
	backwards, rest := document.RightToLeftBalance(source.Text) > 0, source.Text
	for _, w := range source.Words {
		text := strings.Join(strings.FieldsFunc(w.Text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
		if text == "" {
			continue
		}
		box := toText.ApplyQuad(w.Quad)
		left, right := (box[0][0]+box[3][0])/2, (box[1][0]+box[2][0])/2
		left, right = min(left, right), max(left, right)
		// Scripts without spaces come as one word a character, and must not gain any.
		_, after, found := strings.Cut(rest, w.Text)
		if found {
			rest = after
		}
		joined := found && !backwards && strings.IndexFunc(after, unicode.IsSpace) != 0 && after != ""
		y := end[1] * (left + right) / 2 / end[0]
		if bow := box.Box().Centre()[1] - (y + Ascent - 0.5); math.Abs(bow) > leastBow && w.Quad.Thickness() > fullHeightShare*size {
			y += bow
		}
		l.Words = append(l.Words, Word{Text: visualOrder(text), X: left, Y: y, Width: right - left, Spaced: !joined})
	}
	if strings.ContainsFunc(source.Text, document.RightToLeft) {
		slices.SortStableFunc(l.Words, func(a, b Word) int { return cmp.Compare(a.X, b.X) })
	}
	space(l.Words)
	return l
}

// space opens a gap where a space is, and closes it where none is.
func space(words []Word) {
	for i := range len(words) - 1 {
		w, next := &words[i], &words[i+1]
		if reach := next.X - w.X; !w.Spaced && reach > 0 {
			w.Width, next.Y = reach, w.Y
		} else if lack := w.Width + leastGap - reach; lack > 0 && reach > 0 {
			shift := min(lack, next.Width) / 2
			w.Width, next.X, next.Width = max(w.Width-lack+shift, w.Width/4), next.X+shift, next.Width-shift
		}
	}
}

// Transformed is the line in other coordinates.
func (l Line) Transformed(t document.Transform) Line {
	l.Matrix = l.Matrix.Then(t)
	return l
}

func leftToRight(r rune) bool {
	return unicode.IsDigit(r) || (unicode.IsLetter(r) && !document.RightToLeft(r))
}

// visualOrder is a word's characters from left to right. PDFs hold right-to-left text
// that way, and extractors turn it back. Numbers and Latin inside it keep their order.
func visualOrder(text string) string {
	if !strings.ContainsFunc(text, document.RightToLeft) {
		return text
	}
	runes := []rune(text)
	slices.Reverse(runes)
	for i := 0; i < len(runes); i++ {
		if !leftToRight(runes[i]) {
			continue
		}
		last := i
		for j := i; j < len(runes) && !document.RightToLeft(runes[j]); j++ {
			if leftToRight(runes[j]) {
				last = j
			}
		}
		slices.Reverse(runes[i : last+1])
		i = last
	}
	return string(runes)
}
