package layout

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"quire/internal/document"
)

// grid is a table. Its cells are in reading order, and cover every position once.
type grid struct {
	rows, columns int
	cells         []cell
	extents       columnSet // if the columns were found from the text
}

type cell struct {
	row, column         int
	rowSpan, columnSpan int
	text                []row
}

// maxCells is the largest grid that is still taken for a table. Graph paper has more.
const maxCells = 50_000

// allowsCells reports whether a grid of so many cells can be a table, and notes it if not.
func (a *arranger) allowsCells(cells int) bool {
	a.limited = a.limited || cells > maxCells
	return cells <= maxCells
}

func (g *grid) block() block {
	rows := make([]row, g.rows)
	for _, c := range g.cells {
		rows[c.row] = append(rows[c.row], slices.Concat(c.text...)...)
	}
	return block{role: document.RoleTable, rows: rows, grid: g}
}

func (g *grid) table(box document.Box) document.Table {
	table := document.Table{Box: box, Rows: make([][]string, g.rows)}
	var markup strings.Builder
	markup.WriteString("<table>")
	cells := g.cells
	for r := range g.rows {
		table.Rows[r] = make([]string, g.columns)
		markup.WriteString("<tr>")
		for ; len(cells) > 0 && cells[0].row == r; cells = cells[1:] {
			c := cells[0]
			table.Rows[r][c.column] = textOf(c.text, " ")
			markup.WriteString("<td")
			if c.rowSpan > 1 {
				fmt.Fprintf(&markup, ` rowspan="%d"`, c.rowSpan)
			}
			if c.columnSpan > 1 {
				fmt.Fprintf(&markup, ` colspan="%d"`, c.columnSpan)
			}
			markup.WriteString(">" + html.EscapeString(table.Rows[r][c.column]) + "</td>")
		}
		markup.WriteString("</tr>")
	}
	table.HTML = markup.String() + "</table>"
	return table
}
