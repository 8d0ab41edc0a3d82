package document

import "math"

// Point is x, y in pixels, from the top left, with y growing downwards.
type Point [2]float64

// Between is the point that is the share t of the way from a to b.
func Between(a, b Point, t float64) Point { return Point{a[0] + t*(b[0]-a[0]), a[1] + t*(b[1]-a[1])} }

// Box is x0, y0, x1, y1 in pixels. The zero Box means that the place is unknown.
type Box [4]float64

// Width is the box's extent along x.
func (b Box) Width() float64 { return b[2] - b[0] }

// Height is the box's extent along y.
func (b Box) Height() float64 { return b[3] - b[1] }

// Area is 0 for an empty box.
func (b Box) Area() float64 { return max(0, b.Width()) * max(0, b.Height()) }

// Centre is the middle of the box.
func (b Box) Centre() Point { return Point{(b[0] + b[2]) / 2, (b[1] + b[3]) / 2} }

// Contains reports whether p is inside the box or on its edge.
func (b Box) Contains(p Point) bool {
	return b[0] <= p[0] && p[0] <= b[2] && b[1] <= p[1] && p[1] <= b[3]
}

// Union is the smallest box around both. An unknown box adds nothing.
func (b Box) Union(o Box) Box {
	switch {
	case b == Box{}:
		return o
	case o == Box{}:
		return b
	}
	return Box{min(b[0], o[0]), min(b[1], o[1]), max(b[2], o[2]), max(b[3], o[3])}
}

// Intersect is what both boxes cover, or the zero Box.
func (b Box) Intersect(o Box) Box {
	both := Box{max(b[0], o[0]), max(b[1], o[1]), min(b[2], o[2]), min(b[3], o[3])}
	if both.Width() < 0 || both.Height() < 0 {
		return Box{}
	}
	return both
}

// Grow moves the left and right sides out by x, and the top and bottom by y. Negative ones move in.
func (b Box) Grow(x, y float64) Box { return Box{b[0] - x, b[1] - y, b[2] + x, b[3] + y} }

// Quad is the outline of upright text that fills the box.
func (b Box) Quad() Quad {
	return Quad{{b[0], b[1]}, {b[2], b[1]}, {b[2], b[3]}, {b[0], b[3]}}
}

// Quad outlines a piece of text. Its corners are top left, top right, bottom
// right and bottom left as the text is read, so it also tells the text's turn.
type Quad [4]Point

// Box is the smallest upright box around the quad.
func (q Quad) Box() Box {
	b := Box{q[0][0], q[0][1], q[0][0], q[0][1]}
	for _, p := range q[1:] {
		b = Box{min(b[0], p[0]), min(b[1], p[1]), max(b[2], p[0]), max(b[3], p[1])}
	}
	return b
}

// Length is the quad's extent along the text.
func (q Quad) Length() float64 { return math.Hypot(q[1][0]-q[0][0], q[1][1]-q[0][1]) }

// Thickness is the quad's extent across the text.
func (q Quad) Thickness() float64 { return math.Hypot(q[3][0]-q[0][0], q[3][1]-q[0][1]) }

// Angle is the direction of the text in radians: 0 is upright, and it grows clockwise.
func (q Quad) Angle() float64 { return math.Atan2(q[1][1]-q[0][1], q[1][0]-q[0][0]) }

// Part is the stretch of the quad between two shares of its length.
func (q Quad) Part(from, to float64) Quad {
	return UnitSquareTo(q).ApplyQuad(Box{from, 0, to, 1}.Quad())
}

// Transform is an affine map {a, b, c, d, e, f}, in the order of a PDF matrix:
// x' = a·x + c·y + e and y' = b·x + d·y + f.
type Transform [6]float64

// Apply maps a point.
func (t Transform) Apply(p Point) Point {
	return Point{t[0]*p[0] + t[2]*p[1] + t[4], t[1]*p[0] + t[3]*p[1] + t[5]}
}

// ApplyQuad maps each corner.
func (t Transform) ApplyQuad(q Quad) Quad {
	return Quad{t.Apply(q[0]), t.Apply(q[1]), t.Apply(q[2]), t.Apply(q[3])}
}

// Then is the map that applies t first and next second.
func (t Transform) Then(next Transform) Transform {
	origin := next.Apply(Point{t[4], t[5]})
	return Transform{
		t[0]*next[0] + t[1]*next[2], t[0]*next[1] + t[1]*next[3],
		t[2]*next[0] + t[3]*next[2], t[2]*next[1] + t[3]*next[3],
		origin[0], origin[1],
	}
}

// Invert is the map that undoes t, which must not collapse the plane.
func (t Transform) Invert() Transform {
	det := t[0]*t[3] - t[1]*t[2]
	return Transform{
		t[3] / det, -t[1] / det, -t[2] / det, t[0] / det,
		(t[2]*t[5] - t[3]*t[4]) / det, (t[1]*t[4] - t[0]*t[5]) / det,
	}
}

// UnitSquareTo takes the unit square to a parallelogram.
func UnitSquareTo(q Quad) Transform {
	return Transform{q[1][0] - q[0][0], q[1][1] - q[0][1], q[3][0] - q[0][0], q[3][1] - q[0][1], q[0][0], q[0][1]}
}
