package layout_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
)

const spanningTable = `
┼════════┼═══════════════┼
│ Region │ Sales         │
│        ┼═══════┼═══════┼
│        │ 2024  │ 2025  │
┼════════┼═══════┼═══════┼
│ North  │ 10    │ <b>   │
│ & East │       │       │
┼════════┼═══════┼═══════┼
│ South  │       │ 40    │
┼════════┼═══════┼═══════┼
`

func TestRuledTablesKeepTheirSpansAndEscapeTheirText(t *testing.T) {
	page := draw(spanningTable).arranged()
	require.Len(t, page.Tables, 1)
	assert.Equal(t, `<table><tr><td rowspan="2">Region</td><td colspan="2">Sales</td></tr>`+
		`<tr><td>2024</td><td>2025</td></tr>`+
		`<tr><td>North &amp; East</td><td>10</td><td>&lt;b&gt;</td></tr>`+
		`<tr><td>South</td><td></td><td>40</td></tr></table>`, page.Tables[0].HTML)
	assert.Equal(t, "Region Sales\n2024 2025\nNorth & East 10 <b>\nSouth 40", page.Text)
	assert.Equal(t, page.Regions[0].Box, page.Tables[0].Box)
}

func TestTables(t *testing.T) {
	for name, tc := range map[string]struct {
		sketch *sketch
		want   []string
	}{
		"aligned, with empty cells": {draw(`
Date      Description      Debit    Credit
1 Aug     Cheque           36.07
2 Aug     Transfer                  400.00
3 Aug     Cheque          800.04
`), []string{"Date|Description|Debit|Credit", "1 Aug|Cheque|36.07|", "2 Aug|Transfer||400.00", "3 Aug|Cheque|800.04|"}},
		"whole rows as lines": {drawRows(`
Item        Qty    Price
Red pens     12     3.50
Paper         1    14.00
`), []string{"Item|Qty|Price", "Red pens|12|3.50", "Paper|1|14.00"}},
		"long descriptions beside prices": {draw(`
Replacement of the front brake discs      1    240.00
Replacement of the rear brake pads        1    110.00
Inspection of the steering and the        2     80.00
suspension
Disposal of the used oil and filter       1     12.00
Cleaning of the air intake manifold       1     45.00
`), []string{
			"Replacement of the front brake discs|1|240.00", "Replacement of the rear brake pads|1|110.00",
			"Inspection of the steering and the suspension|2|80.00", "Disposal of the used oil and filter|1|12.00",
			"Cleaning of the air intake manifold|1|45.00",
		}},
		"ruled across, with wrapped cells": {draw(`
══════════════════════════════════════════════════════
Risk                         What is done about it
══════════════════════════════════════════════════════
The disk may fill up while   Uploads are refused until
a long document is read      there is room for them
══════════════════════════════════════════════════════
A worker may stop before     The page is read again by
it has finished its page     a worker that is fresh
══════════════════════════════════════════════════════
`), []string{
			"Risk|What is done about it",
			"The disk may fill up while a long document is read|Uploads are refused until there is room for them",
			"A worker may stop before it has finished its page|The page is read again by a worker that is fresh",
		}},
		"ruled, but not between records": {draw(`
┼═══════┼═══════┼
│ Item  │ Price │
┼═══════┼═══════┼
│ Pens  │ 3.50  │
│ Paper │ 14.00 │
┼═══════┼═══════┼
`), []string{"Item|Price", "Pens|3.50", "Paper|14.00"}},
		"ruled between groups of columns": {draw(`
┼═══════┼══════════════┼
│ State │ Jan     Feb  │
┼═══════┼══════════════┼
│ Ohio  │ 10      20   │
┼═══════┼══════════════┼
│ Utah  │ 30      40   │
┼═══════┼══════════════┼
`), []string{"State|Jan|Feb", "Ohio|10|20", "Utah|30|40"}},
	} {
		t.Run(name, func(t *testing.T) {
			page := tc.sketch.arranged()
			require.Len(t, page.Tables, 1, page.Text)
			var rows []string
			for _, cells := range page.Tables[0].Rows {
				rows = append(rows, strings.Join(cells, "|"))
			}
			assert.Equal(t, tc.want, rows)
			assert.Len(t, page.Lines, len(tc.sketch.page.Lines), "a line that is read across stays whole")
		})
	}
}

func TestFormsKeepLabelAndValueOnOneRow(t *testing.T) {
	page := draw(`
Name of the applicant:        Maria Rossi of the Rossi family
Place of usual residence:     Via Roma, in the town of Trento
Purpose of the request:       Renewal of a permit to reside
Office that receives it:      Immigration desk of the province
`).arranged()
	assert.Equal(t, []string{"form Name"}, outline(page))
	assert.Contains(t, page.Text, "\nPurpose of the request: Renewal of a permit to reside\n")
}

func TestReceiptsAreReadAcross(t *testing.T) {
	page := draw(`
      CORNER SHOP
Milk 1L             1.20
Bread               2.35
   2 x 0.50
Apples              1.00
TOTAL               4.55
`).arranged()
	assert.Equal(t, "CORNER SHOP\nMilk 1L 1.20\nBread 2.35\n2 x 0.50\nApples 1.00\nTOTAL 4.55", page.Text)
}

func TestFramedColumnsOfTextAreNoTable(t *testing.T) {
	border := "┼" + strings.Repeat("═", 34) + "┼" + strings.Repeat("═", 34) + "┼\n"
	body := strings.Repeat("│ 12  a1 is in the left-hand frame │ 12  b1 is in the right-hand one  │\n", 14)
	page := draw(border + body + border + body + border).arranged()
	assert.Empty(t, page.Tables)
	half := strings.Repeat("a1 ", 14) + strings.Repeat("b1 ", 14)
	assert.Equal(t, strings.TrimSpace(half+half), tags(page))
}

func TestChartsAreNoTables(t *testing.T) {
	for name, chart := range map[string]string{
		"side by side": `
North region        South region
400                 400
Sales               Sales
300-                300
200                 200-
100                 100
`,
		"an axis beside each plot": `
┼══════┼══════════┼══════════┼
│ 30%- │ Austria  │ Belgium  │
│ 20%- │          │          │
│ 10%- │          │          │
┼══════┼══════════┼══════════┼
│ 60%- │ Denmark  │ Estonia  │
│ 40%- │          │          │
│ 20%- │          │          │
┼══════┼══════════┼══════════┼
`,
	} {
		assert.Empty(t, draw(chart).arranged().Tables, name)
	}
	assert.Len(t, draw(`
Celsius     Fahrenheit
40          104
30          86
20          68
10          50
`).arranged().Tables, 1, "equal steps alone make no chart")
}

func TestSubheadingsUnderARuledHeaderStayInTheTable(t *testing.T) {
	s := draw(`
══════════════════════════════════════
Sample          Weight      Length
                in grams    in metres
(a)
  Oak           12.5        3.1
  Ash           11.0        2.8
(b)
  Fir           9.5         4.0
  Yew           14.0        1.9
`)
	under := float64(pageMargin + 3*rowPitch - 3)
	s.marks.Rules = append(s.marks.Rules, document.Box{pageMargin, under, pageMargin + 38*letterWidth, under + 1}.Quad())
	page := s.arranged()
	require.Len(t, page.Tables, 1)
	var names []string
	for _, cells := range page.Tables[0].Rows {
		names = append(names, cells[0])
	}
	assert.Equal(t, "Sample (a) Oak Ash (b) Fir Yew", strings.Join(strings.Fields(strings.Join(names, " ")), " "))
	assert.Contains(t, names, "(b)")
}
