package symbol

import (
	"math"

	"quire/internal/document"
)

// A Point also serves as the step from one point to another.

func minus(a, b document.Point) document.Point { return document.Point{a[0] - b[0], a[1] - b[1]} }

// moved is p after so many steps.
func moved(p, step document.Point, steps float64) document.Point {
	return document.Point{p[0] + steps*step[0], p[1] + steps*step[1]}
}

func dot(a, b document.Point) float64 { return a[0]*b[0] + a[1]*b[1] }

// clockwise is a step turned by a quarter.
func clockwise(step document.Point) document.Point { return document.Point{-step[1], step[0]} }

func distance(a, b document.Point) float64 { return math.Sqrt(dot(minus(a, b), minus(a, b))) }

// direction is the step of length 1 that leads from one point towards another.
func direction(from, to document.Point) document.Point {
	return moved(document.Point{}, minus(to, from), 1/max(distance(from, to), math.SmallestNonzeroFloat32))
}

// parallelogram has its top left, top right and bottom left corners at these points.
func parallelogram(origin, right, down document.Point) document.Quad {
	return document.Quad{origin, right, moved(right, minus(down, origin), 1), down}
}

// grown moves a parallelogram's ends out by along, and its top and bottom by across.
func grown(q document.Quad, along, across float64) document.Quad {
	return document.UnitSquareTo(q).ApplyQuad(document.Box{0, 0, 1, 1}.Grow(along/max(1, q.Length()), across/max(1, q.Thickness())).Quad())
}

// contains is for a parallelogram.
func contains(q document.Quad, p document.Point) bool {
	return document.Box{0, 0, 1, 1}.Contains(document.UnitSquareTo(q).Invert().Apply(p))
}

// crossing is the columns whose centres a convex quad covers at the height y.
func crossing(q document.Quad, y float64) (from, to int) {
	left, right := math.Inf(1), math.Inf(-1)
	for i, a := range q {
		if b := q[(i+1)%len(q)]; (a[1] <= y) != (b[1] <= y) {
			x := document.Between(a, b, (y-a[1])/(b[1]-a[1]))[0]
			left, right = min(left, x), max(right, x)
		}
	}
	if left > right {
		return 0, 0
	}
	return int(math.Round(left)), int(math.Round(right))
}

// alike reports whether neither of two lengths is more than ratio times the other.
func alike(a, b, ratio float64) bool { return a <= ratio*b && b <= ratio*a }
