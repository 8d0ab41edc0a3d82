package chandra_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/engine/vision/chandra"
)

func read(reply string) *document.Page {
	page := &document.Page{Width: 2000, Height: 500}
	chandra.Fill(page, chandra.Parse(reply), 0.9, true)
	return page
}

const (
	first  = `<div data-bbox="100 100 500 200" data-label="Text">`
	second = `<div data-bbox="0 400 1000 1000" data-label="Text">`

	sample = `<div data-bbox="0 0 1000 50" data-label="Page-Header">Acme</div>
<div data-bbox="100 100 900 200" data-label="Section-Header"><h1>Prices &amp; terms</h1></div>
<div data-bbox="100 200 900 400" data-label="Table"><table onclick="x()"><thead><tr><th colspan=2 style="a">Item</thead>
  <tr><td><b>Tea</b><br>green<td>&lt;5<img src=x onerror=y></table></div>
<div data-bbox="100 400 900 500" data-label="List-Group"><ol><li><p>One</p><li>Two<ul><li>more</li></ul></ol></div>
<div data-bbox="100 500 900 600" data-label="Equation-Block"><p>If <math>a<b</math> then<br><input type="checkbox" checked>yes</p></div>
<div data-bbox="100 600 900 700" data-label="Code-Block"><pre>if a:
  b</pre></div>
<div data-bbox="600 800 900 900" data-label="Image"><img alt="a round stamp"/></div>
<div data-bbox="0 0 1000 1000" data-label="Blank-Page"></div>`
)

func TestAPageHasItsTextBoxesAndTables(t *testing.T) {
	page := read(sample)
	const table = `<table><tr><th colspan="2">Item</th></tr><tr><td>Tea green</td><td>&lt;5</td></tr></table>`
	assert.Equal(t, "Acme\n\nPrices & terms\n\nItem\nTea\ngreen <5\n\nOne\nTwo\nmore\n\nIf a<b then\n☒ yes\n\nif a:\n  b", page.Text)
	assert.Equal(t, "Acme\n\n# Prices & terms\n\n"+table+"\n\n1. One\n\n2. Two\n    - more\n\n"+
		"If $a<b$ then  \n☒ yes\n\n```\nif a:\n  b\n```", page.Markdown)
	assert.Equal(t, []document.Table{{
		Box: document.Box{200, 100, 1800, 200}, HTML: table, Rows: [][]string{{"Item"}, {"Tea green", "<5"}},
		Cells: []document.Cell{
			{RowSpan: 1, ColumnSpan: 2, Header: true, Text: "Item", Conf: 0.9},
			{Row: 1, RowSpan: 1, ColumnSpan: 1, Text: "Tea green", Conf: 0.9},
			{Row: 1, Column: 1, RowSpan: 1, ColumnSpan: 1, Text: "<5", Conf: 0.9},
		},
	}}, page.Tables)
	require.Len(t, page.Regions, 7)
	assert.Len(t, page.Lines, 6)
	assert.Equal(t, document.Region{
		Label: "Section-Header", Role: document.RoleHeading, Box: document.Box{200, 50, 1800, 100}, Conf: 0.9,
		Text: "Prices & terms", Lines: []int{1}, Level: 1,
	}, page.Regions[1])
	assert.Equal(t, document.RoleFigure, page.Regions[6].Role)
	assert.NotContains(t, page.Meta["labels"], "Blank-Page")
}

func TestQuirksGiveTheSameBlocks(t *testing.T) {
	for name, reply := range map[string]string{
		"as trained":     first + "<p>One</p></div>\n" + second + "<p>Two</p></div>",
		"nested":         first + "<div><div>One</div></div></div>" + second + first + "Two</div></div>",
		"never closed":   first + "One" + second + "Two",
		"first unclosed": first + "<div>One</div>" + second + "Two</div>",
		"closed twice":   first + "One</div></div>" + second + "Two</div>",
		"wrapped":        "```html\n<html><body><div>" + first + "One</div>" + second + "Two</div></div></body></html>\n```",
		"commas":         `<div data-label='Text' data-bbox="[100, 100,500.0, 200]">One</div>` + second + "Two</div>",
		"off the page":   first + `One</div><div data-bbox="-5 400 1200 9999">Two</div>`,
		"invented label": first + `One</div><div data-bbox="0 400 1000 1000" data-label="Marginalia">Two</div>`,
		"cut off":        first + "One</div>" + second + `Two</div><div data-bbox="1 2`,
	} {
		page := read(reply)
		assert.Equal(t, "One\n\nTwo", page.Text, name)
		require.Len(t, page.Regions, 2, name)
		assert.Equal(t, document.Box{200, 50, 1000, 100}, page.Regions[0].Box, name)
		assert.Equal(t, document.Box{0, 200, 2000, 500}, page.Regions[1].Box, name)
	}
}

func TestABadBoxKeepsItsTextAndTableButGivesNoRegion(t *testing.T) {
	for _, box := range []string{"", "1 2 3", "a b c d", "5 5 5 9", "9 9 1 1", "NaN 0 9 9"} {
		page := read(`<div data-label="Table" data-bbox="` + box + `"><table><tr><td>kept</td></tr></table></div>`)
		assert.Empty(t, page.Regions, box)
		assert.Equal(t, []document.Line{{Text: "kept", Conf: 0.9}}, page.Lines, box)
		kept := document.NewTable(document.Box{}, []document.Cell{{RowSpan: 1, ColumnSpan: 1, Text: "kept", Conf: 0.9}})
		assert.Equal(t, []document.Table{kept}, page.Tables, box)
	}
}

func TestTextOutsideBlocksIsKept(t *testing.T) {
	assert.Equal(t, "Just text\non two lines", read("Just text\non two lines").Text)
	assert.Equal(t, "One\nTwo", read("<p>One</p><p>Two</p>").Text)
	assert.Equal(t, "Before\n\nOne\n\nAfter", read("Before"+first+"One</div>After").Text)
}

func TestFitKeepsToWholePatchesAndTheArea(t *testing.T) {
	width, height := chandra.Fit(1654, 2339)
	assert.Equal(t, [2]int{1652, 2352}, [2]int{width, height})
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		w, h := 1+random.IntN(1<<random.IntN(20)), 1+random.IntN(1<<random.IntN(20))
		width, height := chandra.Fit(w, h)
		require.True(t, width%28 == 0 && height%28 == 0 && width > 0 && height > 0, "%dx%d", w, h)
		require.LessOrEqual(t, width*height, 3072*2048, "%dx%d", w, h)
		if min(width, height) >= 20*28 {
			require.InEpsilon(t, float64(w)/float64(h), float64(width)/float64(height), 0.06, "%dx%d", w, h)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add(first + "<table><caption>c<td><table><td>x</table><pre><li></math>" + second)
	tableTag := regexp.MustCompile(`</?(table|caption|tr|t[dh])( (col|row)span="\d+")*>`)
	f.Fuzz(func(t *testing.T, reply string) {
		page := read(reply)
		var lines []string
		for _, line := range page.Lines {
			lines = append(lines, line.Text)
		}
		require.Equal(t, strings.Join(lines, "\n\n"), page.Text)
		tables := page.Tables
		for _, region := range page.Regions {
			require.Equal(t, region.Box, region.Box.Intersect(document.Box{0, 0, 2000, 500}))
			if region.Role == document.RoleTable {
				require.Equal(t, region.Box, tables[0].Box)
				tables = tables[1:]
			}
		}
		for _, table := range page.Tables {
			require.NotContains(t, tableTag.ReplaceAllString(table.HTML, ""), "<")
		}
	})
}
