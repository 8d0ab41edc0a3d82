// Package tabletext reads the cells of tables that are written as text: the HTML and the pipe
// tables of a model's reply, and the HTML of a page that was stored without its cells.
package tabletext

import (
	"html"
	"regexp"
	"strings"

	"quire/internal/document"
)

// Parse finds the tables in Markdown or HTML, in order. Their cells have the confidence conf, and no boxes.
func Parse(markup string, conf float64) []document.Table {
	var tables []document.Table
	for markup != "" {
		line, rest, _ := strings.Cut(markup, "\n")
		var rows [][]document.Cell
		switch start := tableTag.FindStringIndex(line); {
		case fence.MatchString(line):
			_, rest, _ = strings.Cut(rest, fence.FindStringSubmatch(line)[1])
		case start != nil:
			rows, rest = htmlRows(markup[start[0]:])
		case startsPipeTable(line, rest):
			rows, rest = pipeRows(line, rest)
		}
		if cells := place(rows, conf); len(cells) > 0 {
			tables = append(tables, document.NewTable(document.Box{}, cells))
		}
		markup = rest
	}
	return tables
}

// Cells are the table's own, or else those of its HTML, with a confidence of 0.
func Cells(table document.Table) []document.Cell {
	if table.Cells != nil {
		return table.Cells
	}
	rows, _ := htmlRows(table.HTML)
	return place(rows, 0)
}

var (
	fence     = regexp.MustCompile("^ {0,3}(```+|~~~+)[^`]*$")
	breakTag  = regexp.MustCompile(`(?i)</?(?:br|hr|p|div|ul|ol|li)(?:\s[^<>]*|/)?>`)
	inlineTag = regexp.MustCompile(`(?i)</?(?:a|b|i|u|s|em|strong|del|sub|sup|small|span|code|font|img|col|colgroup)(?:\s[^<>]*|/)?>`)
)

// plainText takes out only the tags that it knows, so that "a<b" stays.
func plainText(markup string) string {
	text := inlineTag.ReplaceAllString(breakTag.ReplaceAllString(markup, " "), "")
	return strings.Join(strings.Fields(html.UnescapeString(text)), " ")
}

// place gives each cell its row and column, as a browser does. If spans would make the
// grid larger than any table, they are ignored, so that the work follows the text's length.
func place(rows [][]document.Cell, conf float64) []document.Cell {
	if cells, fits := placeSpanning(rows, conf); fits {
		return cells
	}
	var cells []document.Cell
	for r, row := range rows {
		for column, c := range row {
			c.Row, c.Column, c.RowSpan, c.ColumnSpan, c.Conf = r, column, 1, 1, conf
			cells = append(cells, c)
		}
	}
	return cells
}

func placeSpanning(rows [][]document.Cell, conf float64) (cells []document.Cell, fits bool) {
	var freeFrom []int // the first row that no cell covers, by column
	for r, row := range rows {
		column := 0
		for _, c := range row {
			for column < len(freeFrom) && freeFrom[column] > r {
				column++
			}
			c.Row, c.Column, c.RowSpan, c.Conf = r, column, min(c.RowSpan, len(rows)-r), conf
			if (column+c.ColumnSpan)*len(rows) > document.MaxCells {
				return nil, false
			}
			for end := column + c.ColumnSpan; column < end; column++ {
				if column == len(freeFrom) {
					freeFrom = append(freeFrom, 0)
				}
				if freeFrom[column] > r { // a cell from above is in the way
					break
				}
				freeFrom[column] = r + c.RowSpan
			}
			c.ColumnSpan = column - c.Column
			cells = append(cells, c)
		}
	}
	return cells, true
}
