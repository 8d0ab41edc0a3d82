package layout

import (
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pixels"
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

// findFigures also returns the figures that are solid, in which a straight edge is no rule.
func (c *canvas) findFigures() (marks document.Marks, photos []document.Box) {
	const (
		// A page share is of the page's longer side, and an aspect is a blob's longer side over its shorter.
		minLengthHeights, minPageShare, maxAspect, minFilledShare = 3, 1.0 / 25, 10, 0.06
		maxEdgeAspect, minEdgePageShare                           = 4, 1.0 / 12
		maxStrokeInkShare, maxStrokePageShare                     = 0.2, 0.4
		maxStampPageShare, minStampColourShare, maxStampAspect    = 0.25, 0.6, 2
		maxSignatureInkShare                                      = 0.5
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
		dark, coloured := c.inkShares(b, paper)
		strokes := dark*filled < maxStrokeInkShare && long < maxStrokePageShare*longest
		framed := c.isFrame(b)
		switch {
		case strokes && long < maxStampPageShare*longest && (c.isRing(b) || coloured > minStampColourShare && framed):
			marks.Stamps = append(marks.Stamps, b.box)
		case framed && filled < solidShare && (long > maxStampAspect*short || long > maxStampPageShare*longest): // a border or a shading
		case strokes && dark < maxSignatureInkShare && filled < maxSignatureInkShare && c.couldBeSigned(b):
			marks.Signatures = append(marks.Signatures, b.box)
		default:
			marks.Figures = append(marks.Figures, b.box)
			if filled > solidShare {
				photos = append(photos, b.box)
			}
		}
	}
	return marks, photos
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

// inkShares gives the share of ink among the pixels of the blob's cells, and how much of it is coloured.
func (c *canvas) inkShares(b blob, paper int) (dark, coloured float64) {
	const minChromaLevels = 50
	seen := 0.0
	for _, cell := range b.cells {
		for at, stride, n := c.diagonal(int(cell)%c.columns, int(cell)/c.columns); n > 0; at, n = at+stride, n-1 {
			seen++
			pixel := c.img.Pix[at:][:c.img.Channels]
			if level := int(pixel[len(pixel)/2]); max(level-paper, paper-level) < inkContrastLevels {
				continue
			}
			if dark++; len(pixel) == pixels.RGB && slices.Max(pixel)-slices.Min(pixel) > minChromaLevels {
				coloured++
			}
		}
	}
	return dark / seen, coloured / max(dark, 1)
}

// isRing reports whether ink runs nearly all round the ellipse in the blob's box, and hardly outside it.
func (c *canvas) isRing(b blob) bool {
	const innerRadii, outerRadii, sectorCount, minSectorShare, minCellsPerOutside = 0.85, 1.1, 24, 0.8, 25
	var sectors [sectorCount]bool
	outside := 0
	for _, cell := range b.cells {
		x, y := c.position(b, cell)
		switch radius := math.Hypot(x, y); {
		case radius > outerRadii:
			outside++
		case radius > innerRadii:
			sectors[int((math.Atan2(y, x)/math.Pi+1)*(sectorCount/2))%len(sectors)] = true
		}
	}
	return share(sectors[:], func(inked bool) bool { return inked }) >= minSectorShare && minCellsPerOutside*outside < len(b.cells)
}

// isFrame reports whether the blob surrounds some text, as the border of a stamp does.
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

// couldBeSigned reports whether the blob has the shape of a signature and is not in the letterhead.
func (c *canvas) couldBeSigned(b blob) bool {
	const minAspect, maxHeights, letterheadShare = 1.3, 9, 1.0 / 6
	page := c.frame.box(document.Box{0, 0, float64(c.img.Width), float64(c.img.Height)}.Quad())
	box := c.frame.box(b.box.Quad())
	return box.Width() > minAspect*box.Height() && box.Height() < maxHeights*c.textHeight && box[1] > page[1]+letterheadShare*page.Height()
}

// position locates a cell in the blob's box, from -1 to 1 each way.
func (c *canvas) position(b blob, cell int32) (x, y float64) {
	centre, step := b.box.Centre(), float64(c.step)
	x, y = (float64(int(cell)%c.columns)+0.5)*step, (float64(int(cell)/c.columns)+0.5)*step
	return 2 * (x - centre[0]) / b.box.Width(), 2 * (y - centre[1]) / b.box.Height()
}
