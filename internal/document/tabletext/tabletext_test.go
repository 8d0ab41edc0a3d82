package tabletext_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/tabletext"
)

// described writes a cell as "row,column text", with its spans and a * for a header.
func described(cells []document.Cell) string {
	var all []string
	for _, c := range cells {
		text := fmt.Sprintf("%d,%d %s", c.Row, c.Column, c.Text)
		if c.RowSpan*c.ColumnSpan > 1 {
			text += fmt.Sprintf(" %dx%d", c.RowSpan, c.ColumnSpan)
		}
		if c.Header {
			text += "*"
		}
		all = append(all, text)
	}
	return strings.Join(all, "; ")
}

var samples = map[string]struct {
	markup string
	want   []string
}{
	"spans and headers": {
		"Before\n<TABLE border=1>\n<caption>Sales</caption><thead><tr><td rowspan='2'>Region<td colspan=2>Year\n" +
			"<tr><td>2024<td>2025</thead>\n<tr><th>A &amp; <b>B</b></th><td>a<b</td><td>1<br/>2</td></tr></table> after",
		[]string{"0,0 Region 2x1*; 0,1 Year 1x2*; 1,1 2024*; 1,2 2025*; 2,0 A & B*; 2,1 a<b; 2,2 1 2"},
	},
	"nested, two on a line, and cut off": {
		"<table><td>a<table><tr><td>b<td>c</table></td><td>d</table><table><tr><td>e<td>f",
		[]string{"0,0 a b c; 0,1 d", "0,0 e; 0,1 f"},
	},
	"spans that collide or run out": {
		"<table><tr><td>a<td rowspan=9>b<tr><td colspan=3>c<td colspan=0>d</table>",
		[]string{"0,0 a; 0,1 b 2x1; 1,0 c; 1,2 d"},
	},
	"pipes": {
		"Text | with a pipe\r\n\r\n| **Item** | Price |\r\n|:--|--:|\r\n| a \\| b | 2 * 3 |\r\n|| x<br>y\r\n\r\n| | |\n|-|-|\nc | d",
		[]string{"0,0 Item*; 0,1 Price*; 1,0 a | b; 1,1 2 * 3; 2,0 ; 2,1 x y", "0,0 c; 0,1 d"},
	},
	"code and rules are no tables": {"```html\n<table><td>a</table>\n```\na | b\n---\n<table></table>", nil},
}

func TestParse(t *testing.T) {
	for name, sample := range samples {
		var got []string
		for _, table := range tabletext.Parse(sample.markup, 0.5) {
			got = append(got, described(table.Cells))
			assert.Equal(t, 0.5, table.Cells[0].Conf)
		}
		assert.Equal(t, sample.want, got, name)
	}
}

func TestAStoredTableGetsItsCellsFromItsHTML(t *testing.T) {
	stored := document.Table{HTML: `<table><tr><td colspan="2">&lt;b&gt;</td></tr><tr><td></td><td>2</td></tr></table>`}
	cells := tabletext.Cells(stored)
	assert.Equal(t, "0,0 <b> 1x2; 1,0 ; 1,1 2", described(cells))
	again := document.NewTable(document.Box{}, cells)
	assert.Equal(t, stored.HTML, again.HTML)
	assert.Equal(t, [][]string{{"<b>", ""}, {"", "2"}}, again.Rows)
}

func TestHugeSpansAreIgnored(t *testing.T) {
	tables := tabletext.Parse("<table>"+strings.Repeat("<tr><td colspan=9999 rowspan=9999>a", 100), 1)
	require.Len(t, tables, 1)
	assert.Equal(t, []string{"a"}, tables[0].Rows[99])
}

func FuzzParse(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.markup)
	}
	f.Fuzz(func(t *testing.T, markup string) {
		for _, table := range tabletext.Parse(markup, 1) {
			covered := map[[2]int]bool{}
			for _, c := range table.Cells {
				require.Positive(t, min(c.RowSpan, c.ColumnSpan))
				for i := range c.RowSpan * c.ColumnSpan {
					at := [2]int{c.Row + i/c.ColumnSpan, c.Column + i%c.ColumnSpan}
					require.False(t, covered[at], "cells overlap")
					covered[at] = true
				}
			}
			require.LessOrEqual(t, len(covered), max(len(markup), document.MaxCells))
		}
	})
}
