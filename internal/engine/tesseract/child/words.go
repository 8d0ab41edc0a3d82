package child

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"quire/internal/document"
)

// word is a part of a single line, between two shares of its length.
type word struct {
	text     string
	from, to float64
	conf     float64
}

// words are a reading of a single line, from left to right.
type words []word

// wordsOf takes lines whose frame is the single line as a unit square.
func wordsOf(lines []document.Line) (all words) {
	for _, line := range lines {
		for _, w := range line.Words {
			box := w.Quad.Box()
			all = append(all, word{w.Text, max(0, box[0]), min(1, box[2]), w.Conf})
		}
	}
	slices.SortStableFunc(all, func(a, b word) int { return cmp.Compare(a.from+a.to, b.from+b.to) })
	return all
}

// conf is the mean over the characters.
func (ws words) conf() float64 {
	var sum, count float64
	for _, w := range ws {
		n := float64(utf8.RuneCountInString(w.text))
		sum, count = sum+n*w.conf, count+n
	}
	return sum / max(1, count)
}

// merit is the share of the line that is surely read. It compares models that write the same ink with more or fewer characters.
func (ws words) merit() (sum float64) {
	for _, w := range ws {
		sum += (w.to - w.from) * w.conf * w.conf
	}
	return sum
}

// merged goes along two readings of a line, and keeps the better wherever their words cover the same ink.
func (ws words) merged(others words) (all words) {
	for len(ws)+len(others) > 0 {
		a, b := overlapping(ws, others)
		if better(others[:b], ws[:a]) {
			all = append(all, others[:b]...)
		} else {
			all = append(all, ws[:a]...)
		}
		ws, others = ws[a:], others[b:]
	}
	return all
}

// better reports whether a reading of some ink should replace an earlier one. It may not be surer by leaving a part out.
func better(later, earlier words) bool {
	const leastCover = 0.7
	if len(later) == 0 || len(earlier) == 0 {
		return len(later) > 0
	}
	extent := func(ws words) float64 { return ws[len(ws)-1].to - ws[0].from }
	return later.conf() > earlier.conf() && extent(later) >= leastCover*extent(earlier)
}

// overlapping counts the words at the start of each reading that cover the same stretch of ink.
func overlapping(first, second words) (a, b int) {
	var end float64
	if len(second) == 0 || len(first) > 0 && first[0].from <= second[0].from {
		a, end = 1, first[0].to
	} else {
		b, end = 1, second[0].to
	}
	const slackShare = 0.25 // of a word, by which its box may reach into its neighbour's
	reaches := func(w word) bool { return w.from+slackShare*(w.to-w.from) < end }
	for {
		switch {
		case a < len(first) && b > 0 && reaches(first[a]):
			a, end = a+1, max(end, first[a].to)
		case b < len(second) && a > 0 && reaches(second[b]):
			b, end = b+1, max(end, second[b].to)
		default:
			return a, b
		}
	}
}

// line puts the words on the page, in logical order.
func (ws words) line(quad document.Quad) document.Line {
	line := document.Line{Quad: quad, Conf: ws.conf()}
	for _, w := range ws {
		line.Words = append(line.Words, document.Word{Text: w.text, Quad: quad.Part(w.from, w.to), Conf: w.conf})
	}
	text := func(w document.Word) string { return w.Text }
	document.ReadingOrder(line.Words, text, document.RightToLeftBalance(document.JoinWords(line.Words)) > 0)
	line.Text = document.JoinWords(line.Words)
	return line
}
