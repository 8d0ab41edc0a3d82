package layout

import (
	"math"
	"slices"
	"sort"
)

// columnSet is the extents of a table's columns, in order and apart.
type columnSet []span

// core is the phrase's extent without the margin that detectors leave.
func (p phrase) core() span {
	const marginHeights = 0.2
	return p.x.grow(-min(marginHeights*p.row[0].size, maxMarginShare*p.x.length()))
}

// reached gives the columns that x overlaps, from first up to end.
func (columns columnSet) reached(x span) (first, end int) {
	first = sort.Search(len(columns), func(i int) bool { return columns[i].to >= x.from })
	end = sort.Search(len(columns), func(i int) bool { return columns[i].from > x.to })
	return first, max(first, end)
}

// columnsOf starts from the fullest lines, so that a phrase that spans columns is seen as one.
func (a *arranger) columnsOf(lines []tableLine) columnSet {
	fullest := slices.Clone(lines)
	sortBy(fullest, func(l tableLine) float64 { return -float64(len(l.phrases)) })
	var columns columnSet
	for _, l := range fullest {
		for _, p := range l.phrases {
			x := p.core()
			switch first, end := columns.reached(x); {
			case end == first+1:
				columns[first] = columns[first].union(x)
			case end == first && (len(l.phrases) > 1 || first == 0):
				columns = slices.Insert(columns, first, x)
			}
		}
	}
	return a.dropBorders(columns, lines)
}

// dropBorders joins the columns that the lines do not keep apart.
func (a *arranger) dropBorders(columns columnSet, lines []tableLine) columnSet {
	// Each counts, for a column, the lines that do so at its left border.
	crossed, bordered, worded := make([]int, len(columns)+1), make([]int, len(columns)+1), make([]int, len(columns)+1)
	for _, l := range lines {
		previous := -1
		for _, p := range a.cutAtGutters(l.phrases, columns, false) {
			first, end := columns.reached(p.core())
			for i := first + 1; i < end && len(l.phrases) > 1; i++ {
				crossed[i]++
			}
			if previous == first {
				bordered[first]++
			}
			if previous = end; !p.isValue() && end == first+1 {
				worded[first]++
			}
		}
	}
	var kept columnSet
	for i, column := range columns {
		// Debits and credits never share a line, and are two columns all the same.
		amounts := i > 0 && crossed[i] == 0 && worded[i-1]+worded[i] == 0 && column.from-columns[i-1].to > a.body.height
		// A column that stands beside its other neighbour, and never beside this one, is this one's overflow.
		apart := i > 0 && crossed[i] == 0 && i+1 < len(columns) && bordered[i+1] == 0 &&
			columns[i+1].from-column.to < column.from-columns[i-1].to
		if i == 0 || bordered[i] > crossed[i] || amounts || apart {
			kept = append(kept, column)
		} else {
			kept[len(kept)-1].to = column.to
		}
	}
	return kept
}

// cutAtGutters parts the phrases that run on from one cell into the next, with no more than a space between.
// A lone phrase is a subheading, and one that may span is cut only if its parts line up with the columns.
func (a *arranger) cutAtGutters(phrases []phrase, columns columnSet, maySpan bool) []phrase {
	var cut []phrase
	for _, p := range phrases {
		first, end := columns.reached(p.core())
		if end <= first+1 {
			cut = append(cut, p)
			continue
		}
		parts := a.partsIn(p, columns[first:end])
		aligned, values := 0, 0
		for i, part := range parts {
			if part.alignedWith(columns[first+i]) {
				aligned++
			}
			if i > 0 && part.isValue() {
				values++
			}
		}
		sure := aligned == len(parts) && (len(phrases) > 1 || values > 0)
		if len(parts) > 0 && (sure || !maySpan && len(phrases) > 1 && (values == len(parts)-1 || aligned >= len(parts)-1)) {
			cut = append(cut, parts...)
		} else {
			cut = append(cut, p)
		}
	}
	return cut
}

// partsIn gives each column its words of the phrase, or returns nil if a word is in two of them or one gets none.
func (a *arranger) partsIn(p phrase, columns columnSet) []phrase {
	words := a.wordsOf(p.row...)
	held := make([]row, len(columns))
	for _, word := range words {
		x := newPhrase(row{word}).core()
		first, end := columns.reached(x)
		if end > first+1 {
			return nil
		}
		if first == end { // in a gutter, where it goes with the words on its side of the widest space
			first = min(first, len(columns)-1)
			if first > 0 && x.middle() < widestSpace(words, span{columns[first-1].to, columns[first].from}) {
				first--
			}
		}
		held[first] = append(held[first], word)
	}
	var parts []phrase
	for _, r := range held {
		if len(r) == 0 {
			return nil
		}
		parts = append(parts, newPhrase(r))
	}
	return parts
}

// widestSpace is the middle of the widest gap between words that reaches into a gutter.
func widestSpace(words row, gutter span) float64 {
	widest := span{gutter.middle(), gutter.middle()}
	for i := 1; i < len(words); i++ {
		p, q := words[i-1].box, words[i].box
		gap := span{min(p[2], q[2]), max(p[0], q[0])}
		if gap.overlap(gutter.grow(toleranceHeights*words[i].size)) >= 0 && gap.length() > widest.length() {
			widest = gap
		}
	}
	return widest.middle()
}

func (p phrase) alignedWith(column span) bool {
	const slackHeights = 0.35
	x := p.core()
	return min(math.Abs(x.from-column.from), math.Abs(x.to-column.to), math.Abs(x.middle()-column.middle())) < slackHeights*p.row[0].size
}

// place gives each phrase its columns, and joins those that share one.
func (columns columnSet) place(phrases []phrase) []phrase {
	var placed []phrase
	for _, p := range phrases {
		x := p.core()
		if p.first, p.end = columns.reached(x); p.first == p.end {
			taken := len(placed) > 0 && placed[len(placed)-1].end >= p.first
			if p.first == len(columns) || p.first > 0 && !taken && x.from-columns[p.first-1].to < columns[p.first].from-x.to {
				p.first--
			}
			p.end = p.first + 1
		}
		if len(placed) == 0 || placed[len(placed)-1].end <= p.first {
			placed = append(placed, p)
			continue
		}
		last, shared := &placed[len(placed)-1], columns[p.first]
		switch {
		case last.first < p.first && (p.end <= last.end || x.overlap(shared) > last.x.overlap(shared)):
			last.end, placed = p.first, append(placed, p)
		case p.end > last.end:
			p.first = last.end
			placed = append(placed, p)
		default:
			last.row, last.x = inReadingOrder(last.row, p.row), last.x.union(p.x)
		}
	}
	return placed
}

// inReadingOrder joins two neighbours in a row.
func inReadingOrder(left, right row) row {
	if p, q := left[0], right[0]; p.line == q.line && q.first < p.first {
		return slices.Concat(right, left)
	}
	return slices.Concat(left, right)
}

// edges are the middles of the gutters, and the two ends of x.
func (columns columnSet) edges(x span) []float64 {
	edges := []float64{x.from}
	for i := 1; i < len(columns); i++ {
		edges = append(edges, (columns[i-1].to+columns[i].from)/2)
	}
	return append(edges, x.to)
}
