package layout

import (
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

// blot is a patch of ink that is neither text nor a rule.
type blot struct {
	box   document.Box
	cells []int32
}

// findFigures also returns the figures that are solid, in which a straight edge is no rule.
func (c *canvas) findFigures() (marks document.Marks, photos []document.Box) {
	paper := c.paperLevel()
	c.markInk(paper)
	longest := float64(max(c.img.Width, c.img.Height))
	blots, all := c.blots()
	marks.Partial = !all
	for _, b := range blots {
		short, long := min(b.box.Width(), b.box.Height()), max(b.box.Width(), b.box.Height())
		filled := c.filled(b)
		if short < 1.5*c.textHeight || long < max(3*c.textHeight, longest/25) || long > 10*short || filled < 0.06 ||
			c.atEdge(b) && (long > 4*short || short < longest/12) { // a scanner's shadow, a punched hole
			continue
		}
		dark, coloured := c.inkShares(b, paper)
		strokes := dark*filled < 0.2 && long < 0.4*longest
		framed := c.isFrame(b)
		switch {
		case strokes && long < 0.25*longest && (c.isRing(b) || coloured > 0.6 && framed):
			marks.Stamps = append(marks.Stamps, b.box)
		case framed && filled < 0.6 && (long > 2*short || long > longest/4): // a border or a shading
		case strokes && dark < 0.5 && filled < 0.5 && c.couldBeSigned(b):
			marks.Signatures = append(marks.Signatures, b.box)
		default:
			marks.Figures = append(marks.Figures, b.box)
			if filled > 0.6 {
				photos = append(photos, b.box)
			}
		}
	}
	return marks, photos
}

// blots joins the patches of ink that lie close together: text and rules cut a
// signature or a chart to pieces. Solid ones, such as photographs, stay apart.
func (c *canvas) blots() (solid []blot, all bool) {
	var sparse []blot
	all = true
	for i, state := range c.cells {
		if state&(inked|visited) != inked {
			continue
		}
		switch b := c.flood(i); {
		case min(b.box.Width(), b.box.Height()) < 0.7*c.textHeight || c.atEdge(b) && c.filled(b) < 0.4:
		case c.filled(b) > 0.6 && min(b.box.Width(), b.box.Height()) > 3*c.textHeight || c.atEdge(b):
			solid = append(solid, b)
		case len(sparse) < maxFigures:
			sparse = append(sparse, b)
		default:
			all = false
		}
	}
	for _, group := range clusters(sparse, func(a, b blot) bool { return touch(grow(a.box, c.textHeight, c.textHeight), b.box) }) {
		var joined blot
		for _, b := range group {
			joined = blot{joined.box.Union(b.box), append(joined.cells, b.cells...)}
		}
		solid = append(solid, joined)
	}
	return solid, all
}

func (c *canvas) filled(b blot) float64 { return float64(len(b.cells)*c.step*c.step) / b.box.Area() }

func (c *canvas) atEdge(b blot) bool {
	margin := float64(2 * c.step)
	return min(b.box[0], b.box[1], float64(c.img.Width)-b.box[2], float64(c.img.Height)-b.box[3]) < margin
}

// paperLevel is the commonest grey.
func (c *canvas) paperLevel() int {
	var counts [32]int
	for y := 0; y < c.img.Height; y += 4 * c.step {
		row := c.img.Row(y)
		for x := c.img.Channels / 2; x < len(row); x += 4 * c.step * c.img.Channels {
			counts[row[x]/8]++
		}
	}
	return 8*slices.Index(counts[:], slices.Max(counts[:])) + 4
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
	pix, next := c.img.Pix[c.img.Channels/2:], c.step*c.img.Channels
	for row := range c.rows {
		cells := c.cells[row*c.columns:][:c.columns]
		first, stride, count := c.diagonal(0, row)
		for column, state := range cells {
			if state&(nearText|nearRule) != 0 {
				continue
			}
			darkest, lightest := 255, 0
			for at, n := first+column*next, count; n > 0; at, n = at+stride, n-1 {
				level := int(pix[at])
				darkest, lightest = min(darkest, level), max(lightest, level)
			}
			if lightest-darkest > 45 || paper-darkest > 80 || lightest-paper > 110 {
				cells[column] |= inked
			}
		}
	}
}

// flood gathers the ink that is connected to a cell, across gaps of one cell.
func (c *canvas) flood(start int) blot {
	const reach = 2
	c.cells[start] |= visited
	b := blot{cells: []int32{int32(start)}}
	x0, y0, x1, y1 := c.columns, c.rows, 0, 0
	for i := 0; i < len(b.cells); i++ {
		column, row := int(b.cells[i])%c.columns, int(b.cells[i])/c.columns
		x0, y0, x1, y1 = min(x0, column), min(y0, row), max(x1, column+1), max(y1, row+1)
		for y := max(0, row-reach); y <= min(c.rows-1, row+reach); y++ {
			for at := y*c.columns + max(0, column-reach); at <= y*c.columns+min(c.columns-1, column+reach); at++ {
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

// inkShares gives the share of ink among the pixels of the blot's cells, and how much of it is coloured.
func (c *canvas) inkShares(b blot, paper int) (dark, coloured float64) {
	seen := 0.0
	for _, cell := range b.cells {
		for at, stride, n := c.diagonal(int(cell)%c.columns, int(cell)/c.columns); n > 0; at, n = at+stride, n-1 {
			seen++
			pixel := c.img.Pix[at:][:c.img.Channels]
			if level := int(pixel[len(pixel)/2]); max(level-paper, paper-level) < 45 {
				continue
			}
			if dark++; len(pixel) == pixels.RGB && slices.Max(pixel)-slices.Min(pixel) > 50 {
				coloured++
			}
		}
	}
	return dark / seen, coloured / max(dark, 1)
}

// isRing reports whether ink runs nearly all round the ellipse in the blot's box, and hardly outside it.
func (c *canvas) isRing(b blot) bool {
	var sectors [24]bool
	outside := 0
	for _, cell := range b.cells {
		x, y := c.position(b, cell)
		switch radius := math.Hypot(x, y); {
		case radius > 1.1:
			outside++
		case radius > 0.85:
			sectors[int((math.Atan2(y, x)/math.Pi+1)*12)%len(sectors)] = true
		}
	}
	return share(sectors[:], func(inked bool) bool { return inked }) >= 0.8 && 25*outside < len(b.cells)
}

// isFrame reports whether the blot surrounds some text, as the border of a stamp does.
func (c *canvas) isFrame(b blot) bool {
	middle, text, all := grow(b.box, -b.box.Width()/4, -b.box.Height()/4), 0, 0
	for y := int(middle[1]); y < int(middle[3]); y += c.step {
		for x := int(middle[0]); x < int(middle[2]); x += c.step {
			if all++; c.at(x, y)&nearText != 0 {
				text++
			}
		}
	}
	return 2*text > all
}

// couldBeSigned reports whether the blot has the shape of a signature and is not in the letterhead.
func (c *canvas) couldBeSigned(b blot) bool {
	page := c.frame.box(document.Box{0, 0, float64(c.img.Width), float64(c.img.Height)}.Quad())
	box := c.frame.box(b.box.Quad())
	return box.Width() > 1.3*box.Height() && box.Height() < 9*c.textHeight && box[1] > page[1]+page.Height()/6
}

// position places a cell in the blot's box, from -1 to 1 each way.
func (c *canvas) position(b blot, cell int32) (x, y float64) {
	centre, step := b.box.Centre(), float64(c.step)
	x, y = (float64(int(cell)%c.columns)+0.5)*step, (float64(int(cell)/c.columns)+0.5)*step
	return 2 * (x - centre[0]) / b.box.Width(), 2 * (y - centre[1]) / b.box.Height()
}
