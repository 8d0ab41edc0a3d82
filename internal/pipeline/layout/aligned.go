package layout

import (
	"slices"
	"sort"

	"quire/internal/document"
)

// tabularRun counts the leading rows that could be a table or a form: rows of several
// cells, and between them the odd subheading or the rest of a wrapped cell.
func tabularRun(rows []row) int {
	const (
		widestGap = 3.2 // between rows, in text heights
		loneRows  = 3
	)
	n := 0
	var extent span
	for i, r := range rows {
		box := boxOf(r)
		if caption.MatchString(r.text()) || i > 0 && (r.y()-rows[i-1].y() > widestGap*max(r[0].size, rows[i-1][0].size) || i-n > loneRows) {
			break
		}
		cells := r.cells()
		if len(cells) > 2 || len(cells) == 2 && !isMarker(cells[0].text()) {
			if n == 0 {
				extent = xSpan(box)
			}
			n, extent = i+1, extent.union(xSpan(box))
		} else if i == 0 || box.Width() > 0.65*extent.length() {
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
func (s *sheet) tabularBlock(rows []row) (block, bool) {
	form := block{role: document.RoleText, label: document.LabelForm, rows: rows}
	if labelled(rows) {
		return form, true
	}
	if g := s.alignedGrid(rows, row.cells); g != nil && (g.columns > 2 || !lineNumbered(rows)) {
		return g.block(), true
	}
	// A detector also breaks running text at wide spaces, but not at gaps like these.
	spread := share(rows, func(r row) bool {
		inked := 0.0
		for _, p := range r {
			inked += p.box.Width()
		}
		return boxOf(r).Width()-inked > 3*r[0].size*float64(len(r)-1)
	})
	return form, spread >= 0.5 && len(rows) > 1
}

func labelled(rows []row) bool {
	return share(rows, func(r row) bool { return isLabel(r.cells()[0].text()) }) >= 0.5
}

// lineNumbered reports whether the rows are sentences after numbers, as in a transcript.
func lineNumbered(rows []row) bool {
	return share(rows, func(r row) bool { return r[:1].isNumber() }) >= 0.8 &&
		share(rows, func(r row) bool { return r[len(r)-1].wordy() }) >= 0.5
}

// alignedGrid puts the cells of each row into columns, or returns nil if they do not line up.
func (s *sheet) alignedGrid(rows []row, cellsOf func(row) []row) *grid {
	cells := make([][]row, len(rows))
	for i, r := range rows {
		cells[i] = cellsOf(r)
		sortBy(cells[i], func(c row) float64 { return c[0].x() })
	}
	columns := columnsOf(cells)
	if len(columns) < 2 || !s.admits(len(columns)*len(rows)) {
		return nil
	}
	g := &grid{columns: len(columns), extents: columns}
	var above []cell
	filled, spanning, paired := 0, 0, 0
	for _, r := range cells {
		placed := columns.place(r, g.rows)
		used := count(placed, func(c cell) bool { return c.text != nil })
		if continues(above, placed, used) {
			for i, c := range placed {
				above[i].text = append(above[i].text, c.text...)
			}
			continue
		}
		g.rows, g.cells = g.rows+1, append(g.cells, placed...)
		above = g.cells[len(g.cells)-len(placed):]
		filled, spanning = filled+used, spanning+count(placed, func(c cell) bool { return c.columnSpan > 1 })
		if used > 1 {
			paired++
		}
	}
	switch {
	case 4*spanning > filled, 5*filled < 2*g.rows*g.columns: // ragged or sparse
		return nil
	case paired < 2, paired+g.columns < 5, 2*paired <= g.rows: // too little to go on
		return nil
	}
	return g
}

// continues reports whether a row only holds the rest of wrapped cells of the row above.
func continues(above, placed []cell, used int) bool {
	if len(above) != len(placed) || used >= count(above, func(c cell) bool { return c.text != nil }) {
		return false
	}
	for i, c := range placed {
		if c.text != nil && (above[i].text == nil || above[i].column != c.column || !startsLower(c.text[0].text())) {
			return false
		}
	}
	return true
}

// columnSet is the extents of a table's columns, in order and apart.
type columnSet []span

func cellExtent(c row) span {
	box := boxOf(c)
	return xSpan(box).grow(-min(0.3*c[0].size, box.Width()/4))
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
	crossed, flanked := make([]int, len(columns)+1), make([]int, len(columns)+1)
	for _, cells := range rows {
		previous := -1
		for _, c := range cells {
			first, end := columns.reached(cellExtent(c))
			for i := first + 1; i < end; i++ {
				crossed[i]++
			}
			if previous == first {
				flanked[first]++
			}
			previous = end
		}
	}
	var kept columnSet
	for i, column := range columns {
		if crossed[i] == 0 || flanked[i] > crossed[i] {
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

// place lays out one row, with empty cells where it has no text.
func (columns columnSet) place(cells []row, index int) []cell {
	var placed []cell
	next := 0
	padTo := func(column int) {
		for ; next < column; next++ {
			placed = append(placed, cell{row: index, column: next, rowSpan: 1, columnSpan: 1})
		}
	}
	for _, c := range cells {
		first, end := columns.reached(cellExtent(c))
		first = min(first, len(columns)-1)
		if padTo(first); first == next {
			placed = append(placed, cell{row: index, column: first, rowSpan: 1})
		}
		last := &placed[len(placed)-1]
		next = max(next, end, first+1)
		last.text, last.columnSpan = append(last.text, c), next-last.column
	}
	padTo(len(columns))
	return placed
}
