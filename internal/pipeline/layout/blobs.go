package layout

import (
	"math"
	"slices"

	"quire/internal/document"
)

// blob is a patch of ink that is neither text nor a rule.
type blob struct {
	box   document.Box
	cells []int32
}

const (
	minFigureHeights  = 1.5 // on its shorter side
	solidShare        = 0.6 // of its box, that a photograph fills
	inkContrastLevels = 45
)

// findFigures also returns the figures that are solid, in which a straight edge is no rule,
// and whether any ink may be a stamp or a signature.
func (c *canvas) findFigures() (marks document.Marks, photos []document.Box, drawn bool) {
	const (
		// A page share is of the page's longer side, and an aspect is a blob's longer side over its shorter.
		minLengthHeights, minPageShare, maxAspect, minFilledShare = 3, 1.0 / 25, 10, 0.06
		maxEdgeAspect, minEdgePageShare                           = 4, 1.0 / 12
		maxStrokeInkShare, maxStrokePageShare                     = 0.2, 0.4
		minBorderPageShare, minBorderAspect                       = 0.25, 2
	)
	paper := c.paperLevel()
	c.markInk(paper)
	longest := float64(max(c.img.Width, c.img.Height))
	blobs, all := c.blobs()
	marks.Partial = !all
	for _, b := range blobs {
		short, long := min(b.box.Width(), b.box.Height()), max(b.box.Width(), b.box.Height())
		filled := c.filled(b)
		if short < minFigureHeights*c.textHeight || long < max(minLengthHeights*c.textHeight, minPageShare*longest) ||
			long > maxAspect*short || filled < minFilledShare ||
			c.atEdge(b) && (long > maxEdgeAspect*short || short < minEdgePageShare*longest) { // a scanner's shadow, a punched hole
			continue
		}
		drawn = drawn || c.inkShare(b, paper)*filled < maxStrokeInkShare && long < maxStrokePageShare*longest
		if c.isFrame(b) && filled < solidShare && (long > minBorderAspect*short || long > minBorderPageShare*longest) {
			continue // a border or a shading
		}
		if marks.Figures = append(marks.Figures, b.box); filled > solidShare {
			photos = append(photos, b.box)
		}
	}
	return marks, photos, drawn
}

// blobs joins the patches of ink that lie close together: text and rules cut a
// signature or a chart to pieces. Solid ones, such as photographs, stay apart.
func (c *canvas) blobs() (solid []blob, all bool) {
	const minSideHeights, minSolidHeights, minEdgeFilledShare = 0.7, 3, 0.4
	var sparse []blob
	all = true
	for i, state := range c.cells {
		if state&(inked|visited) != inked {
			continue
		}
		switch b := c.flood(i); {
		case min(b.box.Width(), b.box.Height()) < minSideHeights*c.textHeight || c.atEdge(b) && c.filled(b) < minEdgeFilledShare:
		case c.filled(b) > solidShare && min(b.box.Width(), b.box.Height()) > minSolidHeights*c.textHeight || c.atEdge(b):
			solid = append(solid, b)
		case len(sparse) < maxFigures:
			sparse = append(sparse, b)
		default:
			all = false
		}
	}
	for _, group := range clusters(sparse, func(a, b blob) bool { return touch(a.box.Grow(c.textHeight, c.textHeight), b.box) }) {
		var joined blob
		for _, b := range group {
			joined = blob{joined.box.Union(b.box), append(joined.cells, b.cells...)}
		}
		solid = append(solid, joined)
	}
	return solid, all
}

func (c *canvas) filled(b blob) float64 { return float64(len(b.cells)*c.step*c.step) / b.box.Area() }

func (c *canvas) atEdge(b blob) bool {
	margin := float64(2 * c.step)
	return min(b.box[0], b.box[1], float64(c.img.Width)-b.box[2], float64(c.img.Height)-b.box[3]) < margin
}

// paperLevel is the commonest grey.
func (c *canvas) paperLevel() int {
	const binLevels, sampleEveryCells = 8, 4
	var counts [256 / binLevels]int
	for y := 0; y < c.img.Height; y += sampleEveryCells * c.step {
		row := c.img.Row(y)
		for x := c.img.Channels / 2; x < len(row); x += sampleEveryCells * c.step * c.img.Channels {
			counts[row[x]/binLevels]++
		}
	}
	return binLevels*slices.Index(counts[:], slices.Max(counts[:])) + binLevels/2
}

// diagonal gives the offset of a cell's first pixel and the distance to each next one.
// Any stroke that crosses the cell from side to side meets its diagonal.
func (c *canvas) diagonal(column, row int) (first, stride, n int) {
	skip := c.skip()
	next := c.img.Stride() + c.img.Channels
	return c.step * (row*c.img.Stride() + column*c.img.Channels), skip * next, (c.step + skip - 1) / skip
}

// markInk takes a sharp change or a level far from the paper's as ink, so that uneven light is not.
func (c *canvas) markInk(paper int) {
	const darkerLevels, lighterLevels = 80, 110
	pix, next := c.img.Pix[c.img.Channels/2:], c.step*c.img.Channels
	for row := range c.rows {
		cells := c.cells[row*c.columns:][:c.columns]
		first, stride, count := c.diagonal(0, row)
		for column, state := range cells {
			if state&(nearText|nearRule) != 0 {
				continue
			}
			darkest, lightest := math.MaxUint8, 0
			for at, n := first+column*next, count; n > 0; at, n = at+stride, n-1 {
				level := int(pix[at])
				darkest, lightest = min(darkest, level), max(lightest, level)
			}
			if lightest-darkest > inkContrastLevels || paper-darkest > darkerLevels || lightest-paper > lighterLevels {
				cells[column] |= inked
			}
		}
	}
}

// flood gathers the ink that is connected to a cell, across gaps of one cell.
func (c *canvas) flood(start int) blob {
	const reachCells = 2
	c.cells[start] |= visited
	b := blob{cells: []int32{int32(start)}}
	x0, y0, x1, y1 := c.columns, c.rows, 0, 0
	for i := 0; i < len(b.cells); i++ {
		column, row := int(b.cells[i])%c.columns, int(b.cells[i])/c.columns
		x0, y0, x1, y1 = min(x0, column), min(y0, row), max(x1, column+1), max(y1, row+1)
		for y := max(0, row-reachCells); y <= min(c.rows-1, row+reachCells); y++ {
			for at := y*c.columns + max(0, column-reachCells); at <= y*c.columns+min(c.columns-1, column+reachCells); at++ {
				if c.cells[at]&(inked|visited) == inked {
					c.cells[at] |= visited
					b.cells = append(b.cells, int32(at))
				}
			}
		}
	}
	b.box = document.Box{float64(x0 * c.step), float64(y0 * c.step), float64(x1 * c.step), float64(y1 * c.step)}
	return b
}

// inkShare is the share of ink among the pixels of the blob's cells.
func (c *canvas) inkShare(b blob, paper int) float64 {
	var seen, dark float64
	for _, cell := range b.cells {
		for at, stride, n := c.diagonal(int(cell)%c.columns, int(cell)/c.columns); n > 0; at, n = at+stride, n-1 {
			seen++
			if level := int(c.img.Pix[at+c.img.Channels/2]); max(level-paper, paper-level) >= inkContrastLevels {
				dark++
			}
		}
	}
	return dark / seen
}

// isFrame reports whether the blob surrounds some text.
func (c *canvas) isFrame(b blob) bool {
	const borderShare = 0.25
	middle, text, all := b.box.Grow(-borderShare*b.box.Width(), -borderShare*b.box.Height()), 0, 0
	for y := int(middle[1]); y < int(middle[3]); y += c.step {
		for x := int(middle[0]); x < int(middle[2]); x += c.step {
			if all++; c.at(x, y)&nearText != 0 {
				text++
			}
		}
	}
	return 2*text > all
}
