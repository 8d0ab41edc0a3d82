package symbol

import (
	"cmp"
	"math"
	"slices"

	"quire/internal/document"
)

// A matrix code is a grid of dark and light modules, and each kind has a pattern by which to find it.

// rings are concentric squares around a solid one.
type rings struct {
	centre document.Point
	module float64
}

// How many modules it is across each square, from the innermost out.
var finderWidths, bullseyeWidths = []float64{3, 5, 7}, []float64{1, 3, 5, 7}

// asFinder takes a blob for the middle of one of the three patterns in a QR code's corners.
func (m *mask) asFinder(b *blob) (rings, bool) { return m.asRings(b, 1, finderWidths) }

// asBullseye takes a blob for the middle of an Aztec code.
func (m *mask) asBullseye(b *blob) (rings, bool) { return m.asRings(b, 0, bullseyeWidths) }

var rays = [...]document.Point{{1, 0}, {0, 1}, {1, 1}, {1, -1}, {2, 1}, {1, -2}}

// asRings wants the edges around a blob to be so many modules across, whichever way they are crossed.
func (m *mask) asRings(b *blob, mostSpoiltRays int, widths []float64) (rings, bool) {
	const coreRatio, leastFill, slackModules, diagonalRatio, smallestModulePx = 1.6, 0.45, 0.95, 1.7, 1.3
	w, h := float64(b.width()), float64(b.height())
	if !alike(w, h, coreRatio) || float64(b.area) < leastFill*w*h || int(b.runs) > b.height()+b.height()/4 || w < widths[0]*smallestModulePx {
		return rings{}, false
	}
	r := rings{centre: b.box().Centre(), module: math.Inf(1)}
	reach := diagonalRatio * max(w, h) / widths[0] * widths[len(widths)-1] / 2
	spoilt := 0
	for _, ray := range rays {
		step := direction(document.Point{}, ray)
		ahead, behind := m.edges(r.centre, step, reach, len(widths)), m.edges(r.centre, minus(document.Point{}, step), reach, len(widths))
		// Ink that has spread moves the first edge and the third alike.
		module := (ahead[2] + behind[2] - ahead[0] - behind[0]) / (widths[2] - widths[0])
		fits, slack := true, slackModules*module+1
		for i, width := range widths {
			fits = fits && ahead[i]*behind[i] > 0 && math.Abs(ahead[i]+behind[i]-width*module) <= slack && math.Abs(ahead[i]-behind[i]) <= slack
		}
		if fits {
			r.module = min(r.module, module)
		} else if spoilt++; spoilt > mostSpoiltRays {
			return rings{}, false
		}
	}
	return r, r.module >= smallestModulePx
}

// edges are the distances at which a ray that starts in ink meets its first few edges, or 0 for those out of reach.
func (m *mask) edges(from, step document.Point, reach float64, count int) (at [4]float64) {
	const stridePx = 0.5
	for found, d := 0, stridePx/2; found < count && d <= reach; d += stridePx {
		if m.isInk(moved(from, step, d)) == (found%2 == 1) {
			at[found], found = d-stridePx/2, found+1
		}
	}
	return at
}

// findQRCodes tries the smallest triangles of finders first. Those that span neighbouring codes fail to decode.
func (s *search) findQRCodes() {
	var candidates []qrCandidate
	for _, f := range s.finders {
		candidates = append(candidates, qrCandidates(f, s.finders)...)
	}
	slices.SortStableFunc(candidates, func(a, b qrCandidate) int { return cmp.Compare(a.quad.Length(), b.quad.Length()) })
	var undecoded []qrCandidate
	for _, c := range candidates[:min(len(candidates), mostCandidates)] {
		if slices.ContainsFunc(c.finders[:], s.settled) || !s.isChequered(c.quad, c.module) {
			continue
		}
		if r, _, ok := s.decodeMatrix(qrCode, c.quad, c.module); ok {
			s.codes = append(s.codes, code{reading: r, quad: c.quad})
		} else {
			undecoded = append(undecoded, c)
		}
	}
	for _, c := range undecoded {
		if !slices.ContainsFunc(c.finders[:], s.settled) {
			s.codes = append(s.codes, code{reading: unreadable, quad: c.quad})
		}
	}
}

type qrCandidate struct {
	finders [3]document.Point
	quad    document.Quad
	module  float64
}

// qrCandidates are the codes that could have this finder at their top left. The bounds allow for a photograph's perspective.
func qrCandidates(corner rings, all []rings) (found []qrCandidate) {
	const nearest, sizeRatio, sideRatio, mostCosine = 8, 1.5, 1.3, 0.3
	const fewestApart, mostApart, finderRadius = 12, 200, 3.75 // in modules
	var near []rings
	for _, f := range all {
		if apart := distance(f.centre, corner.centre) / corner.module; alike(f.module, corner.module, sizeRatio) &&
			apart >= fewestApart && apart <= mostApart {
			near = append(near, f)
		}
	}
	slices.SortFunc(near, func(a, b rings) int {
		return cmp.Compare(distance(a.centre, corner.centre), distance(b.centre, corner.centre))
	})
	near = near[:min(len(near), nearest)]
	for _, right := range near {
		for _, down := range near {
			q := parallelogram(corner.centre, right.centre, down.centre)
			u, v := direction(q[0], q[1]), direction(q[0], q[3])
			if dot(clockwise(u), v) > 0 && math.Abs(dot(u, v)) < mostCosine && alike(q.Length(), q.Thickness(), sideRatio) {
				module := (corner.module + right.module + down.module) / 3
				radius := finderRadius * module
				found = append(found, qrCandidate{[3]document.Point{q[0], q[1], q[3]}, grown(q, radius, radius), module})
			}
		}
	}
	return found
}

// isChequered reports whether a quad is about half ink all over, in pieces of a few modules.
func (m *mask) isChequered(q document.Quad, module float64) bool {
	const lines, leastInk, mostInk, longestRunModules = 7, 0.3, 0.82, 4.5
	for _, q := range []document.Quad{q, {q[0], q[3], q[2], q[1]}} {
		at := document.UnitSquareTo(q)
		var ink, changes float64
		for i := range lines {
			y := (float64(i) + 0.5) / lines
			share, n := m.trace(at.Apply(document.Point{0, y}), at.Apply(document.Point{1, y}))
			if share == 0 {
				return false
			}
			ink, changes = ink+share/lines, changes+float64(n)/lines
		}
		if ink < leastInk || ink > mostInk || (changes+1)*longestRunModules*module < q.Length() {
			return false
		}
	}
	return true
}

// corner is a blob with two solid sides, as a Data Matrix has. They are its quad's left and bottom.
type corner struct {
	quad   document.Quad
	module float64
	// dashed means that the other two sides have dark and light modules by turns.
	dashed bool
}

func (m *mask) asCorner(b *blob) (corner, bool) {
	const smallestPx, fewestRunsPerRow, leastFill = 16, 2, 0.15
	if min(b.width(), b.height()) < smallestPx || int(b.runs) < fewestRunsPerRow*b.height() || float64(b.area) < leastFill*b.box().Area() {
		return corner{}, false
	}
	tips := b.quad()
	for i, foot := range tips {
		top, end := tips[(i+1)%4], tips[(i+3)%4]
		if c, ok := m.cornerAt(parallelogram(top, moved(top, minus(end, foot), 1), foot)); ok {
			return c, true
		}
	}
	return corner{}, false
}

func (m *mask) cornerAt(q document.Quad) (corner, bool) {
	const insetPx, solidShare, mostCosine, fewestModules, pitchRatio = 1.2, 0.9, 0.25, 6, 1.25
	const leastDashInk, mostDashInk, fewestDashes = 0.15, 0.85, 7
	right, down := direction(q[3], q[2]), direction(q[0], q[3])
	if min(q.Length(), q.Thickness()) < 2*fewestModules || math.Abs(dot(right, down)) > mostCosine {
		return corner{}, false
	}
	inner := grown(q, -insetPx, -insetPx)
	for _, end := range []document.Point{inner[0], inner[2]} {
		if share, _ := m.trace(inner[3], end); share < solidShare {
			return corner{}, false
		}
	}
	c := corner{quad: q, module: m.thinnest(inner[0], inner[3], right) + insetPx}
	if fewestModules*c.module > min(q.Length(), q.Thickness()) {
		return corner{}, false
	}
	inner = grown(q, -c.module/2, -c.module/2)
	topInk, across := m.trace(inner[0], inner[1])
	sideInk, along := m.trace(inner[1], inner[2])
	pitch := q.Length() / float64(across+1)
	c.dashed = min(across, along) >= fewestDashes && alike(pitch, q.Thickness()/float64(along+1), pitchRatio) &&
		alike(pitch, c.module, pitchRatio*pitchRatio)
	if c.dashed {
		c.module = pitch
	} else if min(across, along) < fewestDashes { // in a photograph, the lines have run through the data instead
		return corner{}, false
	}
	return c, max(topInk, sideInk) <= mostDashInk && min(topInk, sideInk) >= leastDashInk && m.isChequered(q, c.module)
}

// thinnest is about the least depth of the ink along a side. A few nicks do not count.
func (m *mask) thinnest(from, to, inwards document.Point) float64 {
	var depths [16]float64
	for i := range depths {
		depths[i] = m.edges(document.Between(from, to, (float64(i)+0.5)/float64(len(depths))), inwards, distance(from, to), 1)[0]
	}
	slices.Sort(depths[:])
	return depths[len(depths)/8]
}

func (s *search) findDataMatrices() {
	slices.SortStableFunc(s.corners, func(a, b corner) int { return cmp.Compare(b.quad.Length(), a.quad.Length()) })
	for _, c := range s.corners {
		if s.settled(c.quad.Box().Centre()) {
			continue
		}
		if r, _, ok := s.decodeMatrix(dataMatrix, c.quad, c.module); ok {
			s.codes = append(s.codes, code{reading: r, quad: c.quad})
		} else if c.dashed && s.ctx.Err() == nil {
			s.codes = append(s.codes, code{reading: unreadable, quad: c.quad})
		}
	}
}

// findAztecs looks as far from a bullseye as there is ink. The decoder tells where the code ends.
func (s *search) findAztecs() {
	const smallestRadius, largestRadius, clearShare = 7.5, 76, 0.02 // the first two in modules
	for _, eye := range s.bullseyes {
		square := func(radius float64) document.Quad {
			return document.Box{eye.centre[0], eye.centre[1], eye.centre[0], eye.centre[1]}.Grow(radius*eye.module, radius*eye.module).Quad()
		}
		q := square(smallestRadius)
		if s.settled(eye.centre) || !s.isChequered(q, eye.module) {
			continue
		}
		for radius, ink := smallestRadius, 1.0; radius < largestRadius && ink > clearShare; radius++ {
			q, ink = square(radius), 0
			for i, from := range q {
				share, _ := s.trace(from, q[(i+1)%len(q)])
				ink += share / float64(len(q))
			}
		}
		if r, corners, ok := s.decodeMatrix(aztec, q, eye.module); ok && len(corners) == len(q) {
			s.codes = append(s.codes, code{reading: r, quad: grown(document.Quad(corners), eye.module/2, eye.module/2)})
		}
	}
}
