package photo

import (
	"slices"

	"quire/internal/document"
)

// sample is a direction that was seen at a place.
type sample struct {
	at            document.Point
	angle, weight float64
}

// field is a direction that changes smoothly over a box.
type field struct {
	grid
	angles []float64
}

// grid is nodes that are a step apart.
type grid struct {
	origin        document.Point
	step          float64
	columns, rows int
}

// newGrid covers a box with nodes at least a step apart, and at most so many along a side.
func newGrid(box document.Box, step float64, most int) grid {
	step = max(step, max(box.Width(), box.Height())/float64(most))
	return grid{document.Point{box[0], box[1]}, step, int(box.Width()/step) + 2, int(box.Height()/step) + 2}
}

func (g grid) node(i int) document.Point {
	return document.Point{g.origin[0] + float64(i%g.columns)*g.step, g.origin[1] + float64(i/g.columns)*g.step}
}

// locate gives the node at the top left of a point, and the point's place from there to the next ones. Beyond the grid it is the edge.
func (g grid) locate(p document.Point) (node int, right, down float64) {
	x := min(max((p[0]-g.origin[0])/g.step, 0), float64(g.columns-1))
	y := min(max((p[1]-g.origin[1])/g.step, 0), float64(g.rows-1))
	column, row := min(int(x), g.columns-2), min(int(y), g.rows-2)
	return row*g.columns + column, x - float64(column), y - float64(row)
}

// interpolate is the value at a point, of values that are known at the nodes.
func (g grid) interpolate(values []float64, p document.Point) float64 {
	i, right, down := g.locate(p)
	top := values[i] + right*(values[i+1]-values[i])
	i += g.columns
	return top + down*(values[i]+right*(values[i+1]-values[i])-top)
}

func (f *field) at(p document.Point) float64 { return f.interpolate(f.angles, p) }

// newField is a robust local regression. Each round lessens the weight of the samples that the last
// did not agree with, such as those of a note written aslant, and looks less far, down to reach.
func newField(samples []sample, box document.Box, reach float64) *field {
	const mostNodes, usualError = 32, 2 * degree
	f := &field{grid: newGrid(box, reach/2, mostNodes)}
	f.angles = make([]float64, f.columns*f.rows)
	trusted := slices.Clone(samples)
	for _, farther := range []float64{2, 1.4, 1} {
		for i := range f.angles {
			f.angles[i] = min(max(regress(trusted, f.node(i), farther*reach), -steepest), steepest)
		}
		for i, s := range samples {
			off := (s.angle - f.at(s.at)) / (farther * usualError)
			trusted[i].weight = s.weight / (1 + off*off)
		}
	}
	return f
}

// regress is the value at p of the plane that best fits the samples' angles. Their weights fall
// with distance, but never to nothing, so that far from them all the plane is that of the whole sheet.
func regress(samples []sample, p document.Point, reach float64) float64 {
	// damping keeps the plane level in a direction in which the samples have no spread, as along one margin.
	const damping = 0.1
	var n, sx, sy, sa, sxx, sxy, syy, sxa, sya float64
	for _, s := range samples {
		x, y := (s.at[0]-p[0])/reach, (s.at[1]-p[1])/reach
		far := 1 + x*x + y*y
		w := s.weight / (far * far * far)
		n, sx, sy, sa = n+w, sx+w*x, sy+w*y, sa+w*s.angle
		sxx, sxy, syy, sxa, sya = sxx+w*x*x, sxy+w*x*y, syy+w*y*y, sxa+w*x*s.angle, sya+w*y*s.angle
	}
	if n == 0 {
		return 0
	}
	x, y, angle := sx/n, sy/n, sa/n
	slack := damping * (1 + x*x + y*y)
	xx, xy, yy := sxx/n-x*x+slack, sxy/n-x*y, syy/n-y*y+slack
	xa, ya := sxa/n-x*angle, sya/n-y*angle
	return angle - (x*(xa*yy-ya*xy)+y*(ya*xx-xa*xy))/(xx*yy-xy*xy)
}
