package layout

import (
	"slices"
	"sort"

	"quire/internal/document"
)

// tabularRun counts the leading rows that could be a table or a form: rows of several
// cells, and between them the odd subheading or the rest of a wrapped cell.
func tabularRun(rows []row) int {
	const maxRowGapHeights, maxLoneRows, maxLoneWidthShare = 3.2, 3, 0.65
	n := 0
	var extent span
	for i, r := range rows {
		box := boxOf(r)
		if caption.MatchString(r.text()) || i-n > maxLoneRows ||
			i > 0 && r.y()-rows[i-1].y() > maxRowGapHeights*max(r[0].size, rows[i-1][0].size) {
			break
		}
		cells := r.cells()
		if len(cells) > 2 || len(cells) == 2 && !isMarker(cells[0].text()) {
			if n == 0 {
				extent = xSpan(box)
			}
			n, extent = i+1, extent.union(xSpan(box))
		} else if i == 0 || box.Width() > maxLoneWidthShare*extent.length() {
			break
		}
	}
	return n
}

func isMarker(text string) bool {
	marker, rest := document.CutListMarker(text + " ")
	return marker != "" && rest == ""
}

// tabularBlock makes a table of rows whose cells align, and a form of labelled values.
func (a *arranger) tabularBlock(rows []row) (block, bool) {
	const minFormGapHeights, minSpreadShare = 3, 0.5
	form := block{role: document.RoleText, label: document.LabelForm, rows: rows}
	if labelled(rows) {
		return form, true
	}
	if g := a.alignedGrid(rows, row.cells); g != nil && (g.columns > 2 || !lineNumbered(rows)) {
		return g.block(), true
	}
	// A detector also breaks running text at wide spaces, but not at gaps like these.
	spread := share(rows, func(r row) bool {
		inked := 0.0
		for _, p := range r {
			inked += p.box.Width()
		}
		return boxOf(r).Width()-inked > minFormGapHeights*r[0].size*float64(len(r)-1)
	})
	return form, spread >= minSpreadShare && len(rows) > 1
}

func labelled(rows []row) bool {
	const minLabelledShare = 0.5
	return share(rows, func(r row) bool { return isLabel(r.cells()[0].text()) }) >= minLabelledShare
}

// lineNumbered reports whether the rows are sentences after numbers, as in a transcript.
func lineNumbered(rows []row) bool {
	const minNumberedShare, minWordyShare = 0.8, 0.5
	return share(rows, func(r row) bool { return r[:1].isNumber() }) >= minNumberedShare &&
		share(rows, func(r row) bool { return r[len(r)-1].wordy() }) >= minWordyShare
}

// alignedGrid puts the cells of each row into columns, or returns nil if they do not line up.
func (a *arranger) alignedGrid(rows []row, cellsOf func(row) []row) *grid {
	const minFilledPerSpanning, maxCellsPerFilled, minRowsPlusColumns = 4, 2.5, 5
	cells := make([][]row, len(rows))
	for i, r := range rows {
		cells[i] = cellsOf(r)
		sortBy(cells[i], func(c row) float64 { return c[0].x() })
	}
	columns := columnsOf(cells)
	if len(columns) < 2 || !a.allowsCells(len(columns)*len(rows)) {
		return nil
	}
	g := &grid{columns: len(columns), extents: columns}
	var above []cell
	filled, spanning, paired := 0, 0, 0
	for _, r := range cells {
		laid := columns.layOut(r, g.rows)
		used := count(laid, func(c cell) bool { return c.text != nil })
		if continues(above, laid, used) {
			for i, c := range laid {
				above[i].text = append(above[i].text, c.text...)
			}
			continue
		}
		g.rows, g.cells = g.rows+1, append(g.cells, laid...)
		above = g.cells[len(g.cells)-len(laid):]
		filled, spanning = filled+used, spanning+count(laid, func(c cell) bool { return c.columnSpan > 1 })
		if used > 1 {
			paired++
		}
	}
	switch {
	case minFilledPerSpanning*spanning > filled, maxCellsPerFilled*float64(filled) < float64(g.rows*g.columns): // ragged or sparse
		return nil
	case paired < 2, paired+g.columns < minRowsPlusColumns, 2*paired <= g.rows: // too little to go on
		return nil
	}
	return g
}

// continues reports whether a row only holds the rest of wrapped cells of the row above.
func continues(above, laid []cell, used int) bool {
	if len(above) != len(laid) || used >= count(above, func(c cell) bool { return c.text != nil }) {
		return false
	}
	for i, c := range laid {
		if c.text != nil && (above[i].text == nil || above[i].column != c.column || !startsLower(c.text[0].text())) {
			return false
		}
	}
	return true
}

// columnSet is the extents of a table's columns, in order and apart.
type columnSet []span

func cellExtent(c row) span {
	const marginHeights = 0.3
	box := boxOf(c)
	return xSpan(box).grow(-min(marginHeights*c[0].size, maxMarginShare*box.Width()))
}

// columnsOf starts from the fullest rows, so that a cell that spans columns is seen as one.
func columnsOf(rows [][]row) columnSet {
	fullest := slices.Clone(rows)
	sortBy(fullest, func(cells []row) float64 { return -float64(len(cells)) })
	var columns columnSet
	for _, cells := range fullest {
		for _, c := range cells {
			x := cellExtent(c)
			switch first, end := columns.reached(x); {
			case end == first+1:
				columns[first] = columns[first].union(x)
			case end == first && len(cells) > 1:
				columns = slices.Insert(columns, first, x)
			}
		}
	}

	// A border goes if cells cross it at least as often as they stand on both sides of it.
	crossed, bordered := make([]int, len(columns)+1), make([]int, len(columns)+1)
	for _, cells := range rows {
		previous := -1
		for _, c := range cells {
			first, end := columns.reached(cellExtent(c))
			for i := first + 1; i < end; i++ {
				crossed[i]++
			}
			if previous == first {
				bordered[first]++
			}
			previous = end
		}
	}
	var kept columnSet
	for i, column := range columns {
		if crossed[i] == 0 || bordered[i] > crossed[i] {
			kept = append(kept, column)
		} else {
			kept[len(kept)-1].to = column.to
		}
	}
	return kept
}

// reached gives the columns that x overlaps, from first up to end.
func (columns columnSet) reached(x span) (first, end int) {
	first = sort.Search(len(columns), func(i int) bool { return columns[i].to >= x.from })
	end = sort.Search(len(columns), func(i int) bool { return columns[i].from > x.to })
	return first, max(first, end)
}

// layOut fills one row, with empty cells where it has no text.
func (columns columnSet) layOut(cells []row, index int) []cell {
	var laid []cell
	next := 0
	padTo := func(column int) {
		for ; next < column; next++ {
			laid = append(laid, cell{row: index, column: next, rowSpan: 1, columnSpan: 1})
		}
	}
	for _, c := range cells {
		first, end := columns.reached(cellExtent(c))
		first = min(first, len(columns)-1)
		if padTo(first); first == next {
			laid = append(laid, cell{row: index, column: first, rowSpan: 1})
		}
		last := &laid[len(laid)-1]
		next = max(next, end, first+1)
		last.text, last.columnSpan = append(last.text, c), next-last.column
	}
	padTo(len(columns))
	return laid
}
