package format

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"

	"quire/internal/document"
	"quire/internal/structure"
)

// openTable is a table that more rows can be added to.
type openTable struct {
	open bool
	// closing ends a table that is HTML. One of pipes needs nothing.
	closing string
}

const tableEnd = "</table>"

var modelTableEnd = regexp.MustCompile(`(?i)(?:</tbody>\s*)?</table>\s*$`)

// startTable falls back on HTML for cells that span, and for a header of several rows, which pipes cannot express.
func (m *markdown) startTable(b structure.Block) string {
	if b.Markup && len(b.Spans) > 0 {
		text := inertProse(b.Text())
		closing := modelTableEnd.FindString(text)
		m.table = openTable{open: closing != "" || !strings.Contains(text, "<table"), closing: closing}
		return strings.TrimSuffix(text, closing)
	}
	cells := b.Headed()
	m.table.open = true
	if structure.RowCount(b.Table.Header) > 1 || slices.ContainsFunc(cells, func(c document.Cell) bool { return c.RowSpan*c.ColumnSpan > 1 }) {
		m.table.closing = tableEnd
		return "<table>" + htmlRows(cells, "")
	}
	return TablePipes(b)
}

// moreRows adds a part to the open table. Its page's marker goes in its first cell.
func (m *markdown) moreRows(b structure.Block) string {
	cells := b.Table.Cells
	if m.table.closing != "" {
		return htmlRows(cells, m.marker(b.Page))
	}
	return "\n" + strings.Join(pipeRows(cells, structure.ColumnCount(cells), m.marker(b.Page)), "\n")
}

func pipeRows(cells []document.Cell, columns int, marker string) []string {
	rows := make([]string, structure.RowCount(cells))
	for r := range rows {
		texts := make([]string, columns)
		for ; len(cells) > 0 && cells[0].Row == r; cells = cells[1:] {
			texts[cells[0].Column] = escapeInline(cells[0].Text)
		}
		texts[0], marker = marker+texts[0], ""
		rows[r] = "| " + strings.Join(texts, " | ") + " |"
	}
	return rows
}

// htmlRows are on one line, because a blank one would hand the cells back to Markdown.
func htmlRows(cells []document.Cell, marker string) string {
	var out strings.Builder
	for r := range structure.RowCount(cells) {
		out.WriteString(marker + "<tr>")
		for marker = ""; len(cells) > 0 && cells[0].Row == r; cells = cells[1:] {
			c, tag := cells[0], "td"
			if c.Header {
				tag = "th"
			}
			out.WriteString("<" + tag)
			if c.RowSpan > 1 {
				fmt.Fprintf(&out, ` rowspan="%d"`, c.RowSpan)
			}
			if c.ColumnSpan > 1 {
				fmt.Fprintf(&out, ` colspan="%d"`, c.ColumnSpan)
			}
			out.WriteString(">" + html.EscapeString(strings.Join(strings.Fields(c.Text), " ")) + "</" + tag + ">")
		}
		out.WriteString("</tr>")
	}
	return out.String()
}

// TablePipes is the table of a block, with its header, as pipes. A cell that spans is in its first place.
func TablePipes(b structure.Block) string {
	cells := b.Headed()
	columns := structure.ColumnCount(cells)
	rows := pipeRows(cells, columns, "")
	if b.Continues && len(b.Table.Header) == 0 { // or a record would pass for the header
		rows = slices.Insert(rows, 0, "|"+strings.Repeat("  |", columns))
	}
	return strings.Join(slices.Insert(rows, 1, "|"+strings.Repeat(" --- |", columns)), "\n")
}

// TableHTML is the table of a block, with its header.
func TableHTML(b structure.Block) string { return "<table>" + htmlRows(b.Headed(), "") + tableEnd }
