package layout

import (
	"math"
	"slices"
)

// isData reports whether the line has a name at the left, and mostly values beside it. Years name columns.
func (s *sheet) isData(l tableLine) bool {
	values := count(l.phrases[1:], phrase.isValue)
	return s.hasStub(l) && values > count(l.phrases[1:], phrase.isYear) && 2*values >= len(l.phrases)-1
}

func (s *sheet) hasStub(l tableLine) bool { return l.phrases[0].core().from <= s.columns[0].to }

// namesRow reports whether the line starts a name in the first column.
func (s *sheet) namesRow(l tableLine) bool { return s.hasStub(l) && !runsOn("", l.phrases[0].text()) }

// headerLines counts the lines that name the columns.
func (s *sheet) headerLines() int {
	const maxLines, maxUnruledLines = 10, 5
	if n := s.ruledHeaderLines(s.lines[:min(maxLines+1, len(s.lines))]); n > 0 {
		return n
	}
	data := slices.IndexFunc(s.lines, s.isData)
	n, named := 0, false
	for ; n < min(len(s.lines)-1, maxUnruledLines) && n != data; n++ {
		l := s.lines[n]
		if named && (s.namesRow(l) || l.ruled || data < 0 && !startsLower(l.phrases[0].text())) ||
			n > 0 && s.namesRow(l) && len(l.phrases) == 1 || named && slices.ContainsFunc(l.phrases, func(p phrase) bool {
			return p.isValue() && !p.isYear()
		}) {
			break
		}
		named = named || s.hasStub(l)
	}
	return n
}

// ruledHeaderLines goes by the first rule, or by a later one if only spanning names are above that.
func (s *sheet) ruledHeaderLines(lines []tableLine) int {
	const maxNamedRows = 3
	n, names := 0, 0
	for i, l := range lines {
		if i == 0 || !l.ruled {
			continue
		}
		band := lines[n:i]
		data, widest := count(band, s.isData), 0
		for _, l := range band {
			widest = max(widest, len(l.phrases))
			if s.hasStub(l) {
				widest = max(widest, len(l.phrases)-1)
			}
		}
		if n > 0 && (data > 0 || widest <= names || widest < 2) || data > 1 ||
			count(band, func(l tableLine) bool { return s.namesRow(l) && len(l.phrases) == len(s.columns) }) > maxNamedRows {
			break
		}
		n, names = i, widest
		if 3*names > 2*len(s.columns) {
			break
		}
	}
	return n
}

// headerCell is a name of one column or more.
type headerCell struct {
	cell
	line int  // its last
	leaf bool // no name is under it
}

// headerCells stacks the header's phrases into cells, and counts the rows that those take.
func (s *sheet) headerCells() (cells []cell, rows int) {
	var all []*headerCell
	above := make([]*headerCell, len(s.columns))
	for i, l := range s.lines[:s.header] {
		for _, p := range l.phrases {
			over := slices.Compact(slices.Clone(above[p.first:p.end]))
			over = slices.DeleteFunc(over, func(c *headerCell) bool { return c == nil })
			var c *headerCell
			if len(over) == 1 && s.wrapsInHeader(over[0], p, i) {
				c = over[0]
			} else {
				c = &headerCell{cell: cell{rowSpan: 1}, leaf: true}
				for _, parent := range over {
					c.row, parent.leaf = max(c.row, parent.row+1), false
				}
				all = append(all, c)
			}
			c.column, c.columnSpan, c.line, c.text = p.first, p.end-p.first, i, append(c.text, p.row)
			for k := p.first; k < p.end; k++ {
				above[k] = c
			}
			rows = max(rows, c.row+1)
		}
	}
	for _, c := range all {
		if c.leaf {
			c.rowSpan = rows - c.row
		}
		cells = append(cells, c.cell)
	}
	return cells, rows
}

// wrapsInHeader reports whether p, in line i, is the rest of the cell above it.
func (s *sheet) wrapsInHeader(c *headerCell, p phrase, i int) bool {
	same := p.first == c.column && p.end == c.column+c.columnSpan
	wider := c.row == 0 && len(c.text) == 1 && p.first <= c.column && p.end >= c.column+c.columnSpan && c.line == i-1
	underlined := len(s.across.crossing(span{s.lines[c.line].y, s.lines[i].y}, p.x.middle())) > 0
	return c.leaf && (same || wider) && (!underlined || same && c.columnSpan == 1)
}

// widenSpanners gives the names in line i all the columns that they stand over.
func (s *sheet) widenSpanners(i int) {
	phrases := s.lines[i].phrases
	if len(phrases) > 0 && s.hasStub(s.lines[i]) && phrases[0].end == 1 {
		phrases = phrases[1:]
	}
	if len(phrases) == 0 || s.spanRepeats(phrases, s.lines[i+1:s.header]) {
		return
	}
	for k := range phrases {
		p, from, to := &phrases[k], min(1, phrases[k].first), len(s.columns)
		if k > 0 {
			from = phrases[k-1].end
		}
		if k+1 < len(phrases) {
			to = phrases[k+1].first
		}
		first, end, ruled := s.ruleUnder(*p, i)
		from, to = max(from, min(first, p.first)), min(to, max(end, p.end))
		shared := count(phrases, func(q phrase) bool { return q.first < end && q.end > first }) > 1
		switch column := s.columns[p.first].grow(s.lines[i].size); {
		case !s.namesSeveral(i+1, from, to):
		case ruled && !shared && to-from < len(s.columns):
			p.first, p.end = from, to
		case ruled || p.end > p.first+1 || !p.alignedWith(s.columns[p.first]) && column.union(p.x) != column:
			s.centre(p, from, to)
		}
	}
}

// namesSeveral reports whether a line of the header, from i on, has two names within some columns.
func (s *sheet) namesSeveral(i, from, to int) bool {
	return slices.ContainsFunc(s.lines[i:s.header], func(l tableLine) bool {
		return count(l.phrases, func(p phrase) bool { return p.first >= from && p.end <= to }) > 1
	})
}

// spanRepeats shares out the columns evenly, if the same names come again under each phrase.
func (s *sheet) spanRepeats(phrases []phrase, below []tableLine) bool {
	if len(below) == 0 || len(phrases) < 2 {
		return false
	}
	names, _ := partition(below[0].phrases, func(p phrase) bool { return p.first > 0 })
	period := len(names) / len(phrases)
	if period < 2 || len(names)%len(phrases) != 0 {
		return false
	}
	for k, name := range names {
		if p := phrases[k/period]; name.text() != names[k%period].text() ||
			p.end <= names[k/period*period].first || p.first >= names[(k/period+1)*period-1].end {
			return false
		}
	}
	if names[0].text() == names[1].text() {
		return false
	}
	for k := range phrases {
		phrases[k].first, phrases[k].end = names[k*period].first, names[(k+1)*period-1].end
	}
	return true
}

// ruleUnder gives the columns of the rule under a phrase of line i, or all of them if it has none.
func (s *sheet) ruleUnder(p phrase, i int) (first, end int, found bool) {
	if i+1 < s.header {
		for _, r := range s.across.crossing(span{s.lines[i].y, s.lines[i+1].y}, p.x.middle()) {
			first = count(s.columns, func(column span) bool { return column.middle() < r.from })
			end = count(s.columns, func(column span) bool { return column.middle() <= r.to })
			if end > first {
				return first, end, true
			}
		}
	}
	return 0, len(s.columns), false
}

// centre widens a phrase to the most columns, between from and to, that it is centred over or starts with.
func (s *sheet) centre(p *phrase, from, to int) {
	const slackShare, maxReachColumns = 0.3, 32 // of a column's pitch
	bestFirst, bestEnd := p.first, p.end
	for first := max(from, p.first-maxReachColumns); first <= p.first; first++ {
		for end := p.end; end <= min(to, p.end+maxReachColumns); end++ {
			x := span{s.columns[first].from, s.columns[end-1].to}
			if end-first > bestEnd-bestFirst && math.Abs(x.middle()-p.x.middle()) < slackShare*x.length()/float64(end-first) {
				bestFirst, bestEnd = first, end
			}
		}
	}
	if bestEnd-bestFirst == p.end-p.first && math.Abs(p.core().from-s.columns[p.first].from) < p.row[0].size/2 {
		bestEnd = to
	}
	p.first, p.end = bestFirst, bestEnd
}
