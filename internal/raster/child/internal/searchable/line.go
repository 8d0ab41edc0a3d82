package searchable

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"quire/internal/document"
)

// line is words that are set along one axis, at one size.
type line struct {
	// matrix takes text space, in which the font's size is 1, to the page.
	matrix document.Transform
	words  []word
	// whole is the text of a line that Poppler would take apart, or "".
	whole string
	// upsideDown is as the page is displayed.
	upsideDown bool
	// tag is the marked-content ID by which the page's tags know the text, or untagged.
	tag int
}

const untagged = -1

// word is in text space, with its characters in the order in which they are seen.
type word struct {
	text        string
	x, y, width float64
	spaced      bool // a space follows
}

const (
	// Poppler splits a word whose letters leave the level, so a line that is tilted
	// by less than levelBelow radians becomes a staircase of level words.
	levelBelow = 15 * math.Pi / 180
	// It also ends a line where that has climbed by half of the font's size, and then mixes the pieces up with other lines.
	mostClimb = 0.35
	// stairInset slims a staircase at the top and bottom. Outlines of neighbouring lines
	// overlap, and Poppler would run together words of two lines that are level with each other.
	stairInset = 0.15
	// leastGap, in font sizes, is what extractors need to see two words and not one.
	leastGap = 0.2
	// A word that is more than leastBow font sizes off its line's axis follows a curved line, as in a photograph.
	// One that has under fullHeightShare of the line's height is a comma or a raised mark, and stays on the axis.
	leastBow, fullHeightShare = 0.2, 0.6
)

// setLine sets a line in its page's frame: level if extractors can follow it so, and else as it lies.
func setLine(source document.Line) line {
	q := source.Quad
	angle := q.Angle()
	level := math.Round(angle/(math.Pi/2)) * math.Pi / 2
	// Poppler would turn the whole text of a line from right to left round.
	backwards := strings.ContainsFunc(source.Text, document.RightToLeft)
	if math.Abs(angle-level) < levelBelow {
		if drift := q.Length() * math.Abs(math.Sin(angle-level)); drift > q.Thickness()/4 {
			q = part(q, document.Box{0, stairInset, 1, 1 - stairInset})
		}
		l := setAt(source, q, level)
		if backwards || !slices.ContainsFunc(l.words, func(w word) bool { return math.Abs(w.y-l.words[0].y) > mostClimb }) {
			return l
		}
	}
	l := setAt(source, source.Quad, angle)
	if !backwards {
		var whole strings.Builder
		for _, w := range l.words {
			whole.WriteString(w.withSpace())
		}
		l.whole = strings.TrimSpace(whole.String())
	}
	return l
}

func setAt(source document.Line, q document.Quad, angle float64) line {
	size := q.Thickness()
	sin, cos := math.Sincos(angle)
	baseline := part(q, document.Box{0, 0, 1, ascent})
	l := line{tag: untagged, matrix: document.Transform{size * cos, size * sin, size * sin, -size * cos, baseline[3][0], baseline[3][1]}}
	toText := l.matrix.Invert()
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
		if bow := box.Box().Centre()[1] - (y + ascent - 0.5); math.Abs(bow) > leastBow && w.Quad.Thickness() > fullHeightShare*size {
			y += bow
		}
		l.words = append(l.words, word{text: visualOrder(text), x: left, y: y, width: right - left, spaced: !joined})
	}
	if strings.ContainsFunc(source.Text, document.RightToLeft) {
		slices.SortStableFunc(l.words, func(a, b word) int { return cmp.Compare(a.x, b.x) })
	}
	space(l.words)
	return l
}

// space opens a gap where a space is, and closes it where none is.
func space(words []word) {
	for i := range len(words) - 1 {
		w, next := &words[i], &words[i+1]
		if reach := next.x - w.x; !w.spaced && reach > 0 {
			w.width, next.y = reach, w.y
		} else if lack := w.width + leastGap - reach; lack > 0 && reach > 0 {
			shift := min(lack, next.width) / 2
			w.width, next.x, next.width = max(w.width-lack+shift, w.width/4), next.x+shift, next.width-shift
		}
	}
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
