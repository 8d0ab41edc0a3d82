// Package layout puts a page's lines in reading order and finds its paragraphs,
// headings, lists, tables and figures. It serves every source of lines alike.
//
// All the work is done in a frame in which the page's text runs from left to
// right along x, so turned, skewed, right-to-left and vertical pages need no
// rules of their own.
//
// A threshold's name ends in its unit: Heights of the text, a Share from 0 to 1, a
// Ratio of like things, Px, Levels of grey out of 255, or the things that it counts.
package layout

import (
	"cmp"
	"slices"
	"strings"

	"quire/internal/document"
)

// Arrange orders page.Lines and fills in the page's regions, tables and text.
// Every line is kept, once, but that a drop capital joins its line. A line that runs across columns or cells is parted
// between its words if they are not read one after the other.
func Arrange(page *document.Page, marks document.Marks) {
	frame := frameOf(page)
	page.Lines = joinDropCapitals(page.Lines, frame)
	rules, all := newRules(marks.Rules, frame, typicalThickness(page.Lines))
	pieces := cutPieces(page.Lines, frame, rules)
	a := &arranger{
		frame: frame, rules: rules, limited: marks.Partial || !all, body: bodyType(pieces),
		bounds: frame.box(page.Box().Quad()), lines: page.Lines, code: hasCode(pieces), bookmarks: bookmarkLevels(marks.Bookmarks),
	}
	a.tintEdges = tintEdges(marks.Fills, frame, a.body.height)

	a.trimDropCapitals(pieces)
	tables, pieces := a.ruledTables(pieces)
	sideways, marginal, pieces := a.sideways(pieces)
	header, footer, pieces := a.margins(pieces)
	numbers, pieces := a.lineNumbers(pieces)
	stacks := a.stacks(pieces)
	figures, loose, stacks := a.figures(marks, stacks, tables)

	blocks := header
	for _, flow := range a.flows(slices.Concat(stacks, tables, sideways, figures)) {
		blocks = append(blocks, a.blocks(flow)...)
	}
	a.fill(page, slices.Concat(a.insertLoose(blocks, loose), marginal, numbers, footer))
	addWatermarks(page, marks.Watermarks)
	if a.limited {
		page.SetMeta("layout_limited", "the page has more rules, figures or cells than are looked at: "+
			"its text is whole, but tables and figures may be missing or joined")
	}
}

// arranger is what every step needs to know about the page.
type arranger struct {
	frame  frame
	bounds document.Box
	rules  rules
	// tintEdges part the rows of a table, and nothing else.
	tintEdges ruleSet
	lines     []document.Line // that the pieces are cut from
	body      typeSize
	// code means that monospaced type is code here.
	code bool
	// bookmarks has the levels of the titles that have not been found yet.
	bookmarks map[string][]int
	// limited means that a bound on the work has left something out.
	limited bool
}

// block is a region that is being built.
type block struct {
	role  document.Role
	label string // if not the role's name
	level int
	// declared means that the file gives a heading its level.
	declared bool
	rows     []row
	text     string // if not that of the rows
	// outline is the box of a figure or a ruled table, in the page's frame.
	outline document.Box
	grid    *grid
}

// figureConf is the confidence of a region without text: ink is there, but no model has judged it.
const figureConf = 0.5

func (a *arranger) fill(page *document.Page, blocks []block) {
	source := page.Lines
	page.Lines, page.Regions, page.Tables = make([]document.Line, 0, len(source)), nil, nil
	var texts []string
	for _, b := range blocks {
		region := document.Region{
			Label: cmp.Or(b.label, string(b.role)), Role: b.role, Level: b.level, Declared: b.declared,
			Box: b.outline, Conf: figureConf, Text: cmp.Or(b.text, textOf(b.rows, "\n")),
		}
		conf := 0.0
		for _, line := range joinPieces(source, slices.Concat(b.rows...)) {
			region.Lines = append(region.Lines, len(page.Lines))
			region.Box = region.Box.Union(line.Quad.Box())
			conf += line.Conf
			page.Lines = append(page.Lines, line)
		}
		if len(region.Lines) > 0 && b.role != document.RoleFigure {
			region.Conf = conf / float64(len(region.Lines))
		}
		if b.grid != nil {
			page.Tables = append(page.Tables, b.grid.table(region, source, a.frame))
		}
		if region.Text != "" {
			texts = append(texts, region.Text)
		}
		page.Regions = append(page.Regions, region)
	}
	page.Text = strings.Join(texts, "\n")
}
