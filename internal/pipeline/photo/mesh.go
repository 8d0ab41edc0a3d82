package photo

import (
	"math"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

// mesh says where each node of a square grid on the flat picture lies in the photograph.
type mesh struct {
	columns, rows int
	nodes         []document.Point
	// step is the distance between nodes at the middle of the print in the photograph, and cellPx that in the flat picture.
	step   float64
	cellPx int
}

// trace follows the two fields out from the middle of the print, far enough to take in the sheet's margins.
func (s *survey) trace(across, down *field) mesh {
	const reachShare, minStepHeights, mostSteps = 1.1, 1, 80 // the share is of the print's longer side
	reach := reachShare * max(s.extent.Width(), s.extent.Height())
	m := mesh{step: max(minStepHeights*s.height, reach/mostSteps)}
	half := int(reach/m.step) + 1
	m.columns, m.rows = 2*half+1, 2*half+1
	m.nodes = make([]document.Point, m.columns*m.rows)
	middle := half*m.columns + half
	rightward, downward := across.at, func(p document.Point) float64 { return down.at(p) + math.Pi/2 }

	m.nodes[middle] = s.extent.Centre()
	for _, sign := range []int{-1, 1} {
		m.traceAxis(middle, sign, half, rightward, s.extent.Height()/4)
		m.traceAxis(middle, sign*m.columns, half, downward, s.extent.Width()/4)
	}
	for _, next := range [][2]int{{1, m.columns}, {-1, m.columns}, {1, -m.columns}, {-1, -m.columns}} {
		for row := 1; row <= half; row++ {
			for column := 1; column <= half; column++ {
				i := middle + column*next[0] + row*next[1]
				beside, over, corner := m.nodes[i-next[0]], m.nodes[i-next[1]], m.nodes[i-next[0]-next[1]]
				guess := document.Point{beside[0] + over[0] - corner[0], beside[1] + over[1] - corner[1]}
				m.nodes[i] = meet(beside, rightward(document.Between(beside, guess, 0.5)), over, downward(document.Between(over, guess, 0.5)))
			}
		}
	}
	for i, p := range m.nodes {
		m.nodes[i] = s.toPhoto.Apply(p)
	}
	return m
}

// traceAxis places count nodes after the first, each next further on in the list. Its steps
// shorten as the directions at a distance on either side converge, since the sheet is farther off there.
func (m mesh) traceAxis(first, next, count int, direction func(document.Point) float64, aside float64) {
	const leastShare, mostShare = 0.6, 1.6
	step, share := math.Copysign(m.step, float64(next)), 1.0
	for i := first; i != first+count*next; i += next {
		p := m.nodes[i]
		angle := direction(p)
		spread := direction(toward(p, angle+math.Pi/2, aside)) - direction(toward(p, angle-math.Pi/2, aside))
		share = min(max(share*(1+share*step*spread/(2*aside)), leastShare), mostShare)
		m.nodes[i+next] = toward(p, direction(toward(p, angle, share*step/2)), share*step)
	}
}

// meet is where two lines cross, each given by a point and an angle. They are never parallel, as both fields are within steepest.
func meet(a document.Point, angleA float64, b document.Point, angleB float64) document.Point {
	sin, cos := math.Sincos(angleB)
	return toward(a, angleA, ((b[0]-a[0])*sin-(b[1]-a[1])*cos)/math.Sin(angleB-angleA))
}

// part is the nodes from one column and row up to and with another.
func (m mesh) part(left, top, right, bottom int) mesh {
	part := mesh{columns: right - left + 1, rows: bottom - top + 1, step: m.step}
	for row := top; row <= bottom; row++ {
		part.nodes = append(part.nodes, m.nodes[row*m.columns+left:][:part.columns]...)
	}
	return part
}

// smallPhotoPixels is the size up to which a flat picture may be larger than its photograph. Both then fit the smallest budget.
const smallPhotoPixels = 4 << 20

// scale sets the flat picture's resolution, and reports whether it has any pixels. Small print is enlarged, as sampling would blur it.
func (m *mesh) scale(height float64, photo pixels.Shape) bool {
	const wantedHeightPx, mostEnlargement = 30, 2
	if m.columns < 2 || m.rows < 2 {
		return false
	}
	cellPx := math.Ceil(m.step * min(max(wantedHeightPx/height, 1), mostEnlargement))
	room := float64(max(photo.Width*photo.Height, smallPhotoPixels)) / float64((m.columns-1)*(m.rows-1))
	m.cellPx = int(min(cellPx, math.Sqrt(room)))
	return true
}

// at is where a point of the flat picture lies in the photograph.
func (m mesh) at(flat document.Point) document.Point {
	i, right, down := grid{step: float64(m.cellPx), columns: m.columns, rows: m.rows}.locate(flat)
	above := document.Between(m.nodes[i], m.nodes[i+1], right)
	below := document.Between(m.nodes[i+m.columns], m.nodes[i+m.columns+1], right)
	return document.Between(above, below, down)
}
