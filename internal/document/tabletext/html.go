package tabletext

import (
	"regexp"
	"strconv"
	"strings"

	"quire/internal/document"
)

// Replies are cut off and misnested too often to build a tree from them, so only these tags are looked at.
var (
	tableTag      = regexp.MustCompile(`(?i)<table(?:\s[^<>]*)?>`)
	structureTag  = regexp.MustCompile(`(?i)<(/?)(table|caption|thead|tbody|tfoot|tr|td|th)(\s[^<>]*|/)?>`)
	spanAttribute = regexp.MustCompile(`(?i)\s(colspan|rowspan)\s*=\s*["']?\s*(\d{1,4})`)
)

// htmlRows reads the table that markup starts with, and returns what follows it.
// A table inside a cell becomes that cell's text.
func htmlRows(markup string) (rows [][]document.Cell, rest string) {
	var r htmlReader
	for depth := 0; ; {
		at := structureTag.FindStringSubmatchIndex(markup)
		if at == nil {
			r.text.WriteString(markup)
			r.endCell()
			return r.rows, ""
		}
		r.text.WriteString(markup[:at[0]] + " ")
		tag, closes, name := markup[at[0]:at[1]], at[3] > at[2], strings.ToLower(markup[at[4]:at[5]])
		markup = markup[at[1]:]
		switch {
		case name == "table" && !closes:
			depth++
		case name == "table" && depth <= 1:
			r.endCell()
			return r.rows, markup
		case name == "table":
			depth--
		case depth <= 1:
			r.tag(name, closes, tag)
		}
	}
}

type htmlReader struct {
	rows          [][]document.Cell
	inRow, inHead bool
	cell          *document.Cell // the open one
	text          strings.Builder
}

func (r *htmlReader) tag(name string, closes bool, tag string) {
	r.endCell()
	switch {
	case name == "tr" && !closes:
		r.rows, r.inRow = append(r.rows, nil), true
	case name == "tr":
		r.inRow = false
	case name != "td" && name != "th":
		r.inRow, r.inHead = false, name == "thead" && !closes
	case !closes:
		if !r.inRow {
			r.rows, r.inRow = append(r.rows, nil), true
		}
		r.cell = &document.Cell{RowSpan: 1, ColumnSpan: 1, Header: r.inHead || name == "th"}
		for _, attribute := range spanAttribute.FindAllStringSubmatch(tag, 2) {
			span, _ := strconv.Atoi(attribute[2]) // it is a few digits
			if strings.EqualFold(attribute[1], "rowspan") {
				r.cell.RowSpan = max(span, 1)
			} else {
				r.cell.ColumnSpan = max(span, 1)
			}
		}
	}
}

func (r *htmlReader) endCell() {
	if r.cell != nil {
		r.cell.Text = plainText(r.text.String())
		last := len(r.rows) - 1
		r.rows[last], r.cell = append(r.rows[last], *r.cell), nil
	}
	r.text.Reset()
}
