package chandra

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"quire/internal/document"
)

const widestSpan = 1000 // HTML's own limit for columns

// tableWriter writes a table anew from the model's tokens, so that it is well
// formed and holds nothing but cells, their spans and escaped text.
type tableWriter struct {
	depth  int // a table inside a cell becomes that cell's text
	markup strings.Builder
	rows   [][]string
	inRow  bool
	cell   string // the name of the open cell's tag
	text   prose
}

func (w *tableWriter) write(text string) {
	if w.cell == "" && strings.TrimSpace(text) != "" {
		w.startCell(token{Token: html.Token{Data: "td"}})
	}
	w.text.words(text, false)
}

func (w *tableWriter) tag(t token) {
	if w.depth > 1 {
		w.text.space()
		return
	}
	w.endCell()
	if t.Data == "tr" || t.Data == "caption" {
		w.endRow()
	}
	if t.Data != "tr" && t.Type != html.EndTagToken {
		w.startCell(t)
	}
}

func (w *tableWriter) startCell(t token) {
	w.cell, w.text = t.Data, prose{}
	if !w.inRow && w.cell != "caption" {
		w.markup.WriteString("<tr>")
		w.rows, w.inRow = append(w.rows, nil), true
	}
	w.markup.WriteString("<" + w.cell)
	for _, name := range []string{"colspan", "rowspan"} {
		value, _ := t.attribute(name)
		if span, err := strconv.Atoi(strings.TrimSpace(value)); err == nil && span > 1 {
			fmt.Fprintf(&w.markup, ` %s="%d"`, name, min(span, widestSpan))
		}
	}
	w.markup.WriteString(">")
}

func (w *tableWriter) endCell() {
	if w.cell == "" {
		return
	}
	w.markup.WriteString(html.EscapeString(w.text.String()) + "</" + w.cell + ">")
	if w.inRow {
		last := len(w.rows) - 1
		w.rows[last] = append(w.rows[last], w.text.String())
	}
	w.cell = ""
}

func (w *tableWriter) endRow() {
	if w.inRow {
		w.markup.WriteString("</tr>")
	}
	w.inRow = false
}

func (w *tableWriter) finish() document.Table {
	w.endCell()
	w.endRow()
	return document.Table{HTML: "<table>" + w.markup.String() + "</table>", Rows: w.rows}
}
