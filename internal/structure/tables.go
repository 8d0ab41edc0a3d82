package structure

import (
	"iter"
	"math"
	"slices"
	"strings"
	"unicode"

	"quire/internal/document"
	"quire/internal/document/tabletext"
)

// Table is the part of a table that is in one column of one page.
type Table struct {
	// Cells are in reading order, and their rows count from 0. A part that continues has no header among them.
	Cells []document.Cell
	// Header is the rows that head the whole table, if any do.
	Header []document.Cell
}

func newTable(table document.Table) *Table {
	cells := tabletext.Cells(table)
	if len(cells) == 0 {
		for r, row := range table.Rows {
			for column, text := range row {
				cells = append(cells, document.Cell{Row: r, Column: column, RowSpan: 1, ColumnSpan: 1, Text: text})
			}
		}
	}
	return &Table{Cells: cells, Header: headerOf(cells)}
}

// headerOf is the leading rows that are marked as a header. Without any, it is a first row that has no numbers.
func headerOf(cells []document.Cell) []document.Cell {
	const maxRows, maxBytes = 5, 4 << 10
	rows := 0
	for rows < maxRows && slices.ContainsFunc(rowRange(cells, rows, rows+1), func(c document.Cell) bool { return c.Header }) {
		rows++
	}
	if rows == 0 && !slices.ContainsFunc(rowRange(cells, 0, 1), isFigures) {
		rows = 1
	}
	header := rowRange(cells, 0, rows)
	if (Block{Table: &Table{Cells: header}}).bytes() > maxBytes {
		return nil
	}
	return header
}

func isFigures(c document.Cell) bool {
	return strings.ContainsFunc(c.Text, unicode.IsDigit) && !strings.ContainsFunc(c.Text, unicode.IsLetter)
}

// RowCount is how many rows the cells cover.
func RowCount(cells []document.Cell) (rows int) {
	for _, c := range cells {
		rows = max(rows, c.Row+c.RowSpan)
	}
	return rows
}

// ColumnCount is how many columns the cells cover.
func ColumnCount(cells []document.Cell) (columns int) {
	for _, c := range cells {
		columns = max(columns, c.Column+c.ColumnSpan)
	}
	return columns
}

func (t *Table) rows() int {
	if t == nil {
		return 0
	}
	return RowCount(t.Cells)
}

// rowRange copies the rows from first up to end, and counts them from 0. A cell that reaches into them from above is among them.
func rowRange(cells []document.Cell, first, end int) []document.Cell {
	var kept []document.Cell
	for _, c := range cells {
		if c.Row >= end {
			break
		}
		if last := min(c.Row+c.RowSpan, end); last > first {
			c.Row = max(c.Row, first) - first
			c.RowSpan = last - first - c.Row
			kept = append(kept, c)
		}
	}
	slices.SortStableFunc(kept, func(a, b document.Cell) int { return (a.Row-b.Row)*document.MaxCells + a.Column - b.Column })
	return kept
}

// Headed is the block's table with its header, which a part that continues does not have by itself.
func (b Block) Headed() []document.Cell {
	if !b.Continues {
		return b.Table.Cells
	}
	cells, rows := slices.Clone(b.Table.Header), RowCount(b.Table.Header)
	for _, c := range b.Table.Cells {
		c.Row += rows
		cells = append(cells, c)
	}
	return cells
}

// tableEnd is what it takes to tell whether a table goes on.
type tableEnd struct {
	page    int
	set     setting
	header  []document.Cell
	columns int
	// figures says which cells of its last row are numbers.
	figures map[int]bool
}

// extend marks the block if it is more of the table, and gives the new end. The receiver may be nil.
func (t *tableEnd) extend(b *Block) *tableEnd {
	cells := b.Table.Cells
	if t != nil && t.breaksBefore(*b) {
		rows := RowCount(t.header)
		if repeated := rows > 0 && sameText(t.header, rowRange(cells, 0, rows)); repeated && RowCount(cells) > rows {
			b.Continues, cells = true, rowRange(cells, rows, math.MaxInt32)
		} else if !repeated && t.fits(*b) {
			b.Continues, cells = true, slices.Clone(cells)
		}
	}
	if b.Continues {
		for i := range cells {
			cells[i].Header = false
		}
		b.Table, b.Spans = &Table{Cells: cells, Header: t.header}, nil
	}
	end := &tableEnd{page: b.Page, set: b.set, header: b.Table.Header, columns: ColumnCount(cells), figures: map[int]bool{}}
	for _, c := range rowRange(cells, RowCount(cells)-1, math.MaxInt32) {
		if c.Text != "" {
			end.figures[c.Column] = isFigures(c)
		}
	}
	return end
}

// breaksBefore reports whether the table had no room to go on, and b has its columns at the top of the next page or column.
func (t *tableEnd) breaksBefore(b Block) bool {
	const minEndShare = 0.6
	placed := t.set.box != document.Box{}
	moved := b.Page != t.page || placed && b.set.box[0] >= t.set.box[2] && b.set.box[1] < t.set.box[3]
	return moved && ColumnCount(b.Table.Cells) == t.columns && (!placed || t.set.box[3] > minEndShare*t.set.pageHeight)
}

// fits reports whether a table that does not repeat the header starts with a record like the last.
func (t *tableEnd) fits(b Block) bool {
	const maxWidthRatio = 1.15
	widths := []float64{t.set.box.Width(), b.set.box.Width()}
	if slices.Max(widths) > maxWidthRatio*slices.Min(widths) || b.Page == t.page {
		return false
	}
	anyFigures := false
	for _, c := range rowRange(b.Table.Cells, 0, 1) {
		if figures, filled := t.figures[c.Column]; filled && c.Text != "" && figures != isFigures(c) {
			return false
		}
		anyFigures = anyFigures || isFigures(c)
	}
	return anyFigures || b.set.placed() && !b.set.bold && slices.Max(widths)-slices.Min(widths) < b.set.size
}

func sameText(a, b []document.Cell) bool {
	text := func(cells []document.Cell) string {
		var all strings.Builder
		for _, c := range cells {
			all.WriteString(document.Fold(c.Text))
		}
		return all.String()
	}
	return text(a) == text(b)
}

// TablePart is the part of a table that is in one column of one page.
type TablePart struct {
	Page int
	// Cells count their rows from 0. A repeated header is not among them.
	Cells []document.Cell
	// Continues means that it goes on from the part before.
	Continues bool
}

// Tables yields a document's tables, part by part.
func Tables(pages document.Pages) iter.Seq2[TablePart, error] {
	return func(yield func(TablePart, error) bool) {
		for page, err := range Read(pages) {
			if err != nil {
				yield(TablePart{}, err)
				return
			}
			for _, b := range page.Blocks {
				if b.Table != nil && !yield(TablePart{b.Page, b.Table.Cells, b.Continues}, nil) {
					return
				}
			}
		}
	}
}
