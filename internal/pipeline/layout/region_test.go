package layout_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/pipeline/layout"
)

const article = `
2.1 Method
Alpha is the first paragraph, and it is wrapped at the
margin like any other, until it comes to its end.
   Beta is set off by an indent alone, with no space at
all above it, as the paragraphs of a novel usually are.

Gamma follows a blank row, and it leads into a list of
things that are marked in two ways:
• one item, which is long enough to be wrapped onto a
  second row
    1. a nested item
    2. another
• the last item

Table 2. A caption names what it stands beside.

Delta mentions that the numbers are given in full in
Table 2 and elsewhere, which makes no caption of it.
`

func TestRegionsHaveRolesAndLevels(t *testing.T) {
	s := draw(article).add(
		setAt("Annual report 2025", 200, 20, 0.8), setAt("17", 700, 20, 0.8),
		setAt("Results", 200, 120, 2),
		setAt("Page 3 of 9", 400, 820, 1),
	)
	page := s.arranged()
	require.Equal(t, []string{
		"header Annual", "heading Results", "heading 2.1", "text Alpha", "text Beta", "text Gamma",
		"list •", "list 1.", "list 2.", "list •", "caption Table", "text Delta", "footer Page",
	}, outline(page))

	var levels []int
	for _, region := range page.Regions {
		levels = append(levels, region.Level)
	}
	assert.Equal(t, []int{0, 1, 3, 0, 0, 0, 1, 2, 2, 1, 0, 0, 0}, levels)
	assert.Equal(t, "Annual report 2025 17", page.Regions[0].Text)
	assert.InDelta(t, 0.9, page.Regions[3].Conf, 1e-9)
}

func TestBoldMakesAHeadingOfAShortLine(t *testing.T) {
	s := draw("Terms\nThe buyer pays within thirty days of the delivery, and\nthe goods are the seller's until then.")
	assert.Equal(t, []string{"text Terms"}, outline(s.arranged()))
	s.page.Lines[0].Bold = true
	assert.Equal(t, []string{"heading Terms", "text The"}, outline(s.arranged()))
}

func TestFiguresAreInOrderWithTheirLettering(t *testing.T) {
	s := draw(`
Alpha is the paragraph that stands above the figure,
and it is two rows long.


          north

                      south


Figure 1: Sales by region.

Beta stands in a shaded box, which is not a figure,
although it has been found as a patch of ink.
`)
	chart := document.Box{200, 270, 700, 420}
	s.marks.Figures = []document.Box{chart, {190, 480, 730, 540}, {0, 0, float64(s.page.Width), float64(s.page.Height)}}
	page := s.arranged()
	require.Equal(t, []string{"text Alpha", "figure north", "caption Figure", "text Beta"}, outline(page))
	assert.Equal(t, chart, page.Regions[1].Box)
	assert.Equal(t, "north\nsouth", page.Regions[1].Text)
}

func TestAStampOverTextLeavesTheOrderAlone(t *testing.T) {
	s := draw(mixedColumns)
	s.marks.Stamps = []document.Box{{480, 290, 640, 400}}
	s.marks.Signatures = []document.Box{{600, 660, 900, 740}}
	page := s.arranged()
	assert.Equal(t, mixedOrder, tags(page))
}

func TestALimitThatLeavesMarksOutIsReported(t *testing.T) {
	arrange := func(marks document.Marks) *document.Page {
		page := &document.Page{Width: 30000, Height: 30000, Lines: []document.Line{lineAt("Some words", document.Box{10, 10, 110, 22})}}
		layout.Arrange(page, marks)
		assert.Equal(t, "Some words", page.Text)
		return page
	}
	var rules, figures, grid document.Marks
	for i := range 1001 {
		at := float64(100 + 25*i)
		rules.Rules = append(rules.Rules, document.Box{100, at, 140, at + 1}.Quad())
		figures.Figures = append(figures.Figures, document.Box{100, at, 120, at + 20})
		if i < 230 {
			grid.Rules = append(grid.Rules, document.Box{100, at, 5825, at + 1}.Quad(), document.Box{at, 100, at + 1, 5825}.Quad())
		}
	}
	for name, marks := range map[string]document.Marks{"rules": rules, "figures": figures, "cells": grid, "earlier": {Partial: true}} {
		assert.Contains(t, arrange(marks).Meta, "layout_limited", name)
	}
	assert.Empty(t, arrange(document.Marks{Rules: rules.Rules[:1000], Figures: figures.Figures[:200]}).Meta)
}
