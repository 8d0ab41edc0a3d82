package stamps

import (
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

// A stamp's half width: some 10 to 35 mm on a sheet of A4.
const leastRadius, mostRadius = Side / 32, Side / 8

// findStamps finds lettering inside a ring, an oval or a tilted frame of coloured ink.
func (s *sheet) findStamps() (found []document.Box) {
	const mostAspect, sameShare = 4, 0.5
	all := s.components()
	add := func(box document.Box) {
		if !slices.ContainsFunc(found, func(other document.Box) bool { return max(within(box, other), within(other, box)) > sameShare }) {
			found = append(found, box)
		}
	}
	for _, c := range all {
		long, short := max(c.box.Width(), c.box.Height()), min(c.box.Width(), c.box.Height())
		if long < 2*leastRadius || long > 2*mostRadius || long > mostAspect*short {
			continue
		}
		if s.isRing(c.box.Grow(-1, -1)) && letteredRim(c.box, all) || s.isColouredFrame(c, all) {
			add(c.box)
		}
	}
	// A stamp is often too faint or too crossed by a signature to be one patch.
	for _, centre := range s.centres() {
		for radius := float64(mostRadius); radius >= leastRadius; radius-- {
			if box := (document.Box{centre[0], centre[1], centre[0], centre[1]}).Grow(radius, radius); s.isRing(box) && letteredRim(box, all) {
				add(box.Grow(2, 2))
			}
		}
	}
	return found
}

// gradient is the direction in which the page gets lighter, if it does so sharply.
func (s *sheet) gradient(at int) (dx, dy float64, sharp bool) {
	const leastContrast = 100 // summed over four pixels
	level := func(offset int) float64 { return float64(s.grey.Pix[at+offset]) }
	w := s.width
	dx = level(1-w) + 2*level(1) + level(1+w) - level(-1-w) - 2*level(-1) - level(w-1)
	dy = level(w-1) + 2*level(w) + level(w+1) - level(-1-w) - 2*level(-w) - level(1-w)
	length := math.Sqrt(dx*dx + dy*dy)
	return dx / length, dy / length, length >= leastContrast
}

// centres are the points that most edges outside the text face: a Hough transform for circles.
func (s *sheet) centres() (best []document.Point) {
	const cell, peaks, leastSlant = 3, 6, 0.1 // rules would vote for whole rows
	columns := s.width/cell + 1
	votes := make([]int32, columns*(s.height/cell+1))
	for at, state := range s.state {
		if state&(ink|inWord) != ink {
			continue
		}
		dx, dy, sharp := s.gradient(at)
		for radius := -float64(mostRadius); sharp && min(math.Abs(dx), math.Abs(dy)) > leastSlant && radius <= mostRadius; radius += cell {
			x, y := at%s.width+int(radius*dx), at/s.width+int(radius*dy)
			if math.Abs(radius) >= leastRadius && x >= 0 && y >= 0 && x < s.width && y < s.height {
				votes[y/cell*columns+x/cell]++
			}
		}
	}
	for range peaks {
		peak := slices.Index(votes, slices.Max(votes))
		if votes[peak] < leastRadius {
			break
		}
		best = append(best, document.Point{(float64(peak%columns) + 0.5) * cell, (float64(peak/columns) + 0.5) * cell})
		for row := max(0, peak/columns-1); row <= min(peak/columns+1, len(votes)/columns-1); row++ {
			clear(votes[row*columns:][max(0, peak%columns-1):min(columns, peak%columns+2)])
		}
	}
	return best
}

// isRing reports whether a line runs along most of the ellipse in a box, and far less of one just outside it.
func (s *sheet) isRing(box document.Box) bool {
	const leastShare, leastLead, apart = 0.6, 0.4, 9
	along := s.followed(box)
	return along >= leastShare && along-s.followed(box.Grow(apart, apart)) >= leastLead
}

// followed is the share of the ellipse in a box that has an edge along it.
func (s *sheet) followed(box document.Box) float64 {
	const points, reach, leastCosine = 90, 2, 0.95
	centre, a, b := box.Centre(), box.Width()/2, box.Height()/2
	found := 0.0
	for i := range points {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / points)
		nx, ny := b*cos/math.Hypot(b*cos, a*sin), a*sin/math.Hypot(b*cos, a*sin)
		for off := -float64(reach); off <= reach; off++ {
			x, y := int(centre[0]+a*cos+off*nx), int(centre[1]+b*sin+off*ny)
			if x < 1 || y < 1 || x >= s.width-1 || y >= s.height-1 {
				continue
			}
			if dx, dy, sharp := s.gradient(y*s.width + x); sharp && math.Abs(dx*nx+dy*ny) >= leastCosine {
				found++
				break
			}
		}
	}
	return found / points
}

// letteredRim reports whether letters run round the inside of the ellipse in a box. A pie chart or a circled word has none.
func letteredRim(box document.Box, all []component) bool {
	const innerShare, outerShare, mostLetterShare, sectorCount, leastSectors = 0.6, 0.95, 0.25, 16, 8
	sectors := map[int]bool{}
	centre := box.Centre()
	for _, c := range all {
		x, y := 2*(c.box.Centre()[0]-centre[0])/box.Width(), 2*(c.box.Centre()[1]-centre[1])/box.Height()
		if r := math.Hypot(x, y); innerShare < r && r < outerShare && max(c.box.Width(), c.box.Height()) < mostLetterShare*box.Width() {
			sectors[int((math.Atan2(y, x)/math.Pi+1)*sectorCount/2)%sectorCount] = true
		}
	}
	return len(sectors) >= leastSectors
}

// isColouredFrame reports whether a component is a thin coloured border round coloured letters. A printed box is square to the page.
func (s *sheet) isColouredFrame(c component, all []component) bool {
	const mostFilled, leastColoured, middleShare, mostInMiddle, edge, mostOnEdge, leastLetters = 0.25, 0.6, 0.25, 0.05, 3, 0.8, 4
	middle, inner := c.box.Grow(-middleShare*c.box.Width(), -middleShare*c.box.Height()), c.box.Grow(-edge, -edge)
	in := func(box document.Box) float64 {
		return s.share(c, func(x, y int) bool { return box.Contains(document.Point{float64(x), float64(y)}) })
	}
	if float64(len(c.pixels)) > mostFilled*c.box.Area() || s.share(c, s.coloured) < leastColoured ||
		in(middle) > mostInMiddle || 1-in(inner) > mostOnEdge || s.outlineLength(c) < 2*(c.box.Width()+c.box.Height())*0.85 {
		return false
	}
	letters := 0
	for _, other := range all {
		if other.box != c.box && within(other.box, c.box) == 1 && s.share(other, s.coloured) >= leastColoured {
			letters++
		}
	}
	return letters >= leastLetters
}

func (s *sheet) coloured(x, y int) bool {
	const leastChroma = 50
	img, at := s.source, s.toSource.Apply(document.Point{float64(x) + 0.5, float64(y) + 0.5})
	pixel := img.Row(min(img.Height-1, int(at[1])))[min(img.Width-1, int(at[0]))*img.Channels:][:img.Channels]
	return img.Channels == pixels.RGB && slices.Max(pixel)-slices.Min(pixel) > leastChroma
}
