package inference

import (
	"cmp"
	"math"
	"slices"

	"quire/internal/document"
)

const (
	// mostLines and mostRuns bound the work that a page of noise can cause. Both are
	// several times what the densest newspaper page has.
	mostLines, mostRuns = 10_000, 500_000
)

// run is a stretch of warm pixels in one row of the map.
type run struct{ y, from, to, parent int32 }

// core is a connected patch of warm pixels.
type core struct {
	runs       []run
	area, heat float64
	// angle is the direction of its long axis, and elongation the ratio of its axes.
	angle, elongation float64
}

// lines outlines the cores, in the page's frame, from the top down.
func (m *heatMap) lines() []document.Quad {
	cores := slices.DeleteFunc(m.cores(), func(c *core) bool { return c.area < m.model.leastArea || c.heat < m.model.leastHeat })
	if len(cores) > mostLines {
		slices.SortStableFunc(cores, func(a, b *core) int { return cmp.Compare(b.area, a.area) })
		cores = cores[:mostLines]
	}
	// Angles a quarter turn apart are the same tilt, so it is averaged four times over.
	var sin, cos float64
	for _, c := range cores {
		if c.elongation > 3 {
			sin, cos = sin+c.elongation*math.Sin(4*c.angle), cos+c.elongation*math.Cos(4*c.angle)
		}
	}
	m.tilt = math.Atan2(sin, cos) / 4
	quads, enlarge := make([]document.Quad, len(cores)), float64(m.model.shrink)/m.scale
	for i, c := range cores {
		quads[i] = document.Transform{enlarge, 0, 0, enlarge, 0, 0}.ApplyQuad(m.model.outline(c, m, m.tilt))
	}
	switch {
	case !m.model.breaksLines:
	case m.turned: // its lines run down, and taken as they lie, each would seem to continue the one beside it
		quads = transposedLines(joinPieces(transposedLines(quads)))
	default:
		quads = joinPieces(quads)
		m.clearOfDropCaps(quads)
	}
	return quads
}

func (m *heatMap) cores() (cores []*core) {
	for _, runs := range connected(m.rows, func(runs []run, y int) []run { return appendRuns(runs, m.row(y), y, m.model.warm) }) {
		parts := [][]run{runs}
		if m.model.maps > sizeMap {
			parts = m.partBySize(runs)
		}
		for _, part := range parts {
			c := &core{runs: part}
			c.measure(m)
			cores = append(cores, c)
		}
	}
	return cores
}

// connected groups the runs that touch, corners included. appendRow adds those of one row.
func connected(rows int, appendRow func(runs []run, y int) []run) (groups [][]run) {
	var runs []run
	root := func(i int32) int32 {
		for runs[i].parent != i {
			runs[i].parent = runs[runs[i].parent].parent
			i = runs[i].parent
		}
		return i
	}
	above := 0 // the first run of the row above that a new run could touch
	for y := 0; y < rows && len(runs) < mostRuns; y++ {
		start := len(runs)
		runs = appendRow(runs, y)
		for i := start; i < len(runs); i++ {
			for above < start && runs[above].to < runs[i].from {
				above++
			}
			for j := above; j < start && runs[j].from <= runs[i].to; j++ {
				a, b := root(int32(i)), root(int32(j))
				runs[max(a, b)].parent = min(a, b)
			}
		}
		above = start
	}
	byRoot := make([]int32, len(runs))
	for i, r := range runs {
		first := root(int32(i))
		if int(first) == i {
			byRoot[i], groups = int32(len(groups)), append(groups, nil)
		}
		groups[byRoot[first]] = append(groups[byRoot[first]], r)
	}
	return groups
}

func appendRuns(runs []run, row []uint8, y int, warm uint8) []run {
	for x := 0; x < len(row); x++ {
		for x+8 < len(row) && wordAt(row, x) == 0 {
			x += 8
		}
		from := x
		for x < len(row) && row[x] > warm {
			x++
		}
		if x > from {
			runs = append(runs, run{int32(y), int32(from), int32(x), int32(len(runs))})
		}
	}
	return runs
}

func (c *core) measure(m *heatMap) {
	var sx, sy, sxx, sxy, syy float64
	heat := 0
	for _, r := range c.runs {
		n, x, y := float64(r.to-r.from), float64(r.from+r.to)/2, float64(r.y)+0.5
		c.area, sx, sy = c.area+n, sx+n*x, sy+n*y
		sxx, sxy, syy = sxx+n*(x*x+n*n/12), sxy+n*x*y, syy+n*(y*y+1.0/12)
		for _, h := range m.row(int(r.y))[r.from:r.to] {
			heat += int(h)
		}
	}
	xx, xy, yy := sxx-sx*sx/c.area, sxy-sx*sy/c.area, syy-sy*sy/c.area
	spread := math.Hypot(xx-yy, 2*xy)
	c.heat = float64(heat) / 255 / c.area
	c.angle = math.Atan2(2*xy, xx-yy) / 2
	c.elongation = math.Sqrt((xx + yy + spread) / max(xx+yy-spread, 1e-6))
}
