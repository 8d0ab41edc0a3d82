package layout

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"quire/internal/document"
)

// row is the pieces that share a baseline, in reading order.
type row []*piece

// rowsOf sorts pieces into rows, from the top.
func (f frame) rowsOf(pieces []*piece) []row {
	const reachRows = 4 // that a tall or tilted piece may be ahead of
	pieces = slices.Clone(pieces)
	sortBy(pieces, (*piece).y)
	var rows []row
	for _, p := range pieces {
		best, nearest := -1, math.Inf(1)
		for i := max(0, len(rows)-reachRows); i < len(rows); i++ {
			if offset, ok := rows[i].fit(p); ok && offset < nearest {
				best, nearest = i, offset
			}
		}
		if best < 0 {
			rows = append(rows, row{p})
		} else {
			rows[best] = slices.Insert(rows[best], rows[best].slot(p), p)
		}
	}
	for _, r := range rows {
		if len(r) < 2 {
			continue
		}
		against := func(p *piece) bool {
			direction := leftToRight(p.text)
			return direction != 0 && (direction < 0) != f.mirrored
		}
		if !slices.ContainsFunc(r, against) {
			continue
		}
		if f.mirrored {
			slices.Reverse(r)
		}
		document.ReadingOrder(r, func(p *piece) string { return p.text }, f.mirrored)
	}
	return rows
}

func (r row) slot(p *piece) int {
	i, _ := slices.BinarySearchFunc(r, p.x(), func(q *piece, x float64) int {
		if q.x() <= x {
			return -1
		}
		return 1
	})
	return i
}

// fit compares p with its nearest neighbour in the row only, so that a row may bend.
func (r row) fit(p *piece) (offset float64, ok bool) {
	const maxOverlapHeights, maxOverlapShare = 2, 0.6
	var near *piece
	distance := math.Inf(1)
	slot := r.slot(p)
	for _, q := range r[max(slot-1, 0):min(slot+1, len(r))] {
		overlap := xSpan(p.box).overlap(xSpan(q.box))
		if overlap >= min(maxOverlapHeights*p.size, maxOverlapShare*min(p.box.Width(), q.box.Width())) {
			return 0, false
		}
		if -overlap < distance {
			near, distance = q, -overlap
		}
	}
	if near == nil {
		return 0, false
	}
	offset = math.Abs(p.yAt(near.x()) - near.yAt(p.x()))
	small, large := min(p.size, near.size), max(p.size, near.size)
	if large > minDropCapitalHeights*small { // a drop capital or a brace goes with the first row that it reaches
		return math.Abs(p.box[1] - near.box[1]), offset < (large-small/2)/2
	}
	return offset, offset < toleranceHeights*(small+large)
}

func (r row) text() string {
	if len(r) == 1 {
		return r[0].text
	}
	var texts []string
	for _, p := range r {
		if p.text != "" {
			texts = append(texts, p.text)
		}
	}
	return strings.Join(texts, " ")
}

func (r row) y() float64 {
	return document.Quantile(median, r, func(p *piece) (float64, float64) { return p.y(), float64(p.letters + 1) })
}

func (r row) letters() int {
	n := 0
	for _, p := range r {
		n += p.letters
	}
	return n
}

// isNumber reports whether the row is nothing but a few digits, as a page or line number is.
func (r row) isNumber() bool {
	const maxDigits = 4
	return len(r) == 1 && r[0].digits == r[0].letters && 0 < r[0].digits && r[0].digits <= maxDigits
}

// cells parts the row at its wide gaps.
func (r row) cells() []row {
	const minGapHeights = 0.6
	var cells []row
	start := 0
	for i := 1; i <= len(r); i++ {
		if i == len(r) || -xSpan(r[i-1].box).overlap(xSpan(r[i].box)) > minGapHeights*min(r[i-1].size, r[i].size) {
			cells, start = append(cells, r[start:i:i]), i
		}
	}
	return cells
}

func textOf(rows []row, between string) string {
	var texts []string
	for _, r := range rows {
		if text := r.text(); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, between)
}

func startsLower(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsLower(first)
}

func endsWith(text, chars string) bool {
	last, size := utf8.DecodeLastRuneInString(strings.TrimRight(text, `"'”’»)）`))
	return size > 0 && strings.ContainsRune(chars, last)
}

func endsSentence(text string) bool { return endsWith(text, ".!?:;。！？：；؟") }
func isLabel(text string) bool      { return endsWith(text, ":：") }

func capitals(text string) bool {
	const minLetters = 3
	return !strings.ContainsFunc(text, unicode.IsLower) && count([]rune(text), unicode.IsUpper) >= minLetters
}

func (r row) words() (words []document.Word) {
	for _, p := range r {
		words = append(words, p.spelt...)
	}
	return words
}

func isBold(word document.Word) bool { return word.Style&document.Bold != 0 }
