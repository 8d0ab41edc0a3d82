package layout

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"quire/internal/document"
)

// Tables are found in three ways, from the strongest evidence down: in lattices of rules
// (table_ruled.go), between parallel rules (table_open.go), and in the rows of a flow (table_flow.go).
// Where no rule parts the cells, they are worked out from the text (table_aligned.go).

// grid is a table. Its cells are in reading order, and cover every position once.
type grid struct {
	xs, ys []float64 // the edges of its columns and rows
	cells  []cell
	// headerRows is how many of the first rows name the columns.
	headerRows int
	// typedRules are rows of dashes: part of the page's text, but of no cell.
	typedRules []row
}

type cell struct {
	row, column         int
	rowSpan, columnSpan int
	text                []row
}

func (g *grid) rows() int    { return len(g.ys) - 1 }
func (g *grid) columns() int { return len(g.xs) - 1 }
func (c cell) filled() bool  { return len(c.text) > 0 }

// allowsCells reports whether a grid of so many cells can be a table, and notes it if not.
func (a *arranger) allowsCells(cells int) bool {
	a.limited = a.limited || cells > document.MaxCells
	return cells <= document.MaxCells
}

// newGrid makes a grid of the cells that have text, which must not overlap. It leaves out the
// rows and columns in which none of them starts, and gives every other position an empty cell.
func newGrid(cells []cell, xs, ys []float64) *grid {
	cells, _ = partition(cells, cell.filled)
	g := &grid{}
	var rowAt, columnAt []int
	g.ys, rowAt = usedEdges(ys, cells, func(c cell) int { return c.row })
	g.xs, columnAt = usedEdges(xs, cells, func(c cell) int { return c.column })
	covered := make([]bool, g.rows()*g.columns())
	for _, c := range cells {
		r, k := rowAt[c.row], columnAt[c.column]
		c = cell{r, k, rowAt[c.row+c.rowSpan] - r, columnAt[c.column+c.columnSpan] - k, c.text}
		for i := range c.rowSpan * c.columnSpan {
			covered[(r+i/c.columnSpan)*g.columns()+k+i%c.columnSpan] = true
		}
		g.cells = append(g.cells, c)
	}
	for i, taken := range covered {
		if !taken {
			g.cells = append(g.cells, cell{row: i / g.columns(), column: i % g.columns(), rowSpan: 1, columnSpan: 1})
		}
	}
	slices.SortFunc(g.cells, func(c, d cell) int { return cmp.Or(c.row-d.row, c.column-d.column) })
	return g
}

// usedEdges keeps the last edge, and those at which a cell starts. It also gives each edge's new index.
func usedEdges(edges []float64, cells []cell, start func(cell) int) (kept []float64, index []int) {
	used := make([]bool, len(edges))
	used[len(edges)-1] = true
	for _, c := range cells {
		used[start(c)] = true
	}
	for i, edge := range edges {
		if index = append(index, len(kept)); used[i] {
			kept = append(kept, edge)
		}
	}
	return kept, index
}

// byRow lists the cells with text that start in each row.
func (g *grid) byRow() [][]cell {
	rows := make([][]cell, g.rows())
	for _, c := range g.cells {
		if c.filled() {
			rows[c.row] = append(rows[c.row], c)
		}
	}
	return rows
}

func (g *grid) block() block {
	var rows []row
	typed := g.typedRules
	for _, cells := range g.byRow() {
		var r row
		for _, c := range cells {
			r = append(r, slices.Concat(c.text...)...)
		}
		for ; len(typed) > 0 && typed[0].y() < r.y(); typed = typed[1:] {
			rows = append(rows, typed[0])
		}
		rows = append(rows, r)
	}
	return block{role: document.RoleTable, rows: append(rows, typed...), grid: g}
}

// table gives a cell the confidence of its least sure word, and an empty one that of the region.
func (g *grid) table(region document.Region, source []document.Line, f frame) document.Table {
	cells := make([]document.Cell, len(g.cells))
	for i, c := range g.cells {
		box := f.onPage(document.Box{g.xs[c.column], g.ys[c.row], g.xs[c.column+c.columnSpan], g.ys[c.row+c.rowSpan]})
		cells[i] = document.Cell{
			Row: c.row, Column: c.column, RowSpan: c.rowSpan, ColumnSpan: c.columnSpan, Header: c.row < g.headerRows,
			Text: cellText(c.text), Box: box.Intersect(region.Box), Conf: region.Conf,
		}
		if cells[i].Text != "" {
			cells[i].Conf = leastConf(joinPieces(source, slices.Concat(c.text...)))
		}
	}
	return document.NewTable(region.Box, cells)
}

func leastConf(lines []document.Line) float64 {
	least := 1.0
	for _, line := range lines {
		if len(line.Words) == 0 && !onlyDots(line.Text) {
			least = min(least, line.Conf)
		}
		for _, word := range line.Words {
			if !onlyDots(word.Text) {
				least = min(least, word.Conf)
			}
		}
	}
	return least
}

// leader is the dots that lead from or to a cell's text. Fewer are an ellipsis, or stand for a missing value.
var leader = regexp.MustCompile(`(?:(?:[` + dots + `] ?){4,}|(?:… ?){2,}\.*)$|^(?:[` + dots + `] ?){3,}[` + dots + `] |^\.{4,}`)

// cellText joins a cell's rows, without their leaders.
func cellText(rows []row) string {
	var text strings.Builder
	for _, r := range rows {
		next := r.text()
		if strings.ContainsAny(next, dots) && (!onlyDots(next) || strings.Contains(next, ".")) { // or they are a rating
			next = strings.TrimSpace(leader.ReplaceAllString(next, ""))
		}
		if text.Len() > 0 && next != "" && !breaksInsideWord(text.String(), next) {
			text.WriteByte(' ')
		}
		text.WriteString(next)
	}
	return text.String()
}

func breaksInsideWord(above, below string) bool {
	last, size := utf8.DecodeLastRuneInString(above)
	before, _ := utf8.DecodeLastRuneInString(above[:len(above)-size])
	first, _ := utf8.DecodeRuneInString(below)
	return strings.ContainsRune("-–", last) && (unicode.IsLetter(before) || unicode.IsDigit(before)) ||
		document.Unspaced(last) && document.Unspaced(first)
}
