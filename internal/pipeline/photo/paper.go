package photo

import (
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

// paper is where the sheet lies in the photograph, and how bright it is there, in square cells around the nodes of a grid.
type paper struct {
	grid
	// levels has, for each channel, what blank paper would show in each cell.
	levels [][]float64
	// printed cells have print on them or beside them, and blank ones show the colour of the paper.
	printed, blank, onSheet []bool
}

func newPaper(s *survey, windows []window) *paper {
	const cellHeights, mostCells = 0.8, 200
	p := &paper{grid: newGrid(document.Box{0, 0, float64(s.img.Width), float64(s.img.Height)}, cellHeights*s.height, mostCells)}
	p.printed, p.onSheet = make([]bool, p.columns*p.rows), make([]bool, p.columns*p.rows)
	for _, q := range s.all {
		p.mark(p.printed, s.toPhoto.ApplyQuad(q))
	}
	p.blank = p.measure(s.img)
	// A desk's grain can look like rows of print, but is darker than the paper under any line that was read.
	const darkRank, darkestShare = 0.1, 0.8
	darkest := darkestShare * quantile(s.lines, darkRank, func(q document.Quad) float64 {
		return p.grey()[p.cellAt(s.toPhoto.Apply(middleOf(q, 0.5)))]
	})
	for _, w := range s.paragraphs(windows) {
		if cell := p.cellAt(s.toPhoto.Apply(w.at)); p.grey()[cell] >= darkest {
			p.printed[cell] = true
		}
	}
	for i, printed := range p.printed {
		p.blank[i] = p.blank[i] && printed
	}
	for i, beside := range p.widened(p.printed) {
		p.printed[i] = p.printed[i] || beside && p.grey()[i] >= darkest
	}
	return p
}

// widened adds the neighbours of the cells that are set.
func (g grid) widened(cells []bool) []bool {
	wider := slices.Clone(cells)
	for i := range cells {
		for _, j := range g.neighbours(i) {
			wider[i] = wider[i] || cells[j]
		}
	}
	return wider
}

// measure gives each cell the colour of one of its lightest pixels, and reports whether most of the cell is about as light.
func (p *paper) measure(img *pixels.Image) (onLightGround []bool) {
	const side, passedOver, minMeanShare = 6, 2, 0.65 // the very lightest are noise
	p.levels, onLightGround = make([][]float64, img.Channels), make([]bool, p.columns*p.rows)
	for c := range p.levels {
		p.levels[c] = make([]float64, len(onLightGround))
	}
	for i := range onLightGround {
		var samples [side * side]int // each is its level and then its offset, to sort by the one and keep the other
		centre, sum := p.node(i), 0
		for k := range samples {
			x := min(max(int(centre[0]+p.step*((float64(k%side)+0.5)/side-0.5)), 0), img.Width-1)
			y := min(max(int(centre[1]+p.step*((float64(k/side)+0.5)/side-0.5)), 0), img.Height-1)
			at := y*img.Stride() + x*img.Channels
			level := int(img.Pix[at+img.Channels/2])
			samples[k], sum = level*len(img.Pix)+at, sum+level
		}
		slices.Sort(samples[:])
		for c, level := range img.Pix[samples[len(samples)-1-passedOver]%len(img.Pix):][:img.Channels] {
			p.levels[c][i] = float64(level)
		}
		onLightGround[i] = float64(sum)/float64(len(samples)) > minMeanShare*p.grey()[i]
	}
	return onLightGround
}

func (p *paper) grey() []float64 { return p.levels[len(p.levels)/2] }

func (p *paper) cellAt(at document.Point) int {
	i, right, down := p.locate(at)
	return i + int(math.Round(right)) + int(math.Round(down))*p.columns
}

// shows reports whether a point is in the photograph.
func (p *paper) shows(at document.Point) bool {
	return document.Box{0, 0, float64(p.columns-1) * p.step, float64(p.rows-1) * p.step}.Contains(at)
}

// holds reports whether a point is on the sheet, or on its edge.
func (p *paper) holds(at document.Point) bool { return p.shows(at) && p.onSheet[p.cellAt(at)] }

// lieUnder says that the sheet is where a mesh is.
func (p *paper) lieUnder(m mesh) {
	for i := range m.nodes {
		if below := i + m.columns; i%m.columns+1 < m.columns && below < len(m.nodes) {
			p.mark(p.onSheet, document.Quad{m.nodes[i], m.nodes[i+1], m.nodes[below+1], m.nodes[below]})
		}
	}
	p.onSheet = p.widened(p.widened(p.onSheet))
}

// mark sets the cells under a quad.
func (p *paper) mark(cells []bool, q document.Quad) {
	steps := func(length float64) int { return min(int(2*length/p.step)+1, 2*(p.columns+p.rows)) }
	along, across := steps(q.Length()), steps(q.Thickness())
	for i := range along + 1 {
		top, bottom := document.Between(q[0], q[1], float64(i)/float64(along)), document.Between(q[3], q[2], float64(i)/float64(along))
		for j := range across + 1 {
			cells[p.cellAt(document.Between(top, bottom, float64(j)/float64(across)))] = true
		}
	}
}

// neighbours are the cells beside, above and below one. At the grid's edge the cell stands in for those that are missing.
func (g grid) neighbours(i int) [4]int {
	column, row := i%g.columns, i/g.columns
	return [4]int{i - min(column, 1), i + min(g.columns-1-column, 1), i - min(row, 1)*g.columns, i + min(g.rows-1-row, 1)*g.columns}
}

// How much brighter or darker paper may be than in the next cell, and than a node of the mesh away or beyond a picture.
const nextPaperShare, samePaperShare = 0.06, 0.12

func (p *paper) areAlike(a, b int, share float64) bool {
	const noiseLevels = 2
	return !slices.ContainsFunc(p.levels, func(levels []float64) bool { return math.Abs(levels[a]-levels[b]) > share*levels[a]+noiseLevels })
}

// evenOut turns the levels that were measured into those of blank paper. That is whatever can be reached from between
// the letters by gentle steps of brightness, which cross a shadow and stop at a picture.
func (p *paper) evenOut() {
	var queue []int
	for i, blank := range p.blank {
		if blank {
			queue = append(queue, i)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, i := range p.neighbours(queue[0]) {
			if !p.blank[i] && p.areAlike(queue[0], i, nextPaperShare) {
				p.blank[i], queue = true, append(queue, i)
			}
		}
	}
	for _, levels := range p.levels {
		p.bridge(levels)
	}
}

// bridge gives the sheet's cells that are not blank the level of the paper around them, so that a
// picture keeps its tones, and then smooths the levels. What is off the sheet keeps its own, and so fades.
func (p *paper) bridge(levels []float64) {
	const rounds = 40
	own := slices.Clone(levels)
	for range rounds {
		for i := range levels {
			if p.blank[i] || !p.onSheet[i] {
				continue
			}
			sum, count := levels[i], 1.0
			for _, j := range p.neighbours(i) {
				if p.onSheet[j] {
					sum, count = sum+levels[j], count+1
				}
			}
			levels[i] = max(own[i], sum/count)
		}
	}
	copy(own, levels)
	for i := range levels {
		sum := 0.0
		for _, j := range p.neighbours(i) {
			sum += own[j]
		}
		levels[i] = (own[i] + sum/4) / 2
	}
}
