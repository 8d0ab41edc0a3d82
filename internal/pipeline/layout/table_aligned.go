package layout

import (
	"math"
	"slices"
)

// sheet is some rows of text, seen as a table whose cells are told apart by where they stand.
type sheet struct {
	lines      []tableLine
	typedRules []row
	x          span
	// across has what may part its rows: rules, typed rules and the edges of tints.
	across  ruleSet
	columns columnSet
	header  int // lines
}

// newSheet returns nil if the rows have no columns.
func (a *arranger) newSheet(rows []row) *sheet {
	s := a.linesOf(rows)
	if len(s.lines) < 2 {
		return nil
	}
	if s.columns = a.columnsOf(s.lines); len(s.columns) < 2 || !a.allowsCells(len(s.columns)*len(s.lines)) {
		return nil
	}
	// Names that span would blur the columns, so those are found again with only the header's fullest line.
	if s.header = s.headerLines(); s.header > 1 {
		fullest := s.lines[s.header-1]
		for _, l := range slices.Backward(s.lines[:s.header]) {
			if len(l.phrases) > len(fullest.phrases) {
				fullest = l
			}
		}
		if s.columns = a.columnsOf(append(slices.Clone(s.lines[s.header:]), fullest)); len(s.columns) < 2 {
			return nil
		}
	}
	for i, l := range s.lines {
		s.lines[i].phrases = s.columns.place(a.cutAtGutters(l.phrases, s.columns, i < s.header-1))
	}
	for i := s.header - 2; i >= 0; i-- {
		s.widenSpanners(i)
	}
	return s
}

func (a *arranger) linesOf(rows []row) *sheet {
	const minRuledShare = 0.7
	s := &sheet{x: span{math.Inf(1), math.Inf(-1)}}
	for _, r := range rows {
		if isTypedRule(r) {
			s.typedRules = append(s.typedRules, r)
			for _, p := range r {
				s.across = append(s.across, rule{p.y(), xSpan(p.box)})
			}
		} else {
			s.lines, s.x = append(s.lines, newTableLine(r, a.phrases(r))), s.x.union(xSpan(boxOf(r)))
		}
	}
	if len(s.lines) == 0 {
		return s
	}
	y := span{s.lines[0].y, s.lines[len(s.lines)-1].y}
	s.across = slices.Concat(s.across, a.rules.across.within(y), a.tintEdges.within(y))
	sortBy(s.across, func(r rule) float64 { return r.at })
	for i := 1; i < len(s.lines); i++ {
		s.lines[i].ruled = s.across.within(span{s.lines[i-1].y, s.lines[i].y}).covered(s.x) > minRuledShare*s.x.length()
	}
	return s
}

func (s *sheet) body() []tableLine { return s.lines[s.header:] }

// bands cuts the body at its rules.
func (s *sheet) bands() [][]tableLine {
	var bands [][]tableLine
	for i, l := range s.body() {
		if i == 0 || l.ruled {
			bands = append(bands, nil)
		}
		bands[len(bands)-1] = append(bands[len(bands)-1], l)
	}
	return bands
}

func (s *sheet) grid() *grid {
	cells, headerRows := s.headerCells()
	first, last := s.lines[0], s.lines[len(s.lines)-1]
	ys := []float64{first.y - first.size/2}
	for r := 1; r < headerRows; r++ {
		top := math.Inf(1)
		for _, c := range cells {
			if c.row == r {
				top = min(top, boxOf(c.text[0])[1])
			}
		}
		ys = append(ys, max(top, ys[r-1]))
	}
	above := record{bottom: s.lines[max(s.header-1, 0)].y}
	for i, r := range slices.Concat(records(s.bands(), s.columns)...) {
		if i+headerRows > 0 {
			ys = append(ys, max(r.edgeAbove(above), ys[len(ys)-1]))
		}
		cells, above = append(cells, r.asRow(headerRows+i)...), r
	}
	g := newGrid(cells, s.columns.edges(s.x), append(ys, last.y+last.size/2))
	if g.typedRules = s.typedRules; s.header > 1 || s.header == 1 && (!s.isData(first) || s.ruledOnlyUnderHeader()) {
		g.headerRows = headerRows
	}
	return g
}

func (s *sheet) ruledOnlyUnderHeader() bool {
	return s.body()[0].ruled && 2*len(s.bands()) <= len(s.body())
}

func (r record) asRow(index int) []cell {
	var cells []cell
	for k, phrases := range r.cells {
		if len(phrases) == 0 {
			continue
		}
		if len(cells) > 0 {
			left := &cells[len(cells)-1]
			left.columnSpan = min(left.columnSpan, k-left.column)
		}
		c := cell{row: index, column: k, rowSpan: 1}
		for _, p := range phrases {
			c.text, c.columnSpan = append(c.text, p.row), max(c.columnSpan, p.end-k)
		}
		cells = append(cells, c)
	}
	return cells
}

// regular reports whether enough of the grid is filled, by cells that keep to their columns.
func (g *grid) regular() bool {
	const minFilledPerSpanning, maxCellsPerFilled, minRowsPlusColumns = 4, 3, 5
	filled, spanning, paired := 0, 0, 0
	for r, cells := range g.byRow() {
		if filled += len(cells); len(cells) > 1 {
			paired++
		}
		if r >= g.headerRows {
			spanning += count(cells, func(c cell) bool { return c.columnSpan > 1 })
		}
	}
	return minFilledPerSpanning*spanning <= filled && maxCellsPerFilled*filled >= g.rows()*g.columns() &&
		paired >= 2 && paired+g.columns() >= minRowsPlusColumns && 2*paired > g.rows()
}

// extend takes in the rows around rows[start:end] that belong to their table: the rest of its
// header above, and below the rest of its last cells, or more records.
func (a *arranger) extend(s *sheet, rows []row, start, end int) (newStart, newEnd int) {
	for top := s.lines[0]; start > 0; start-- {
		if r := rows[start-1]; !isTypedRule(r) {
			l := newTableLine(r, a.phrases(r))
			if caption.MatchString(r.text()) || !a.extendsHeader(s, l, top, rows[:start-1]) {
				break
			}
			top = l
		}
	}
	for bottom := s.lines[len(s.lines)-1]; end < len(rows); end++ {
		if r := rows[end]; !isTypedRule(r) {
			l := newTableLine(r, a.phrases(r))
			if caption.MatchString(r.text()) || !a.extendsBody(s, l, bottom) {
				break
			}
			bottom = l
		}
	}
	return start, end
}

// keepsToColumns reports whether each phrase is in a column of its own, in type of the table's size.
func (s *sheet) keepsToColumns(l, neighbour tableLine) bool {
	placed := s.columns.place(l.phrases)
	return len(placed) == len(l.phrases) && s.x.grow(2*l.size).contains(l.phrases[0].x.from) && l.size < headingRatio*neighbour.size &&
		s.x.grow(2*l.size).contains(l.phrases[len(placed)-1].x.to) &&
		!slices.ContainsFunc(placed, func(p phrase) bool { return p.end > p.first+1 })
}

func (a *arranger) extendsHeader(s *sheet, l, below tableLine, above []row) bool {
	const maxPitchHeights = 2.3
	pitch, x := below.y-l.y, l.phrases[0].x.union(l.phrases[len(l.phrases)-1].x)
	ruled := a.rules.across.crossing(span{l.y, below.y}, l.phrases[0].x.middle())
	closed := slices.ContainsFunc(ruled, func(r rule) bool { return r.from <= s.columns[0].middle() })
	switch {
	case pitch > maxPitchHeights*max(l.size, below.size), l.size > subheadingRatio*headingRatio*below.size, x.to > s.x.to+2*l.size:
		return false
	case len(l.phrases) > 1 && 2*len(l.phrases) >= len(s.columns) && s.keepsToColumns(l, below):
		return !isLabel(l.phrases[0].text())
	case s.hasStub(l) || s.isData(below) && s.header == 0:
		return false
	case len(l.phrases) > 1:
		return !closed || s.header == 0
	case len(ruled) > 0:
		return !closed
	}
	// What is left may be a title, or the last line of one.
	ends := len(above) > 0 && l.y-above[len(above)-1].y() < pitch*subheadingRatio && boxOf(above[len(above)-1])[0] < s.columns[0].to
	return !ends && math.Abs(x.middle()-s.x.middle()) > l.size && l.size < subheadingRatio*below.size
}

func (a *arranger) extendsBody(s *sheet, l, above tableLine) bool {
	const maxWrapPitchHeights, maxPitchRatio = 1.5, 1.4
	pitch, usual := l.y-above.y, (s.lines[len(s.lines)-1].y-s.lines[0].y)/float64(len(s.lines)-1)
	switch {
	case !s.keepsToColumns(l, above):
		return false
	case len(l.phrases) > 1 && !isLabel(l.phrases[0].text()) && !isMarker(l.phrases[0].text()):
		return pitch < max(maxPitchRatio*usual, maxPitchHeights*l.size)
	}
	closed := a.rules.across.within(span{above.y, l.y}).covered(s.x) > s.x.length()/2
	return !closed && pitch < maxWrapPitchHeights*l.size && len(l.phrases) == 1 && !l.phrases[0].isValue() &&
		(!s.hasStub(l) || runsOn("", l.phrases[0].text()))
}
