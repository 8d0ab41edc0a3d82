package inference

import (
	"cmp"
	"math"
	"slices"

	"quire/internal/document"
)

// joinPieces makes one of lines that overlap. A band may break at a faint letter or shed a scrap
// at an accent, and the ink that the pieces share would be read twice. The lines stay in their order.
func joinPieces(lines []document.Quad) []document.Quad {
	order := make([]int, len(lines))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(lines[a][0][0], lines[b][0][0]) })
	var open []int // the lines that reach as far as the next one starts
	for _, i := range order {
		next := lines[i]
		open = slices.DeleteFunc(open, func(j int) bool { return lines[j][1][0] < next[0][0] })
		if k := slices.IndexFunc(open, func(j int) bool { return continues(lines[j], next) }); k >= 0 {
			lines[open[k]], lines[i] = spanning(lines[open[k]], next), document.Quad{}
		} else if slices.ContainsFunc(open, func(j int) bool { return isScrapOf(lines[j], next) }) {
			lines[i] = document.Quad{}
		} else {
			open = append(open, i)
		}
	}
	return slices.DeleteFunc(lines, func(q document.Quad) bool { return q == document.Quad{} })
}

// transposedLines swaps x and y, and keeps each quad running from left to right.
func transposedLines(lines []document.Quad) []document.Quad {
	for i, q := range lines {
		lines[i] = document.Transform{0, 1, 1, 0, 0, 0}.ApplyQuad(document.Quad{q[0], q[3], q[2], q[1]})
	}
	return lines
}

func ofOneSize(a, b document.Quad) bool {
	const mostRatio = 1.4
	return max(a.Thickness(), b.Thickness()) < mostRatio*min(a.Thickness(), b.Thickness())
}

// continues reports whether right starts on left's end, at its height and in type of about its size.
func continues(left, right document.Quad) bool {
	const mostStep, mostTurn = 0.25, 0.1 // in line heights, and in radians
	height, end, start := left.Thickness(), middle(left[1], left[2]), middle(right[0], right[3])
	return ofOneSize(left, right) && math.Abs(end[1]-start[1]) < mostStep*height && math.Abs(left.Angle()-right.Angle()) < mostTurn &&
		start[0] < end[0] && end[0]-start[0] < height && right[1][0] > end[0]
}

// isScrapOf reports whether scrap is a letter or two that line already covers.
func isScrapOf(line, scrap document.Quad) bool {
	return ofOneSize(line, scrap) && scrap.Length() < min(2*scrap.Thickness(), line.Length()) && holds(line, centre(scrap))
}

// spanning runs from left's start to right's end, as thick as the two are on average.
func spanning(left, right document.Quad) document.Quad {
	from, to := middle(left[0], left[3]), middle(right[1], right[2])
	half := (left.Thickness()*left.Length() + right.Thickness()*right.Length()) / (left.Length() + right.Length()) / 2
	sin, cos := math.Sincos(math.Atan2(to[1]-from[1], to[0]-from[0]))
	box := document.Box{0, -half, math.Hypot(to[0]-from[0], to[1]-from[1]), half}
	return document.Transform{cos, sin, -sin, cos, from[0], from[1]}.ApplyQuad(box.Quad())
}

func middle(a, b document.Point) document.Point {
	return document.Point{(a[0] + b[0]) / 2, (a[1] + b[1]) / 2}
}
