package document

import (
	"fmt"
	"html"
	"strings"
)

// MaxCells is the largest grid that is still taken for a table. Graph paper has more.
const MaxCells = 50_000

// NewTable writes a table's HTML and Rows from its cells, which are in reading order.
func NewTable(box Box, cells []Cell) Table {
	table := Table{Box: box, Cells: cells}
	rows := 0
	for _, c := range cells {
		rows = max(rows, c.Row+c.RowSpan)
	}
	table.Rows = make([][]string, rows)
	for _, c := range cells {
		for r := c.Row; r < c.Row+c.RowSpan; r++ {
			if missing := c.Column + c.ColumnSpan - len(table.Rows[r]); missing > 0 {
				table.Rows[r] = append(table.Rows[r], make([]string, missing)...)
			}
		}
		table.Rows[c.Row][c.Column] = c.Text
	}

	var markup strings.Builder
	markup.WriteString("<table>")
	for r := range rows {
		markup.WriteString("<tr>")
		for ; len(cells) > 0 && cells[0].Row == r; cells = cells[1:] {
			c := cells[0]
			markup.WriteString("<td")
			if c.RowSpan > 1 {
				fmt.Fprintf(&markup, ` rowspan="%d"`, c.RowSpan)
			}
			if c.ColumnSpan > 1 {
				fmt.Fprintf(&markup, ` colspan="%d"`, c.ColumnSpan)
			}
			markup.WriteString(">" + html.EscapeString(c.Text) + "</td>")
		}
		markup.WriteString("</tr>")
	}
	table.HTML = markup.String() + "</table>"
	return table
}
