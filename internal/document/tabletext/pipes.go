package tabletext

import (
	"regexp"
	"slices"
	"strings"

	"quire/internal/document"
)

var (
	delimiterRow = regexp.MustCompile(`^\s*\|?\s*:?-+:?\s*(?:\|\s*:?-+:?\s*)*\|?\s*$`)
	pipeCell     = regexp.MustCompile(`((?:\\.|[^|])*)\|`)
	emphasis     = regexp.MustCompile("\\*\\*([^*\\s](?:[^*]*[^*\\s])?)\\*\\*|`([^`]+)`")
	escaped      = regexp.MustCompile(`\\([|*_#<>~$&%` + "`" + `])`)
)

func startsPipeTable(line, rest string) bool {
	next, _, _ := strings.Cut(rest, "\n")
	return strings.Contains(line, "|") && strings.Contains(next, "|") && delimiterRow.MatchString(next)
}

// pipeRows reads the table whose first line is header, and returns what follows it.
// A header with no text is left out: a pipe table must have one.
func pipeRows(header, markup string) (rows [][]document.Cell, rest string) {
	if cells := pipeCells(header, true); slices.ContainsFunc(cells, func(c document.Cell) bool { return c.Text != "" }) {
		rows = append(rows, cells)
	}
	_, markup, _ = strings.Cut(markup, "\n")
	for {
		line, rest, _ := strings.Cut(markup, "\n")
		if !strings.Contains(line, "|") {
			return rows, markup
		}
		rows, markup = append(rows, pipeCells(line, false)), rest
	}
}

func pipeCells(line string, header bool) []document.Cell {
	line = strings.TrimPrefix(strings.TrimSpace(line), "|")
	if !strings.HasSuffix(line, "|") || strings.HasSuffix(line, `\|`) {
		line += " |"
	}
	var cells []document.Cell
	for _, match := range pipeCell.FindAllStringSubmatch(line, -1) {
		text := escaped.ReplaceAllString(plainText(emphasis.ReplaceAllString(match[1], "$1$2")), "$1")
		cells = append(cells, document.Cell{RowSpan: 1, ColumnSpan: 1, Header: header, Text: text})
	}
	return cells
}
