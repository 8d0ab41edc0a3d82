package survey

import (
	"image"
	"math"

	"quire/internal/document"
)

// blob is a set of cells that touch.
type blob struct {
	cells  []int32
	bounds image.Rectangle
}

// eachBlob visits the blobs of the cells that match. The visitor must not keep one.
func (s *Survey) eachBlob(matches func(cell) bool, visit func(blob)) {
	for i := range s.cells {
		s.cells[i].seen = !matches(s.cells[i])
	}
	var b blob
	add := func(x, y int) {
		if i := y*s.columns + x; 0 <= x && x < s.columns && 0 <= y && y < s.rows && !s.cells[i].seen {
			s.cells[i].seen = true
			b.cells, b.bounds = append(b.cells, int32(i)), b.bounds.Union(image.Rect(x, y, x+1, y+1))
		}
	}
	for i := range s.cells {
		b = blob{cells: b.cells[:0]}
		add(i%s.columns, i/s.columns)
		for next := 0; next < len(b.cells); next++ { //nolint:intrange // the cells grow meanwhile
			x, y := int(b.cells[next])%s.columns, int(b.cells[next])/s.columns
			add(x-1, y)
			add(x+1, y)
			add(x, y-1)
			add(x, y+1)
		}
		if len(b.cells) > 0 {
			visit(b)
		}
	}
}

// inner is the page without a margin, which is a share of each side.
func (s *Survey) inner(marginShare float64) image.Rectangle {
	x, y := max(1, int(marginShare*float64(s.columns))), max(1, int(marginShare*float64(s.rows)))
	return image.Rect(x, y, s.columns-x, s.rows-y)
}

// takeRedactions finds the black rectangles, and takes them out of the ink. A scanner's lid is black too, but reaches the edge.
func (s *Survey) takeRedactions() {
	const leastShare, leastShareAtEdge, leastFill = 0.02, 0.7, 0.85 // the last leaves room for a tilt, and none for a disc
	s.eachBlob(func(c cell) bool { return c.mean < blackLevel }, func(b blob) {
		share := float64(len(b.cells)) / float64(len(s.cells))
		if share < leastShare || share < leastShareAtEdge && !b.bounds.In(s.inner(0)) ||
			float64(len(b.cells)) < leastFill*float64(b.bounds.Dx()*b.bounds.Dy()) || !s.isPlain(b) {
			return
		}
		step := float64(s.step)
		s.Redactions = append(s.Redactions, document.Box{
			step * float64(b.bounds.Min.X), step * float64(b.bounds.Min.Y), step * float64(b.bounds.Max.X), step * float64(b.bounds.Max.Y),
		})
		around := b.bounds.Inset(-1).Intersect(image.Rect(0, 0, s.columns, s.rows))
		for y := around.Min.Y; y < around.Max.Y; y++ {
			for x := around.Min.X; x < around.Max.X; x++ {
				s.cells[y*s.columns+x].ink = false
			}
		}
	})
}

// isPlain reports whether a blob has one tone and no holes, as a night sky and white print on black have not.
func (s *Survey) isPlain(b blob) bool {
	const mostHolesShare, mostDeviationLevels = 0.003, 8
	from, to := make([]int, s.rows), make([]int, s.rows)
	var sum, squares float64
	for _, i := range b.cells {
		x, y := int(i)%s.columns, int(i)/s.columns
		if to[y] == 0 {
			from[y] = x
		}
		from[y], to[y] = min(from[y], x), max(to[y], x+1)
		level := float64(s.cells[i].mean)
		sum, squares = sum+level, squares+level*level
	}
	n, spanned := float64(len(b.cells)), 0
	for y := range to {
		spanned += to[y] - from[y]
	}
	return float64(spanned) <= (1+mostHolesShare)*n && math.Sqrt(max(0, squares/n-sum*sum/n/n)) <= mostDeviationLevels
}

// clearMargins takes out of the ink the dark edges of a scan, and punch holes.
func (s *Survey) clearMargins() {
	const edgeShare, holeMarginShare, smallestHoleShare, largestHoleShare, mostOvalRatio = 0.06, 0.14, 0.013, 0.05, 1.3
	longest, body := float64(max(s.columns, s.rows)), s.inner(edgeShare)
	s.eachBlob(func(c cell) bool { return c.ink }, func(b blob) {
		long, short := float64(max(b.bounds.Dx(), b.bounds.Dy())), float64(min(b.bounds.Dx(), b.bounds.Dy()))
		isHole := short >= smallestHoleShare*longest && long <= largestHoleShare*longest && long <= mostOvalRatio*short &&
			!b.bounds.Overlaps(s.inner(holeMarginShare))
		atEdge := !b.bounds.In(s.inner(0))
		for _, i := range b.cells {
			if isHole || atEdge && !image.Pt(int(i)%s.columns, int(i)/s.columns).In(body) {
				s.cells[i].ink = false
			}
		}
	})
}
