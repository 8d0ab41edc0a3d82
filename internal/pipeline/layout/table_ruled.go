package layout

import (
	"slices"
	"sort"

	"quire/internal/document"
)

const minTableEdges = 3 // each way, which makes two rows or columns

// ruledTables takes the text that stands between rules.
func (a *arranger) ruledTables(pieces []*piece) (tables []*unit, rest []*piece) {
	const minEdgeGapHeights = 0.6
	used := map[rule]bool{}
	for _, lattice := range a.rules.lattices(a.body.height / 2) {
		apart := minEdgeGapHeights * a.body.height
		m := ruling{
			rules: lattice, slack: apart,
			xs: lattice.down.edges(lattice.across.extent(), apart), ys: lattice.across.edges(lattice.down.extent(), apart),
		}
		if len(m.xs) < minTableEdges || len(m.ys) < 2 || !a.allowsCells(len(m.xs)*len(m.ys)) {
			continue
		}
		inside, _ := partition(pieces, func(p *piece) bool { return m.box().Contains(p.box.Centre()) })
		if g := a.ruledGrid(&m, inside); g != nil {
			tables = append(tables, a.tableUnit(g, m.box()))
			_, pieces = partition(pieces, func(p *piece) bool { return m.box().Contains(p.box.Centre()) })
			for _, r := range slices.Concat(lattice.across, lattice.down) {
				used[r] = true
			}
		}
	}
	var free rules
	_, free.across = partition(a.rules.across, func(r rule) bool { return used[r] })
	_, free.down = partition(a.rules.down, func(r rule) bool { return used[r] })
	open, rest := a.openTables(free, pieces)
	return append(tables, open...), rest
}

func (a *arranger) tableUnit(g *grid, box document.Box) *unit {
	b := g.block()
	b.outline = a.frame.onPage(box)
	return &unit{box: box.Grow(-toleranceHeights*a.body.height, -toleranceHeights*a.body.height), block: &b}
}

// ruledGrid returns nil if the rules frame something else: a chart, or columns of text.
// It narrows m to the table, if the frame also holds a title or notes.
func (a *arranger) ruledGrid(m *ruling, pieces []*piece) *grid {
	const maxCellRows, minFilled, minPiecesPerTall = 12, 3, 3
	if len(pieces) < minFilled {
		return nil
	}
	cells := m.cells(pieces, a.frame)
	if count(cells, func(c cell) bool { return len(c.text) > maxCellRows && mostlyWords(slices.Concat(c.text...)) }) >= 2 {
		return nil
	}
	if m.dropNotes(cells) {
		pieces, _ = partition(pieces, func(p *piece) bool { return m.box().Contains(p.box.Centre()) })
		cells = m.cells(pieces, a.frame)
	}
	if a.addColumnRules(m, cells) {
		cells = m.cells(pieces, a.frame)
	}
	if a.crowded(cells) { // only groups of columns are ruled
		if s := a.newSheet(a.frame.rowsOf(pieces)); s != nil && len(s.columns) > newGrid(cells, m.xs, m.ys).columns() {
			if g := s.grid(); g.regular() && !g.isChart() {
				return g
			}
		}
	}
	if a.addRowRules(m, cells) && a.allowsCells(len(m.xs)*len(m.ys)) {
		cells = m.cells(pieces, a.frame)
	} else if !a.allowsCells(len(m.xs) * len(m.ys)) {
		return nil
	}
	g := newGrid(cells, m.xs, m.ys)
	tall := 0
	for _, c := range g.cells {
		if len(c.text) > maxCellRows {
			tall += len(slices.Concat(c.text...))
		}
	}
	if min(g.rows(), g.columns()) < 2 || count(g.cells, cell.filled) < minFilled || minPiecesPerTall*tall > len(pieces) ||
		g.isChart() || !a.fillsLattice(g, m) {
		return nil
	}
	g.headerRows = g.ruledHeaderRows()
	return g
}

// fillsLattice reports whether the text is laid out by the rules. A chart's lies about between them.
func (a *arranger) fillsLattice(g *grid, m *ruling) bool {
	const maxPositionsPerFilled, minPairedShare = 8, 0.4
	paired := share(g.byRow(), func(cells []cell) bool { return len(cells) > 1 })
	return maxPositionsPerFilled*count(g.cells, cell.filled) >= (len(m.xs)-1)*(len(m.ys)-1) && paired >= minPairedShare
}

// crowded reports whether many cells hold what should be several.
func (a *arranger) crowded(cells []cell) bool {
	const minGapHeights, maxLinesPerCrowded = 1.5, 5
	lines, crowded := 0, 0
	for _, c := range cells {
		lines += len(c.text)
		crowded += count(c.text, func(r row) bool {
			p := a.phrases(r)
			return len(p) > 1 && !isMarker(p[0].text()) && (p[1].isValue() || p[1].x.from-p[0].x.to > minGapHeights*r[0].size)
		})
	}
	return maxLinesPerCrowded*crowded > lines
}

// ruledHeaderRows counts the first row, and those under its spanning cells, unless it holds values.
func (g *grid) ruledHeaderRows() int {
	rows := g.byRow()
	var names []phrase
	for _, c := range rows[0] {
		if c.column > 0 {
			names = append(names, newPhrase(slices.Concat(c.text...)))
		}
	}
	values := count(names, func(p phrase) bool { return p.isValue() && !p.isYear() && !p.bold() })
	if rows[0][0].column == 0 && (values > 0 && 2*values >= len(names) || isLabel(rows[0][0].text[0].text())) {
		return 0
	}
	n := 1
	for r := 0; r < n; r++ {
		for _, c := range rows[r] {
			if n = max(n, r+c.rowSpan); c.columnSpan > 1 && r+c.rowSpan < len(rows) && (c.column > 0 || c.columnSpan == g.columns()) {
				n = max(n, r+c.rowSpan+1)
			}
		}
		if n >= len(rows) {
			return 1
		}
	}
	return n
}

// ruling is every edge that a lattice of rules has anywhere.
type ruling struct {
	rules
	xs, ys []float64
	slack  float64
}

func (m *ruling) box() document.Box {
	return document.Box{m.xs[0], m.ys[0], m.xs[len(m.xs)-1], m.ys[len(m.ys)-1]}
}

// cells makes a cell of each rectangle that no rule divides, and puts the pieces in them.
func (m *ruling) cells(pieces []*piece, f frame) []cell {
	var cells []cell
	rows, columns := len(m.ys)-1, len(m.xs)-1
	owner := slices.Repeat([]int{-1}, rows*columns)
	for i := range owner {
		if owner[i] >= 0 {
			continue
		}
		c := cell{row: i / columns, column: i % columns, rowSpan: 1, columnSpan: 1}
		for c.column+c.columnSpan < columns && owner[i+c.columnSpan] < 0 && !m.ruledLeftOf(c.row, c.column+c.columnSpan) {
			c.columnSpan++
		}
		for c.row+c.rowSpan < rows && m.goesOnInto(c.row+c.rowSpan, c) {
			c.rowSpan++
		}
		for r := range c.rowSpan {
			for k := range c.columnSpan {
				owner[i+r*columns+k] = len(cells)
			}
		}
		cells = append(cells, c)
	}

	held := make([][]*piece, len(cells))
	for _, p := range pieces {
		i := owner[interval(m.ys, p.y())*columns+interval(m.xs, p.x())]
		held[i] = append(held[i], p)
	}
	for i := range cells {
		cells[i].text = f.rowsOf(held[i])
	}
	return cells
}

func interval(edges []float64, v float64) int {
	return min(max(sort.SearchFloat64s(edges, v)-1, 0), len(edges)-2)
}

func (m *ruling) ruledLeftOf(row, column int) bool {
	x := m.xs[column]
	return len(m.down.crossing(span{x, x + m.slack}, (m.ys[row]+m.ys[row+1])/2)) > 0
}

// goesOnInto reports whether no rule parts the cell from a row, or divides it there.
func (m *ruling) goesOnInto(row int, c cell) bool {
	y := m.ys[row]
	for k := c.column; k < c.column+c.columnSpan; k++ {
		if len(m.across.crossing(span{y, y + min(m.slack, (m.ys[row+1]-y)*longRowShare)}, (m.xs[k]+m.xs[k+1])/2)) > 0 ||
			k > c.column && m.ruledLeftOf(row, k) {
			return false
		}
	}
	return true
}

// dropNotes takes off the title and the notes that stand inside the frame, each in a cell of its whole width.
func (m *ruling) dropNotes(cells []cell) (dropped bool) {
	const minTitleLetters, minNoteLetters = 60, 30
	whole := func(c cell, minLetters int) bool {
		if c.columnSpan < len(m.xs)-1 || slices.ContainsFunc(c.text, func(r row) bool { return len(r.cells()) > 2 }) {
			return false
		}
		return !c.filled() || caption.MatchString(c.text[0].text()) || slices.Concat(c.text...).letters() >= minLetters &&
			!slices.ContainsFunc(c.text, func(r row) bool { return len(r.cells()) > 1 && r[len(r)-1].numeric() })
	}
	for len(cells) > 1 && whole(cells[0], minTitleLetters) {
		cells = cells[1:]
	}
	for len(cells) > 1 && whole(cells[len(cells)-1], minNoteLetters) {
		cells = cells[:len(cells)-1]
	}
	last := cells[len(cells)-1]
	ys := m.ys[cells[0].row:]
	if end := last.row + last.rowSpan; end > cells[0].row {
		for _, c := range cells {
			end = max(end, c.row+c.rowSpan)
		}
		ys = m.ys[cells[0].row : end+1]
	}
	dropped, m.ys = len(ys) < len(m.ys), ys
	return dropped
}

// addColumnRules draws the upright rules that are left out of a cell whose text keeps to the columns.
func (a *arranger) addColumnRules(m *ruling, cells []cell) (added bool) {
	for _, c := range cells {
		if c.columnSpan == 1 || !c.filled() {
			continue
		}
		var phrases []phrase
		for _, r := range c.text {
			phrases = append(phrases, a.phrases(r)...)
		}
		open, _ := partition(m.xs[c.column+1:c.column+c.columnSpan], func(x float64) bool {
			return !slices.ContainsFunc(phrases, func(p phrase) bool { return p.core().contains(x) })
		})
		text := xSpan(boxOf(slices.Concat(c.text...)))
		if len(phrases) == len(c.text) || !slices.ContainsFunc(open, text.contains) {
			continue
		}
		for _, x := range open {
			m.down, added = append(m.down, rule{x, span{m.ys[c.row], m.ys[c.row+c.rowSpan]}}), true
		}
	}
	sortBy(m.down, func(r rule) float64 { return r.at })
	return added
}

// addRowRules draws the rules that a table leaves out between its records.
func (a *arranger) addRowRules(m *ruling, cells []cell) (added bool) {
	columns := make(columnSet, len(m.xs)-1)
	for k := range columns {
		columns[k] = span{m.xs[k], m.xs[k+1]}.grow(-a.body.height / 2)
	}
	held, rules := make([][]*piece, len(m.ys)-1), len(m.across)
	reach := slices.Repeat([]span{{m.xs[len(columns)], m.xs[0]}}, len(held))
	for _, c := range cells {
		x := span{m.xs[c.column], m.xs[c.column+c.columnSpan]}
		if c.rowSpan > 1 && !m.holdsEntries(c) {
			continue
		}
		for r := c.row; r < c.row+c.rowSpan; r++ {
			if reach[r] = reach[r].union(x); r > c.row {
				m.across = append(m.across, rule{m.ys[r], x})
			}
		}
		for _, p := range slices.Concat(c.text...) {
			r := interval(m.ys, p.y())
			held[r] = append(held[r], p)
		}
	}

	var bands [][]tableLine
	var reaches []span
	for r, pieces := range held {
		if len(pieces) > 0 {
			bands, reaches = append(bands, a.ruledLines(m, pieces)), append(reaches, reach[r])
		}
	}
	if len(bands) > 1 && count(bands[0], tableLine.hasValues) < minTableEdges { // the header
		bands, reaches = bands[1:], reaches[1:]
	}
	for b, found := range records(bands, columns) {
		for i := 1; i < len(found); i++ {
			y := found[i].edgeAbove(found[i-1])
			m.across, m.ys = append(m.across, rule{y, reaches[b]}), append(m.ys, y)
		}
	}
	slices.Sort(m.ys)
	sortBy(m.across, func(r rule) float64 { return r.at })
	return len(m.across) > rules
}

func (l tableLine) hasValues() bool {
	return len(l.phrases) > 1 && l.phrases[0].first == 0 && slices.ContainsFunc(l.phrases[1:], phrase.isValue)
}

// holdsEntries reports whether a cell that no rule divides has an entry of its own for each of its rows.
func (m *ruling) holdsEntries(c cell) bool {
	const maxOffsetShare = 0.25
	seen := map[int]bool{}
	for _, r := range c.text {
		i := interval(m.ys, r.y())
		if y := (span{m.ys[i], m.ys[i+1]}); !y.grow(-min(maxOffsetShare*y.length(), r[0].size/2)).contains(r.y()) ||
			len(seen) > 0 && !seen[i] && startsLower(r.text()) && !startsLower(c.text[0].text()) {
			return false
		}
		seen[i] = true
	}
	values := share(c.text, func(r row) bool { return newPhrase(r).isValue() })
	return len(seen) > 1 && (values == 1 || len(seen) > 2 && 2*len(seen) > c.rowSpan ||
		len(seen) == c.rowSpan && c.row > 0 && c.text[1].y()-c.text[0].y() > 2*c.text[0][0].size*longRowShare)
}

// ruledLines makes a phrase of what each row has between two upright rules.
func (a *arranger) ruledLines(m *ruling, pieces []*piece) []tableLine {
	var lines []tableLine
	for _, r := range a.frame.rowsOf(pieces) {
		byColumn := map[int]row{}
		for _, p := range r {
			k := interval(m.xs, p.x())
			byColumn[k] = append(byColumn[k], p)
		}
		var phrases []phrase
		for k, held := range byColumn {
			p := newPhrase(held)
			p.first, p.end = k, k+1
			phrases = append(phrases, p)
		}
		slices.SortFunc(phrases, func(p, q phrase) int { return p.first - q.first })
		lines = append(lines, newTableLine(r, phrases))
	}
	return lines
}
