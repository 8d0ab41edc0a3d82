package layout

import (
	"slices"
	"sort"

	"quire/internal/document"
)

// ruledTables takes the text that stands between rules.
func (a *arranger) ruledTables(pieces []*piece) (tables []*unit, rest []*piece) {
	const minEdgeGapHeights = 0.6
	for _, lattice := range a.rules.lattices(a.body.height / 2) {
		apart := minEdgeGapHeights * a.body.height
		m := ruling{
			rules: lattice, slack: apart,
			xs: lattice.down.edges(lattice.across.extent(), apart), ys: lattice.across.edges(lattice.down.extent(), apart),
		}
		if len(m.xs) < minTableEdges || len(m.ys) < minTableEdges || !a.allowsCells(len(m.xs)*len(m.ys)) {
			continue
		}
		box := document.Box{m.xs[0], m.ys[0], m.xs[len(m.xs)-1], m.ys[len(m.ys)-1]}
		inside, outside := partition(pieces, func(p *piece) bool { return box.Contains(p.box.Centre()) })
		if g := a.ruledGrid(m, inside); g != nil {
			tables, pieces = append(tables, a.tableUnit(g, box)), outside
		}
	}
	open, rest := a.openTables(pieces)
	return append(tables, open...), rest
}

func (a *arranger) tableUnit(g *grid, box document.Box) *unit {
	b := g.block()
	b.outline = a.frame.onPage(box)
	return &unit{box: box.Grow(-toleranceHeights*a.body.height, -toleranceHeights*a.body.height), block: &b}
}

// ruledGrid returns nil if the rules frame something else: a chart, or columns of text.
func (a *arranger) ruledGrid(m ruling, pieces []*piece) *grid {
	const maxCellRows, minFilled, maxCellsPerFilled, minPiecesPerTall = 12, 3, 8, 3
	if len(pieces) < minFilled {
		return nil
	}
	g := m.grid(pieces, a.frame)
	if count(g.cells, func(c cell) bool { return len(c.text) > maxCellRows && mostlyWords(slices.Concat(c.text...)) }) >= 2 {
		return nil
	}
	if m.addRecords(g) {
		g = m.grid(pieces, a.frame)
	}
	filled, crowded, tall := 0, 0, 0
	for _, c := range g.cells {
		for _, r := range c.text {
			if len(r.cells()) > 1 {
				crowded += len(r)
			}
			if len(c.text) > maxCellRows {
				tall += len(r)
			}
		}
		filled += min(len(c.text), 1)
	}
	switch {
	case filled < minFilled || maxCellsPerFilled*filled < len(g.cells) || minPiecesPerTall*tall > len(pieces):
		return nil
	case 2*crowded > len(pieces): // only groups of columns are ruled
		return a.alignedGrid(a.frame.rowsOf(pieces), func(r row) []row { return slices.Collect(slices.Chunk(r, 1)) })
	default:
		return g
	}
}

// ruling is every edge that a lattice of rules has anywhere.
type ruling struct {
	rules
	xs, ys []float64
	slack  float64
}

// grid makes a cell of each rectangle that no rule divides, and puts the pieces in them.
func (m ruling) grid(pieces []*piece, f frame) *grid {
	g := &grid{rows: len(m.ys) - 1, columns: len(m.xs) - 1}
	owner := slices.Repeat([]int{-1}, g.rows*g.columns)
	for i := range owner {
		if owner[i] >= 0 {
			continue
		}
		c := cell{row: i / g.columns, column: i % g.columns, rowSpan: 1, columnSpan: 1}
		for c.column+c.columnSpan < g.columns && owner[i+c.columnSpan] < 0 && !m.ruledLeftOf(c.row, c.column+c.columnSpan) {
			c.columnSpan++
		}
		for c.row+c.rowSpan < g.rows && !m.ruledAbove(c.row+c.rowSpan, c) {
			c.rowSpan++
		}
		for r := range c.rowSpan {
			for k := range c.columnSpan {
				owner[i+r*g.columns+k] = len(g.cells)
			}
		}
		g.cells = append(g.cells, c)
	}

	held := make([][]*piece, len(g.cells))
	for _, p := range pieces {
		i := owner[interval(m.ys, p.y())*g.columns+interval(m.xs, p.x())]
		held[i] = append(held[i], p)
	}
	for i := range g.cells {
		g.cells[i].text = f.rowsOf(held[i])
	}
	return g
}

func interval(edges []float64, v float64) int {
	return min(max(sort.SearchFloat64s(edges, v)-1, 0), len(edges)-2)
}

func (m ruling) ruledLeftOf(row, column int) bool {
	x := m.xs[column]
	return len(m.down.crossing(span{x, x + m.slack}, (m.ys[row]+m.ys[row+1])/2)) > 0
}

func (m ruling) ruledAbove(row int, c cell) bool {
	y := m.ys[row]
	for k := c.column; k < c.column+c.columnSpan; k++ {
		if len(m.across.crossing(span{y, y + m.slack}, (m.xs[k]+m.xs[k+1])/2)) > 0 {
			return true
		}
	}
	return false
}

// addRecords draws the rules that a table leaves out between its records. It takes
// several numbers in one cell, or equally many entries in each, as a sign of them.
func (m *ruling) addRecords(g *grid) (added bool) {
	byRow := make([][]cell, g.rows)
	for _, c := range g.cells {
		if len(c.text) > 0 && c.rowSpan == 1 {
			byRow[c.row] = append(byRow[c.row], c)
		}
	}
	m.across = slices.Clone(m.across)
	for _, cells := range byRow {
		for _, y := range recordBreaks(cells) {
			m.across = append(m.across, rule{y, span{m.xs[0], m.xs[g.columns]}})
			m.ys, added = append(m.ys, y), true
		}
	}
	slices.Sort(m.ys)
	sortBy(m.across, func(r rule) float64 { return r.at })
	return added
}

func recordBreaks(cells []cell) []float64 {
	const minNumericShare, minEntries, aboveRowHeights = 0.8, 3, 0.6
	if count(cells, func(c cell) bool { return len(c.text) > 1 }) < 2 {
		return nil
	}
	var lead []row
	for _, c := range cells {
		numbers := share(c.text, func(r row) bool { return r[0].numeric() }) >= minNumericShare
		entries := len(c.text) >= minEntries && !wrapped(slices.Concat(c.text...)) &&
			!slices.ContainsFunc(cells, func(other cell) bool { return len(other.text) != len(c.text) })
		if (numbers || entries) && len(c.text) > len(lead) {
			lead = c.text
		}
	}
	var breaks []float64
	for i := 1; i < len(lead); i++ {
		breaks = append(breaks, max(lead[i].y()-lead[i][0].size*aboveRowHeights, (lead[i-1].y()+lead[i].y())/2))
	}
	return breaks
}
