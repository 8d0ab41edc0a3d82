package layout

import (
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/pipeline/stamps"
)

// FindMarks finds the rules and figures on a page whose lines have been read. It looks
// at a bounded number of pixels, so its time and memory do not grow with the page.
func FindMarks(img *pixels.Image, lines []document.Line) document.Marks {
	const (
		cellsAlong, textHeightsAlong         = 400, 70 // the page's longer side; the second is for a page without lines
		minCellPx, minCells, ruleMarginCells = 3, 3, 1.5
		minTextConf                          = 0.6 // less may be a signature, misread
		endMarginHeights, sideMarginHeights  = 0.3, 0.15
	)
	longest := float64(max(img.Width, img.Height))
	c := canvas{img: img, step: max(minCellPx, int(math.Ceil(longest/cellsAlong))), textHeight: longest / textHeightsAlong}
	if len(lines) > 0 {
		c.textHeight = typicalThickness(lines)
	}
	c.columns, c.rows = img.Width/c.step, img.Height/c.step
	if c.columns < minCells || c.rows < minCells {
		return document.Marks{}
	}
	c.cells = make([]cellState, c.columns*c.rows)
	for _, line := range lines {
		thickness := line.Quad.Thickness()
		c.paint(line.Quad, 0, -sideMarginHeights*thickness, onText)
		if line.Conf >= minTextConf {
			c.paint(line.Quad, endMarginHeights*thickness, sideMarginHeights*thickness+float64(c.step)/2, nearText)
		}
	}

	rules := append(c.findRules(false), c.findRules(true)...)
	for _, rule := range rules {
		c.paint(rule, float64(c.step), ruleMarginCells*float64(c.step), nearRule)
	}
	marks, photos, drawn := c.findFigures()
	if drawn { // most pages are spared the closer look
		const sameShare = 0.25
		marks.Stamps, marks.Signatures = stamps.Find(img, lines)
		for _, found := range slices.Concat(marks.Stamps, marks.Signatures) {
			marks.Figures = slices.DeleteFunc(marks.Figures,
				func(box document.Box) bool { return box.Intersect(found).Area() > sameShare*box.Area() })
		}
	}
	pictures := slices.Concat(photos, marks.Stamps, marks.Signatures)
	marks.Rules = slices.DeleteFunc(rules, func(rule document.Quad) bool {
		return slices.ContainsFunc(pictures, func(picture document.Box) bool { return picture.Union(rule.Box()) == picture })
	})
	return marks
}

// canvas is a page under a coarse grid of square cells.
type canvas struct {
	img           *pixels.Image
	step          int // a cell's side in pixels
	columns, rows int
	cells         []cellState
	textHeight    float64
}

type cellState uint8

const (
	onText cellState = 1 << iota
	nearText
	nearRule
	inked
	visited
)

// paint sets state on the cells whose centres are in the quad, grown along and across its direction.
func (c *canvas) paint(quad document.Quad, along, across float64, state cellState) {
	f, step := newFrame(quad.Angle(), false), float64(c.step)
	quad = f.toUpright.Invert().ApplyQuad(f.box(quad).Grow(along, across).Quad())
	box := quad.Box()
	for row := max(0, int(box[1]/step)); row <= min(c.rows-1, int(box[3]/step)); row++ {
		y, x := (float64(row)+0.5)*step, span{math.Inf(1), math.Inf(-1)}
		for i, a := range quad {
			if b := quad[(i+1)%4]; (a[1] <= y) != (b[1] <= y) {
				at := a[0] + (y-a[1])/(b[1]-a[1])*(b[0]-a[0])
				x = x.union(span{at, at})
			}
		}
		if x.length() < 0 {
			continue
		}
		for column := max(0, int(x.from/step+0.5)); column < min(c.columns, int(x.to/step+0.5)); column++ {
			c.cells[row*c.columns+column] |= state
		}
	}
}

const samplesPerCell = 6

// skip is the distance between the pixels that are looked at. Strokes are thicker in a finer scan.
func (c *canvas) skip() int { return max(1, c.step/samplesPerCell) }

func (c *canvas) at(x, y int) cellState {
	return c.cells[min(y/c.step, c.rows-1)*c.columns+min(x/c.step, c.columns-1)]
}
